"""Checking the scenarios that stand beside the duties. They never enter the core registry."""

from contextlib import suppress
from fractions import Fraction
from functools import partial
from typing import Any

from audita_check.encoding import Json, spell
from audita_dsl.compilation import FINDINGS, START, Expectation, Received, Scenario, Sent
from audita_dsl.compiler.rules import Rules, assembled
from audita_dsl.compiler.symbols import Failed, check_all, gather
from audita_dsl.compiler.types import NUMBER, TIME, Type
from audita_dsl.diagnostics import Span, listed, suggest
from audita_dsl.syntax.parser import Node
from audita_dsl.syntax.tokens import Token


def scenario(rules: Rules, node: Node) -> Scenario:
    return _Script(rules).compile(node)


class _Script:
    def __init__(self, rules: Rules) -> None:
        self.rules, self.t, self.symbols = rules, rules.t, rules.symbols
        self.principals: dict[str, tuple[str, ...]] = {}
        self.labels: dict[str, str] = {}
        """The author of each message that has a label."""
        self.kinds: set[str] = set()
        self.receipts: set[tuple[str, str]] = set()
        self.events: list[Sent | Received] = []
        self.expectations: list[Expectation] = []
        self.time = Fraction(0)
        self.ended = False

    def compile(self, node: Node) -> Scenario:
        name, text, steps = node.parts
        # Principals may be declared anywhere, and an expectation speaks of the whole scenario.
        ordered = sorted(steps.parts, key=lambda step: (step.rule != "principal", step.rule.startswith("expect")))
        gather(partial(self._step, step) for step in ordered)
        if not self.expectations:
            self.symbols.report.warn(name.span, "this scenario cannot fail", "add `expect PRINCIPAL breaches ...`")
        events, expected = tuple(self.events), tuple(self.expectations)
        return Scenario(name.text, text.text if text else "", self.principals, events, self.time, expected, name.span)

    def _step(self, step: Node) -> None:
        self.t.steps = 0
        getattr(self, f"_{step.rule}")(step.span, *step.parts)

    def _principal(self, span: Span, names: Node, roles: Node) -> None:
        for name in names.parts:
            if name.text in self.principals:
                self.symbols.fail(name.span, f"`{name.text}` is declared twice", "give it all its roles at once")
            self.principals[self.symbols.valid(name)] = tuple(dict.fromkeys(role.text for role in roles.parts))
        gather(partial(self.symbols.find, role, "role") for role in roles.parts)

    def _who(self, name: Token) -> str:
        if name.text not in self.principals:
            help = suggest(name.text, self.principals, f"add `principal {name.text}: ROLE`")
            self.symbols.fail(name.span, f"unknown principal `{name.text}`", help)
        return name.text

    def _at(self, node: Node) -> Fraction:
        time = self.t.duration(node)
        if self.ended:
            self.symbols.fail(node.span, "the scenario has already ended", "move `end at` below its last event")
        if time < self.time:
            self.symbols.fail(node.span, "time runs backwards here", f"the event before is at {spell(self.time)} s")
        if time > 10**9:
            self.symbols.fail(node.span, "this is too long after the start", "a scenario lasts at most 30 years")
        self.time = time
        return time

    def _label(self, name: Token) -> str:
        if name.text not in self.labels:
            help = suggest(name.text, self.labels, f"label an earlier message, as in `sends {name.text}: KIND`")
            self.symbols.fail(name.span, f"no earlier message is labelled `{name.text}`", help)
        return name.text

    def _labels(self, names: Node | None) -> tuple[str, ...]:
        return tuple(dict.fromkeys(gather(partial(self._label, name) for name in (names.parts if names else ()))))

    def _acknowledge(self, id: str, by: str, span: Span) -> None:
        if (id, by) not in self.receipts:
            self.receipts.add((id, by))
            self.events.append(Received(self.time, id, by, span))

    def _send(self, span: Span, *parts: Any) -> None:
        at, author, manner, label, kind, fields, to, citing, seeing = parts
        self.kinds.add(kind.text)
        try:
            message = assembled(
                time=partial(self._at, at),
                id=partial(self._new_label, label, kind),
                author=partial(self._author, author, kind),
                fields=partial(self._fields, fields, kind),
                to=lambda: tuple(dict.fromkeys(gather(partial(self._who, name) for name in (to.parts if to else ())))),
                cites=partial(self._labels, citing),
                saw=partial(self._labels, seeing),
            )
        finally:
            if label:
                self.labels.setdefault(label.text, author.text)
        for cited in (*message["cites"], *message["saw"]):
            if self.labels[cited] != author.text:
                self._acknowledge(cited, author.text, span)
        self.events.append(sent := Sent(kind=kind.text, span=span, **message))
        if manner.text == "delivers":
            if not sent.to:
                self.symbols.fail(manner.span, "this is delivered to nobody", "add `to PRINCIPAL`, or write `sends`")
            for name in sent.to:
                if name != sent.author:
                    self._acknowledge(sent.id, name, span)

    def _new_label(self, label: Token | None, kind: Token) -> str:
        if label is None:
            return f"{kind.text[:100]}#{sum(isinstance(event, Sent) for event in self.events) + 1}"
        if label.text in self.labels:
            self.symbols.fail(label.span, f"`{label.text}` already labels a message", "choose another label")
        return self.symbols.valid(label)

    def _author(self, author: Token, kind: Token) -> str:
        gather([partial(self._who, author), partial(self.symbols.find, kind, "kind")])
        self._holds(author, self.symbols.senders[kind.text], f"cannot send `{kind.text}`")
        return author.text

    def _holds(self, name: Token, roles: list[str], otherwise: str) -> None:
        held = {*self.principals[name.text]}
        if held.isdisjoint(roles) and held.union(roles) <= self.symbols.names["role"].keys():
            self.symbols.fail(name.span, f"`{name.text}` {otherwise}", f"that takes the role {listed(roles, 'or')}")

    def _fields(self, node: Node | None, kind: Token) -> Json:
        def value(node: Node, type: Type) -> Json:
            return spell(START + self.t.duration(node)) if type == TIME else self.t.stored(node, type)

        fields = self.rules.assignments(node, self.symbols.find(kind, "kind"), value)
        if missing := [name for name in self.symbols.fields[kind.text] if name not in fields]:
            self.symbols.fail(kind.span, f"this `{kind.text}` lacks {listed(missing)}", "give every field a value")
        return fields

    def _receive(self, span: Span, at: Node, by: Token, labels: Node) -> None:
        check_all(partial(self._at, at), partial(self._who, by), *(partial(self._label, name) for name in labels.parts))
        for label in labels.parts:
            if self.labels[label.text] == by.text:
                self.symbols.fail(label.span, f"`{by.text}` sent this message", "nobody receives its own message")
            if (label.text, by.text) in self.receipts:
                help = "`delivers` and `citing` include the receipt"
                self.symbols.fail(label.span, f"`{by.text}` has already received `{label.text}`", help)
            self._acknowledge(label.text, by.text, span)

    def _end(self, span: Span, at: Node) -> None:
        self._at(at)
        self.ended = True

    def _expect_duties(self, span: Span, who: Token, claim: Token, names: Node) -> None:
        def duty(name: Token) -> str:
            rule = self.symbols.nodes["duty", self.symbols.find(name, "duty")].parts[2]
            role = rule.parts[0].parts[0] if rule.rule == "obligation" else rule.parts[0]
            if who.text in self.principals:
                self._holds(who, [role.text], f"is not bound by `{name.text}`")
            if claim.text == "pending" and rule.rule == "prohibition":
                self.symbols.fail(name.span, "a prohibition is never pending", "expect `keeps` or `breaches`")
            return name.text

        nothing = claim.text == "breaches" and [name.text for name in names.parts] == ["nothing"]
        _, *duties = gather([partial(self._who, who), *(partial(duty, name) for name in names.parts if not nothing)])
        word: Any = claim.text
        self.expectations.append(Expectation(who.text, word, span, duties=tuple(sorted(set(duties)))))

    def _expect_finding(self, span: Span, who: Token, finding: Token) -> None:
        with suppress(Failed):
            self._needs_report(span, who)
        if finding.text not in FINDINGS:
            help = suggest(finding.text, FINDINGS, "expect `breaches ...`")
            self.symbols.fail(finding.span, f"unknown finding `{finding.text}`", help)
        self.expectations.append(Expectation(who.text, "finding", span, finding=finding.text))

    def _expect_involvement(self, span: Span, who: Token, node: Node) -> None:
        with suppress(Failed):
            self._needs_report(span, who)
        grade = self.t.literal(node, NUMBER).expr[1]
        if grade.numerator not in (0, 1):
            self.symbols.fail(node.span, "no involvement has this value", "it is 0, 1, 1/2, 1/3 and so on")
        self.expectations.append(Expectation(who.text, "involvement", span, involvement=grade))

    def _needs_report(self, span: Span, who: Token) -> None:
        self._who(who)
        harms = (self.symbols.nodes["harm", name].parts[2].parts for name in self.symbols.names["harm"])
        reports = sorted({clause.parts[1].text for clauses in harms for clause in clauses if clause.rule == "reported"})
        if self.kinds.isdisjoint(reports) and not self.symbols.broken:
            help = f"send {listed(reports, 'or')}" if reports else "declare a harm, and send its report"
            self.symbols.fail(span, "findings and involvement concern a harm, and none is reported here", help)
