"""A table's letter case means nothing, and a duty's does. So a cell is spelled as the other evidence spells it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from audita_cert.mapping.facts import Said
from audita_cert.mapping.values import Cell, folded
from audita_check.registry.declarations import Registry


def respell(messages: Sequence[Said], registry: Registry, others: Iterable[Any]) -> None:
    """Otherwise a halt of zone "a" would not answer an alarm in zone "A". `others` holds texts from elsewhere."""
    if not any(isinstance(value, Cell) for said in messages for value in said.fields.values()):
        return
    tables = [list(row.values()) for table in registry.tables.values() for row in table.rows]
    plain = [value for said in messages for value in said.fields.values() if not isinstance(value, Cell)]
    known = dict.fromkeys([*_constants(registry.core), *_texts([tables, list(others), plain])])
    spelled = {folded(text): text for text in reversed(known)}
    for said in messages:
        for name, value in said.fields.items():
            if isinstance(value, Cell):
                said.fields[name] = str(value) if value in known else spelled.setdefault(folded(value), str(value))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)


def _constants(core: Any) -> Iterator[str]:
    match core:
        case ["text", str(text)]:
            yield text
        case list() | dict():
            for part in core.values() if isinstance(core, dict) else core:
                yield from _constants(part)
