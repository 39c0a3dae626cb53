"""Which causes to replay, in which world, and what that will cost."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from audita_cert.replays.scenes import intervention_of, scene_of
from audita_check.encoding import Json, canonical
from audita_check.errors import InputError
from audita_check.record.entries import MAX_RUNS, PROBABILITY, read_entry, read_statement
from audita_check.slice.builder import Slice
from audita_check.verdict.analysis import Analysis
from audita_check.verdict.grading import grade, read_struck
from audita_check.verdict.replay import ALPHA, DELTA, Acts, Plan, Replays, references
from audita_replay import CannotReplay, Intervention
from audita_replay.trials import FACTUAL, Stage, Trial, runs_needed
from audita_replay.worlds import choose


class Settings(NamedTuple):
    """`runs`, `alpha` and `delta` concern only a world that is not pinned."""

    world: str | None = None
    options: Mapping[str, str] = {}
    runs: int | None = None
    alpha: str = "0.01"
    delta: str = "0.25"
    culpable_only: bool = False

    def design(self, pinned: bool) -> tuple[int, list[str] | None]:
        """The runs in each arm, and the test. By default there are just enough for either conclusion."""
        for name, text in (("alpha", self.alpha), ("delta", self.delta)):
            if not re.fullmatch(PROBABILITY, text):
                raise InputError(f"{name} is not between 0 and 1", "write it like 0.05: up to six decimals, no last 0")
        if Fraction(self.alpha) > ALPHA:
            raise InputError(f"no plan with an alpha above {float(ALPHA)} can confirm a cause", "choose a smaller one")
        runs = runs_needed(Fraction(self.alpha), min(Fraction(self.delta), DELTA)) if self.runs is None else self.runs
        if not 0 < runs <= MAX_RUNS:
            raise InputError(f"a plan has 1 to {MAX_RUNS} runs in each arm", "change --runs, or raise --delta")
        return (1, None) if pinned else (runs, [self.alpha, self.delta])


@dataclass(eq=False)
class Experiment:
    """One cause to replay. Without an intervention it is not run, and `notes` says why."""

    flipped: list[str]
    plan: Json
    """The members `cause`, `held`, `runs` and `test` of its plan."""
    intervention: Intervention | None
    notes: list[str] = field(default_factory=list)
    sealed: str | None = None
    """The entry that holds its plan."""
    outcome: str = "not run"
    result: Json = None

    @property
    def cause(self) -> Acts:
        return frozenset(map(canonical, self.plan["cause"]))

    def skip(self, note: str, outcome: str = "not run") -> None:
        self.intervention, self.outcome = None, outcome
        self.notes.append(note)

    def trial(self) -> Trial:
        return Trial(self.intervention or FACTUAL, self.plan["runs"], self.plan["test"] and self.sealed)

    def report(self) -> Json:
        design = {key: self.plan[key] for key in ("runs", "test")}
        return {"flipped": self.flipped, "outcome": self.outcome, **design, "result": self.result, "notes": self.notes}


def stage_for(certificate: Json, analysis: Analysis, settings: Settings, suggested: str | None = None) -> Stage:
    if suggested is None:
        entries = (read_entry(item) for item in certificate["evidence"]["entries"] if type(item) is str)
        report = next(entry for entry in entries if entry.position == analysis.report.position)
        suggested = read_statement(report.statement)["pins"].get("world")
    choice = choose(settings.world, suggested, dict(settings.options))
    world = choice.load()
    return Stage(choice, world, scene_of(certificate, analysis, world.reads))


def experiment(slice: Slice, flipped: Sequence[int], held: Sequence[int], design: tuple[int, Json]) -> Experiment:
    names = references(slice)
    plan = {
        "cause": [names[i] for i in flipped],
        "held": [names[i] for i in held],
        "runs": design[0],
        "test": design[1],
    }
    made = Experiment([slice.model.variables[index].name for index in flipped], plan, None)
    try:
        made.intervention = intervention_of(slice, flipped, held)
    except CannotReplay as refusal:
        made.skip(str(refusal))
    return made


def proposed(certificate: Json, analysis: Analysis, settings: Settings, pinned: bool) -> list[Experiment]:
    """The causes that the certificate proves: in each completion, each party's best, and the best with its breach."""
    found: dict[Acts, Experiment] = {}
    design, graded = (
        settings.design(pinned),
        [
            one
            for each in grade(
                analysis, certificate["proofs"], read_struck(analysis, certificate.get("struck", {}))
            ).values()
            for one in each
        ],
    )
    best = [(one.slice, one.breaches) for one in graded]
    best += [] if settings.culpable_only else [(one.slice, one.own) for one in graded]
    for slice, proved in dict.fromkeys(best):
        if proved.low:
            made = experiment(slice, proved.cause, proved.witnesses, design)
            found.setdefault(made.cause, made)
    return list(found.values())


def as_sealed(plan: Plan, replays: Replays, stage: Stage) -> Experiment:
    """The experiment that a sealed plan describes."""
    statement = plan.sealed.statement
    if not plan.flips:
        return Experiment([], statement, None, ["what it flips does not defeat the harm in this certificate's model"])
    slice, flipped = next(iter(plan.flips.items()))
    witnesses = set(map(canonical, statement["held"]))
    held = [index for index, name in replays.names[slice].items() if name in witnesses]
    made = experiment(slice, sorted(flipped), held, (statement["runs"], statement["test"]))
    made.sealed = str(plan.sealed.entry)
    if (statement["test"] is None) != stage.world.pinned:
        made.skip(f"it was planned for a world that is {'not ' if stage.world.pinned else ''}pinned")
    return made


def cost(stage: Stage, experiments: Sequence[Experiment]) -> dict[str, int]:
    """The runs, and the most that they take by the world's own estimate."""
    total: Counter[str] = Counter()
    for intervention, count in _arms(stage, experiments):
        total["runs"] += count
        for unit, amount in stage.world.cost(stage.checkpoint, intervention).items():
            total[unit] += amount * count
    return {"runs": 0} | total


def _arms(stage: Stage, experiments: Sequence[Experiment]) -> Iterator[tuple[Intervention, int]]:
    flipped = [(one.intervention, one.plan["runs"]) for one in experiments if one.intervention]
    if not stage.world.pinned:
        yield from ((Intervention(control_for=intervention), runs) for intervention, runs in flipped)
    elif flipped:
        yield FACTUAL, 1
    yield from flipped
