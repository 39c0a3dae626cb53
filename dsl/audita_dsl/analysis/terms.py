"""Values of the core language as Z3 terms, and back."""

import ctypes
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import z3

Term: TypeAlias = Any
TRUE, FALSE = z3.BoolVal(True), z3.BoolVal(False)
SORTS = {"bool": z3.BoolSort(), "text": z3.StringSort(), "number": z3.RealSort(), "time": z3.RealSort()}
LAST_CHARACTER = "\U0002ffff"
"""The end of the alphabet of SMT-LIB's strings."""


class Undecided(Exception):
    """The question is beyond the analysis. The argument says why."""


class Items(NamedTuple):
    """A list. An index is a Python integer, or a term where the list is quantified over."""

    has: Callable[[Term], Term]
    at: Callable[[Term], Term]
    most: int | None
    """How long it can be, or None if there is no limit."""


class Moment(NamedTuple):
    time: Term
    rank: Term
    """Breaks a tie in time, as a position in the log does."""


def earlier(first: Moment, second: Moment) -> Term:
    if isinstance(first.rank, int) and isinstance(second.rank, int):
        return first.time <= second.time if first.rank < second.rank else first.time < second.time
    return any_of([first.time < second.time, all_of([first.time == second.time, first.rank < second.rank])])


def all_of(terms: Iterable[Term]) -> Term:
    kept = [term for term in terms if term is not TRUE]
    if any(term is FALSE for term in kept):
        return FALSE
    return z3.And(kept) if len(kept) > 1 else kept[0] if kept else TRUE


def any_of(terms: Iterable[Term]) -> Term:
    kept = [term for term in terms if term is not FALSE]
    return z3.Or(kept) if len(kept) > 1 else kept[0] if kept else FALSE


def constant(value: Any) -> Term:
    if isinstance(value, bool):
        return TRUE if value else FALSE
    if isinstance(value, str):
        if max(value, default="") > LAST_CHARACTER:
            raise Undecided("a text holds a character that the solver cannot represent")
        return z3.StringVal(value.replace("\\", "\\u{5c}"))
    return z3.RealVal(str(value))


def listed(terms: list[Term], sort: Term) -> Items:
    def at(index: Term) -> Term:
        if isinstance(index, int) and index < len(terms):
            return terms[index]
        found = terms[0] if terms else z3.Const(f"nothing {sort}", sort)
        for position, term in enumerate([] if isinstance(index, int) else terms[1:], 1):
            found = z3.If(index == position, term, found)
        return found

    def has(index: Term) -> Term:
        return constant(index < len(terms)) if isinstance(index, int) else z3.And(index >= 0, index < len(terms))

    return Items(has, at, len(terms))


def longest(first: Items, second: Items) -> int | None:
    return None if first.most is None or second.most is None else max(first.most, second.most)


def choose(test: Term, then: Term, otherwise: Term) -> Term:
    if not isinstance(then, Items):
        return z3.If(test, then, otherwise)
    return Items(
        lambda index: z3.If(test, then.has(index), otherwise.has(index)),
        lambda index: z3.If(test, then.at(index), otherwise.at(index)),
        longest(then, otherwise),
    )


def value_in(model: Term, term: Term) -> Any:
    """The value that a model gives a term, as the checker's evaluator has values."""
    if isinstance(term, Items):
        return tuple(value_in(model, term.at(n)) for n in range(term.most or 0) if value_in(model, term.has(n)))
    value = model.eval(term, model_completion=True)
    if z3.is_bool(value):
        return z3.is_true(value)
    if z3.is_string(value):
        return _text(value)
    if not (z3.is_rational_value(value) or z3.is_algebraic_value(value)):
        raise Undecided("the solver gave a number that cannot be read")
    return Fraction((value.approx(20) if z3.is_algebraic_value(value) else value).as_fraction())


def _text(value: Term) -> str:
    """Z3 may give a text in pieces, with a repeated piece as a power."""
    if z3.is_string_value(value):
        size = z3.Z3_get_string_length(value.ctx_ref(), value.as_ast())
        codes = (ctypes.c_uint * size)()
        z3.Z3_get_string_contents(value.ctx_ref(), value.as_ast(), size, codes)
        return "".join(map(chr, codes))
    if value.decl().name() == "str.++":
        return "".join(map(_text, value.children()))
    if value.decl().name() == "str.power" and z3.is_int_value(value.arg(1)):
        return _text(value.arg(0)) * int(value.arg(1).as_long())
    raise Undecided("the solver gave a text that cannot be read")
