"""Replaying from a certificate alone. Nothing is sealed, and the reader chooses the world."""

from collections.abc import Mapping

from audita_cert.common.progress import Progress
from audita_cert.replays.bench import Bench, Findings, Unsealed
from audita_cert.replays.inquiry import Inquiry
from audita_cert.replays.plan import Experiment, Settings, Target, as_sealed, proposed, stage_for, targets_of
from audita_cert.replays.scenes import intervention_of
from audita_cert.solver import prove_grades
from audita_check.certificates.blame_shift import Shift
from audita_check.certificates.check import analyse, examine, read_certificate
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.grades.check import check_grades
from audita_check.record.trust import Trust
from audita_check.verdict.analysis import Analysis
from audita_check.verdict.plans import Plan, outcome
from audita_check.verdict.replay import Replays, harm_under
from audita_replay import CannotReplay
from audita_replay.batch import Mapper, serial


class Reproduction:
    """The sealed plans of a valid certificate; its causes, if it has no plan; or a blame shift's two worlds."""

    def __init__(self, data: bytes, trust: Trust | None, settings: Settings) -> None:
        certificate = read_certificate(data)
        if "report" not in certificate:
            message = f"a certificate of the kind {quoted(certificate['kind'])} holds no incident to replay"
            raise InputError(message, "give a record, or a certificate from `audita audit`")
        examine(data, trust)
        analysis = analyse(certificate, trust or Trust((), ()))
        self.replays, self.settings, self.findings = Replays(analysis), settings, Findings(settings)
        plans = [plan for plan in self.replays.plans if plan.own and plan.message is None]
        self.stage = stage_for(certificate, analysis, settings, plans[-1].sealed.statement["world"] if plans else None)
        self.plans: dict[Experiment, Plan] = {}
        self.expected: dict[Experiment, str] = {}
        self.targets: list[Target] = []
        self.further: list[Experiment] = []
        self.untested: list[str] = []
        if certificate["kind"] == "blame-shift":
            self.experiments = self._shift(certificate, analysis, settings)
        elif plans:
            self.plans = {as_sealed(plan, self.replays, self.stage): plan for plan in plans}
            self.experiments = list(self.plans)
        else:
            self.targets = targets_of(certificate, analysis, settings)
            self.experiments = proposed(self.targets, settings.design(self.stage.world.pinned))
            self.findings.design(self.experiments, self.stage.world.pinned)

    def _shift(self, certificate: Json, analysis: Analysis, settings: Settings) -> list[Experiment]:
        """In what happened, the victim's cause must avert the harm. With the switches undone, the model must hold."""
        shift = Shift(analysis, certificate["victim"], certificate["coalition"])
        slice, switches, experiments = shift.slice, set(certificate["switches"]), []
        actual = shift.problem(())
        if actual is None:
            return []
        victim = check_grades(*actual, prove_grades(*actual))[0]
        arms = [
            ("as it happened", set(victim.cause), set(victim.witnesses)),
            ("with the breaches undone", switches, set()),
        ]
        if shift.problem(switches):
            arms.append(("with the breaches undone", switches | set(victim.cause), set(victim.witnesses) - switches))
        runs, test = settings.design(self.stage.world.pinned)
        for world, flipped, held in arms:
            names = [slice.model.variables[index].name for index in sorted(flipped)]
            experiments.append(one := Experiment(names, {"runs": runs, "test": test}, None, [world]))
            self.expected[one] = "refuted" if harm_under(slice.model, flipped, held) else "confirmed"
            try:
                one.intervention = intervention_of(slice, flipped, held, instead=False)
            except CannotReplay as refusal:
                one.skip(str(refusal))
        return experiments

    def run(self, mapper: Mapper = serial, progress: Progress | None = None) -> list[Json]:
        bench = Bench(self.stage, self.findings, Unsealed(), mapper, progress)
        if self.targets:
            causes, self.untested = Inquiry(bench, self.targets, self.experiments).follow()
            self.further = bench.further
            return [cause | {"sealed": None, "reproduced": None} for cause in causes]
        bench.make(self.experiments)
        return [self._report(one) for one in self.experiments]

    def _report(self, one: Experiment) -> Json:
        """A pinned result is reproduced if every bit is; any other, if the conclusion is."""
        if one in self.expected:
            return one.report() | {"sealed": None, "reproduced": one.outcome == self.expected[one]}
        plan = self.plans[one]
        if not plan.results:
            return one.report() | {"sealed": plan.shows, "reproduced": None}
        statement, sealed = plan.sealed.statement, plan.results[0]
        pins = self.stage.world.pins
        for key in sorted(key for key in {*pins, *statement["pins"]} if pins.get(key) != statement["pins"].get(key)):
            one.notes.append(f"the pin {quoted(key)} differs from the plan's")
        if statement["test"] is None:
            same = one.result is not None and self._same_bits(one, sealed)
        else:
            same = one.outcome == outcome(statement, sealed)
        return one.report() | {"sealed": self.replays.outcome(plan), "reproduced": same}

    def _same_bits(self, one: Experiment, sealed: Json) -> bool:
        if one.unsalted == sealed["trace"]:
            one.result["trace"] = one.unsalted
        elif self.stage.scene.salt is None:
            one.notes.append("some fields are withheld, so only the outcomes of the runs could be compared")
            one.result["trace"] = sealed["trace"]
        return bool(one.result.items() <= sealed.items())


def reproduce(
    certificate: bytes, trust: Trust, *, world: str | None = None, options: Mapping[str, str] | None = None
) -> list[Json]:
    """Check a certificate, make its replays again, and report on each. `reproduced` is None where none was sealed."""
    return Reproduction(certificate, trust, Settings(world, options or {})).run()


def agrees(report: Json) -> bool:
    """Whether a replay came out as claimed: it reproduced the sealed result, or with none confirmed each part."""
    if report.get("reproduced") is not None:
        return bool(report["reproduced"])
    return {report["outcome"], *report.get("parts", {}).values()} == {"confirmed"}
