"""The history in which a gate reads a prohibition: the log as it stands, on the recorder's clock (G7).

A gate must rule at once, and anyone must be able to work the ruling out again from the entries before it. So it cannot
wait for a party's late statements, and it reads no holes. A ruling convicts nobody and clears nobody.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import attrgetter

from audita_check.budget import Budget
from audita_check.duties.evaluate import Now
from audita_check.duties.events import Event, Moment
from audita_check.duties.fast import FastEvaluator
from audita_check.duties.truth import Truth
from audita_check.encoding import SECOND
from audita_check.record.evidence import Evidence
from audita_check.record.statements import Message, Receipt
from audita_check.registry.declarations import Prohibition
from audita_check.registry.expressions import NOW

STEP = 3
"""Between the places of two entries there is room for a supposed allow, and the action after it."""


def event_at(message: Message, time: int, position: int, *, then: int = 0, sent: bool = False) -> Event:
    moment = Moment(time, STEP * position + then)
    return Event(message, moment, moment, sent=sent)


class AsRecorded:
    """One principal. `messages` holds those that it sent or was sent, and `receipts` its own."""

    def __init__(
        self, evidence: Evidence, holder: str, messages: Iterable[Message], receipts: Iterable[Receipt], budget: Budget
    ) -> None:
        self.evidence, self.holder, self.budget = evidence, holder, budget
        self.principal = evidence.governance.principals[holder]
        self.evaluator = FastEvaluator(self, budget)
        # A receipt may be recorded before its message. The gate knows nothing of it until both are there.
        arrived = {
            message: event_at(
                message, max(stamp.times.recorded, message.times.recorded), max(stamp.position, message.position)
            )
            for _, message, stamp in receipts
        }
        self._sent: dict[Message, Event] = {}
        for message in messages:
            delay = message.revision.registry.kind(message.kind).delivered
            if message.author == holder:
                self._sent[message] = event_at(message, message.times.recorded, message.position, sent=True)
            elif delay is not None and holder in message.to and self._had_accepted(message):
                due = event_at(message, message.times.recorded + int(delay * SECOND), message.position)
                arrived[message] = min(arrived.get(message, due), due, key=attrgetter("latest"))
        self._events: dict[tuple[str, str], list[Event]] = defaultdict(list)
        for event in sorted([*self._sent.values(), *arrived.values()], key=attrgetter("latest")):
            self._events["sent" if event.sent else "received", event.message.kind].append(event)

    def _had_accepted(self, message: Message) -> bool:
        accepted = self.principal.accepted.get(message.revision.id)
        return accepted is not None and accepted.position < message.position

    def events(self, source: str, kind: str) -> Sequence[Event]:
        return self._events[source, kind]

    def reach(self, kind: str, time: int) -> None:
        self.evidence.reach(kind, time)

    def prohibitions(self, message: Message) -> list[Prohibition]:
        duties = message.revision.registry.duties
        self.budget.spend(len(duties))
        held = (duty for duty in duties if duty.role in self.principal.roles and duty.kind == message.kind)
        return [duty for duty in held if isinstance(duty, Prohibition)]

    def forbids(self, duty: Prohibition, action: Message) -> Truth:
        """Whether a prohibition is true of one of its recorded messages, where that stands."""
        event = self._sent.get(action) or event_at(action, action.times.recorded, action.position, sent=True)
        truth: Truth = self.evaluator.value(duty.when, {duty.var: event, NOW: Now(event, self.evidence.cited(action))})
        return truth


def histories(evidence: Evidence, budget: Budget) -> dict[str, AsRecorded]:
    messages: dict[str, list[Message]] = defaultdict(list)
    receipts: dict[str, list[Receipt]] = defaultdict(list)
    for message in evidence.messages.values():
        for name in {message.author, *message.to}:
            messages[name].append(message)
    for receipt in evidence.receipts:
        receipts[receipt.holder].append(receipt)
    principals = evidence.governance.principals
    return {name: AsRecorded(evidence, name, messages[name], receipts[name], budget) for name in principals}
