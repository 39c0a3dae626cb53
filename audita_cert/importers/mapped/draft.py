"""A first mapping for a file, from what the file holds. It says where a person must decide."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from audita_cert.common.spelling import closest
from audita_cert.importers.mapped.formats import Format
from audita_cert.importers.mapped.tables import Table, load_table
from audita_cert.importers.mapped.traffic import read_traffic
from audita_cert.mapping.reading import FORMAT
from audita_cert.mapping.routes import Source
from audita_cert.mapping.times import Style, read_time
from audita_cert.mapping.values import Cell, as_number, as_truth, column_key
from audita_check.errors import InputError, printable
from audita_check.registry.declarations import Registry

SAMPLES, MOST_FIELDS, MOST_ROUTES = 50, 16, 30
_TIMES = ("timestamp", "time", "stamp", "header/stamp")
_COUNTERS = ("headerId", "seq", "sequence", "counter")
_DAY_FIRST = tuple(f"%d{mark}%m{mark}{year} %H:%M:%S" for mark in "/-." for year in ("%Y", "%y"))
_MONTH_FIRST = tuple(f"%m/%d/{year} {time}" for year in ("%Y", "%y") for time in ("%H:%M:%S", "%I:%M:%S %p"))


class Sketch(NamedTuple):
    """One route."""

    kind: str
    keys: dict[str, str]
    """Each with its value in TOML."""
    fields: dict[str, tuple[str, str]]
    """Each with its template and its type."""


def draft_mapping(path: Path, format: Format, registry: Registry | None) -> list[str]:
    """Its lines. With a registry, kinds and fields take the nearest of its names."""
    settings, sketches = _from_table(path) if format is Format.TABLE else ([], _from_topics(path, format))
    lines = [f"# A draft for {printable(path.name)}, which is {format.value}.", f"format = {_toml(FORMAT)}", ""]
    if any("/headerId" in sketch.keys.get("counter", "") for sketch in sketches):
        lines.insert(
            1, "# It looks like VDA 5050, for which `audita init vda5050` writes a whole mapping and a registry."
        )
    lines += ["[source]", '# custodian = "who kept the file"', *settings]
    lines += ['# tolerance = "0.1 s"  # How wrong its clock may be. With several files, each must say.']
    routes, declarations, roles = list[str](), list[str](), dict[str, None]()
    for sketch in sketches[:MOST_ROUTES]:
        kind = (closest(sketch.kind, registry.kinds) if registry else None) or sketch.kind
        declared = registry.kinds.get(kind) if registry else None
        role = declared.by[0] if declared and declared.by else "device"
        roles[role] = None
        fields = {name: _toml(template) for name, (template, _) in sketch.fields.items()}
        if declared:
            fields = {name: fields.get(closest(name, fields) or "", "{ optional = true }") for name in declared.fields}
        else:
            typed = ", ".join(f"{name}: {type}" for name, (_, type) in sketch.fields.items())
            declarations.append(f"#   message {kind} by device {{ {typed} }}")
        routes += ["", "[[route]]", *(f"{key} = {value}" for key, value in sketch.keys.items())]
        routes += [f"kind = {_toml(kind)}", f"author = {_toml(role)}", "# to = []"]
        routes += [f"fields.{_toml(name) if not name.isascii() else name} = {value}" for name, value in fields.items()]
    lines += ["", "# Name the real parties here, and in each route's `author` and `to`.", "[principals]"]
    lines += [*(f"{_toml(role)} = {_toml(role)}" for role in roles), *routes]
    if declarations:
        lines += ["", "# A registry would need:", "#   roles device", *declarations]
    return lines


def _toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _name(text: str, taken: Any = ()) -> str:
    """As the duty language can spell it."""
    name = re.sub(r"\W+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", text)).strip("_").lower()[:40]
    name = name if name[:1].isalpha() and name != "list" else f"m_{name}"
    return _name(f"{name[:30]}_{len(taken)}") if name in taken else name


def _from_topics(path: Path, format: Format) -> list[Sketch]:
    """Topics that differ only between their first and last level, as a robot's name does, share a route."""
    if format is Format.TRAFFIC:
        contents = read_traffic(path, path.name, Source(style=Style(zone=UTC)), lambda _: None)
    else:
        from audita_cert.importers.mapped.bags import read_bag

        contents = read_bag(path, path.name, None, lambda _: None)
    topics: dict[tuple[int, str, str], dict[str, None]] = defaultdict(dict)
    payloads: dict[tuple[int, str, str], list[Any]] = defaultdict(list)
    for entry in contents.entries:
        if entry.topic and not re.search("[{}+#]", entry.topic):
            levels = entry.topic.split("/")
            topics[shape := (len(levels), levels[0], levels[-1])][entry.topic] = None
            payloads[shape] += [contents.decode(entry.raw)] if len(payloads[shape]) < SAMPLES else []
    sketches: dict[str, Sketch] = {}
    for shape, names in topics.items():
        columns = enumerate(zip(*(name.split("/") for name in names), strict=True), 1)
        keys = {"topic": _toml("/".join(its[0] if len(set(its)) == 1 else f"{{level{n}}}" for n, its in columns))}
        leaves = {pointer: type for each in payloads[shape] for pointer, type in _leaves(each, "")}
        for key, known in (("time", _TIMES), ("counter", _COUNTERS)):
            for pointer in [f"/{each}" for each in known if f"/{each}" in leaves][:1]:
                keys[key] = _toml(f"{{{pointer}}}")
                del leaves[pointer]
        fields: dict[str, tuple[str, str]] = {}
        for pointer in sorted(leaves, key=lambda pointer: ("*" in pointer, pointer.count("/")))[:MOST_FIELDS]:
            fields[_name(pointer.replace("*", "") or "value", fields)] = f"{{{pointer}}}", leaves[pointer]
        kind = _name(shape[2], sketches)
        sketches[kind] = Sketch(kind, keys, fields)
    return list(sketches.values())


def _leaves(value: Any, pointer: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and "sec" in value and len(value) == 2:
        yield pointer, "time"
    elif isinstance(value, dict) and pointer.count("/") < 5:
        for key in (key for key in value if not re.search("[{}|]", key)):
            yield from _leaves(value[key], f"{pointer}/{key.replace('~', '~0').replace('/', '~1')}")
    elif isinstance(value, list) and "*" not in pointer:
        items = (leaf for item in value[:1] for leaf in _leaves(item, f"{pointer}/*"))
        yield from ((each, f"list of {type}") for each, type in items if type in ("text", "number"))
    elif isinstance(value, str | int | Decimal):
        yield pointer, "text" if isinstance(value, str) else "bool" if isinstance(value, bool) else "number"


def _from_table(path: Path) -> tuple[list[str], list[Sketch]]:
    settings = []
    try:
        table = load_table(path, "", ())
    except InputError as error:
        if "code page" not in error.message:
            raise
        table = load_table(path, "latin-1", ())
        settings.append(
            '# encoding = "cp1252"  # NEEDED: the file is not UTF-8. This is the code page of Western Europe.'
        )
    headings = [each for each in dict.fromkeys(table.headings) if each and not re.search("[{}]", each)]
    cells = {each: [row[key] for _, row in table.rows if (key := column_key(each)) in row] for each in headings}
    timed = _time_settings(table, headings, settings)
    types = {each: _type(cells[each]) for each in headings if each not in timed}
    values = {each: dict.fromkeys(cells[each]) for each in types if types[each] == "text"}
    few = [each for each in values if 1 < len(values[each]) <= MOST_ROUTES and len(cells[each]) > len(table.rows) / 2]
    named = [each for each in few if re.search("event|kind|type|alarm|mess|meld|tag|text", each, re.I)]
    sorting = next(iter(named or few), None)
    sketches: dict[str, Sketch] = {}
    for value in values[sorting] if sorting else [None]:
        rows = [row for _, row in table.rows if not sorting or row.get(column_key(sorting)) == value]
        fields: dict[str, tuple[str, str]] = {}
        for each in (each for each in types if each != sorting and any(column_key(each) in row for row in rows)):
            fields[_name(each, fields)] = f"{{{each}}}", types[each]
        keys = {"when": f"{{ {_toml(f'{{{sorting}}}')} = {_toml(value)} }}"} if value else {}
        kind = _name(value or "row", sketches)
        sketches[kind] = Sketch(kind, keys, dict([*fields.items()][:MOST_FIELDS]))
    return settings, list(sketches.values())


def _type(cells: Sequence[Cell]) -> str:
    for type, read in (("number", as_number), ("bool", as_truth)):
        with suppress(InputError):
            # Whatever its mark, it is a number.
            if [read(cell.replace(",", "").replace(".", "")) for cell in cells[:SAMPLES]]:
                return type
    return "text"


def _time_settings(table: Table, headings: Sequence[str], settings: list[str]) -> Sequence[str]:
    """Add the lines on time to `settings`, and return the columns that hold it. What the file leaves open stays so."""
    rows = [row for _, row in table.rows if len(row) > 1]
    rows = rows[:: max(1, len(rows) // SAMPLES)]
    for columns in [*([each] for each in headings), *map(list, pairwise(headings))]:
        keys = list(map(column_key, columns))
        texts = [Cell(" ".join(row[key] for key in keys)) for row in rows if all(key in row for key in keys)]
        formats = [each for each in ("", *_DAY_FIRST, *_MONTH_FIRST) if _reads(texts, Style(each, UTC))]
        if formats and len(texts) > len(rows) / 2:
            settings.append(f"time = {_toml(' '.join(f'{{{each}}}' for each in columns))}")
            if formats[0]:
                doubt = "  # NEEDED: this or the other. The file does not show whether the day comes first."
                settings += [f"# time_format = {_toml(each)}{doubt}" for each in formats] * (len(formats) > 1)
                settings += [f"time_format = {_toml(formats[0])}"] * (len(formats) == 1)
            if not _reads(texts, Style(formats[0])):
                settings.append('# zone = "Europe/Berlin"  # NEEDED: these are local times. Say where the clock was.')
            return columns
    settings += ['# time = "{Date} {Time}"  # NEEDED: no column plainly holds the time.', '# time_format = "s"']
    return []


def _reads(texts: Sequence[str], style: Style) -> bool:
    with suppress(InputError):
        return bool([read_time(text, style) for text in texts])
    return False
