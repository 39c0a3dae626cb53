"""Rewrites a circuit, by the laws of `and` and `or`, into an equal one with larger trees.

Messages fan out from a few orders, and fan in again at the harm: "each relay must be cut, or the order above it". No
gate of that is a tree, but factoring the order out makes all of it one. The checker does not trust this: see links.py.
"""

from dataclasses import dataclass, field
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from audita_cert.solver.proof import Draft
from audita_check.grades.kernel import Fact

MAX_MERGED = 1000
MAX_DEPTH = 50
MAX_COUNTED = 30
"""With a wider count or sum that is no tree, nothing is rewritten: clauses could not show that it stays the same."""


class Shape(NamedTuple):
    """Gates in order, with the circuit's own atoms wherever nothing below them was rewritten."""

    gates: dict[int, Fact]
    defeat: int


@dataclass(eq=False, slots=True)
class _Node:
    atom: int
    """The circuit's atom that it started as, or 0."""
    every: bool | None = None
    """True for `and`, False for `or`, and None for an input or any other gate."""
    closed: bool = False
    """Whether it is a tree."""
    inputs: dict["_Node", None] = field(default_factory=dict)
    readers: dict["_Node", None] = field(default_factory=dict)

    def link(self, other: "_Node") -> None:
        self.inputs[other] = other.readers[self] = None

    def unlink(self, other: "_Node") -> None:
        del self.inputs[other], other.readers[self]

    def discard(self) -> None:
        """Cut a node that nothing reads out of the circuit, with all that only it reads."""
        stack = [self]
        while stack:
            if not (node := stack.pop()).readers:
                for other in list(node.inputs):
                    node.unlink(other)
                    stack.append(other)

    def is_private(self, every: bool | None) -> bool:
        """Whether it has one reader, and is such a gate. With one input it is both kinds."""
        return len(self.readers) == 1 and self.every is not None and (self.every == every or len(self.inputs) == 1)


def _tidy(node: _Node, depth: int = 0) -> None:
    """Merge inner gates of the same kind, factor, and gather the inputs that are trees into one."""
    stack = list(node.inputs)
    while stack:
        inner = stack.pop()
        if (
            inner in node.inputs
            and not inner.closed
            and inner.is_private(node.every)
            and len(inner.inputs) < MAX_MERGED
        ):
            node.unlink(inner)
            for other in list(inner.inputs):
                inner.unlink(other)
                node.link(other)
                stack.append(other)
    if depth < MAX_DEPTH:
        _factor(node, depth)
    trees = [other for other in node.inputs if other.closed and len(other.readers) == 1]
    node.closed = len(trees) == len(node.inputs)
    if len(trees) > 1 and not node.closed:
        node.link(group := _Node(0, node.every, closed=True))
        for tree in trees:
            node.unlink(tree)
            group.link(tree)


def _factor(node: _Node, depth: int) -> None:
    """(a or s) and (b or s) is (a and b) or s, and s and (a or s) is s. The same goes with the two swapped."""

    def is_term(other: _Node) -> bool:
        return other in node.inputs and not other.closed and other.is_private(not node.every)

    def shared(term: _Node) -> list[_Node]:
        return [other for other in term.inputs if len(other.readers) > 1] if is_term(term) else []

    found = list(dict.fromkeys(other for term in node.inputs for other in shared(term)))
    queue = [(-len(other.readers), number) for number, other in enumerate(found)]
    heapify(queue)
    waiting = set(found)
    while queue:
        waiting.remove(common := found[heappop(queue)[1]])
        terms = [reader for reader in common.readers if reader is not node]
        if len(common.readers) < 2 or not all(map(is_term, terms)):
            continue
        alone = common in node.inputs or any(len(term.inputs) == 1 for term in terms)
        if common in node.inputs:
            node.unlink(common)
        node.link(outer := _Node(0, not node.every))
        outer.link(common)
        outer.link(rest := _Node(0, node.every))
        for term in terms:
            node.unlink(term)
            term.unlink(common)
            term.atom = 0
            rest.link(term)
        if alone:
            outer.unlink(rest)
            rest.discard()
        else:
            for term in terms:
                _tidy(term, MAX_DEPTH)
            _tidy(rest, depth + 1)
        _tidy(outer, MAX_DEPTH)
        for other in shared(outer):
            if other not in waiting:
                waiting.add(other)
                found.append(other)
                heappush(queue, (-len(other.readers), len(found) - 1))


def regroup(draft: Draft, leaves: set[int]) -> Shape:
    """`leaves` are the flips that may be part of a tree."""
    circuit = draft.theory.circuit
    if all(len(readers) < 2 for readers in circuit.readers.values()):
        return Shape(circuit.gates, circuit.defeat)
    nodes = {atom: _Node(atom, closed=atom in leaves) for atom in sorted(circuit.readers)}
    for atom, gate in circuit.gates.items():
        if min(gate.lits) > 0 and gate.need in (1, gate.total()):
            nodes[atom].every = gate.need > 1
        for lit in gate.lits:
            nodes[atom].link(nodes[abs(lit)])
    for atom, gate in circuit.gates.items():
        if (node := nodes[atom]).every is not None:
            _tidy(node)
        else:
            node.closed = min(gate.lits) > 0 and all(other.closed and len(other.readers) == 1 for other in node.inputs)
            if len(gate.lits) > MAX_COUNTED and gate.need not in (1, gate.total()) and not node.closed:
                return Shape(circuit.gates, circuit.defeat)

    gates: dict[int, Fact] = {}
    names: dict[_Node, int] = {}
    stack = [nodes[circuit.defeat]]
    while stack:
        if missing := [other for other in stack[-1].inputs if other not in names]:
            stack += reversed(missing)
        elif (node := stack.pop()) not in names:
            old, lits = circuit.gates.get(node.atom), [names[other] for other in node.inputs]
            if old and node.every is None:
                new = old._replace(lits=[lit if was > 0 else -lit for lit, was in zip(lits, old.lits, strict=True)])
            else:
                new = Fact(lits, None, len(lits) if node.every else 1)
            names[node] = node.atom if new == old or not lits else draft.define(new)
            if lits:
                gates[names[node]] = new
    return Shape(dict(sorted(gates.items())), names[nodes[circuit.defeat]])
