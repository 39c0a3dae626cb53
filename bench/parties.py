"""What a party's word costs: an acknowledgement with the recorder away, and a day of an idle fleet's heartbeats.

    python bench/parties.py

A real `Client` acknowledges messages while a real `audita serve` is frozen, so that connections are accepted and never
answered, and then while it is dead, so that they are refused. Each call is timed beside a bare write and sync of as
many bytes. The recorder then returns, and must get every receipt.

The idle day runs on a supplied clock. The recorder is asked whether to seal every 5 s, as `audita serve` asks it. A
heartbeat takes the place of its author's last, so each agent offers only a few, spread over the day.
"""

import argparse
import os
import signal
import statistics
import sys
import tempfile
import time
from pathlib import Path

from audita_cert import Agent, Journal, Operator, PrivateKey, Recorder, Sent
from audita_cert.common.durable import sync
from audita_cert.server.sealer import QUIET_INTERVALS
from audita_check.encoding import SECOND, b64
from audita_dsl import compile_registry

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tests.engine.server.rig import REGISTRY, Rig

TARGET_MS, TARGET_MB = 5, 1
DAY, SEAL_EVERY = 86_400, 5
RECEIPT_BYTES = 800


def acknowledgements(robot, count, probe):
    """Milliseconds for each call by the wall clock, the same of CPU time, and those of the bare write."""
    for _ in range(count):
        message = Sent(b64(os.urandom(32)), "drive", "planner")
        start, cpu = time.perf_counter(), time.thread_time()
        robot.acknowledge(message)
        middle, cpu = time.perf_counter(), time.thread_time() - cpu
        probe.write(bytes(RECEIPT_BYTES))
        sync(probe.fileno())
        yield (middle - start) * 1000, cpu * 1000, (time.perf_counter() - middle) * 1000
        time.sleep(0.01)


def with_the_recorder_away(folder, count):
    with Rig(folder) as rig, (folder / "probe").open("wb", buffering=0) as probe:
        rig.start()
        rig.join("planner", "planner").close()
        robot = rig.join("robot", "robot")
        print(f"{'an acknowledgement, in ms':26}  median    p99    CPU  bare write: median    p99")
        for label, sent in (("recorder never answers", signal.SIGSTOP), ("recorder refuses", signal.SIGKILL)):
            rig.server.process.send_signal(sent)
            wall, cpu, bare = zip(*acknowledgements(robot, count, probe), strict=True)
            print(
                f"{label:26}  {statistics.median(wall):6.2f} {p99(wall):6.2f} {statistics.mean(cpu):6.2f}"
                f"  {statistics.median(bare):18.2f} {p99(bare):6.2f}"
            )
        rig.server.kill()
        rig.restart()
        robot.flush()
        recorded = 0
        for first in range(0, rig.reader.size(), 500):
            recorded += sum('"type":"receipt"' in row.entry for row in rig.reader.entries(first, first + 500))
        print(f"target: {TARGET_MS} ms. {recorded} of {2 * count} receipts were recorded once the recorder was back")


def p99(values):
    return statistics.quantiles(values, n=100)[-1]


def idle_day(folder, count, beats):
    now, path, operator_key = time.time_ns(), folder / "idle.record", PrivateKey()

    def clock():
        return now

    def size():
        with log.inspect() as (store, _):
            return store.size(), path.stat().st_size

    with Recorder.create(path, "bench", PrivateKey(), operator_key, clock=clock) as log:
        operator, agents = Operator(log, operator_key, clock=clock), []
        revision = operator.revise(compile_registry(REGISTRY, "live.duty"))
        with log.batch():
            for number in range(count):
                operator.enroll(name := f"robot-{number}", "robot", (key := PrivateKey()).public)
                agents.append(agent := Agent(log, name, key, clock=clock, journal=Journal()))
                agent.accept(revision)
                agent.beats = False  # Like a client, it offers its heartbeats, and the recorder does not ask.

        def beat():
            refusals = log.offer_all([agent.sign_heartbeat() for agent in agents])
            for refusal in filter(None, refusals):
                raise refusal

        def added(label, since):
            entries, stored = (after - before for after, before in zip(size(), since, strict=True))
            print(f"{label}: {entries} entries, {stored / 1e6:.2f} MB")

        log.seal()
        start = size()
        beat()
        added(f"the latest heartbeats of {count} agents, once", start)
        start = size()
        for second in range(0, DAY, SEAL_EVERY):
            now += SEAL_EVERY * SECOND
            if second % (DAY // beats) < SEAL_EVERY:
                beat()
            if log.needs_seal(QUIET_INTERVALS * SEAL_EVERY * SECOND):
                log.seal()
        added(f"an idle day (target: {TARGET_MB} MB)", start)
        start = size()
        beat()
        agents[0].send("contact", {"zone": "A"})
        now += SECOND
        beat()
        added("one report, with the heartbeats around it", start)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--receipts", type=int, default=500, help="for each way of being away (default: 500)")
    parser.add_argument("--agents", type=int, default=1000)
    parser.add_argument("--beats", type=int, default=12, help="heartbeats of each agent in the day (default: 12)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        with_the_recorder_away(Path(folder), arguments.receipts)
        idle_day(Path(folder), arguments.agents, arguments.beats)


if __name__ == "__main__":
    main()
