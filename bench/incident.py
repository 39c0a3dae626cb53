"""Times `audita audit` and `audita-check` on a small incident and on a large one, as multiples of U.

    python bench/incident.py [--keep DIR]

The large incident has 1,000 producers in a window of 50,000 entries. It is recorded at the end of a log of 100,000
entries and of one of 1,000,000, with each party's own key. Recording takes minutes, so `--keep` reuses the records.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path
from statistics import median

from audita_cert import Agent, Journal, Operator, PrivateKey, Recorder
from audita_cert.record.signing.protocol import DEFAULT_GRACE
from audita_dsl import compile_registry

WAREHOUSE = Path(__file__).resolve().parent.parent / "examples/warehouse"
SECOND = 10**9
WINDOW, PRODUCERS = 50_000, 1_000
STAFF = {"dispatcher": 5, "planner": 40, "supervisor": 2, "robot": 10, "sensor": 5}


class Warehouse:
    """Lawful traffic in 200 zones, at the pace that fills the 60 s window."""

    def __init__(self, path):
        self.time, self.entries, self.random = 1_800_000_000 * SECOND, 0, random.Random(1)
        operator_key = PrivateKey()
        self.log = Recorder.create(path, "bench.example/log", PrivateKey(), operator_key, clock=lambda: self.time)
        self.log.write_trust(f"{path}.trust")
        operator = Operator(self.log, operator_key, clock=lambda: self.time)
        revision = operator.revise(compile_registry((WAREHOUSE / "warehouse.duty").read_text()))
        self.staff = {role: [] for role in STAFF}
        for role, count in STAFF.items():
            for number in range(count):
                operator.enroll(name := f"{role}-{number}", role, (key := PrivateKey()).public)
                self.staff[role].append(Agent(self.log, name, key, clock=lambda: self.time, journal=Journal()))
                self.staff[role][-1].accept(revision)

    def anyone(self, role):
        return self.random.choice(self.staff[role])

    def send(self, agent, kind, fields, to=(), cites=()):
        signed = agent.sign_message(kind, fields, to=[each.name for each in to], cites=cites)
        submissions = [*signed.submissions, *(s for each in to for s in each.sign_receipt(signed.message))]
        self.time += len(submissions) * 60 * SECOND // WINDOW
        self.entries = self.log.append(*submissions)[-1].position + 1
        return signed.message

    def traffic(self, until):
        while self.entries < until:
            with self.log.batch():
                for _ in range(min(1000, (until - self.entries) // 7 + 1)):
                    zone, speed = f"Z{self.random.randrange(200)}", Decimal(self.random.randrange(1, 10)) / 10
                    planner, robot = self.anyone("planner"), self.anyone("robot")
                    self.send(self.anyone("sensor"), "presence", {"zone": zone, "occupied": False}, [planner])
                    order = self.send(self.anyone("dispatcher"), "order", {"zone": zone, "limit": 1}, [planner])
                    drive = self.send(planner, "drive", {"zone": zone, "speed": speed}, [robot], [order])
                    self.send(robot, "motion", {"zone": zone, "speed": speed}, cites=[drive])
            for agent in (agent for agents in self.staff.values() for agent in agents):
                agent.resync()

    def incident(self):
        """Ten orders, 111 relays of commands that descend from them, and a motion that needs any one relay."""
        fast, sensor, robot = {"zone": "A", "speed": 1}, self.anyone("sensor"), self.anyone("robot")
        with self.log.batch():
            self.send(sensor, "presence", {"zone": "A", "occupied": True}, self.staff["planner"][:10])
            orders = [self.send(self.anyone("dispatcher"), "order", {"zone": "A", "limit": 1}) for _ in range(10)]
            relays = [self.random.choice(orders) for _ in range(111)]
            for step in range(PRODUCERS - len(orders) - 1):
                relays[step % 111] = self.send(self.anyone("planner"), "drive", fast, cites=[relays[step % 111]])
            motion = self.send(robot, "motion", fast, cites=relays)
            self.send(sensor, "contact", {"zone": "A"}, cites=[motion])
            self.time += DEFAULT_GRACE
            self.log.seal()


def record(path, size):
    if not path.exists():
        print(f"recording {size:,} entries", file=sys.stderr)
        draft = path.with_suffix(".part")
        site = Warehouse(draft)
        site.traffic(size - 2 * PRODUCERS)
        site.incident()
        site.log.close()
        Path(f"{draft}.trust").rename(f"{path}.trust")
        draft.rename(path)
    return path


def command(program, *arguments):
    start = time.perf_counter()
    result = subprocess.run([Path(sys.executable).with_name(program), *arguments], capture_output=True, check=True)
    return time.perf_counter() - start, result.stdout


def measure(label, path, runs, unit):
    certificate, audits, checks = path.with_suffix(".json"), [], []
    for _ in range(runs):
        audits.append(command("audita", "audit", path, "--out", certificate)[0])
        seconds, output = command("audita-check", certificate, "--trust", f"{path}.trust", "--json")
        checks.append(seconds)
    verdict = json.loads(output)
    if verdict["status"] != "explained" or not verdict["tight"]:
        sys.exit(f"{label}: the verdict is not exact")
    first, last = verdict["log"]["range"]
    audit, check = median(audits) / unit, median(checks) / unit
    size = certificate.stat().st_size / 1e6
    print(f"| {label} | {last - first + 1:,} | {audit:.3f} U | {check:.3f} U | {audit + check:.3f} U | {size:.2f} MB |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep", metavar="DIR", type=Path, help="keep the large records here, and reuse them")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        large = {size: record(folder / f"{size}.record", size) for size in (100_000, 1_000_000)}
        small = Path(scratch, "small.record")
        registry = WAREHOUSE / "warehouse.duty"
        command("audita", "import", WAREHOUSE / "preemption.jsonl", "--registry", registry, "--out", small)
        from unit import measure_unit

        unit = measure_unit()
        print(f"U = {unit:.2f} s\n\n| Incident | Entries in range | Audit | Check | Both | Certificate |")
        print("| --- | --- | --- | --- | --- | --- |")
        measure("`preemption.jsonl`", small, 7, unit)
        for size, path in large.items():
            measure(f"1,000 producers, record of {size:,}", path, 3, unit)


if __name__ == "__main__":
    main()
