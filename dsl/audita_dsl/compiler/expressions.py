"""Checking the names, types and units of an expression, and translating it into the core.

Each rule of the grammar is a function: those for names are here, and the rest in operators.py and folds.py.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import count
from typing import NoReturn

from audita_check.encoding import Json, number, spell
from audita_check.errors import Rejected
from audita_dsl.compiler import core
from audita_dsl.compiler.scope import ANYWHERE, CONSTANT, UNLESS, Scope, Use
from audita_dsl.compiler.symbols import Failed, Symbols, gather
from audita_dsl.compiler.types import BOOL, DURATION, LISTS, NUMBER, TEXT, TIME, Type, Value, converted, unified
from audita_dsl.compiler.units import STANDARD, Unit
from audita_dsl.diagnostics import Span, suggest
from audita_dsl.syntax.parser import Node
from audita_dsl.syntax.tokens import Token

MAX_SIZE = 20_000
"""The most parts that one expression may have once every `let` in it is written out."""
HEADER = {"author": TEXT, "to": Type("texts"), "time": TIME, "seen": TIME}
HEADER_FUNCTIONS = {"author": "author", "recipients": "to", "time": "time", "seen": "seen"}
FUNCTIONS = {"abs": 1, "min": 2, "max": 2, "lower": 1, "sqrt": 1} | dict.fromkeys(HEADER_FUNCTIONS, 1)
BUILT_IN = {"holder": TEXT, "now": TIME}
Rule = Callable[["Translator", Node, Scope], Value]


class Translator:
    def __init__(self, symbols: Symbols, rules: Mapping[str, Rule]) -> None:
        self.symbols = symbols
        self._rules = {"name": Translator._name, "member": Translator._member, "call": Translator._call, **rules}
        self.serial = count()
        self.steps = 0
        self.places = core.Places()
        self._sound: dict[str, bool | None] = {}
        """Whether each `let` compiles by itself: None while that is being found out."""

    # Reporting

    def fail(self, scope: Scope, span: Span, message: str, help: str) -> NoReturn:
        """What is written out was sound by itself, so an error inside it is the fault of the place that uses it."""
        if scope.uses:
            span, message = scope.uses[0].span, f"in `{scope.uses[0].name}`, {message}"
        self.symbols.fail(span, message, help)

    def warn(self, scope: Scope, span: Span, message: str, help: str) -> None:
        if not scope.uses:
            self.symbols.report.warn(span, message, help)

    def mismatch(self, scope: Scope, span: Span, message: str, given: Value, wanted: Type) -> NoReturn:
        help = f"write {wanted} here"
        if given.type.sort == wanted.sort == "number":
            help = "these units measure different things, and cannot be converted"
            if given.type == NUMBER and given.constant is not None:
                help = f"give the number its unit, as in `{spell(given.constant)} {wanted.unit}`"
        elif {given.type.sort, wanted.sort} == {"time", "number"}:
            help = "a time is a moment; subtract two times, as in `now - x.seen`, to get a duration"
        elif wanted == BOOL:
            help = "compare it with something"
        self.fail(scope, span, message, help)

    # Entry points

    def value(self, node: Node, scope: Scope) -> Value:
        self.steps += 1
        if self.steps > MAX_SIZE:
            self.too_large(scope, node.span)
        value = self._rules[node.rule](self, node, scope)
        self.places.note(value.expr, node.span)
        if value.constant is not None:
            try:
                number(spell(value.constant), ratio=True)
            except Rejected:
                self.fail(
                    scope, node.span, "this number has too many digits", "use at most 40 on each side of the point"
                )
        return value

    def too_large(self, scope: Scope, span: Span) -> NoReturn:
        span = scope.uses[0].span if scope.uses else span
        self.symbols.fail(
            span, "this is too large once it is written out", "use a table, or split it into several rules"
        )

    def values(self, nodes: Sequence[Node], scope: Scope) -> list[Value]:
        return gather(partial(self.value, node, scope) for node in nodes)

    def typed(self, node: Node, scope: Scope, wanted: Type) -> Value:
        return self.convert(self.value(node, scope), wanted, node.span, scope)

    def convert(self, value: Value, wanted: Type, span: Span, scope: Scope) -> Value:
        message = f"expected {wanted}, but this is {value.type}"
        return converted(value, wanted) or self.mismatch(scope, span, message, value, wanted)

    def condition(self, node: Node | None, scope: Scope) -> Json:
        return True if node is None else self.typed(node, scope, BOOL).expr

    def conditions(self, nodes: Sequence[Node], scope: Scope) -> list[Json]:
        return gather(partial(self.condition, node, scope) for node in nodes)

    def sorted_value(self, node: Node, scope: Scope, what: str, *sorts: str) -> Value:
        value = self.value(node, scope)
        if value.type.sort not in sorts:
            self.fail(scope, node.span, f"expected {what}, but this is {value.type}", f"write {what} here")
        return value

    def literal(self, node: Node, wanted: Type) -> Value:
        value = self.typed(node, Scope(CONSTANT), wanted)
        if not value.literal:
            self.symbols.fail(node.span, "this must be a constant", "write the value itself, or a `let` that names it")
        return value

    def stored(self, node: Node, wanted: Type) -> Json:
        """A constant as a table or a message holds it (D6)."""

        def store(expr: Json) -> Json:
            if core.operator(expr) in LISTS:
                return [store(item) for item in expr[1:]]
            if core.operator(expr) == "number" and "/" in spell(expr[1]):
                message = f"this is {spell(expr[1])} {wanted.unit.text}".strip() + ", which no decimal equals"
                self.symbols.fail(node.span, message, "write it as a decimal in the unit of the field")
            return expr if type(expr) is bool else spell(expr[1]) if expr[0] == "number" else expr[1]

        return store(self.literal(node, wanted).expr)

    def duration(self, node: Node, *, positive: bool = False) -> Fraction:
        seconds: Fraction = self.literal(node, DURATION).expr[1]
        if seconds < 0 or (positive and seconds == 0):
            least = "more than zero" if positive else "zero or more"
            self.symbols.fail(node.span, f"this duration must be {least}", "write one such as `500 ms`")
        if (seconds * 10**9).denominator != 1:
            self.symbols.fail(node.span, "this is not a whole number of nanoseconds", "round it")
        return seconds

    def unify(self, left: Value, right: Value, span: Span, scope: Scope, verb: str) -> tuple[Value, Value]:
        given, wanted = (left, right.type) if left.literal and not right.literal else (right, left.type)
        message = f"cannot {verb} {left.type} and {right.type}"
        return unified(left, right) or self.mismatch(scope, span, message, given, wanted)

    def bind(self, name: Token, value: Value | None, scope: Scope) -> Scope:
        if name.text in scope.variables or name.text in BUILT_IN:
            self.fail(scope, name.span, f"`{name.text}` already has a meaning here", "choose another name")
        return scope.having(self.symbols.valid(name), value)

    def variable(self, name: Token, type: Type, *, held: bool = False) -> Value:
        var = f"{name.text} {next(self.serial)}"
        return Value(type, var if type.of else ["var", var], held)

    def message(self, name: Token, scope: Scope) -> Value:
        return self.sorted_value(Node("name", (name,), name.span), scope, "a message", "message")

    def held(self, message: Value, span: Span, scope: Scope) -> str:
        if not message.held:
            help = "use `.time`, which says when it was sent"
            self.fail(scope, span, "this message has no place in the history of a duty's holder", help)
        return str(message.expr)

    def plain(self, node: Node, scope: Scope) -> Value:
        """Anything but a whole message or row, which the core cannot pass around."""
        value = self.value(node, scope)
        if value.type.of:
            self.fail(scope, node.span, f"expected a value, but this is {value.type}", "use one of its fields")
        return value

    def sequence(self, node: Node, scope: Scope) -> Value:
        if node.rule == "name" and (table := node.parts[0].text) in self.symbols.names["table"]:
            self.symbols.used.add(("table", table))
            self.fail(scope, node.span, f"`{table}` is a table, not a list", f"write `exists row: {table} where ...`")
        value = self.value(node, scope)
        if value.type.sort not in LISTS:
            help = "to look inside text, write `TEXT contains PART`" if value.type == TEXT else "write a list here"
            self.fail(scope, node.span, f"expected a list, but this is {value.type}", help)
        return value

    def ordered(self, nodes: Sequence[Node], span: Span, scope: Scope) -> tuple[Value, Value]:
        a, b = gather(partial(self.sorted_value, n, scope, "a number or a time", "number", "time") for n in nodes)
        return self.unify(a, b, span, scope, "compare")

    # Named things

    def check_let(self, name: str) -> bool:
        """Compile a `let` by itself, once."""
        if name not in self._sound:
            self._sound[name] = None
            try:
                scope = Scope(ANYWHERE)
                for parameter, type in self._parameters(name):
                    scope = self.bind(parameter, self.variable(parameter, type, held=True), scope)
                self.value(self.symbols.nodes["let", name].parts[2], scope)
                self._sound[name] = True
            except Failed:
                pass
            finally:
                self._sound[name] = bool(self._sound[name])
        return bool(self._sound[name])

    def _parameters(self, name: str) -> list[tuple[Token, Type]]:
        declared = self.symbols.nodes["let", name].parts[1]
        fields = declared.parts if declared else ()
        types = gather(partial(self.symbols.type, field.parts[1], parameter=True) for field in fields)
        return [(field.parts[0], type) for field, type in zip(fields, types, strict=True)]

    def _let(self, name: Token, arguments: Sequence[Node], span: Span, scope: Scope) -> Value:
        self.symbols.find(name, "let")
        if self._sound.get(name.text, True) is None:
            self.fail(scope, name.span, f"`{name.text}` is defined in terms of itself", "a `let` cannot be recursive")
        if not self.check_let(name.text):
            raise Failed
        parameters = self._parameters(name.text)
        if len(arguments) != len(parameters):
            form = f"({', '.join(f'{p.text}: {type.spelling()}' for p, type in parameters)})" if parameters else ""
            message = f"`{name.text}` takes {len(parameters)}, not {len(arguments)}, arguments"
            self.fail(scope, span, message, f"it is declared as `{name.text}{form}`")
        pairs = zip(arguments, parameters, strict=True)
        given = gather(partial(self.typed, node, scope, type) for node, (_, type) in pairs)
        variables = {parameter.text: value for (parameter, _), value in zip(parameters, given, strict=True)}
        inner = replace(scope, variables=variables, uses=(*scope.uses, Use(name.text, span)))
        return self.value(self.symbols.nodes["let", name.text].parts[2], inner)

    def confining(self, field: Token, message: Value) -> Json:
        """The field that `per` names. A kind without it would have to be read either always or never."""
        if self.symbols.field_type(message.type.of, field).sort != "text":
            self.symbols.fail(field.span, f"`{field.text}` of `{message.type.of}` is not text", "`per` takes text")
        return ["field", message.expr, field.text]

    def _yielded(self, name: Token, scope: Scope) -> Value:
        """A prohibition's name, in `unless`: whether the required message would breach it."""
        _, _, rule, clauses = self.symbols.nodes["duty", name.text].parts
        if scope.place != UNLESS or scope.subject is None or rule.rule != "prohibition":
            help = "an obligation can yield to a prohibition by naming it in `unless`"
            self.fail(scope, name.span, f"the duty `{name.text}` cannot be used here", help)
        if name.text in self.symbols.broken:
            raise Failed
        role, var, kind = rule.parts
        if (role.text, kind.text) != (scope.role, scope.subject.type.of):
            help = f"name a prohibition that keeps `{scope.role}` from sending `{scope.subject.type.of}`"
            self.fail(scope, name.span, f"`{name.text}` keeps `{role.text}` from sending `{kind.text}`", help)
        inner = replace(scope, variables={var.text: scope.subject}, uses=(*scope.uses, Use(name.text, name.span)))
        per = next(((clause.parts[0], scope.subject) for clause in clauses.parts if clause.rule == "per"), None)
        inner = replace(inner, per=per)
        conditions = [clause.parts[0] for clause in clauses.parts if clause.rule == "when"]
        return Value(BOOL, core.joined("and", *self.conditions(conditions, inner)))

    def _name(self, node: Node, scope: Scope) -> Value:
        (name,), names = node.parts, self.symbols.names
        if name.text in scope.variables:
            if (value := scope.variables[name.text]) is None:
                raise Failed
            if value.type == BOOL and core.operator(value.expr) == "state":
                self.symbols.used.add(("state", name.text))
            return value
        if name.text in names["let"]:
            return self._let(name, (), node.span, scope)
        if name.text in BUILT_IN:
            if not scope.place.in_duty:
                self.fail(scope, node.span, f"{scope.place.name} cannot read `{name.text}`", "only a duty has one")
            return Value(BUILT_IN[name.text], [name.text])
        if name.text in names["duty"]:
            return self._yielded(name, scope)
        if name.text in self.symbols.broken:
            raise Failed
        known = [*scope.variables, *names["let"], "true", "false", *(BUILT_IN if scope.place.in_duty else ())]
        known += names["duty"] if scope.place == UNLESS else ()
        help = suggest(name.text, known, f'write `"{name.text}"` if it is text')
        if name.text in STANDARD and self.symbols.report.source.text[: node.span.start].rstrip().endswith(("/", "*")):
            help = "a unit follows a number and has no space in it, as in `3 m/s`"
        for var, value in scope.variables.items():
            if value and name.text in self.symbols.fields.get(value.type.of, ()):
                help = f"did you mean `{var}.{name.text}`?"
        if name.text in self.symbols.fields:
            help = f"to speak of a `{name.text}`, give it a name first, as in `exists x: {name.text} ...`"
        self.fail(scope, node.span, f"unknown name `{name.text}`", help)

    def _member(self, node: Node, scope: Scope) -> Value:
        var, name = node.parts
        item = self.sorted_value(Node("name", (var,), var.span), scope, "a message or a row", "message", "row")
        header = HEADER if item.type.sort == "message" else {}
        if name.text in header and name.text not in self.symbols.fields[item.type.of]:
            return self._header(name.text, item, node.span, scope)
        return Value(self.symbols.field_type(item.type.of, name, header), ["field", item.expr, name.text])

    def _header(self, part: str, message: Value, span: Span, scope: Scope) -> Value:
        if part == "seen" and scope.place == UNLESS and message == scope.subject:
            return Value(TIME, ["now"])
        return Value(HEADER[part], [part, self.held(message, span, scope) if part == "seen" else message.expr])

    def _root(self, square: Value, span: Span, scope: Scope) -> Value:
        """It is taken in base units, since the root of a conversion factor is seldom exact."""
        unit = square.type.unit
        if any(power % 2 for _, power in unit.powers):
            self.fail(scope, span, f"{square.type} has no square root", "take it of a square, as in `x * x + y * y`")
        root = Unit(tuple((base, power // 2) for base, power in unit.powers))
        return Value(Type("number", root), ["sqrt", core.arithmetic("*", square.expr, core.number(unit.scale))])

    def _call(self, node: Node, scope: Scope) -> Value:
        name, *arguments = node.parts
        if name.text in self.symbols.names["let"] or name.text in self.symbols.broken:
            return self._let(name, arguments, node.span, scope)
        if name.text not in FUNCTIONS or len(arguments) != FUNCTIONS[name.text]:
            if name.text in ("sum", "max", "min", "latest"):
                help = f"write `{name.text}(VALUE for x: KIND ...)`" + ", or give it two values" * (
                    name.text in FUNCTIONS
                )
            elif name.text in FUNCTIONS:
                help = "give it one argument"
            else:
                known = [*self.symbols.names["let"], *FUNCTIONS, "count"]
                self.fail(scope, name.span, f"unknown function `{name.text}`", suggest(name.text, known))
            self.fail(scope, node.span, f"`{name.text}` cannot be used in this way", help)
        if name.text in HEADER_FUNCTIONS:
            message = self.sorted_value(arguments[0], scope, "a message", "message")
            return self._header(HEADER_FUNCTIONS[name.text], message, node.span, scope)
        if name.text == "lower":
            return Value(TEXT, ["lower", self.typed(arguments[0], scope, TEXT).expr])
        if name.text == "sqrt":
            return self._root(self.sorted_value(arguments[0], scope, "a number", "number"), node.span, scope)
        if name.text == "abs":
            a = self.sorted_value(arguments[0], scope, "a number", "number")
            b = Value(a.type, core.negative(a.expr))
        else:
            a, b = self.ordered(arguments, node.span, scope)
        if a.constant is not None and b.constant is not None:
            return Value(a.type, core.number((min if name.text == "min" else max)(a.constant, b.constant)))
        low, high = (a, b) if name.text == "min" else (b, a)
        return Value(a.type, ["if", ["<=", a.expr, b.expr], low.expr, high.expr])
