"""V10. An unsplit verdict says nothing that the completions deny. Lean proves its bounds only of its own model."""

import os
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from random import Random

from audita_cert.attribution.certify import Auditor
from audita_check import Rejected, read_trust
from audita_check.slice import completions
from tests.vectors.claims import PLAIN

from .incidents import Incident

CASES = int(os.environ.get("AUDITA_CASES", "120"))


def audited(seed):
    for base in Incident(Random(seed)).bases():
        with suppress(Rejected):  # The range is another, or the evidence leaves out too much.
            auditor = Auditor.of_evidence(base, read_trust(PLAIN.encode()), all_fields=True)
            return auditor.attribution().certificate["claim"]["principals"], auditor.analysis.unsplit
    return {}, False


def test_an_unsplit_verdict_holds_the_grades_of_every_completion(monkeypatch):
    seen = Counter()
    for seed in range(CASES):
        exact, was_unsplit = audited(seed)
        with monkeypatch.context() as patch:
            patch.setattr(completions, "MAX_COMPLETIONS", 1)
            rough, is_unsplit = audited(seed)
        if was_unsplit or not is_unsplit:
            continue
        seen["incidents"] += 1
        for name, ruling in rough.items():
            for part in ("involvement", "by_party"):
                (low, high), (least, most) = (map(Fraction, each[part]) for each in (ruling, exact[name]))
                assert low <= least and most <= high, (seed, name, ruling, exact[name])
                seen.update(["a lower bound"] * (low > 0) + ["an upper bound"] * (high < 1))
    assert seen.keys() >= {"a lower bound", "an upper bound"}
