"""Durable, verified appends over HTTP, against one core's bare Ed25519 verification in the same run.

    python bench/recorder.py --entries 1000000

A real `audita serve` takes batches from four clients, which check every acknowledgement. Each round is a command, its
receipt, and a message that cites it. Statements are signed before each tenth of the run, as agents on other machines
would sign them. "CPU" is the CPU time of all the recorder's processes against the bare check's, which other work
disturbs less than the wall clock. It leaves out waiting for the disk. This needs Linux's /proc.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from unit import bare_check

from audita_cert import Journal

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tests.engine.server.rig import DRIVE, Rig

CLIENTS = 4
STAGES = 10
SINGLES = 500
TARGET = 0.8
PAPER_BYTES = 393


class Line:
    """A planner and its robot, which share a connection."""

    def __init__(self, rig, number):
        self.planner = rig.join(f"planner-{number}", "planner", journal=Journal())
        self.log = self.planner.log
        self.robot = rig.join(f"robot-{number}", "robot", journal=Journal())
        self.log.attend(self.robot)  # So that its journal hears what this connection delivers.

    def sign(self, rounds):
        batch = []
        for _ in range(rounds):
            drive = self.planner.sign_message("drive", DRIVE, to=self.robot.name)
            batch += drive.submissions + self.robot.sign_message("motion", DRIVE, cites=[drive.message]).submissions
        return batch

    def send(self, batches):
        return [seconds(self.log.append, *batch) for batch in batches]


def seconds(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def usage(server):
    """CPU seconds so far and megabytes in memory, of the recorder and of the processes that check signatures for it."""
    ticks = pages = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            if server.process.pid in (int(path.parent.name), int(fields[1])):
                ticks, pages = ticks + int(fields[11]) + int(fields[12]), pages + int(fields[21])
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") // 2**20


def p99(latencies):
    return sorted(latencies)[-(-99 * len(latencies) // 100) - 1] * 1000


def stage(rig, lines, batches, rounds):
    """Entries, wall seconds, the recorder's CPU seconds, the bare check's two times, and each batch's latency."""
    signed = [[line.sign(rounds) for _ in range(batches)] for line in lines]
    before, used = bare_check(), usage(rig.server)[0]
    start = time.perf_counter()
    with ThreadPoolExecutor(len(lines)) as threads:
        latencies = [each for sent in threads.map(Line.send, lines, signed) for each in sent]
    wall, cpu = time.perf_counter() - start, usage(rig.server)[0] - used
    checks = map(statistics.mean, zip(before, bare_check(), strict=True))
    return len(lines) * batches * rounds * 3, wall, cpu, *checks, latencies


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--entries", type=int, default=100_000)
    parser.add_argument("--batch", type=int, default=500, help="statements in a request (default: 500)")
    parser.add_argument("--database", metavar="URL", help="an empty PostgreSQL database, in place of a file")
    arguments = parser.parse_args()
    rounds = max(arguments.batch // 3, 1)
    batches = -(-arguments.entries // (STAGES * CLIENTS * rounds * 3))
    with tempfile.TemporaryDirectory() as folder, Rig(folder, location=arguments.database) as rig:
        rig.start()
        lines, stages, size = [Line(rig, number) for number in range(CLIENTS)], [], 0
        print("  entries  per second  of bare (wall)  CPU us each  bare us  of bare (CPU)  p99 ms  memory MB")
        for _ in range(STAGES):
            stages.append(stage(rig, lines, batches, rounds))
            count, wall, cpu, bare_wall, bare_cpu, latencies = stages[-1]
            size += count
            print(
                f"{size:9}  {count / wall:10.0f}  {bare_wall * count / wall:14.0%}  {cpu / count * 1e6:11.0f}"
                f"  {bare_cpu * 1e6:7.0f}  {bare_cpu * count / cpu:13.0%}  {p99(latencies):6.0f}"
                f"  {usage(rig.server)[1]:9}",
                flush=True,
            )
        _, wall, cpu, bare_wall, bare_cpu, latencies = zip(*stages, strict=True)
        by_wall, by_cpu = (statistics.mean(b) * size / sum(t) for b, t in ((bare_wall, wall), (bare_cpu, cpu)))
        print(f"in all: {size / sum(wall):.0f} a second; {by_wall:.0%} of bare by the wall clock, {by_cpu:.0%} by CPU")
        print(
            f"target: {TARGET:.0%}. p99 of a batch of {rounds * 3}: {p99([x for xs in latencies for x in xs]):.0f} ms"
        )
        rows = rig.reader.entries(size - 900, size)
        sizes = [len(row.entry) + len(row.opening) for row in rows if row.opening]
        print(f"bytes: {statistics.mean(sizes):.0f} for a message and its fields (the paper: {PAPER_BYTES})", end="")
        stored = None if arguments.database else Path(rig.location).stat().st_size / size
        print(f"; {stored:.0f} on disk for each entry, with the tree and indexes" if stored else "")
        singles = [seconds(lines[0].planner.send, "drive", DRIVE) for _ in range(SINGLES)]
        print(f"one message at a time: median {statistics.median(singles) * 1000:.1f} ms, p99 {p99(singles):.1f} ms")


if __name__ == "__main__":
    main()
