"""Certifying the grades of a bare causal model, which has no record behind it."""

from typing import NamedTuple

from audita_cert.common.progress import Progress
from audita_cert.solver import prove_grades
from audita_check.certificates.check import FORMAT
from audita_check.certificates.model import claim_of, findings
from audita_check.encoding import Json
from audita_check.grades.model import Model, owners


class Solved(NamedTuple):
    certificate: Json
    verdict: Json


def certify_model(source: Json, model: Model, deadline: float | None, progress: Progress | None) -> Solved:
    """`source` is the model as its certificate carries it. Past the `deadline`, the proof gives bounds."""
    proof = prove_grades(model, list(owners(model).values()), deadline=deadline, progress=progress)
    verdict = findings(source, model, proof)  # The checker's own reading: no certificate leaves unchecked.
    certificate = {"format": FORMAT, "kind": "model", "claim": claim_of(verdict), "model": source, "proof": proof}
    return Solved(certificate, verdict)
