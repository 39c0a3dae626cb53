"""A certificate that opens only what the verdict asks for says all that one with every field says."""

from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.disclosure import revealed
from audita_cert.attribution.evidence import Request
from tests.world.hearing import checked

MAY_DIFFER = "occasions", "had_it_heard", "conduit"
"""The first two quote the fields that are open. A conduit cannot be seen without those that no rule reads."""


def hides_only_what_decides_nothing(trial, rng):
    withhold = rng.sample(trial.message_ids, rng.choice([0, 1]))
    auditor = Auditor(trial.path, Request(trial.report, withhold=withhold)) if withhold else trial.auditor
    least, told = auditor.attribution()
    whole = Auditor(trial.path, Request(trial.report, withhold=withhold, all_fields=True)).attribution().certificate
    verdict, full = checked(least, trial.trust), checked(whole, trial.trust)
    assert verdict == told
    assert least["claim"] == whole["claim"]
    for key in ("missing", "open_questions", "causes", "unexplained"):
        assert verdict[key] == full[key], key
    for name, found in verdict["principals"].items():
        assert all(found[key] == full["principals"][name][key] for key in found if key not in MAY_DIFFER), name
    counts = [
        sum(len(each.messages) for each in revealed(one, auditor.analysis.evidence)) for one in (least, auditor.base)
    ]
    tags = {verdict["status"], *(["hid a field that a rule reads"] if counts[0] < counts[1] else [])}
    return tags | {"a breach" for found in verdict["principals"].values() if found["breaches"]}
