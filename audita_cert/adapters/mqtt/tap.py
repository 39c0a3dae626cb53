"""Turning what a tap hears into entries. The operator signs them as custodian: the publishers sign nothing."""

import json
import re
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from audita_cert.adapters.mqtt.coverage import Coverage
from audita_cert.adapters.mqtt.mapping import Absent, Fit, Publication, Route, TapMapping
from audita_cert.adapters.mqtt.references import References
from audita_cert.adapters.mqtt.subscriber import Subscriber
from audita_cert.common.files import staged
from audita_cert.common.spelling import suggest
from audita_cert.common.values import is_text, make_opening, parse_time
from audita_cert.record.signing.keys import PrivateKey, trust_text
from audita_cert.record.signing.operator import Operator
from audita_cert.record.signing.protocol import DEFAULT_GRACE, Clock, Log, Refused, Submission
from audita_cert.record.signing.voice import Noted
from audita_cert.record.write.recorder import Recorder
from audita_check.duties.events import NEVER
from audita_check.duties.timing import Interval
from audita_check.encoding import SECOND, Json
from audita_check.errors import InputError, quoted
from audita_check.record.entries import HOLE

SEAL_SECONDS = 5
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


class Unrecordable(InputError):
    """A publication meets a route, and the log cannot hold it."""


class Tap:
    """Enrols the mapping's principals in the custodian's keeping, and accepts the revision `accept` for them.

    Whoever calls `hear` also says when the tap has `caught_up` with the broker, or `fell_behind`. Until it first has,
    a message may have been published at any time from `since` on, where 0 is unknown.
    `partial` is for an imported log, where a field that a payload lacks can be recorded as unknown.
    """

    def __init__(
        self,
        log: Log,
        operator: PrivateKey,
        mapping: TapMapping,
        accept: str,
        *,
        since: int = 0,
        partial: bool = False,
        warn: Callable[[str], None] = lambda _: None,
        clock: Clock = time.time_ns,
    ) -> None:
        revision = log.revision()
        if revision is None or revision.id != accept:
            help = f"review the one in force, and accept {revision.id}" if revision else "seal a registry first"
            raise InputError(f"the revision {quoted(accept)} is not in force", help)
        mapping.check(revision.registry)
        self.log, self.mapping, self.revision = log, mapping, revision
        self.since, self.partial, self.warn, self.clock = since, partial, warn, clock
        self.heard = 0
        self.counts: Counter[str] = Counter()
        for name, roles in mapping.principals.items():
            if log.standing(name).enrolment is None:
                Operator(log, operator, clock=clock).enroll(name, roles, None)
        self.began = clock()
        self._coverage = Coverage(log, operator, mapping, revision, self.began)
        self._references = References(mapping)
        self._behind, self._beaten = False, 0
        unheard = {kind for name in mapping.principals for kind in mapping.unheard_kinds(revision.registry, name)}
        for kind in sorted(unheard):
            warn(f"no route gives {quoted(kind)} for all who may send it, so duties that read it may stay open")

    def caught_up(self, time: int) -> None:
        """Whatever the broker took before this time has been heard, or is known to be lost."""
        self.since = time
        if self._behind:
            self._behind = False
            self._references.forget_all()
            self._coverage.resume(time)
        if time - self._beaten >= SECOND:
            self._beaten = time
            self._coverage.offer_heartbeats(time)
            if (current := self.log.revision()) is None or current.id != self.revision.id:
                help = "review the new revision, and start the tap again with its id"
                raise InputError("the registry was revised", help)

    def fell_behind(self) -> None:
        """Since the tap last caught up, and until it does again, the broker may drop messages without saying so."""
        self._behind = True
        self._references.forget_all()
        self._coverage.miss(self.mapping.principals, [HOLE], Interval(self.since, NEVER))
        self.counts["backlogs"] += 1
        self.warn("the tap is so far behind that the broker may drop messages, so it vouches for nothing meanwhile")

    def close(self) -> None:
        """Record how far the words reach. All after that is a hole."""
        self._coverage.record_heartbeats(self.since)

    def hear(self, topic: str, payload: bytes) -> None:
        """Record one publication by the first route that it meets. Raise only if the log itself fails."""
        self.heard += 1
        value, passed = _decode(payload), []
        for route in self.mapping.routes:
            if (seen := route.read(topic, value)) is None:
                continue
            if (fit := route.fit(seen)) is Fit.MET:
                self._take(route, seen, topic)
                return
            if fit is Fit.GARBLED:
                self.warn(f"a message on {quoted(topic)} has a value of another type than a route's `when` asks for")
                self._missed(route, seen, self._time(route, seen))
            elif fit is Fit.ABSENT:
                passed.append((route, seen))
        self.counts["unmapped"] += 1
        for route, seen in passed:  # Nothing shows that it was not one of these.
            self._missed(route, seen, self._time(route, seen))

    def _take(self, route: Route, seen: Publication, topic: str) -> None:
        when = self._time(route, seen)
        try:
            self._record(route, seen, topic, when)
            self.counts["recorded"] += 1
        except (Absent, Unrecordable, Refused) as error:
            self.counts["lost"] += 1
            self.warn(f"NOT RECORDED: a message on {quoted(topic)}: {error.message}")
            self._missed(route, seen, when)

    def _missed(self, route: Route, seen: Publication, when: Interval) -> None:
        """A hole for whoever may have sent or received this publication, so that nobody is convicted for its lack."""
        keyed = [each.kind for each in self.mapping.routes if each.kind and each.key]
        own = [route.kind] if route.kind else []
        self._coverage.miss(
            self._named(seen, [route.author]), own + keyed * bool(route.cites or route.acknowledges), when
        )
        self._coverage.miss(self._named(seen, route.to), own, when)
        try:
            self._references.forget(seen.text(route.key))
        except Absent:
            self._references.forget_kind(route.kind)

    def _named(self, seen: Publication, templates: Sequence[str]) -> list[str]:
        try:
            return [name for template in templates for name in _texts(seen, template)]
        except Absent:
            return list(self.mapping.principals)

    def _record(self, route: Route, seen: Publication, topic: str, when: Interval) -> None:
        author, voices = seen.text(route.author), self._coverage.voices
        if (voice := voices.get(author)) is None:
            raise Unrecordable(f"{quoted(author)} is not under [principals]", suggest(author, voices, "principals"))
        opening = self._opening(route, seen, author) if route.kind else None
        to = [name for each in route.to for name in _texts(seen, each)]
        for stranger in set(to) - voices.keys():
            # To lose the whole message would show its author as silent to the other recipients too.
            if not is_text(stranger) or self.log.standing(stranger).enrolment is None:
                to = [name for name in to if name != stranger]
                self._unresolved(topic, f"is addressed to {quoted(stranger)}, who is not enrolled")
        for message in self._known(seen, [route.acknowledges] if route.acknowledges else [], topic):
            self._append(voice.receipt(message, when))
        if not route.kind:
            return
        cites, pins = self._known(seen, route.cites, topic), {"mqtt.topic": topic, "mqtt.mapping": self.mapping.digest}
        noted, signed = voice.message(route.kind, opening, when, to=to, cites=cites, pins=pins, inferred=bool(cites))
        self._append(signed)
        with suppress(Absent):
            if (key := seen.text(route.key)) and not self._behind:  # Else a later one with that key may be dropped.
                self._references.remember(key, noted)

    def _append(self, submissions: list[Submission]) -> None:
        """It happened, so the recorder is to take it even if the registry has just been revised."""
        if submissions:
            self.log.append(*(each._replace(insisted=True) for each in submissions))

    def _known(self, seen: Publication, templates: Sequence[str], topic: str) -> list[Noted]:
        """The latest message under each key. A payload that names nothing refers to nothing."""
        keys, messages = [], []
        for template in templates:
            with suppress(Absent):
                keys += _texts(seen, template)
        for key in keys:
            if message := self._references.heard(key):
                messages.append(message)
            else:
                self._unresolved(topic, f"refers to {quoted(key)}, which the tap has not heard")
                messages += self._references.unheard(key)
        return messages

    def _unresolved(self, topic: str, problem: str) -> None:
        self.counts["unresolved"] += 1
        self.warn(f"a message on {quoted(topic)} {problem}")

    def _time(self, route: Route, seen: Publication) -> Interval:
        """From when the tap last caught up until now. The publisher's time shows a delay on the way to the broker."""
        now = max(self.clock(), self.since)
        if not route.time:
            return Interval(self.since, now)
        given = _published(seen, route.time)
        if given is None or given > now + DEFAULT_GRACE:  # As with milliseconds that are read as seconds.
            self.warn(f"a message that meets {quoted(route.topic)} gives no usable time, so its time is left open")
            return Interval(min(self.since, self.began), now)
        return Interval(max(0, min(given, self.since or now)), now)

    def _opening(self, route: Route, seen: Publication, author: str) -> Json:
        kind = self.revision.registry.kinds[route.kind]
        if set(kind.by).isdisjoint(self.mapping.principals[author]):
            raise Unrecordable(f"{quoted(author)} has no role that may send {quoted(route.kind)}", "correct its role")
        fields: dict[str, Any] = dict.fromkeys(kind.fields)
        for name, declared in kind.fields.items():
            try:
                value = _as(declared.type, seen.value(route.fields[name]))
                make_opening(route.kind, kind._replace(fields={name: declared}), {name: value})
                fields[name] = value
            except InputError as error:
                if not self.partial:
                    raise Unrecordable(error.message, error.help) from None
                self.counts["unknown_fields"] += 1
                self.warn(f"the field {quoted(name)} of a {quoted(route.kind)} is recorded as unknown: {error.message}")
        return make_opening(route.kind, kind, fields)


@contextmanager
def tap_into_new_record(
    path: Path, registry: Json, mapping: TapMapping, subscriber: Subscriber, warn: Callable[[str], None]
) -> Iterator[Tap]:
    """Start a record and its trust file, and seal it as the block ends. As with an import, no key outlasts that."""
    origin, clock = f"tap/{secrets.token_hex(8)}", subscriber.clock
    operator, terms = PrivateKey(), {"source": subscriber.url, "mapping": mapping.digest}
    with ExitStack() as stack:
        with staged(Path(f"{path}.trust"), replace=False) as draft:
            log = Recorder.create(path, origin, PrivateKey(), operator, clock=clock, imported=terms)
            stack.enter_context(log)
            draft.write_bytes(trust_text(log.trust).encode())
        stack.callback(log.seal)
        revision = Operator(log, operator).revise(registry)
        yield Tap(log, operator, mapping, revision, since=subscriber.since, partial=True, warn=warn, clock=clock)


@contextmanager
def vouching(tap: Tap) -> Iterator[None]:
    """However the block ends, record how far the tap heard everything."""
    try:
        yield
    except InputError:
        with suppress(InputError):  # It may be the recorder that was lost.
            tap.close()
        raise
    tap.close()


def listen(subscriber: Subscriber, tap: Tap, done: Callable[[], bool]) -> None:
    """Record what the subscriber hears. `done` is asked between two messages, never inside one."""
    sealed = time.monotonic()
    while not done():
        subscriber.poll(tap)
        # A recorder in a process of its own seals by itself.
        if isinstance(tap.log, Recorder) and time.monotonic() - sealed >= SEAL_SECONDS:
            tap.log.seal()
            sealed = time.monotonic()


def _decode(payload: bytes) -> Any:
    """JSON with exact numbers, or else the text itself, or else nothing."""
    try:
        text = payload.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
    try:
        return json.loads(text, parse_float=Decimal, parse_constant=lambda _: None)
    except (ValueError, ArithmeticError, RecursionError):
        return text


def _published(seen: Publication, template: str) -> int | None:
    with suppress(InputError, ArithmeticError):
        given = seen.value(template)
        if isinstance(given, str):
            return parse_time(given)
        if isinstance(given, int | Decimal) and not isinstance(given, bool) and -NEVER < given < NEVER:
            return int(given * SECOND)
    return None


def _texts(seen: Publication, template: str) -> list[str]:
    value = seen.value(template)
    return [str(each) for each in value] if isinstance(value, list) else [seen.text(template)]


def _as(type: str, value: Any) -> Any:
    """A level of a topic is always text, and an identifier in a payload is often a number."""
    if type == "number" and isinstance(value, str) and _NUMBER.fullmatch(value):
        return Decimal(value)
    return str(value) if type == "text" and isinstance(value, int) and not isinstance(value, bool) else value
