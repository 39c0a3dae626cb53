"""Who must be examined, in a certificate that leaves some parties out (spec/scope.md, S16 and S17).

The auditor names the scope, and cannot choose it. A party that is left out is read as if it might have said and heard
anything (S15). If even then the model has a place for it, the certificate is invalid.
"""

from collections.abc import Collection

from audita_check.errors import Rejected, quoted
from audita_check.record.entries import OUTAGES, REPLAYS
from audita_check.record.evidence import Evidence
from audita_check.record.statements import Message
from audita_check.registry.declarations import Duty
from audita_check.registry.reads import received_kinds
from audita_check.slice.incident import Incident

FLOOD = 2**24
"""S17. More than so many characters by or to one party may be left out, or a flood could deny everybody a verdict."""


class OutOfScope(Rejected):
    def __init__(self, names: Collection[str]) -> None:
        super().__init__("S16", f"{quoted(min(names))} may have had a part in the harm, and is not examined")
        self.names = frozenset(names)


class LeftOut(Rejected):
    def __init__(self, party: str, what: str) -> None:
        super().__init__("S17", f"{quoted(party)} is examined, and {what} is left out")


def check_scope(incident: Incident, variables: Collection[Message]) -> None:
    evidence, lacking = incident.evidence, incident.evidence.lacking
    safeguards = safeguard_kinds(evidence)
    for (_, chain), size in lacking.by.items():
        if chain in (REPLAYS, OUTAGES) or (chain in safeguards and size <= FLOOD):
            raise Rejected("S17", f"some {quoted(chain)} entries are left out, and they concern everybody")
    # Those nearest to the harm come first. Once they are examined, the others may turn out to have no place.
    omissions = (each for each in variables if each in incident.unsent and not incident.unsent[each].trigger)
    nearest = {message.author for message in (incident.report, *incident.upstream, *omissions)}
    for names in (nearest, incident.trail.hiders | {message.author for message in variables}):
        if outside := {name for name in names if name and not evidence.examines(name)}:
            raise OutOfScope(outside)
    for party in sorted(evidence.scope or ()):
        duties = duties_of(evidence, party)
        # A party with no duty needs no word to be cleared. But its receipts say who sent a message that is missing.
        if (duties or incident.trail.broken) and 0 < lacking.words[party] <= FLOOD:
            raise LeftOut(party, "a statement of its own")
        for kind in sorted({kind for duty in duties for kind in received_kinds(duty)}):
            if 0 < lacking.mail(party, kind) <= FLOOD:
                raise LeftOut(party, f"a {quoted(kind)} message to it")


def duties_of(evidence: Evidence, party: str) -> list[Duty]:
    """In any revision that was accepted in its name."""
    principal, revisions = evidence.governance.principals[party], evidence.governance.by_id
    duties = (duty for id in principal.accepted for duty in revisions[id].registry.duties)
    return [duty for duty in duties if duty.role in principal.roles]


def safeguard_kinds(evidence: Evidence) -> set[str]:
    kinds = (each for revision in evidence.governance.revisions for each in revision.registry.kinds.items())
    return {name for name, kind in kinds if kind.safeguard}
