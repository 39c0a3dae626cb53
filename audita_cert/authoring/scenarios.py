"""Runs a scenario as a real incident is run: signing, verification, the checker's evaluator and an audit."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

from audita_cert.authoring.sources import open_log
from audita_cert.authoring.staging import stage, time_at
from audita_check.duties.breaches import Case
from audita_check.encoding import Json
from audita_check.errors import InputError, Rejected, quoted
from audita_check.registry.declarations import Registry, read_registry
from audita_dsl import Compilation, Diagnostic
from audita_dsl.compilation import Expectation, Scenario, Sent
from audita_dsl.diagnostics import listed
from audita_dsl.evaluation.explain import elapsed, explain, untriggered
from audita_dsl.evaluation.occasions import Tally, outcome, tally

OF_VERDICTS = ("finding", "involvement")


@dataclass(frozen=True)
class Failure:
    diagnostic: Diagnostic
    reasons: list[str]

    def render(self) -> str:
        *head, help = self.diagnostic.render().split("\n")
        return "\n".join([*head, *(f"   {line}" for line in self.reasons), help])


@dataclass(frozen=True)
class Result:
    scenario: Scenario
    failures: list[Failure]
    outcomes: dict[str, set[str]]
    """For each duty, the ways in which it ended."""


def run_scenario(compilation: Compilation, scenario: Scenario) -> Result:
    registry, source = read_registry(compilation.core), compilation.source
    with TemporaryDirectory(prefix="audita-scenario-") as folder:
        path = Path(folder) / "scenario.record"
        try:
            stage(scenario, registry, path)
            judged = tally(open_log(path, None, whole=True), end=time_at(scenario.end))
            audited = any(each.claim in OF_VERDICTS for each in scenario.expectations)
            claim = _audit(path, registry, scenario) if audited else None
        except (InputError, Rejected) as fault:
            cause, help = (fault.message, fault.help) if isinstance(fault, InputError) else (fault.reason, "shorten it")
            diagnostic = Diagnostic("error", f"the scenario cannot be run: {cause}", help, source, scenario.span)
            return Result(scenario, [Failure(diagnostic, [])], {})
    failures = [
        Failure(Diagnostic("error", message, "correct the duty, or else the scenario", source, each.span), reasons)
        for each in scenario.expectations
        for message, reasons in (_disputed(each, claim) if each.claim in OF_VERDICTS else _unmet(each, judged))
    ]
    return Result(scenario, failures, {duty: set(judged.counts(duty)) for duty in judged.cases})


def coverage_gaps(duties: list[str], results: list[Result]) -> dict[str, list[str]]:
    """The duties that no scenario triggers, and of the others those that none keeps and that none breaches."""
    seen = {duty: set[str]().union(*(result.outcomes.get(duty, ()) for result in results)) for duty in duties}
    return {
        "not_triggered": [duty for duty in duties if not seen[duty]],
        "not_kept": [duty for duty in duties if seen[duty] and "kept" not in seen[duty]],
        "not_breached": [duty for duty in duties if seen[duty] and "breached" not in seen[duty]],
    }


def _audit(path: Path, registry: Registry, scenario: Scenario) -> Json:
    """The claim of a certificate for the last report, under the first harm by name that it reports."""
    from audita_cert.attribution.certify import audit  # The solver takes a while to load.

    harms = {harm.kind: name for name, harm in reversed(registry.harms.items())}
    report = [event for event in scenario.events if isinstance(event, Sent) and event.kind in harms][-1]
    return audit(path, incident=report.id, harm=harms[report.kind])["claim"]


def _unmet(expected: Expectation, judged: Tally) -> Iterator[tuple[str, list[str]]]:
    """What is wrong with an expectation about duties, and the reasons."""
    who = quoted(expected.principal)
    own = {duty: [c for c in cases if c.holder == expected.principal] for duty, cases in judged.cases.items()}
    if expected.claim == "breaches":
        for duty, cases in own.items():
            if duty not in expected.duties and (breaches := [case for case in cases if case.breached]):
                yield f"{who} breached `{duty}`, which is not expected", _reasons(judged, breaches[:1])
    for duty in expected.duties:
        cases = own[duty]
        outcomes = sorted({outcome(case) for case in cases})
        verb = {"breaches": "breach", "keeps": "keep", "pending": "have time left for"}[expected.claim]
        if expected.claim == "keeps":
            # A recurring duty always has one period still running.
            running = ["pending"] if "kept" in outcomes and getattr(cases[0].duty, "trigger", True) is None else []
            against = [case for case in cases if outcome(case) not in ("kept", "excused", *running)][:1]
        else:
            against = [] if ("pending" if expected.claim == "pending" else "breached") in outcomes else _nearest(cases)
        if not cases:
            reasons = untriggered(judged, duty, expected.principal, elapsed)
            yield f"{who} was expected to {verb} `{duty}`, but it was never triggered", reasons
        elif against:
            yield f"{who} was expected to {verb} `{duty}`, but it was {outcome(against[-1])}", _reasons(judged, against)


def _nearest(cases: list[Case]) -> list[Case]:
    """The occasions to show when none ended as expected: an open one may have, and else the last two."""
    return [case for case in cases if case.breached is None][:1] or cases[-2:]


def _disputed(expected: Expectation, claim: Json) -> Iterator[tuple[str, list[str]]]:
    """What is wrong with an expectation about the verdict, and the reasons."""
    who, found = quoted(expected.principal), claim["principals"][expected.principal]
    low, high = map(Fraction, found["involvement"])
    involvement = str(low) if low == high else f"between {low} and {high}"
    reasons = [f"its finding is {found['finding']}, and its involvement is {involvement}"]
    reasons.append(f"in the window of the harm it breached {listed(found['breaches']) or 'nothing'}")
    reasons += [f"the reason is: {found['reason']}"] if found.get("reason") else []
    reasons += [] if claim["status"] == "explained" else [f"the incident is {claim['status']}"]
    if expected.claim == "finding" and found["finding"] != expected.finding:
        yield f"{who} was expected to be {expected.finding}, and is {found['finding']}", reasons
    elif expected.claim == "involvement" and not low == high == expected.involvement:
        yield f"the involvement of {who} was expected to be {expected.involvement}, and is {involvement}", reasons


def _reasons(judged: Tally, cases: list[Case]) -> list[str]:
    return [line for case in cases for line in explain(judged, case, elapsed)]
