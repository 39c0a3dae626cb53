"""Replaying a record's incident: seal every plan, make the runs, and seal each result as it comes."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import NamedTuple

from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from audita_cert.common.files import StrPath
from audita_cert.common.progress import Progress
from audita_cert.record.signing.agent import Agent
from audita_cert.record.signing.journal import Journal
from audita_cert.record.signing.keys import PrivateKey, key_beside
from audita_cert.record.signing.protocol import Log
from audita_cert.record.signing.statements import sign
from audita_cert.record.write.recorder import Recorder
from audita_cert.replays.plan import Experiment, Settings, as_sealed, proposed, stage_for
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.record.entries import REPLAYER, REPLAYS, Entry, read_entry, statement_id
from audita_check.verdict.replay import ALPHA, Replays, outcome
from audita_replay.batch import Mapper, serial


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


class Keys(NamedTuple):
    replayer: PrivateKey
    recorder: PrivateKey


def load_keys(record: StrPath, replayer: StrPath | None = None, recorder: StrPath | None = None) -> Keys:
    """By default they lie beside the record, as RECORD.replayer.key and RECORD.recorder.key."""
    other = "or replay without sealing: give `audita replay` a certificate"
    return Keys(key_beside(record, "replayer", replayer, other), key_beside(record, "recorder", recorder, other))


class Replay:
    """One incident, ready to run. Nothing is written until `run`."""

    def __init__(
        self,
        record: StrPath,
        settings: Settings,
        incident: str | None = None,
        harm: str | None = None,
        again: bool = False,
    ) -> None:
        auditor = Auditor(record, Request(incident, harm, all_fields=True))
        self.record, self.analysis = record, auditor.analysis
        if self.analysis.incomplete or self.analysis.sequel is None:
            message = f"nothing can be replayed, as {self.analysis.incomplete or 'entries after the report are lost'}"
            help = "have the recorder seal again; if `audita verify` lists damage, `audita merge` mends it"
            raise InputError(message, help, str(record))
        certificate = auditor.attribution().certificate
        self.stage = stage_for(certificate, self.analysis, settings)
        replays = Replays(self.analysis)
        self.experiments = self._unfinished(replays)
        unfinished = {one.cause for one in self.experiments}
        for one in proposed(certificate, self.analysis, settings, self.stage.world.pinned):
            if one.cause not in unfinished:
                self.experiments.append(one)
                _spare(one, replays, again)

    def _unfinished(self, replays: Replays) -> list[Experiment]:
        experiments = []
        for plan in (plan for plan in replays.plans if plan.flips and not plan.results):
            experiments.append(one := as_sealed(plan, replays, self.stage))
            statement = plan.sealed.statement
            if (statement["world"], statement["pins"]) != (self.stage.choice.name, dict(self.stage.world.pins)):
                one.skip(f"its plan is open, and only {quoted(statement['world'])} with the same pins can finish it")
        return experiments

    def run(self, keys: Keys, mapper: Mapper = serial, progress: Progress | None = None) -> list[Json]:
        with Recorder(self.record, keys.recorder) as log:
            return self.run_on(log, log.seal, keys.replayer, mapper, progress)

    def run_on(
        self, log: Log, seal: Callable[[], object], key: PrivateKey, mapper: Mapper, progress: Progress | None
    ) -> list[Json]:
        """The same on any recorder. `seal` has it sign a checkpoint."""
        if experiments := [one for one in self.experiments if one.intervention]:
            replayer, world = Replayer(log, self._name(key), key, journal=Journal()), self.stage.world
            common = {"report": self.analysis.report.id, "harm": self.analysis.harm.name}
            common |= {"world": self.stage.choice.name}
            for one in experiments:
                plan = one.plan | common | {"pins": dict(world.pins), "reads": sorted(set(world.reads))}
                one.sealed = one.sealed or str(replayer.submit("plan", plan))
            seal()
            tallies = self.stage.tally([one.trial() for one in experiments], mapper, progress)
            for one, (result, notes) in zip(experiments, tallies, strict=True):
                replayer.submit("result", {"plan": statement_id(read_entry(str(one.sealed)).statement), **result})
                seal()
                one.outcome, one.result, one.notes = outcome(one.plan, result), result, one.notes + notes
        return [one.report() for one in self.experiments]

    def _name(self, key: PrivateKey) -> str:
        for name, principal in (self.analysis.sequel or self.analysis.evidence).governance.principals.items():
            if principal.replayer and key.public in principal.keys[-1][1]:
                return name
        help = f"have the operator enrol it with the role {REPLAYER}, and the recorder seal that"
        raise InputError("no replayer of this record holds the key", help, str(self.record))


def _spare(experiment: Experiment, replays: Replays, again: bool) -> None:
    """Skip a cause that earlier plans have settled, or for which they have spent the alpha that it would need."""
    earlier = replays.by_cause[experiment.cause]
    settled = [word for word in ("refuted", "confirmed") if any(plan.outcome == word for plan in earlier)]
    tests = [*(plan.sealed.statement["test"] for plan in earlier), experiment.plan["test"]]
    if settled and not again:
        experiment.skip("an earlier replay settled it", settled[0])
    elif tests[-1] and sum(Fraction(test[0]) for test in tests if test) > ALPHA:
        experiment.skip(f"the plans for one cause may spend an alpha of {float(ALPHA)} in all, and too little is left")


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
    replayer_key: StrPath | None = None,
    recorder_key: StrPath | None = None,
) -> list[Json]:
    """Replay each cause of an incident, seal the plans and results in the record, and report on each cause.

    The options are those of `audita replay`, and each report is an item of `causes` in its JSON.
    """
    settings = Settings(world, options or {}, runs, alpha, delta, culpable_only)
    return Replay(record, settings, incident, harm).run(load_keys(record, replayer_key, recorder_key))
