"""The mapping file of the MQTT tap: which topics are which kinds, and where each part of a message comes from."""

import fnmatch
import glob
import re
import tomllib
from collections.abc import Mapping, Sequence
from decimal import Decimal
from enum import Enum, auto
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from audita_cert.common.files import read_text
from audita_cert.common.spelling import suggest
from audita_check.encoding import digest
from audita_check.errors import InputError, quoted
from audita_check.record.entries import LABEL
from audita_check.registry.declarations import Registry

FORMAT = "audita-tap/1"
PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_TYPES: dict[str, type] = {
    **dict.fromkeys(("topic", "author", "kind", "key", "time", "acknowledges"), str),
    **dict.fromkeys(("to", "cites"), list),
    **dict.fromkeys(("fields", "when"), dict),
}
_WORDS: dict[type, str] = {str: "text in quotes", list: "a list of texts", dict: "a table"}


class Absent(InputError):
    """A payload lacks what a template asks for."""


class Publication(NamedTuple):
    """One MQTT message, as templates see it."""

    levels: Mapping[str, str]
    payload: Any

    def value(self, template: Any) -> Any:
        """A lone placeholder gives the value as it is. Other text is filled in, and anything else is a constant."""
        if isinstance(template, list):
            return [self.value(each) for each in template]
        if not isinstance(template, str):
            return template
        lone = PLACEHOLDER.fullmatch(template)
        return self._find(lone[1]) if lone else self.text(template)

    def text(self, template: str) -> str:
        def fill(match: re.Match[str]) -> str:
            if isinstance(value := self._find(match[1]), dict | list):
                raise Absent(f"{quoted(match[1])} in the payload is not one value", "point at a text or a number")
            return str(value).lower() if isinstance(value, bool) else str(value)

        return PLACEHOLDER.sub(fill, template)

    def _find(self, name: str) -> Any:
        if name in self.levels:
            return self.levels[name]
        value = self.payload
        for step in name.split("/")[1:]:  # RFC 6901.
            step = step.replace("~1", "/").replace("~0", "~")
            if isinstance(value, list) and re.fullmatch("[0-9]{1,9}", step) and int(step) < len(value):
                value = value[int(step)]
            else:
                value = value.get(step) if isinstance(value, dict) else None
        if value is None:
            raise Absent(f"the payload has nothing at {quoted(name)}", "correct the mapping, or the publisher")
        return value


class Fit(Enum):
    """How a payload stands to a route's `when`. Of several conditions, the one that comes first here decides."""

    NOT_MET = auto()
    ABSENT = auto()
    GARBLED = auto()
    """The value is of another type, such as "false" for false, so its publisher may have meant this route."""
    MET = auto()


class Route(NamedTuple):
    topic: str
    author: str
    kind: str = ""
    fields: Mapping[str, Any] = {}
    to: Sequence[str] = ()
    key: str = ""
    cites: Sequence[str] = ()
    acknowledges: str = ""
    time: str = ""
    when: Mapping[str, Any] = {}

    @property
    def filter(self) -> str:
        return "/".join("+" if PLACEHOLDER.fullmatch(level) else level for level in self.topic.split("/"))

    def read(self, topic: str, payload: Any) -> Publication | None:
        """None if the topic is not this route's."""
        wanted, given = self.topic.split("/"), topic.split("/")
        if not _overlap(self.filter.split("/"), given, literal=True):
            return None
        pairs = zip(wanted, given, strict=False)
        return Publication({want[1:-1]: level for want, level in pairs if PLACEHOLDER.fullmatch(want)}, payload)

    def fit(self, seen: Publication) -> Fit:
        fits = {_fit(seen, key, wanted) for key, wanted in self.when.items()}
        return next((fit for fit in Fit if fit in fits), Fit.MET)

    def could_have_key(self, key: str) -> bool:
        pattern = "*".join(glob.escape(text) for text in PLACEHOLDER.split(self.key)[::2])
        return bool(self.key) and fnmatch.fnmatchcase(key, pattern)

    def could_be_from(self, name: str) -> bool:
        return self.author == name or bool(PLACEHOLDER.search(self.author))


def _fit(seen: Publication, key: str, wanted: Any) -> Fit:
    try:
        given = seen.value(key)
    except Absent:
        return Fit.ABSENT
    if given == wanted:
        return Fit.MET
    return Fit.NOT_MET if type(given) is type(wanted) or {type(given), type(wanted)} == {int, Decimal} else Fit.GARBLED


class TapMapping(NamedTuple):
    principals: dict[str, list[str]]
    routes: list[Route]
    digest: str
    where: str

    def unheard_kinds(self, registry: Registry, name: str) -> list[str]:
        """The kinds that no route gives at all, or from this principal though it may send them."""
        unheard = []
        for kind, declared in registry.kinds.items():
            routes = [route for route in self.routes if route.kind == kind]
            may_send = not set(declared.by).isdisjoint(self.principals[name])
            if not routes or (may_send and not any(route.could_be_from(name) for route in routes)):
                unheard.append(kind)
        return unheard

    def check(self, registry: Registry) -> None:
        """Find now what would otherwise lose every message of a route."""
        for role in (role for roles in self.principals.values() for role in roles if role not in registry.roles):
            help = suggest(role, registry.roles, "roles")
            raise InputError(f"the registry has no role {quoted(role)}", help, self.where)
        for number, route in enumerate(self.routes, 1):
            where = f"{self.where}, route {number}"
            for name in (route.author, *route.to):
                if not PLACEHOLDER.search(name) and name not in self.principals:
                    help = suggest(name, self.principals, "principals")
                    raise InputError(f"{quoted(name)} is not under [principals]", help, where)
            if not route.kind:
                continue
            if (kind := registry.kinds.get(route.kind)) is None:
                help = suggest(route.kind, registry.kinds, "kinds")
                raise InputError(f"the registry has no kind {quoted(route.kind)}", help, where)
            if set(kind.by).isdisjoint(self.principals.get(route.author, kind.by)):
                help = f"give it one of the roles {', '.join(map(quoted, kind.by))}"
                raise InputError(f"{quoted(route.author)} may not send {quoted(route.kind)}", help, where)
            for name in route.fields.keys() - kind.fields.keys():
                help = suggest(name, kind.fields, "fields")
                raise InputError(f"{quoted(route.kind)} has no field {quoted(name)}", help, where)
            for name in sorted(kind.fields.keys() - route.fields.keys()):
                help = f'add it to `fields`, as in {name} = "{{/{name}}}"'
                raise InputError(f"nothing gives the field {quoted(name)} of {quoted(route.kind)}", help, where)


def read_mapping(path: Path) -> TapMapping:
    text, where = read_text(path), str(path)
    try:
        document = tomllib.loads(text, parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the mapping is not TOML: {error}", "docs/adapters.md has an example", where) from None
    if document.get("format") != FORMAT:
        help = f'start it with format = "{FORMAT}"; a later format needs a later Audita'
        raise InputError(f"the file is not a mapping in the format {FORMAT}", help, where)
    for key in document.keys() - {"format", "principals", "route"}:
        raise InputError(f"a mapping has no {quoted(key)}", suggest(key, ["principals", "route"], "parts"), where)
    given, specs = document.get("principals"), document.get("route")
    if not (isinstance(given, dict) and given and isinstance(specs, list) and specs):
        raise InputError("the mapping lacks principals or routes", "add [principals], and a [[route]] or more", where)
    principals = {name: roles if isinstance(roles, list) else [roles] for name, roles in given.items()}
    for name, roles in principals.items():
        if not (LABEL.fullmatch(name) and roles and all(isinstance(role, str) for role in roles)):
            raise InputError(f"{quoted(name)} is not a principal with roles", 'write it as "amr-7" = "robot"', where)
    routes = [_route(spec, f"{where}, route {number}") for number, spec in enumerate(specs, 1)]
    for one, other in combinations(dict.fromkeys(route.filter for route in routes), 2):
        if _overlap(one.split("/"), other.split("/")):
            help = (
                "a broker may then deliver a message twice: give both routes one topic, and tell them apart by `when`"
            )
            raise InputError(f"the topics {quoted(one)} and {quoted(other)} overlap", help, where)
    return TapMapping(principals, routes, digest(text), where)


def _route(spec: Any, where: str) -> Route:
    if not isinstance(spec, dict):
        raise InputError("a route is not a table", "start each with [[route]]", where)
    for key, value in spec.items():
        if key not in _TYPES:
            raise InputError(f"a route has no {quoted(key)}", suggest(key, _TYPES, "keys"), where)
        if not isinstance(value, _TYPES[key]) or (isinstance(value, list) and {*map(type, value)} - {str}):
            raise InputError(f"{quoted(key)} has the wrong type", f"give {_WORDS[_TYPES[key]]}", where)
    if not (spec.get("topic") and spec.get("author") and (spec.get("kind") or spec.get("acknowledges"))):
        raise InputError("the route is incomplete", "give `topic`, `author`, and `kind` or `acknowledges`", where)
    route = Route(**spec)
    levels = route.filter.split("/")
    if "#" in levels[:-1] or any(re.search(r"[{}+#\0]", level) and level not in ("+", "#") for level in levels):
        help = "{name} and + each stand for one whole level, and # for all the rest"
        raise InputError(f"{quoted(route.topic)} is not a topic filter", help, where)
    named = PLACEHOLDER.findall(route.topic)
    parts = [route.author, route.key, route.acknowledges, route.time, *route.to, *route.cites, *route.when]
    parts += [each for value in route.fields.values() for each in (value if isinstance(value, list) else [value])]
    for name in (name for part in parts if isinstance(part, str) for name in PLACEHOLDER.findall(part)):
        if name and name not in named and not name.startswith("/"):
            help = f"for a member of the payload, write {{/{name}}}"
            raise InputError(f"the topic has no level called {quoted(name)}", help, where)
    for key in route.when:
        if not PLACEHOLDER.search(key):
            help = 'write it as when = { "{/state}" = "moving" }'
            raise InputError(f"the condition on {quoted(key)} reads nothing of the message", help, where)
    return route


def _overlap(one: list[str], other: list[str], *, literal: bool = False) -> bool:
    """Whether some topic meets both filters. With `literal`, the second is a topic."""
    for mine, theirs in zip(one, other, strict=False):
        if mine == "#" or (theirs == "#" and not literal):
            return True
        if mine not in (theirs, "+") and (literal or theirs != "+"):
            return False
    return len(one) == len(other) or one[len(other) :] == ["#"] or (other[len(one) :] == ["#"] and not literal)
