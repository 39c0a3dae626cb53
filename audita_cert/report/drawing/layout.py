"""Where the boxes and arrows of the causal graph are drawn, in whole pixels."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import pairwise
from typing import NamedTuple

from audita_cert.report.drawing.folding import Folded, fold
from audita_cert.report.drawing.graph import Box, Graph
from audita_cert.report.facts import Facts
from audita_check.output.wording import listed

PAGE, WIDTH, HEIGHT, GAP, STEP, MARGIN = 800, 176, 88, 18, 132, 14
VERBS = {
    "leads": "leads to",
    "opposes": "works against",
    "would-lead": "would have led to",
    "would-oppose": "would have worked against",
    "linked": "leads to",
    "seen": "may have led to",
    "cut": "is cited, but cut off from",
}
BASES = {
    "linked": ", by a link that the rules declare and by no citation",
    "seen": ", but was only seen, and not cited",
}

Slot = Hashable
"""A box, or the place where the long arrows of one style to one box pass through a row."""


class Placed(NamedTuple):
    number: int
    box: Box
    x: int
    y: int
    arrows: str
    """Where its arrows go, in words."""


class Line(NamedTuple):
    path: str
    style: str
    ends: bool


class Drawing(NamedTuple):
    width: int
    height: int
    boxes: list[Placed]
    lines: list[Line]
    folded: int
    """The things that share a box."""
    total: int


def draw(facts: Facts) -> Drawing:
    graph = Graph(facts)
    folded = fold(list(graph.boxes.values()), list(graph.arrows))
    rows, links = _slots(folded)
    width = max(PAGE, *(sum(_width(slot) + GAP for slot in row) + MARGIN for row in rows))
    centre = _centres(rows, links, width)
    left = min(x - _width(slot) // 2 for slot, x in centre.items()) - MARGIN
    centre = {slot: x - left for slot, x in centre.items()}
    width = max(x + _width(slot) // 2 for slot, x in centre.items()) + MARGIN
    top = {slot: MARGIN + STEP * number for number, row in enumerate(rows) for slot in row}
    boxes = [slot for row in rows for slot in row if isinstance(slot, Box)]
    numbers = {box: number for number, box in enumerate(boxes, 1)}
    placed = [
        Placed(numbers[box], box, centre[box] - WIDTH // 2, top[box], _in_words(box, folded, numbers)) for box in boxes
    ]
    height = STEP * (len(rows) - 1) + HEIGHT + 2 * MARGIN
    shared = sum(box.count for box in boxes if box.count > 1)
    return Drawing(width, height, placed, _lines(links, centre, top), shared, len(graph.boxes))


def _width(slot: Slot) -> int:
    return WIDTH if isinstance(slot, Box) else 0


def _slots(folded: Folded) -> tuple[list[list[Slot]], list[tuple[Slot, Slot, str]]]:
    rows: list[list[Slot]] = [list(row) for row in folded.rows]
    row_of = {box: number for number, row in enumerate(folded.rows) for box in row}
    links: dict[tuple[Slot, Slot, str], None] = {}
    for source, target, style in folded.arrows:
        route: list[Slot] = [source]
        for number in range(row_of[source] + 1, row_of[target]):
            route.append(passage := (target, style, number))
            if passage not in rows[number]:
                rows[number].append(passage)
        links |= dict.fromkeys((above, below, style) for above, below in pairwise([*route, target]))
    return rows, list(links)


def _centres(rows: list[list[Slot]], links: list[tuple[Slot, Slot, str]], width: int) -> dict[Slot, int]:
    """From the harm upwards, put each slot as nearly as there is room above what it leads to. Sorts each row."""
    centre: dict[Slot, int] = {}
    for row in reversed(rows):
        wish = {}
        for slot in row:
            below = [centre[target] for source, target, _ in links if source == slot]
            wish[slot] = sum(below) // len(below) if below else width // 2 if len(row) == 1 else width
        row.sort(key=wish.__getitem__)
        offsets = [0]
        for left, right in pairwise(row):
            offsets.append(offsets[-1] + (_width(left) + _width(right)) // 2 + GAP)
        # Neighbours that would overlap move as one block, to the mean of what its members wish.
        blocks: list[list[int]] = []
        for slot, offset in zip(row, offsets, strict=True):
            blocks.append([wish[slot] - offset])
            while len(blocks) > 1 and _mean(blocks[-2]) > _mean(blocks[-1]):
                blocks[-2:] = [blocks[-2] + blocks[-1]]
        least, most = MARGIN + _width(row[0]) // 2, width - MARGIN - _width(row[-1]) // 2 - offsets[-1]
        shifts = [min(max(_mean(block), least), most) for block in blocks for _ in block]
        centre |= {slot: shift + offset for slot, shift, offset in zip(row, shifts, offsets, strict=True)}
    return centre


def _mean(values: list[int]) -> int:
    return sum(values) // len(values)


def _lines(links: list[tuple[Slot, Slot, str]], centre: dict[Slot, int], top: dict[Slot, int]) -> list[Line]:
    ports: dict[tuple[Slot, int], list[tuple[Slot, Slot, str]]] = defaultdict(list)
    for end in (0, 1):
        for link in sorted(links, key=lambda link: centre[link[1 - end]]):
            ports[link[end], end].append(link)

    def port(link: tuple[Slot, Slot, str], end: int) -> int:
        sharing = ports[link[end], end]
        pitch = min(30, _width(link[end]) // (len(sharing) + 1))
        return centre[link[end]] + pitch * (2 * sharing.index(link) + 1 - len(sharing)) // 2

    lines = []
    for link in links:
        source, target, style = link
        x, y, to, ends = port(link, 0), top[source] + HEIGHT, port(link, 1), isinstance(target, Box)
        bend = y + (STEP - HEIGHT - 12) // 2
        last = top[target] - 3 if ends else top[target] + HEIGHT
        lines.append(Line(f"M{x} {y}C{x} {bend} {to} {bend} {to} {top[target] - 12}V{last}", style, ends))
    return lines


def _in_words(box: Box, folded: Folded, numbers: dict[Box, int]) -> str:
    sentences = []
    for style, verb in VERBS.items():
        if targets := sorted(numbers[to] for source, to, how in folded.arrows if source is box and how == style):
            sentences.append(f"It {verb} {listed(list(map(str, targets)), len(targets))}{BASES.get(style, '')}.")
    return " ".join(sentences)
