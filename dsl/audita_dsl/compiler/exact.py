"""Square roots and division, written out of a comparison, so that the checker needs only exact `+`, `-` and `*`.

    gap / speed < 2             speed >= 0 and gap < 2 * speed, or speed < 0 and gap > 2 * speed
    sqrt(area) < limit          0 < limit and area < limit * limit

The first step multiplies out each divisor. The second squares away one root at a time, from the outermost.
"""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

from audita_check.encoding import Json
from audita_dsl.compiler import core

INEXACT = ("/", "sqrt")
"""Operators of a draft that the core language lacks."""
ZERO, ONE = core.number(0), core.number(1)
MAX_INEXACT = 8
"""In one comparison. Each can double its size."""


class TooInexact(Exception):
    pass


class Quotient(NamedTuple):
    above: Json
    below: tuple[Json, ...] = ()
    """Kept apart, so that a divisor of 0 counts as positive whatever the signs of the others."""


def written_out(expr: Json, places: core.Places) -> Json:
    """The same condition with no root or quotient in any comparison."""
    result = core.mapped(expr, lambda part: written_out(part, places))
    if core.operator(result) in ("<", "<=", "==") and (inexact := [*_inexact(result[1]), *_inexact(result[2])]):
        if len(inexact) > MAX_INEXACT:
            raise TooInexact
        op, a, b = result
        below, above = _less(a, b), _less(b, a)
        result = below if op == "<" else core.negation(above) if op == "<=" else core.negation(_or(below, above))
    return places.note(result, places.of(expr))


def _inexact(number: Json) -> Iterator[Json]:
    """The roots and quotients that a number is made of, each before those inside it."""
    op = core.operator(number)
    if op in INEXACT:
        yield number
    if op in ("+", "-", "*", "if", *INEXACT):
        for part in number[2 if op == "if" else 1 :]:
            yield from _inexact(part)


def _less(a: Json, b: Json) -> Json:
    if choice := next(_choices(["-", a, b]), None):
        sides = (_less(_replaced(a, choice, branch), _replaced(b, choice, branch)) for branch in choice[2:])
        return _or(_and(choice[1], next(sides)), _and(core.negation(choice[1]), next(sides)))
    left, right = _quotient(a), _quotient(b)
    a, b = _times(left.above, *right.below), _times(right.above, *left.below)
    turned: Json = False  # Multiplying by a negative divisor turns the comparison round.
    for divisor in (*left.below, *right.below):
        negative = _plainly_less(divisor, ZERO)
        turned = _or(_and(turned, core.negation(negative)), _and(core.negation(turned), negative))
    return _or(_and(core.negation(turned), _plainly_less(a, b)), _and(turned, _plainly_less(b, a)))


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
    if op == "sqrt":  # The root of n / d is that of n * d * d * d, over d * d.
        return Quotient(["sqrt", _times(a.above, *a.below * 3)], a.below * 2)
    if op == "*":
        return Quotient(_times(a.above, b.above), a.below + b.below)
    if op == "/":
        return Quotient(_times(a.above, *b.below), (*a.below, b.above))
    return Quotient(_sum(op, _times(a.above, *b.below), _times(b.above, *a.below)), a.below + b.below)


def _plainly_less(a: Json, b: Json) -> Json:
    """Of two numbers with no quotient. That is whether `rest + times * root` is positive, for their difference."""
    roots = [*_inexact(a), *_inexact(b)]
    if not roots:
        left, right = core.constant(a), core.constant(b)
        if left is not None and right is not None:
            return left < right
        return False if right == 0 and _never_negative(a) else ["<", a, b]
    root = next(each for each in roots if not any(each in _inexact(other[1]) for other in roots))
    if not _never_negative(square := root[1]):  # The root of a negative number counts as 0.
        negative = _plainly_less(square, ZERO)
        without = _plainly_less(_replaced(a, root, ZERO), _replaced(b, root, ZERO))
        return _or(_and(negative, without), _and(core.negation(negative), _squared_away(a, b, root)))
    return _squared_away(a, b, root)


def _squared_away(a: Json, b: Json, root: Json) -> Json:
    rest, times = _parts(["-", b, a], root)
    of_rest, of_root = _times(rest, rest), _times(times, times, root[1])
    by_rest = _and(_plainly_less(ZERO, rest), _or(_plainly_less(ZERO, times), _plainly_less(of_root, of_rest)))
    return _or(by_rest, _and(_plainly_less(ZERO, times), _plainly_less(of_rest, of_root)))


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
