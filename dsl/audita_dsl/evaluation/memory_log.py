"""A log that exists only in memory, so that the checker's evaluator can judge a made-up run quickly.

Nothing here is signed or verified. No verdict on a real log may be built from it.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from audita_check.duties.events import NEVER
from audita_check.record.entries import GOVERNANCE, HEARTBEATS
from audita_check.record.evidence import Evidence
from audita_check.record.governance import Governance, Principal, Revision, Stamp, Times
from audita_check.record.statements import Message, Said
from audita_check.record.trust import Checkpoint, Trust
from audita_check.registry.declarations import Registry

KEY = b""


class Sketch:
    """Each party signs for itself, and is recorded at once. Times are nanoseconds, and must not go back.

    A receipt that takes longer than `latency` leaves the time of arrival in dispute. By default none does.
    """

    def __init__(self, registry: Registry, principals: Mapping[str, Iterable[str]], latency: int = NEVER) -> None:
        outset = Stamp(0, Times(0, 0))
        self.revision = Revision("sketch", registry, outset)
        governance = Governance("sketch", Trust((), ()))
        governance.latency = latency
        governance.revisions.append(self.revision)
        governance.by_id[self.revision.id] = self.revision
        self.evidence = Evidence(Checkpoint("sketch", 0, b"", {}), governance, 0, 0, {0: 0})
        for name, roles in principals.items():
            principal = Principal(name, list(roles), "", [(outset, (KEY,))], {self.revision.id: outset}, own_keys=[KEY])
            governance.principals[name] = principal
            for role in principal.roles:
                governance.roles.setdefault(role, []).append(principal)
        holders = {role: [each.name for each in held] for role, held in governance.roles.items()}
        for name in principals:
            self._say(name, "accept", GOVERNANCE, outset).holders = holders

    def send(
        self,
        time: int,
        author: str,
        kind: str,
        fields: Mapping[str, Any],
        to: Iterable[str] = (),
        cites: Iterable[Message] = (),
        name: str = "",
    ) -> Message:
        """`fields` holds values as the evaluator has them: a number is a `Fraction`, and a list is a tuple."""
        stamp, declared = self._stamp(time), self.revision.registry.kinds[kind].fields
        id, cited = self._say(author, "message", kind, stamp).id, tuple(message.id for message in cites)
        values = {declared[key]: value for key, value in fields.items()}
        message = Message(id, name or id, *stamp, author, kind, tuple(to), cited, values, self.revision)
        self.evidence.messages[id] = message
        self.evidence.note_links(message)
        return message

    def receive(self, time: int, holder: str, message: Message) -> None:
        self._say(holder, "receipt", message.kind, self._stamp(time)).acknowledges = message.id

    def wait_until(self, time: int) -> None:
        """Every party says that it has done nothing more up to this time."""
        for name in self.evidence.governance.principals:
            self._say(name, "heartbeat", HEARTBEATS, self._stamp(time))

    def _stamp(self, time: int) -> Stamp:
        self.evidence.last += 1
        self.evidence.times[self.evidence.last] = time
        return Stamp(self.evidence.last, Times(time, time))

    def _say(self, author: str, type: str, chain: str, stamp: Stamp) -> Said:
        word = self.evidence.said.setdefault(author, [])
        said = Said(type, chain, f"#{stamp.position}", stamp, KEY, self.revision, seq=0, journal="sketch")
        if word and word[-1].type == "heartbeat":
            said.seq, said.prev = word[-1].seq, word[-1].prev
        elif word:
            said.seq, said.prev = (word[-1].seq or 0) + 1, word[-1].id
        word.append(said)
        return said
