"""Which of a key's writers are still behind its value.

A reducer is any function, so this looks at what came of it. A write counts if some item of it is in the value. It is
gone if none is and the reason for that is plain. Otherwise it is in doubt, and its messages are only seen.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from langgraph.graph.message import REMOVE_ALL_MESSAGES

from audita_cert.adapters.langgraph.marks import Item, fingerprint, item, items, shape
from audita_cert.adapters.langgraph.origins import Behind, Origin, Write, behind_write, origin


def behind_value(source: Origin, value: object) -> Behind:
    return Behind.all(
        behind_write(one) if sure else behind_write(one).doubted() for one, sure in _surviving(source, value)
    )


def _surviving(source: Origin, value: object) -> Iterator[tuple[Write, bool]]:
    """Each write that is not gone, and whether it counts for sure."""
    writes, rule = source["writes"], source["rule"]
    if rule == "plain":
        unchanged = source["value"] in (None, fingerprint(value))
        yield from ((one, unchanged) for one in writes)
    elif rule in ("latest", "step") or (rule == "known" and not shape(value)):
        yield from ((one, True) for one in writes)
    elif shape(value):
        yield from _in_collection(source, value)
    else:  # Such as the largest of them, or the last.
        equal = [one for one in writes if one["whole"] == list(item(value))]
        yield from ((one, len(writes) == 1 or equal == [one]) for one in writes)


def _written(one: Write, value: object) -> list[Item]:
    parts = one["items"] if one["shape"] == shape(value) else [one["whole"]]
    return [Item(*part) for part in parts if part]


def _in_collection(source: Origin, value: object) -> Iterator[tuple[Write, bool]]:
    writes, held = source["writes"], items(value)
    written = [_written(one, value) for one in writes]
    copies, slots = Counter(each.mark for each in held), {each.slot for each in held}
    pairs = set(held)
    claims: dict[str, list[tuple[int, str]]] = defaultdict(list)
    removed: dict[str, int] = {}
    for n, parts in enumerate(written):
        for slot, mark in parts:
            if not mark:
                removed[slot] = n
            elif mark in copies and (not slot or Item(slot, mark) in pairs):
                claims[mark].append((n, slot))
    sure, present = set[int](), set[int]()
    for mark, claimants in claims.items():
        present.update(n for n, _ in claimants)
        # A chat message that is written again is still its first writer's. An entry of a dictionary is its last one's.
        owners = {slot: n for n, slot in (claimants if shape(value) == "dict" else reversed(claimants)) if slot}
        certain = [*owners.values(), *(n for n, slot in claimants if not slot)]
        if len(claimants) <= copies[mark]:
            sure.update(n for n, _ in claimants)
        elif len(certain) <= copies[mark]:
            sure.update(certain)
    # An item that nobody wrote may be what the reducer made of one that is missing.
    explained, cleared = copies.keys() <= claims.keys(), removed.get(REMOVE_ALL_MESSAGES, 0)
    for n, (one, parts) in enumerate(zip(writes, written, strict=True)):
        only_shapes = not parts or any(not mark for _, mark in parts)
        if n in sure or (only_shapes and n >= cleared):
            yield one, True
        elif n in present or not explained:
            yield one, False
        elif source["rule"] != "known" and n >= cleared:
            chat = shape(value) != "dict"
            if not all(chat and slot and (slot in slots or removed.get(slot, 0) > n) for slot, _ in parts):
                yield one, False


def writer_of(source: Origin, value: object, part: object) -> Write | None:
    """The write that put this chat message into the value."""
    slot, mark = item(part)
    found = (
        one
        for one in source["writes"]
        if any(each in (Item(slot, mark), Item("", mark)) for each in _written(one, value))
    )
    return next(found, None)


def kept(source: Origin, before: Any, update: Any, *, overwrites: bool) -> list[Any] | None:
    """What is left of a list after an update that only takes items out of it. None for any other update."""
    if shape(before) != "list" or source["rule"] not in ("known", "unknown"):
        return None
    held, given = items(before), items(update) if shape(update) == "list" else [item(update)]
    if any(each.mark and each not in held for each in given):
        return None
    removed = {slot for slot, mark in given if not mark}
    if not removed and not overwrites:
        return None
    everything = overwrites or REMOVE_ALL_MESSAGES in removed
    return [
        part
        for part, each in zip(before, held, strict=True)
        if each in given or not (everything or each.slot in removed)
    ]


def exported(source: Origin, value: object) -> Origin:
    """The origin of a value that crosses into another graph, where its key may take writes by another rule."""
    if source["rule"] == "plain":
        return source
    if not shape(value):
        return origin(value, behind_value(source, value))
    writes = [
        one if sure else one | {"cites": [], "saw": one["cites"] + one["saw"]}
        for one, sure in _surviving(source, value)
    ]
    return Origin(writes=writes, rule="plain", value=fingerprint(value), overwrites=False)
