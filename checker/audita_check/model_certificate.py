"""Certificates of the grades of a bare model, with no record behind it (spec/model.md)."""

from .errors import Rejected, quoted
from .grades import check_grades
from .model import Model
from .modelfile import read_model
from .wire import Json, canonical, digest, members

SHOWN = 8
"""Names that one sentence lists before it counts the rest."""


def owners(model: Model) -> dict[str, frozenset[int]]:
    """M9: each owner's variables."""
    owned: dict[str, list[int]] = {}
    for position, variable in enumerate(model.variables):
        if variable.owner is not None:
            owned.setdefault(variable.owner, []).append(position)
    return {owner: frozenset(owned[owner]) for owner in sorted(owned)}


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
    return {key: result[key] for key in ("grades", "bounds", "tight")}


def check_model_certificate(certificate: Json) -> Json:
    model, proof = model_and_proof(certificate)
    result = findings(certificate["model"], model, proof)
    claim = members(certificate["claim"], ["grades", "bounds", "tight"], "M11", "the claim")
    if canonical(claim) != canonical(claim_of(result)):
        proved = result["grades"] | result["bounds"]
        claimed = {key: each for part in claim.values() if type(part) is dict for key, each in part.items()}
        for owner in (owner for owner in proved if claimed.get(owner) != proved[owner]):
            said, truth = quoted(str(claimed.get(owner, "nothing"))), proved[owner]
            raise Rejected("M11", f"for {quoted(owner)} the certificate claims {said}, but its proof gives {truth}")
        raise Rejected("M11", "the claim is not what the proof shows")
    return result


def _listing(names: list[str]) -> str:
    rest = f" and {len(names) - SHOWN} more" if len(names) > SHOWN else ""
    return ", ".join(map(quoted, names[:SHOWN])) + rest


def model_lines(result: Json) -> list[str]:
    lines = [
        f"This certificate is valid. It grades who caused {quoted(result['outcome'])} in a model of "
        f"{result['variables']} variables.",
        "It rests on no record, so it does not show that the model describes what happened.",
        "A grade of 1/n means that it takes n changes, one of them the party's own, to avoid the outcome in a way",
        "that needs the party's change. Grades are not shares of damages, and need not add up to 1.",
    ]
    if not result["tight"]:
        lines += ["", "NOT TIGHT: the search was cut short, so for some parties only a range is proved."]
    ranges = {owner: f"between {low} and {high}" for owner, (low, high) in result["bounds"].items()}
    for each in sorted(result["causes"], key=lambda each: len(each["cause"]) + len(each["witnesses"])):
        parties: dict[str, list[str]] = {}
        for owner in each["owners"]:
            parties.setdefault(ranges.pop(owner, None) or result["grades"][owner], []).append(owner)
        lines += ["", *(f"Grade {grade}: {_listing(names)}" for grade, names in parties.items())]
        held = f", with {_listing(each['witnesses'])} kept as it was," if each["witnesses"] else ""
        lines.append(f"  Changing {_listing(each['cause'])}{held} avoids the outcome. No fewer of those changes do.")
    lines += [
        f"Grade {text}: {quoted(owner)}. No cause was found, and none ruled out." for owner, text in ranges.items()
    ]
    if cleared := [owner for owner, grade in result["grades"].items() if grade == "0"]:
        lines += ["", f"Grade 0, part of no cause: {_listing(cleared)}"]
    return [*lines, "", f"The model's SHA-256 is {result['model']}. Add --json to see every name."]
