"""`audita import`, against one core's bare Ed25519 checks in the same run.

    python bench/intake.py --seconds 300 --scans 200000

A row gives the events imported in a second, as a share of the signatures that the checker's library checks in one.
The command is timed whole, with its start-up and its second process. The wall clock means something only on an idle
machine. This needs a Unix system.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import loads
from unit import bare_check

TARGET = 0.8


def measure(name, events, registry):
    record, audita = events.with_name(f"{name.split()[0]}.record"), Path(sys.executable).with_name("audita")
    command = [audita, "import", events, "--registry", registry, "--out", record, "--json"]
    with events.open() as lines:
        count = sum(1 for _ in lines)
    before, start = bare_check(), time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        entries = json.load(process.stdout)["entries"]
        usage = os.wait4(process.pid, 0)[2]
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    bare_wall, bare_cpu = ((one + other) / 2 for one, other in zip(before, bare_check(), strict=True))
    by_wall, by_cpu = bare_wall * count / wall, bare_cpu * count / cpu
    print(
        f"| {name} | {count:,} | {entries:,} | {wall:.1f} | {cpu:.1f} | {bare_cpu * 1e6:.0f} | {by_wall:.0%}"
        f" | {by_cpu:.0%} | {usage.ru_maxrss / 1000:.0f} | {record.stat().st_size / entries:,.0f} |",
        flush=True,
    )
    record.unlink()
    return by_cpu >= TARGET


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=int, default=300, help="of a fleet of 100 robots")
    parser.add_argument("--scans", type=int, default=200_000, help="in one robot's history")
    arguments = parser.parse_args()
    print("| Log | Events | Entries | Wall, s | CPU, s | Bare, us | Of bare, wall | Of bare, CPU | Peak MB | Bytes |")
    met = True
    with tempfile.TemporaryDirectory() as folder:
        stem = Path(folder) / "load"
        for load in (["fleet", "100", "--seconds", str(arguments.seconds)], ["history", str(arguments.scans)]):
            # In a process of its own, since a child's peak memory counts from that of its parent.
            subprocess.run([sys.executable, loads.__file__, *load[:2], stem, *load[2:]], check=True)
            met &= measure(" ".join(load), stem.with_suffix(".jsonl"), stem.with_suffix(".duty"))
    print(f"target: {TARGET:.0%} by CPU time: {'met' if met else 'missed'}")


if __name__ == "__main__":
    main()
