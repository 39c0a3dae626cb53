"""What a verdict on an incident proves, what it takes on somebody's word, and what it assumes (V9)."""

from collections.abc import Iterator
from fractions import Fraction

from audita_check.certificates.results import BlameShift, IncidentResult
from audita_check.encoding import SECOND, Json, spell, timestamp
from audita_check.errors import quoted
from audita_check.output.attested import on_replayers_word
from audita_check.record.evidence import Evidence
from audita_check.verdict.results import Finding


def footing(result: IncidentResult, imported: bool) -> Json:
    proved = [f"every entry used is in the sealed log, signed by {'the custodian' if imported else 'its author'}"]
    scoped = result.analysis.evidence.scope is not None
    if not result.analysis.incomplete:
        proved += [
            "nothing that the recorder lists as concerning an examined party is left out"
            if scoped
            else "nothing sealed in the window is left out",
            "each breach, from its holder's word alone",
            "each grade",
        ]
    attested = ["the recorder gave each entry its time, and its link to the last of its kind"]
    attested += ["the recorder's tallies list all that each party sent or was sent"] * scoped
    attested += on_replayers_word(result)
    return {"proved": proved, "attested": attested, "assumed": [*_ended(result), *_assumed(result.analysis.evidence)]}


def _ended(result: IncidentResult) -> Iterator[str]:
    """B3. A statement can be recorded at any later time, so this names whose clearing one could still undo."""
    analysis = result.analysis
    for name, assessment in () if isinstance(result, BlameShift) else result.principals.items():
        if assessment.finding in (Finding.COMPLIANT, Finding.BREACH_ONLY):
            word = analysis.slices[0].incident.timing.words[name]
            reported = analysis.report.times.recorded - analysis.evidence.governance.latency
            if word.end and word.end.clock < reported and not word.custodial:
                yield (
                    f"to clear {quoted(name)}: its word ends at {timestamp(word.end.clock)}, before the report, and it "
                    f"said no more, unless that was recorded after entry {analysis.evidence.last}"
                )


def _assumed(evidence: Evidence) -> list[str]:
    governance, assumed = evidence.governance, []
    if governance.imported is not None or governance.custodial:
        assumed.append(
            "the custodian's source is true, and whole wherever it says so: a file unless it shows otherwise, "
            "and a tap while it was connected, kept up and saw no counter skip"
        )
    if any(principal.own_keys and principal.roles for principal in governance.principals.values()):
        latency = spell(Fraction(governance.latency, SECOND))
        assumed += [
            "to convict: the party alone held its key and its journal, and acknowledged each message on arrival",
            "to clear: each act was signed, with true fields, and handed over; the recorder recorded and stamped truly",
            f"to clear: what was recorded or acknowledged within {latency} s happened when it was signed",
        ]
    kinds = {kind for revision in governance.revisions for kind in revision.registry.kinds}
    if cuts := [cut.position for kind, cut in evidence.cuts.items() if kind in kinds]:
        assumed.append(f"to clear: no unacknowledged message up to entry {max(cuts)} was left out, and arrived late")
    return [
        *assumed,
        "everyone cited what they acted on, and nobody was influenced outside the record",
        "the report of the harm is honest",
        "the registry describes the world",
    ]
