"""What `audita import` does with the files that it is given: import one, merge several, or draft a mapping."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from audita_cert.common.files import require_size
from audita_cert.common.memory import seldom_collecting
from audita_cert.common.sizes import TYPED
from audita_cert.importers.file import compiled, import_file
from audita_cert.importers.mapped.draft import draft_mapping
from audita_cert.importers.mapped.formats import Format, format_of, not_readable, whole_bag
from audita_cert.importers.mapped.merge import import_sources
from audita_cert.importers.writer import Imported
from audita_cert.mapping.reading import read_mapping
from audita_cert.mapping.routes import SourceMapping
from audita_check.errors import InputError
from audita_check.registry.declarations import read_registry


class Drafted(NamedTuple):
    """A file that cannot be imported without a mapping."""

    file: Path
    format: str
    mapping: list[str]


@seldom_collecting()
def import_or_draft(
    files: Sequence[Path],
    out: Path | None,
    duties: Path | None,
    mapping: Path | None,
    complaint: str | None,
    warn: Callable[[str], None],
) -> Imported | Drafted:
    if duties is not None:  # It is compiled only once the log is read, which may take long.
        require_size(duties, TYPED)
    merging = mapping is not None or len(files) > 1
    if complaint is not None and merging:
        raise InputError("--complaint is for one trace, which needs no mapping", "leave out the one or the other")
    if mapping is None and complaint is None:
        for file in map(whole_bag, files):
            # A pipe can be read only once, and the reader of event files knows best what is wrong with one.
            plain = (file.is_file() or file.is_dir()) and file.suffix not in (".duty", ".toml")
            format = format_of(file) if plain else None
            if format is None and file.is_dir():
                raise not_readable(file)
            if format not in (None, Format.JSON) and not (format is Format.TABLE and ".json" in file.suffix):
                registry = read_registry(compiled(duties)) if duties else None
                return Drafted(file, format.value, draft_mapping(file, format, registry))
    if out is None:
        raise InputError("nothing says where to write the record", "add --out with the name of a new file")
    if not merging:
        return import_file(files[0], out, duties, complaint)
    if duties is None:
        raise InputError("these files need a registry", "add --registry with its .duty file")
    return import_sources(
        files, read_mapping(mapping) if mapping else SourceMapping.empty(), compiled(duties), out, warn
    )
