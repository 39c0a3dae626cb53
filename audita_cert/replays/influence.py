"""Which inputs swayed a model: one recorded call is made again, with some of them left out of its prompt."""

from collections.abc import Iterator
from typing import NamedTuple

from audita_cert.common.files import StrPath
from audita_cert.common.progress import Progress
from audita_cert.importers.writer import ReplayKeys
from audita_cert.record.write.recorder import Recorder
from audita_cert.replays.bench import Bench, Findings
from audita_cert.replays.plan import Experiment, Settings
from audita_cert.replays.run import Sealer, in_world
from audita_cert.replays.scenes import scene_of
from audita_cert.replays.search import Change, Search, Spent, Variables
from audita_check.encoding import Json
from audita_check.errors import quoted
from audita_check.record.statements import Message
from audita_check.verdict.analysis import Analysis
from audita_check.verdict.plans import Acts, Plan
from audita_check.verdict.replay import plans_of
from audita_replay import Intervention
from audita_replay.batch import serial
from audita_replay.llm.calls.world import NAME, CallWorld, Prompt
from audita_replay.trials import Stage
from audita_replay.worlds import Choice


class Swayed(NamedTuple):
    inputs: list[Json]
    """A report on each smallest set of inputs without which the output stayed away."""
    rest: Json
    """A report on leaving out all the others at once, if the search came so far."""
    untested: list[str]
    interventions: int


def units_of(prompt: Prompt) -> list[frozenset[str]]:
    """The sets of messages that can be left out only together, since they share a turn."""
    units: list[frozenset[str]] = []
    for behind in filter(None, prompt.sources):
        joined = behind.union(*(unit for unit in units if unit & behind))
        units = [*(unit for unit in units if not unit & behind), joined]
    return units


class Influence:
    """One message of an incident, and the call that made it. Nothing is written until `run`."""

    def __init__(
        self, base: Json, analysis: Analysis, message: Message, prompt: Prompt, world: CallWorld, settings: Settings
    ) -> None:
        self.analysis, self.message, self.settings, self.units = analysis, message, settings, units_of(prompt)
        settings.design(world.pinned)
        self.stage = Stage(Choice(NAME, "", {}), world, scene_of(base, analysis, ()))
        self.findings = Findings(settings, message.id)
        self.made: dict[Acts, Experiment] = {}
        """By what is left out, the experiment that decides the most."""
        self.open: list[Experiment] = []
        for plan in (plan for plan in plans_of(analysis) if plan.own):
            here = plan.message == message.id and in_world(plan, self.stage)
            self.findings.recall(plan, here)
            if here:
                self._recall(plan)

    def _recall(self, plan: Plan) -> None:
        statement = plan.sealed.statement
        one = self._experiment(frozenset(id for _, id in statement["cause"]))
        one.plan |= {key: statement[key] for key in ("runs", "test")}
        one.resume(str(plan.sealed.entry))
        one.outcome, one.result = plan.shows, plan.results[0] if plan.results else None
        self.open += [] if plan.results else [one]
        if not one.scouting:
            self.made[plan.cause] = one

    def run(self, record: StrPath, keys: ReplayKeys, progress: Progress | None = None) -> Swayed:
        with Recorder(record, keys.recorder) as log:
            sealer = Sealer(log, log.seal, keys.replayer, self.analysis, self.stage)
            self.bench = Bench(self.stage, self.findings, sealer, serial, progress)
            self.bench.make(self.open)
            left, inputs, untested = set(range(len(self.units))), [], []
            try:
                for cause in self._causes(left):
                    inputs.append(self._decided(cause).report())
                rest = self._decided(frozenset(left)).report() if left else None
            except Spent as spent:
                notes = dict.fromkeys(note for one in self.bench.further[-1:] for note in one.notes)
                rest, untested = None, ["; ".join([f"{len(left)} of {len(self.units)} inputs, as {spent}", *notes])]
        return Swayed(inputs, rest, untested + self.bench.undecided(), len(self.bench.further))

    def _causes(self, left: set[int]) -> Iterator[Variables]:
        """Each is taken from `left` once it is found, until the output comes without all that is left."""
        search = Search(self, [], {})
        while left and self.averts(everything := Change(frozenset(left))):
            yield (cause := search.shrink(everything).flipped)
            left -= cause
        if not self.bench.faithful:
            raise Spent("the model did not give the recorded output even with the whole prompt")

    def averts(self, change: Change) -> bool:
        one = self._experiment(self._ids(change.flipped))
        if (key := one.question[::2]) not in self.findings.averts:
            one.scouting = not self.stage.world.pinned
            self._make(one)
        return bool(self.findings.averts[key])

    def confirms(self, change: Change, part: Variables) -> bool:
        return self._decided(change.flipped).outcome == "confirmed"

    def rivals(self, rest: Variables) -> list[Change]:
        """One call has nothing to hold."""
        return []

    def _decided(self, units: Variables) -> Experiment:
        one = self._experiment(self._ids(units))
        if one.question[0] not in self.made:
            self._make(one)
        return self.made[one.question[0]]

    def _make(self, one: Experiment) -> None:
        self.bench.make_further(one)
        if not one.scouting:
            self.made[one.question[0]] = one

    def _ids(self, units: Variables) -> frozenset[str]:
        return frozenset().union(*(self.units[unit] for unit in units))

    def _experiment(self, ids: frozenset[str]) -> Experiment:
        messages = [message for message in self.analysis.evidence.messages.values() if message.id in ids]
        plan = {"message": self.message.id, "cause": [["message", each.id] for each in messages], "held": []}
        names = [f"{quoted(each.name)} from {quoted(each.author)}" for each in messages]
        return Experiment(names, plan, Intervention(withheld=ids))
