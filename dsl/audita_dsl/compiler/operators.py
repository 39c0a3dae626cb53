"""Literals, and the operators of logic, arithmetic and comparison."""

from fractions import Fraction
from functools import partial, reduce

from audita_dsl.compiler import core
from audita_dsl.compiler.expressions import Rule, Translator
from audita_dsl.compiler.scope import Scope
from audita_dsl.compiler.symbols import gather
from audita_dsl.compiler.types import BOOL, DURATION, NUMBER, TEXT, TIME, Type, Value, converted
from audita_dsl.compiler.units import PLAIN
from audita_dsl.diagnostics import Span
from audita_dsl.syntax.parser import Node
from audita_dsl.syntax.tokens import Token

_TEXT_TESTS = {"starts with": "starts", "ends with": "ends", "contains": "contains"}


# Literals


def _number(t: Translator, node: Node, scope: Scope) -> Value:
    digits, unit = node.parts
    mantissa, _, exponent = digits.text.replace("_", "").lower().partition("e")
    if len(mantissa) > 81 or len(exponent.lstrip("+-")) > 2:
        t.fail(scope, digits.span, "this number has too many digits", "use at most 40 on each side of the point")
    value = Fraction(mantissa) * Fraction(10) ** int(exponent or 0)
    return Value(Type("number", t.symbols.unit(unit) if unit else PLAIN), core.number(value))


def _string(t: Translator, node: Node, scope: Scope) -> Value:
    return Value(TEXT, ["text", node.parts[0].text])


def _yes(t: Translator, node: Node, scope: Scope) -> Value:
    return Value(BOOL, True)


def _no(t: Translator, node: Node, scope: Scope) -> Value:
    return Value(BOOL, False)


def _group(t: Translator, node: Node, scope: Scope) -> Value:
    return t.value(node.parts[0], scope)


def _items(t: Translator, node: Node, scope: Scope) -> Value:
    if not node.parts:
        return Value(Type("empty"), ["texts"])
    items = gather(partial(t.sorted_value, n, scope, "text or a number", "text", "number") for n in node.parts)
    type = reduce(lambda a, b: t.unify(a, b, node.span, scope, "put in one list")[0], items).type
    result = Type("texts") if type == TEXT else Type("numbers", type.unit)
    return Value(result, [result.sort, *(t.convert(item, type, node.span, scope).expr for item in items)])


# Logic


def _conjunction(t: Translator, node: Node, scope: Scope) -> Value:
    return Value(BOOL, core.joined("and", *t.conditions(node.parts, scope)))


def _disjunction(t: Translator, node: Node, scope: Scope) -> Value:
    return Value(BOOL, core.joined("or", *t.conditions(node.parts, scope)))


def _implies(t: Translator, node: Node, scope: Scope) -> Value:
    premise, conclusion = t.conditions(node.parts, scope)
    return Value(BOOL, core.joined("or", core.negation(premise), conclusion))


def _negate(t: Translator, node: Node, scope: Scope) -> Value:
    return Value(BOOL, core.negation(t.condition(node.parts[0], scope)))


def _choice(t: Translator, node: Node, scope: Scope) -> Value:
    test, *branches = node.parts
    steps = [partial(t.typed, test, scope, BOOL), *(partial(t.plain, part, scope) for part in branches)]
    condition, a, b = gather(steps)
    a, b = t.unify(a, b, node.span, scope, "choose between")
    return Value(a.type, ["if", condition.expr, a.expr, b.expr])


# Arithmetic


def _minus(t: Translator, node: Node, scope: Scope) -> Value:
    value = t.sorted_value(node.parts[0], scope, "a number", "number")
    return Value(value.type, core.negative(value.expr))


def _arithmetic(t: Translator, node: Node, scope: Scope) -> Value:
    first, token, second = node.parts
    op, sorts = token.text, ("number", "time") if token.text in "+-" else ("number",)
    a, b = gather(partial(t.sorted_value, part, scope, "a number", *sorts) for part in (first, second))
    if op == "*":
        unit = a.type.unit if b.type == NUMBER else b.type.unit if a.type == NUMBER else None
        return Value(Type("number", unit or a.type.unit.times(b.type.unit)), core.arithmetic(op, a.expr, b.expr))
    if op == "/":
        if b.constant == 0:
            t.fail(scope, second.span, "this divisor is zero", "divide by another constant, or by a field")
        unit = a.type.unit if b.type == NUMBER else a.type.unit.times(b.type.unit, -1)
        if b.constant is None:
            return Value(Type("number", unit), ["/", a.expr, b.expr])
        return Value(Type("number", unit), core.arithmetic("*", a.expr, core.number(1 / b.constant)))
    if a.type == b.type == TIME and op == "-":
        type = DURATION
    elif a.type == TIME:
        type, b = TIME, t.convert(b, DURATION, second.span, scope)
    elif b.type == TIME and op == "+":
        type, a = TIME, t.convert(a, DURATION, first.span, scope)
    else:
        a, b = t.unify(a, b, node.span, scope, "add" if op == "+" else "subtract")
        type = a.type
    return Value(type, core.arithmetic(op, a.expr, b.expr))


# Comparison


def _comparison(t: Translator, node: Node, scope: Scope) -> Value:
    first, token, second = node.parts
    op, sides = token.text, (first, second)
    if op in ("in", "not in"):
        return _membership(t, node, scope)
    if op in _TEXT_TESTS:
        a, b = gather(partial(t.typed, side, scope, TEXT) for side in sides)
        expr = [_TEXT_TESTS[op], a.expr, b.expr]
    elif op in ("cites", "before"):
        a, b = gather(partial(t.sorted_value, side, scope, "a message", "message") for side in sides)
        expr = [op, a.expr, b.expr]
        if op == "before":
            expr = [op, t.held(a, first.span, scope), t.held(b, second.span, scope)]
    elif op in ("==", "!="):
        a, b = t.values(sides, scope)
        if "row" in (a.type.sort, b.type.sort):
            t.fail(scope, node.span, "rows cannot be compared", "compare their fields")
        a, b = t.unify(a, b, node.span, scope, "compare")
        expr = ["same" if a.type.of else "==", a.expr, b.expr]
        _warn_of_equality(t, a, b, token, scope)
    else:
        a, b = t.ordered(sides, node.span, scope)
        expr = [op, a.expr, b.expr] if op[0] == "<" else ["<" + op[1:], b.expr, a.expr]
    if a.expr == b.expr and not a.literal:
        t.warn(scope, node.span, "both sides are the same", "one of them probably names the wrong variable")
    _warn_of_text(t, a, b, node.span, scope)
    return Value(BOOL, core.negation(expr) if op == "!=" else expr)


def _membership(t: Translator, node: Node, scope: Scope) -> Value:
    first, token, second = node.parts
    item, items = gather([partial(t.value, first, scope), partial(t.sequence, second, scope)])
    if item.type.sort in ("text", "number"):
        wanted = Type("texts") if item.type == TEXT else Type("numbers", item.type.unit)
        items = converted(items, wanted) or items
    item = t.convert(item, items.type.item, first.span, scope)
    _warn_of_equality(t, item, item, token, scope)
    for member in items.expr[1:] if items.expr[0] == "texts" else ():
        _warn_of_text(t, item, Value(TEXT, member), node.span, scope)
    expr = ["in", item.expr, items.expr]
    return Value(BOOL, expr if token.text == "in" else core.negation(expr))


def _warn_of_equality(t: Translator, a: Value, b: Value, op: Token, scope: Scope) -> None:
    if (a.type == TIME or a.type.unit.measured) and not (a.literal and b.literal):
        message = f"`{op.text}` on a measured quantity turns on its last digit"
        t.warn(scope, op.span, message, "use `<=` or `>=`, or a tolerance: `abs(a - b) <= TOLERANCE`")


def _warn_of_text(t: Translator, a: Value, b: Value, span: Span, scope: Scope) -> None:
    for read, written in ((a, b), (b, a)):
        if read.type != TEXT or core.operator(written.expr) != "text":
            continue
        text = written.expr[1]
        if read.expr[0] == "lower" and any("A" <= letter <= "Z" for letter in text):
            t.warn(scope, span, "`lower` never gives a capital letter", "write the text in lower case")
        if read.expr[0] in ("author", "holder") and text in t.symbols.names["role"]:
            help = "`author` and `holder` give the name of a principal, so check that one has this name"
            t.warn(scope, span, f"`{text}` is the name of a role", help)


RULES: dict[str, Rule] = {
    "number": _number,
    "string": _string,
    "yes": _yes,
    "no": _no,
    "group": _group,
    "items": _items,
    "conjunction": _conjunction,
    "disjunction": _disjunction,
    "implies": _implies,
    "negate": _negate,
    "choice": _choice,
    "minus": _minus,
    "arithmetic": _arithmetic,
    "comparison": _comparison,
}
