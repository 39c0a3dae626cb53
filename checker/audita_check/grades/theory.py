"""What is true of every cause, and the steps by which a proof adds to that (spec/proofs.md).

The assignments under study are the causes of the model, each holding the least it can, apart from those that the
circuit was narrowed to exclude.
"""

from collections.abc import Callable, Sequence

from audita_check.encoding import Json
from audita_check.errors import Rejected
from audita_check.grades.circuit import Circuit, flip
from audita_check.grades.kernel import FALSE_LITERAL, TERM_WORK, TRUE_LITERAL, Fact, Kernel, Ledger
from audita_check.grades.model import Model

NUMBER, LIST = int, list
SHAPES = {
    "gate": (NUMBER, LIST, LIST),
    "without": (LIST,),
    "only": (LIST, LIST),
    "clause": (LIST, LIST),
    "sum": (NUMBER, LIST, LIST, NUMBER, LIST, LIST),
    "core": (NUMBER,),
    "open": (NUMBER, NUMBER),
    "shift": (LIST, LIST),
    "close": (),
    "split": (LIST,),
}


def weighted(items: list[int], weights: list[int]) -> list[tuple[int, int]]:
    if weights and (len(weights) != len(items) or min(weights) < 1):
        raise Rejected("P9", "a step needs one positive weight for each item, or none at all")
    return list(zip(weights or [1] * len(items), items, strict=True))


def _inequality(need: int, lits: list[int], weights: list[int]) -> Fact:
    if not 1 <= need <= sum(weight for weight, _ in weighted(lits, weights)):
        raise Rejected("P9", "an inequality is always true or never true")
    return Fact(lits, weights or None, need)


class Theory:
    def __init__(self, model: Model, circuit: Circuit, by_party: bool) -> None:
        """P10: the facts that a proof starts from."""
        self.circuit = circuit
        self.kernel = kernel = Kernel(circuit.atoms, circuit.budget)
        self.cores: list[Sequence[int]] = []
        kernel.facts.append(Fact([circuit.defeat]))
        for atom, gate in circuit.gates.items():
            kernel.explain(atom, gate)

        # A cause needs each of its flips. So if one has a single way to the outcome, each gate on that way changes.
        self.trees = set(circuit.flips)
        for atom, gate in circuit.gates.items():
            private = [lit for lit in gate.lits if lit in self.trees and len(circuit.readers[lit]) == 1]
            kernel.facts += [Fact((-lit, atom)) for lit in private]
            if len(private) == len(gate.lits):
                self.trees.add(atom)

        parties: dict[str | int, list[int]] = {}
        for index, variable in enumerate(model.variables):
            if variable.owner is not None and flip(index) in circuit.selectors:
                parties.setdefault(variable.owner if by_party else index, []).append(flip(index))
        self.parties = {own[0] if len(own) == 1 else kernel.define(Fact(own)): own for own in parties.values()}
        self.ledger = Ledger(kernel, [*self.parties, *circuit.holds])

    def rival(self, flips: list[int], held: list[int] | None, define: Callable[[Fact], int]) -> tuple[list[int], int]:
        """P11: drop these flips, or else keep only these flips, and hold exactly `held`.

        Returns the flips that were dropped, and the literal that says the rest defeat the outcome.
        """
        if not self.circuit.flips.issuperset(flips) or not self.circuit.holds.issuperset(held or ()):
            raise Rejected("P11", "a rival names a flip or a hold that the circuit does not have")
        if held is None:
            return flips, self.circuit.copy(dict.fromkeys(flips, FALSE_LITERAL), define, blank=False)
        replaced = {atom: atom for atom in flips} | dict.fromkeys(held, TRUE_LITERAL)
        return sorted(self.circuit.flips.difference(flips)), self.circuit.copy(replaced, define, blank=True)

    def apply(self, step: Json) -> None:
        kernel, ledger = self.kernel, self.ledger
        parts: list[Json]
        name, *parts = step if type(step) is list and step else [step]
        if type(step) is not list or type(name) is not str or tuple(map(type, parts)) != SHAPES.get(name):
            raise Rejected("P9", "a step has an unknown name or the wrong parts")
        for part in parts:
            if type(part) is list:
                kernel.budget.spend(10 + len(part))
                if not set(map(type, part)) <= {int}:
                    raise Rejected("P9", "a step has a list of something other than integers")
        match name:
            case "clause":
                kernel.propagate(*parts)
            case "sum":
                if parts[3] < 1:
                    raise Rejected("P9", "the scale of a sum must be positive")
                kernel.combine(_inequality(*parts[:3]), parts[3], weighted(*parts[4:]))
            case "gate":
                kernel.known(parts[1])
                kernel.define(_inequality(*parts))
            case "without" | "only":
                # A cause that has a dropped flip cannot defeat without it, whatever is held.
                dropped, defeat = self.rival(parts[0], parts[1] if name == "only" else None, kernel.define)
                kernel.budget.spend(TERM_WORK * len(dropped))
                kernel.facts += [Fact((-atom, -defeat)) for atom in dropped]
            case "core":
                self.cores.append(kernel.fact(parts[0]).lits)
                if not all(lit in self.circuit.gates or lit in self.circuit.flips for lit in self.cores[-1]):
                    raise Rejected("P15", "a core has something other than flips and gates of the circuit")
            case "open":
                ledger.open(*parts)
            case "shift":
                ledger.shift(weighted(*parts))
            case "close":
                ledger.close()
            case "split":
                for hint in parts[0]:
                    ledger.split(hint)
