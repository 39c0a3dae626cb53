"""The reader of tables, as alarm systems, historians and spreadsheets export them."""

import csv
import io
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import webencodings

from audita_cert.common.files import read_bytes
from audita_cert.common.progress import steps
from audita_cert.common.spelling import suggest
from audita_cert.importers.mapped.entries import Contents, Entry, Warn
from audita_cert.mapping.fields import template_of
from audita_cert.mapping.reading import located
from audita_cert.mapping.routes import Route, Source
from audita_cert.mapping.templates import Placeholder, View, placeholders
from audita_cert.mapping.times import Reading, Style, read_time
from audita_cert.mapping.values import Absent, Cell, Row, Unreadable, column_key, decimal_marks, decode_payload
from audita_check.errors import InputError, quoted

SEPARATORS = ",;\t|"
TITLE_LINES = 200
TIME_COLUMNS = ("timestamp", "datetime", "tst", "time")


class Table(NamedTuple):
    headings: list[str]
    separator: str
    rows: list[tuple[int, Row]]
    """With the line on which each starts."""


def read_table(path: Path, name: str, source: Source, routes: Sequence[Route], warn: Warn) -> Contents:
    by_topic = any(route.topic not in ("", "#") for route in routes)
    topic = source.topic or "{topic}" * by_topic
    read = [*placeholders([source.time, topic]), *(each for route in routes for each in route.placeholders())]
    wanted = {path.column for each in read for path in each.paths}
    table = load_table(path, source.encoding, wanted)
    columns = {column_key(heading): heading for heading in table.headings}
    whole_payloads = by_topic and "payload" in columns and "payload" not in wanted
    styles = {} if whole_payloads else {route.time or source.time: route.style for route in routes}
    main = source.time if source.time in styles or not styles else next(iter(styles))
    styles.setdefault(main, source.style)
    templates = {clock: clock or _time_column(columns, path) for clock in styles}
    needed = [*placeholders([*templates.values(), topic]), *([] if whole_payloads else _needed(routes))]
    _check_columns(needed, table.headings, path)
    _set_decimal_mark(table, wanted - {each.paths[0].column for each in placeholders([*templates.values()])}, source)
    entries = []
    for line, row in steps("Reading rows", table.rows):
        with located(f"{path}:{line}"):
            times = _times(row, templates, styles, len(columns))
            if not times:
                warn(f"{name}:{line} has no time and is mostly empty, so it is passed over")
                continue
            about = str(View({}, row).text(topic)) if topic else ""
        payload = decode_payload(str(row.get("payload", ""))) if whole_payloads else row
        # The row's own time comes first, and only that shows whether the file is in order.
        for clock in sorted(times, key=lambda clock: clock != main):
            entries.append(Entry(f"{name}:{line}", about, payload, times[clock], None if whole_payloads else clock))
    return Contents(entries, in_order=False)


def _times(row: Row, templates: dict[str, str], styles: dict[str, Style], width: int) -> dict[str, Reading]:
    """No time at all is an error, except in a line of units, a note or a total."""
    times, view, sparse = {}, View({}, row), len(row) <= max(1, width // 2)
    for clock, template in templates.items():
        try:
            times[clock] = read_time(view.value(template), styles[clock])
        except Absent:
            continue
        except Unreadable:
            if not (sparse and (len(row) == 1 or not any(map(str.isdigit, view.text(template)[:4])))):
                raise
    if not (times or sparse):
        raise InputError("the row has no time", "fill it in, or remove the row if it is no event")
    return times


def _time_column(columns: dict[str, str], path: Path) -> str:
    if "date" in columns and "time" in columns:
        return "{date} {time}"
    if column := next((each for each in TIME_COLUMNS if each in columns), None):
        return f"{{{column}}}"
    help = f'name it under [source], as in time = "{{Date}} {{Time}}"; the columns are {_listed(columns.values())}'
    raise InputError("nothing says which column holds the time", help, str(path))


def _listed(headings: Collection[str]) -> str:
    return ", ".join(map(quoted, headings))


def _needed(routes: Sequence[Route]) -> Iterator[Placeholder]:
    """All that the routes read, apart from levels of the topic and from what may be left out."""
    for route in routes:
        specs = [*route.when.items(), *((template_of(spec), spec) for spec in route.fields.values())]
        lenient = {"default", "optional", "present"}
        strict = [template for template, spec in specs if not (isinstance(spec, dict) and lenient & spec.keys())]
        read = placeholders([route.author, route.key, route.acknowledges, *route.to, *route.cites, *strict])
        yield from (each for each in read if f"{{{each.text}}}" not in route.topic)


def _check_columns(needed: Sequence[Placeholder], headings: Sequence[str], path: Path) -> None:
    counts = Counter(map(column_key, headings))
    for each in needed:
        name, found = each.text.removeprefix("/"), max(counts[its.column] for its in each.paths)
        if found > 1:
            raise InputError(f"two columns are called {quoted(name)}", "rename one of them", str(path))
        if not found:
            raise InputError(f"the table has no column {quoted(name)}", suggest(name, headings, "columns"), str(path))


def _set_decimal_mark(table: Table, columns: Collection[str], source: Source) -> None:
    """A column's own cells show it, or else those of the others. Commas between cells leave only the point."""
    cells = {column: [row[column] for _, row in table.rows if column in row] for column in columns}
    shown = {column: decimal_marks(set(its)) for column, its in cells.items()}
    for column, its in cells.items():
        marks = shown[column] or set().union(*shown.values())
        mark = source.decimal or (min(marks) if len(marks) == 1 else None)
        for cell in its:
            cell.decimal = mark or ("." if table.separator == "," and "," not in cell and not marks else None)


def load_table(path: Path, encoding: str, wanted: Collection[str]) -> Table:
    lines = io.StringIO(_text(path, encoding), newline=None).readlines()
    start, separator, headings = _header(lines[:TITLE_LINES], wanted, path)
    keys, rows = list(map(column_key, headings)), []
    reader = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True, strict=True)
    line = start + 2
    try:
        for cells in reader:
            cells = [_cleaned(cell) for cell in cells]
            if any(cells[len(keys) :]):
                help = f"put a cell that holds {quoted(separator)} in double quotes"
                raise InputError("the row has more cells than the header", help, f"{path}:{line}")
            is_header = all(column_key(cell) == key for cell, key in zip(cells, keys, strict=False))
            if any(cells) and not is_header and not lines[line - 1].startswith("# "):
                rows.append((line, Row((key, Cell(cell)) for key, cell in zip(keys, cells, strict=False) if cell)))
            line = start + 2 + reader.line_num
    except csv.Error as error:
        help = "close the quotes, and double any quote inside a cell"
        raise InputError(f"the row is not CSV: {error}", help, f"{path}:{line}") from None
    return Table(headings, separator, rows)


def _cleaned(cell: str) -> str:
    """A spreadsheet is told to keep 007 as text by ="007"."""
    cell = cell.replace("\0", "").strip().strip("\ufeff\x1a\u200b")
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def _text(path: Path, encoding: str) -> str:
    data = read_bytes(path)
    try:
        with suppress(*[UnicodeDecodeError] * bool(encoding)):  # A file that was saved again is UTF-8 by now.
            text: str = webencodings.decode(data, "utf-8", errors="strict")[0]
            return text
        return data.decode(encoding)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        cause = (
            f"is not in the code page {quoted(encoding)}" if encoding else "is not UTF-8, and no code page is declared"
        )
        help = 'name its code page under [source], as in encoding = "cp1252" for Western Europe, or save it as UTF-8'
        raise InputError(f"the table {cause}", help, f"{path}:{line}") from None


def _header(lines: Sequence[str], wanted: Collection[str], path: Path) -> tuple[int, str, list[str]]:
    """The first line with the most of the wanted headings, or failing that the first as full as the rows under it."""
    best: tuple[tuple[int, int], int, str, list[str]] | None = None
    for separator in SEPARATORS:
        rows = [_cells(line, separator) for line in lines]
        widths = Counter(len(cells) for cells in rows if any(cells))
        for index, cells in enumerate(rows):
            names = [cell for cell in cells if any(map(str.isalpha, cell)) and not cell[0].isdigit()]
            if len(names) > 1:
                score = len(set(map(column_key, names)) & set(wanted)), len(names) * widths[len(cells)]
                if best is None or score > best[0]:
                    best = score, index, separator, cells
    if best is None:
        raise InputError("the table has no header", "start it with a line that names each column", str(path))
    return best[1:]


def _cells(line: str, separator: str) -> list[str]:
    with suppress(csv.Error):
        cells = next(csv.reader([line.lstrip("#")], delimiter=separator, skipinitialspace=True), [])
        return [_cleaned(cell) for cell in cells]
    return []
