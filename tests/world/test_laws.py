"""A quick slice of the world. `python -m tests.world 20000` is the full run."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.world.invention import invent
from tests.world.laws import breaks
from tests.world.story import shrunk, told
from tests.world.tally import Tally, plot_of

LAWS = {"safe", "no false clearing", "useful: culpable", "useful: decided", "no gain"}


@pytest.mark.parametrize("first", [0, 100])
def test_seeded_incidents_break_no_law(first):
    tally = Tally(range(first, first + 100))
    for seed, claim in tally.breaks:
        pytest.fail(f"incident {seed}, cut down:\n{told(shrunk(plot_of(seed), claim))}", pytrace=False)
    assert tally.promised.keys() == LAWS


@settings(report_multiple_bugs=False)
@given(st.randoms(use_true_random=False).map(invent))
def test_a_search_finds_no_break(plot):
    assert not breaks(plot), told(plot)
