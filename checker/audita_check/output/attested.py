"""What a verdict has only on a replayer's word (Y10, Y12)."""

from collections.abc import Iterator

from audita_check.budget import proof_budget
from audita_check.certificates.results import Attribution, IncidentResult
from audita_check.encoding import Json, parse
from audita_check.errors import Rejected, quoted
from audita_check.slice.builder import Slice
from audita_check.slice.completions import NoAnswers
from audita_check.slice.unsplit import is_certain_cause
from audita_check.verdict.analysis import Analysis
from audita_check.verdict.plans import acts
from audita_check.verdict.results import Assessment, Cause, DecidedPlan, Finding


def needs_replay(analysis: Analysis, assessment: Assessment) -> bool:
    """Whether a finding of `culpable` is attested, and not proved."""
    if assessment.finding is not Finding.CULPABLE or (cause := assessment.cause) is None:
        return False
    return cause.found or (bool(analysis.settled) and not _holds_anyway(cause))


def _holds_anyway(cause: Cause) -> bool:
    """Whether it is a cause however the questions are answered, those that replays settled among them (V10)."""
    try:
        unsettled = Slice(cause.slice.incident, NoAnswers())
        moved = {index: unsettled.index.get(message) for message, index in cause.slice.index.items()}
        sure = {index for message, index in unsettled.index.items() if unsettled.producers.get(message, True)}
        flipped, held = (
            [at for each in part if (at := moved.get(each)) in sure] for part in (cause.flipped, cause.held)
        )
        if (len(flipped), len(held)) != (len(cause.flipped), len(cause.held)):
            return False
        return is_certain_cause(unsettled.without(cause.struck), flipped, held, proof_budget())
    except Rejected:  # It is too much work to find out.
        return False


def settled_json(analysis: Analysis) -> Json:
    return [
        {"message": message.name, "saw": other.name, "depended": answer}
        for (message, other), answer in analysis.settled.items()
    ]


def call_json(analysis: Analysis, plan: DecidedPlan) -> Json:
    """The members that differ for a plan that replays one model call."""
    statement, messages = plan.sealed.statement, analysis.evidence.messages
    if "message" not in statement:
        return {"message": None}

    def named(id: str) -> Json:
        known = messages.get(id)
        return {"name": known.name if known else id, "author": known.author if known else None}

    def inputs(references: Json) -> list[str]:
        found = (named(str(parse(act)[1])) for act in sorted(acts(references)))
        return sorted(f"{quoted(each['name'])} from {quoted(each['author'] or 'somebody')}" for each in found)

    parts = {"flipped": inputs(statement["cause"]), "restored": inputs(statement.get("restored", ()))}
    return {"message": named(statement["message"]), **parts}


def on_replayers_word(result: IncidentResult) -> Iterator[str]:
    analysis = result.analysis
    if result.replays.plans:
        yield "the replayer made each run as planned, and its world is faithful"
    for (message, other), depended in analysis.settled.items():
        if depended:
            yield f"{quoted(message.name)} depended on {quoted(other.name)}, which it only saw: the grades assume that"
    for message in dict.fromkeys(message for (message, _), depended in analysis.settled.items() if not depended):
        yield f"{quoted(message.name)} depended on nothing else that it only saw: the grades assume that"
    for name, assessment in result.principals.items() if isinstance(result, Attribution) else ():
        if needs_replay(analysis, assessment):
            yield f"a breach of {quoted(name)} was part of a cause, which only a replay shows"
