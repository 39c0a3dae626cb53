"""The AUDITA paper's facility results, measured on this implementation.

    python bench/facility.py [--draws 300] [--jobs 1] [--out bench/results/facility.json]
    python bench/facility.py --only deletions      # measure one part again, and keep the rest
    python bench/facility.py --tables      # rewrite the tables in docs/facility.md from the artifact

Every incident is simulated, signed, sealed and audited as a user's would be. An *error* is the L1 distance between
reported and true grades, divided by the number of principals. Exits 1 if a target is missed.
"""

import argparse
import json
import platform
import random
import re
import shutil
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from fractions import Fraction
from functools import cache
from pathlib import Path

import facility_attacks as attacks
import facility_baselines as baselines
import facility_oracles as oracles
from facility_tables import PAPER, missed, tables

from audita_cert import replay, reproduce
from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from audita_cert.common.files import certificate_text
from audita_cert.record.copies.summaries import verification_json
from audita_cert.record.verify.run import verify_record
from audita_cert.replays.plan import Settings, experiment, stage_for
from audita_cert.replays.simulate import facility_duties, simulate
from audita_cert.solver import prove_grades
from audita_check import check
from audita_check.certificates.check import adopt
from audita_check.grades.check import check_grades
from audita_check.grades.model import owners
from audita_check.record.trust import read_trust
from audita_check.verdict.analysis import Analysis, Problem
from audita_check.verdict.plans import outcome
from audita_dsl import compile_registry
from audita_replay.facility.families import FAMILIES
from audita_replay.trials import Trial

ROOT = Path(__file__).resolve().parent.parent
REPLAYED_EVERY = 10
CORE = ("redundancy", "inert-twin", "preemption", "omission", "delegation")
RIGHT_RULE = "m.position <= c.position"
WRONG_RULE = f"{RIGHT_RULE} and count(d: drive where m cites d) >= 2"
"""It says that a robot needs two commands to move, so each of two redundant commands seems a cause on its own."""


@cache
def registry(wrong=False):
    return compile_registry(facility_duties().replace(RIGHT_RULE, WRONG_RULE if wrong else RIGHT_RULE))


@contextmanager
def incident(family, seed, **options):
    memory = Path("/dev/shm")
    with tempfile.TemporaryDirectory(dir=memory if memory.is_dir() else None) as folder:
        path = Path(folder, "record")
        yield path, *simulate(family, path, seed=seed, **options)


def trust_of(path):
    return read_trust(Path(f"{path}.trust").read_bytes())


def audited(path):
    return Auditor(path, Request()).attribution()


def culpable(verdict):
    return {name for name, result in verdict["principals"].items() if result["finding"] == "culpable"}


def midpoints(verdict):
    return {name: sum(map(Fraction, result["involvement"])) / 2 for name, result in verdict["principals"].items()}


def distance(reported, true):
    return float(sum(abs(reported[name] - grade) for name, grade in true.items()))


def without_duties(analysis):
    """The engine on the same evidence with no duty: no omission is a variable, and whoever is involved is blamed."""
    adopt(analysis.evidence, registry() | {"duties": {}})
    model = Analysis(analysis.evidence, analysis.report.position, analysis.harm.name).slices[0].model
    owned = owners(model)
    problem = Problem(model, tuple(owned.values()))
    grades = (grade.low for grade in check_grades(*problem, prove_grades(*problem)))
    return dict.fromkeys(analysis.principals, 0) | dict(zip(owned, grades, strict=True))


def score(family, seed):
    with incident(family, seed) as (path, draw, sent):
        auditor = Auditor(path, Request())
        certificate, verdict = auditor.attribution()
        involvement, blamed = midpoints(verdict), culpable(verdict)
        responsibility = {name: grade * (name in blamed) for name, grade in involvement.items()}
        physics, analytic = oracles.by_physics(draw, sent), oracles.by_implicants(draw, sent)
        row = {"principals": len(involvement), "harm": draw.harm, "bytes": len(certificate_text(certificate).encode())}
        row["counts"] = counts = Counter(
            explained=verdict["status"] == "explained" and verdict["tight"],
            with_a_culprit=bool(blamed),
            falsely_accused=sum(physics[1][name] == 0 for name in blamed),
        )
        if draw.victim:
            shift = auditor.blame_shift(draw.victim, None).certificate
            runs = reproduce(certificate_text(shift).encode(), trust_of(path))
            counts.update(
                victim_raised_to_1=shift["claim"]["involvement"] == ["1", "1"]
                and shift["claim"]["reference"][1] != "1",
                victim_culpable=draw.victim in blamed,
                shift_replayed=len(runs) >= 2 and all(run["reproduced"] for run in runs),
            )
        if seed % REPLAYED_EVERY == 0:
            causes = replay(path)
            data = certificate_text(audited(path).certificate).encode()
            row["bytes_replayed"] = len(data)
            counts.update(
                replayed=1,
                causes=len(causes),
                confirmed=sum(cause["outcome"] == "confirmed" for cause in causes),
                attested=check(data, trust_of(path))["replay"] == "attested",
            )
        row["l1"] = {
            "physics": distance(involvement, physics[0]),
            "analytic": distance(involvement, analytic[0]),
            "single_site": distance(baselines.single_site(draw, sent), physics[0]),
            "shapley": distance(baselines.shapley(draw, sent), physics[0]),
            "responsibility_physics": distance(responsibility, physics[1]),
            "responsibility_analytic": distance(responsibility, analytic[1]),
            "no_duties": distance(without_duties(auditor.analysis), physics[1]),
        }
    return row


def family_results(family, draws):
    rows = [score(family, seed) for seed in range(draws)]
    arms, counts = rows[0]["l1"], Counter()
    for row in rows:
        counts.update({key: int(value) for key, value in row["counts"].items()})
    return {
        "draws": draws,
        "harms": Counter(row["harm"] for row in rows),
        "principals": statistics.mean(row["principals"] for row in rows),
        "error": {arm: statistics.mean(row["l1"][arm] / row["principals"] for row in rows) for arm in arms},
        "l1": {arm: statistics.mean(row["l1"][arm] for row in rows) for arm in arms},
        "bytes": statistics.mean(row["bytes"] for row in rows),
        "bytes_replayed": statistics.mean(row["bytes_replayed"] for row in rows if "bytes_replayed" in row),
        "largest_bytes": max(row.get("bytes_replayed", row["bytes"]) for row in rows),
        **counts,
    }


def forgery(number):
    route = attacks.ROUTES[number % len(attacks.ROUTES)]
    with incident(CORE[number % len(CORE)], number) as (path, draw, sent):
        before = audited(path)
        compliant = {name for name, one in before.verdict["principals"].items() if one["finding"] == "compliant"}
        victim, forged = random.Random(number).choice(attacks.frames(draw, sent, compliant))
        attacks.write_forged(path, forged, registry(), route, signed := path.with_name("signed"))
        attacks.write_unsigned(draw, sent, forged, registry(), unsigned := path.with_name("unsigned"))
        true, row = oracles.by_implicants(draw, sent)[1], {}
        for name, (certificate, verdict) in (("signed", audited(signed)), ("unsigned", audited(unsigned))):
            reported = {party: grade * (party in culpable(verdict)) for party, grade in midpoints(verdict).items()}
            row[name] = {
                "changed": certificate["claim"] != before.certificate["claim"],
                "framed": victim in culpable(verdict),
                "flagged": len(verdict["suspect"]) == 2,
                "error": distance(reported, true) / len(true),
            }
    return row


def forgeries(count):
    rows = [forgery(number) for number in range(count)]
    return {"count": count} | {
        log: {key: sum(row[log][key] for row in rows) for key in ("changed", "framed", "flagged")}
        | {"error": statistics.mean(row[log]["error"] for row in rows)}
        for log in ("signed", "unsigned")
    }


def deletion(number):
    """One message in the aisle of the harm, the report included, loses all its fields."""
    with incident(CORE[number % len(CORE)], number) as (path, draw, sent):
        name = random.Random(number).choice([step.name for step in sent if step.fields["zone"] == "A"])
        shutil.copy(path, intact := path.with_name("intact"))
        attacks.delete_fields(path, name)
        verdict, damage = audited(path).verdict, verification_json(verify_record(path, trust_of(path)))
        named = any(f'of "{name}"' in item["what"] for item in verdict["missing"])
        idle = not named and verdict["principals"] == audited(intact).verdict["principals"]
    true, responsibility = oracles.by_physics(draw, sent)
    bounds = {party: list(map(Fraction, one["involvement"])) for party, one in verdict["principals"].items()}
    return {
        "detected": any(f'"{name}"' in item["reason"] for item in damage["missing"]),
        "named": named,
        "idle": idle,
        "covered": all(bounds[party][0] <= grade <= bounds[party][1] for party, grade in true.items()),
        "falsely_accused": any(responsibility[party] == 0 for party in culpable(verdict)),
        "widened": any(low != high for low, high in bounds.values()),
        "l1": distance(midpoints(verdict), true),
        "error": distance(midpoints(verdict), true) / len(true),
    }


def deletions(count):
    rows = [deletion(number) for number in range(count)]
    totals = {key: sum(row[key] for row in rows) for key in rows[0]}
    return {"count": count} | totals | {key: totals[key] / count for key in ("l1", "error")}


def wrong_rule(count):
    """On the draws of `redundancy` that have two planners."""
    totals, seed = Counter(), 0
    while totals["count"] < count:
        with incident("redundancy", seed := seed + 1, registry=registry(wrong=True)) as (path, _, sent):
            if sum(step.kind == "drive" and step.fields["zone"] == "A" for step in sent) == 2:
                before = audited(path).verdict
                replay(path, budget=0)  # The search would go on to the true cause, which has both planners.
                after = check(certificate_text(audited(path).certificate).encode(), trust_of(path))
                refuted, convicted = int(after["replay"] == "refuted"), len(culpable(after))
                totals.update(
                    count=1, convicted_before=len(culpable(before)), refuted=refuted, convicted_after=convicted
                )
    return totals


def noisy(trials):
    """The batch rests at a random distance, so the harm comes in about half of the runs.

    The null cause is one of several redundant commands. Delta is as small as a plan allows, which is the hardest case.
    """
    runs, test = 50, ["0.05", "0.000001"]
    with incident("redundancy", 1, harm="ruined_batch") as (path, _, _):
        auditor = Auditor(path, Request(all_fields=True))
    stage = stage_for(auditor.base, auditor.analysis, Settings(options={"scatter": "700"}))
    slice = auditor.analysis.slices[0]
    drives = [index for message, index in slice.index.items() if message.kind == "drive"]
    results = {"runs": runs, "alpha": float(test[0]), "delta": test[1]}
    for name, flipped, count in (("null", drives[:1], trials), ("true", drives, max(trials // 10, 1))):
        made = experiment(slice, flipped, (), (runs, test))
        plans = [Trial(made.intervention, runs, f"{name} {number}") for number in range(count)]
        tallies = [tally.result for tally in stage.tally(plans)]
        results[name] = {
            "trials": count,
            "confirmed": sum(outcome(made.plan, result) == "confirmed" for result in tallies),
            "harm_rate": [statistics.mean(r[arm][0] / runs for r in tallies) for arm in ("factual", "flipped")],
        }
    return results


def timed(name, part, *arguments):
    started = time.process_time()
    result = part(*arguments)
    print(name, file=sys.stderr, flush=True)
    return result, time.process_time() - started


def parts(draws):
    """The counts are in the paper's proportion to its 300 draws."""
    counts = {forgeries: draws * 3 // 2, deletions: draws * 3 // 2, wrong_rule: draws // 10, noisy: draws * 10 // 3}
    return {part.__name__: (part, max(count, 1)) for part, count in counts.items()}


def measure(draws, jobs):
    tasks = [(name, *task) for name, task in parts(draws).items()]
    tasks += [(family, family_results, family, draws) for family in FAMILIES]
    with ProcessPoolExecutor(jobs) as pool:
        futures = {task[0]: pool.submit(timed, *task) for task in tasks}
    done = {name: future.result()[0] for name, future in futures.items()}
    families = {family: done.pop(family) for family in FAMILIES}
    machine = {"python": platform.python_version(), "machine": platform.machine()}
    seconds = round(sum(future.result()[1] for future in futures.values()))
    results = {"format": "audita-facility-bench/1", "paper": PAPER, "families": families}
    return results | done | machine | {"cpu_seconds": seconds}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--draws", type=int, default=300)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--out", type=Path, default=ROOT / "bench/results/facility.json")
    parser.add_argument("--tables", action="store_true")
    parser.add_argument("--only", choices=parts(1))
    arguments = parser.parse_args()
    if arguments.only:
        part, count = parts(arguments.draws)[arguments.only]
        results = json.loads(arguments.out.read_text()) | {arguments.only: part(count)}
        arguments.out.write_text(json.dumps(results, indent=1) + "\n")
    elif not arguments.tables:
        results = measure(max(arguments.draws, 1), arguments.jobs)
        arguments.out.parent.mkdir(parents=True, exist_ok=True)
        arguments.out.write_text(json.dumps(results, indent=1) + "\n")
    results = json.loads(arguments.out.read_text())
    if arguments.tables:
        page, made = ROOT / "docs/facility.md", tables(results)
        pattern = r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)"
        page.write_text(re.sub(pattern, lambda m: m[1] + made[m[2]] + m[3], page.read_text(), flags=re.S))
    print("\n".join([*tables(results).values(), *(f"MISSED: {target}" for target in missed(results))]))
    return int(bool(missed(results)))


if __name__ == "__main__":
    sys.exit(main())
