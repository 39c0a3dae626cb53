"""How the cost of appending, excerpting and verifying changes as a record grows.

    python bench/record.py --entries 1000000

One process signs and records, in durable batches. Times are CPU times, so that other work on the machine matters less.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from audita_cert import Agent, Operator, PrivateKey, Record, Recorder
from audita_cert.record.verify.run import verify_record
from audita_check.encoding import SECOND
from audita_check.record.notes import verifies
from audita_dsl import compile_registry

REGISTRY = """registry bench
roles planner, robot
message drive by planner { zone: text, speed: m/s }
message motion by robot { zone: text, speed: m/s }
"""
BATCH = 333
"""Rounds of three entries: a command, its receipt, and a message that cites it."""
WINDOW = 1000


def timed(action, repeats=1):
    start = time.process_time()
    for _ in range(repeats):
        action()
    return (time.process_time() - start) / repeats


def excerpt(path):
    with Record(path) as record:
        last = record.size - 1
        first = record.last_before(record.entry(last).time - WINDOW // 3 * SECOND)
        record.excerpt(first, last, since={"drive": record.entry(first).time - 10 * SECOND})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100_000)
    goal = parser.parse_args().entries
    key, operator_key, now = PrivateKey(), PrivateKey(), [time.time_ns()]
    signature = key.sign(message := bytes(400))

    def clock():
        return now[0]

    def batch():
        with log.batch():
            for _ in range(BATCH):
                now[0] += SECOND
                drive = agents["planner"].send("drive", {"zone": "A", "speed": 1}, to="robot")
                agents["robot"].send("motion", {"zone": "A", "speed": 1}, cites=[drive])
            log.seal()

    with tempfile.TemporaryDirectory() as folder:
        path, agents = Path(folder) / "bench.record", {}
        with Recorder.create(path, "bench", key, operator_key, clock=clock) as log:
            operator = Operator(log, operator_key, clock=clock)
            revision = operator.revise(compile_registry(REGISTRY, "bench.duty"))
            for name in ("planner", "robot"):
                operator.enroll(name, name, (own := PrivateKey()).public)
                agents[name] = Agent(log, name, own, clock=clock)
                agents[name].accept(revision)
            print("  entries  append us  in signature checks  excerpt ms  bytes each  peak MB")
            size, mark = 0, min(10_000, goal)
            while size < goal:
                append = timed(batch, 5) / (3 * BATCH + 1)
                if (size := size + 5 * (3 * BATCH + 1)) >= mark:
                    bare = timed(lambda: verifies(key.public, signature, message), 2000)
                    print(
                        f"{size:9}  {append * 1e6:9.0f}  {append / bare:19.1f}"
                        f"  {timed(lambda: excerpt(path), 5) * 1e3:10.0f}  {path.stat().st_size / size:10.0f}"
                        f"  {peak():7}",
                        flush=True,
                    )
                    mark = min(mark * 10, goal)
        reports = []
        each = timed(lambda: reports.append(verify_record(path))) / size
        print(f"verify: intact={reports[0].intact}, {each * 1e6:.0f} us an entry, {each / bare:.1f} signature checks")
        print(f"peak memory: {peak()} MB")


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


if __name__ == "__main__":
    main()
