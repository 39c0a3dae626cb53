"""Square roots and division, written out of a comparison, so that the checker needs only exact `+`, `-` and `*`.

    gap / speed < 2             speed >= 0 and gap < 2 * speed, or speed < 0 and gap > 2 * speed
    sqrt(area) < limit          0 < limit and area < limit * limit

The first step multiplies out the divisor. The second squares away one root at a time, from the outermost.
"""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from audita_check.encoding import Json
from audita_dsl.compiler import core

INEXACT = ("/", "sqrt")
"""Operators of a draft that the core language lacks."""
ZERO, ONE = core.number(0), core.number(1)
MAX_ROOTS, MAX_PARTS = 3, 12
"""In one comparison: different roots, each of which squares its size, and roots and quotients in all."""
_ONE_DIVISOR = (
    "a comparison can divide by only one thing that is no constant, and not under a root",
    "multiply both sides by the other divisor",
)


class Inexact(Exception):
    """Its arguments are what is wrong, and what helps."""


class Quotient(NamedTuple):
    above: Json
    below: Json | None = None


def written_out(expr: Json, places: core.Places) -> Json:
    """The same condition with no root or quotient in any comparison."""
    result = core.mapped(expr, lambda part: written_out(part, places))
    if core.operator(result) in ("<", "<=", "==") and (parts := [*_inexact(result[1]), *_inexact(result[2])]):
        if len(parts) > MAX_PARTS or len({repr(part) for part in parts if part[0] == "sqrt"}) > MAX_ROOTS:
            raise Inexact("one comparison has too many roots and quotients", "square or multiply some out")
        result = _compared(*result)
    return places.note(result, places.of(expr))


def _inexact(number: Json) -> Iterator[Json]:
    """The roots and quotients that a number is made of, each before those inside it."""
    op = core.operator(number)
    if op in INEXACT:
        yield number
    if op in ("+", "-", "*", "if", *INEXACT):
        for part in number[2 if op == "if" else 1 :]:
            yield from _inexact(part)


def _compared(op: str, a: Json, b: Json) -> Json:
    if choice := next(_choices(["-", a, b]), None):
        yes, no = (_compared(op, _replaced(a, choice, way), _replaced(b, choice, way)) for way in choice[2:])
        return _or(_and(choice[1], yes), _and(core.negation(choice[1]), no))
    a, b, divisor = _over_one_divisor(_quotient(a), _quotient(b))
    below, above = _less(a, b), _less(b, a)
    finite: Json = True
    if divisor is not None:  # Multiplying by a negative divisor turns the comparison round.
        negative, positive = _less(divisor, ZERO), _less(ZERO, divisor)
        pairs = (below, above), (above, below)
        below, above = (_or(_and(core.negation(negative), one), _and(negative, other)) for one, other in pairs)
        finite = _or(negative, positive)
    # What is endless equals nothing, so 0 / 0 makes every comparison false.
    if op == "<=":
        return core.negation(above) if finite is True else _and(core.negation(above), _or(finite, below))
    return below if op == "<" else _and(finite, core.negation(_or(below, above)))


def _choices(number: Json) -> Iterator[Json]:
    """Each `if`, such as an `abs` or a `min`, that has a root or a quotient in a branch."""
    if (op := core.operator(number)) == "if" and any(_inexact(number)):
        yield number
    elif op in ("+", "-", "*", *INEXACT):
        for part in number[1:]:
            yield from _choices(part)


def _replaced(expr: Json, old: Json, new: Json) -> Json:
    return new if expr == old else core.mapped(expr, lambda part: _replaced(part, old, new))


def _quotient(number: Json) -> Quotient:
    op = core.operator(number)
    if op not in ("+", "-", "*", *INEXACT):
        return Quotient(number)
    a, b = _quotient(number[1]), _quotient(number[-1])
    if op in ("+", "-"):
        left, right, divisor = _over_one_divisor(a, b)
        return Quotient(_sum(number[0], left, right), divisor)
    if op == "*" and None in (a.below, b.below):
        return Quotient(_times(a.above, b.above), a.below or b.below)
    if op == "*" or a.below or b.below:
        raise Inexact(*_ONE_DIVISOR)
    return Quotient(["sqrt", a.above]) if op == "sqrt" else Quotient(a.above, b.above)


def _over_one_divisor(a: Quotient, b: Quotient) -> tuple[Json, Json, Json | None]:
    """With two divisors that may each be 0, no answer would be right."""
    if a.below and b.below and a.below != b.below:
        raise Inexact(*_ONE_DIVISOR)
    divisor = a.below or b.below
    left, right = (each.above if each.below or not divisor else _times(each.above, divisor) for each in (a, b))
    return left, right, divisor


def _less(a: Json, b: Json) -> Json:
    """Of two numbers with no quotient. That is whether `rest + times * root` is positive, for their difference."""
    roots = [*_inexact(a), *_inexact(b)]
    if not roots:
        left, right = core.constant(a), core.constant(b)
        if left is not None and right is not None:
            return left < right
        return False if right == 0 and _never_negative(a) else ["<", a, b]
    root = next(each for each in roots if not any(each in _inexact(other[1]) for other in roots))
    if not _never_negative(square := root[1]):  # The root of a negative number counts as 0.
        negative = _less(square, ZERO)
        without = _less(_replaced(a, root, ZERO), _replaced(b, root, ZERO))
        return _or(_and(negative, without), _and(core.negation(negative), _squared_away(a, b, root)))
    return _squared_away(a, b, root)


def _squared_away(a: Json, b: Json, root: Json) -> Json:
    rest, times = _parts(["-", b, a], root)
    of_rest, of_root = _times(rest, rest), _times(times, times, root[1])
    by_rest = _and(_less(ZERO, rest), _or(_less(ZERO, times), _less(of_root, of_rest)))
    return _or(by_rest, _and(_less(ZERO, times), _less(of_rest, of_root)))


def _parts(number: Json, root: Json) -> tuple[Json, Json]:
    """A number as `rest + times * root`, where neither part holds that root."""
    if number == root:
        return ZERO, ONE
    if (op := core.operator(number)) not in ("+", "-", "*"):
        return number, ZERO
    (a, b), (c, d) = _parts(number[1], root), _parts(number[2], root)
    if op == "*":
        return _sum("+", _times(a, c), _times(b, d, root[1])), _sum("+", _times(a, d), _times(b, c))
    return _sum(number[0], a, c), _sum(number[0], b, d)


def _never_negative(number: Json) -> bool:
    op = core.operator(number)
    if op == "*" and number[1] == number[2]:
        return True
    if op in ("+", "*"):
        return _never_negative(number[1]) and _never_negative(number[2])
    return op in ("sqrt", "count") or (op == "number" and number[1] >= 0)


def _times(*factors: Json) -> Json:
    if ZERO in factors:
        return ZERO
    return reduce(lambda a, b: b if a == ONE else core.arithmetic("*", a, b), factors)


def _sum(op: str, a: Json, b: Json) -> Json:
    return a if b == ZERO else b if (op, a) == ("+", ZERO) else core.arithmetic(op, a, b)


def _and(a: Json, b: Json) -> Json:
    return a is not False and b is not False and core.joined("and", a, b)


def _or(a: Json, b: Json) -> Json:
    return a is True or b is True or core.joined("or", a, b)
