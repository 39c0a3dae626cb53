"""Replaying a record's incident: seal every plan, make the runs, and seal each result as it comes."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from audita_cert.common.files import StrPath
from audita_cert.common.progress import Progress
from audita_cert.importers.writer import ReplayKeys
from audita_cert.record.signing.agent import Agent
from audita_cert.record.signing.journal import Journal
from audita_cert.record.signing.keys import PrivateKey, key_beside
from audita_cert.record.signing.protocol import Log
from audita_cert.record.signing.statements import sign
from audita_cert.record.write.recorder import Recorder
from audita_cert.replays.bench import Bench, Findings
from audita_cert.replays.inquiry import Inquiry
from audita_cert.replays.plan import Experiment, Settings, as_sealed, proposed, stage_for, targets_of
from audita_check.budget import MAX_STEPS
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.record.entries import REPLAYER, REPLAYS, Entry, read_entry, statement_id
from audita_check.verdict.analysis import Analysis
from audita_check.verdict.plans import Plan
from audita_check.verdict.replay import STEPS, Replays
from audita_replay import World
from audita_replay.batch import Mapper, serial
from audita_replay.trials import Stage

COMPANIONS = ("", ".trust", ".recorder.key", ".replayer.key")
"""The endings of the files of a record that can be replayed."""


class Replayer(Agent):
    """Signs plans and results. It holds no duty, so it accepts whichever revision is in force."""

    beats = False

    def submit(self, type: str, members: Json) -> Entry:
        if revision := self.log.revision():
            self.accept(revision.id)
        seq, prev, clock = self.log.standing(self.name).cursor  # Plans and results have a sequence of their own.
        header = {"type": type, "log": self.log.origin, "author": self.name, "clock": str(max(self.clock(), clock))}
        links = {"registry": self.revision.id, "kind": REPLAYS, "seq": seq, "prev": prev}
        return self.log.append(sign(header | links | members, self.key))[0]


def load_keys(record: StrPath, replayer: StrPath | None = None, recorder: StrPath | None = None) -> ReplayKeys:
    """By default they lie beside the record, as RECORD.replayer.key and RECORD.recorder.key."""
    other = "or replay without sealing: give `audita replay` a certificate"
    return ReplayKeys(key_beside(record, "replayer", replayer, other), key_beside(record, "recorder", recorder, other))


class Sealer:
    """Seals each plan before its runs, and each result as it comes. `seal` has the recorder sign a checkpoint."""

    def __init__(self, log: Log, seal: Callable[[], object], key: PrivateKey, analysis: Analysis, stage: Stage) -> None:
        self.log, self.seal, self.key, self.analysis = log, seal, key, analysis
        self.common: Json = {"report": analysis.report.id, "harm": analysis.harm.name, "world": stage.choice.name}
        self.common |= {"pins": dict(stage.world.pins), "reads": sorted(set(stage.world.reads))}

    @cached_property
    def replayer(self) -> Replayer:
        for name, principal in (self.analysis.sequel or self.analysis.evidence).governance.principals.items():
            if principal.replayer and self.key.public in principal.keys[-1][1]:
                if not principal.speaks_with(self.key.public):
                    message = f"{quoted(name)} never handed over to this key, so its plans could confirm nothing"
                    raise InputError(message, "use `audita hand-over` with its earlier key, or enrol a new replayer")
                return Replayer(self.log, name, self.key, journal=Journal())
        help = f"have the operator enrol it with the role {REPLAYER}, and the recorder seal that"
        raise InputError("no replayer of this record holds the key", help)

    def commit(self, experiments: Sequence[Experiment]) -> None:
        for one in experiments:
            one.sealed = one.sealed or str(self.replayer.submit("plan", one.plan | self.common))
        self.seal()

    def conclude(self, experiment: Experiment) -> None:
        plan = statement_id(read_entry(str(experiment.sealed)).statement)
        self.replayer.submit("result", {"plan": plan, **experiment.result})
        self.seal()


def examined(record: StrPath, incident: str | None, harm: str | None) -> Auditor:
    auditor = Auditor(record, Request(incident, harm, all_fields=True, examine_all=True))
    if auditor.analysis.incomplete or auditor.analysis.sequel is None:
        message = f"nothing can be replayed, as {auditor.analysis.incomplete or 'some earlier replays are lost'}"
        help = "have the recorder seal again; if `audita verify` lists damage, `audita merge` mends it"
        raise InputError(message, help, str(record))
    return auditor


def in_world(plan: Plan, stage: Stage) -> bool:
    statement = plan.sealed.statement
    return (statement["world"], statement["pins"]) == (stage.choice.name, dict(stage.world.pins))


class Replay:
    """One incident, ready to run. Nothing is written until `run`."""

    def __init__(
        self,
        record: StrPath,
        settings: Settings,
        incident: str | None = None,
        harm: str | None = None,
        again: bool = False,
        loaded: dict[str, World] | None = None,
    ) -> None:
        auditor = examined(record, incident, harm)
        self.record, self.analysis, self.settings = record, auditor.analysis, settings
        certificate = auditor.attribution().certificate
        self.stage = stage_for(certificate, self.analysis, settings, loaded=loaded)
        self.targets = targets_of(certificate, self.analysis, settings)
        self.findings, replays = Findings(settings), Replays(self.analysis)
        for plan in filter(lambda plan: plan.own, replays.plans):  # Y13. No other can isolate a cause.
            self.findings.recall(plan, in_world(plan, self.stage))
        # No plan can be taken back, so a search must leave the checker enough work to reach a verdict.
        each = STEPS * sum(len(slice.model.variables) for slice in self.analysis.slices)
        self.findings.room = MAX_STEPS // 2 // each - len(replays.plans)
        if again:
            self.findings.averts, self.findings.settled = {}, {}
        self.experiments = self._unfinished(replays)
        """The first round."""
        unfinished = {one.question for one in self.experiments}
        fresh = proposed(self.targets, settings.design(self.stage.world.pinned))
        fresh = [one for one in fresh if one.question not in unfinished]
        for one in fresh:
            if settled := self.findings.settled.get(one.question):
                one.skip("an earlier replay settled it", settled)
        self.findings.design([one for one in fresh if one.intervention], self.stage.world.pinned)
        self.experiments += fresh
        self.further: list[Experiment] = []
        self.untested: list[str] = []

    def _unfinished(self, replays: Replays) -> list[Experiment]:
        experiments = []
        for plan in (plan for plan in replays.plans if replays.fits[plan] and not plan.results):
            experiments.append(one := as_sealed(plan, replays, self.stage))
            if not in_world(plan, self.stage):
                world = quoted(plan.sealed.statement["world"])
                one.skip(f"its plan is open, and only {world} with the same pins can finish it")
        return experiments

    def run(self, keys: ReplayKeys, mapper: Mapper = serial, progress: Progress | None = None) -> list[Json]:
        with Recorder(self.record, keys.recorder) as log:
            return self.run_on(log, log.seal, keys.replayer, mapper, progress)

    def run_on(
        self, log: Log, seal: Callable[[], object], key: PrivateKey, mapper: Mapper, progress: Progress | None
    ) -> list[Json]:
        """The same on any recorder. `seal` has it sign a checkpoint."""
        bench = Bench(self.stage, self.findings, Sealer(log, seal, key, self.analysis, self.stage), mapper, progress)
        causes, self.untested = Inquiry(bench, self.targets, self.experiments).follow()
        self.further = bench.further
        return causes


def replay(
    record: StrPath,
    *,
    world: str | None = None,
    options: Mapping[str, str] | None = None,
    incident: str | None = None,
    harm: str | None = None,
    runs: int | None = None,
    alpha: str = Settings().alpha,
    delta: str = Settings().delta,
    culpable_only: bool = False,
    budget: int = Settings().budget,
    replayer_key: StrPath | None = None,
    recorder_key: StrPath | None = None,
) -> list[Json]:
    """Replay each cause of an incident, seal the plans and results in the record, and report on each cause.

    The options are those of `audita replay`, and each report is an item of `causes` in its JSON.
    """
    settings = Settings(world, options or {}, runs, alpha, delta, culpable_only, budget)
    return Replay(record, settings, incident, harm).run(load_keys(record, replayer_key, recorder_key))
