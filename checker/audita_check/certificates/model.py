"""Certificates of the grades of a bare model, with no record behind it (spec/model.md)."""

from types import MappingProxyType

from audita_check.certificates.claim import claim_of
from audita_check.certificates.results import ModelGrades
from audita_check.encoding import Json, canonical, digest, members
from audita_check.errors import Rejected, quoted
from audita_check.grades.check import check_grades
from audita_check.grades.model import Model, owners
from audita_check.grades.model_file import read_model


def grade_model(source: Json, model: Model, proof: Json) -> ModelGrades:
    """What the proof shows of each owner. `model` is what was read from `source`."""
    groups = owners(model)
    grades = dict(zip(groups, check_grades(model, list(groups.values()), proof), strict=True))
    return ModelGrades(model, digest(canonical(source)), len(source["variables"]), MappingProxyType(grades))


def check_model_certificate(certificate: Json) -> ModelGrades:
    members(certificate, ["format", "kind", "claim", "model", "proof"], "M10", "the certificate")
    result = grade_model(certificate["model"], read_model(certificate["model"]), certificate["proof"])
    due = claim_of(result)
    claim = members(certificate["claim"], tuple(due), "M11", "the claim")
    if canonical(claim) != canonical(due):
        proved = due["grades"] | due["bounds"]
        claimed = {key: each for part in claim.values() if type(part) is dict for key, each in part.items()}
        for owner in (owner for owner in proved if claimed.get(owner) != proved[owner]):
            said, truth = quoted(str(claimed.get(owner, "nothing"))), proved[owner]
            raise Rejected("M11", f"for {quoted(owner)} the certificate claims {said}, but its proof gives {truth}")
        raise Rejected("M11", "the claim is about another model, or is not what the proof shows")
    return result
