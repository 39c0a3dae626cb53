"""A fault tree gets the grades that its logic has."""

import operator
import random
from fractions import Fraction
from functools import reduce
from itertools import combinations, product
from pathlib import Path

import pytest

from tests.engine.solver.inputs.mef import basic, component, defined, event, gate, group, tag, tree

MEANINGS = {
    "and": all,
    "or": any,
    "not": lambda values: not values[0],
    "xor": lambda values: reduce(operator.ne, values),
    "iff": lambda values: reduce(operator.eq, values),
    "nand": lambda values: not all(values),
    "nor": lambda values: not any(values),
    "imply": lambda values: values[0] <= values[1],
    "atleast": lambda values: sum(values) >= 2,
    "cardinality": lambda values: 1 <= sum(values) <= 2,
}
COUNTS = {"atleast": {"min": 2}, "cardinality": {"min": 1, "max": 2}}


def arities(connective):
    return {"not": [1], "imply": [2]}.get(connective, [1, 2, 3, 4])


@pytest.mark.parametrize("connective", MEANINGS)
def test_each_connective_has_its_truth_table(solve, connective):
    for count in arities(connective):
        formula = tag(connective, *(basic(f"e{n}") for n in range(count)), **COUNTS.get(connective, {}))
        for values in product([False, True], repeat=count):
            failed = ",".join(f"e{n}" for n in range(count) if values[n])
            result = solve(tag("define-gate", formula, name="top"), "--failed", failed)
            assert isinstance(result, dict) if MEANINGS[connective](values) else "did not occur" in result


def test_a_formula_inside_a_reference_is_not_dropped(solve):
    assert "<basic-event> holds <or>" in solve(gate("top", "or", tag("basic-event", tag("or", basic("b")), name="a")))


def substitution(target, source=""):
    hypothesis = tag("hypothesis", tag("and", basic("a"), basic("b")))
    return tag("define-substitution", hypothesis, source and tag("source", source), tag("target", target), name="rule")


@pytest.mark.parametrize("rule", [substitution(basic("backup")), substitution(basic("backup"), basic("a"))])
def test_a_substitution_is_refused_where_it_may_apply(solve, rule):
    refused = 'the substitution "rule" may apply'
    model = gate("top", "or", tag("and", basic("a"), basic("b")), "c") + gate("other", "or", "c") + rule
    assert refused in solve(model + defined("backup"), "--top", "top", "--failed", "a,b,backup")
    assert refused in solve(model + group("both", "a", "b"), "--top", "top", "--failed", "both")
    assert refused in solve(gate("top", "and", "a", tag("not", basic("b"))) + rule, "--failed", "a")
    assert solve(model, "--top", "top", "--failed", "a,c") == {"a": "0", "b": "0", "c": "1", "backup": "0"}
    assert solve(model, "--top", "other", "--failed", "a,b,c")["c"] == "1"


def test_delete_terms_phases_and_event_trees_leave_the_gates_as_they_are(solve):
    switch = tag("set-house-event", tag("constant", value="true"), name="spare")
    phases = tag("define-alignment", tag("define-phase", switch, name="repair"), name="year")
    sequences = tag("define-event-tree", tag("initial-state", switch, tag("collect-formula", basic("z"))), name="fire")
    model = gate("top", "or", "a", "b", event("spare")) + tag("define-house-event", name="spare")
    extras = phases + sequences + substitution(tag("constant", value="false"))
    assert solve(model + extras, "--failed", "a,b") == {"a": "1/2", "b": "1/2"}
    assert "an event tree cannot be graded" in solve(sequences)


class RandomTree:
    """Logic over numbered nodes, drawn first, and only then given names, containers and files."""

    LEAVES, HOUSE, NODES = 5, 5, 10
    PLACES = (("T",), ("T", "A"), ("T", "A", "B"), ("U",), ("U", "A"))

    def __init__(self, chance):
        self.chance = chance
        self.connectives = chance.choice([list(MEANINGS), ["and", "or", "atleast"]])
        self.gates = {node: self.formula(node, depth=1) for node in range(self.HOUSE + 1, self.NODES)}
        self.actual = {leaf: chance.random() < 0.7 for leaf in range(self.HOUSE + 1)}
        self.members, self.struck = [0, 1], chance.random() < 0.4
        self.place = [chance.choice(self.PLACES) for _ in range(self.NODES)]
        self.place[1] = self.place[0]
        self.private = [len(self.place[node]) > 1 if node < 2 else chance.random() < 0.6 for node in range(self.NODES)]
        # Private nodes reuse a few names, each once in a container.
        self.name = [
            f"x{self.place[:node].count(self.place[node])}" if self.private[node] else f"public{node}"
            for node in range(self.NODES)
        ]

    def formula(self, below, depth):
        connective = self.chance.choice(self.connectives)
        nested = [depth and self.chance.random() < 0.2 for _ in range(self.chance.choice(arities(connective)))]
        return connective, [self.formula(below, 0) if each else self.chance.randrange(below) for each in nested]

    def path(self, node):
        return ".".join([*self.place[node], self.name[node]])

    def written(self, formula, place):
        if not isinstance(formula, int):
            return tag(formula[0], *(self.written(part, place) for part in formula[1]), **COUNTS.get(formula[0], {}))
        names = [self.path(formula)] + [self.name[formula]] * (not self.private[formula])
        if self.place[formula][: len(place)] == place:
            names.append(".".join([*self.place[formula][len(place) :], self.name[formula]]))
        kind = "gate" if formula in self.gates else "house-event" if formula == self.HOUSE else "basic-event"
        return tag(self.chance.choice([kind, "event"]), name=self.chance.choice(names) + self.chance.choice(["", " "]))

    def container(self, place):
        inside = [self.container(other) for other in self.PLACES if other[:-1] == place]
        for node in (node for node in range(2, self.NODES) if self.place[node] == place):
            names = {"name": self.name[node], "role": "private" if self.private[node] else "public"}
            if node in self.gates:
                inside.append(tag("define-gate", self.written(self.gates[node], place), **names))
            elif node == self.HOUSE:
                inside.append(tag("define-house-event", tag("constant", value=int(self.actual[node])), **names))
            else:
                inside.append(defined(**names))
        if place == self.place[0]:
            inside.append(group("shared", *self.name[:2]))
        self.chance.shuffle(inside)
        if len(place) == 1:
            return tree(place[0], *inside)
        return component(place[-1], *inside, role="private" if len(place) == 2 else None)

    def world(self, flipped=(), held=None):
        values = {leaf: value != (leaf in flipped) for leaf, value in self.actual.items()}
        struck = self.struck and "shared" not in flipped

        def value(formula):
            if isinstance(formula, int):
                return values[formula] or (struck and formula in self.members)
            return MEANINGS[formula[0]]([value(part) for part in formula[1]])

        for node, formula in self.gates.items():
            values[node] = (held or {}).get(node, value(formula))
        return values

    def grades(self):
        """By trying every set of changes with every set of held gates."""
        actual, costs = self.world(), {}
        candidates = [*range(self.LEAVES)] + ["shared"] * self.struck
        for flipped in subsets(candidates):
            if not any(cause <= flipped for cause in costs):
                for held in subsets(list(self.gates)):
                    if not self.world(flipped, {node: actual[node] for node in held})[self.NODES - 1]:
                        costs.setdefault(flipped, len(flipped) + len(held))
        return {
            self.party(each): str(max((Fraction(1, costs[cause]) for cause in costs if each in cause), default=0))
            for each in candidates
        }

    def party(self, node):
        if node == "shared":
            return node
        return self.name[node] if self.name.count(self.name[node]) == 1 else self.path(node)


def subsets(items):
    return (frozenset(subset) for size in range(len(items) + 1) for subset in combinations(items, size))


def test_random_trees_get_the_grades_of_an_exhaustive_search(solve):
    seen = set()
    for seed in range(150):
        model = RandomTree(random.Random(seed))
        for name in "TU":
            Path(f"{name}.xml").write_text(tag("opsa-mef", model.container((name,))))
        failed = [model.path(leaf) for leaf in range(model.LEAVES) if model.actual[leaf]] + ["shared"] * model.struck
        result = solve(None, "T.xml", "U.xml", "--failed", ",".join(failed), "--top", model.path(model.NODES - 1))
        if model.world()[model.NODES - 1]:
            assert result == model.grades(), seed
            seen |= set(result.values())
        else:
            assert "did not occur" in result, seed
    assert seen >= {"0", "1", "1/2", "1/3"}
