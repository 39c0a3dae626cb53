"""A fleet that keeps its duties has no breach, whatever the network, the clocks and the tap do to its traffic.

The world here knows only what each party did. Each seed is heard by a tap, and saved as mosquitto_sub would save it.
"""

import json
import os
import random

import pytest

from audita_cert import audit
from audita_cert.adapters.mqtt.tap import Tap
from audita_cert.importers.mapped.merge import import_sources
from audita_cert.mapping.reading import read_mapping
from audita_cert.mapping.scribe import SourceTime
from audita_check import check
from tests import fleet

SEEDS = range(int(os.environ["AUDITA_CASES"])) if "AUDITA_CASES" in os.environ else (0, 6, 17)
"""In the last two, the robot is out of range when it is told to pause."""
MAPPING = read_mapping(fleet.MAPPING)


def dutiful_traffic(rng):
    """Each message that reaches the broker, with when it does. The robot stops 1.9 s after the pause reaches it."""
    told = rng.uniform(1, 2)
    pause = told + rng.uniform(0, 0.95)
    resume = pause + rng.choice([rng.uniform(0.5, 4), 99])
    deaf = rng.choice([(0, 0), (pause - rng.random(), pause + rng.uniform(0.3, 9))])
    obeys = not deaf[0] < pause < deaf[1]
    messages = [(0.2, "amr-1", "order", fleet.order("o1")), (7, None, "contact", {"robot": "amr-1"})]
    messages += [
        (at, "amr-1", "instantActions", fleet.actions(it)) for at, it in [(pause, "startPause"), (resume, "stopPause")]
    ]
    messages += [(0.1, None, "presence", {"zone": "hall", "occupied": False})]
    messages += [(told + repeat, None, "presence", {"zone": "hall", "occupied": True}) for repeat in range(5)]
    for at in (0.3 + tick * 0.4 for tick in range(24)):
        stopped = obeys and pause + 1.5 < at < resume
        messages.append((at, "amr-1", "state", fleet.state("o1", not stopped, stopped)))
    skew, headers, heard = rng.choice([0, 0, -0.3, 0.3, 3600]), fleet.Headers(), []
    for at, robot, name, body in sorted((each for each in messages if each[0] < 10), key=lambda each: each[0]):
        topic, payload = headers(fleet.START + at + skew * (name == "state"), robot, name, body)
        if name != "state" or not (deaf[0] < at < deaf[1] or rng.random() < 0.1):
            heard.append((fleet.START + at, topic, payload))
    if deaf[1]:
        will = headers(fleet.START, "amr-1", "connection", {"connectionState": "CONNECTIONBROKEN"})
        heard.append((fleet.START + min(deaf[1], 9.9) - 0.01, *will))
    begins = fleet.START + rng.uniform(0, 4) * (not deaf[1])
    return sorted((each for each in heard if each[0] >= begins), key=lambda each: each[0])


def breaches(verdict):
    assert verdict["principals"].keys() == {"master", "amr-1", "gate", "recording"}
    return [duty for each in verdict["principals"].values() for duty in each["breaches"]]


@pytest.mark.parametrize("seed", SEEDS)
def test_live(build, seed):
    rng, clock = random.Random(seed), SourceTime(fleet.START * 10**9)
    site = build(fleet.REGISTRY.read_text(), clock=clock)
    tap, stall = Tap(site.log, site.key, MAPPING, site.revision, clock, since=clock()), fleet.START + rng.uniform(0, 9)
    for at, topic, payload in dutiful_traffic(rng):
        if not stall < at < stall + 2:
            tap.caught_up(int((at - 0.01) * 1e9))
        tap.hear(topic, json.dumps(payload).encode(), int((stall + 2 if stall < at < stall + 2 else at) * 1e9))
    tap.caught_up((fleet.START + 12) * 10**9)
    tap.close()
    assert breaches(site.verdict()) == []


@pytest.mark.parametrize("seed", SEEDS)
def test_saved(tmp_path, build, seed):
    (saved := tmp_path / "saved").write_text(
        "".join(fleet.saved(*each) for each in dutiful_traffic(random.Random(seed)))
    )
    core = build(fleet.REGISTRY.read_text()).log.revision().registry.core
    made = import_sources([saved], MAPPING, core, out := tmp_path / "out", lambda _: None)
    assert breaches(check(json.dumps(audit(out)).encode(), made.trust)) == []
