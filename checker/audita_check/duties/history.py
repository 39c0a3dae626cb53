"""What each principal had seen, and when (spec/duties.md, B1 and B9)."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from audita_check.duties.evaluate import LONG_AGO, Seen
from audita_check.encoding import SECOND
from audita_check.record.evidence import Evidence, Message

END = 2**63
"""Breaks a tie in time after every position in a log."""

Sighting = tuple[Seen, ...]
"""One message, as a holder saw it on each of the two clocks."""


def as_sent(message: Message) -> Sighting:
    return tuple(Seen((time, message.position), message) for time in message.times)


def receptions(evidence: Evidence, unread: Sequence[tuple[str, Message]]) -> dict[str, dict[Message, Sighting]]:
    """B1. What each principal received. Each recipient and message in `unread` counts as received when sent (B9)."""
    received: dict[str, dict[Message, Sighting]] = defaultdict(dict)
    for holder, message, stamp in evidence.receipts:
        received[holder][message] = tuple(Seen((time, stamp.position), message) for time in stamp.times)
    for name, message, delay, bound in _deliveries(evidence):
        if (receipt := received[name].get(message)) is None or bound:
            received[name][message] = _delivered(evidence, message, delay, receipt, bound)
    for name, message in unread:
        at_once = (Seen((message.times[0], message.position), message),) * 2
        received[name][message] = _sooner(received[name].get(message, at_once), at_once)
    return received


def _deliveries(evidence: Evidence) -> Iterator[tuple[str, Message, int, bool]]:
    """Each addressee of a `delivered` message, with the delay and whether it had by then agreed to that."""
    for message in evidence.messages.values():
        if (delay := message.revision.registry.kind(message.kind).delivered) is not None:
            for name in message.to:
                accepted = evidence.governance.principals[name].accepted.get(message.revision.id)
                if name != message.author:
                    yield name, message, int(delay * SECOND), bool(accepted and accepted.position < message.position)


def _delivered(evidence: Evidence, message: Message, delay: int, receipt: Sighting | None, sure: bool) -> Sighting:
    """B1. The sender's own clock could be set to frame the recipient, so both bounds come from the recorder's.

    The message may have reached the recipient `grace` before it reached the log, and a signed clock may be as far out.
    """
    sealed, position, grace = message.times[0], message.position, evidence.governance.grace
    due = tuple(Seen((sealed + delay + skew, position), message) for skew in (0, grace))
    if receipt and receipt[1].moment[0] <= due[1].moment[0]:
        return _sooner(receipt, due)
    early = [(sealed - grace - skew, -1 if grace else position) for skew in (0, grace)]
    if evidence.resumed is not None and sealed <= evidence.resumed + grace:
        early = [(LONG_AGO, -1)] * 2
    return tuple(Seen(seen.moment, message, moment, sure) for seen, moment in zip(due, early, strict=True))


def _sooner(one: Sighting, other: Sighting) -> Sighting:
    return tuple(Seen(min(a.moment, b.moment), a.message) for a, b in zip(one, other, strict=True))


def unacknowledged(evidence: Evidence, before: int, sent_before: int = END) -> list[tuple[str, Message]]:
    """Each recipient and message with no receipt before a position, where the evidence would show one."""
    acknowledged = {(holder, message) for holder, message, stamp in evidence.receipts if stamp.position < before}
    return [
        (name, message)
        for message in evidence.messages.values()
        if message.position < sent_before
        and (message.position >= evidence.first or message.times[0] > evidence.since.get(message.kind, -1))
        for name in message.to
        if name != message.author and (name, message) not in acknowledged
    ]
