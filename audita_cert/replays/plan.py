"""Which causes to replay, in which world, and what that will cost."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

from audita_cert.replays.scenes import intervention_of, scene_of
from audita_cert.replays.search import Change, Variables
from audita_check.encoding import Json, spell
from audita_check.errors import InputError
from audita_check.record.entries import MAX_RUNS, PROBABILITY, read_entry, read_statement
from audita_check.slice.builder import Slice
from audita_check.verdict.analysis import Analysis
from audita_check.verdict.grading import grade, read_struck
from audita_check.verdict.plans import ALPHA, DELTA, Acts, Plan, acts
from audita_check.verdict.replay import Replays, references
from audita_replay import CannotReplay, Intervention, World
from audita_replay.trials import FACTUAL, Stage, Trial, runs_needed
from audita_replay.worlds import choose

Question = tuple[Acts, Acts, Acts]
"""What a plan flips, what of that it restores in its first arm, and what it holds."""

SCOUTING = 32, "0.000001"
"""The runs and the alpha of a plan that only steers a search. It is too small to confirm or refute anything."""


class Settings(NamedTuple):
    """`runs`, `alpha` and `delta` concern only a world that is not pinned."""

    world: str | None = None
    options: Mapping[str, str] = {}
    runs: int | None = None
    alpha: str = "0.01"
    delta: str = "0.25"
    culpable_only: bool = False
    budget: int = 64
    """The most interventions to make beyond the model's own causes, and each culprit's part in them."""

    def design(self, pinned: bool, most: Fraction = ALPHA) -> tuple[int, list[str] | None]:
        """The runs in each arm, and a test of at `most` that alpha. By default the runs just allow a conclusion."""
        for name, text in (("alpha", self.alpha), ("delta", self.delta)):
            if not re.fullmatch(PROBABILITY, text):
                raise InputError(f"{name} is not between 0 and 1", "write it like 0.05: up to six decimals, no last 0")
        if Fraction(self.alpha) > ALPHA:
            raise InputError(f"no plan with an alpha above {float(ALPHA)} can confirm a cause", "choose a smaller one")
        if self.budget < 0:
            raise InputError("a search cannot have a budget below 0", "give 0 to test only the model's causes")
        alpha = min(Fraction(self.alpha), Fraction(max(int(most * 10**6), 1), 10**6))
        runs = runs_needed(alpha, min(Fraction(self.delta), DELTA)) if self.runs is None else self.runs
        if not 0 < runs <= MAX_RUNS:
            raise InputError(f"a plan has 1 to {MAX_RUNS} runs in each arm", "change --runs, or raise --delta")
        return (1, None) if pinned else (runs, [spell(alpha), self.delta])


@dataclass(eq=False)
class Experiment:
    """One plan to replay. Without an intervention it is not run, and `notes` says why."""

    flipped: list[str]
    plan: Json
    """The members of its plan that differ from one to the next: `cause`, `held`, `runs`, `test` and any `restored`."""
    intervention: Intervention | None
    notes: list[str] = field(default_factory=list)
    restored: list[str] = field(default_factory=list)
    first_arm: Intervention | None = None
    """If only a part is `restored`: what stays flipped."""
    scouting: bool = False
    sealed: str | None = None
    """The entry that holds its plan."""
    outcome: str = "not run"
    result: Json = None
    unsalted: str | None = None
    """The result's `trace`, as format 1 sealed it."""

    @property
    def question(self) -> Question:
        return acts(self.plan["cause"]), acts(self.plan.get("restored", self.plan["cause"])), acts(self.plan["held"])

    def skip(self, note: str, outcome: str = "not run") -> None:
        self.intervention, self.outcome = None, outcome
        self.notes.append(note)

    def resume(self, entry: str) -> None:
        """Its plan was sealed earlier, in this entry."""
        self.sealed, self.scouting = entry, bool(self.plan["test"]) and self.plan["test"][0] == SCOUTING[1]

    def trial(self) -> Trial:
        return Trial(self.intervention or FACTUAL, self.plan["runs"], self.plan["test"] and self.sealed, self.first_arm)

    def report(self) -> Json:
        design = {key: self.plan[key] for key in ("runs", "test")}
        acts = {"flipped": self.flipped, "restored": self.restored}
        return {**acts, "outcome": self.outcome, **design, "result": self.result, "notes": self.notes}


class Target(NamedTuple):
    """Some acts of one party in one completion, with the cause that the model gives for them."""

    slice: Slice
    party: str
    group: Variables
    breaches: bool
    guess: Change | None


def stage_for(
    certificate: Json,
    analysis: Analysis,
    settings: Settings,
    suggested: str | None = None,
    loaded: dict[str, World] | None = None,
) -> Stage:
    """`loaded` keeps worlds by name from one incident to the next. A second copy of a model may not fit its device."""
    if suggested is None:
        entries = (read_entry(item) for item in certificate["evidence"]["entries"] if type(item) is str)
        report = next(entry for entry in entries if entry.position == analysis.report.position)
        suggested = read_statement(report.statement)["pins"].get("world")
    choice = choose(settings.world, suggested, dict(settings.options))
    loaded = {} if loaded is None else loaded
    world = loaded[choice.name] = loaded.get(choice.name) or choice.load()
    return Stage(choice, world, scene_of(certificate, analysis, world.reads))


def experiment(
    slice: Slice, flipped: Sequence[int], held: Sequence[int], design: tuple[int, Json], restored: Sequence[int] = ()
) -> Experiment:
    names, variables = references(slice), slice.model.variables
    plan = {"cause": [names[index] for index in flipped], "held": [names[index] for index in held]}
    made = Experiment([variables[index].name for index in flipped], plan | {"runs": design[0], "test": design[1]}, None)
    try:
        made.intervention = intervention_of(slice, flipped, held)
        if restored and (rest := set(flipped) - set(restored)):
            made.plan["restored"] = [names[index] for index in restored]
            made.restored = [variables[index].name for index in restored]
            made.first_arm = intervention_of(slice, rest, held)
    except CannotReplay as refusal:
        made.skip(str(refusal))
    return made


def targets_of(certificate: Json, analysis: Analysis, settings: Settings) -> list[Target]:
    """Each party's breaches, whether or not the model has them in a cause, and then each involved party's acts."""
    graded = grade(analysis, certificate["proofs"], read_struck(analysis, certificate.get("struck", {})))
    targets = []
    for party, completions in graded.items():
        for one, stakes in zip(completions, analysis.stakes, strict=True):
            if party in stakes and one.slice.explained:
                breaches, own = (
                    Change(frozenset(proved.cause), frozenset(proved.witnesses)) if proved.low else None
                    for proved in (one.breaches, one.own)
                )
                if stakes[party].breaches:
                    targets.append(Target(one.slice, party, stakes[party].breaches, True, breaches))
                if own and stakes[party].own != stakes[party].breaches and not settings.culpable_only:
                    targets.append(Target(one.slice, party, stakes[party].own, False, own))
    return sorted(targets, key=lambda target: (not target.breaches, target.guess is None))


def proposed(targets: list[Target], design: tuple[int, Json]) -> list[Experiment]:
    """The causes that the certificate proves: in each completion, each party's best, and the best with its breach."""
    found: dict[Question, Experiment] = {}
    for slice, guess in dict.fromkeys((target.slice, target.guess) for target in targets):
        if guess:
            made = experiment(slice, sorted(guess.flipped), sorted(guess.held), design)
            found.setdefault(made.question, made)
    return list(found.values())


def as_sealed(plan: Plan, replays: Replays, stage: Stage) -> Experiment:
    """The experiment that a sealed plan describes."""
    statement = plan.sealed.statement
    if not replays.fits[plan]:
        return Experiment([], statement, None, ["what it flips is no act in this certificate's model"])
    slice, fit = next(iter(replays.fits[plan].items()))
    design = statement["runs"], statement["test"]
    made = experiment(slice, sorted(fit.flipped), sorted(fit.held), design, sorted(fit.restored))
    made.resume(str(plan.sealed.entry))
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
    trials = [one.trial() for one in experiments if one.intervention]
    if stage.world.pinned and trials:
        yield FACTUAL, 1
    for trial in trials:
        if trial.first_arm or not stage.world.pinned:
            yield trial.control, trial.runs
        yield trial.intervention, trial.runs
