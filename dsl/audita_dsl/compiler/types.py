"""The types of the duty language, and the conversions between them."""

from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from audita_check.encoding import Json
from audita_dsl.compiler import core
from audita_dsl.compiler.units import PLAIN, SECOND, Unit

Sort = Literal["bool", "text", "number", "time", "texts", "numbers", "empty", "message", "row"]
LISTS = ("texts", "numbers", "empty")


@dataclass(frozen=True)
class Type:
    sort: Sort
    """`empty` is the type of `[]`, which fits any list."""
    unit: Unit = PLAIN
    of: str = ""
    """The kind of a message, or the table of a row."""

    @property
    def item(self) -> "Type":
        return Type("number", self.unit) if self.sort == "numbers" else TEXT

    def spelling(self) -> str:
        """As a declaration writes it."""
        if self.sort in ("texts", "numbers"):
            return f"list of {self.item.spelling()}"
        return self.of or self.unit.text or self.sort

    def __str__(self) -> str:
        match self.sort:
            case "number" | "numbers":
                what = "a number" if self.sort == "number" else "a list of numbers"
                return f"{what} in {self.unit}" if self.unit.powers or self.unit.text else f"{what} with no unit"
            case "message" | "row":
                return f"a `{self.of}` {self.sort}"
        return _NOUNS[self.sort]

    def declared(self) -> Json:
        """As the core registry declares a field."""
        return {"type": self.sort} | ({"unit": self.unit.text} if self.unit.text else {})


_NOUNS = {"bool": "a condition", "text": "text", "time": "a time", "texts": "a list of text", "empty": "an empty list"}
BOOL, TEXT, NUMBER, TIME, DURATION = Type("bool"), Type("text"), Type("number"), Type("time"), Type("number", SECOND)


@dataclass(frozen=True)
class Value:
    type: Type
    expr: Json
    """A core expression, in the unit of the type. For a message or a row, the name of its variable."""
    held: bool = False
    """Whether it is a message that the holder sent or received, which therefore has a place in the holder's history."""

    @property
    def constant(self) -> Fraction | None:
        return core.constant(self.expr) if self.type.sort in ("number", "time") else None

    @property
    def literal(self) -> bool:
        """Whether it is written out in full, so that it can be converted as it is compiled."""
        written = ("number", "text", "numbers", "texts", None)
        return self.type.sort not in ("message", "row") and all(
            core.operator(e) in written for e in core.walk(self.expr)
        )


def converted(value: Value, wanted: Type) -> Value | None:
    """The same value with the wanted type and unit, or None if there is no such thing. A bare 0 fits any unit."""
    given = value.type
    if given == wanted:
        return replace(value, type=wanted)
    if given.sort == "empty" and wanted.sort in LISTS:
        return Value(wanted, [wanted.sort])
    if given == NUMBER and value.constant == 0 and wanted.sort in ("number", "time"):
        return Value(wanted, value.expr)
    if given.sort != wanted.sort or given.unit.powers != wanted.unit.powers:
        return None
    factor = core.number(given.unit.scale / wanted.unit.scale)
    if given.sort == "number":
        return Value(wanted, core.arithmetic("*", value.expr, factor))
    if given.sort == "numbers" and value.expr[0] == "numbers":
        return Value(wanted, core.mapped(value.expr, lambda item: core.arithmetic("*", item, factor)))
    return None


def unified(left: Value, right: Value) -> tuple[Value, Value] | None:
    """Both in one type. Where one is a constant it is the one converted, so the sealed rule keeps the field's unit."""
    for convert_left in (True, False) if left.literal and not right.literal else (False, True):
        if result := converted(left, right.type) if convert_left else converted(right, left.type):
            return (result, right) if convert_left else (left, result)
    return None
