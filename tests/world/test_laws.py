"""A quick slice of the world. `python -m tests.world 20000 --jobs 2` is the full run."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.world import scope
from tests.world.invention import invent
from tests.world.laws import breaks
from tests.world.story import shrunk, told
from tests.world.tally import outcome, plot_of

LAWS = {"safe", "no false clearing", "useful: culpable", "useful: decided", "no gain"}


def test_seeded_incidents_break_no_law():
    applied = set()
    for seed in range(70):
        found = outcome(seed)
        assert not found["error"], f"incident {seed}: {found['error']}"
        for law, who, holds in found["claims"]:
            applied.add(law)
            if not holds:
                pytest.fail(f"incident {seed}, cut down:\n{told(shrunk(plot_of(seed), law, who))}", pytrace=False)
    assert applied == LAWS


def test_scope_changes_no_finding_and_hides_no_culprit():
    applied = set()
    for seed in [*range(25), 100_631, 101_318]:  # The last two: an old act behind a gap, and a late receipt.
        found = scope.outcome(seed)
        assert not found["error"], f"incident {seed}: {found['error']}"
        assert all(holds for _, _, holds in found["claims"]), f"incident {seed}: {found['claims']}"
        applied.update(law for law, _, _ in found["claims"])
    assert applied == {"scope changes no finding", "scope hides no culprit", "less is refused", "less shows no more"}


@settings(report_multiple_bugs=False, max_examples=int(os.environ.get("AUDITA_CASES", "25")))
@given(st.randoms(use_true_random=False).map(invent))
def test_a_search_finds_no_break(plot):
    assert not breaks(plot), told(plot)
