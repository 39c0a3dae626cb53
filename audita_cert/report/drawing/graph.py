"""The causal model as boxes and arrows: all that any completion holds, with the citations that it cuts."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from audita_cert.report.facts import Facts, Subject, subjects, values_in
from audita_cert.report.text import LABEL, fitted
from audita_check.duties.breaches import Case
from audita_check.duties.truth import Truth
from audita_check.grades.model import Expr, Not
from audita_check.output.remarks import ends_of
from audita_check.output.wording import listed
from audita_check.record.statements import Message
from audita_check.slice.trail import Basis

CULPABLE, BREACH, UNSETTLED = "CULPABLE BREACH", "BREACH", "NOT SETTLED"
CUT = "cut"
UNCITED = {Basis.LINK: "linked", Basis.SAW: "seen"}
"""Of an arrow that stands for no citation."""
STYLES = {(True, True): "leads", (True, False): "opposes", (False, True): "would-lead", (False, False): "would-oppose"}
"""Of an arrow, by whether its source happened, and whether that works for its target."""


@dataclass(eq=False)
class Box:
    sort: str
    """One of sent, omitted, assumed, state, harm, cut and aside; or folded, for a mixture."""
    lines: list[str]
    text: str
    kind: str = ""
    authors: frozenset[str] = frozenset()
    fault: str = ""
    marks: list[str] = field(default_factory=list)
    """The causes that it is part of, and whatever else the drawing has room to say."""
    notes: list[str] = field(default_factory=list)
    count: int = 1
    causal: bool = False
    """Whether it is certainly part of a cause that is shown."""

    @property
    def culpable(self) -> bool:
        return self.fault == CULPABLE

    @property
    def rank(self) -> int:
        """What is folded last has the lowest rank."""
        if self.sort == "harm" or self.culpable:
            return 0
        return 1 if self.sort == "omitted" else 2 if self.fault else 3 if self.marks or self.sort == "cut" else 4


Arrow = tuple[Box, Box, str]


class Graph:
    def __init__(self, facts: Facts) -> None:
        assert facts.incident
        self.facts, self.incident = facts, facts.incident
        self.boxes: dict[Subject, Box] = {}
        self.arrows: dict[Arrow, None] = {}
        self.styles: dict[Subject, dict[Subject, str]] = {}
        slices = facts.analysis.slices
        self.producers = {message for slice in slices for message in slice.producers}
        self.failed = {message for slice in slices for message in slice.failed_effects}
        completions: Counter[Subject] = Counter()
        questioned: set[Subject] = set()
        truths: dict[str, set[Truth]] = defaultdict(set)
        for slice in slices:
            subject, values = subjects(slice), values_in(slice)
            completions.update(set(subject.values()))
            for index, variable in enumerate(slice.model.variables):
                if index not in subject:  # It stands for the open questions of a model that is not split.
                    continue
                if subject[index] not in self.boxes:
                    self.boxes[subject[index]] = self._variable(subject[index])
                if isinstance(name := subject[index], str):
                    truths[name].add(values[index])
                for read, positive in _inputs(variable.equation, True):
                    if read not in subject:
                        questioned.add(subject[index])
                        continue
                    source, target = self.boxes[subject[read]], self.boxes[subject[index]]
                    style = STYLES[values[read] is not False, positive]
                    self.arrows[source, target, self._uncited(subject[index]).get(subject[read], style)] = None
        for name, found in truths.items():
            truth = "may have held" if len(found) > 1 or None in found else "held" if True in found else "did not hold"
            self.boxes[name].lines.append(truth)
            self.boxes[name].notes.append(f"It {truth}.")
        for each, box in self.boxes.items():
            if completions[each] < len(slices):
                box.marks.append("open")
                box.notes.append("It is in the model only under some answers to the open questions.")
            elif each in questioned:
                box.marks.append("open")
                box.notes.append("What it depends on is partly an open question.")
        self._cut_citations()
        self._mark_faults()
        self._mark_causes()

    def _variable(self, subject: Subject) -> Box:
        facts = self.facts
        if subject is None:
            name, reporter = facts.analysis.harm.name, facts.names.party(facts.analysis.report.author)
            shown = "REPORTED HARM" if facts.verdict["status"] == "unexplained" else "THE HARM"
            return Box("harm", [shown, fitted(name, LABEL)], f"The harm {fitted(name)}, as {reporter} reported it.")
        if isinstance(subject, str):
            return Box("state", ["the condition", fitted(subject, LABEL)], f"The condition {fitted(subject)}.")
        if subject in facts.unsent:
            return self._unsent(subject, facts.unsent[subject].case)
        box = self._message("sent", subject)
        if subject not in self.producers:
            box.notes.append("It is a safeguard, which counts only against the harm.")
        for kind, need in subject.revision.registry.kind(subject.kind).needs.items():
            cited = sum(tie.message.kind == kind for tie in self.incident.trail.ties(subject))
            if 0 < need < cited:
                box.marks.append(f"needs at least {need}")
                box.notes.append(
                    f"It needs at least {need} of the {fitted(kind)} messages that lead to it, and no more."
                )
        return box

    def _message(self, sort: str, message: Message) -> Box:
        author, kind = self.facts.names.label(message.author), fitted(message.kind, 14) if message.kind else "something"
        if not message.recorded:
            lines = [author, "may have sent", kind]
        elif self.facts.is_own(message):
            name = self.facts.names.brief(message, LABEL)
            lines = [author, f"sent {kind}", *[name] * (message.name != message.kind)]
        else:
            lines = [author, "another key signed", kind]
        return Box(sort, lines, f"{self.facts.happened(message)}.", message.kind, frozenset([message.author]))

    def _unsent(self, message: Message, case: Case) -> Box:
        facts, unsent = self.facts, self.facts.unsent.get(message)
        author, kind = facts.names.party(message.author), fitted(message.kind)
        if unsent and unsent.trigger:
            sort, verb, text = (
                "assumed",
                "would have sent",
                f"It is assumed that {author}, had it been told, would have",
            )
            text += f" sent the {kind} message that the duty {fitted(unsent.case.duty.name)} requires."
        elif not case.breached:
            sort, verb, text = "omitted", "may have omitted", f"{author} {facts.conduct(case)}."
        else:
            sort, verb, text = (
                "omitted",
                "did not send",
                f"{author} did not send the {kind} message that was due {facts.due(message)}.",
            )
        lines = [facts.names.label(message.author), verb, fitted(message.kind, LABEL)]
        return Box(sort, lines, text, message.kind, frozenset([message.author]))

    def _uncited(self, subject: Subject) -> dict[Subject, str]:
        """The style of each arrow into a message that stands for a link, or for something that it only saw."""
        if subject not in self.styles:
            ties = self.incident.trail.ties(subject) if isinstance(subject, Message) and subject.recorded else []
            self.styles[subject] = {tie.message: UNCITED[tie.basis] for tie in ties if tie.basis in UNCITED}
        return self.styles[subject]

    def _cut_citations(self) -> None:
        incident = self.incident
        linked = {(source, target) for source, target, _ in self.arrows}
        used = {source for source, _ in linked}
        for citer in [*(message for message in incident.ancestors if message in self.producers), incident.report]:
            target = self.boxes[None if citer is incident.report else citer]
            for cited in incident.evidence.cited(citer):
                if cited not in self.boxes:
                    box = self.boxes[cited] = self._message("cut", cited)
                    mark, why = ("no effect", "it lacks the effect that the rules declare for its kind")
                    if not cited.recorded:
                        mark, why = "not shown", "the evidence does not show what it says"
                    elif cited not in self.failed:
                        mark, why = "outside window", "it is outside the period that the harm rule covers"
                    box.marks.append(f"cut: {mark}")
                    box.notes.append(f"It was cited, and is left out of the model because {why}.")
                source = self.boxes[cited]
                if (source, target) not in linked and not (citer is incident.report and source in used):
                    self.arrows[source, target, CUT] = None

    def _mark_faults(self) -> None:
        facts = self.facts
        culpable = {message for name in facts.results for message in facts.culpable_acts(name)}
        for message, cases in facts.faults.items():
            if message not in self.boxes:
                box = self._unsent(message, cases[0]) if cases[0].required else self._message("aside", message)
                box.marks.append("not in the model")
                box.notes.append("Nothing in the model depends on it.")
                self.boxes[message] = box
            certain = [fitted(case.duty.name) for case in cases if case.breached]
            self.boxes[message].fault = CULPABLE if message in culpable else BREACH if certain else UNSETTLED
            self.boxes[message].notes.insert(
                0, f"That broke {listed(certain)}." if certain else "Whether that broke a duty is not settled."
            )

    def _mark_causes(self) -> None:
        facts = self.facts
        letters: dict[tuple[Subject, str], list[str]] = defaultdict(list)
        for cause in facts.causes:
            for message in cause.flipped:
                letters[message, facts.title(cause)].append(cause.letter)
            for held, _ in cause.held:
                letters[held, "kept as is for"].append(cause.letter)
            for citation in cause.struck:
                citing, cited = ends_of(facts.evidence, citation)
                if citing in self.boxes:
                    self.boxes[citing].notes.append(
                        f"For cause {cause.letter}, its citation of {facts.thing(cited)} is struck out."
                    )
        for (subject, title), each in letters.items():
            self.boxes[subject].marks.insert(0, f"{title} {listed(each, 3)}")
            self.boxes[subject].causal |= title == "cause"
        for message, undone in facts.switches.items():
            self.boxes[message].marks.insert(0, "undone" if undone else "kept as is")


def _inputs(equation: Expr, positive: bool) -> Iterator[tuple[int, bool]]:
    """Each variable that an equation reads, and whether its presence works for the equation."""
    if isinstance(equation, int):
        yield equation, positive
    elif isinstance(equation, Not):
        yield from _inputs(equation.operand, not positive)
    else:
        for _, operand in equation.inputs:
            yield from _inputs(operand, positive)
