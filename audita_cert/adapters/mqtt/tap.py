"""Turning what a tap hears into entries. The operator signs them as custodian: the publishers sign nothing."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

from audita_cert.mapping.facts import Heard, Missed, Tally
from audita_cert.mapping.plan import Plan
from audita_cert.mapping.references import References
from audita_cert.mapping.routes import SourceMapping, overlap
from audita_cert.mapping.scribe import Scribe, SourceTime
from audita_cert.mapping.translator import Translator
from audita_cert.mapping.values import decode_payload
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.protocol import Log, Refused
from audita_cert.record.write.recorder import Recorder
from audita_check.duties.events import NEVER
from audita_check.duties.timing import Interval
from audita_check.encoding import SECOND
from audita_check.errors import InputError, quoted
from audita_check.record.entries import HOLE

MOST_KEYS = 100_000


def live_part(mapping: SourceMapping) -> SourceMapping:
    """The routes that a tap follows: those of the only source, or of the one that names no files."""
    sources = mapping.sources if len(mapping.sources) == 1 else [each for each in mapping.sources if not each.files]
    routes = [route for route in mapping.routes if route.source in sources]
    if not routes:
        raise InputError("no route is for a broker", "give the broker's routes a source with no `files`", mapping.where)
    if sources[0].offset or sources[0].epoch:
        help = "remove `offset` and `epoch`: they correct the clock of a file"
        raise InputError("a tap has its own clock", help, mapping.where)
    for route in (route for route in routes if not route.topic):
        raise InputError("the route is incomplete", "give it a `topic`", f"{mapping.where}, route {route.number}")
    for one, other in combinations(dict.fromkeys(route.filter for route in routes), 2):
        if overlap(one.split("/"), other.split("/")):
            help = (
                "a broker may then deliver a message twice: give both routes one topic, and tell them apart by `when`"
            )
            raise InputError(f"the topics {quoted(one)} and {quoted(other)} overlap", help, mapping.where)
    return replace(mapping, routes=routes, sources=sources)


class Tap:
    """Enrols the mapping's principals in the custodian's keeping, and accepts the revision `accept` for them.

    Whoever calls `hear` also says when the tap has `caught_up` with the broker, or `fell_behind`. Until it first has,
    a message may have been published at any time from `since` on, where 0 is unknown. `clock` is at the tap's start.
    """

    def __init__(
        self,
        log: Log,
        operator: PrivateKey,
        mapping: SourceMapping,
        accept: str,
        clock: SourceTime,
        *,
        since: int = 0,
        warn: Callable[[str], None] = lambda _: None,
    ) -> None:
        revision = log.revision()
        if revision is None or revision.id != accept:
            help = f"review the one in force, and accept {revision.id}" if revision else "seal a registry first"
            raise InputError(f"the revision {quoted(accept)} is not in force", help)
        plan, began = Plan(mapping, revision.registry), clock()
        self.log, self.revision, self.since, self.tally = log, revision, since, Tally(warn)
        self.heard = 0
        self._source = mapping.sources[0]
        self._behind, self._beaten = False, 0
        self._translator = Translator(plan, self.tally, began)
        principals, references = self._translator.principals, References(mapping, MOST_KEYS)
        self.scribe = Scribe(log, operator, revision, plan, principals, references, self.tally, clock)
        self.scribe.unheard = lambda name: mapping.unheard_kinds(revision.registry, name, principals[name])
        self.scribe.miss(Missed(None, [HOLE], Interval(0, began)))
        self.scribe.begin(mapping.principals, began)
        for kind in sorted({kind for name in principals for kind in self.scribe.unheard(name)}):
            warn(f"no route gives {quoted(kind)} for all who may send it, so duties that read it may stay open")

    def hear(self, topic: str, payload: bytes, arrived: int) -> None:
        """It is stored by the next `flush`. This raises only if the log itself fails."""
        self.heard += 1
        when = Interval(self.since, max(arrived, self.since))
        if self._behind:
            self._translator.changes.doubt(self._source, when.latest)
        for fact in self._translator.hear(Heard(self._source, topic, decode_payload(payload), when)):
            self.scribe.write(fact)
        if self._behind:  # A later message with any key may be dropped.
            self.scribe.references.forget_all()

    def flush(self) -> None:
        self.scribe.flush()

    def caught_up(self, time: int) -> None:
        """Whatever the broker took before this time has been heard, or is known to be lost."""
        self.since = time
        self.scribe.clock.reach(time)
        if time - self._beaten >= SECOND:
            self._beaten = time
            self.flush()
            self._offer_heartbeats(time)
            if (current := self.log.revision()) is None or current.id != self.revision.id:
                help = "review the new revision, and start the tap again with its id"
                raise InputError("the registry was revised", help)

    def fell_behind(self, since: int) -> None:
        """From this time until it has `recovered`, the broker may drop messages without saying so."""
        self._behind = True
        self.scribe.references.forget_all()
        self.scribe.miss(Missed(None, [HOLE], Interval(since, NEVER)))
        warning = "the tap is so far behind that the broker may drop messages, so it vouches for nothing meanwhile"
        self.tally.note("backlogs", f"{warning}; if the broker queues more, say so with --broker-queue")

    def recovered(self, time: int) -> None:
        self._behind = False
        self._translator.changes.doubt(self._source, time)
        self.scribe.resume(time)

    def close(self) -> None:
        """Record how far the words reach. All after that is a hole."""
        for missed in self._translator.lines.drop_all(self.since):
            self.scribe.miss(missed)
        self.scribe.vouch(self.since)
        self._translator.warn_of_unused_routes()

    def _offer_heartbeats(self, time: int) -> None:
        """The recorder keeps them, and records them when a harm is reported. A party that is talking needs none."""
        heartbeats = []
        for name, voice in self.scribe.voices.items():
            if (vouched := self._translator.lines.vouched(name, time)) > voice.clock + SECOND // 2:
                heartbeats.append(voice.heartbeat(Interval(vouched, vouched)))
        if isinstance(self.log, Recorder):
            self.log.offer_all(heartbeats)
            return
        for heartbeat in heartbeats:
            with suppress(Refused):  # The principal has a key of its own by now.
                self.log.offer(heartbeat)
