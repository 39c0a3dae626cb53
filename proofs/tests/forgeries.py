"""Ways to spoil a grade proof or a model certificate, and valid steps that no honest prover would take."""

import copy
import json

from audita_check.budget import proof_budget
from audita_check.errors import Rejected
from audita_check.grades.check import start

JUNK = [None, "open", "", [], {}, True, False, 0, -1, 2**53 - 1, 2**53, 1.5, "1/2", "2/4", "v0", ["and"]]


def edit(chance, document):
    """Change, add or remove one item of a list or object, anywhere."""
    containers, waiting = [], [document]
    while waiting:
        if isinstance(node := waiting.pop(), list | dict):
            containers.append(node)
            waiting += node.values() if isinstance(node, dict) else node
    target = chance.choice(containers)
    place = chance.choice([*target, "extra"]) if isinstance(target, dict) else chance.randint(0, len(target))
    old = target.get(place, 0) if isinstance(target, dict) else [*target, 2][place]
    near = [old + 1, old - 1, -old, old + 2, old - 2] if type(old) is int else [old, old]
    new = copy.deepcopy(chance.choice([[], [chance.choice(JUNK)], *([value] for value in near)]))
    if isinstance(target, list):
        target[place : place + chance.randint(0, 1)] = new
    elif new:
        target[place] = new[0]
    else:
        target.pop(place, None)


def spoil_text(chance, document):
    """The file's bytes, with a change that JSON may or may not allow."""
    data = json.dumps(document, ensure_ascii=chance.random() < 0.5).encode()
    marks = [place for place, byte in enumerate(data) if byte in b'{}[],:"']
    place = chance.choice([0, len(data), *(mark + chance.randint(0, 1) for mark in chance.sample(marks, 12))])
    pieces = [b"", b" ", b"\r\n\t", b"\f", b",", b"0", b"-", b".0", b"e0", b"\0", b"\xff", b"\xef\xbb\xbf", b"\\ud800"]
    if chance.random() < 0.2:
        old, new = chance.choice(
            [(b'"kind"', b'"kind": 1, "kind"'), (b"a", b"\\u0061"), (b"/", b"\\/"), (b"0,", b"-0,")]
        )
        return data.replace(old, new, 1)
    return data[:place] + chance.choice(pieces) + data[place + (chance.random() < 0.2) :]


def _some(chance, items, most=3):
    return chance.sample(sorted(items), chance.randint(0, min(most, len(items))))


def _step(chance, theory):
    """A step that is well formed, and has a fair chance of being valid."""
    facts, circuit = theory.kernel.facts, theory.circuit
    numbers = [chance.randrange(len(facts)) for _ in range(chance.randint(1, 3))]
    numbers[0] = chance.choice([numbers[0], len(facts) - 1])
    fact, times = facts[numbers[0]], [chance.randint(1, 3) for _ in numbers]
    atoms = range(1, theory.kernel.atoms + 2)
    lits = [chance.choice(atoms) * chance.choice([1, -1]) for _ in range(chance.randint(1, 3))]
    weights = [chance.randint(1, 4) for _ in lits]
    joined = sorted({lit for number in numbers for lit in facts[number].lits})
    flips = _some(chance, circuit.flips) + [chance.choice(atoms)] * (chance.random() < 0.1)
    return chance.choice(
        [
            ["gate", chance.randint(1, sum(weights) + 1), lits, weights],
            ["without", flips],
            ["only", flips, _some(chance, circuit.holds)],
            ["clause", list(fact.lits), numbers],
            ["clause", [lit for lit in joined if -lit not in joined], numbers],
            ["sum", fact.need + chance.randint(0, 1), list(fact.lits), list(fact.weights or ()), 1, numbers[:1], []],
            ["sum", chance.randint(1, 2), joined, [], chance.randint(1, 3), numbers, times],
            ["core", numbers[0]],
            ["open", chance.choice([1, *lits, *flips]), chance.choice([0, 0, numbers[0]])],
            ["shift", numbers, times],
            ["close"],
            ["split", numbers],
        ]
    )


def wander(chance, model, proof, by_party):
    """Go on from part of a proof with valid steps at random. Half of the time, one step is invalid."""
    steps = proof["steps"]
    del steps[chance.choice([len(steps), chance.randint(0, len(steps))]) :]
    if chance.random() < 0.3:
        # Lone causes need not be set aside, and then the circuit is another.
        kept = sorted(_some(chance, proof["alone"], 9))
        proof["causes"] += [{"flip": [each], "hold": []} for each in proof["alone"] if each not in kept]
        proof["alone"], steps[:] = kept, []
    theory = start(model, proof, by_party, proof_budget())
    for step in steps:
        theory.apply(step)
    faults = chance.randint(0, 1)
    for _ in range(chance.randint(1, 30)):
        step = _step(chance, theory)
        try:
            if all(abs(n) < 2**53 for part in step[1:] for n in (part if type(part) is list else [part])):
                theory.apply(step)
                steps.append(step)
        except Rejected:
            if faults and chance.random() < 0.3:
                steps.append(step)
                faults = 0
    steps += [["close"]] * len(theory.ledger.cases)


def overstep(chance, model, proof, by_party):
    """End a proof with steps at the edge of a rule, on one side of it or the other."""
    if chance.random() < 0.5:
        proof |= {"causes": [], "steps": []}
    theory = start(model, proof, by_party, proof_budget())
    for step in proof["steps"]:
        theory.apply(step)
    fresh, edge = len(theory.kernel.facts), chance.randint(0, 1)
    first, atom = chance.choices(sorted(theory.circuit.selectors) or [1], k=2)
    charge = ["shift", [chance.randrange(fresh)], []]
    both_ways = [step for case in (atom, -atom) for step in (["open", case, 0], charge, ["close"])]
    proof["steps"] += chance.choice(
        [
            [["without", [atom]]],
            [["only", [], [atom]]],
            [["gate", edge, [atom], []]],
            [["sum", 1, [1], [], edge, [0], []]],
            [["clause", [theory.circuit.defeat, atom], [1]], ["core", fresh]],
            [["sum", 1, [-first, atom, -atom], [], 1, [], []], *both_ways, ["split", [fresh]]],
        ]
    )


def accuse(chance, model, proof, by_party):
    """List as a cause a set that defeats the outcome. It may not be minimal, or may hold a variable that it flips."""
    circuit = start(model, proof, by_party, proof_budget()).circuit
    for _ in range(20):
        flips = sorted(_some(chance, circuit.flips, 9))
        holds = sorted(circuit.holds & {*_some(chance, circuit.holds), *(atom + 1 for atom in _some(chance, flips))})
        if all(circuit.trials([(flips + holds, [0])])):
            break
    proof["causes"].append({"flip": [atom // 2 - 1 for atom in flips], "hold": [atom // 2 - 1 for atom in holds]})
