"""Times `audita audit` and `audita-check` on one collision at the end of a short history and of a long one.

    python bench/history.py [--scans N ...] [--keep DIR]

The target for each is 0.5 U and 1 MB. Importing takes most of the time, so `--keep` reuses the records.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import median

import loads
from commands import cpu_of, cpu_unit

RUNS = 3
FINDINGS = {"amr": "culpable", "desk": "compliant", "lidar": "compliant"}


def imported(folder, scans):
    if not (record := folder / f"history-{scans}.record").exists():
        print(f"importing {scans:,} scans", file=sys.stderr)
        events, registry = loads.history(scans).write(folder / f"history-{scans}")
        cpu_of("audita", "import", events, "--registry", registry, "--out", record)
    return record


def measure(scans, record, unit):
    certificate, audits, checks = record.with_suffix(".json"), [], []
    for _ in range(RUNS):
        audits.append(cpu_of("audita", "audit", record, "--out", certificate)[0])
        seconds, output = cpu_of("audita-check", certificate, "--trust", f"{record}.trust", "--json")
        checks.append(seconds)
    verdict = json.loads(output)
    findings = {name: each["finding"] for name, each in verdict["principals"].items()}
    if (verdict["status"], findings) != ("explained", FINDINGS):
        sys.exit(f"{scans:,} scans: the verdict is {verdict['status']}, with {findings}")
    audit, check, size = median(audits) / unit, median(checks) / unit, certificate.stat().st_size / 1e6
    print(f"| {scans:,} | {audit:.2f} | {check:.2f} | {audit + check:.2f} | {size:.2f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scans", metavar="N", type=int, nargs="+", default=[20_000, 200_000])
    parser.add_argument("--keep", metavar="DIR", type=Path, help="keep the records here, and reuse them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        records = {scans: imported(folder, scans) for scans in arguments.scans}
        unit = cpu_unit()
        print(f"U = {unit:.2f} s\n\n| Scans | `audit`, U | `audita-check`, U | Both, U | Certificate, MB |")
        print("| ---: | ---: | ---: | ---: | ---: |")
        for scans, record in records.items():
            measure(scans, record, unit)


if __name__ == "__main__":
    main()
