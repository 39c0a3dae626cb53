"""What a tap vouches for: the stretches in which it heard everything. All else is a hole in the publishers' words."""

from collections.abc import Collection, Iterable
from contextlib import suppress

from audita_cert.adapters.mqtt.mapping import TapMapping
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.protocol import Log, Refused
from audita_cert.record.signing.voice import Voice
from audita_check.duties.events import NEVER
from audita_check.duties.timing import Interval
from audita_check.encoding import SECOND
from audita_check.record.entries import HOLE
from audita_check.record.governance import Revision


class Coverage:
    """Accepts a revision at the time `began`, in the name of each of the mapping's principals."""

    def __init__(self, log: Log, key: PrivateKey, mapping: TapMapping, revision: Revision, began: int) -> None:
        self.log, self.registry = log, revision.registry
        self.voices = {name: Voice(log, name, key, revision) for name in mapping.principals}
        for name, voice in self.voices.items():
            self._miss(voice, [HOLE], began)
            voice.miss(mapping.unheard_kinds(self.registry, name), NEVER)
            log.append(voice.accept(began, mapping.principals))

    def miss(self, names: Iterable[str], chains: Collection[str], when: Interval) -> None:
        """Something of these kinds may have gone unheard. A hole starts at the last recorded statement, so add one."""
        for voice in (self.voices[name] for name in names if name in self.voices):
            self._record_heartbeat(voice, max(0, when.earliest - 1))
            self._miss(voice, chains, when.latest)

    def resume(self, time: int) -> None:
        """End the hole in every kind that has been open since the tap fell behind."""
        for voice in self.voices.values():
            voice.resume(HOLE, time)
            self._miss(voice, [HOLE], time)

    def _miss(self, voice: Voice, chains: Collection[str], until: int) -> None:
        voice.miss(chains, until)
        for name, kind in self.registry.kinds.items():
            # A message that was missed counts as arriving for so much longer.
            if kind.delivered and until < NEVER and (name in chains or HOLE in chains):
                voice.miss([name], until + int(kind.delivered * SECOND))

    def offer_heartbeats(self, time: int) -> None:
        """The recorder keeps them, and records them when a harm is reported."""
        for voice in self.voices.values():
            with suppress(Refused):
                self.log.offer(voice.heartbeat(Interval(time, time)))

    def record_heartbeats(self, time: int) -> None:
        for voice in self.voices.values():
            self._record_heartbeat(voice, time)

    def _record_heartbeat(self, voice: Voice, time: int) -> None:
        with suppress(Refused):  # The principal has a key of its own by now, and the custodian's word for it has ended.
            self.log.append(voice.heartbeat(Interval(time, time)))
