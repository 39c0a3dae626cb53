"""Making experiments: each plan is committed to before its runs, and nothing that is known is tried again."""

import math
import secrets
from collections.abc import Sequence
from fractions import Fraction
from typing import Protocol

from audita_cert.common.progress import Progress
from audita_cert.replays.plan import SCOUTING, Experiment, Question, Settings
from audita_cert.replays.search import Spent
from audita_check.encoding import Json
from audita_check.verdict.plans import ALPHA, Acts, Plan, outcome
from audita_replay.batch import Mapper
from audita_replay.trials import Stage


class Notary(Protocol):
    def commit(self, experiments: Sequence[Experiment]) -> None:
        """Give each its `sealed`, from which its seeds come."""

    def conclude(self, experiment: Experiment) -> None:
        """Keep its result."""


class Unsealed:
    """For whoever has only a certificate."""

    def commit(self, experiments: Sequence[Experiment]) -> None:
        for one in experiments:
            one.sealed = one.sealed or secrets.token_hex(16)

    def conclude(self, experiment: Experiment) -> None:
        pass


class Findings:
    """What has been tried on one incident, or on the call that made one `message`, and how much alpha is left."""

    def __init__(self, settings: Settings, message: str | None = None) -> None:
        self.settings, self.message, self.alpha_left = settings, message, ALPHA
        self.room: float = math.inf
        """How many more plans the record can take."""
        self.averts: dict[tuple[Acts, Acts], bool | None] = {}
        """By what is flipped and what is held: whether the harm seemed to go. None if too few runs gave output."""
        self.settled: dict[Question, str] = {}

    def recall(self, plan: Plan, same_world: bool) -> None:
        """Take in an earlier plan. One that decided nothing says nothing of another world."""
        statement = plan.sealed.statement
        self.alpha_left -= Fraction(statement["test"][0]) if statement["test"] and plan.own else 0
        if plan.message != self.message or (self.message and not same_world):  # That may be another model or test.
            return
        decided = plan.shows in ("confirmed", "refuted")
        if decided and self.settled.get(plan.question) != "refuted":
            self.settled[plan.question] = plan.shows
        if plan.results and (decided or same_world):
            self.learn(plan.question, statement, plan.results[0])

    def learn(self, question: Question, plan: Json, result: Json) -> None:
        """A rate steers the search long before it proves anything."""
        (cause, restored, held), runs = question, plan["runs"]
        (harm, _, silent), (still, _, lost) = result["factual"], result["flipped"]
        delta = Fraction(plan["test"][1]) if plan["test"] else Fraction(0)
        dropped = Fraction(harm - still - lost, runs) > min(delta * 3 / 2, (1 + delta) / 2)
        if result["differs"] is not None or 2 * max(silent, lost) > runs or (restored == cause and not harm):
            self.averts.setdefault((cause, held), None)
        elif restored == cause:
            self.averts[cause, held] = dropped
        elif dropped or plan["test"] is None:
            self.averts[cause, held], self.averts[cause - restored, held] = dropped or not still, not harm

    def design(self, experiments: Sequence[Experiment], pinned: bool) -> None:
        """Give each its runs and its test. They share what is left of the alpha, and leave some for later plans."""
        share = self.alpha_left / (len(experiments) + 2)
        for one in experiments:
            if one.scouting and not pinned:
                runs, test = min(self.settings.runs or SCOUTING[0], SCOUTING[0]), [SCOUTING[1], self.settings.delta]
                one.plan |= {"runs": runs, "test": test}
            else:
                one.plan |= zip(("runs", "test"), self.settings.design(pinned, share), strict=True)
            cost = Fraction(one.plan["test"][0]) if one.plan["test"] else 0
            if cost and cost > self.alpha_left:
                one.skip(f"the plans for one incident may spend an alpha of {float(ALPHA)}, and too little is left")
            elif self.room <= 0:
                one.skip("the model is so large that more plans would take a checker past its limits")
            elif one.intervention:
                self.alpha_left, self.room = self.alpha_left - cost, self.room - 1


class Bench:
    def __init__(
        self, stage: Stage, findings: Findings, notary: Notary, mapper: Mapper, progress: Progress | None
    ) -> None:
        self.stage, self.findings, self.notary, self.mapper, self.progress = stage, findings, notary, mapper, progress
        self.further: list[Experiment] = []
        """Those that were made after the first round."""
        self.left = findings.settings.budget
        self.faithful = True
        """False once the world has failed to bring the harm about as it happened."""

    def make(self, experiments: Sequence[Experiment]) -> None:
        if not (ready := [one for one in experiments if one.intervention]):
            return
        self.notary.commit(ready)
        tallies = self.stage.tally([one.trial() for one in ready], self.mapper, self.progress)
        for one, tally in zip(ready, tallies, strict=True):
            one.outcome, one.result, one.notes = outcome(one.plan, tally.result), tally.result, one.notes + tally.notes
            one.unsalted = tally.unsalted
            self.notary.conclude(one)
            if "cause" in one.plan:
                self.findings.learn(one.question, one.plan, one.result)
                if not one.scouting or self.stage.world.pinned:
                    self.findings.settled[one.question] = one.outcome
                if "restored" not in one.plan and (not one.result["factual"][0] or one.result["differs"] is not None):
                    self.faithful = False

    def undecided(self) -> list[str]:
        """The search passes over a step that gave no output, so what it finds may not be the smallest. Say so."""
        steps = [one for one in self.further if self.findings.averts.get(one.question[::2], True) is None]
        if not (steps and self.faithful):
            return []
        said = f"whether a smaller change would do, as {len(steps)} of the search's steps gave no output"
        return ["; ".join([said, *dict.fromkeys(note for one in steps for note in one.notes)])]

    def make_further(self, one: Experiment, *, free: bool = False) -> None:
        """One more, which comes out of the budget unless it is `free`."""
        if one.intervention is None:
            return
        if not self.faithful:
            raise Spent("the world does not repeat the incident")
        if not free and self.left == 0:
            raise Spent(f"the budget of {self.findings.settings.budget} interventions was spent")
        self.findings.design([one], self.stage.world.pinned)
        if one.intervention is None:
            raise Spent(one.notes[-1])
        self.left -= not free
        self.further.append(one)
        self.make([one])
