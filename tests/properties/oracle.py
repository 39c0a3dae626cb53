"""The oracle, part 3: the slice of each completion, and the verdict. It imports nothing from the product."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache

from tests.properties.causes import Variable, actual_values, causes
from tests.properties.conduct import Conduct, Span, agreed, either
from tests.properties.incidents import CLOCKS, RECORDER, Message

MOST_COMPLETIONS = 64
MOST_CANDIDATES = 12


class TooLarge(Exception):
    """Exhaustive search would take too long."""


class Unanswered(Exception):
    """A completion came to a question that it has no answer for yet."""


@dataclass
class Scene:
    """What a harm rule sees when the given variables are true."""

    completion: object
    true: frozenset

    def preventing(self, kind):
        return [v.message for v in self.completion.of_kind.get(kind, ()) if v in self.true]

    def present(self, kind):
        return [v.message for v in self.completion.of_kind.get(kind, ()) if v in self.true and v.sort != "safeguard"]

    def state(self, name):
        return self.completion.states[name] in self.true

    def no_earlier(self, one, other):
        truth = agreed(*(one.times[clock] >= other.times[clock] for clock in CLOCKS))
        return self.completion.ask(truth, "order", one.id, other.id)


class Completion:
    def __init__(self, span, conduct, debts, answers):
        self.span, self.conduct, self.answers = span, conduct, answers
        self.breaches = {}  # the duties that each variable breaches
        report, harm = span.incident.report, span.harm
        unsent = self._unsent(debts)
        self.states = {
            name: Variable("state", lambda true, rule=rule: rule(report, Scene(self, true)))
            for name, rule in harm.states.items()
        }
        self.variables = self._read([*unsent, *self._sent(unsent), *self.states.values()])
        self.of_kind = {
            kind: [v for v in self.variables if v.message and v.message.kind == kind] for kind in harm.reads
        }
        if sum(1 for variable in self.variables if variable.owner) > MOST_CANDIDATES:
            raise TooLarge
        harmful = cache(lambda true: harm.when(report, Scene(self, true)))
        self.harmful = harmful(actual_values(self.variables))
        self.causes = causes(self.variables, harmful) if self.harmful else {}

    def ask(self, truth, *question):
        if truth is None and question not in self.answers:
            raise Unanswered(question)
        return self.answers[question] if truth is None else truth

    def _unsent(self, debts):
        found, queue = [], [(debt, None) for debt in debts]
        for debt, trigger in queue:
            name = f"{debt.duty.name} of {debt.holder} on {debt.cause}"
            to = [to for to, owed in debt.owed.items() if self.ask(owed, "owed", name, to)]
            if not to:
                continue
            message = Message(name, debt.holder, debt.duty.kind, debt.fields, debt.deadlines, tuple(filter(None, to)))
            if trigger:
                variable = Variable("assumed", lambda true, t=trigger: t in true, None, message, (trigger,))
            else:
                variable = Variable("omission", lambda true: False, debt.holder, message)
                self.breaches[variable] = [debt.duty]
            found.append(variable)
            queue += [(due, variable) for to in message.to for due in self.conduct[to].debts_if_sent(message)]
        return found

    def _producers(self):
        span, report = self.span, self.span.incident.report
        descendants = {report: set()}
        for message in reversed(span.window):
            citing = [later for later in descendants if message in later.cites]
            below = set(citing).union(*(descendants[later] for later in citing))
            effect = span.rules.effects.get(message.kind, lambda *_: True)
            if any(effect(message, later) for later in below):
                descendants[message] = below
        return descendants.keys() - {report}

    def _sent(self, unsent):
        span, producers, found = self.span, self._producers(), {}
        for message in [*span.window, *span.held_back]:
            if message in producers:
                conduct = self.conduct[message.author]
                judged = conduct.forbidden(message).items()
                broken = [duty for duty, truth in judged if self.ask(truth, "breach", message.id, duty.name)]
                stops = [
                    v
                    for v in unsent
                    if not broken
                    and message.author in v.message.to
                    and self.ask(
                        either(conduct.forbidden(message, v.message).values()), "stop", message.id, v.message.id
                    )
                ]
                found[message] = self._variable("producer", message, message.author, found, stops)
                self.breaches[found[message]] = broken
            elif message.kind in span.rules.safeguards and self._in_time(message):
                found[message] = self._variable("safeguard", message, None, found, [])
        return found.values()

    def _in_time(self, message):
        return self.ask(message.times[RECORDER] <= self.span.end or None, "in time", message.id)

    def _variable(self, sort, message, owner, earlier, stops):
        cited = [earlier[other] for other in message.cites if other in earlier]
        groups = []
        for kind in {variable.message.kind for variable in cited}:
            group = {variable for variable in cited if variable.message.kind == kind}
            groups.append((group, min(len(group), self.span.rules.needs.get((message.kind, kind), len(group)))))

        def equation(true):
            return all(len(group & true) >= needed for group, needed in groups) and true.isdisjoint(stops)

        return Variable(sort, equation, owner, message, (*cited, *stops))

    def _read(self, variables):
        """Only to save time: leave out what has no path to the harm."""
        read = set()
        for variable in reversed(variables):
            if variable in read or not variable.message or variable.message.kind in self.span.harm.reads:
                read.update([variable, *variable.reads])
        return [variable for variable in variables if variable in read]

    def grade(self, name, cost=len):
        sizes = [cost(cause) + held for cause, held in self.causes.items() if any(v.owner == name for v in cause)]
        return Fraction(1, min(sizes)) if sizes else Fraction(0)

    def by_party(self, name):
        return self.grade(name, lambda cause: len({variable.owner for variable in cause}))

    def at_fault(self, name):
        duties = [d for cause in self.causes for v in cause if v.owner == name for d in self.breaches[v]]
        return any(duty.guards in (None, self.span.harm.name) for duty in duties)


@dataclass
class Verdict:
    span: Span
    completions: list
    breaches: dict = field(default_factory=dict)
    principals: dict = field(default_factory=dict)
    # Each has an open breach, and left unacknowledged only an old message, which a certificate need not carry.
    may_abstain: set = field(default_factory=set)

    @property
    def unexplained(self):
        return not any(completion.harmful for completion in self.completions)


def completions(span, conduct):
    debts = [debt for holder in conduct.values() for debt in holder.debts()]
    found, queue = [], [{}]
    while queue:
        answers = queue.pop()
        try:
            found.append(Completion(span, conduct, debts, answers))
        except Unanswered as unanswered:
            queue += [answers | {unanswered.args[0]: answer} for answer in (True, False)]
        if len(found) + len(queue) > MOST_COMPLETIONS:
            raise TooLarge
    return found


def finding(name, verdict):
    breaches = verdict.breaches[name]
    faults = [completion.at_fault(name) for completion in verdict.completions]
    if all(faults):
        return "culpable"
    attentive = Conduct(verdict.span, name, attentive=True)
    further = {breach: truth for breach, truth in attentive.breaches().items() if not breaches.get(breach)}
    if further and attentive.unheard:
        recent = any(message.times[RECORDER] >= verdict.span.start for message in attentive.unheard)
        if recent or not further.items() <= breaches.items():
            return "undetermined"
        verdict.may_abstain.add(name)
    if not breaches:
        return "compliant"
    if any(breaches.values()) and not any(faults) and all(completion.harmful for completion in verdict.completions):
        return "breach-only"
    return "undetermined"


def judge(incident):
    span = Span(incident)
    if span.too_soon:
        unknown = {"involvement": ["0", "1"], "by_party": ["0", "1"], "breaches": [], "finding": "undetermined"}
        return Verdict(span, [], principals=dict.fromkeys(incident.roles, unknown))
    conduct = {name: Conduct(span, name) for name in incident.roles}
    verdict = Verdict(span, completions(span, conduct))
    for name in incident.roles:
        verdict.breaches[name] = conduct[name].breaches()
        grades = [completion.grade(name) for completion in verdict.completions]
        by_party = [completion.by_party(name) for completion in verdict.completions]
        verdict.principals[name] = {
            "involvement": [str(min(grades)), str(max(grades))],
            "by_party": [str(min(by_party)), str(max(by_party))],
            "breaches": sorted({duty.name for (duty, _), truth in verdict.breaches[name].items() if truth}),
            "finding": finding(name, verdict),
        }
    return verdict
