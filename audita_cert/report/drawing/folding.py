"""Boxes into rows, with the harm in the last. A graph that would not fit a page is folded until it does."""

from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from itertools import groupby
from typing import NamedTuple

from audita_cert.report.drawing.graph import BREACH, CULPABLE, Arrow, Box
from audita_cert.report.text import LABEL, counted, fitted, tally

ROWS, COLUMNS = 7, 4
NAMED = 6
"""The table names each thing in a box that holds no more than these."""
_NOUNS = {
    "omitted": ("omission", "omissions"),
    "assumed": ("assumed reply", "assumed replies"),
    "state": ("condition", "conditions"),
    "folded": ("item", "items"),
}


class Folded(NamedTuple):
    rows: list[list[Box]]
    arrows: list[Arrow]


def fold(boxes: list[Box], arrows: list[Arrow]) -> Folded:
    """Every arrow is kept, unless both of its ends are folded into one box."""
    home: dict[Box, Box] = {}
    rows: list[list[Box]] = []
    for band in _bands(_layers(boxes, arrows)):
        rows.append([])
        for group in _groups(band[0]) if len(band) == 1 else [[box for layer in band for box in layer]]:
            rows[-1].append(group[0] if len(group) == 1 else _merged(group))
            home |= dict.fromkeys(group, rows[-1][-1])
    moved = dict.fromkeys((home[source], home[target], style) for source, target, style in arrows)
    return Folded(rows, [arrow for arrow in moved if arrow[0] is not arrow[1]])


def _layers(boxes: list[Box], arrows: list[Arrow]) -> list[list[Box]]:
    """Each box stands just above the highest that it leads to. One with no arrows stands beside its kind."""
    targets: dict[Box, list[Box]] = {box: [] for box in boxes}
    for source, target, _ in arrows:
        targets[source].append(target)
    height: dict[Box, int] = {}
    for box in TopologicalSorter(targets).static_order():
        height[box] = 0 if box.sort == "harm" else 1 + max((height[each] for each in targets[box]), default=0)
    linked = {box for source, target, _ in arrows for box in (source, target)}
    beside = {box.kind: height[box] for box in boxes if box in linked and box.kind}
    layers = defaultdict(list)
    for box in boxes:
        layers[height[box] if box in linked else beside.get(box.kind, height[box])].append(box)
    return [layers[each] for each in sorted(layers, reverse=True)]


def _bands(layers: list[list[Box]]) -> list[list[list[Box]]]:
    """Keep the layers that matter most, as long as they fit. Each run of layers between them becomes one band."""
    last = len(layers) - 1
    kept = {last}
    for at in sorted(range(last), key=lambda at: (at != last - 1, min(box.rank for box in layers[at]), -at)):
        trial = kept | {at}
        runs = sum(each > 0 and each - 1 not in trial for each in trial)
        if len(trial) + runs <= ROWS or len(layers) <= ROWS:
            kept = trial
    bands = groupby(range(len(layers)), lambda at: at if at in kept else None)
    return [[layers[at] for at in band] for _, band in bands]


def _groups(layer: list[Box]) -> list[list[Box]]:
    """Alike boxes go together, and then the least important, until the row fits. Room to spare goes to faults."""
    if len(layer) <= COLUMNS:
        return [[box] for box in layer]
    alike = defaultdict(list)
    for box in layer:
        alike[box.sort, box.kind, box.fault].append(box)
    groups = sorted(alike.values(), key=lambda group: min(box.rank for box in group))
    if len(groups) > COLUMNS:
        return [*groups[: COLUMNS - 1], [box for group in groups[COLUMNS - 1 :] for box in group]]
    spare, row = COLUMNS - len(groups), []
    for group in groups:
        alone = min(spare, len(group) - 1) if group[0].fault else 0
        row += [*([box] for box in group[:alone]), group[alone:]]
        spare -= alone
    return row


def _merged(group: list[Box]) -> Box:
    """A box is marked only with what is true of all that it holds."""
    sorts, kinds, faults = ({getattr(box, part) for box in group} for part in ("sort", "kind", "fault"))
    sort = sorts.pop() if len(sorts) == 1 else "folded"
    things = counted(len(group), *_NOUNS.get(sort, ("message", "messages")))
    authors = frozenset(author for box in group for author in box.authors)
    parties = f"of {counted(len(authors), 'party', 'parties')}" if authors else ""
    lines = [things, f"of {counted(len(kinds), 'kind')}" if len(kinds) > 1 else fitted(group[0].kind, LABEL), parties]
    which = tally(box.kind for box in group if box.kind)
    text = f"Folded: {things} {parties}".strip() + (f" ({which})." if which else ".")
    marks = Counter(mark for box in group for mark in box.marks)
    whole = [mark for mark, count in marks.items() if count == len(group)]
    causal = sum(box.causal for box in group)
    breaches = sum(box.fault in (CULPABLE, BREACH) for box in group) if len(faults) > 1 else 0
    cut = sum(box.sort == "cut" for box in group)
    parts = {"in breach": breaches, "cut": cut, "in a cause": causal}
    some = [f"{count:,} {what}" for what, count in parts.items() if count and (count < len(group) or not whole)]
    notes = [box.text for box in group] if len(group) <= NAMED else []
    fault = faults.pop() if len(faults) == 1 else ""
    return Box(sort, lines if which else lines[:1], text, "", authors, fault, whole + some, notes, len(group))
