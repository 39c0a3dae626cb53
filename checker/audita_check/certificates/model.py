"""Certificates of the grades of a bare model, with no record behind it (spec/model.md)."""

from audita_check.encoding import Json, canonical, digest, members
from audita_check.errors import Rejected, quoted
from audita_check.grades.check import check_grades
from audita_check.grades.model import Model, owners
from audita_check.grades.model_file import read_model

CLAIM = ("model", "grades", "bounds", "tight")


def model_and_proof(certificate: Json) -> tuple[Model, Json]:
    members(certificate, ["format", "kind", "claim", "model", "proof"], "M10", "the certificate")
    return read_model(certificate["model"]), certificate["proof"]


def findings(source: Json, model: Model, proof: Json) -> Json:
    """What the proof shows. An owner is under `grades` if its bounds meet, and under `bounds` if they do not."""
    groups, names = owners(model), [variable.name for variable in model.variables]
    grades = dict(zip(groups, check_grades(model, list(groups.values()), proof), strict=True))
    causes: dict[int, Json] = {}
    for owner, grade in grades.items():
        if grade.low:
            if id(grade.cause) not in causes:  # Thousands of owners may share one long cause, which is slow to hash.
                cause, witnesses = ([names[each] for each in part] for part in (grade.cause, grade.witnesses))
                causes[id(grade.cause)] = {"owners": [], "cause": cause, "witnesses": witnesses}
            causes[id(grade.cause)]["owners"].append(owner)
    bounds = {owner: [str(grade.low), str(grade.high)] for owner, grade in grades.items() if grade.low != grade.high}
    return {
        "kind": "model",
        "grades": {owner: str(grade.low) for owner, grade in grades.items() if owner not in bounds},
        "bounds": bounds,
        "tight": not bounds,
        "causes": list(causes.values()),
        "outcome": names[model.outcome],
        "variables": len(source["variables"]),
        "model": digest(canonical(source)),
    }


def claim_of(result: Json) -> Json:
    return {key: result[key] for key in CLAIM}


def check_model_certificate(certificate: Json) -> Json:
    model, proof = model_and_proof(certificate)
    result = findings(certificate["model"], model, proof)
    claim = members(certificate["claim"], CLAIM, "M11", "the claim")
    if canonical(claim) != canonical(claim_of(result)):
        proved = result["grades"] | result["bounds"]
        claimed = {key: each for part in claim.values() if type(part) is dict for key, each in part.items()}
        for owner in (owner for owner in proved if claimed.get(owner) != proved[owner]):
            said, truth = quoted(str(claimed.get(owner, "nothing"))), proved[owner]
            raise Rejected("M11", f"for {quoted(owner)} the certificate claims {said}, but its proof gives {truth}")
        raise Rejected("M11", "the claim is about another model, or is not what the proof shows")
    return result
