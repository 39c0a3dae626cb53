"""Sealed plans and their results, and what the counts of one result show (spec/replay.md, Y3 to Y8).

Nothing here knows of a model. A plan compares two arms. The second has its whole `cause` flipped. The first has the
`restored` part of that as it really was, and so by default is the incident as it happened.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction

from audita_check.encoding import Json, canonical
from audita_check.record.evidence import Evidence, Sealed
from audita_check.record.statements import Message
from audita_check.verdict.results import Outcome

ALPHA = Fraction(1, 20)
"""The most that all the plans for one incident may spend together."""
DELTA = Fraction(1, 2)
"""A cause that lowers the rate of harm by this much cannot be refuted, whatever a plan demands of it."""
TERMS = 64

Acts = frozenset[str]
"""Canonical references (Y2)."""


def acts(references: Iterable[Json]) -> Acts:
    return frozenset(map(canonical, references))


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
    runs, (harm, _, silent), (still, gone, lost) = plan["runs"], result["factual"], result["flipped"]
    if sum(result["factual"]) != runs or sum(result["flipped"]) != runs:
        return "inconclusive"
    # If the incident as it happened brings no harm, the world is wrong. But if the harm stays away with only a part of
    # the cause restored, that part was not needed.
    partial = "restored" in plan and acts(plan["restored"]) != acts(plan["cause"])
    if plan["test"] is None:
        if runs != 1 or result["differs"] is not None or silent or lost or not (harm or partial):
            return "inconclusive"
        return "confirmed" if harm and gone else "refuted"
    alpha, delta = map(Fraction, plan["test"])
    if beyond_chance(Fraction(harm - still - lost, runs) - delta, runs, alpha):
        return "confirmed"
    too_small = beyond_chance(min(delta, DELTA) - Fraction(harm + silent - still, runs), runs, alpha)
    return "refuted" if too_small and (still or partial) else "inconclusive"


@dataclass(eq=False)
class Plan:
    sealed: Sealed
    own: bool
    """Whether it is for this report, and not another of the same harm."""
    cause: Acts
    restored: Acts
    held: Acts
    results: list[Json] = field(default_factory=list)
    shows: Outcome = "no result"
    """What its results come to, before any model is consulted."""
    vouched: bool = True
    """Y1. Whether it and its results are signed with keys of their replayers' own words."""
    covered: bool = False
    """Y8. Whether it may confirm."""

    @property
    def message(self) -> str | None:
        """Y12. For a plan that runs only one model call again: the id of the message that the call made."""
        message: str | None = self.sealed.statement.get("message")
        return message

    @property
    def partial(self) -> bool:
        """Y1. Whether its first arm flips something too."""
        return self.restored != self.cause

    @property
    def question(self) -> tuple[Acts, Acts, Acts]:
        """Y3. Plans with the same one, and the same `message`, are repeats of each other."""
        return self.cause, self.restored, self.held

    @property
    def world(self) -> str:
        return canonical([self.sealed.statement["world"], self.sealed.statement["pins"]])


def stayed(plan: Plan) -> tuple[bool, bool]:
    """Y13. Whether a result that decides a pinned plan had the harm in the first arm, and in the second."""
    statement = plan.sealed.statement
    results = plan.results if statement["test"] is None and plan.vouched else ()
    decided = [result for result in results if outcome(statement, result) != "inconclusive"]
    return any(result["factual"][0] for result in decided), any(result["flipped"][0] for result in decided)


def read_plans(evidence: Evidence, harm: str, report: Message) -> list[Plan]:
    """Y3. The plans for this harm, under any report."""
    plans: dict[str, Plan] = {}
    strange = {
        said.id
        for name, principal in evidence.governance.principals.items()
        for said in (evidence.said.get(name, ()) if principal.replayer else ())
        if not principal.speaks_with(said.key)
    }
    for sealed in evidence.replays:
        statement = sealed.statement
        if statement["type"] == "result":
            if statement["plan"] in plans:  # A result that comes before its plan answers nothing.
                plans[statement["plan"]].results.append(statement)
                plans[statement["plan"]].vouched &= sealed.id not in strange
        elif statement["harm"] == harm:
            cause, restored = acts(statement["cause"]), acts(statement.get("restored", statement["cause"]))
            own = statement["report"] == report.id and sealed.entry.position > report.position
            plans[sealed.id] = Plan(
                sealed, own, cause, restored, acts(statement["held"]), vouched=sealed.id not in strange
            )
    for plan in plans.values():
        if outcomes := [outcome(plan.sealed.statement, result) for result in plan.results]:
            plan.shows = "refuted" if "refuted" in outcomes else outcomes[0]
    _bar_fishing(list(plans.values()))
    return list(plans.values())


def bearing(plans: list[Plan]) -> list[Plan]:
    """Y3. Those for this report, and those for others that a result refutes."""
    return [plan for plan in plans if plan.own or plan.shows == "refuted"]


def _bar_fishing(plans: list[Plan]) -> None:
    """Y8. However many things a search tries, the chance that it confirms any by luck is at most `ALPHA`."""
    noisy, spent = {plan.world for plan in plans if plan.own and plan.sealed.statement["test"]}, Fraction(0)
    for plan in plans:
        test = plan.sealed.statement["test"]
        spent += Fraction(test[0]) if test and plan.own else 0
        plan.covered = plan.own and plan.vouched and (spent <= ALPHA if test else plan.world not in noisy)
        if plan.shows == "confirmed" and not plan.covered:
            plan.shows = "inconclusive"


def confirming(plans: list[Plan]) -> list[Plan]:
    """Y9. A confirmation counts only if no repeat of its plan is refuted, or was left without a result."""
    blocked = {(plan.message, plan.question) for plan in plans if plan.shows in ("refuted", "no result")}
    return [plan for plan in plans if plan.shows == "confirmed" and (plan.message, plan.question) not in blocked]
