"""The members of a JSON value, by the names that a registry's fields give them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal

from audita_cert.common.values import parse_time
from audita_cert.importers.traces.content import as_text, members, pick, structured
from audita_check.encoding import Json
from audita_check.errors import InputError
from audita_check.registry.expressions import LISTS

_NUMBER = re.compile(r"-?[0-9]{1,30}(\.[0-9]{1,30})?([eE][-+]?0?[0-9])?")


def spelling(name: str) -> str:
    """`flightNumber`, `flight-number` and `flight.number` are all `flight_number`."""
    return re.sub(r"[\W_]+", "_", re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", name)).lower().strip("_")


class Fields:
    """A member is named by its path, with `_` between the keys. A path through a list has a value for each item."""

    def __init__(self, node: Json, schema: Json = None) -> None:
        self.values: dict[str, list[Json]] = defaultdict(list)
        self._paths: dict[str, set[tuple[str, ...]]] = defaultdict(set)
        self._empty: set[str] = set()
        """The names of lists that have no item, or are null."""
        self._ragged: set[str] = set()
        """The names that only some items of a list have."""
        self._walk((), node)
        if isinstance(node, dict):
            self._empty |= {
                name for name, _ in schema_members(schema) if name not in self.values and self._absent(name)
            }

    def _absent(self, name: str) -> bool:
        """Nothing was given for it, as opposed to a list that was given, and whose items lack it."""
        return not any(name.startswith(f"{other}_") for other in self.values)

    def add(self, key: str, node: Json) -> None:
        if isinstance(node, dict) and key not in self.values:
            for name, part in node.items():
                self._walk((key, name), part)

    def _walk(self, path: tuple[str, ...], node: Json) -> None:
        name = "_".join(map(spelling, path)) or "value"
        if isinstance(node, list):
            self._empty |= set() if node else {name if path else ""}
            keys = [{key for key in item if item[key] is not None} for item in node if isinstance(item, dict)]
            partial = set[str]().union(*keys) - set.intersection(*keys) if keys else set()
            self._ragged |= {"_".join(map(spelling, (*path, key))) for key in partial}
            for item in node:
                self._walk(path, item)
        elif node is None:
            self._empty.add(name)
        else:
            if path or not isinstance(node, dict):
                self.values[name].append(node)
                self._paths[name].add(path)
            self._empty |= {name} if node == {} and path else set()
            inner = structured(node) if isinstance(node, str) and node.lstrip().startswith("{") else node
            for key, part in inner.items() if isinstance(inner, dict) else ():
                self._walk((*path, key), part)

    def read(self, field: str, type: str) -> object:
        """None unless there is just one way to read it."""
        name = spelling(field)
        values = self.values.get(name, [])
        if len(self._paths.get(name, ())) > 1 or name in self._ragged:
            return None
        if type not in LISTS:
            return _scalar(values[0], type) if len(values) == 1 else None
        if not values:
            return [] if any(not empty or f"{name}_".startswith(f"{empty}_") for empty in self._empty) else None
        if type == "texts" and len(values) == 1 and isinstance(values[0], dict):
            values = list(values[0])  # An object that serves as a table gives its keys.
        items = [_scalar(value, LISTS[type]) for value in values]
        return None if any(item is None for item in items) else items


def _scalar(value: Json, type: str) -> object:
    """A number or a truth in quotes is one. A time needs its zone: a count may be of seconds or of milliseconds."""
    text = as_text(value)
    if type == "bool":
        return {"true": True, "false": False}.get(text.lower())
    if type == "number":
        return Decimal(text.strip()) if _NUMBER.fullmatch(text.strip()) else None
    if type == "time":
        with suppress(InputError):
            parse_time(text)
            return text
        return None
    return text


def schema_members(schema: Json) -> Iterator[tuple[str, str]]:
    """The name and the type of each member that a JSON Schema describes, as a registry would declare them."""
    definitions = members(pick(schema, "$defs", "definitions"))

    def walk(node: Json, path: tuple[str, ...], listed: bool, depth: int) -> Iterator[tuple[str, str]]:
        node = members(node)
        kinds = node.get("type") if isinstance(node.get("type"), list) else [node.get("type")]
        kind = next((as_text(kind).lower() for kind in kinds if kind != "null"), "")
        options = pick(node, "anyOf", "oneOf", "allOf")
        options = [part for part in options if pick(part, "type") != "null"] if isinstance(options, list) else []
        if "$ref" in node:
            options = [definitions.get(as_text(node["$ref"]).rpartition("/")[2])]
        if depth > 8:  # A schema may refer to itself.
            return
        if len(options) == 1:
            yield from walk(options[0], path, listed, depth + 1)
        elif members(node.get("properties")):
            for key, part in members(node["properties"]).items():
                yield from walk(part, (*path, key), listed, depth + 1)
        elif kind == "array":
            yield from walk(node.get("items"), path, True, depth + 1)
        elif path:
            single = {"number": "number", "integer": "number", "boolean": "text" if listed else "bool"}.get(
                kind, "text"
            )
            yield "_".join(map(spelling, path)), f"list of {single}" if listed else single

    return walk(schema, (), False, 0)
