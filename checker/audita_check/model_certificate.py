"""Certificates of the grades of a bare model, with no record behind it (spec/model.md)."""

from fractions import Fraction

from .errors import Rejected, quoted
from .grades import check_grades
from .model import Model, owners
from .modelfile import read_model
from .wire import Json, canonical, digest, members

CLAIM = ("model", "grades", "bounds", "tight")
SHOWN = 8
"""Names that one sentence lists before it counts the rest."""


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


def _listing(names: list[str]) -> str:
    rest = f" and {len(names) - SHOWN} more" if len(names) > SHOWN else ""
    return ", ".join(map(quoted, names[:SHOWN])) + rest


def model_lines(result: Json) -> list[str]:
    lines = [
        f"This certificate is valid. It grades who caused {quoted(result['outcome'])}, in a model of "
        f"{result['variables']} variables.",
        "It rests on no record, so it does not show that the model describes what happened.",
        "A party has grade 1/n if the smallest way to avoid the outcome that needs a change of its own has n parts:",
        "things changed, and things kept as they were. Grades are not shares of damages, and need not add up to 1.",
    ]
    if not result["tight"]:
        lines += ["", "NOT TIGHT: the search was cut short, so for some parties only a range is proved."]
    causes = {owner: cause for cause in result["causes"] for owner in cause["owners"]}
    ranges: dict[tuple[str, str], list[str]] = {}
    for owner, (low, high) in ({owner: (g, g) for owner, g in result["grades"].items()} | result["bounds"]).items():
        ranges.setdefault((low, high), []).append(owner)
    for (low, high), names in sorted(ranges.items(), key=lambda item: [-Fraction(end) for end in item[0]]):
        lines += ["", f"Grade {low if low == high else f'between {low} and {high}'}: {_listing(names)}"]
        if low == "0":
            lines.append("  Part of no cause." if high == "0" else "  No cause was found, and none is ruled out.")
        for cause in {id(causes[name]): causes[name] for name in names[:SHOWN] if name in causes}.values():
            held = f", with {_listing(cause['witnesses'])} kept unchanged," if cause["witnesses"] else ""
            each = " Each of those changes is needed." if len(cause["cause"]) > 1 else ""
            lines.append(f"  Changing {_listing(cause['cause'])}{held} avoids the outcome.{each}")
    return [*lines, "", f"The model's digest is {result['model']}. Add --json to see every name."]
