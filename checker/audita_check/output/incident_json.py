"""The verdict on an incident as JSON: the claim, its reasons, and what it rests on (V5 to V9, Y11)."""

from collections.abc import Iterable, Sequence
from copy import deepcopy

from audita_check.certificates.claim import claim_of
from audita_check.certificates.results import Attribution, BlameShift, Exoneration, IncidentResult
from audita_check.duties.breaches import Case
from audita_check.duties.events import Doubt
from audita_check.encoding import Json, timestamp
from audita_check.output import remarks
from audita_check.output.account.telling import Accounts, accounts_in
from audita_check.output.answerable import by_organisation
from audita_check.output.attested import call_json, needs_replay, settled_json
from audita_check.output.disputes import Dispute, Disputes
from audita_check.output.footing import footing
from audita_check.output.unexplained import failed_part
from audita_check.output.wording import MOST
from audita_check.record.evidence import Evidence
from audita_check.slice.builder import Citation, Slice
from audita_check.verdict.plans import acts
from audita_check.verdict.results import Cause, DecidedPlan


def incident_json(result: IncidentResult) -> Json:
    analysis, claim, kind = result.analysis, claim_of(result), _kind(result)
    governance = analysis.evidence.governance
    imported = governance.imported is not None or governance.custodial
    reasons = _switches(result) if isinstance(result, BlameShift) else _reasons(result, claim["principals"])
    return {
        "valid": True,
        "imported": imported,
        "kind": kind,
        "advisory": kind == "advisory",
        "status": analysis.status,
        **claim,
        **_replays(result),
        **reasons,
        **remarks.source(analysis),
        "incomplete": analysis.incomplete,
        "unexplained": failed_part(analysis) if analysis.status == "unexplained" else None,
        "completions": len(analysis.slices),
        "unsplit": analysis.unsplit,
        "open_questions": list(dict.fromkeys(text for slice in analysis.slices for text in slice.answers.questions)),
        "missing": remarks.missing(analysis),
        "unrecorded": remarks.unrecorded(analysis),
        "trail_broken": bool(analysis.slices) and analysis.slices[0].incident.trail.broken,
        "other_keys": remarks.other_keys(analysis),
        "suspect": [suspect._asdict() for suspect in analysis.evidence.suspects],
        "doubts": remarks.doubts(analysis),
        **footing(result, imported),
    }


def _kind(result: IncidentResult) -> str:
    if isinstance(result, Attribution):
        return result.kind
    return "exoneration" if isinstance(result, Exoneration) else "blame-shift"


def _names(slice: Slice, variables: Iterable[int]) -> list[str]:
    return [slice.model.variables[index].name for index in variables]


def _switches(result: BlameShift) -> Json:
    slice = result.analysis.slices[0]
    return {"switches": _names(slice, result.undone), "held": _names(slice, result.held)}


def _reasons(result: Attribution | Exoneration, claimed: Json) -> Json:
    """What is claimed of each principal, and why. A cause is listed once, and a principal gives its number."""
    analysis, conduits = result.analysis, remarks.conduits(result.analysis)
    causes = dict.fromkeys(each.cause for each in result.principals.values() if each.cause)
    numbers = {cause: number for number, cause in enumerate(causes)}
    principals, disputes, accounts = {}, Disputes(analysis), accounts_in(analysis)
    for name, assessment in result.principals.items():
        cases = analysis.cases.get(name, ())
        principals[name] = claimed[name] | {
            "roles": deepcopy(analysis.evidence.governance.principals[name].roles),
            "organisation": analysis.evidence.governance.principals[name].organisation,
            "cause": numbers[assessment.cause] if assessment.cause else None,
            "replay": assessment.replay.value if assessment.replay else None,
            "needs_replay": needs_replay(analysis, assessment),
            "conduit": name in conduits,
            "occasions": _occasions(cases, accounts),
            "had_it_heard": [remarks.occasion(case) for case in cases if case.doubt is Doubt.UNACKNOWLEDGED],
            "reason": assessment.reason.value if assessment.reason else None,
            "dispute": _dispute(disputes.of(name, assessment)),
            "own_act": assessment.own_act.spelled() if assessment.own_act else None,
            "struck": _citations(analysis.evidence, assessment.struck),
        }
    organisations = by_organisation(analysis.evidence.governance, result.principals)
    return {
        "principals": principals,
        "organisations": organisations,
        "causes": [_cause(cause) for cause in causes],
        "tight": result.tight,
    }


def _occasions(cases: Sequence[Case], accounts: Accounts) -> Json:
    """Only the breaches that the text lists are told in their values: a party may have thousands."""
    told = {case: accounts.of(case) for case in [case for case in cases if case.breached][:MOST]}
    return [
        remarks.occasion(case) | {"account": account.text if (account := told.get(case)) else None}
        for case in cases
        if case.breached is not False
    ]


def _dispute(dispute: Dispute | None) -> Json:
    if dispute is None:
        return None
    findings = {"if_breached": dispute.if_breached, "if_kept": dispute.if_kept}
    return dispute._asdict() | {key: finding and finding.value for key, finding in findings.items()}


def _citations(evidence: Evidence, struck: Iterable[Citation]) -> Json:
    pairs = (remarks.ends_of(evidence, citation) for citation in struck)
    return [{"citing": remarks.named(citing), "cited": remarks.named(cited)} for citing, cited in pairs]


def _cause(cause: Cause) -> Json:
    return {
        "flipped": _names(cause.slice, cause.flipped),
        "held": _names(cause.slice, cause.held),
        "owners": sorted({str(cause.slice.model.variables[index].owner) for index in cause.flipped}),
        "replay": cause.replay.value,
        "found": cause.found,
        "struck": _citations(cause.slice.incident.evidence, cause.struck),
    }


def _replays(result: IncidentResult) -> Json:
    """Y11."""
    sequel = result.analysis.sequel
    return {
        "replay": result.replays.standing.value,
        "replay_required": result.analysis.harm.replay,
        "replays_read_to": sequel and {"position": sequel.last, "time": timestamp(max(sequel.times.values()))},
        "plans": [_plan(plan) | call_json(result.analysis, plan) for plan in result.replays.plans],
        "settled": settled_json(result.analysis),
    }


def _plan(plan: DecidedPlan) -> Json:
    statement = plan.sealed.statement
    return {
        "position": plan.sealed.entry.position,
        "replayer": statement["author"],
        "flipped": _names(plan.slice, plan.flipped) if plan.slice else [],
        "restored": _names(plan.slice, plan.restored) if plan.slice and plan.restored != plan.flipped else [],
        "partial": acts(statement.get("restored", statement["cause"])) != acts(statement["cause"]),
        "outside_the_model": plan.unnamed,
        "another_key": not plan.vouched,
        "another_report": not plan.own,
        "outcome": plan.outcome,
        "results": [
            {"replayer": result["author"], **_copied(result, ("factual", "flipped", "matched", "differs"))}
            for result in plan.results
        ],
        **_copied(statement, ("report", "cause", "held", "world", "pins", "runs", "test")),
    }


def _copied(statement: Json, keys: Iterable[str]) -> Json:
    """Whoever is given the JSON may change it, and must not change the evidence by that."""
    return {key: deepcopy(statement[key]) for key in keys}
