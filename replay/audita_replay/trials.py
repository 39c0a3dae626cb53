"""Making the runs that a plan asks for, and adding them up to its result."""

import hashlib
import math
import secrets
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

from audita_check.encoding import Json, canonical, digest
from audita_check.errors import InputError, quoted
from audita_replay.batch import Mapper, serial
from audita_replay.protocol import Actuation, CannotReplay, Intervention, Run, Scene, World
from audita_replay.worlds import Choice, blaming

CHUNK = 25
"""Runs in one job."""
FACTUAL = Intervention()


class Trial(NamedTuple):
    intervention: Intervention
    runs: int
    sealed: str | None
    """The entry that holds the plan, from which the seeds come; None for a pinned world."""
    first_arm: Intervention | None = None
    """What stays flipped in the first arm, if that is not the incident as it happened."""

    @property
    def control(self) -> Intervention:
        if self.first_arm is None:
            return Intervention(control_for=self.intervention)
        return replace(self.first_arm, restored_from=self.intervention)


class Tally(NamedTuple):
    result: Json
    """The members of a sealed result."""
    notes: list[str]
    """The first difference from the record, and why runs gave no output. These may quote fields, so are not sealed."""
    unsalted: str
    """The `trace` as format 1 sealed it, from which withheld fields could be guessed."""


def seed(sealed: str, arm: str, number: int) -> int:
    """The entry holds the recorder's time, so the replayer cannot know its seeds until the plan is in the log."""
    return int.from_bytes(hashlib.sha256(f"{arm} {number} {sealed}".encode()).digest()[:4]) >> 1


def runs_needed(alpha: Fraction, margin: Fraction) -> int:
    """The least number of runs in each arm for which twice the error bound is within a margin."""
    return math.ceil(2 * math.log(4 / alpha) / margin**2)


def first_difference(recorded: Sequence[Actuation], replayed: Sequence[Actuation]) -> tuple[int, str] | None:
    for number, (was, now) in enumerate(zip_longest(recorded, replayed)):
        if was == now:
            continue
        if was and now and was[:2] == now[:2]:
            key = next(k for k in (*was.parameters, *now.parameters) if was.parameters.get(k) != now.parameters.get(k))
            before, after = (
                quoted(str(one.parameters[key])) if key in one.parameters else "absent" for one in (was, now)
            )
            return number, f"in {_named(was)}, {quoted(key)} is {before} in the record and {after} in the replay"
        return number, f"the record has {_named(was)} where the replay has {_named(now)}"
    return None


def _named(actuation: Actuation | None) -> str:
    return f"the {quoted(actuation.kind)} of {quoted(actuation.target)}" if actuation else "nothing"


def action_match(recorded: Sequence[Actuation], replayed: Sequence[Actuation]) -> tuple[int, int]:
    """The most actuations that agree in an alignment that keeps their order, out of the longer sequence."""
    if list(recorded) == list(replayed):
        return len(recorded), len(recorded)
    best = [0] * (len(replayed) + 1)
    for was in recorded:
        previous, best = best, [0]
        for index, now in enumerate(replayed):
            best.append(previous[index] + 1 if was == now else max(previous[index + 1], best[-1]))
    return best[-1], max(len(recorded), len(replayed))


class Stage:
    """A world, restored to one scene."""

    def __init__(self, choice: Choice, world: World, scene: Scene) -> None:
        self.choice, self.world, self.scene = choice, world, scene
        try:
            with blaming(choice.name):
                self.checkpoint = world.restore(scene)
                self.recorded = list(world.recorded(self.checkpoint))
        except CannotReplay as refusal:
            message = f"the world {quoted(choice.name)} cannot restore this incident: {refusal}"
            help = "check the world and its options; `audita audit --all-fields` shows every field in a certificate"
            raise InputError(message, help) from None

    def run(self, intervention: Intervention, seed: int | None) -> Run:
        try:
            with blaming(self.choice.name):
                harm, actuations, note = self.world.run(self.checkpoint, intervention, seed)
                return Run(None if harm is None else bool(harm), [Actuation(*one) for one in actuations], note)
        except CannotReplay as refusal:
            return Run(None, note=str(refusal))

    def run_all(self, intervention: Intervention, seeds: Sequence[int | None]) -> list[Run]:
        if not hasattr(self.world, "run_all"):
            return [self.run(intervention, seed) for seed in seeds]
        with blaming(self.choice.name):
            return list(self.world.run_all(self.checkpoint, intervention, seeds))

    @cached_property
    def factual(self) -> Run:
        """A pinned world's one run of the incident as it happened."""
        return self.run(FACTUAL, None)

    def tally(
        self, trials: Sequence[Trial], mapper: Mapper = serial, progress: Callable[[int, int], None] | None = None
    ) -> Iterator[Tally]:
        """Each trial's result, as soon as it is known. A pinned world is flipped only if it reproduces the record."""
        pinned = self.world.pinned and trials
        if pinned and (self.factual.harm is not True or first_difference(self.recorded, self.factual.actuations)):
            yield from (self._add_up(trial, [Run(None)] if trial.first_arm else [], [Run(None)]) for trial in trials)
            return
        plans = [_arms(trial) for trial in trials]
        jobs = [job for arms in plans for arm in arms for job in arm]
        if mapper is serial or getattr(self.world, "exclusive", False):
            answers: Iterator[list[Run]] = (self.run_all(change, seeds) for change, seeds in jobs)
        else:
            answers = mapper(_work, [(self.choice, self.scene, *job) for job in jobs])
        done = 0
        for trial, arms in zip(trials, plans, strict=True):
            runs: list[list[Run]] = [[], []]
            for made, arm in zip(runs, arms, strict=True):
                for _ in arm:
                    made += next(answers)
                    if progress:
                        progress(done := done + 1, len(jobs))
            yield self._add_up(trial, *runs)

    def _add_up(self, trial: Trial, first: list[Run], flipped: list[Run]) -> Tally:
        pinned = trial.sealed is None
        factual = [self.factual] if pinned else [] if trial.first_arm else first
        first = first or factual
        matches = [action_match(self.recorded, run.actuations) for run in factual if run.harm is not None]
        notes = [run.note for run in (*factual, *first, *flipped) if run.note]
        difference = None
        if pinned and factual[0].harm is not None:
            difference = first_difference(self.recorded, factual[0].actuations)
            if difference or not factual[0].harm:
                notes.insert(0, "the factual run differs: " + (difference[1] if difference else "it ends in no harm"))
        elif pinned:  # A world may stop at the first difference, and its note then says what that is.
            difference = first_difference(self.recorded[: len(factual[0].actuations)], factual[0].actuations)
        runs = [[run.harm, [[*act[:2], dict(act.parameters)] for act in run.actuations]] for run in first + flipped]
        unsalted = digest(canonical(runs))
        result = {
            "factual": _counts(first),
            "flipped": _counts(flipped),
            "matched": [sum(match[side] for match in matches) for side in (0, 1)],
            "differs": difference and difference[0],
            "trace": digest(canonical([self.scene.salt or secrets.token_hex(16), unsalted])),
        }
        return Tally(result, list(dict.fromkeys(notes)), unsalted)


_Job = tuple[Intervention, Sequence[int | None]]


def _arms(trial: Trial) -> tuple[list[_Job], list[_Job]]:
    if (sealed := trial.sealed) is None:
        return [(trial.first_arm, [None])] if trial.first_arm else [], [(trial.intervention, [None])]

    def jobs(arm: str, intervention: Intervention) -> list[_Job]:
        seeds = [seed(sealed, arm, number) for number in range(trial.runs)]
        return [(intervention, seeds[start : start + CHUNK]) for start in range(0, trial.runs, CHUNK)]

    return jobs("factual", trial.control), jobs("flipped", trial.intervention)


def _counts(runs: list[Run]) -> list[int]:
    return [sum(run.harm is harm for run in runs) for harm in (True, False, None)]


_restored: list[Any] = []
"""A worker's latest stage: a world can be slow to load."""


def _work(job: tuple[Choice, Scene, Intervention, Sequence[int | None]]) -> list[Run]:
    choice, scene, intervention, seeds = job
    if not _restored or (_restored[0].choice, _restored[0].scene) != (choice, scene):
        world = _restored[0].world if _restored and _restored[0].choice == choice else choice.load()
        _restored[:] = [Stage(choice, world, scene)]
    return list(_restored[0].run_all(intervention, seeds))
