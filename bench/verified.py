"""Times `verified-check` beside `audita-check`, on the demo and on the certificates of two fleets.

    make proofs && python bench/verified.py [--keep DIR]

The fleets are those of scope.py, which take minutes to import, so `--keep` reuses the records and their certificates.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import median

from commands import cost_of
from scope import FLEETS, fleet

PROGRAM = Path(__file__).resolve().parent.parent / "proofs/.lake/build/bin/verified-check"
RUNS = 3


def findings(output):
    return {name: each["finding"] for name, each in json.loads(output)["principals"].items()}


def measure(label, certificate, trust):
    """The two take turns, so that a busy machine slows both."""
    arguments = certificate, "--trust", trust, "--json"
    runs = [(cost_of("audita-check", *arguments), cost_of(PROGRAM, *arguments)) for _ in range(RUNS)]
    if any(findings(first.output) != findings(second.output) for first, second in runs):
        sys.exit(f"{label}: the checkers disagree")
    python, lean = (median(cost.seconds for cost in costs) for costs in zip(*runs, strict=True))
    entries = len(json.loads(certificate.read_bytes())["evidence"]["entries"])
    print(f"| {label} | {entries:,} | {python:.2f} | {lean:.2f} | {lean / python:.1f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep", metavar="DIR", type=Path, help="keep the records here, and reuse them")
    arguments = parser.parse_args()
    if not PROGRAM.exists():
        sys.exit("verified-check is not built: run `make proofs`")
    with tempfile.TemporaryDirectory() as scratch:
        (folder := arguments.keep or Path(scratch)).mkdir(exist_ok=True)
        print("| Certificate | Entries | `audita-check`, CPU s | `verified-check`, CPU s | Ratio |")
        print("| --- | ---: | ---: | ---: | ---: |")
        cost_of("audita", "demo", "--out", demo := Path(scratch, "demo"))
        measure("the demo", demo / "incident.cert.json", demo / "incident.record.trust")
        for robots, seconds in FLEETS:
            record = fleet(folder, robots, seconds)
            if not (certificate := record.with_suffix(".json")).exists():
                cost_of("audita", "audit", record, "--out", certificate)
            measure(f"{robots:,} robots for {seconds} s", certificate, f"{record}.trust")


if __name__ == "__main__":
    main()
