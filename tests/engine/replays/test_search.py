"""The search by itself, against worlds that are plain functions."""

import random
from itertools import combinations

import pytest

from audita_cert.replays.search import Change, Search


class Plain:
    def __init__(self, averts):
        self.function, self.tried = averts, set()

    def averts(self, change):
        self.tried.add(change)
        return self.function(change.flipped)

    def confirms(self, change, part):
        return self.function(change.flipped) and not self.function(change.flipped - part)

    def rivals(self, rest):
        return []


def searching(averts, count):
    return Search(Plain(averts), range(count), dict.fromkeys(range(count), frozenset()))


@pytest.mark.parametrize(("count", "most"), [(64, 9), (1024, 13)])
def test_the_tries_grow_with_the_logarithm_of_the_harmless_acts(count, most):
    for bad in (1, 2, count // 3, count // 2, count - 1):
        search = searching(lambda flipped, bad=bad: bad in flipped, count)
        assert search.find(frozenset(range(count)), Change(frozenset([0])), thorough=False).flipped == {bad}
        assert len(search.oracle.tried) <= most


def test_acts_that_each_suffice_for_the_harm_are_found_together():
    search = searching(lambda flipped: flipped >= {5, 40, 41}, 64)
    assert search.find(frozenset([40]), None, thorough=False).flipped == {5, 40, 41}
    assert len(search.oracle.tried) < 30


@pytest.mark.parametrize("seed", range(60))
def test_among_four_acts_it_finds_just_those_that_are_in_a_minimal_cause(seed):
    """The worlds are arbitrary, so flipping more may bring the harm back."""
    chance = random.Random(seed)
    subsets = [frozenset(each) for size in range(1, 5) for each in combinations(range(4), size)]
    averting = {each for each in subsets if chance.random() < len(each) / 6}
    minimal = {each for each in averting if not any(other < each for other in averting)}
    search = searching(averting.__contains__, 4)
    for act in range(4):
        found = search.find(frozenset([act]), None, thorough=True)
        assert found.flipped in minimal if found else not any(act in cause for cause in minimal)
