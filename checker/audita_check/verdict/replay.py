"""What sealed replays say of a verdict's causes (spec/replay.md).

Nothing is run here. That the runs were made, and in a faithful world, is the replayer's word. So a replay can take
a finding of `culpable` away, and can give none that the model does not.
"""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from fractions import Fraction

from audita_check.encoding import Json, canonical, digest, expect_list, members, parse
from audita_check.errors import Rejected
from audita_check.grades.model import Model, actual_values, holds
from audita_check.record.entries import GOVERNANCE, REPLAYS, read_entry
from audita_check.record.evidence import Evidence, Sealed, open_evidence
from audita_check.record.trust import Trust
from audita_check.slice.builder import Slice
from audita_check.slice.incident import Unsent
from audita_check.verdict.analysis import Analysis
from audita_check.verdict.grading import Graded
from audita_check.verdict.results import Assessment, DecidedPlan, Disclosure, Outcome, Standing

ALPHA = Fraction(1, 20)
"""The most that all the plans for one cause may spend together."""
DELTA = Fraction(1, 2)
"""A cause that lowers the rate of harm by this much cannot be refuted, whatever a plan demands of it."""
TERMS = 64

Acts = frozenset[str]
"""The canonical references of the acts that are flipped."""


def shared_entries(excerpt: Json) -> list[str]:
    """The entries of the evidence that its sequel uses again."""
    return [
        item for item in excerpt["entries"] if type(item) is str and read_entry(item).chain in (GOVERNANCE, REPLAYS)
    ]


def open_sequel(analysis: Analysis, excerpt: Json, sequel: Json, trust: Trust) -> Evidence | None:
    """Y4. The checkpoint's last entry commits to the latest plan or result, and each links to the one before."""
    members(sequel, ("entries", "proof", "heads"), "Y4", "the sequel")
    end = analysis.evidence.checkpoint.size - 1
    if analysis.evidence.last == end:
        raise Rejected("Y4", "the range ends where the checkpoint does, so there is no sequel")
    items = [*shared_entries(excerpt), *expect_list(sequel["entries"], str, "Y4", "the sequel's entries")]
    entries = sorted(items, key=lambda item: read_entry(item).position)
    opened = open_evidence(
        excerpt | sequel | {"entries": entries, "range": [end, end], "fields": {}, "offered": []}, trust
    )
    if opened.lost or (REPLAYS in opened.cuts and opened.cuts[REPLAYS].time >= analysis.report.times.recorded):
        raise Rejected("Y4", "the sequel does not hold every plan and result since the report")
    return opened if unbroken(opened, analysis.report.position) else None


def unbroken(evidence: Evidence, report: int) -> bool:
    """Y4. After the report, each statement follows its replayer's last, or is its first: the recorder dropped none."""
    latest: dict[str, str] = {}
    for id, statement, entry in evidence.replays:
        if entry.position > report and statement["prev"] != latest.get(statement["author"]):
            return False
        latest[statement["author"]] = id
    return True


def references(slice: Slice) -> dict[int, Json]:
    """Y2. A name for each variable but the harm, which does not depend on the order of the model."""
    unsent: dict[Unsent, Json] = {}
    for one in slice.incident.unsent.values():
        case = one.case
        trigger = digest(canonical(unsent[one.trigger])) if one.trigger else case.message and case.message.id
        unsent[one] = ["assumed" if one.trigger else "omission", case.duty.name, case.holder, trigger, case.period]
    names = {index: ["state", name] for (name, _), index in slice.compiler.equations.items()}
    for message, index in slice.index.items():
        known = slice.incident.unsent.get(message)
        names[index] = unsent[known] if known else ["message", message.id]
    return names


def harm_under(model: Model, flipped: set[int], held: set[int]) -> bool:
    values: list[bool] = []
    for index, (variable, actual) in enumerate(zip(model.variables, actual_values(model), strict=True)):
        values.append(not actual if index in flipped else actual if index in held else holds(variable.equation, values))
    return values[model.outcome]


def beyond_chance(gap: Fraction, runs: int, alpha: Fraction) -> bool:
    """Y6. Whether gap >= 2 sqrt(ln(4 / alpha) / (2 runs)), which is exp(runs gap^2 / 2) >= 4 / alpha.

    Every term of the series for exp is positive, so a partial sum that reaches the bound proves it.
    """
    exponent, term, total = runs * gap * gap / 2, Fraction(1), Fraction(0)
    for count in range(1, TERMS + 1):
        if (total := total + term) >= 4 / alpha:
            return gap > 0
        term *= exponent / count
    return False


def outcome(plan: Json, result: Json) -> Outcome:
    """Y5 and Y6. A run with no output counts against whichever conclusion is being tested."""
    runs, (harm, _, silent), (still, averted, lost) = plan["runs"], result["factual"], result["flipped"]
    if sum(result["factual"]) != runs or sum(result["flipped"]) != runs:
        return "inconclusive"
    if plan["test"] is None:
        exact = runs == harm == 1 and result["differs"] is None
        return "confirmed" if exact and averted else "refuted" if exact and still else "inconclusive"
    alpha, delta = map(Fraction, plan["test"])
    if beyond_chance(Fraction(harm - still - lost, runs) - delta, runs, alpha):
        return "confirmed"
    too_small = beyond_chance(min(delta, DELTA) - Fraction(harm + silent - still, runs), runs, alpha)
    return "refuted" if too_small and still else "inconclusive"


@dataclass(eq=False)
class Plan:
    sealed: Sealed
    results: list[Json] = field(default_factory=list)
    flips: dict[Slice, set[int]] = field(default_factory=dict)
    """Its cause, in each completion whose harm it defeats."""
    outcome: Outcome = "no result"

    @property
    def cause(self) -> Acts:
        return frozenset(map(canonical, self.sealed.statement["cause"]))

    @property
    def world(self) -> str:
        return canonical([self.sealed.statement["world"], self.sealed.statement["pins"]])

    def decided(self) -> DecidedPlan:
        slice = next(iter(self.flips), None)
        flipped = tuple(sorted(self.flips[slice])) if slice else ()
        return DecidedPlan(self.sealed, tuple(self.results), self.outcome, slice, flipped)


class Replays:
    """The plans for one incident."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        if analysis.sequel and not unbroken(analysis.sequel, analysis.report.position):
            analysis.sequel = None  # A range that ends at the checkpoint is its own sequel.
        self.plans = self._read()
        self.names = {
            slice: {index: canonical(name) for index, name in references(slice).items()}
            for slice in (analysis.slices if self.plans else ())
        }
        self.noisy = {plan.world for plan in self.plans if plan.sealed.statement["test"]}
        self.by_cause: dict[Acts, list[Plan]] = defaultdict(list)
        for plan in self.plans:
            self._decide(plan)
        self.refuted = {plan.cause for plan in self.plans if plan.outcome == "refuted"}
        blocked = self.refuted | {plan.cause for plan in self.plans if not plan.results}
        self.confirming = [plan for plan in self.plans if plan.outcome == "confirmed" and plan.cause not in blocked]

    def _read(self) -> list[Plan]:
        """Y3. A result that comes before its plan answers nothing."""
        sequel, report, harm = self.analysis.sequel, self.analysis.report, self.analysis.harm.name
        plans: dict[str, Plan] = {}
        for sealed in sequel.replays if sequel else ():
            statement, later = sealed.statement, sealed.entry.position > report.position
            if statement["type"] == "result":
                if statement["plan"] in plans:
                    plans[statement["plan"]].results.append(statement)
            elif (statement["report"], statement["harm"]) == (report.id, harm) and later:
                plans[sealed.id] = Plan(sealed)
        return list(plans.values())

    def _decide(self, plan: Plan) -> None:
        statement, cause = plan.sealed.statement, plan.cause
        witnesses = set(map(canonical, statement["held"]))
        for slice, names in self.names.items():  # Y7
            slice.incident.budget.spend(20 * len(names))
            flipped, held = ({index for index, name in names.items() if name in part} for part in (cause, witnesses))
            owned = all(slice.model.variables[index].owner is not None for index in flipped)
            named = {names[index] for index in flipped | held} == cause | witnesses and not flipped & held
            if (
                slice.explained
                and slice.answers.splits
                and owned
                and named
                and not harm_under(slice.model, flipped, held)
            ):
                plan.flips[slice] = flipped
        self.by_cause[cause].append(plan)
        spent = sum(Fraction(test[0]) for each in self.by_cause[cause] if (test := each.sealed.statement["test"]))
        if outcomes := [outcome(statement, result) for result in plan.results]:
            plan.outcome = "refuted" if "refuted" in outcomes else outcomes[0]
            allowed = spent <= ALPHA if statement["test"] else plan.world not in self.noisy
            if not plan.flips and self.analysis.status in ("explained", "unexplained"):
                plan.outcome = "not a cause"
            elif plan.outcome == "confirmed" and not allowed:  # Y8
                plan.outcome = "inconclusive"

    def _confirmed(self, graded: Graded) -> list[set[int]]:
        """Y9. The confirmed sets that are causes: one act alone, or a set that the certificate proves minimal."""
        proved = (graded.own, graded.breaches, graded.suspected, graded.by_party)
        sets = (plan.flips[graded.slice] for plan in self.confirming if graded.slice in plan.flips)
        return [
            flipped for flipped in sets if len(flipped) == 1 or any(flipped == set(grade.cause) for grade in proved)
        ]

    def of_cause(self, graded: Graded, cause: tuple[int, ...]) -> Standing:
        if self.plans and frozenset(self.names[graded.slice][index] for index in cause) in self.refuted:
            return Standing.REFUTED
        return Standing.ATTESTED if set(cause) in self._confirmed(graded) else Standing.NOT_REPLAYED

    def of_culprit(self, name: str, graded: list[Graded]) -> Standing:
        """Y10. Whose act a refuted plan flips is read from signed headers, so withholding fields cannot hide it."""
        analysis = self.analysis
        if analysis.sequel is None:
            return Standing.UNREAD
        stakes = (stakes[name].breaches for stakes in analysis.stakes)
        if all(any(own & flipped for flipped in self._confirmed(one)) for own, one in zip(stakes, graded, strict=True)):
            return Standing.ATTESTED
        for sort, *rest in (parse(act) for cause in self.refuted for act in cause):
            message = analysis.evidence.messages.get(rest[0]) if sort == "message" else None
            if (message and message.author == name) or (sort == "omission" and rest[1] == name):
                return Standing.REFUTED
        return Standing.UNCONFIRMED if analysis.harm.replay else Standing.NOT_REPLAYED

    def disclose(self, assessments: Collection[Assessment]) -> Disclosure:
        """Y11. From the standing of each cause that is shown, and of each party that the model finds culpable."""
        causes = {each.cause.replay for each in assessments if each.cause}
        culprits = {each.replay for each in assessments if each.replay}
        if self.refuted:
            standing = Standing.REFUTED
        elif Standing.ATTESTED in causes | culprits and culprits <= {Standing.ATTESTED}:
            standing = Standing.ATTESTED
        else:
            standing = Standing.NOT_REPLAYED
        return Disclosure(standing, tuple(plan.decided() for plan in self.plans))
