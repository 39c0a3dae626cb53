"""Templates, such as "order {robot} {/orderId}" or "{max /edges/*/maxSpeed}", and how a message fills them in."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

from audita_cert.mapping.values import Absent, Row, Unreadable, as_number, as_text, as_truth, column_key
from audita_check.errors import quoted

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
ITEM = "item"
"""In a route with `each`, the item at hand."""
FUNCTIONS: dict[str, Callable[[list[Any]], Any]] = {
    "any": lambda items: any(map(as_truth, items)),
    "all": lambda items: all(map(as_truth, items)),
    "max": lambda items: max(map(as_number, items)),
    "min": lambda items: min(map(as_number, items)),
    "sum": lambda items: sum(map(as_number, items)),
    "count": len,
    "first": lambda items: items[0],
    "last": lambda items: items[-1],
}
_NEED_AN_ITEM = ("max", "min", "first", "last")
_FUNCTION = re.compile(rf"({'|'.join(FUNCTIONS)}) +((?:/|{ITEM}\b).*)", re.S)


class Path(NamedTuple):
    text: str
    root: str
    """Empty for the payload. Otherwise `item`, a level of the topic, or a column."""
    steps: tuple[str, ...]
    column: str


class Placeholder(NamedTuple):
    text: str
    function: str | None
    paths: tuple[Path, ...]
    """The first that leads to something gives the value."""


@cache
def placeholder(text: str) -> Placeholder:
    function, rest = match.groups() if (match := _FUNCTION.fullmatch(text)) else (None, text)
    paths = []
    for each in re.split(r"\|(?=/)", rest):
        root, *steps = each.split("/")
        steps = [step.replace("~1", "/").replace("~0", "~") for step in steps]  # RFC 6901.
        paths.append(Path(each, root, tuple(steps), column_key("/".join([root, *steps]))))
    return Placeholder(text, function, tuple(paths))


@cache
def lone(template: str) -> Placeholder | None:
    """The placeholder, if the template is nothing else."""
    match = PLACEHOLDER.fullmatch(template)
    return placeholder(match[1]) if match else None


def placeholders(template: Any) -> Iterator[Placeholder]:
    if isinstance(template, list):
        for each in template:
            yield from placeholders(each)
    elif isinstance(template, str):
        yield from map(placeholder, PLACEHOLDER.findall(template))


@cache
def pattern_of(template: str) -> re.Pattern[str]:
    """Matches whatever the template could give."""
    return View({}, None).pattern(template)


class Items(list[Any]):
    """What a pointer with `*` finds: a value for each item, or None where an item lacks it."""


class View(NamedTuple):
    """One message, as templates see it."""

    levels: Mapping[str, str]
    payload: Any
    item: Any = None

    def value(self, template: Any, default: Any = None) -> Any:
        """A lone placeholder gives the value as it is. Other text is filled in, and anything else is a constant.

        `default` stands for each item of an array that lacks the value.
        """
        if isinstance(template, list):
            return [self.value(each) for each in template]
        if not isinstance(template, str):
            return template
        wanted = lone(template)
        return self._evaluate(wanted, default) if wanted else self.text(template)

    def text(self, template: str) -> str:
        return PLACEHOLDER.sub(lambda match: as_text(self._evaluate(placeholder(match[1]))), template)

    def texts(self, template: str) -> list[str]:
        value = self.value(template)
        return [as_text(each) for each in (value if isinstance(value, list) else [value])]

    def pattern(self, template: str) -> re.Pattern[str]:
        """Matches whatever the template could give, where this message leaves something out."""
        parts = PLACEHOLDER.split(template)
        parts[::2] = map(re.escape, parts[::2])
        parts[1::2] = map(self._as_pattern, parts[1::2])
        return re.compile("".join(parts), re.S | re.I)

    def _as_pattern(self, name: str) -> str:
        with suppress(Unreadable):
            return re.escape(self.text(f"{{{name}}}"))
        return ".*"

    def find(self, wanted: Placeholder) -> Any:
        """The value before any function is applied."""
        for path in wanted.paths:
            if (value := self._follow(path)) is not None:
                return value
        what = "row" if isinstance(self.payload, Row) else "payload"
        raise Absent(f"the {what} has nothing at {quoted(wanted.text)}", "correct the mapping, or the source")

    def has(self, template: str) -> bool:
        with suppress(Absent):
            for each in placeholders(template):
                self.find(each)
            return True
        return False

    def _evaluate(self, wanted: Placeholder, default: Any = None) -> Any:
        value = self.find(wanted)
        if not (wanted.function or isinstance(value, Items)):
            return value
        if not isinstance(value, list):
            raise Unreadable(f"{quoted(wanted.text)} does not point at an array", "put * in place of the item's number")
        items = [default if item is None else item for item in value]
        # To pass over an edge that has no speed limit would make the limit of the others seem to hold for it too.
        if (not items and wanted.function in _NEED_AN_ITEM) or (wanted.function != "count" and None in items):
            raise Absent(f"not every item has a value for {quoted(wanted.text)}, or there is none", "give a `default`")
        try:
            return FUNCTIONS[wanted.function](items) if wanted.function else items
        except ArithmeticError:
            raise Unreadable(f"{quoted(wanted.text)} is beyond all range", "correct the source") from None

    def _follow(self, path: Path) -> Any:
        if path.text in self.levels:
            return self.levels[path.text]
        if path.root == ITEM and self.item is not None:
            return _walk(self.item, path.steps)
        if isinstance(self.payload, Row):
            return self.payload.get(path.column)
        return None if path.root else _walk(self.payload, path.steps)


def _walk(value: Any, steps: tuple[str, ...]) -> Any:
    for index, step in enumerate(steps):
        if isinstance(value, dict):
            value = value.get(step)
        elif not isinstance(value, list):
            return None
        elif step == "*":
            found = (_walk(item, steps[index + 1 :]) for item in value)
            return Items(leaf for each in found for leaf in (each if isinstance(each, Items) else [each]))
        else:
            value = value[int(step)] if re.fullmatch("[0-9]{1,9}", step) and int(step) < len(value) else None
    return value
