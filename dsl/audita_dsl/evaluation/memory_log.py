"""A log that exists only in memory, so that the checker's evaluator can judge a made-up run quickly.

Nothing here is signed or verified. No verdict on a real log may be built from it.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from audita_check.record.evidence import Evidence, Message, Receipt
from audita_check.record.governance import Governance, Principal, Revision, Stamp
from audita_check.record.trust import Checkpoint, Trust
from audita_check.registry.declarations import Registry


class Sketch:
    """Both clocks agree throughout. Times are nanoseconds, and must not go back."""

    def __init__(self, registry: Registry, principals: Mapping[str, Iterable[str]], start: int = 0) -> None:
        outset = Stamp(0, (start, start))
        self.revision = Revision("sketch", registry, outset)
        governance = Governance("sketch", Trust((), ()))
        governance.revisions.append(self.revision)
        for name, roles in principals.items():
            principal = Principal(name, list(roles), "", [(outset, (b"",))], {self.revision.id: outset})
            governance.principals[name] = principal
            for role in principal.roles:
                governance.roles.setdefault(role, []).append(principal)
        self.evidence = Evidence(Checkpoint("sketch", 0, b"", {}), governance, 0, 0, {0: start})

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
        stamp, declared = wait_until(self.evidence, time), self.revision.registry.kinds[kind].fields
        id, cited = f"#{stamp.position}", tuple(message.id for message in cites)
        values = {declared[key]: value for key, value in fields.items()}
        message = Message(id, name or id, *stamp, author, kind, tuple(to), cited, values, self.revision)
        self.evidence.messages[id] = message
        return message

    def receive(self, time: int, holder: str, message: Message) -> None:
        self.evidence.receipts.append(Receipt(holder, message, wait_until(self.evidence, time)))


def wait_until(evidence: Evidence, time: int) -> Stamp:
    """Suppose that the log goes on to this time, with nothing more said."""
    evidence.last += 1
    evidence.times[evidence.last] = time
    return Stamp(evidence.last, (time, time))
