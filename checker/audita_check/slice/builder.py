"""The causal model of an incident, in one completion (spec/slice.md).

An omission or a safeguard becomes a variable only when an equation reads it. Any other could be part of no cause.
"""

from collections import defaultdict
from collections.abc import Iterator

from audita_check.duties.evaluate import Seen, Truth, agreed, some
from audita_check.errors import Rejected, quoted
from audita_check.grades.model import FALSE, Expr, Model, Variable, actual_values, all_of, at_least, negate
from audita_check.record.evidence import Message
from audita_check.registry.declarations import Effect
from audita_check.slice.completions import Answers
from audita_check.slice.harm import HarmCompiler
from audita_check.slice.incident import Incident, Unsent, is_safeguard

MAX_VARIABLES = 200_000


class Slice:
    def __init__(self, incident: Incident, answers: Answers) -> None:
        self.incident, self.answers = incident, answers
        self.variables: list[Variable] = []
        self.index: dict[Message, int] = {}
        self.failed_effects: list[Message] = []
        self.producers: set[Message] = set()
        for producer in self._find_producers():
            self._variable(producer)
        self.compiler = HarmCompiler(self)
        outcome = self.add(f"the harm {quoted(incident.harm.name)}", self.compiler.harm())
        self.model = Model(tuple(self.variables), outcome)
        self.explained = actual_values(self.model)[outcome]

    def add(self, name: str, equation: Expr, owner: str | None = None) -> int:
        self.incident.budget.spend(20)
        if len(self.variables) >= MAX_VARIABLES:
            raise Rejected("E6", f"the slice has more than {MAX_VARIABLES} variables")
        self.variables.append(Variable(name, equation, owner))
        return len(self.variables) - 1

    def _find_producers(self) -> list[Message]:
        """S4. Go back from the report. A set of descendants is a bit mask over `found`."""
        found = [self.incident.report]
        of_kind: dict[str, int] = defaultdict(int, {found[0].kind: 1})
        below: dict[str, int] = defaultdict(int, dict.fromkeys(found[0].cites, 1))
        for message in reversed(self.incident.ancestors):
            self.incident.budget.spend((1 + len(message.cites)) * (1 + len(found) // 2048))
            if not (descendants := below.pop(message.id, 0)):
                continue
            effect = message.revision.registry.kind(message.kind).effect
            if effect and not self._took_effect(message, effect, descendants & of_kind[effect.kind], found):
                self.failed_effects.append(message)
                continue
            bit = 1 << len(found)
            found.append(message)
            of_kind[message.kind] |= bit
            for cited in message.cites:
                below[cited] |= descendants | bit
        self.producers = set(found[1:])
        return found[:0:-1]

    def _took_effect(self, message: Message, effect: Effect, descendants: int, found: list[Message]) -> bool:
        def each(mask: int) -> Iterator[Truth]:
            while mask:
                self.incident.budget.spend(1)
                nearest = mask.bit_length() - 1
                mask ^= 1 << nearest
                env = {effect.source: Seen((0, 0), message), effect.var: Seen((0, 0), found[nearest])}
                yield agreed(scope.value(effect.where, env) for scope in self.incident.scopes)

        # The mask means the same only after the same answers, so they are part of the key.
        return self.answers.ask(
            ("effect", message, *self.answers.given.values()),
            lambda: some(each(descendants)),
            lambda: f"whether {quoted(message.name)} had its declared effect",
        )

    def may_count(self, message: Message, harms: bool) -> bool:
        """S8. A safeguard that is no producer counts only against the harm."""
        return message in self.producers or message in self.incident.unsent or (not harms and is_safeguard(message))

    def presence(self, message: Message) -> Expr:
        if message in self.incident.unsent:
            return self._unsent(self.incident.unsent[message])
        return self._variable(message) if message in self.producers or self._safeguards(message) else FALSE

    def _safeguards(self, message: Message) -> bool:
        """S5. One that was signed before the harm and sealed after it may have come too late."""
        return (
            message in self.incident.in_window
            and is_safeguard(message)
            and self.answers.ask(
                ("in time", message),
                lambda: message.times[0] <= self.incident.span.end or None,
                lambda: f"whether {quoted(message.name)} was sent before the harm",
            )
        )

    def _variable(self, wanted: Message) -> int:
        """Add a producer or safeguard, after the variables that it cites."""
        stack = [wanted]
        while stack:
            if (message := stack[-1]) in self.index:
                stack.pop()
                continue
            self.incident.budget.spend(len(message.cites))
            cited = [self.incident.evidence.messages[id] for id in message.cites]
            cited = [other for other in cited if other in self.producers or self._safeguards(other)]
            if lacking := [other for other in cited if other not in self.index]:
                stack += reversed(lacking)
                continue
            owner = message.author if message in self.producers else None
            name = f"{quoted(message.author)} sent the {quoted(message.kind)} message {quoted(message.name)}"
            self.index[message] = self.add(name, self._equation(message, cited), owner)
        return self.index[wanted]

    def _equation(self, message: Message, cited: list[Message]) -> Expr:
        """S7. Every equation holds of what happened."""
        needs = message.revision.registry.kind(message.kind).needs
        by_kind: dict[str, list[int]] = defaultdict(list)
        for other in cited:
            by_kind[other.kind].append(self.index[other])
        parts = [at_least(min(needs.get(kind, len(group)), len(group)), group) for kind, group in by_kind.items()]
        if message in self.producers:
            stoppers = [unsent for unsent in self.incident.addressed[message.author] if self._stops(unsent, message)]
            parts += [negate(self._unsent(unsent)) for unsent in stoppers]
        return all_of(parts)

    def _stops(self, unsent: Unsent, producer: Message) -> bool:
        return self.answers.ask(
            ("stops", unsent, producer),
            lambda: self.incident.would_stop(unsent, producer),
            lambda: f"whether the unsent {quoted(unsent.message.kind)} would have stopped {quoted(producer.name)}",
        ) and self._owed(unsent, producer.author)

    def _owed(self, unsent: Unsent, recipient: str) -> bool:
        case = unsent.case
        return self.answers.ask(
            ("owed", unsent, recipient),
            lambda: case.owed[recipient],
            lambda: (
                f"whether {quoted(case.holder)} {'would have ' if unsent.trigger else ''}"
                f"owed a message under the duty {quoted(case.duty.name)}"
            ),
        )

    def _unsent(self, wanted: Unsent) -> Expr:
        """S6. The variable of an omitted or assumed message, or FALSE if this completion has none."""
        line = [wanted]
        while line[-1].trigger and line[-1].message not in self.index:
            line.append(line[-1].trigger)
        self.incident.budget.spend(len(line))
        for unsent in reversed(line):
            case, trigger = unsent.case, unsent.trigger
            if unsent.message in self.index:
                continue
            if trigger and not self._owed(trigger, case.holder):
                return FALSE
            if case.breached is not True and not any(self._owed(unsent, name) for name in case.owed):
                return FALSE
            verb, owner = ("would have sent", None) if trigger else ("did not send", case.holder)
            what = f"the {quoted(case.duty.kind)} message that {quoted(case.duty.name)} asks for"
            name = f"{quoted(case.holder)} {verb} {what}"
            self.index[unsent.message] = self.add(name, self.index[trigger.message] if trigger else FALSE, owner)
        return self.index[wanted.message]
