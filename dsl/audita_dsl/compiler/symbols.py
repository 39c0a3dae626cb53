"""The names that a registry declares, and the way in which a part of the compiler gives up."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NoReturn, TypeVar

from audita_check.encoding import NAME
from audita_dsl.compiler.types import BOOL, NUMBER, TEXT, TIME, Type
from audita_dsl.compiler.units import STANDARD, Unit, UnknownUnit, read_unit
from audita_dsl.diagnostics import Report, Span, suggest
from audita_dsl.syntax.parser import Node
from audita_dsl.syntax.tokens import Token

T = TypeVar("T")
BASIC_TYPES = {"text": TEXT, "bool": BOOL, "number": NUMBER, "time": TIME}
_SHARED = ({"kind", "table"}, {"let", "duty"})
"""Sorts whose names can stand in the same place, and so must differ."""
_OTHER_LANGUAGES = {"string": "text", "str": "text", "boolean": "bool", "timestamp": "time", "datetime": "time"}
_OTHER_LANGUAGES |= dict.fromkeys(("int", "integer", "float", "decimal", "real"), "number")
_SPELT_OUT = {"s": "sec secs second seconds", "min": "mins minute minutes", "h": "hr hrs hour hours", "day": "d"}
_SPELT_OUT |= {"ms": "msec millisecond milliseconds", "m": "metre metres meter meters", "km/h": "kph kmh"}
_OTHER_LANGUAGES |= {word: unit for unit, words in _SPELT_OUT.items() for word in words.split()}


class Failed(Exception):
    """An error has been reported, and what contains it cannot be compiled."""


def gather(steps: Iterable[Callable[[], T]]) -> list[T]:
    """Take every step, so that each reports its own errors, and fail if any did."""
    results, failed = [], False
    for step in steps:
        try:
            results.append(step())
        except Failed:
            failed = True
    if failed:
        raise Failed
    return results


def check_all(*steps: Callable[[], object]) -> None:
    gather(steps)


@dataclass
class Symbols:
    report: Report
    broken: set[str]
    """Names whose declarations have errors already."""
    names: dict[str, dict[str, Token]] = field(default_factory=lambda: defaultdict(dict))
    nodes: dict[tuple[str, str], Node] = field(default_factory=dict)
    used: set[tuple[str, str]] = field(default_factory=set)
    units: dict[str, Unit] = field(default_factory=dict)
    fields: dict[str, Mapping[str, Type | None]] = field(default_factory=dict)
    """By kind or table. A field whose type has an error has None."""
    senders: dict[str, list[str]] = field(default_factory=dict)

    def fail(self, span: Span, message: str, help: str) -> NoReturn:
        self.report.error(span, message, help)
        raise Failed

    def valid(self, name: Token) -> str:
        if not NAME.fullmatch(name.text):
            self.fail(name.span, "this cannot be a name", "use 1 to 128 characters, with no space and no `@` in front")
        return name.text

    def declare(self, sort: str, name: Token, node: Node) -> None:
        for other in next((group for group in _SHARED if sort in group), {sort}):
            if earlier := self.names[other].get(name.text):
                line, _ = self.report.source.position(earlier.span.start)
                self.fail(name.span, f"`{name.text}` is already declared, on line {line}", "rename or remove one")
        self.names[sort][self.valid(name)] = name
        self.nodes[sort, name.text] = node

    def find(self, name: Token, *sorts: str) -> str:
        """Check that a name is declared as one of the sorts, and note that it is used."""
        for sort in sorts:
            if name.text in self.names[sort]:
                self.used.add((sort, name.text))
                return name.text
        if name.text in self.broken:
            raise Failed
        help = suggest(name.text, (known for sort in sorts for known in self.names[sort]))
        if others := [sort for sort, names in self.names.items() if name.text in names]:
            self.fail(name.span, f"`{name.text}` is a {others[0]}, not a {sorts[0]}", help)
        self.fail(name.span, f"unknown {sorts[0]} `{name.text}`", help)

    def field_type(self, of: str, name: Token, also: Iterable[str] = ()) -> Type:
        if name.text not in self.fields[of]:
            help = suggest(name.text, [*self.fields[of], *also], f"add it to `{of}`")
            self.fail(name.span, f"`{of}` has no field `{name.text}`", help)
        if (type := self.fields[of][name.text]) is None:
            raise Failed
        return type

    def unit(self, token: Token, what: str = "unit", also: Iterable[str] = ()) -> Unit:
        def lookup(name: str) -> Unit | None:
            self.used.add(("unit", name))
            return self.units.get(name) or STANDARD.get(name)

        try:
            return read_unit(token.text, lookup)
        except UnknownUnit as unknown:
            name = unknown.name
        if name in self.broken:
            raise Failed
        if name in self.names["unit"]:
            self.fail(token.span, f"the unit `{name}` is used before it is declared", "move its declaration up")
        if "^" in name:
            self.fail(token.span, f"`{name}` is not a unit", "a power is a whole number from -9 to 9, as in `m/s^2`")
        help = suggest(name, [*self.units, *also, *STANDARD])
        if name.lower() in _OTHER_LANGUAGES:
            help = f"did you mean `{_OTHER_LANGUAGES[name.lower()]}`?"
        elif not help.startswith("did"):
            help = f"for a unit of your own, add `unit {name}`"
        self.fail(token.span, f"unknown {what} `{name}`", help)

    def type(self, node: Node, *, parameter: bool = False) -> Type:
        (token,) = node.parts
        if parameter and node.rule == "type" and token.text in self.fields:
            self.find(token, "kind", "table")
            return Type("message" if token.text in self.names["kind"] else "row", of=token.text)
        also = [*BASIC_TYPES, *(self.fields if parameter else ())]
        type = BASIC_TYPES.get(token.text) or Type("number", self.unit(token, "type or unit", also))
        if node.rule == "type":
            return type
        if type.sort not in ("text", "number"):
            self.fail(token.span, f"there is no list of `{token.text}`", "a list holds text, numbers or quantities")
        return Type("texts" if type == TEXT else "numbers", type.unit)
