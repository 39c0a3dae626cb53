"""The Python grades, completions, intervals, findings and blame-shift sets are those that the Lean definitions give."""

import os
from collections import Counter
from random import Random

from audita_cert.attribution.certify import Auditor, NotProvable
from audita_cert.attribution.evidence import Request
from audita_cert.solver import prove_grades
from audita_check.certificates.blame_shift import Shift
from audita_check.grades.check import check_grades
from audita_check.grades.model import FALSE, TRUE, Gate, Model, Not, Variable, actual_values
from audita_check.slice.completions import TooOpen, complete
from tests.properties import product, stories

from . import export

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


def test_incidents_have_the_same_verdicts(lean, tmp_path):
    seen = Counter()
    for seed in range(CASES):
        rng, incident, path = Random(seed), stories.incident(seed), tmp_path / str(seed)
        product.write_record(incident, path)
        hidden = rng.choice([0, 0, 0.15])
        withheld = [message.id for message in incident.messages if rng.random() < hidden]
        auditor = Auditor(path, Request(incident.report.id, withhold=withheld))
        slices = auditor.analysis.slices
        for slice in slices[:4]:
            _same_producers(lean, slice)
        if len(slices) <= 4 and all(len(slice.model.variables) <= LARGEST for slice in slices):
            seen.update(["incidents", auditor.analysis.status, *_same_verdict(lean, auditor, seed)])
            seen.update(_same_shifts(lean, auditor, seed))
    print(dict(seen))
    assert seen.keys() >= {"culpable", "breach-only", "compliant", "undetermined", "open", "shifted", "not shifted"}


def _same_producers(lean, slice):
    incident = slice.incident
    report, *window = (export.message(incident.evidence, m) for m in (incident.report, *incident.span.messages))
    proved = lean("producers", report=report, window=window, failed=[message.id for message in slice.failed_effects])
    assert set(proved) == {message.id for message in slice.producers}
    owned = {m.id for m, n in slice.index.items() if slice.variables[n].owner and m not in incident.unsent}
    assert owned == set(proved)


def _same_verdict(lean, auditor, seed):
    analysis, claim = auditor.analysis, auditor.attribution().certificate["claim"]["principals"]
    principals = [
        {
            "name": name,
            "further": bool(analysis.unheard[name]),
            "cases": [export.case_name(analysis.evidence, c) | {"breached": c.breached} for c in analysis.cases[name]],
        }
        for name in claim
    ]
    slices = None if analysis.incomplete else [*map(export.slice, analysis.slices)]
    answer = lean("verdict", slices=slices, harm=analysis.harm.name, principals=principals)
    for name, proved in zip(claim, answer, strict=True):
        assert {part: claim[name][part] for part in proved} == proved, f"seed {seed}: {name}"
        yield proved["finding"]


def _same_shifts(lean, auditor, seed):
    analysis = auditor.analysis
    for victim in analysis.principals if analysis.status == "explained" else ():
        if analysis.unheard[victim] or any(case.breached is not False for case in analysis.cases[victim]):
            continue
        shift = Shift(analysis, victim, [name for name in analysis.principals if name != victim])
        if 1 <= len(shift.switches) <= 3:
            sets = {"omissions": sorted(shift.omissions), "switches": sorted(shift.switches)}
            accepted = lean("shifts", **export.model(shift.slice.model), victim=victim, **sets)
            try:
                assert auditor.blame_shift(victim, None).certificate["switches"] in accepted, f"seed {seed}: {victim}"
            except NotProvable:
                assert accepted == [], f"seed {seed}: {victim}"
            yield "shifted" if accepted else "not shifted"
