"""Following up the model's causes: confirm each party for itself, and search on where a cause fails."""

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from audita_cert.replays.bench import Bench
from audita_cert.replays.plan import Experiment, Question, Target, experiment
from audita_cert.replays.search import FEW, NONE, Change, Search, Spent, Variables
from audita_check.encoding import Json, canonical
from audita_check.errors import quoted
from audita_check.slice.builder import Slice
from audita_check.verdict.replay import references
from audita_check.verdict.rivals import rivals


class Followed(NamedTuple):
    causes: list[Json]
    """A report on each cause that the model gives, and then on each other that the search found."""
    untested: list[str]


class SliceOracle:
    """The world, asked about the variables of one completion."""

    def __init__(self, slice: Slice, bench: Bench) -> None:
        self.slice, self.bench, self.findings = slice, bench, bench.findings
        self.names = {index: canonical(name) for index, name in references(slice).items()}
        self.unisolated: dict[Variables, str] = {}
        """For the rest of a cause whose rivals were not tried: why."""

    def question(self, change: Change, part: Variables) -> Question:
        cause, restored, held = (frozenset(map(self.names.__getitem__, each)) for each in (change[0], part, change[1]))
        return cause, restored, held

    def known(self, change: Change) -> bool | None:
        return self.findings.averts.get(self.question(change, NONE)[::2])

    def averts(self, change: Change) -> bool:
        if (key := self.question(change, NONE)[::2]) not in self.findings.averts:
            self.bench.make_further(self._experiment(change, change.flipped, scouting=True))
        return bool(self.findings.averts.setdefault(key, None))

    def confirms(self, change: Change, part: Variables, *, free: bool = False) -> bool:
        if (question := self.question(change, part)) not in self.findings.settled:
            self.bench.make_further(self._experiment(change, part, scouting=False), free=free)
        return self.findings.settled.get(question) == "confirmed"

    def rivals(self, rest: Variables) -> list[Change]:
        """Only a pinned world can rule one out (Y13), and only one that holds nothing but messages can be run."""
        limit = self.findings.settings.budget
        found = [Change(*rival) for rival in islice(rivals(self.slice.model, rest), limit + 1)]
        if found and not self.bench.stage.world.pinned:
            self.unisolated[rest] = "the world is not pinned"
        elif len(found) > limit:
            self.unisolated[rest] = f"that takes more than the budget of {limit} interventions"
        elif not all(self._experiment(rival, NONE, scouting=True).intervention for rival in found):
            self.unisolated[rest] = "a world can hold only recorded messages, and no named state"
        else:
            return found
        return []

    def _experiment(self, change: Change, part: Variables, *, scouting: bool) -> Experiment:
        made = experiment(self.slice, sorted(change.flipped), sorted(change.held), (1, None), sorted(part))
        made.scouting = scouting
        return made


def search_in(oracle: SliceOracle) -> Search:
    slice = oracle.slice
    acts = [
        index
        for message, index in slice.index.items()
        if slice.model.variables[index].owner is not None and (message.recorded or message in slice.incident.unsent)
    ]
    below: dict[int, Variables] = dict.fromkeys(slice.index.values(), NONE)
    if len(acts) <= 8 * FEW:  # With more, no search gets as far as to hold anything.
        for message, inputs in reversed(slice.inputs.items()):
            # To hold what the report itself cites would keep the harm.
            own = NONE if message.id in slice.incident.report.cites else {slice.index[message]}
            for cited in inputs.cited:
                below[slice.index[cited]] |= below[slice.index[message]] | own
    return Search(oracle, acts, below)


class Inquiry:
    def __init__(self, bench: Bench, targets: list[Target], first: list[Experiment]) -> None:
        self.bench, self.targets, self.first = bench, targets, first
        self.found: dict[Question, Experiment] = {}
        self.parts: dict[Question, dict[str, str]] = {}
        self.untested: list[str] = []
        self.oracle = cache(lambda slice: SliceOracle(slice, bench))
        self.search = cache(self._search)

    def follow(self) -> Followed:
        self.bench.make(self.first)
        for target in self.targets:
            try:
                self._follow(target)
            except Spent as spent:
                self._left(target, str(spent))
        reports = [
            one.report() | {"found": one not in self.first, "parts": self.parts.get(one.question, {})}
            for one in (*self.first, *self.found.values())
        ]
        return Followed(reports, [*dict.fromkeys(self.untested), *self.bench.undecided()])

    def _search(self, slice: Slice) -> Search:
        """A cause of the model's stands until the world says otherwise, so no other is looked for around it."""
        search, oracle = search_in(self.oracle(slice)), self.oracle(slice)
        guesses = {target.guess for target in self.targets if target.slice is slice and target.guess}
        search.causes += [guess.flipped for guess in guesses if oracle.known(guess) is None]
        search.causes += [guess.flipped for guess in guesses if oracle.known(guess) and len(guess.flipped) == 1]
        return search

    def _follow(self, target: Target) -> None:
        oracle, guess = self.oracle(target.slice), target.guess
        if guess and oracle.known(guess) is None:
            return  # Its own report says why it decided nothing.
        if guess and oracle.known(guess) and self._settles_part(target, guess):
            return
        search = self.search(target.slice)
        if cause := search.find(target.group, guess, thorough=target.breaches):
            self._note(target, cause, cause.flipped & target.group)
            if target.breaches and (why := oracle.unisolated.get(cause.flipped - target.group)):
                self.untested.append(f"whether {quoted(target.party)} only stood by, behind the others' acts: {why}")
        elif not target.breaches or len(search.pool(target.group)) > FEW:
            self._left(target, "flipping them, alone or with as many others as could matter, showed no need of them")

    def _settles_part(self, target: Target, cause: Change) -> bool:
        """Test the party's part of a cause that averts the harm, and say whether that leaves nothing to search for."""
        oracle, part = self.oracle(target.slice), cause.flipped & target.group
        needed = oracle.confirms(cause, part, free=target.breaches)
        self._note(target, cause, part)
        if needed or part == cause.flipped:
            return len(part) == 1
        # In a noisy world it is hard to show that a part makes no difference, and easy to show that the rest suffices.
        if oracle.averts(rest := cause._replace(flipped=cause.flipped - part)):
            oracle.confirms(rest, rest.flipped, free=target.breaches)
            return False
        return len(part) == 1

    def _note(self, target: Target, cause: Change, part: Variables) -> None:
        oracle = self.oracle(target.slice)
        whole, asked = oracle.question(cause, cause.flipped), oracle.question(cause, part)
        shown = oracle.findings.settled.get(asked, "not run")
        if part != cause.flipped:
            self.parts.setdefault(whole, {}).setdefault(target.party, shown)
        if whole not in self.found and all(one.question != whole for one in self.first):
            earlier = experiment(target.slice, sorted(cause.flipped), sorted(cause.held), (1, None))
            earlier.skip("an earlier replay found it", shown)
            made: Iterator[Experiment] = (one for one in reversed(self.bench.further) if one.question == asked)
            self.found[whole] = next(made, earlier)

    def _left(self, target: Target, why: str) -> None:
        whose = f"{'breaches' if target.breaches else 'acts'} of {quoted(target.party)}"
        self.untested.append(f"further causes that hold the {whose}: {why}")
