"""How the time to evaluate duties grows with the length of a log.

    python bench/duties.py [--messages 100000] [--only NAME] [--doubt 0.01]

Each of the sixteen duties of the catalogue is timed alone, and each example registry whole, on a generated log and on
one ten times as long. Exits 1 if any takes more than twelve times as long. The logs repeat a cycle of work that is
mostly lawful, since a lawful log gives a search no early end. With few keys the cycles reuse three zones, tags, tasks
or questions; with many, each has its own. Signatures are not checked: that cost is the same for every entry.
The cycle collector is paused while the clock runs.
"""

import argparse
import gc
import random
import statistics
import sys
import time
from fractions import Fraction
from pathlib import Path

from audita_check.budget import evaluation_budget
from audita_check.certificates.check import adopt
from audita_check.duties.breaches import Span, cases, holders
from audita_check.duties.timing import Timing
from audita_check.errors import Rejected
from audita_check.registry.declarations import read_registry
from audita_dsl import compile_registry
from audita_dsl.evaluation.memory_log import Sketch

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
TARGET = 12
STEPS_PER_MESSAGE = 3000
"""A duty that needs more than this is far from linear, and is stopped."""
TICK = 100_000_000


class Log:
    def __init__(self, core, principals, doubt):
        """A share `doubt` of the messages is never acknowledged, and as many are acknowledged late.

        A duty with nothing in doubt is read once and not twice. So the first of each kind is late, in a short log too.
        """
        self.sketch, self.time = Sketch(read_registry(core), principals, latency=TICK // 2), 0
        self.random, self.doubt, self.kinds = random.Random(1), doubt, set()

    def say(self, author, kind, recipients=(), cites=(), **fields):
        self.time += TICK
        message = self.sketch.send(self.time, author, kind, fields, recipients, cites)
        for name in recipients:
            fate = self.random.random() if self.doubt else 1
            if self.doubt and (name, kind) not in self.kinds:
                self.kinds.add((name, kind))
                fate = 0
            self.time += TICK * (fate < self.doubt)
            if not self.doubt <= fate < 2 * self.doubt:
                self.sketch.receive(self.time, name, message)
        return message

    def slip(self):
        return self.random.random() < 0.02


def robots(log, key):
    if log.random.random() < 0.2:
        log.say("desk", "estop", ["amr"], robot=log.random.choice(["amr", key]))
        log.say("desk", "reset", ["amr"], robot=key if log.slip() else "amr")
        log.say("desk", "start", ["amr"], robot="amr")
    log.say("desk", "mode", ["amr"], manual=log.slip())
    log.say("amr", "grant", station=key if log.slip() else "desk")
    log.say("scanner", "scan", ["amr"], clear=False)
    if not log.slip():
        log.say("amr", "stopped")
    log.say("scanner", "scan", ["amr"], clear=True)
    log.time += 0 if log.slip() else 20 * TICK
    log.say("amr", "resume")
    log.say("scanner", "position", ["amr"], zone="dock" if log.slip() else key)
    log.say("amr", "motion", cites=[log.say("desk", "command", ["amr"])], speed=Fraction(1))
    log.say("amr", "handback", station="desk")
    if log.random.random() < 0.8:
        log.say("amr", "heartbeat", ["desk"])


def lockout(log, key):
    machine, isolators = log.random.choice([("press", ["mains", "air"]), ("lathe", ["lathe mains"])])
    log.say("ana", "shutdown", machine=machine)
    log.say("ana", "isolation", machine=machine)
    isolators = isolators[log.slip() :]
    for isolator in isolators:
        log.say("ana", "lock", ["desk"], machine=machine, isolator=isolator, tag=f"{key} {isolator}")
    for kind in ("bleed", "verification", "service")[log.slip() :]:
        log.say("ana", kind, machine=machine)
    if log.slip():
        log.say("desk", "restart", machine=machine)
    for isolator in isolators:
        log.say("ben" if log.slip() else "ana", "unlock", ["desk"], machine=machine, tag=f"{key} {isolator}")
    log.say("desk", "restart", machine=machine)


def agents(log, key):
    approval = log.say("boss", "approval", ["bot"], tool="drop_table", arguments=key)
    log.say("bot", "call", cites=[] if log.slip() else [approval], tool="drop_table", arguments=key)
    log.say("box", "inbox", ["bot"], text=key)
    log.say("bot", "mail", to=("ops@example.com", f"{key}@example.{'org' if log.slip() else 'com'}"))
    log.say("bot", "purchase", task=key, cost=Fraction(6 if log.slip() else 0), retry=log.slip())
    for solver, value in (("a", "42"), ("b", "42"), ("c", "41")):
        log.say(solver, "answer", ["judge"], question=key, value=value)
    log.say("judge", "verdict", question=key, value="41" if log.slip() else "42")


def warehouse(log, key):
    order = log.say("dispatch", "order", ["route"], zone=key, limit=Fraction(1))
    occupied = log.random.random() < 0.3
    log.say("scanner", "presence", ["route", "desk"], zone=key, occupied=occupied)
    if occupied and not log.slip():
        log.say("desk", "halt", ["amr"], zone=key)
        log.say("amr", "stopped", zone=key)
    speed = Fraction(2 if log.slip() else "0.3")
    log.say(
        "amr",
        "motion",
        cites=[log.say("route", "drive", ["amr"], [order], zone=key, speed=speed)],
        zone=key,
        speed=speed,
    )


def cell(log, key):
    log.say("scanner", "entry", ["desk"], cell=key)
    if not log.slip():
        log.say("desk", "halt", ["arm"], cell=key)
    if log.slip():
        log.say("arm", "motion", cell=key)
    log.say("desk", "release", ["arm"], cell=key)
    log.say("arm", "motion", cites=[log.say("clock", "start", ["arm"], cell=key)], cell=key)


WORKLOADS = {
    "catalogue/robots": (robots, "amr:robot desk:station scanner:sensor"),
    "catalogue/lockout": (lockout, "ana:worker ben:worker desk:operator"),
    "catalogue/agents": (agents, "bot:agent boss:approver box:mailbox a:solver b:solver c:solver judge:aggregator"),
    "warehouse/warehouse": (warehouse, "dispatch:dispatcher route:planner desk:supervisor amr:robot scanner:sensor"),
    "cell/cell": (cell, "clock:scheduler desk:supervisor arm:robot scanner:sensor"),
}


def subjects(workload):
    """The registry, and the parts of it that are timed."""
    core = compile_registry((EXAMPLES / f"{workload}.duty").read_text(encoding="utf-8"))
    if not workload.startswith("catalogue"):
        return core, {f"{core['name']} (all duties)": core}
    return core, {name: {**core, "duties": {name: duty}} for name, duty in core["duties"].items()}


def generate(workload, core, messages, many, doubt=0, pause=0):
    """`pause` is the seconds between cycles."""
    cycle, cast = WORKLOADS[workload]
    log, number = Log(core, {name: [role] for name, role in (pair.split(":") for pair in cast.split())}, doubt), 0
    while len(log.sketch.evidence.messages) < messages:
        cycle(log, f"k{number if many else number % 3}")
        log.time += pause * 10 * TICK
        number += 1
    log.sketch.wait_until(log.time + TICK)
    return log.sketch.evidence


def evaluate(evidence, core):
    """CPU seconds, the evaluator's own count of steps, and the number of breaches."""
    adopt(evidence, core)
    budget, messages = evaluation_budget(), list(evidence.messages.values())
    budget.left = allowed = STEPS_PER_MESSAGE * len(messages)
    gc.disable()
    try:
        started = time.process_time()
        found = cases(holders(Timing(evidence), budget), Span(0, evidence.times[evidence.last], messages))
        return time.process_time() - started, allowed - budget.left, sum(case.breached is True for case in found)
    finally:
        gc.enable()


def compare(short, long, core):
    """The short log is run ten times, around the long one, so that a busy machine slows both alike."""
    before = [evaluate(short, core) for _ in range(5)]
    seconds, steps, breaches = evaluate(long, core)
    mean = statistics.mean(run[0] for run in [*before, *(evaluate(short, core) for _ in range(5))])
    return seconds / mean, mean, seconds, steps / before[0][1], breaches


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--messages", type=int, default=100_000, help="the length of the longer log")
    parser.add_argument("--rounds", type=int, default=3, help="the median of this many ratios counts")
    parser.add_argument("--only", default="", help="time only the duties whose names contain this")
    parser.add_argument("--doubt", type=float, default=0, help="the share of receipts that are late, and that are lost")
    arguments = parser.parse_args()
    print(f"{'duty':24}{'keys':>5}{'short s':>9}{'long s':>9}{'ratio':>7}{'steps':>7}{'breaches':>9}")
    worst = 0.0
    for workload in WORKLOADS:
        core, parts = subjects(workload)
        parts = {name: part for name, part in parts.items() if arguments.only in name}
        for many in (False, True) if parts else ():
            logs = [generate(workload, core, arguments.messages // share, many, arguments.doubt) for share in (10, 1)]
            for name, part in parts.items():
                print(f"{name:24}{'many' if many else 'few':>5}", end="")
                try:
                    runs = sorted(compare(*logs, part) for _ in range(arguments.rounds))
                except Rejected:
                    print(f"  stopped at {STEPS_PER_MESSAGE} steps a message", flush=True)
                    worst = float("inf")
                    continue
                ratio, short, long, steps, breaches = runs[len(runs) // 2]
                worst = max(worst, ratio)
                print(f"{short:9.3f}{long:9.3f}{ratio:7.1f}{steps:7.1f}{breaches:9}", flush=True)
    print(f"worst ratio {worst:.1f}; the target is at most {TARGET}")
    return int(worst > TARGET)


if __name__ == "__main__":
    sys.exit(main())
