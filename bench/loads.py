"""Event files for the benchmarks: a busy fleet, and one robot with a long history.

    python bench/loads.py fleet 100 OUT --seconds 300
    python bench/loads.py history 20000 OUT

Each writes OUT.jsonl and OUT.duty, which `audita import OUT.jsonl --registry OUT.duty` reads.
"""

import argparse
import json
import random
from datetime import UTC, datetime, timedelta
from operator import itemgetter
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
START = datetime(2026, 3, 2, tzinfo=UTC)
SECOND = 1000
"""Times are in milliseconds from `START`."""
DAY = 86_400 * SECOND


class Load:
    """A registry, and what its principals said, which may be added in any order."""

    def __init__(self, registry, roles):
        self.registry, self.roles, self.events = registry, roles, []

    def send(self, time, id, author, kind, fields=None, to=(), cites=()):
        event = {"id": id, "from": author, "kind": kind, "fields": fields or {}, "to": list(to), "cites": list(cites)}
        self.events.append((time, event))

    def acknowledge(self, time, id, reader):
        self.events.append((time, {"receipt": id, "by": reader}))

    def write(self, stem):
        """Returns the paths of the event file and of the registry."""
        events, registry = Path(f"{stem}.jsonl"), Path(f"{stem}.duty")
        registry.write_text(self.registry)
        with events.open("w") as file:
            for name, role in self.roles.items():
                print(json.dumps({"principal": name, "role": role}), file=file)
            for time, event in sorted(self.events, key=itemgetter(0)):
                print(json.dumps(event | {"time": (START + timedelta(milliseconds=time)).isoformat()}), file=file)
        return events, registry


def fleet(robots, seconds=30, per_zone=2, seed=1):
    """Robots report their motion at 10 Hz. One is sent too fast into a zone, and the supervisor does not halt it."""
    chance = random.Random(seed)
    planners = [f"planner-{number}" for number in range(max(1, robots // 5))]
    roles = {"dispatch": "dispatcher", "supervisor": "supervisor", "scanner": "sensor"}
    roles |= dict.fromkeys(planners, "planner") | {f"amr-{number}": "robot" for number in range(robots)}
    registry = (EXAMPLES / "warehouse/warehouse.duty").read_text().replace("window 60 s", f"window {seconds} s")
    load = Load(registry, roles)
    for zone in range(-(-robots // per_zone)):
        load.send(0, f"order-{zone}", "dispatch", "order", {"zone": f"Z{zone}", "limit": 1.0}, planners)
    for number in range(robots):
        zone, robot, planner = number // per_zone, f"amr-{number}", planners[number % len(planners)]
        phase = chance.randrange(1, 80)
        for second in range(seconds):
            too_fast = number == 0 and second >= seconds - 2
            fields = {"zone": f"Z{zone}", "speed": 1.8 if too_fast else round(chance.uniform(0.5, 1.0), 2)}
            time, drive = second * SECOND + phase, f"drive-{number}-{second}"
            load.send(time, drive, planner, "drive", fields, [robot], [f"order-{zone}"])
            for tick in range(10):
                load.send(
                    time + 10 + 100 * tick, f"motion-{number}-{second}-{tick}", robot, "motion", fields, (), [drive]
                )
    end = seconds * SECOND
    load.send(end - 1500, "person", "scanner", "presence", {"zone": "Z0", "occupied": True}, ["supervisor"])
    load.acknowledge(end - 1480, "person", "supervisor")
    load.send(end, "contact", "scanner", "contact", {"zone": "Z0"}, cites=[f"motion-0-{seconds - 1}-9"])
    return load


def history(scans, seed=1):
    """A day of clear scans under the `robots` starter. Then the robot moves for 10 s, and fails to stop."""
    chance = random.Random(seed)
    load = Load(
        (EXAMPLES / "catalogue/robots.duty").read_text(), {"amr": "robot", "desk": "station", "lidar": "sensor"}
    )

    def deliver(time, id, author, kind, fields, reader):
        load.send(time, id, author, kind, fields, [reader])
        load.acknowledge(time + chance.randint(1, 5), id, reader)

    deliver(0, "mode", "desk", "mode", {"manual": False}, "amr")
    deliver(10, "grant", "amr", "grant", {"station": "desk"}, "desk")
    for number in range(scans):
        deliver(100 + number * (DAY - 120 * SECOND) // scans, f"scan-{number}", "lidar", "scan", {"clear": True}, "amr")
    for second in range(-90, 11, 5):
        deliver(DAY + second * SECOND, f"beat{second}", "amr", "heartbeat", {}, "desk")
    load.send(DAY, "resume", "amr", "resume")
    for tick in range(100):
        time, command = DAY + 10 + 100 * tick, f"go-{tick // 10}"
        if tick % 10 == 0:
            deliver(time, f"at-{tick}", "lidar", "position", {"zone": "hall"}, "amr")
            deliver(time, command, "desk", "command", {}, "amr")
        load.send(time + 10, f"motion-{tick}", "amr", "motion", {"speed": 1.0}, cites=[command])
    deliver(DAY + 9 * SECOND, "person", "lidar", "scan", {"clear": False}, "amr")
    load.send(DAY + 10_100, "contact", "lidar", "contact", cites=["motion-99"])
    return load


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("load", choices=["fleet", "history"])
    parser.add_argument("size", type=int, help="robots in the fleet, or scans in the history")
    parser.add_argument("out")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=30, help="the length of a fleet's log, and of its harm's window")
    parser.add_argument("--per-zone", type=int, default=2, help="robots in each of a fleet's zones")
    given = parser.parse_args()
    if given.load == "fleet":
        fleet(given.size, given.seconds, given.per_zone, given.seed).write(given.out)
    else:
        history(given.size, given.seed).write(given.out)


if __name__ == "__main__":
    main()
