"""The reader of mapping files. It finds every mistake that shows without the registry."""

import codecs
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from audita_cert.common.files import read_text
from audita_cert.common.spelling import suggest
from audita_cert.mapping import conditions, fields
from audita_cert.mapping.routes import Route, Source, SourceMapping
from audita_cert.mapping.templates import ITEM, PLACEHOLDER, lone
from audita_cert.mapping.times import UNITS, Style, read_duration, read_time, read_zone
from audita_check.encoding import digest
from audita_check.errors import InputError, quoted
from audita_check.record.entries import LABEL

FORMAT = "audita-tap/1"
Types = Mapping[str, type | tuple[type, ...]]
_STYLE: Types = {"time": str, "time_format": str, "zone": str}
_LENGTHS = ("repeats_within", "sample")
_ROUTE: Types = {
    **dict.fromkeys(("topic", "source", "author", "kind", "key", "acknowledges", "each", "counter"), str),
    **dict.fromkeys(("to", "cites"), list),
    **dict.fromkeys(("fields", "when", "pins"), dict),
    **dict.fromkeys(("also", "ignore", "first", "continuous", "offline"), bool),
    "on_change": (bool, str),
    **dict.fromkeys(_LENGTHS, object),
    **_STYLE,
}
_SOURCE: Types = {
    **dict.fromkeys(("name", "custodian", "topic", "encoding", "decimal"), str),
    **dict.fromkeys(("tolerance", "offset"), object),
    **dict.fromkeys(("epoch", "start", "end"), (str, datetime)),
    "files": (str, list),
    "unordered": bool,
    **_STYLE,
}
_WORDS: dict[type, str] = {
    str: "text in quotes",
    list: "a list of texts",
    dict: "a table",
    bool: "true or false",
    int: "a number",
}
_SHARED = re.compile(r"\$share/[^/]+/|\$queue/")
"""A shared subscription would take messages away from the fleet's own consumers, and hear only its share."""
_DEEP_KEY = re.compile(r"(?:\.[^.,=#\n]{1,40}+){200}")
"""The time to read a key grows with the square of its depth."""


def read_mapping(path: Path) -> SourceMapping:
    text, where = read_text(path), str(path)
    if _DEEP_KEY.search(text):
        raise InputError("a key of the mapping has more than 200 parts", "docs/mapping.md has an example", where)
    try:
        document = tomllib.loads(text, parse_float=Decimal)
    except (ValueError, RecursionError) as error:
        help = "put text in straight double quotes; docs/mapping.md has an example"
        raise InputError(f"the mapping is not TOML: {error}", help, where) from None
    with located(where):
        if document.get("format") != FORMAT:
            help = f'start it with format = "{FORMAT}"; a later format needs a later Audita'
            raise InputError(f"the file is not a mapping in the format {FORMAT}", help)
        parts = ["principals", "source", "route"]
        for key in document.keys() - {"format", *parts}:
            raise InputError(f"a mapping has no {quoted(key)}", suggest(key, parts, "parts"))
        given, specs = document.get("principals", {}), document.get("route", [])
        # A mapping with sources alone says how event files are merged.
        complete = (given and specs) or ("source" in document and not specs)
        if not (isinstance(given, dict) and isinstance(specs, list) and complete):
            raise InputError("the mapping lacks principals or routes", "add [principals], and a [[route]] or more")
        roles = {name: _roles(name, spec) for name, spec in given.items()}
    organisations = {name: spec["organisation"] for name, spec in given.items() if "organisation" in _as_table(spec)}
    sources, routes = _sources(document.get("source", {}), where), []
    for number, spec in enumerate(specs, 1):
        with located(f"{where}, route {number}"):
            routes.append(_route(spec, number, sources))
    with_topics = {route.source for route in routes if route.topic}
    routes = [replace(route, rows_only=not route.topic and route.source in with_topics) for route in routes]
    principals, patterns = ({name: roles[name] for name in roles if ("*" in name) == wild} for wild in (False, True))
    return SourceMapping(principals, patterns, routes, sources, digest(text), where, organisations)


@contextmanager
def located(where: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(error.message, error.help, error.where or where) from None


def _check_table(spec: Any, types: Types, what: str) -> None:
    if not isinstance(spec, dict):
        raise InputError(f"a {what} is not a table", f"start each with [[{what}]]")
    for key, value in spec.items():
        if key not in types:
            raise InputError(f"a {what} has no {quoted(key)}", suggest(key, types, "keys"))
        wanted = types[key]
        not_texts = isinstance(value, list) and wanted is not object and what != "test" and {*map(type, value)} - {str}
        if not isinstance(value, wanted) or not_texts:
            words = _WORDS[wanted[0] if isinstance(wanted, tuple) else wanted]
            raise InputError(f"{quoted(key)} has the wrong type", f"give {words}")


def _as_table(principal: Any) -> dict[str, Any]:
    return principal if isinstance(principal, dict) else {"role": principal}


def _roles(name: str, spec: Any) -> list[str]:
    _check_table(table := _as_table(spec), {"role": object, "organisation": str}, "principal")
    if not LABEL.fullmatch(table.get("organisation", "none")):
        raise InputError(f"the organisation of {quoted(name)} cannot be a name", "use 1 to 200 characters on one line")
    roles: list[Any] = table["role"] if isinstance(table.get("role"), list) else [table.get("role")]
    if not (LABEL.fullmatch(name) and roles and all(isinstance(role, str) for role in roles)):
        raise InputError(f"{quoted(name)} is not a principal with roles", 'write it as "amr-7" = "robot"')
    return roles


def _style(spec: Mapping[str, Any], inherited: Style) -> Style:
    format = spec.get("time_format", inherited.format)
    if format and format not in UNITS and not ("%H" in format or "%I" in format):
        help = f'write it like "%d/%m/%Y %H:%M:%S", or for a number give its unit: {", ".join(UNITS)}'
        raise InputError(f"{quoted(format)} is not a format of times", help)
    return Style(format, read_zone(spec["zone"]) if "zone" in spec else inherited.zone)


def _sources(specs: Any, where: str) -> list[Source]:
    sources: list[Source] = []
    for number, spec in enumerate(specs if isinstance(specs, list) and specs else [specs or {}], 1):
        with located(f"{where}, source {number}"):
            source = _source(spec)
            if any(source.name == other.name or not (source.files or other.files) for other in sources):
                help = "give each its own `name`, and in `files` the names of its files"
                raise InputError("two sources cannot be told apart", help)
        sources.append(source)
    return sources


def _source(spec: Any) -> Source:
    _check_table(spec, _SOURCE, "source")
    style = _style(spec, Style())
    given = {key: value for key, value in spec.items() if key not in ("time_format", "zone")}
    given |= {key: read_duration(spec[key], key) for key in ("tolerance", "offset") if key in spec}
    for key in spec.keys() & {"epoch", "start", "end"}:
        given[key] = read_time(str(spec[key]), Style(zone=style.zone)).time
    if isinstance(spec.get("files"), str):
        given["files"] = [spec["files"]]
    source = Source(style=style, **given)
    if (source.tolerance or 0) < 0:
        raise InputError("the tolerance is negative", "it holds either way; for a known error give `offset`")
    if source.start is not None and source.end is not None and source.end < source.start:
        raise InputError("`end` is before `start`", "check their dates and zones")
    if source.decimal not in (None, ".", ","):
        raise InputError("the decimal mark is neither a point nor a comma", 'write decimal = "," or decimal = "."')
    try:
        codecs.decode(b"", source.encoding or "utf-8") + ""
    except (LookupError, TypeError, ValueError):
        help = 'name a code page, such as "cp1252" or "shift_jis"'
        raise InputError(f"there is no encoding {quoted(source.encoding)}", help) from None
    return source


def _route(spec: Any, number: int, sources: list[Source]) -> Route:
    _check_table(spec, _ROUTE, "route")
    names = {source.name: source for source in sources}
    if "source" not in spec and len(sources) > 1:
        raise InputError("the route names no source", f"add `source`, as one of {', '.join(map(quoted, names))}")
    if (source := names.get(spec.get("source", sources[0].name))) is None:
        raise InputError(f"there is no source {quoted(spec['source'])}", suggest(spec["source"], names, "sources"))
    if not (spec.get("ignore") or (spec.get("author") and (spec.get("kind") or spec.get("acknowledges")))):
        raise InputError("the route is incomplete", "give `author`, and `kind` or `acknowledges`")
    given = {key: value for key, value in spec.items() if key not in ("source", "time_format", "zone")}
    if shared := _SHARED.match(topic := spec.get("topic", "")):
        given["topic"] = topic[shared.end() :]
    for key in spec.keys() & _LENGTHS:
        given[key] = read_duration(spec[key], key)
        if given[key] < 0:
            raise InputError(f"{quoted(key)} is negative", "remove the sign")
    route = Route(number, source, _style(spec, source.style), **given)
    _check_options(route)
    _check_templates(route)
    return route


def _check_options(route: Route) -> None:
    for name, spec in route.fields.items():
        if isinstance(spec, dict):
            _check_table(spec, fields.OPTIONS, "field")
            if not ("from" in spec or "default" in spec or spec.get("optional")):
                raise InputError(f"nothing gives the field {quoted(name)}", f'add from = "{{/{name}}}"')
    tests: Types = {"default": object, "present": bool} | {key: each[0] for key, each in conditions.TESTS.items()}
    for template, wanted in route.when.items():
        if not PLACEHOLDER.search(template):
            help = 'write it as when = { "{/state}" = "moving" }'
            raise InputError(f"the condition on {quoted(template)} reads nothing of the message", help)
        if conditions.is_test(wanted):
            _check_table(wanted, tests, "test")
    if not all(isinstance(template, str) for template in route.pins.values()):
        raise InputError("a pin is not text", 'write it as pins = { software = "{/version}" }')
    if route.each and not lone(route.each):
        raise InputError("`each` does not point at an array", 'write it as each = "{/actions}"')
    if route.repeats_within is not None and not route.on_change:
        raise InputError("`repeats_within` needs `on_change`", "add that, or remove it")
    if route.sample and (route.on_change or route.key or route.acknowledges or route.each):
        help = "it cannot go with `on_change`, `each`, `key` or `acknowledges`"
        raise InputError("`sample` would leave out messages that this route needs", help)
    if route.continuous and not route.counter:
        raise InputError("`continuous` needs a `counter`", "only that shows that the publisher was heard throughout")


def _check_templates(route: Route) -> None:
    if not route.topic:  # It is for a table, where a bare name is a column.
        return
    levels = route.filter.split("/")
    if "#" in levels[:-1] or any(re.search(r"[{}+#\0]", level) and level not in ("+", "#") for level in levels):
        help = "{name} and + each stand for one whole level, and # for all the rest"
        raise InputError(f"{quoted(route.topic)} is not a topic filter", help)
    named = PLACEHOLDER.findall(route.topic)
    for path in (path for each in route.placeholders() for path in each.paths):
        if path.root and path.text not in named and not (path.root == ITEM and route.each):
            help = f"for a member of the payload, write {{/{path.text}}}"
            raise InputError(f"the topic has no level called {quoted(path.text)}", help)
