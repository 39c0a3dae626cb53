"""What stands in for the responses to an omission, where they are too many to assume (spec/slice.md, S14)."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from audita_check.duties.breaches import Case
from audita_check.duties.obligation import ANYONE
from audita_check.record.governance import Governance, Times
from audita_check.record.statements import Message, unseen_message
from audita_check.registry.declarations import Obligation

MAX_ECHOES = 100
MAX_RECIPIENTS = 20_000


class Allowance:
    """How many more responses may be assumed. Parties that must answer each other would go on until the harm."""

    def __init__(self) -> None:
        self.recipients = 0
        self.echoes: Counter[Case] = Counter()
        """For each omission. If they shared one count, a bystander could use it up."""

    def admits(self, omission: Case, recipients: int, *, is_echo: bool) -> bool:
        if self.recipients >= MAX_RECIPIENTS or (is_echo and self.echoes[omission] >= MAX_ECHOES):
            return False
        self.echoes[omission] += is_echo
        self.recipients += max(recipients, 1)
        return True


def sequels(left_out: list[Message], latest: int, governance: Governance) -> Iterator[tuple[Case, Message]]:
    """For each kind that these responses have or may set off, one case that asks for any such messages at all."""
    duties = [duty for each in governance.revisions for duty in each.registry.duties if isinstance(duty, Obligation)]
    kinds = list(dict.fromkeys(message.kind for message in left_out))
    for kind in kinds:
        for duty in duties:
            heard = duty.trigger and (duty.trigger.source, duty.trigger.kind) == ("received", kind)
            if heard and duty.kind not in kinds:
                kinds.append(duty.kind)
    earliest = min(message.earliest or 0 for message in left_out)
    for kind in sorted(kinds):
        duty = next(duty for duty in duties if duty.kind == kind)
        unseen = unseen_message("", duty.name, kind, None, left_out[0].revision)
        # The interval is when it may arrive. No rule can read it as the message's time, which stays unknown.
        required = replace(unseen, times=Times(latest, latest), earliest=earliest)
        owed = dict.fromkeys(sorted(governance.principals))
        yield Case(duty, ANYONE, None, None, required=required, owed=owed, period=0), required
