"""Times `audita solve` and `audita-check`, as whole commands, by CPU time in multiples of U (see unit.py).

    python bench/solver.py [--models DIR] [--plot FILE]

DIR holds third-party model files, with their grades in expected.jsonl. Every result is compared with the known grades.
The exit status is 1 if a target is missed.
"""

import argparse
import json
import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import sums
from commands import Cost, cost_of, cpu_unit
from families import FAMILIES, redundancy, relays, tree, vote
from unit import WAYS, measure_unit

MEMORY_MB = 2048
TARGETS = [
    *((family, size, 1) for family, size in [("redundancy", 1000), ("chain", 1000), ("tree", 1000)]),
    ("vote", 201, 1),
    ("backups", 100, 1),
    *((family, 10_000, 12) for family in ("redundancy", "chain", "tree")),
]
SIZES = range(4, 21, 2)


class Run(NamedTuple):
    solve: float
    check: float
    kilobytes: float
    megabytes: float

    @property
    def seconds(self) -> float:
        return self.solve + self.check


def run(model: Any, grades: dict[str, str] | None) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        source, certificate = Path(folder, "model.json"), Path(folder, "cert.json")
        source.write_text(json.dumps(model))
        solve = cost_of("audita", "solve", source, "--out", certificate)
        check = cost_of("audita-check", certificate, "--json")
        verdict = json.loads(check.output)
        if not verdict["tight"] or grades not in (None, verdict["grades"]):
            raise SystemExit("a grade is wrong, or not tight")
        return _run(solve, check, certificate)


def overspend(size: int) -> Run:
    """An incident, so `audita audit` takes the place of `audita solve`. Its import is not timed."""
    registry, events = sums.spending(size)
    with tempfile.TemporaryDirectory() as folder:
        rules, source, record, certificate = (Path(folder, name) for name in ("a.duty", "a.jsonl", "record", "cert"))
        rules.write_text(registry)
        source.write_text("".join(json.dumps(event) + "\n" for event in events))
        cost_of("audita", "import", source, "--registry", rules, "--out", record)
        audit = cost_of("audita", "audit", record, "--out", certificate)
        check = cost_of("audita-check", certificate, "--trust", f"{record}.trust", "--json")
        for name, party in json.loads(check.output)["principals"].items():
            if party["finding"] != ("culpable" if name.startswith("agent") else "compliant"):
                raise SystemExit(f"the finding for {name} is wrong, or not settled")
        return _run(audit, check, certificate)


def _run(solve: Cost, check: Cost, certificate: Path) -> Run:
    return Run(solve.seconds, check.seconds, certificate.stat().st_size / 1000, max(solve.megabytes, check.megabytes))


def exhaustive(size: int) -> float:
    """The seconds to grade a redundancy by trying each set of flips. It is spared the search for what to hold."""
    start, causes = time.process_time(), list[set[int]]()
    for count in range(1, size + 1):
        for flipped in map(set, combinations(range(size), count)):
            values = [variable not in flipped for variable in range(size)]
            if not any(values) and not any(cause <= flipped for cause in causes):
                causes.append(flipped)
    if causes != [set(range(size))]:
        raise SystemExit("the exhaustive search is wrong")
    return time.process_time() - start


def peer_seconds(size: int) -> float:
    start = time.process_time()
    measure_unit(size)
    return time.process_time() - start


def plot(path: Path, curves: dict[str, dict[int, float]]) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "audita"})
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for (label, points), marker in zip(curves.items(), "os^", strict=True):
        axes.plot(list(points), list(points.values()), marker=marker, markersize=4, label=label)
    axes.set(xscale="log", yscale="log", xlabel="candidate causes, k", ylabel="CPU seconds", title="A k-way redundancy")
    axes.set_xticks([4, 10, 20, 100, 1000, 10_000], ["4", "10", "20", "100", "1,000", "10,000"])
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, metadata={"Date": None})


def models(folder: Path) -> list[tuple[str, Run, float | None]]:
    known, rows = {}, []
    for line in (folder / "expected.jsonl").read_text().splitlines():
        name, grades = map(json.loads(line).get, ("model", "grades"))
        result = run(json.loads((folder / name).read_text()), grades)
        if grades is None:
            rows.append((name.removesuffix(".json"), result, 12.0))
        else:
            known[name.removesuffix(".json")] = result
    slowest = max(known, key=lambda name: known[name].seconds)
    middle = Run(*(median(column) for column in zip(*known.values(), strict=True)))
    first = [
        (f"{len(known)} models with known grades, median", middle, 0.2),
        (f"slowest: {slowest}", known[slowest], 6),
    ]
    return [*first, *rows]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--models", metavar="DIR", type=Path)
    parser.add_argument("--plot", metavar="FILE", type=Path)
    arguments = parser.parse_args()

    # The commands run first: a child's peak memory starts at that of its parent, which measuring U inflates.
    rows: list[tuple[str, Run, float | None]]
    rows = [(f"{family} {size:,}", run(*FAMILIES[family](size)), target) for family, size, target in TARGETS]
    rows.append(("tree 10,000, an owner for each leaf", run(*tree(10_000, 10_000)), None))
    rows += [(f"relays {size:,}", run(*relays(size)), None) for size in (1000, 10_000)]
    rows += models(arguments.models) if arguments.models else []
    rows.append(("count 1,000", run(sums.count(1000), None), 6))
    rows.append(("debate 51", run(sums.debate(51), {f"agent {n}": "1/26" for n in range(51)}), 6))
    rows += [("spending 10,000", overspend(10_000), 6), ("vote 100,000", run(*vote(100_000)), 12)]
    ours = {size: run(*redundancy(size)).seconds for size in (*SIZES, 100, 1000, 10_000)}
    measure_unit(4)  # The first call also pays for setting up.
    peer = {size: peer_seconds(size) for size in SIZES if size < WAYS}
    peer[WAYS] = unit = cpu_unit()
    naive = {size: exhaustive(size) for size in SIZES}

    print(f"U = {unit:.2f} s\n")
    print("| Model | Solve, s | Check, s | Both, U | Target, U | Certificate, kB | Peak memory, MB |")
    print("| --- |" + " ---: |" * 6)
    missed = False
    for name, result, target in rows:
        late = target is not None and (result.seconds > target * unit or result.megabytes > MEMORY_MB)
        missed |= late
        times = f"{result.solve:.2f} | {result.check:.2f} | {result.seconds / unit:.2f}{' MISSED' * late}"
        goal = f"{target:g}" if target else "none"
        print(f"| {name} | {times} | {goal} | {result.kilobytes:,.0f} | {result.megabytes:,.0f} |")
    print("\n| k | Exhaustive, s | `actualcauses`, s | Solve and check, s |\n|" + " ---: |" * 4)
    for size in SIZES:
        print(f"| {size} | {naive[size]:.2g} | {f'{peer[size]:.2g}' if size in peer else ''} | {ours[size]:.2g} |")
    if arguments.plot:
        plot(arguments.plot, {"exhaustive search": naive, "actualcauses, exact": peer, "audita solve and check": ours})
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
