"""Opening each file of an incident by what its mapping says, and putting its times on the one true clock."""

import fnmatch
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from audita_cert.common.files import read_text, require_size
from audita_cert.common.sizes import LOG
from audita_cert.importers.events import Event, MessageEvent, ReceiptEvent, ToleranceEvent, read_events
from audita_cert.importers.mapped.clock import in_true_order
from audita_cert.importers.mapped.entries import Contents, Entry, Warn
from audita_cert.importers.mapped.formats import Format, format_of, not_readable, sha256_of, whole_bag
from audita_cert.importers.mapped.tables import read_table
from audita_cert.importers.mapped.traffic import read_traffic
from audita_cert.importers.order import END_OF_TIME, in_order, tolerance_of
from audita_cert.mapping.routes import Route, Source, SourceMapping
from audita_check.duties.timing import Interval
from audita_check.errors import InputError, printable, quoted

FINEST = 1000
"""A time in microseconds, or finer, is taken as exact."""


@dataclass(eq=False)
class File:
    path: Path
    name: str
    format: Format
    source: Source
    sha256: str
    tolerance: int | None
    contents: Contents = field(default_factory=lambda: Contents([]))
    events: list[Event] = field(default_factory=list)
    """Of an event file, with their times corrected."""
    tick: int = 0
    """The finest that any of its times shows. A spreadsheet writes 10:00:02.000 as 10:00:02."""

    def when(self, entry: Entry) -> Interval:
        """A time that is given to the second was cut off, or in a table perhaps rounded."""
        time = entry.at.time + self.source.epoch + self.source.offset
        rounding = self.tick // 2 if self.format is Format.TABLE else 0
        earliest, latest = time - entry.early - rounding, time + entry.at.repeat + self.tick
        return self.around(earliest, latest)

    def around(self, earliest: int, latest: int) -> Interval:
        return Interval(max(0, earliest - (self.tolerance or 0)), latest + (self.tolerance or 0))

    def ends(self) -> tuple[Interval, Interval] | None:
        """When its first and its last entry were."""
        if entries := self.contents.entries:
            return self.when(entries[0]), self.when(entries[-1])
        times = [event.time for event in self.events if isinstance(event, MessageEvent | ReceiptEvent)]
        return (self.around(min(times), min(times)), self.around(max(times), max(times))) if times else None


def open_files(paths: Sequence[Path], mapping: SourceMapping, warn: Warn) -> list[File]:
    paths, files = [whole_bag(path) for path in paths], list[File]()
    short = [path.resolve().name for path in paths]
    for path, name in zip(paths, short, strict=True):
        if not path.is_dir() and path.exists() and not path.is_file():
            raise InputError("this is a pipe or a device, and has no digest to cite", "save it to a file", str(path))
        if (format := format_of(path)) is None:
            raise not_readable(path)
        if format not in (Format.MCAP, Format.BAG):  # Those are read piece by piece.
            require_size(path, LOG)
        source = _source_of(path, format, mapping)
        name = printable(name if short.count(name) == 1 else str(path))[-120:]
        file = File(path, name, format, source, sha256_of(path), source.tolerance)
        for other in (other for other in files if other.sha256 == file.sha256):
            raise InputError(f"the file is the same as {other.name}", "give it once", str(path))
        _read(file, mapping.routes_for(source, table=format is Format.TABLE), warn)
        files.append(file)
    for file in (file for file in files if file.tolerance is None and len(files) > 1):
        how = 'add a line {"tolerance": "0.1 s"}' if file.events else 'add tolerance = "0.1 s" under its [[source]]'
        help = f'{how}, with the most by which it may be wrong; "0 s" says that it shares one clock with the others'
        raise InputError("there are several files, and nothing says how true this one's clock is", help, str(file.path))
    return files


def _source_of(path: Path, format: Format, mapping: SourceMapping) -> Source:
    """The first whose `files` names it, or else the one that names none."""
    names = path.resolve().name.casefold(), path.as_posix().casefold()
    for source in mapping.sources:
        patterns = [pattern.casefold() for pattern in source.files]
        if any(name == pattern or fnmatch.fnmatchcase(name, pattern) for name in names for pattern in patterns):
            return source
    others = [source for source in mapping.sources if not source.files]
    if format is Format.JSON:  # A source with routes describes another kind of file, and another clock.
        return next((each for each in others if all(route.source is not each for route in mapping.routes)), Source())
    if others:
        return others[0]
    known = ", ".join(quoted(pattern) for source in mapping.sources for pattern in source.files)
    raise InputError("no source of the mapping is for this file", f"add it to one's `files`, now {known}", str(path))


def _read(file: File, routes: Sequence[Route], warn: Warn) -> None:
    path, name, source = file.path, file.name, file.source
    if file.format is Format.JSON:
        _read_events(file)
        return
    if not routes:
        raise InputError(f"this is {file.format.value}, and no route is for it", "add a [[route]]", str(path))
    if file.format is Format.TABLE:
        contents = read_table(path, name, source, routes, warn)
    elif file.format is Format.TRAFFIC:
        contents = read_traffic(path, name, source, warn)
    else:
        from audita_cert.importers.mapped.bags import read_bag

        contents = read_bag(path, name, lambda topic: any(r.levels(topic) is not None for r in routes), warn)
    for entry in contents.entries:
        if not 0 <= entry.at.time + source.epoch + source.offset < END_OF_TIME or entry.at.time >= END_OF_TIME:
            raise InputError("the time is not between 1970 and 2250", "check the year, and the unit", entry.place)
    if not contents.entries and None in (source.start, source.end):
        help = "if nothing happened, say for which time, with `start` and `end` under [source]"
        raise InputError("the file holds no message", help, str(path))
    for entry in [entry for entry in contents.entries if entry.at.repeat][:1]:
        warn(f"{entry.place} is in the hour that came twice as summer time ended, so it may be in either")
    file.contents = replace(contents, entries=in_true_order(contents.entries, source, warn))
    tick = min((entry.at.tick for entry in contents.entries), default=0)
    file.tick = tick if tick > FINEST else 0


def _read_events(file: File) -> None:
    events = list(read_events(read_text(file.path, LOG), str(file.path)))
    if any(isinstance(event, ToleranceEvent) for event in events):
        file.tolerance = max(tolerance_of(events), file.tolerance or 0)
    in_order(events, file.tolerance or 0)
    file.events = list(_corrected(events, file.source.offset))


def _corrected(events: Sequence[Event], offset: int) -> Iterator[Event]:
    for event in events:
        yield replace(event, time=event.time + offset) if isinstance(event, MessageEvent | ReceiptEvent) else event
