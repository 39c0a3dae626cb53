"""A checked result as `--json` gives it. Whether a certificate is valid was settled before any of this runs."""

from collections import Counter

from audita_check.certificates.claim import claim_of
from audita_check.certificates.gate_rules import SHAPES
from audita_check.certificates.results import (
    AuthorEquivocation,
    BrokenAcknowledgement,
    Conformance,
    Equivocation,
    ModelGrades,
    RecorderEquivocation,
    Result,
)
from audita_check.encoding import Json, b64, spell, timestamp
from audita_check.output.clock import vouched
from audita_check.output.incident_json import incident_json
from audita_check.output.remarks import unacknowledged, witnesses
from audita_check.record.statements import PROPOSAL


def verdict_json(result: Result) -> Json:
    match result:
        case ModelGrades():
            described = model_json(result)
        case Conformance():
            described = _conformance(result)
        case RecorderEquivocation() | BrokenAcknowledgement() | AuthorEquivocation():
            described = _equivocation(result)
        case _:
            described = incident_json(result)
    return {"valid": True, **described}


def model_json(result: ModelGrades) -> Json:
    """An owner is under `grades` if its bounds meet, and under `bounds` if they do not."""
    claim, names = claim_of(result), [variable.name for variable in result.model.variables]
    causes: dict[int, Json] = {}
    for owner, grade in result.grades.items():
        if grade.low:
            if id(grade.cause) not in causes:  # Thousands of owners may share one long cause, which is slow to hash.
                cause, held = ([names[each] for each in part] for part in (grade.cause, grade.witnesses))
                causes[id(grade.cause)] = {"owners": [], "cause": cause, "witnesses": held}
            causes[id(grade.cause)]["owners"].append(owner)
    return {
        "kind": "model",
        "grades": claim["grades"],
        "bounds": claim["bounds"],
        "tight": claim["tight"],
        "causes": list(causes.values()),
        "outcome": names[result.model.outcome],
        "variables": result.variables,
        "model": result.digest,
    }


def _conformance(result: Conformance) -> Json:
    evidence, checkpoint = result.evidence, result.evidence.checkpoint
    covered = {revision: {*SHAPES, *policy.actions, *policy.floors} for revision, policy in result.policies.items()}
    decided = {id for decision in result.decisions for id in decision.cites}
    return claim_of(result) | {
        "kind": "conformance",
        "imported": evidence.governance.custodial,
        "origin": checkpoint.origin,
        "size": checkpoint.size,
        "times": [timestamp(evidence.times[position]) for position in (result.first, evidence.last)],
        "witnesses": witnesses(checkpoint),
        "vouched": vouched(checkpoint, evidence.times[evidence.last]),
        "revisions": [
            {
                "name": revision.registry.name,
                "revision": revision.id,
                "position": revision.sealed.position,
                "actions": list(policy.actions),
                "floors": {kind: spell(floor) for kind, floor in policy.floors.items()},
            }
            for revision, policy in result.policies.items()
        ],
        "gates": sorted({decision.author for decision in result.decisions}),
        "ungated": dict(Counter(m.kind for m in result.judged if m.kind not in covered[m.revision])),
        "undecided": sum(m.kind == PROPOSAL and m.id not in decided for m in result.judged),
        "unacknowledged": dict(Counter(name for name, _ in unacknowledged(evidence))),
    }


def _equivocation(result: Equivocation) -> Json:
    if isinstance(result, BrokenAcknowledgement):
        return {
            "kind": "equivocation",
            "party": "recorder",
            "log": result.log,
            "key": b64(result.key),
            "sizes": [result.position + 1, result.size],  # Of the history that it acknowledged, and of the sealed one.
            "acknowledged": result.position,
        }
    if isinstance(result, RecorderEquivocation):
        return {
            "kind": "equivocation",
            "party": "recorder",
            "log": result.log,
            "key": b64(result.key),
            "sizes": list(result.sizes),
        }
    return {
        "kind": "equivocation",
        "party": "author",
        "log": result.log,
        "author": result.author,
        "key": b64(result.key),
        "seq": result.seq,
        "positions": list(result.positions),
    }
