"""Heartbeats enter the log around a report, and at no other time."""

import json

import pytest

from audita_cert import Recorder, Refused
from audita_cert.record.write.heartbeats import BURST
from audita_check.encoding import SECOND
from tests.engine.record.forger import START, Editor, World, altered
from tests.engine.record.signing.link import HALT, linked, recorded, word


@pytest.fixture
def world(location):
    world = World(location)
    yield world
    world.log.close()


def beats(world, name):
    return [(int(each["clock"]) - START) / SECOND for each in recorded(world.log, name, "heartbeat")]


def pass_time(world, seconds, *agents):
    for _ in range(seconds):
        world.clock.advance(1)
        for agent in agents:
            agent.heartbeat()


def report(world):
    world["scanner"].send("contact", HALT)


def test_the_latest_before_a_report_and_the_first_after_it(world):
    near, gone = linked(world, "near"), linked(world, "gone")
    pass_time(world, 3, near, gone)
    gone.log.up = False
    pass_time(world, 2, near, gone)
    world.log.seal()
    assert beats(world, "near") == beats(world, "supervisor") == []
    world.clock.advance(0.5)
    report(world)
    pass_time(world, 20, near, gone)
    gone.log.up = True
    late = linked(world, "late")
    pass_time(world, 3, near, gone, late)
    world.log.seal()
    assert [beats(world, name) for name in ("near", "gone", "late")] == [[5, 6.5], [3, 26.5], []]
    assert beats(world, "supervisor") == [5.5, 28.5]


def test_another_recorder_process_records_what_this_one_kept(world):
    near = linked(world)
    pass_time(world, 2, near)
    with Recorder(world.path, world.recorder_key, clock=world.clock) as other:
        other.append(*world["scanner"].sign_message("contact", HALT).submissions)
    pass_time(world, 2, near)
    assert beats(world, "remote") == [2, 3]


def test_a_flood_of_reports_is_rationed_and_the_last_is_served(world):
    near = linked(world)
    with world.log.batch():
        for _ in range(200):
            world.clock.advance(0.05)
            report(world)
            near.heartbeat()
    pass_time(world, 6, near)
    assert len(beats(world, "remote")) <= 2 * (BURST + 3)
    assert 10 < beats(world, "remote")[-1] <= 15


def test_closing_is_recorded_and_ends_the_heartbeats(world):
    world.clock.advance(1)
    world["supervisor"].close()
    world["supervisor"].close()
    world.clock.advance(1)
    report(world)
    assert [each["closed"] for each in recorded(world.log, "supervisor", "heartbeat")] == [True]
    world["supervisor"].send("halt", HALT)
    assert word(world, "supervisor").gaps("halt", trusting_recorder=False) == []


def test_a_revocation_does_not_strike_out_the_latest(world):
    pass_time(world, 2, linked(world))
    world.operator.revoke("remote")
    report(world)
    assert (beats(world, "remote"), word(world, "remote").end.type) == ([2], "heartbeat")


def test_only_a_partys_own_heartbeat_is_kept(world):
    agent = linked(world)
    heartbeat = agent.sign_heartbeat()
    for wrong in (
        altered(heartbeat, world["scanner"].key),
        altered(heartbeat, agent.key, clock=str(START + 11 * SECOND)),
        *agent.sign_message("halt", HALT).submissions,
    ):
        with pytest.raises(Refused):
            world.log.offer(wrong)
    report(world)
    assert beats(world, "remote") == []


def test_one_that_was_edited_in_the_file_is_not_recorded(tmp_path):
    world = World(tmp_path / "r")
    pass_time(world, 1, agent := linked(world))
    forged = json.loads(agent.sign_heartbeat().statement) | {"closed": True}
    Editor(world.path).sql("UPDATE heartbeats SET statement = ?", json.dumps(forged, separators=(",", ":")))
    report(world)
    assert word(world, "remote").end.type == "accept"


def test_a_seal_is_due_for_news_for_a_grace_and_after_long_quiet(world):
    def seals(seconds):
        times = []
        for second in range(5, seconds + 1, 5):
            world.clock.advance(5)
            if world.log.needs_seal(300 * SECOND):
                world.log.seal()
                times.append(second)
        return times

    assert seals(400) == [5, 305]
    report(world)
    assert seals(100) == [5, 10, 15]
