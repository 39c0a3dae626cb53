"""A quick slice of each law. `python -m tests.properties 10000` is the full run."""

from collections import Counter
from functools import lru_cache
from random import Random

import pytest
from hypothesis import given, note, seed
from hypothesis import strategies as st

from tests.properties import stories
from tests.properties.__main__ import LAWS
from tests.properties.trial import Trial

MUST_SEE = {
    "oracle": {"imported", "live", "culpable", "breach-only", "compliant", "undetermined"},
    "dutiful": {"fresh incident", "withheld", "dutiful and involved", "another is culpable"},
    "injection": {"sealed", "stored", "offered", "forged", "replayed", "reordered"},
    "deletion": {"withheld", "one field", "widened", "open", "incomplete"},
    "splitting": {"chained", "of a cause", "shared grade"},
    "tampering": {"attribution", "bytes", "structure", "proof", "cut"},
}


@lru_cache(200)
def trial(number):
    return Trial(stories.incident(number))


@pytest.mark.parametrize("law", LAWS)
def test_the_law_holds(law):
    seen = Counter()

    @seed(1)  # The same for each law, so that they share the records.
    @given(st.integers(0, 2**48))
    def holds(number):
        note(f"To try it again: python -m tests.properties 1 --first {number} --law {law}\n{trial(number)}")
        trial(number).notes.clear()
        seen.update(LAWS[law](trial(number), Random(f"{number} {law} 0")))

    holds()
    assert MUST_SEE[law] <= seen.keys(), seen
