"""Who answers for a party, and what it was running (V13). Both are somebody's word, and neither decides anything."""

from collections.abc import Mapping

from audita_check.encoding import Json
from audita_check.record.governance import Governance
from audita_check.record.statements import Message
from audita_check.verdict.results import Assessment, Finding

VERSION_PINS = ("model", "software", "firmware", "version")


def by_organisation(governance: Governance, principals: Mapping[str, Assessment]) -> Json:
    """For each organisation, its parties by finding. An organisation has no finding of its own."""
    found: dict[str, dict[str, list[str]]] = {}
    for finding in Finding:
        for name, assessment in principals.items():
            organisation = governance.principals[name].organisation
            if organisation is not None and assessment.finding is finding:
                found.setdefault(organisation, {}).setdefault(finding.value, []).append(name)
    return dict(sorted(found.items()))


def versions(message: Message) -> dict[str, str]:
    """The pins with one of these names, alone or after a prefix, as in `planner.version`."""
    return {key: value for key, value in sorted(message.pins.items()) if key.rpartition(".")[2] in VERSION_PINS}
