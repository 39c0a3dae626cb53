"""The Python grades, completions, intervals, findings and blame-shift sets are those that the Lean definitions give."""

import os
from collections import Counter
from itertools import combinations
from random import Random
from types import SimpleNamespace

from audita_cert.solver import prove_grades
from audita_check.certificates.blame_shift import Shift, check_shift
from audita_check.errors import Rejected
from audita_check.grades.check import check_grades
from audita_check.grades.model import FALSE, TRUE, Gate, Model, Not, Variable, actual_values
from audita_check.slice.builder import Citation
from audita_check.slice.completions import TooOpen, complete
from audita_check.verdict.analysis import Analysis, Stake
from audita_check.verdict.assess import broken_model, interval
from audita_check.verdict.findings import finding
from audita_check.verdict.grading import grade, own_act_problems
from audita_check.verdict.results import Finding

from . import export, logs, registries

CASES = int(os.environ.get("AUDITA_CASES", "120"))
LARGEST = 7
"""The definitions try every pair of sets."""


def test_grades_are_the_same(lean):
    seen = Counter()
    for seed in range(CASES):
        rng = Random(seed)
        model, by_party = _model(rng), seed % 2 == 1
        groups = [frozenset([n]) for n, variable in enumerate(model.variables) if variable.owner]
        grades = check_grades(model, groups, prove_grades(model, groups, by_party=by_party), by_party=by_party)
        proved = lean("grades", **export.model(model), groups=[*map(sorted, groups)], by_party=by_party)
        assert [str(each.low) for each in grades] == [str(each.high) for each in grades] == proved, f"seed {seed}"
        seen.update([*proved, *("witness" for each in grades if each.witnesses)])
    print(f"{CASES} models: {dict(seen)}")
    assert seen.keys() >= {"0", "1", "1/2", "1/3", "witness"}


def _model(rng):
    equations = [rng.choice([TRUE, TRUE, FALSE]) for _ in range(rng.choice([2, 3, 4]))]
    while len(equations) < 6:
        read = rng.sample(range(len(equations)), rng.randint(2, len(equations)))
        inputs = tuple((rng.choice([1, 1, 2]), Not(n) if rng.random() < 0.3 else n) for n in read)
        equations.append(Gate(rng.randint(1, sum(weight for weight, _ in inputs)), inputs))
    owners = [*rng.choices(["a", "a", "b", "c", None], k=5), None]
    model = Model(tuple(Variable(f"v{n}", *pair) for n, pair in enumerate(zip(equations, owners, strict=True))), 5)
    return model if actual_values(model)[5] else _model(rng)


def test_completions_are_the_same(lean):
    sizes = set()
    for seed in range(CASES):
        rng = Random(seed)
        truths = rng.choices([None, True, False], [rng.choice([1, 40]), 1, 1], k=rng.choice([3, 30]))
        builder = _tree(rng, len(truths), rng.randrange(11))
        try:
            ours = complete(lambda answers, builder=builder, truths=truths: _follow(builder, truths, answers))
        except TooOpen:
            ours = None
        assert ours == lean("completions", builder=builder, truths=truths), f"seed {seed}"
        sizes.add(ours and len(ours))
    assert sizes >= {None, 1, 2, 8}


def _tree(rng, questions, depth):
    if depth == 0:
        return rng.randrange(10**6)
    return [rng.randrange(questions), _tree(rng, questions, depth - 1), _tree(rng, questions, depth - 1)]


def _follow(builder, truths, answers):
    while isinstance(builder, list):
        question, yes, no = builder
        builder = yes if answers.ask(question, lambda question=question: truths[question], str) else no
    return builder


def _incident(rng):
    evidence = logs.evidence(rng, registries.registry_with_harm, faults=(0, 0, 0.03), length=(4, 16))
    report = next(reversed(evidence.messages.values()))
    return Analysis(evidence, report.position, registries.HARM)


def _proof(problem):
    proof = {"grades": prove_grades(*problem)}
    if parties := problem.party_groups:
        proof["by_party"] = prove_grades(problem.model, parties, by_party=True)
    return proof


def _graded(analysis, rng):
    """Each principal's proved grades, with some of its own citations struck out."""
    struck = {}
    for message in analysis.evidence.messages.values():
        chosen = {Citation(message.id, id) for id in message.cites if rng.random() < 0.7}
        struck[message.author] = struck.get(message.author, frozenset()) | chosen
    own_acts = dict.fromkeys(own_act_problems(analysis, struck).values())
    return grade(analysis, [*map(_proof, analysis.problems), *({"grades": prove_grades(*p)} for p in own_acts)], struck)


def test_incidents_have_the_same_findings(lean):
    seen = Counter()
    for seed in range(3 * CASES):
        rng = Random(seed)
        analysis = _incident(rng)
        if not 1 <= len(analysis.slices) <= 8 or analysis.unsplit:
            continue
        if any(len(each.model.variables) > 3 * LARGEST for each in analysis.slices):  # The solver may take long.
            continue
        graded, refuted, incident = _graded(analysis, rng), rng.random() < 0.1, analysis.slices[0].incident
        if rng.random() < 0.05:
            analysis.sequel = None
        if rng.random() < 0.03:
            analysis.incomplete = "a whole entry is missing"
        judged = [
            {"name": name, "bounds": [{"breaches": str(g.breaches.low), "own_act": str(g.own_act.low)} for g in each]}
            for name, each in graded.items()
        ]
        span = incident.span._replace(messages=[*incident.span.messages, analysis.report])
        proved = lean(
            "findings",
            **export.audit(analysis.evidence, span, incident.on_their_way),
            report=analysis.report.id,
            harm=analysis.harm.name,
            near_the_harm=[*map(export.case_name, [*incident.near_the_harm, *incident.may_have_stopped])],
            incomplete=bool(analysis.incomplete),
            impeached=refuted or analysis.sequel is None,
            slices=[*map(export.slice, analysis.slices)],
            judged=judged,
        )
        broken = broken_model(analysis, SimpleNamespace(refuted=refuted))
        for (name, completions), answer in zip(graded.items(), proved, strict=True):
            found = finding(analysis, name, completions, broken)
            breaches = [sorted(stakes.get(name, Stake()).breaches) for stakes in analysis.stakes]
            ours = {"finding": found if isinstance(found, Finding) else "undetermined", "breaches": breaches}
            assert ours == answer, f"seed {seed}: {name}"
            only_by_own_act = found is Finding.CULPABLE and not all(each.breaches.low for each in completions)
            seen["own act" if only_by_own_act else str(found)] += 1
        if len(analysis.slices) <= 2 and all(len(each.model.variables) <= LARGEST - 1 for each in analysis.slices):
            _same_intervals(lean, analysis, graded, seed)
            seen["intervals"] += 1
    print(dict(seen))
    reasons = {"unexplained harm", "refuted by replay", "replays unread", "breach on the path", "incomplete evidence"}
    assert seen.keys() >= {"culpable", "own act", "breach-only", "compliant", "silent", "intervals", *reasons}


def _same_intervals(lean, analysis, graded, seed):
    models = [export.model(each.model) for each in analysis.slices]
    for name, completions in graded.items():
        ours = [interval(each.own for each in completions), interval(each.by_party for each in completions)]
        assert [each.spelled() for each in ours] == lean("intervals", models=models, name=name), f"seed {seed}: {name}"


def test_blame_shift_sets_are_the_same(lean):
    seen = Counter()
    for seed in range(4 * CASES):
        analysis = _incident(Random(seed))
        if analysis.status != "explained" or len(analysis.slices[0].model.variables) > LARGEST:
            continue
        for victim in analysis.principals:
            if any(case.breached is not False for case in analysis.cases[victim]):
                continue
            shift = Shift(analysis, victim, [name for name in analysis.principals if name != victim])
            if 1 <= len(switches := sorted(shift.switches)) <= 3:
                model, omissions = export.model(shift.slice.model), sorted(shift.omissions)
                proved = lean("shifts", **model, victim=victim, omissions=omissions, switches=switches)
                sets = [list(each) for size in range(4) for each in combinations(switches, size)]
                ours = [each for each in sets if _shifts(analysis, shift, each)]
                assert sorted(ours) == sorted(proved), f"seed {seed}: {victim}"
                seen["shifted" if proved else "not shifted"] += 1
    print(dict(seen))
    assert seen.keys() == {"shifted", "not shifted"}


def _shifts(analysis, shift, chosen):
    """Whether the checker accepts these switches, given an honest proof for each model that it asks about."""
    problems = dict.fromkeys(shift.problem(world) for world in shift.worlds(chosen))
    proofs = [{"grades": prove_grades(*problem)} for problem in problems if problem]
    coalition = sorted(set(shift.switches.values()))
    try:
        check_shift(
            {"victim": shift.victim, "coalition": coalition, "switches": chosen, "proofs": proofs}, analysis, None
        )
    except Rejected as fault:
        assert fault.rule == "C8"
        return False
    return True
