"""What the checker needs to see that the listed causes are minimal: lemmas, and enough work left for its trials."""

from collections.abc import Collection
from math import inf

from audita_cert.solver.budget import Budget
from audita_cert.solver.proof import Draft
from audita_check.budget import proof_budget
from audita_check.encoding import Json
from audita_check.errors import Rejected
from audita_check.grades.circuit import COLUMNS, Circuit, flip

DEAREST_INPUT = 1000
"""More than the work of one input of a gate in one pass of trials, for any sum of up to 80 bits."""


def affordable(circuit: Circuit, causes: list[Json], first: Collection[frozenset[int]], most: float) -> list[Json]:
    """As many of the causes as the checker can try with this much work. Those of the `first` groups are preferred."""
    passes = 2 + sum(len(cause["flip"]) + 1 for cause in causes) // COLUMNS
    if passes * DEAREST_INPUT * sum(len(gate.lits) for gate in circuit.gates.values()) <= most:
        return causes
    while causes:
        circuit.budget = proof_budget(most)
        try:
            sets = ([*map(flip, cause["flip"])] for cause in causes)
            for _ in circuit.trials(((flips, [0, *flips]) for flips in sets), []):
                pass
        except Rejected:
            wanted = frozenset[int]().union(*first)
            causes = sorted(causes, key=lambda cause: wanted.isdisjoint(cause["flip"]))[: len(causes) // 2]
        else:
            break
    circuit.budget = proof_budget(inf)
    return causes


def show_minimal(draft: Draft, causes: list[Json]) -> None:
    """Give the draft a core for each flip of these causes that a hopeful trial does not show to be needed.

    Z3 has already found that each is, so there is no budget.
    """
    circuit = draft.theory.circuit
    if all(min(gate.lits) > 0 for gate in circuit.gates.values()):
        return
    sets = [[*map(flip, cause["flip"])] for cause in causes]
    trials = circuit.trials(((flips, flips) for flips in sets), [])
    if doubts := [set(flips) - {atom} for flips in sets for atom in flips if next(trials)]:
        from audita_cert.solver.cadical import Prover
        from audita_cert.solver.encoding import Encoder

        with Prover(Encoder(draft), Budget(None, None), []) as prover:
            for rest in doubts:
                if not any(rest.isdisjoint(core.lits) for core in draft.cores):
                    draft.cores.append(prover.lemma([-atom for atom in sorted(circuit.flips - rest)]))
