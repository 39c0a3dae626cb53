"""Certifying the grades of a bare causal model, which has no record behind it."""

from typing import NamedTuple

from audita_cert.common.progress import Progress
from audita_cert.solver import prove_grades
from audita_check.certificates.check import CERTIFICATE_FORMAT
from audita_check.certificates.claim import claim_of
from audita_check.certificates.model import grade_model
from audita_check.encoding import Json
from audita_check.grades.model import Model, owners
from audita_check.output.verdict_json import model_json


class Solved(NamedTuple):
    certificate: Json
    verdict: Json


def certify_model(source: Json, model: Model, deadline: float | None, progress: Progress | None) -> Solved:
    """`source` is the model as its certificate carries it. Past the `deadline`, the proof gives bounds."""
    proof = prove_grades(model, list(owners(model).values()), deadline=deadline, progress=progress)
    result = grade_model(source, model, proof)  # The checker's own reading: no certificate leaves unchecked.
    head = {"format": CERTIFICATE_FORMAT, "kind": "model", "claim": claim_of(result)}
    return Solved(head | {"model": source, "proof": proof}, model_json(result))
