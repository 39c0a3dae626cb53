"""Audits and checks one incident in a busy fleet, and another beside a flood, with no flags.

    python bench/scope.py [--keep DIR]

Each fleet has 330,000 messages, which take minutes to import, so `--keep` reuses the records.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from commands import cost_of, cpu_unit

FLEETS = (100, 300), (1000, 30)
"""Robots, and seconds."""
FLOOD, PIN = 1200, 500_000
HERE = Path(__file__).resolve()


def fleet(folder, robots, seconds):
    stem = folder / f"fleet-{robots}"
    if not (record := stem.with_suffix(".record")).exists():
        cost_of("python", HERE.with_name("loads.py"), "fleet", str(robots), stem, "--seconds", str(seconds))
        cost_of("audita", "import", f"{stem}.jsonl", "--registry", f"{stem}.duty", "--out", record)
    return record


def record_flood(path):
    """Between a planner's forbidden command and the collision, another robot sends more than a certificate can hold."""
    from incident import Warehouse

    warehouse, fast = Warehouse(path), {"zone": "A", "speed": 2}
    robot, flooder = warehouse.staff["robot"][:2]
    order = warehouse.send(warehouse.anyone("dispatcher"), "order", {"zone": "A", "limit": 1})
    drive = warehouse.send(warehouse.staff["planner"][0], "drive", fast, [robot], [order])
    for _ in range(FLOOD):
        flooder.send("stopped", {"zone": "B"}, pins={"note": "x" * PIN})
    motion = warehouse.send(robot, "motion", fast, cites=[drive])
    warehouse.send(warehouse.anyone("sensor"), "contact", {"zone": "A"}, cites=[motion])
    warehouse.log.seal()


def measure(record, culprits):
    certificate = record.with_suffix(".json")
    audit = cost_of("audita", "audit", record, "--out", certificate)
    check = cost_of("audita-check", certificate, "--trust", f"{record}.trust", "--json")
    principals = json.loads(check.output)["principals"]
    if [name for name, each in principals.items() if each["finding"] == "culpable"] != culprits:
        sys.exit(f"{record}: the wrong parties are culpable")
    examined = sum(each["reason"] != "not examined" for each in principals.values())
    return f"{examined} of {len(principals):,}", audit, check, certificate.stat().st_size / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep", metavar="DIR", type=Path, help="keep the records here, and reuse them")
    parser.add_argument("--record-flood", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.record_flood:
        return record_flood(arguments.record_flood)
    with tempfile.TemporaryDirectory() as scratch:
        (folder := arguments.keep or Path(scratch)).mkdir(exist_ok=True)
        rows = {}
        for robots, seconds in FLEETS:
            record = fleet(folder, robots, seconds)
            rows[f"{robots:,} robots for {seconds} s"] = measure(record, ["planner-0", "supervisor"])
        if not (flood := folder / "flood.record").exists():
            cost_of("python", HERE, "--record-flood", flood)
        rows[f"a flood of {FLOOD * PIN // 10**6} MB"] = measure(flood, ["planner-0"])
    unit = cpu_unit()  # A child starts with its parent's peak of memory, so this comes last.
    print(f"U = {unit:.2f} s\n")
    print("| Window | Parties examined | `audit`, U | `audita-check`, U | Both, U | Certificate, MB | Memory, MB |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for label, (examined, audit, check, size) in rows.items():
        times = " | ".join(
            f"{each / unit:.2f}" for each in (audit.seconds, check.seconds, audit.seconds + check.seconds)
        )
        print(f"| {label} | {examined} | {times} | {size:.1f} | {max(audit.megabytes, check.megabytes):.0f} |")
    return None


if __name__ == "__main__":
    main()
