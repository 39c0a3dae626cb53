"""What sealed replays say of a verdict's model and its causes (spec/replay.md).

Nothing is run here. That the runs were made, and in a faithful world, is the replayer's word. So no replay gives a
breach, or clears one. It bears only on whether a certain breach, with a path to the harm, was part of a cause.
"""

from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple

from audita_check.encoding import Json, canonical, digest, expect_list, members, parse
from audita_check.errors import Rejected
from audita_check.grades.model import Model, actual_values, holds
from audita_check.record.entries import GOVERNANCE, REPLAYS, read_entry
from audita_check.record.evidence import Evidence
from audita_check.record.excerpt import open_evidence
from audita_check.record.trust import Trust
from audita_check.slice.builder import Slice
from audita_check.slice.incident import Unsent
from audita_check.verdict.analysis import Analysis, Group
from audita_check.verdict.arms import Arm, Each, Named, averted, harm_stayed, variables
from audita_check.verdict.grading import Graded
from audita_check.verdict.influence import done_without, reference, settle
from audita_check.verdict.plans import Acts, Plan, bearing, confirming, read_plans, stayed
from audita_check.verdict.results import Assessment, DecidedPlan, Disclosure, Outcome, Standing
from audita_check.verdict.rivals import followers, rivals

STEPS = 10
"""E6. What it costs, for each variable, to try one plan in one completion."""


def shared_entries(excerpt: Json) -> list[str]:
    """The entries of the evidence that its sequel uses again."""
    return [
        item for item in excerpt["entries"] if type(item) is str and read_entry(item).chain in (GOVERNANCE, REPLAYS)
    ]


def open_sequel(analysis: Analysis, excerpt: Json, sequel: Json, trust: Trust) -> Evidence:
    """Y4. The checkpoint's last entry commits to the latest plan or result, and each links to the one before."""
    members(sequel, ("entries", "proof", "heads"), "Y4", "the sequel")
    end = analysis.evidence.checkpoint.size - 1
    if analysis.evidence.last == end:
        raise Rejected("Y4", "the range ends where the checkpoint does, so there is no sequel")
    items = [*shared_entries(excerpt), *expect_list(sequel["entries"], str, "Y4", "the sequel's entries")]
    entries = sorted(items, key=lambda item: read_entry(item).position)
    ending = {"checkpoint": excerpt["checkpoint"], "entries": entries, "range": [end, end], "fields": {}, "offered": []}
    opened = open_evidence(sequel | ending, trust)
    if opened.lost or (REPLAYS in opened.cuts and opened.cuts[REPLAYS].time >= analysis.report.times.recorded):
        raise Rejected("Y4", "the sequel does not hold every plan and result since the report")
    return opened


def take_in(analysis: Analysis, sequel: Evidence | None) -> None:
    """Give the analysis its replays, and the answers that they settle (Y12), before anything is graded.

    With no `sequel`, a range that ends at the checkpoint is its own.
    """
    sequel = sequel or analysis.sequel
    reports = (each.statement.get("report") for each in sequel.replays) if sequel else ()
    if analysis.evidence.scope is not None and analysis.report.id in reports:
        # A refutation must fit the model, and an auditor could change that by what it leaves out.
        raise Rejected("S17", "a replay is planned for this report, so the certificate must examine everybody")
    analysis.sequel = sequel if sequel and is_whole(sequel, analysis) else None
    if settled := settle(plans_of(analysis), analysis.evidence):
        analysis.settle(settled)


def plans_of(analysis: Analysis) -> list[Plan]:
    return bearing(_under_any_report(analysis))


def _under_any_report(analysis: Analysis) -> list[Plan]:
    return read_plans(analysis.sequel, analysis.harm.name, analysis.report) if analysis.sequel else []


def is_whole(evidence: Evidence, analysis: Analysis) -> bool:
    """Y4. Whether it holds every plan and result that can name an act of this incident.

    One for another report may be older than this report, but not than the acts that it names.
    """
    ancestors = analysis.slices[0].incident.ancestors if analysis.slices else ()
    start = analysis.window.start if analysis.window else analysis.report.times.recorded
    since = min([start, *(message.times.recorded for message in ancestors if message.recorded)])
    if REPLAYS in evidence.cuts and evidence.cuts[REPLAYS].time >= since:
        return False
    latest: dict[str, str] = {}
    for id, statement, entry in evidence.replays:
        if entry.time >= since and statement["prev"] != latest.get(statement["author"]):
            return False  # The recorder may have dropped one.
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


def harm_under(model: Model, flipped: Collection[int], held: Collection[int]) -> bool:
    values: list[bool] = []
    for index, (variable, actual) in enumerate(zip(model.variables, actual_values(model), strict=True)):
        values.append(not actual if index in flipped else actual if index in held else holds(variable.equation, values))
    return values[model.outcome]


class Fit(NamedTuple):
    """Y7. The variables that a plan names in one completion."""

    flipped: Group
    restored: Group
    held: Group
    harmful: Each | None
    """Whether the model has the harm in each arm. An unsplit one does not say."""

    @property
    def predicted(self) -> bool | None:
        return None if self.harmful is None else self.harmful == (True, False)

    @property
    def rest(self) -> Group:
        """What is flipped in both arms."""
        return self.flipped - self.restored


def fit_of(plan: Plan, slice: Slice, named: Named) -> Fit | None:
    """Y7. Less is asked of a plan for another report, or a refutation could be shed by citing or showing less."""
    all_named = named.keys() >= plan.cause | plan.held
    if not (plan.restored and plan.restored <= plan.cause and (all_named or not plan.own)):
        return None
    if named.keys().isdisjoint(plan.cause):
        return None
    model, splits = slice.model, slice.answers.splits
    slice.incident.budget.spend(STEPS * len(model.variables))
    flipped, restored, held = (variables(part, named) for part in plan.question)
    ownerless = any(model.variables[index].owner is None for index in flipped)
    if flipped & held or (ownerless and (plan.own or splits)):
        return None
    harmful = Each(harm_under(model, flipped - restored, held), harm_under(model, flipped, held)) if splits else None
    return Fit(flipped, restored, held, harmful)


class Replays:
    """The plans for one incident, set beside its model."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        every = _under_any_report(analysis)
        plans = bearing(every)
        self.fits: dict[Plan, dict[Slice, Fit]] = {plan: {} for plan in every}
        self.averted: dict[Slice, list[Arm]] = {slice: [] for slice in analysis.slices}
        self.stayed: dict[Slice, set[Arm]] = {slice: set() for slice in analysis.slices}
        self.named: dict[Slice, Named] = {}
        for slice in analysis.slices if every else ():
            if slice.explained is not False:
                self._set_beside(slice, [plan for plan in every if plan.message is None])
        self.plans = [plan for plan in plans if plan.own or self._rests_on_the_same(plan)]
        self.confirming = [plan for plan in confirming(plans) if self.fits[plan]]
        self.refuting = [plan for plan in self.plans if self.outcome(plan) == "refuted"]
        self.refuted = (
            bool(self.refuting) or any(map(self._is_unforeseen, self.confirming)) or any(map(self._outlasted, every))
        )
        """Y9. Whether the world has differed from the model."""
        kept = set(self.plans)
        self.listed = [plan for plan in every if plan in kept or self._shown_in(plan)]
        """Y11. Whatever can take a finding away is shown, with who signed it."""

    def _rests_on_the_same(self, plan: Plan) -> bool:
        """Y3. For a plan that was refuted under another report."""
        if plan.message is not None:
            return plan.message in self.analysis.evidence.messages
        return bool(self.fits[plan]) and self.outcome(plan) == "refuted"

    def _set_beside(self, slice: Slice, plans: list[Plan]) -> None:
        named: dict[str, Group] = {}
        for index, name in references(slice).items():
            key = canonical(name)
            named[key] = named.get(key, Group()) | {index}
        self.named[slice] = named
        for plan in plans:
            slice.incident.budget.spend(1 + len(plan.cause) + len(plan.held) + len(plan.results))
            self.averted[slice] += averted(plan, named)
            if fit := fit_of(plan, slice, named):
                self.fits[plan][slice] = fit
                arms = zip((fit.rest, fit.flipped), harm_stayed(plan), strict=True)
                self.stayed[slice] |= {Arm(flipped, fit.held) for flipped, stays in arms if stays and flipped}

    def _shown_in(self, plan: Plan) -> Slice | None:
        """The first completion that it fits, or else in which it flips a variable."""
        touched = (slice for slice, named in self.named.items() if not named.keys().isdisjoint(plan.cause))
        return next(chain(self.fits[plan], touched), None) if plan.message is None else None

    def _outlasted(self, plan: Plan) -> bool:
        """Whether the harm stayed in an arm in which every completion has it go."""
        said = [fit.harmful for fit in self.fits[plan].values() if fit.harmful is not None]
        if not said or len(said) < len(self.analysis.slices):
            return False
        return any(stays and not any(each[arm] for each in said) for arm, stays in enumerate(harm_stayed(plan)))

    def _is_unforeseen(self, plan: Plan) -> bool:
        """Whether it fits every completion, and none predicts it."""
        return [fit.predicted for fit in self.fits[plan].values()] == [False] * len(self.analysis.slices)

    def outcome(self, plan: Plan) -> Outcome:
        """Y7. To find no difference where the model has none either refutes nothing."""
        fits = self.fits[plan].values()
        if plan.message is not None:  # It is no claim of the model's that a message needed all that it saw.
            return "not a cause" if plan.shows == "refuted" else plan.shows
        if plan.shows == "no result" or self.analysis.incomplete or self.analysis.unsplit:
            return plan.shows  # Or an auditor could be rid of a refutation by withholding fields.
        if not fits or (plan.shows == "refuted" and all(fit.predicted is False for fit in fits)):
            return "not a cause"
        return plan.shows

    def attesting(self, slice: Slice, group: Group) -> dict[Plan, Fit]:
        """Y9. The plans in which the harm came back when only variables of this group were restored."""
        fits = {plan: self.fits[plan][slice] for plan in self.confirming if slice in self.fits[plan]}
        own = {plan: fit for plan, fit in fits.items() if fit.restored <= group}
        slice.incident.budget.spend(len(arms := self.averted[slice]) * len(own))
        return {plan: fit for plan, fit in own.items() if not any(arm.flipped <= fit.rest for arm in arms)}

    def _has_smaller(self, slice: Slice, cause: Group) -> bool:
        """Y9. Whether a smaller part of it was seen to avert the harm."""
        slice.incident.budget.spend(len(self.averted[slice]))
        return any(arm.flipped < cause for arm in self.averted[slice])

    def isolates(self, slice: Slice, plan: Plan) -> bool:
        """Y13. Whether the harm stayed in every rival, so that each cause within this one has a restored variable."""
        if not (rest := self.fits[plan][slice].rest):
            return True
        if plan.sealed.statement["test"] is not None:
            return False
        slice.incident.budget.spend(len(self.plans))
        harmful = {
            (flipped, fit.held)
            for other in self.plans
            if other.own and other.world == plan.world and (fit := self.fits[other].get(slice))
            for flipped, harm in zip((fit.rest, fit.flipped), stayed(other), strict=True)
            if harm
        }
        for rival in rivals(slice.model, rest):
            slice.incident.budget.spend(len(slice.model.variables))
            if rival not in harmful:
                return False
        return True

    def of_cause(self, slice: Slice, cause: Group, held: Group) -> Standing:
        """Y11. It is refuted if it does not avert the harm, or if a smaller part of it does."""
        failed = [self.fits[plan].get(slice) for plan in self.refuting]
        fits = [self.fits[plan][slice] for plan in self.confirming if slice in self.fits[plan]]
        if any(fit and (fit.flipped, fit.held) == (cause, held) for fit in failed):
            return Standing.REFUTED
        if Arm(cause, held) in self.stayed[slice] or self._has_smaller(slice, cause):
            return Standing.REFUTED
        owners = (self._owners(slice, fit.restored) for fit in fits if fit.flipped == cause)
        needed = {owner for each in owners if len(each) == 1 for owner in each}
        return Standing.ATTESTED if needed == self._owners(slice, cause) else Standing.NOT_REPLAYED

    @staticmethod
    def _owners(slice: Slice, group: Group) -> set[str | None]:
        return {slice.model.variables[index].owner for index in group}

    def _of_breaches(self, name: str) -> Iterator[tuple[Slice, dict[Plan, Fit]]]:
        """In each completion, the plans that show a certain breach of this principal's to have been needed."""
        for slice, stakes in zip(self.analysis.slices, self.analysis.stakes, strict=True):
            yield slice, self.attesting(slice, stakes[name].breaches) if name in stakes else {}

    def convicts(self, name: str) -> bool:
        """Y10. Whether replay makes a culprit of a principal that the model does not.

        A result that the model predicts adds nothing to it, and one that has a rival may be that of a bystander.
        """
        return (self.refuted and bool(self.confirming)) and all(
            any(fit.predicted is False and self.isolates(slice, plan) for plan, fit in plans.items())
            for slice, plans in self._of_breaches(name)
        )

    def of_culprit(self, name: str, graded: list[Graded]) -> Standing:
        """Y10. The standing of a principal that the model finds culpable."""
        analysis = self.analysis
        if analysis.sequel is None:
            return Standing.UNREAD
        proved = {each.slice: (Group(each.breaches.cause), Group(each.breaches.witnesses)) for each in graded}
        # For any cause but a proved one that the world bore out, only the runs say that it did not merely stand by.
        least = {slice: cause for slice, (cause, _) in proved.items() if not self._has_smaller(slice, cause)}
        if self.confirming and all(
            any(fit.flipped == least.get(slice) or self.isolates(slice, plan) for plan, fit in plans.items())
            for slice, plans in self._of_breaches(name)
        ):
            return Standing.ATTESTED
        if any(self._has_act_of(name, plan.cause) for plan in self.refuting) or any(
            self.of_cause(slice, *cause) is Standing.REFUTED for slice, cause in proved.items()
        ):
            return Standing.REFUTED
        if any(self._own_act_was_idle(name, each) for each in graded):
            return Standing.REFUTED
        if any(self._cited_idly(analysis.stakes[at][name].breaches, each.slice) for at, each in enumerate(graded)):
            return Standing.REFUTED
        return Standing.UNCONFIRMED if analysis.harm.replay else Standing.NOT_REPLAYED

    def _own_act_was_idle(self, name: str, graded: Graded) -> bool:
        """Y10. Whether the harm went with a smaller part of its own act's cause, while its other acts there stayed.

        Unless they are held, they go with what they follow, and so the model itself says that the harm goes.
        """
        cause, model = Group(graded.own_act.cause), graded.slice.model
        own = {index for index in cause if model.variables[index].owner == name}
        smaller = [] if graded.breaches.low else [arm for arm in self.averted[graded.slice] if arm.flipped < cause]
        graded.slice.incident.budget.spend(len(smaller) * len(model.variables))
        return any((own - arm.held).isdisjoint(followers(model, arm.flipped)) for arm in smaller)

    def _cited_idly(self, breaches: Group, slice: Slice) -> bool:
        """Y12. The model takes a message to need what it cites. Here one was sent again without such a breach."""
        tested = {plan.message for plan in self.plans} - {None}
        return any(
            reference(cited) in plan.cause and slice.index.get(cited) in breaches
            for message in (slice.index if tested else ())
            if message.id in tested
            for plan in done_without(self.plans, message)
            for cited in self.analysis.evidence.cited(message)
        )

    def _has_act_of(self, name: str, cause: Acts) -> bool:
        """This is read from signed headers, so withholding fields cannot hide it."""
        for sort, *rest in map(parse, cause):
            message = self.analysis.evidence.messages.get(rest[0]) if sort == "message" else None
            if (message and message.author == name) or (sort == "omission" and rest[1] == name):
                return True
        return False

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
        return Disclosure(standing, tuple(map(self._decided, self.listed)))

    def _decided(self, plan: Plan) -> DecidedPlan:
        slice = self._shown_in(plan)
        named = self.named[slice] if slice else {}
        flipped, restored = (tuple(sorted(variables(part, named))) for part in (plan.cause, plan.restored))
        unnamed = len((plan.cause | plan.held) - named.keys()) if slice else 0
        results, outcome = tuple(plan.results), self.outcome(plan)
        return DecidedPlan(plan.sealed, results, outcome, slice, flipped, restored, unnamed, plan.vouched, plan.own)
