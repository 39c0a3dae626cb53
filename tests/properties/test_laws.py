"""A quick slice of each property. With AUDITA_CASES=10000 it is the full run."""

import os
from collections import Counter
from random import Random

import pytest

from tests.properties.causes import grades_as_exhaustive_search_does
from tests.properties.deletion import only_widens_on_deletion
from tests.properties.disclosure import hides_only_what_decides_nothing
from tests.properties.forgery import sql
from tests.properties.injection import ignores_what_is_injected
from tests.properties.splitting import keeps_grades_on_splitting
from tests.properties.tampering import accepts_no_other_verdict
from tests.properties.trial import trial

CASES = int(os.environ.get("AUDITA_CASES", "30"))
MUST_SEE = {
    grades_as_exhaustive_search_does: {"explained", "unexplained", "grade 0", "grade 1", "grade 1/2"},
    ignores_what_is_injected: {"sealed", "stored", "offered", "forged", "replayed", "reordered"},
    only_widens_on_deletion: {"withheld", "one field", "widened", "open", "incomplete"},
    hides_only_what_decides_nothing: {"hid a field that a rule reads", "a breach", "open"},
    keeps_grades_on_splitting: {"author is culpable", "author is compliant"},
    accepts_no_other_verdict: {"attribution", "bytes", "structure", "proof", "cut"},
}


@pytest.mark.parametrize("law", MUST_SEE)
def test_the_property_holds(law):
    seen = Counter()
    for seed in range(CASES):
        try:
            seen.update(law(trial(seed), Random(seed)))
        except Exception as error:
            error.add_note(f"in trial {seed}: {trial(seed).incident.plot}")
            raise
    assert MUST_SEE[law] <= seen.keys(), seen


def test_a_range_that_has_lost_either_end_gives_an_incomplete_verdict():
    case = next(each for each in map(trial, range(CASES)) if each.live and each.verdict["log"]["range"][0] > 0)
    for position in case.verdict["log"]["range"]:
        sql(path := case.copy(), "DELETE FROM entries WHERE position = ?", position)
        assert case.audited(path)[1]["status"] == "incomplete"
