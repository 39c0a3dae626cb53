"""Restates a checked proof as OPB and VeriPB 2.0, for outside checkers. No verdict depends on this file.

The formula has the facts that the checker states by itself, and says that some proved bound or core fails. The
refutation shows that this cannot be. Trials (P7) are plain evaluation, and are not part of it.
"""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf
from pathlib import Path

from audita_check.budget import proof_budget
from audita_check.certificates.check import Verified
from audita_check.certificates.results import BlameShift, IncidentResult, ModelGrades
from audita_check.encoding import Json, canonical
from audita_check.errors import InputError
from audita_check.grades.check import check_grades, start
from audita_check.grades.kernel import Fact
from audita_check.grades.model import Expr, Model, Not, owners
from audita_check.grades.theory import weighted
from audita_check.verdict.analysis import Problem
from audita_check.verdict.grading import own_act_problems

Groups = Sequence[frozenset[int]]


def _constraint(fact: Fact) -> str:
    multiples: dict[int, int] = {}
    for weight, lit in fact.terms():
        multiples[abs(lit)] = multiples.get(abs(lit), 0) + (weight if lit > 0 else -weight)
    need = fact.need - sum(weight for weight, lit in fact.terms() if lit < 0)
    return " ".join(f"{multiple:+} x{atom}" for atom, multiple in (multiples or {1: 0}).items()) + f" >= {need} ;"


def _unless(lit: int, fact: Fact) -> Fact:
    return Fact([lit, *fact.lits], [fact.need, *(weight for weight, _ in fact.terms())], fact.need)


class _Export:
    """Constraints of the formula have positive numbers here, and those of the refutation negative ones."""

    def __init__(self, atoms: int, counted: list[int]) -> None:
        self.atoms, self.counted = atoms, counted
        self.formula: list[Fact] = []
        self.derived: list[str | Sequence[tuple[int, int]]] = []
        self.under: dict[float, tuple[int, int]] = {}

    def fresh(self) -> int:
        self.atoms += 1
        return self.atoms

    def state(self, fact: Fact) -> int:
        self.formula.append(fact)
        return len(self.formula)

    def derive(self, how: Fact | Sequence[tuple[int, int]]) -> int:
        """A clause by unit propagation, or a sum of multiples."""
        self.derived.append(f"rup {_constraint(how)}" if isinstance(how, Fact) else how)
        return -len(self.derived)

    def cheaper(self, floor: float) -> list[int]:
        """Atoms that say the cost is under this floor."""
        if floor not in self.under and floor < inf:
            atom, size = self.fresh(), len(self.counted)
            most = Fact([-atom, *(-each for each in self.counted)], [size + 1] + [1] * size, size - int(floor) + 1)
            self.under[floor] = atom, self.state(most)
        return [self.under[floor][0]] if floor < inf else []

    def bound(self, lit: int, floor: float) -> None:
        if floor > 0:
            self.derive(Fact([-lit, *(-atom for atom in self.cheaper(floor))]))

    def inequality(self, claim: Fact, scale: int, parts: list[tuple[int, int]]) -> int:
        if claim.need == 1:
            self.derive(parts or [(1, 1)])
            return self.derive(claim)
        fails = self.fresh()
        self.derive([(scale, self.state(_unless(-fails, claim.opposite()))), *parts])
        return self.derive([(claim.need, self.derive(Fact([-fails]))), (1, self.state(_unless(fails, claim)))])

    def refutation(self) -> Iterator[str]:
        yield from ("pseudo-Boolean proof version 2.0", f"f {len(self.formula)}")
        for line in self.derived:
            if not isinstance(line, str):
                first, *rest = (f"{n if n > 0 else len(self.formula) - n} {times} *" for times, n in line)
                line = " ".join(["pol", first, *(f"{part} +" for part in rest)])
            yield line
        last = len(self.formula) + len(self.derived)
        yield from ("output NONE", f"conclusion UNSAT : {last}", "end pseudo-Boolean proof")


def export_files(model: Model, proof: Json, *, by_party: bool = False) -> dict[str, str]:
    """The text for each file suffix, or nothing if the proof rests on trials alone. The proof must be valid."""
    sizing, theory = (start(model, proof, by_party, proof_budget()) for _ in range(2))
    for step in proof["steps"]:
        sizing.apply(step)
    facts, ledger = theory.kernel.facts, theory.ledger
    out = _Export(sizing.kernel.atoms, [*theory.parties, *sorted(theory.circuit.holds)])
    numbers = [out.state(fact) for fact in facts]
    margins: list[list[tuple[int, int]]] = [[]]  # For each open case, the sum of all that was shifted.
    for step in proof["steps"]:
        if step[0] == "close" and (floor := ledger.form.floor) > 0:
            out.cheaper(floor)
            out.derive([*margins[-1], (1, out.under[floor][1])])
            out.bound(ledger.cases[-1][0], floor)
        for hint in step[1] if step[0] == "split" else ():
            ledger.split(hint)
            for lit in facts[hint].lits[:1]:
                out.bound(-lit, ledger.floor(-lit))
        theory.apply(step if step[0] != "split" else ["split", []])
        match step:
            case ["clause", *_]:
                numbers.append(out.derive(facts[-1]))
            case ["sum", _, _, _, scale, *parts]:
                numbers.append(out.inequality(facts[-1], scale, [(t, numbers[n]) for t, n in weighted(*parts)]))
            case ["open", *_]:
                margins.append(margins[-1])
            case ["shift", *parts] if parts[0]:
                margins[-1] = [(1, out.derive([*margins[-1], *((t, numbers[n]) for t, n in weighted(*parts))]))]
            case ["close"]:
                margins.pop()
        numbers += [out.state(fact) for fact in facts[len(numbers) :]]

    failures, notes = [[-lit for lit in core] for core in theory.cores], []
    for atom in sorted(theory.circuit.flips):
        if (least := ledger.floor(atom)) > 1:
            failures.append([atom, *out.cheaper(least)])
            claim = "no cause has it" if least == inf else f"a cause that has it costs at least {least}"
            notes.append(f"* x{atom} flips {json.dumps(model.variables[atom // 2 - 1].name)}: {claim}")
    if not failures:
        return {}
    limits = [atom for _, (atom, _) in sorted(out.under.items())]
    out.formula += [Fact([-lower, higher]) for lower, higher in pairwise(limits)]
    choices = [out.fresh() for _ in failures]
    for choice, lits in zip(choices, failures, strict=True):
        out.formula += [Fact([-choice, lit]) for lit in lits]
        out.derive(Fact([-choice]))
    out.state(Fact(choices))
    out.derive(Fact([]))
    formula = [f"* #variable= {out.atoms} #constraint= {len(out.formula)}", *notes, *map(_constraint, out.formula)]
    return {"opb": "\n".join(formula) + "\n", "pbp": "\n".join(out.refutation()) + "\n"}


def problem_file(model: Model, groups: Groups, proof: Json, *, by_party: bool = False) -> Json:
    """A proof with all that it is about, and the bounds that it gives, for a second checker."""

    def equation(expr: Expr) -> Json:
        if isinstance(expr, int | Not):
            return expr if isinstance(expr, int) else ["not", equation(expr.operand)]
        return ["gate", str(max(expr.need, 0)), [[str(weight), equation(operand)] for weight, operand in expr.inputs]]

    return {
        "format": "audita-grades/1",
        "variables": [{"equation": equation(each.equation), "owner": each.owner} for each in model.variables],
        "outcome": model.outcome,
        "by_party": by_party,
        "groups": [sorted(group) for group in groups],
        "bounds": [
            [str(grade.low), str(grade.high)] for grade in check_grades(model, groups, proof, by_party=by_party)
        ],
        "proof": proof,
    }


def _problems(result: IncidentResult) -> Sequence[Problem]:
    """C4. In the order of their proofs: the completions, and then those with citations struck out."""
    if isinstance(result, BlameShift):
        return result.problems
    struck = {name: frozenset(each.struck) for name, each in sorted(result.principals.items()) if each.struck}
    return [*result.analysis.problems, *dict.fromkeys(own_act_problems(result.analysis, struck).values())]


def _proofs(verified: Verified) -> Iterator[tuple[str, Model, Groups, Json]]:
    certificate, result = verified.certificate, verified.result
    if isinstance(result, ModelGrades):
        yield "grades", result.model, list(owners(result.model).values()), certificate["proof"]
    elif isinstance(result, IncidentResult) and not result.analysis.unsplit:  # V10. Those causes are plain evaluation.
        problems = _problems(result)
        for number, (problem, proofs) in enumerate(zip(problems, certificate["proofs"], strict=True), 1):
            yield f"{number}-grades", problem.model, problem.groups, proofs["grades"]
            if "by_party" in proofs:
                yield f"{number}-by_party", problem.model, problem.party_groups, proofs["by_party"]


def export_certificate(verified: Verified, folder: Path) -> int:
    """Write the files for each proof of a valid certificate, and count them."""
    files: dict[Path, str] = {}
    for name, model, groups, proof in _proofs(verified):
        by_party = name.endswith("by_party")
        texts = export_files(model, proof, by_party=by_party)
        texts["json"] = canonical(problem_file(model, groups, proof, by_party=by_party)) + "\n"
        files |= {folder / f"{name}.{suffix}": text for suffix, text in texts.items()}
    help = "name a new or empty folder that you can write to"
    written: list[Path] = []
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError("the folder is not empty", help, str(folder))
        for path, text in files.items():
            written.append(path)
            path.write_bytes(text.encode())
        written = []
    except OSError as error:
        raise InputError(f"cannot write the files: {error.strerror}", help, str(folder)) from None
    finally:
        for path in written:
            path.unlink(missing_ok=True)
    return len(files)
