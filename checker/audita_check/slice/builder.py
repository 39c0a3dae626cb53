"""The causal model of an incident, in one completion (spec/slice.md).

An omission or a safeguard becomes a variable only when an equation reads it. Any other could be part of no cause.

In a completion every question has an answer. Where the questions are too many to split on, a truth here may be open,
and then enters the model as the variable `OPEN` (V10).
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from audita_check.budget import PastLimit
from audita_check.duties.events import untimed
from audita_check.duties.truth import Truth, at_most_open, every, opposite, some
from audita_check.errors import quoted
from audita_check.grades.model import (
    FALSE,
    TRUE,
    Expr,
    Model,
    Variable,
    actual_values,
    all_of,
    any_of,
    at_least,
    negate,
)
from audita_check.record.statements import Message
from audita_check.registry.declarations import Effect
from audita_check.slice.completions import Answers
from audita_check.slice.harm import HarmCompiler
from audita_check.slice.incident import Incident, Unsent, is_safeguard
from audita_check.slice.trail import Basis, Tie
from audita_check.slice.unsplit import OPEN, gate_of, open_values

MAX_VARIABLES = 200_000


class Citation(NamedTuple):
    """One tie of a message, whether that cites the other, saw it or follows it."""

    citing: str
    cited: str
    """Both are ids."""


class Inputs(NamedTuple):
    """What a message's equation is made of."""

    cited: dict[Message, Truth]
    """Each variable on which it rests, or may."""
    unstopped: list[Expr]


class Slice:
    def __init__(self, incident: Incident, answers: Answers) -> None:
        self.incident, self.answers = incident, answers
        self.variables: list[Variable] = []
        self.index: dict[Message, int] = {}
        self.inputs: dict[Message, Inputs] = {}
        self.failed_effects: list[Message] = []
        self.producers: dict[Message, Truth] = {}
        """Each message that is one, or may be."""
        if not answers.splits:
            self.add("an open question", FALSE)
        incident.budget.turn_to("the harm", incident.harm.name)
        self._find_producers()
        for message in incident.ancestors:
            if message in self.producers:
                self._variable(message)
        self.compiler = HarmCompiler(self)
        harm = self.compiler.harm()
        if question := incident.trail.unmodelled:
            harm = gate_of(answers.ask(question, lambda: None, lambda: question))
        outcome = self.add(f"the harm {quoted(incident.harm.name)}", harm)
        self.model = Model(tuple(self.variables), outcome)
        self.explained: Truth = (actual_values if answers.splits else open_values)(self.model)[outcome]

    def add(self, name: str, equation: Expr, owner: str | None = None) -> int:
        self.incident.budget.spend(20)
        if len(self.variables) >= MAX_VARIABLES:
            raise PastLimit("E6", f"the harm {quoted(self.incident.harm.name)} has more than {MAX_VARIABLES} variables")
        self.variables.append(Variable(name, equation, owner))
        return len(self.variables) - 1

    def without(self, struck: Collection[Citation]) -> Model:
        """S11. The same variables, with some citations struck out of their equations."""
        variables, gone = list(self.model.variables), self._brought_in_by(struck)
        self.incident.budget.spend(len(variables))
        for message, (cited, unstopped) in self.inputs.items():
            index = self.index[message]
            lost = {other for other in cited if other in gone or Citation(message.id, other.id) in struck}
            if message in gone:
                variables[index] = variables[index]._replace(equation=FALSE, owner=None)
            elif lost:
                kept = {other: truth for other, truth in cited.items() if other not in lost}
                variables[index] = variables[index]._replace(equation=self._equation(message, Inputs(kept, unstopped)))
        return Model(tuple(variables), self.model.outcome)

    def _brought_in_by(self, struck: Collection[Citation]) -> set[Message]:
        """S11. Or a culprit could cite a motion that nobody can be asked about, or an old stop that undoes the harm."""
        incident = self.incident
        reached = {incident.report}
        for message in (incident.report, *reversed(incident.ancestors)):
            if message in reached and incident.trail.is_followed(message):
                incident.budget.spend(len(ties := incident.trail.ties(message)))
                kept = (tie.message for tie in ties if Citation(message.id, tie.message.id) not in struck)
                reached.update(each for each in kept if each in self.producers)
        return {
            message
            for message in self.producers.keys() - reached - incident.safeguards.keys()
            if not message.recorded or is_safeguard(message)
        }

    def _find_producers(self) -> None:
        """S4. Go back from the report. A set of descendants is a bit mask over `found`."""
        trail, found = self.incident.trail, [self.incident.report]
        ancestors = set(trail.ancestors)
        of_kind: dict[str, int] = defaultdict(int, {found[0].kind: 1})
        below: dict[Message, int] = defaultdict(int)
        surely_below: dict[Message, int] = defaultdict(int)

        def go_behind(message: Message, descendants: int, sure_ones: int) -> None:
            for tie in trail.ties(message) if trail.is_followed(message) else ():
                if tie.message in ancestors and (rests := self.rests_on(message, tie)) is not False:
                    below[tie.message] |= descendants
                    surely_below[tie.message] |= sure_ones if rests else 0

        go_behind(found[0], 1, 1)
        for message in reversed(trail.ancestors):
            self.incident.budget.spend((1 + len(trail.ties(message))) * (1 + len(found) // 2048))
            descendants, sure_ones = below.pop(message, 0), surely_below.pop(message, 0)
            if not descendants or (exists := self._exists(message)) is False:
                continue
            took_effect: Truth = True
            if effect := message.revision.registry.kind(message.kind).effect:
                took_effect = self._took_effect(message, effect, descendants & of_kind[effect.kind], sure_ones, found)
            if took_effect is False:
                self.failed_effects.append(message)
                continue
            self.producers[message] = every([bool(sure_ones) or None, exists, took_effect])
            bit = 1 << len(found)
            found.append(message)
            of_kind[message.kind] |= bit
            go_behind(message, descendants | bit, sure_ones | bit if self.producers[message] else 0)

    def rests_on(self, message: Message, tie: Tie) -> Truth:
        """S12, S13. Only a citation, or a link that leaves no choice, says that a message depended on another."""
        truth = self._follows(message, tie)
        if truth is False or not self.incident.trail.may_be_after_the_harm(message, tie):
            return truth
        in_time = self.answers.ask(
            ("before the harm", tie.message),
            lambda: None,
            lambda: f"whether {quoted(tie.message.name)} came before the harm",
        )
        return every([truth, in_time])

    def _follows(self, message: Message, tie: Tie) -> Truth:
        if tie.sure:
            return True
        if tie.choice is None:
            return self._depends(message, tie.message, tie.basis)
        # A yes to a message's own question does not say by which tie, so it rules out nothing in this choice.
        apart = self.incident.trail.asked_apart(message)
        rivals = [each for each in tie.choice.messages if each not in apart]
        one_for_sure = tie.choice.one_for_sure and len(rivals) == len(tie.choice.messages)
        self.incident.budget.spend(len(tie.choice.messages))
        # It follows one at most. So it follows this one if it follows no later one, and this is the last or is chosen.
        truth = every(opposite(self._depends(message, each, tie.basis)) for each in rivals[: rivals.index(tie.message)])
        if truth is False or (one_for_sure and tie.message is rivals[-1]):
            return truth
        return every([truth, self._depends(message, tie.message, tie.basis)])

    def _depends(self, message: Message, other: Message, basis: Basis) -> Truth:
        wording = "depended on {}, which it only saw" if basis is Basis.SAW else "follows {}"
        return self.answers.ask(
            (basis, message, other),
            lambda: None,
            lambda: f"whether {quoted(message.name)} {wording.format(quoted(other.name))}",
        )

    def _exists(self, message: Message) -> Truth:
        return message.recorded or self.answers.ask(
            ("exists", message),
            lambda: None,
            lambda: f"whether the unrecorded {quoted(message.kind)} message {message.id} exists",
        )

    def _took_effect(self, message: Message, effect: Effect, among: int, sure: int, found: list[Message]) -> Truth:
        def each(mask: int) -> Iterator[Truth]:
            while mask:
                self.incident.budget.spend(1)
                nearest = mask.bit_length() - 1
                mask ^= 1 << nearest
                env = {effect.source: untimed(message), effect.var: untimed(found[nearest])}
                yield every([bool(sure >> nearest & 1) or None, self.incident.evaluator.value(effect.where, env)])

        # The mask means the same only after the same answers, so they are part of the key.
        return self.answers.ask(
            ("effect", message, *self.answers.given.values()),
            lambda: some(each(among)),
            lambda: f"whether {quoted(message.name)} had its declared effect",
        )

    def may_count(self, message: Message, harms: bool) -> Truth:
        """S8. A safeguard that is no producer counts only against the harm."""
        if message in self.incident.unsent or (not harms and is_safeguard(message)):
            return True
        return self.producers.get(message, False)

    def presence(self, message: Message) -> Expr:
        if message in self.incident.unsent:
            return self._unsent(self.incident.unsent[message])
        counts = self._is_variable(message)
        return FALSE if counts is False else all_of([gate_of(counts), self._variable(message)])

    def _is_variable(self, message: Message) -> Truth:
        """S5. A safeguard may have come too late, or have been only an attempt."""
        producer = self.producers.get(message, False)
        if producer or message not in self.incident.safeguards:
            return producer
        in_time = self.answers.ask(
            ("in time", message),
            lambda: self.incident.safeguards[message],
            lambda: f"whether {quoted(message.name)} was sent before the harm",
        )
        return some([producer, in_time])

    def _variable(self, wanted: Message) -> int:
        """Add a producer or safeguard, after the variables that it cites."""
        stack = [wanted]
        while stack:
            if (message := stack[-1]) in self.index:
                stack.pop()
                continue
            cited = self._rested_on(message)
            if lacking := [other for other in cited if other not in self.index]:
                stack += reversed(lacking)
                continue
            owner = message.author if message in self.producers and message.author else None
            name = (
                f"{quoted(message.author or 'somebody')} sent the {quoted(message.kind)} message {quoted(message.name)}"
            )
            self.inputs[message] = Inputs(cited, self._unstopped(message) if message in self.producers else [])
            self.index[message] = self.add(name, self._equation(message, self.inputs[message]), owner)
        return self.index[wanted]

    def _rested_on(self, message: Message) -> dict[Message, Truth]:
        ties, found = self.incident.trail.ties(message), {}
        self.incident.budget.spend(len(ties))
        for tie in ties:
            if (variable := self._is_variable(tie.message)) is not False:
                found[tie.message] = every([variable, self.rests_on(message, tie)])
        return {other: truth for other, truth in found.items() if truth is not False}

    def _equation(self, message: Message, inputs: Inputs) -> Expr:
        """S7. Every equation holds of what happened."""
        needs = message.revision.registry.kind(message.kind).needs
        by_kind: dict[str, dict[Message, Truth]] = defaultdict(dict)
        for other, truth in inputs.cited.items():
            by_kind[other.kind][other] = truth
        parts = [self._enough(needs.get(kind, len(group)), group) for kind, group in by_kind.items()]
        return all_of([*parts, *inputs.unstopped])

    def _enough(self, need: int, cited: dict[Message, Truth]) -> Expr:
        """So many of the cited variables of one kind, or all of them if there are fewer."""
        if all(cited.values()):
            return at_least(min(need, len(cited)), [self.index[each] for each in cited])
        doubtful = [(self.index[each], FALSE if sure else OPEN) for each, sure in cited.items()]
        counted = (all_of([index, TRUE if doubt == FALSE else OPEN]) for index, doubt in doubtful)
        return any_of([at_least(need, counted), all_of(any_of(pair) for pair in doubtful)])

    def _unstopped(self, producer: Message) -> list[Expr]:
        stops = [(unsent, self._stops(unsent, producer)) for unsent in self.incident.addressed[producer.author]]
        if not self.producers[producer] and producer in self.incident.safeguards:  # Nothing stops a mere safeguard.
            stops = [(unsent, at_most_open(truth)) for unsent, truth in stops]
        return [negate(all_of([gate_of(truth), self._unsent(unsent)])) for unsent, truth in stops if truth is not False]

    def _stops(self, unsent: Unsent, producer: Message) -> Truth:
        would = self.answers.ask(
            ("stops", unsent, producer),
            lambda: self.incident.would_stop(unsent, producer),
            lambda: f"whether the unsent {quoted(unsent.message.kind)} would have stopped {quoted(producer.name)}",
        )
        return would is not False and every([would, self._owed(unsent, producer.author)])

    def _owed(self, unsent: Unsent, recipient: str) -> Truth:
        case = unsent.case
        return self.answers.ask(
            ("owed", unsent, recipient),
            lambda: unsent.owed[recipient],
            lambda: (
                f"whether further {quoted(case.duty.kind)} messages would have been owed to {quoted(recipient)}"
                if unsent.is_sequel
                else f"whether {quoted(case.holder)} {'would have ' if unsent.trigger else ''}"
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
            if (told := trigger is None or unsent.is_sequel or self._owed(trigger, case.holder)) is False:
                return FALSE
            if (owed := any(unsent.owed.values()) or some(self._owed(unsent, name) for name in unsent.owed)) is False:
                return FALSE
            what = f"the {quoted(case.duty.kind)} message that {quoted(case.duty.name)} asks for"
            if trigger:
                equation = all_of([self.index[trigger.message], gate_of(every([told, owed]))])
                further = f"further {quoted(case.duty.kind)} messages would have followed"
                name = further if unsent.is_sequel else f"{quoted(case.holder)} would have sent {what}"
                index = self.add(name, equation)
            else:  # Only a certain omission can be flipped in a model whose questions are open.
                index = self.add(f"{quoted(case.holder)} did not send {what}", FALSE, case.holder if owed else None)
            self.index[unsent.message] = index
        return self.index[wanted.message]
