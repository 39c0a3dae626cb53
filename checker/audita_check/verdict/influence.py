"""Whether a message depended on what it saw, by replays of the one model call that made it (spec/replay.md, Y12).

In such a plan, to flip a message is to leave it out of the prompt, and the "harm" is that the same is sent again.
"""

from audita_check.encoding import canonical
from audita_check.record.evidence import Evidence
from audita_check.record.statements import Message
from audita_check.verdict.plans import Plan, confirming

Settled = dict[tuple[Message, Message], bool]
"""For a message and another that it saw: whether it depended on that."""


def reference(message: Message) -> str:
    return canonical(["message", message.id])


def done_without(plans: list[Plan], message: Message) -> list[Plan]:
    """The plans that show the message to be sent, more often than not, with all of their `cause` left out."""
    return [
        plan
        for plan in plans
        if plan.message == message.id and plan.shows == "refuted" and plan.restored == plan.cause
        if all(2 * result["flipped"][0] > plan.sealed.statement["runs"] for result in plan.results)
    ]


def settle(plans: list[Plan], evidence: Evidence) -> Settled:
    settled: Settled = {}
    confirmed = {(plan.message, plan.cause) for plan in confirming(plans) if plan.restored == plan.cause}
    for id in dict.fromkeys(plan.message for plan in plans):
        if id is None or (message := evidence.messages.get(id)) is None:
            continue
        seen = {reference(other): other for other in evidence.seen(message)}
        needed = {name for name in seen if (id, frozenset([name])) in confirmed}
        settled |= {(message, seen[name]): True for name in seen if name in needed}
        # Where either of two inputs would do, each alone seems idle. So the rest are ruled out together, or not at all.
        rest = seen.keys() - needed
        if any(plan.covered and plan.cause & seen.keys() == rest for plan in done_without(plans, message)):
            settled |= {(message, seen[name]): False for name in seen if name not in needed}
    return settled
