"""Compiling each kind, table, duty and harm into its part of the core registry (D1)."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice

from audita_check.encoding import Json, spell
from audita_check.errors import Rejected
from audita_check.registry.expressions import Context, Field, Table
from audita_dsl.compiler import core, exact
from audita_dsl.compiler.expressions import MAX_SIZE, Translator
from audita_dsl.compiler.scope import (
    EFFECT,
    HARM,
    LINK,
    PROHIBITION,
    RECURRING,
    REPORT,
    RESPONSE,
    TRIGGER,
    UNLESS,
    Place,
    Scope,
)
from audita_dsl.compiler.symbols import Failed, gather
from audita_dsl.compiler.types import BOOL, TEXT, TIME, Type, Value
from audita_dsl.diagnostics import Span, listed
from audita_dsl.syntax.parser import Node
from audita_dsl.syntax.tokens import Token

_SPELLING = {"reported": "reported by", "delivered": "delivered within", "replay": "requires replay"}
_ONCE = ("effect", "delivered", "standing")
_NEEDED = {"reported": "reported by r: KIND", "window": "window 60 s", "when": "when CONDITION"}


def assembled(**members: Callable[[], Json]) -> dict[str, Json]:
    """An object whose members are all compiled, so that each reports its own errors."""
    return dict(zip(members, gather(members.values()), strict=True))


class Rules:
    def __init__(self, translator: Translator) -> None:
        self.t, self.symbols, self.report = translator, translator.symbols, translator.symbols.report
        self.places: dict[int, Span] = {}

    def expression(self, node: Node | None, scope: Scope, wanted: Type = BOOL) -> Json:
        """An expression in its sealed spelling. An absent condition is true."""
        if node is None:
            return True
        self.t.steps = 0
        expr = self._sized(self.t.typed(node, scope, wanted).expr, node.span, scope)
        if any(core.operator(part) in exact.INEXACT for part in core.walk(expr)):
            expr = self._exact(expr, node.span, scope)
        messages = [value.expr for value in (*scope.variables.values(), scope.subject) if value and value.type.of]
        expr = self.t.places.note(expr, node.span)
        return core.finish(expr, {var: var for var in messages}, self._placed)

    def _sized(self, expr: Json, span: Span, scope: Scope) -> Json:
        if next(islice(core.walk(expr), MAX_SIZE, None), None) is not None:
            self.t.too_large(scope, span)
        return expr

    def _exact(self, expr: Json, span: Span, scope: Scope) -> Json:
        try:
            expr = self._sized(exact.written_out(expr, self.t.places), span, scope)
        except exact.Inexact as fault:
            self.t.fail(scope, span, *fault.args)
        for part in core.walk(expr):
            if core.operator(part) in exact.INEXACT:
                message = "a square root, or a division by a field, can stand only in a comparison"
                help = "compare it directly, as in `gap / speed < 2 s`: anywhere else it would have to be rounded"
                self.t.fail(scope, self.t.places.of(part) or span, message, help)
        return expr

    def _placed(self, draft: Json, sealed: Json) -> Json:
        if span := self.t.places.of(draft):
            self.places[id(self.t.places.note(sealed, span))] = span
        return sealed

    def clauses(self, clauses: Sequence[Node], allowed: Collection[str], what: str) -> dict[str, Node]:
        found: dict[str, Node] = {}
        for clause in clauses:
            word = _SPELLING.get(clause.rule, clause.rule)
            span = Span(clause.span.start, clause.span.start + len(word.split()[0]))
            if clause.rule not in allowed:
                self.report.error(span, f"{what} has no `{word}`", f"it can have {listed(allowed)}")
            elif found.setdefault(clause.rule, clause) is not clause:
                help = "join the conditions with `and` or `or`" if word in ("when", "unless") else "keep only one"
                self.report.error(span, f"{what} can have only one `{word}`", help)
        return found

    def named(self, name: Token, kind: Token, scope: Scope, *, held: bool = False) -> Scope:
        """The scope with a message in it. If its kind is unknown, the rest of the rule is still checked."""
        with suppress(Failed):
            self.symbols.find(kind, "kind")
        known = kind.text in self.symbols.senders
        return self.t.bind(name, Value(Type("message", of=kind.text), name.text, held) if known else None, scope)

    def assignments(self, node: Node | None, kind: str, compile: Callable[[Node, Type], Json]) -> dict[str, Json]:
        def assign(name: Token, value: Node) -> Json:
            if names.index(name.text) != tokens.index(name):
                self.symbols.fail(name.span, f"`{name.text}` is given twice", "keep only one")
            return compile(value, self.symbols.field_type(kind, name))

        parts = node.parts if node else ()
        tokens = [part.parts[0] for part in parts]
        names = [token.text for token in tokens]
        return dict(zip(names, gather(partial(assign, *part.parts) for part in parts), strict=True))

    def fields(self, of: str) -> Json:
        return {name: type.declared() for name, type in self.symbols.fields[of].items() if type}

    # Tables and kinds

    def table(self, node: Node) -> Json:
        name, _, rows = node.parts
        columns = self.symbols.fields[name.text]

        def cell(value: Node, type: Type | None) -> Json:
            if type is None:
                raise Failed
            return self.t.stored(value, type)

        def row(node: Node) -> Json:
            self.t.steps = 0
            if len(node.parts) != len(columns):
                message = f"this row has {len(node.parts)}, not {len(columns)}, values"
                self.symbols.fail(node.span, message, f"give {listed(columns)}, in that order")
            cells = gather(partial(cell, *pair) for pair in zip(node.parts, columns.values(), strict=True))
            return dict(zip(columns, cells, strict=True))

        if not rows.parts:
            self.report.warn(name.span, f"`{name.text}` has no rows", "nothing exists in it: add `row VALUE, ...`")
        return {"columns": self.fields(name.text), "rows": gather(partial(row, part) for part in rows.parts)}

    def kind(self, node: Node) -> Json:
        sort, name, by, _, traits = node.parts
        single = [trait for trait in traits.parts if trait.rule in _ONCE]
        links = [trait for trait in traits.parts if trait.rule == "follows"]
        given = self.clauses(single, _ONCE, "a kind")
        # These are left out where they are not used, so that a registry without them compiles as it always has.
        optional: dict[str, Callable[[], Json]] = {"standing": lambda: True} if "standing" in given else {}
        if links:
            optional["links"] = lambda: gather(partial(self._link, name.text, *link.parts) for link in links)
        return assembled(
            by=lambda: list(dict.fromkeys(gather(partial(self.symbols.find, role, "role") for role in by.parts))),
            fields=lambda: self.fields(name.text),
            safeguard=lambda: sort.text == "safeguard",
            needs=lambda: self._needs([trait for trait in traits.parts if trait not in (*single, *links)]),
            effect=lambda: self._pair(name.text, EFFECT, *given["effect"].parts) if "effect" in given else None,
            delivered=lambda: spell(self.t.duration(given["delivered"].parts[0])) if "delivered" in given else None,
            **optional,
        )

    def _needs(self, traits: Sequence[Node]) -> Json:
        needs: dict[str, int] = {}

        def add(trait: Node) -> None:
            kind = trait.parts[-1]
            if self.symbols.find(kind, "kind") in needs:
                self.symbols.fail(kind.span, f"how many `{kind.text}` it needs is said twice", "keep only one")
            digits = {"needs_any": "1", "ignores": "0"}.get(trait.rule) or trait.parts[0].text
            if not digits.isdigit() or len(digits) > 9:
                self.symbols.fail(trait.parts[0].span, "this is not a count", "write a whole number, such as 2")
            needs[kind.text] = int(digits)

        gather(partial(add, trait) for trait in traits)
        return needs

    def _link(self, own: str, reach: Token, var: Token, kind: Token, within: Node | None, where: Node | None) -> Json:
        every = reach.text == "every"
        if every and within is None:
            self.symbols.fail(reach.span, "this would follow every such message in the log", "add `within 5 s`")
        span = within and spell(self.t.duration(within))
        return self._pair(own, LINK, var, kind, where) | {"within": span, "every": every}

    def _pair(self, own: str, place: Place, var: Token, kind: Token, where: Node | None) -> Json:
        """An effect or a link. The declaring message goes by the name of its kind, and its fields by their own."""
        source = core.unused_name(own, [var.text])
        scope = self.named(var, kind, Scope(place, subject=Value(Type("message", of=own), source)))
        types = self.symbols.fields[own].items()
        fields = {key: Value(type, ["field", source, key]) if type else None for key, type in types}
        scope = replace(scope, variables={own: scope.subject, **fields, **scope.variables})
        return {"source": source, "var": var.text, "kind": kind.text, "where": self.expression(where, scope)}

    # Duties

    def duty(self, node: Node) -> Json:
        _, text, rule, clauses = node.parts
        forbids = rule.rule == "prohibition"
        allowed = ("when", "instead", "guards", "per") if forbids else ("unless", "guards", "per")
        given = self.clauses(clauses.parts, allowed, "a prohibition" if forbids else "an obligation")
        harms = given["guards"].parts[0].parts if "guards" in given else None
        parts = assembled(
            guards=lambda: harms and list(dict.fromkeys(gather(partial(self.symbols.find, h, "harm") for h in harms))),
            rule=partial(self._prohibition if forbids else self._obligation, rule, given),
        )
        return {"text": text.text if text else "", "guards": parts["guards"], **parts["rule"]}

    def _sender(self, role: Token, kind: Token) -> str:
        """D7."""
        gather([partial(self.symbols.find, role, "role"), partial(self.symbols.find, kind, "kind")])
        senders = self.symbols.senders[kind.text]
        if role.text not in senders and set(senders) <= set(self.symbols.names["role"]):
            help = f"only {listed(senders)} can: change the duty, or add `{role.text}` after `{kind.text} by`"
            self.symbols.fail(role.span, f"`{role.text}` cannot send `{kind.text}`", help)
        return role.text

    def _role(self, role: Token) -> str | None:
        return role.text if role.text in self.symbols.names["role"] else None

    def _fields_of(self, node: Node | None, kind: Token, scope: Scope) -> Json:
        return self.assignments(node, self.symbols.find(kind, "kind"), lambda n, type: self.expression(n, scope, type))

    def _confined(self, scope: Scope, var: Token, given: Mapping[str, Node]) -> Scope:
        if "per" not in given or (message := scope.variables[var.text]) is None:
            return scope
        self.t.confining(field := given["per"].parts[0], message)
        return replace(scope, per=(field, message))

    def _prohibition(self, rule: Node, given: Mapping[str, Node]) -> Json:
        role, var, kind = rule.parts
        scope = self.named(var, kind, Scope(PROHIBITION, role=self._role(role)), held=True)
        scope = self._confined(replace(scope, subject=scope.variables[var.text]), var, given)
        return {"type": "prohibition", "var": var.text, "kind": kind.text} | assembled(
            role=partial(self._sender, role, kind),
            when=lambda: self.expression(given["when"].parts[0] if "when" in given else None, scope),
            instead=lambda: self._fields_of(given["instead"].parts[0], kind, scope) if "instead" in given else None,
        )

    def _obligation(self, rule: Node, given: Mapping[str, Node]) -> Json:
        opening, demand, within = rule.parts
        var, kind, fields, to, where = demand.parts
        role = opening if rule.rule == "recurring" else opening.parts[0]
        scope = Scope(RECURRING, role=self._role(role))
        if rule.rule == "obligation":
            scope = self.named(opening.parts[2], opening.parts[3], scope.at(TRIGGER), held=True)
            scope = self._confined(scope, opening.parts[2], given)
        elif "per" in given:
            self.report.error(
                given["per"].span, "a recurring duty has no `per`", "it is owed by the clock: remove this"
            )
        name = var or Token("name", core.unused_name(kind.text, list(scope.variables)), kind.span)
        response = self.named(name, kind, scope)
        response = replace(response if var else scope, subject=response.variables[name.text])
        result = {"type": "obligation", "var": name.text, "kind": kind.text} | assembled(
            role=partial(self._sender, role, kind),
            trigger=lambda: self._trigger(opening, scope) if rule.rule == "obligation" else None,
            fields=partial(self._fields_of, fields, kind, scope),
            to=lambda: to and self._recipient(to, scope),
            where=partial(self.expression, where, response.at(RESPONSE)),
            within=lambda: spell(self.t.duration(within, positive=True)),
            unless=lambda: "unless" in given and self.expression(given["unless"].parts[0], response.at(UNLESS)),
        )
        if scope.per and response.subject:  # Only a response in the same conversation meets the duty.
            self.t.confining(scope.per[0], response.subject)
            result["fields"].setdefault(scope.per[0].text, self.t.confining(*scope.per))
        read = {
            part[2] for part in core.walk(result["unless"]) if core.operator(part) == "field" and part[1] == name.text
        }
        if unset := sorted(read - set(result["fields"])):
            message = f"this reads {listed(unset)} of the required message, which the duty leaves open"
            self.report.warn(given["unless"].span, message, "it may never be decided: give a value in `must send`")
        return result

    def _trigger(self, node: Node, scope: Scope) -> Json:
        role, direction, var, kind, where = node.parts
        source = "sent" if direction.text == "sends" else "received"
        condition = partial(self.expression, where, scope)
        where, *_ = gather([condition, *([partial(self._sender, role, kind)] if source == "sent" else [])])
        return {"var": var.text, "from": source, "kind": kind.text, "where": where}

    def _recipient(self, node: Node, scope: Scope) -> Json:
        if node.rule == "name" and (name := node.parts[0]).text not in ("holder", *self.symbols.names["let"]):
            if name.text in scope.variables and name.text not in self.symbols.names["role"]:
                self.symbols.fail(node.span, "a message is not a recipient", f"did you mean `{name.text}.author`?")
            return ["role", self.symbols.find(name, "role")]
        if node.rule == "string" and (text := node.parts[0].text) in self.symbols.names["role"]:
            self.report.warn(node.span, "in quotes, this names one principal", f"for the role, write `to {text}`")
        return ["principal", self.expression(node, scope, TEXT)]

    # Harms

    def harm(self, node: Node) -> Json:
        name, text, clauses = node.parts
        states = [clause for clause in clauses.parts if clause.rule == "state"]
        given = self.clauses([c for c in clauses.parts if c not in states], (*_NEEDED, "at", "replay"), "a harm")
        missing = [rule for rule in _NEEDED if rule not in given]
        for rule in missing:
            self.report.error(name.span, f"this harm has no `{_SPELLING.get(rule, rule)}`", f"add `{_NEEDED[rule]}`")
        if "reported" not in given:
            raise Failed
        var, kind = given["reported"].parts
        report = scope = self.named(var, kind, Scope(HARM))
        steps = []
        for state in states:
            label, condition = state.parts
            steps.append(partial(self._state, label.text, condition, scope))
            scope = self.t.bind(label, Value(BOOL, ["state", label.text]), scope)
            self.symbols.used.discard(("state", label.text))

        def clause(rule: str, compile: Callable[[Node], Json]) -> Json:
            return compile(given[rule].parts[0]) if rule in given else None

        result = {"text": text.text if text else "", "var": var.text, "kind": kind.text} | assembled(
            window=lambda: clause("window", lambda n: spell(self.t.duration(n, positive=True))),
            at=lambda: clause("at", lambda n: self.expression(n, report.at(REPORT), TIME)),
            states=lambda: gather(steps),
            when=lambda: clause("when", lambda n: self._circuit(n, scope)),
        )
        for label, _ in (state.parts for state in states):
            if ("state", label.text) not in self.symbols.used:
                self.report.warn(
                    label.span, f"the state `{label.text}` is never used", "use it in `when`, or remove it"
                )
        if missing:
            raise Failed
        return result | ({"replay": True} if "replay" in given else {})

    def _state(self, name: str, node: Node, scope: Scope) -> Json:
        return {"name": name, "when": self._circuit(node, scope)}

    def _circuit(self, node: Node, scope: Scope) -> Json:
        """D5. A condition of a harm. The checker's own reader says whether it can become a circuit."""
        expr = self.expression(node, scope)
        declared = {
            of: {key: Field(key, type.sort, "") for key, type in fields.items() if type}
            for of, fields in self.symbols.fields.items()
        }
        context = Context(declared, {of: Table(fields, []) for of, fields in declared.items()}, set(), ("slice",))
        for name, value in scope.variables.items():
            if value and value.type.of:
                context = context.bind(name, "message", value.type.of)
            else:
                context = replace(context, states={**context.states, name: context.read(True)})
        try:
            context.read(expr)
        except Rejected as refusal:
            if refusal.rule == "D5":
                help = "use `exists`, `every`, `count` and `sum` with `and`, `or`, `not`, `+`, `-` and comparisons; "
                help += "keep them out of `if`, `abs`, `min`, `max` and `latest`, and out of the value of a `sum`"
                self.symbols.fail(node.span, "a harm cannot depend in this way on which messages are present", help)
        return expr
