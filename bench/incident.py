"""Times `audita audit` and `audita-check` on a small incident and on a large one, as multiples of U.

    python bench/incident.py [--entries N] [--runs N] [--keep DIR]

The large incident has 1,000 producers in a window of 50,000 entries. It is recorded at the end of a longer log,
with each party's own key. Recording takes a minute, so `--keep` reuses the record.
"""

import argparse
import gc
import hashlib
import json
import random
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path
from statistics import median

from commands import cpu_of, cpu_unit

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


def parse_and_hash(certificate):
    """The least that any checker does: read the file, hash each entry, and parse its statement. In CPU seconds."""
    gc.disable()
    start = time.process_time()
    for entry in json.loads(certificate.read_bytes())["evidence"]["entries"]:
        hashlib.sha256(entry.encode()).digest()
        json.loads(entry.split(" ", 8)[8])
    gc.enable()
    return time.process_time() - start


def measure(label, path, runs, unit, *flags):
    certificate, audits, checks, floors = path.with_suffix(".json"), [], [], []
    for _ in range(runs):
        audits.append(cpu_of("audita", "audit", path, "--out", certificate, *flags)[0])
        seconds, output = cpu_of("audita-check", certificate, "--trust", f"{path}.trust", "--json")
        checks.append(seconds)
        floors.append(parse_and_hash(certificate))
    verdict = json.loads(output)
    if verdict["status"] != "explained" or not verdict["tight"]:
        sys.exit(f"{label}: the verdict is not exact")
    entries = len(json.loads(certificate.read_bytes())["evidence"]["entries"])
    audit, check, size = median(audits) / unit, median(checks) / unit, certificate.stat().st_size / 1e6
    print(f"| {label} | {entries:,} | {audit:.3f} | {check:.3f} | {audit + check:.3f} | {size:.2f} |", flush=True)
    return median(checks) / median(floors)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--entries", metavar="N", type=int, default=100_000, help="the size of the large record")
    parser.add_argument("--runs", metavar="N", type=int, default=3, help="how often the large incident is timed")
    parser.add_argument("--keep", metavar="DIR", type=Path, help="keep the large record here, and reuse it")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        large, small = record(folder / f"{arguments.entries}.record", arguments.entries), Path(scratch, "small.record")
        registry = WAREHOUSE / "warehouse.duty"
        cpu_of("audita", "import", WAREHOUSE / "preemption.jsonl", "--registry", registry, "--out", small)
        unit = cpu_unit()
        print(f"U = {unit:.2f} s\n")
        print("| Incident | Entries carried | `audit`, U | `audita-check`, U | Both, U | Certificate, MB |")
        print("| --- | ---: | ---: | ---: | ---: | ---: |")
        measure("`preemption.jsonl`", small, 7, unit)
        ratio = measure("large, with `--examine-all`", large, arguments.runs, unit, "--examine-all")
        print(f"\nChecking the large one takes {ratio:.1f} times as long as parsing and hashing it. The target is 5.")


if __name__ == "__main__":
    main()
