"""The value of an expression of the core registry (spec/registry.md, D3), where everything is known."""

import operator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from tests.world.truth.history import Message

OF_TWO = {
    "==": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "starts": str.startswith,
    "ends": str.endswith,
    "contains": operator.contains,
    "in": lambda item, items: item in items,
}


@cache
def exact(number):
    return Fraction(str(number))


def milliseconds(duration):
    return int(exact(duration) * 1000)


@dataclass(frozen=True)
class Item:
    """A message, and when the holder saw it."""

    message: Message
    seen: int | None = None


@dataclass
class View:
    """All that an expression can read."""

    registry: dict
    holder: str | None = None
    now: int = 0
    skew: int = 0
    past: tuple = ()
    """The holder's events before now, in order."""
    cited: tuple = ()
    present: tuple = ()
    """For a harm, the messages that there are."""
    states: tuple = ()

    def value(self, expression, names):
        if isinstance(expression, bool):
            return expression
        head, *rest = expression
        if head in OF_TWO:
            return OF_TWO[head](self.value(rest[0], names), self.value(rest[1], names))
        match head, *rest:
            case "field", name, field:
                return self._field(names[name], field)
            case "and", *operands:
                return all(self.value(each, names) for each in operands)
            case "or", *operands:
                return any(self.value(each, names) for each in operands)
            case "not", operand:
                return not self.value(operand, names)
            case "if", condition, then, otherwise:
                return self.value(then if self.value(condition, names) else otherwise, names)
            case "number", digits:
                return exact(digits)
            case "text", text:
                return text
            case "numbers" | "texts", *items:
                return [self.value(each, names) for each in items]
            case "lower", text:
                return self.value(text, names).encode().lower().decode()
            case "var", name:
                return names[name]
            case "author", name:
                return names[name].message.author
            case "to", name:
                return list(names[name].message.to)
            case "time", name:
                return Fraction(names[name].message.time, 1000)
            case "seen", name:
                return Fraction(names[name].seen + self.skew, 1000)
            case ("now",):
                return Fraction(self.now + self.skew, 1000)
            case ("holder",):
                return self.holder
            case "same", one, other:
                return names[one].message is names[other].message
            case "cites", one, other:
                return names[other].message in names[one].message.cites
            case "before", one, other:
                return names[one].seen < names[other].seen
            case "state", name:
                return self.value(next(state["when"] for state in self.states if state["name"] == name), names)
            case "exists", binder:
                return bool(self._selected(binder, names))
            case "count", binder:
                return len(self._selected(binder, names))
            case "sum", binder, term:
                return sum(self.value(term, each) for each in self._selected(binder, names))
            case "max", binder, term, default:
                values = [self.value(term, each) for each in self._selected(binder, names)]
                return max(values) if values else self.value(default, names)
            case "last", binder, term, default:
                selected = self._selected(binder, names)
                return self.value(term, selected[-1]) if selected else self.value(default, names)
        raise ValueError(f"the world does not know the expression {expression}")

    def _field(self, item, name):
        if isinstance(item, Item):
            value = item.message.fields[name]
            return exact(value) if type(value) in (int, float) else value
        table, row = item
        return exact(row[name]) if table["columns"][name]["type"] == "number" else row[name]

    def _selected(self, binder, names):
        bound = (names | {binder["var"]: item} for item in self._items(binder, names))
        return [each for each in bound if self.value(binder["where"], each)]

    def _items(self, binder, names):
        source, of = binder["from"], binder["of"]
        if source == "list":
            return self.value(of, names)
        if source == "table":
            table = self.registry["tables"][of]
            return [(table, row) for row in table["rows"]]
        if source in ("cited", "slice"):
            return [Item(each) for each in (self.cited if source == "cited" else self.present) if each.kind == of]
        events = [each for each in self.past if each.message.kind == of and each.sent == (source == "sent")]
        if "within" in binder:
            events = [each for each in events if self.now - each.at <= milliseconds(binder["within"])]
        if "after" in binder:
            events = [each for each in events if each.at > names[binder["after"]].seen]
        return [Item(each.message, each.at) for each in events]
