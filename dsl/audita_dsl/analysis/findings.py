"""The questions that are asked of each rule, and their answers as diagnostics."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from audita_check.encoding import Json
from audita_check.output.registry_text import condition
from audita_check.registry.declarations import Duty, Harm, Obligation, Prohibition, read_registry
from audita_dsl.analysis.citing import left_out
from audita_dsl.analysis.conflicts import conflicts
from audita_dsl.analysis.linking import can_follow, linked_from, needed, shielded, without_links
from audita_dsl.analysis.questions import Clause, Question, can_be_breached, can_be_judged, can_be_met, can_hold
from audita_dsl.analysis.runs import Run
from audita_dsl.analysis.terms import Undecided
from audita_dsl.analysis.undoing import undone
from audita_dsl.compilation import Compilation
from audita_dsl.diagnostics import Diagnostic, Span, listed

Severity = Literal["error", "warning", "unknown"]


class Bounds(NamedTuple):
    """The most messages of each kind, and items of each list, in a run that is searched."""

    examples: int = 12
    conflicts: int = 3
    """For escapes too."""


class Example(NamedTuple):
    """A run in which a rule does its job."""

    rule: str
    shows: str
    steps: list[str]


@dataclass(frozen=True)
class Finding:
    severity: Severity
    code: str
    rules: tuple[str, ...]
    diagnostic: Diagnostic
    clauses: tuple[Diagnostic, ...] = ()
    """Those that cannot hold together, each in words and at its place."""
    steps: tuple[str, ...] = ()

    def render(self) -> str:
        *head, help = self.diagnostic.render().split("\n")
        lines = [self.severity + head[0].removeprefix(self.diagnostic.severity), *head[1:]]
        for clause in self.clauses:
            words, *place, _ = clause.render().split("\n")
            lines += [
                " clause" + words.removeprefix(clause.severity),
                *place[: 3 * (clause.span != self.diagnostic.span)],
            ]
        lines += [" example:", *(f"   {step}" for step in self.steps)] if self.steps else []
        return "\n".join([*lines, help])

    def json(self) -> Json:
        clauses = [{key: clause.json()[key] for key in ("message", "line", "column")} for clause in self.clauses]
        details = {"code": self.code, "rules": self.rules, "clauses": clauses, "example": self.steps}
        return {**self.diagnostic.json(), "severity": self.severity, **details}


class _Never(NamedTuple):
    """What to say if the answer to a question is no."""

    code: str
    severity: Severity
    can: str
    help: str


_FIRES = _Never("never-fires", "error", "be breached", "as written it binds nobody: change one of these clauses")
_ALLOWS = _Never(
    "always-fires", "warning", "be kept by one who sends the message", "to forbid them all, leave out the condition"
)
_MET = _Never("never-kept", "error", "be kept", "no response meets it: change one of these clauses")
_OCCURS = _Never("never-occurs", "error", "occur", "every report would be unexplained: change one of these clauses")
_FOLLOWS = _Never("never-follows", "error", "lead to a message", "change one of these clauses")
_HOLDS = _Never("never-holds", "warning", "hold", "change one of these clauses, or remove the state")


def analyse(
    compilation: Compilation, bounds: Bounds, progress: Callable[[int, int], None] = lambda done, total: None
) -> Iterator[Finding | Example]:
    """Each link, duty and harm, in the order of the source. The compilation must have no errors."""
    analyst = _Analyst(compilation, bounds)
    rules = [("duty", duty.name, analyst.duty(duty)) for duty in analyst.registry.duties]
    rules += [("harm", name, analyst.harm(harm)) for name, harm in analyst.registry.harms.items()]
    rules += [("kind", name, analyst.links(name)) for name, kind in analyst.linked.kinds.items() if kind.links]
    for done, (_, _, answers) in enumerate(sorted(rules, key=lambda rule: compilation.spans[rule[:2]])):
        progress(done, len(rules))
        yield from answers


class _Analyst:
    def __init__(self, compilation: Compilation, bounds: Bounds) -> None:
        self.compilation, self.bounds = compilation, bounds
        self.linked = read_registry(compilation.core)
        self.registry = without_links(self.linked)

    def links(self, kind: str) -> Iterator[Finding | Example]:
        for number, link in enumerate(self.linked.kinds[kind].links):
            subject, span = f"the link from `{kind}` to `{link.kind}`", self.compilation.spans["kind", kind]
            yield self.ask(can_follow(self.linked, kind, number), _FOLLOWS, kind, subject, span)

    def duty(self, duty: Duty) -> Iterator[Finding | Example]:
        """Once one thing is wrong with a duty, the later questions would only say so again."""
        registry, span, questions = self.registry, self.compilation.spans["duty", duty.name], []
        if isinstance(duty, Prohibition):
            questions.append((can_be_judged(registry, duty, breached=True), _FIRES))
            if duty.when.data is not True:
                questions.append((can_be_judged(registry, duty, breached=False), _ALLOWS))
        elif isinstance(duty, Obligation):
            questions += [(can_be_breached(registry, duty), _FIRES), (can_be_met(registry, duty), _MET)]
        for question, never in questions:
            yield (answer := self.ask(question, never, duty.name, f"the duty `{duty.name}`", span))
            if isinstance(answer, Finding) and answer.severity != "unknown":
                return
        yield from self.citing_less(duty, span)
        if isinstance(duty, Prohibition):
            yield from self.shielded(duty, span)
        if isinstance(duty, Obligation):
            yield from self.conflicts(duty, span)
            yield from self.undone(duty, span)

    def harm(self, harm: Harm) -> Iterator[Finding | Example]:
        span, core = self.compilation.spans["harm", harm.name], self.registry.core["harms"][harm.name]
        for state in core["states"]:
            question = can_hold(self.registry, harm, Clause(harm.states[state["name"]], state["when"]))
            yield self.ask(question, _HOLDS, harm.name, f"the state `{state['name']}` of `{harm.name}`", span)
        question = can_hold(self.registry, harm, Clause(harm.when, core["when"]))
        yield self.ask(question, _OCCURS, harm.name, f"the harm `{harm.name}`", span)
        yield from self.unlinked(harm)

    def unlinked(self, harm: Harm) -> Iterator[Finding]:
        """A report that has links is meant for logs with no citations. There nothing else leads back from it."""
        if not (reached := linked_from(self.linked, harm.kind)):
            return
        lost = [
            ("harm", harm.name, kind, f"`{harm.name}` is unexplained")
            for kind in dict.fromkeys(needed(harm, harm.when))
        ]
        lost += [
            ("duty", duty.name, duty.kind, f"a breach of `{duty.name}` is never a cause of `{harm.name}`")
            for duty in self.registry.duties
            if isinstance(duty, Prohibition) and duty.kind != harm.kind and harm.name in (duty.guards or [harm.name])
        ]
        for sort, rule, kind, outcome in (each for each in lost if each[2] not in reached):
            message = f"no link leads from `{harm.kind}` to `{kind}`, so where nothing cites one, {outcome}"
            help = f"write `follows latest x: {kind}` under the kind that acts on it"
            yield Finding("warning", "unlinked", (rule,), self._said(message, help, self.compilation.spans[sort, rule]))

    def shielded(self, duty: Prohibition, span: Span) -> Iterator[Finding]:
        try:
            for kind, run in shielded(self.linked, duty, self.bounds.conflicts):
                message = (
                    f"a `{duty.kind}` that cites no `{kind}` is not convicted of `{duty.name}`, because of its link"
                )
                help = (
                    f"a link is not its author's word, so this is left open: read `{kind} received`, or remove the link"
                )
                said = self._said(message, help, span)
                yield Finding("warning", "shielded", (duty.name,), said, steps=tuple(run.lines()))
        except Undecided as reason:
            yield self._unknown("shielded", duty, f"a link shields a holder from `{duty.name}`: {reason}", span)

    def _said(self, message: str, help: str, span: Span) -> Diagnostic:
        return Diagnostic("warning", message, help, self.compilation.source, span)

    def ask(self, question: Question, never: _Never, rule: str, subject: str, span: Span) -> Finding | Example:
        try:
            answer = question.answer(self.bounds.examples)
        except Undecided as reason:
            help = "show it with a scenario, or search further with --bound"
            said = self._said(f"cannot tell whether {subject} can {never.can}: {reason}", help, span)
            return Finding("unknown", never.code, (rule,), said)
        if isinstance(answer, Run):
            return Example(rule, f"{subject} can {never.can}", answer.lines())
        clauses = tuple(
            self._said(
                f"{'cannot then be false: ' * clause.negated}{condition(clause.node)}",
                "",
                self.compilation.places.get(id(clause.core), span),
            )
            for clause in answer
        )
        if question.roles and not question.for_any_roles().impossible():
            message = f"{subject} can never {never.can} unless its holder has a second role"
            help = f"it reads the holder's own messages of a kind that `{question.roles[0]}` cannot send"
            return Finding("warning", never.code, (rule,), self._said(message, help, span), clauses)
        said = self._said(f"{subject} can never {never.can}", never.help, span)
        return Finding(never.severity, never.code, (rule,), said, clauses)

    def conflicts(self, duty: Obligation, span: Span) -> Iterator[Finding]:
        try:
            for conflict in conflicts(self.registry, duty, self.bounds.conflicts):
                names = [rival.name for rival in conflict.prohibitions]
                if names:
                    message = f"others can force `{duty.name}` into conflict with {listed(names)}"
                    help = (
                        f"here silence breaches `{duty.name}`, and every `{duty.kind}` that meets it, such as the last "
                        f"step, is forbidden: say which duty yields, as with `unless {names[0]}`"
                    )
                else:
                    message = f"others can make `{duty.name}` impossible to keep"
                    help = "no response to this trigger meets the duty: narrow the trigger, or add `unless`"
                message += "" if conflict.certain else ", unless the holder has a way out beyond the search"
                severity: Severity = "error" if conflict.certain else "warning"
                said = self._said(message, help, span)
                yield Finding(severity, "conflict", (duty.name, *names), said, steps=tuple(conflict.run.lines()))
        except Undecided as reason:
            yield self._unknown("conflict", duty, f"others can force `{duty.name}` into conflict: {reason}", span)

    def citing_less(self, duty: Duty, span: Span) -> Iterator[Finding]:
        core = self.registry.core["duties"][duty.name]
        try:
            for escape in left_out(self.registry, duty, self.bounds.conflicts):
                message = f"a `{duty.role}` escapes `{duty.name}` by not citing the `{escape.kind}` that binds it"
                help = (
                    f"the duty binds in this example, and without the citation of `{escape.citation}` nothing does: "
                    f"also read `{escape.kind} received`, or forbid a message that cites no `{escape.kind}`"
                )
                places = (self.compilation.places.get(id(part)) for part in _citations_read(core, escape.kind))
                said = self._said(message, help, next(filter(None, places), span))
                yield Finding("warning", "cites-less", (duty.name,), said, steps=tuple(escape.run.lines()))
        except Undecided as reason:
            yield self._unknown("cites-less", duty, f"a holder escapes `{duty.name}` by citing less: {reason}", span)

    def undone(self, duty: Obligation, span: Span) -> Iterator[Finding]:
        try:
            for way in undone(self.registry, duty, self.bounds.conflicts):
                message = (
                    f"a later `{way.kind}` undoes the `{duty.kind}` that `{duty.name}` requires, "
                    f"so omitting it is no cause of `{way.harm.name}`"
                )
                if way.role == duty.role:
                    remedy = f"forbid a `{way.role}` to send `{way.kind}` while it owes the `{duty.kind}`"
                else:
                    remedy = f"owe the `{duty.kind}` to each `{way.role}`, and forbid a `{way.kind}` after receiving it"
                help = (
                    f"the last `{way.kind}` here is lawful, and the harm holds with the `{duty.kind}` or without it: "
                    f"{remedy}, or let the harm count an earlier `{duty.kind}`"
                )
                said = self._said(message, help, span)
                yield Finding("warning", "undone", (duty.name, way.harm.name), said, steps=tuple(way.run.lines()))
        except Undecided as reason:
            yield self._unknown("undone", duty, f"a later message undoes what `{duty.name}` requires: {reason}", span)

    def _unknown(self, code: str, duty: Duty, whether: str, span: Span) -> Finding:
        help = "try a smaller --conflict-bound, and cover the case with a scenario"
        return Finding("unknown", code, (duty.name,), self._said(f"cannot tell whether {whether}", help, span))


def _citations_read(core: Json, kind: str) -> Iterator[Json]:
    """The expressions of a duty that may ask whether a message of this kind is cited. `instead` binds nobody."""
    match core:
        case ["cites", _, _]:
            yield core
        case [_, {"from": "cited", "of": of}, *_] if of == kind:
            yield core
        case list():
            for part in core:
                yield from _citations_read(part, kind)
        case dict():
            yield from _citations_read([part for key, part in core.items() if key != "instead"], kind)
