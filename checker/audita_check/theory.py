"""What is true of every cause, and the steps by which a proof adds to that (spec/proofs.md).

The assignments under study are the causes of the model, each with its fewest witnesses, apart from those that the
circuit was narrowed to exclude.
"""

from collections.abc import Sequence

from .circuit import Circuit, flip
from .errors import Rejected
from .kernel import FALSE, TERM_WORK, TRUE, Fact, Kernel, Ledger
from .model import Model
from .wire import Json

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


def _terms(items: list[int], weights: list[int]) -> list[tuple[int, int]]:
    if weights and (len(weights) != len(items) or min(weights) < 1):
        raise Rejected("P9", "a step needs one positive weight for each item, or none at all")
    return list(zip(weights or [1] * len(items), items, strict=True))


def _inequality(need: int, lits: list[int], weights: list[int]) -> Fact:
    if not 1 <= need <= sum(weight for weight, _ in _terms(lits, weights)):
        raise Rejected("P9", "an inequality is always true or never true")
    return Fact(lits, weights or None, need)


class Theory:
    def __init__(self, model: Model, circuit: Circuit, by_party: bool) -> None:
        """P10: the facts that a proof starts from."""
        self.circuit = circuit
        self.kernel = kernel = Kernel(circuit.atoms, circuit.meter)
        self.flips = sorted(atom for atom in circuit.selectors if atom % 2 == 0)
        self.holds = sorted(atom for atom in circuit.selectors if atom % 2)
        self.cores: list[Sequence[int]] = []
        kernel.facts.append(Fact([circuit.defeat]))
        for atom, gate in circuit.gates.items():
            kernel.explain(atom, gate)

        # A cause needs each of its flips. So if one has a single way to the outcome, each gate on that way changes.
        needed = set(self.flips)
        for atom, gate in circuit.gates.items():
            private = [lit for lit in gate.lits if lit in needed and len(circuit.readers[lit]) == 1]
            kernel.facts += [Fact((-lit, atom)) for lit in private]
            if len(private) == len(gate.lits):
                needed.add(atom)

        parties: dict[str | int, list[int]] = {}
        for index, variable in enumerate(model.variables):
            if variable.owner is not None and flip(index) in circuit.selectors:
                parties.setdefault(variable.owner if by_party else index, []).append(flip(index))
        self.parties = {own[0] if len(own) == 1 else kernel.define(Fact(own)): own for own in parties.values()}
        self.ledger = Ledger(kernel, [*self.parties, *self.holds])

    def _is_flip(self, lit: int) -> bool:
        return lit % 2 == 0 and lit in self.circuit.selectors

    def rival(self, dropped: Sequence[int], held: Sequence[int] | None) -> None:
        """P11: a cause that has one of the dropped flips does not defeat without them, under any witnesses."""
        self.kernel.meter.spend(TERM_WORK * len(dropped if held is None else self.circuit.selectors))
        if not all(map(self._is_flip, dropped)):
            raise Rejected("P11", "a rival drops something that is not a flip of the circuit")
        replaced = dict.fromkeys(dropped, FALSE)
        if held is not None:
            on = set(held)
            replaced |= {atom: TRUE if atom in on else FALSE for atom in self.holds}
        defeat = self.circuit.copy(replaced, self.kernel.define)
        self.kernel.facts += [Fact((-atom, -defeat)) for atom in dropped]

    def apply(self, step: Json) -> None:
        kernel, ledger = self.kernel, self.ledger
        name, *parts = step if type(step) is list and step else [None]
        if type(name) is not str or tuple(map(type, parts)) != SHAPES.get(name):
            raise Rejected("P9", "a step has an unknown name or the wrong parts")
        for part in parts:
            if type(part) is list:
                kernel.meter.spend(10 + len(part))
                if not set(map(type, part)) <= {int}:
                    raise Rejected("P9", "a step has a list of something other than integers")
        match name:
            case "clause":
                kernel.propagate(*parts)
            case "sum":
                scale = _terms([0], [parts[3]])[0][0]
                kernel.combine(_inequality(*parts[:3]), scale, _terms(*parts[4:]))
            case "gate":
                kernel.known(parts[1])
                kernel.define(_inequality(*parts))
            case "without":
                self.rival(parts[0], None)
            case "only":
                kept = set(parts[0])
                self.rival([atom for atom in self.flips if atom not in kept], parts[1])
            case "core":
                self.cores.append(kernel.fact(parts[0]).lits)
                if not all(lit in self.circuit.gates or self._is_flip(lit) for lit in self.cores[-1]):
                    raise Rejected("P15", "a core has something other than flips and gates of the circuit")
            case "open":
                ledger.open(*parts)
            case "shift":
                ledger.shift(_terms(*parts))
            case "close":
                ledger.close()
            case "split":
                for hint in parts[0]:
                    ledger.split(hint)
