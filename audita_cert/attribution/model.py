"""Certifying the grades of a bare causal model, which has no record behind it."""

from typing import NamedTuple

from audita_cert.attribution.limits import too_much_work
from audita_cert.attribution.searching import Searcher
from audita_check.budget import PastLimit
from audita_check.certificates.check import CERTIFICATE_FORMAT
from audita_check.certificates.claim import claim_of
from audita_check.certificates.model import grade_model
from audita_check.encoding import Json
from audita_check.grades.model import Model, owners
from audita_check.output.verdict_json import model_json


class Solved(NamedTuple):
    certificate: Json
    verdict: Json


def certify_model(source: Json, model: Model, searcher: Searcher) -> Solved:
    """`source` is the model as its certificate carries it. Where the search stops early, the proof gives bounds."""
    try:
        proof = searcher.prove(model, list(owners(model).values()))
        result = grade_model(source, model, proof)  # The checker's own reading: no certificate leaves unchecked.
    except PastLimit as fault:
        raise too_much_work(fault, [model], incident=False) from None
    head = {"format": CERTIFICATE_FORMAT, "kind": "model", "claim": claim_of(result)}
    return Solved(head | {"model": source, "proof": proof}, model_json(result))
