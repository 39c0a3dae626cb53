"""A client with a real recorder that comes and goes."""

import asyncio
import json
import shutil
import subprocess
import sys

import pytest

from audita_cert import AsyncClient, Client, Journal, PrivateKey, Unavailable
from audita_check.record.entries import read_entry
from tests.engine.record.signing.link import recorded
from tests.engine.server.rig import DRIVE, PATIENCE, Rig
from tests.engine.server.test_running import until
from tests.engine.server.test_server import bearer


@pytest.fixture
def rig(tmp_path):
    with Rig(tmp_path) as rig:
        yield rig.start("--seal-every", 3600)


def test_it_signs_and_starts_with_the_recorder_away(rig, tmp_path):
    drive, robot = rig.join("planner", "planner").send("drive", DRIVE), rig.join("robot", "robot", timeout=0.2)
    rig.server.kill()
    robot.acknowledge(drive)
    with pytest.raises(Unavailable):
        robot.send("motion", DRIVE)
    robot.close()
    with pytest.raises(Unavailable):
        rig.client("robot", timeout=0.2, journal=Journal())
    copied = rig.client("robot", timeout=0.2, journal=shutil.copy(robot.journal.path, tmp_path / "backup"))
    assert "@hole" in json.loads(copied.sign_heartbeat().statement)["latest"]
    copied.log.close()
    rig.client("robot", timeout=0.2).send("motion", DRIVE, cites=[drive], wait=False)
    rig.restart()
    until(lambda: len(recorded(rig.reader, "robot", "message")) == 2)
    own = [each for each in recorded(rig.reader, "robot") if each["type"] != "heartbeat"]
    assert [(each["seq"], each["attempts"]) for each in own] == [(0, []), (1, []), (2, []), (3, [2])]
    assert len({each["journal"] for each in own}) == 1


def test_an_idle_client_beats_and_only_a_report_shows_it(live, join):
    planner, robot = join("planner"), join("robot")
    offers = 'audita_responses_total{route="/v1/heartbeat",status="200"}'
    until(lambda: len(planner.journal.read().statements) > 1 and live.server.metrics().get(offers))
    assert recorded(live.reader, planner.name, "heartbeat") == []
    robot.send("contact", {"zone": "A"})
    [report] = recorded(live.reader, robot.name, "message")
    until(lambda: any(each["clock"] > report["clock"] for each in recorded(live.reader, planner.name, "heartbeat")))
    planner.close()
    assert recorded(live.reader, planner.name)[-1]["closed"]


def test_the_default_journal_is_private_and_outlasts_the_program(live, join, state_folder):
    drive, name = join("planner").send("drive", DRIVE), "brief"
    live.operator.enroll(name, "robot", live.key(name).public)
    arguments = live.server.url, name, str(live.folder / f"{name}.key"), str(live.trust_file)
    program = f"from audita_cert import *; Client(*{arguments}, accept={live.revision!r}).acknowledge({drive!r})"
    subprocess.run([sys.executable, "-c", program], check=True)
    assert len(recorded(live.reader, name, "receipt")) == 1
    with Client(*arguments, accept=live.revision, timeout=PATIENCE) as robot:
        robot.send("motion", DRIVE, cites=[drive])
    assert [each["seq"] for each in recorded(live.reader, name)] == [0, 1, 2, 3]
    assert (robot.journal.path.is_relative_to(state_folder), robot.journal.path.parent.stat().st_mode & 0o077) == (
        True,
        0,
    )
    notes = robot.journal.read().acknowledgements
    assert {entry.position for each in notes for entry in each.entries} == {
        read_entry(row.entry).position for row in live.reader.entries(0) if '"author":"brief"' in row.entry
    }


def test_a_client_goes_on_under_the_key_that_it_handed_over_to(live, join):
    planner, new = join("planner"), PrivateKey()
    planner.hand_over(new)
    planner.send("drive", DRIVE)
    assert [each["type"] for each in recorded(live.reader, planner.name) if each["type"] != "heartbeat"] == [
        "accept",
        "handover",
        "message",
    ]


def test_a_stalled_async_send_holds_up_no_receipt_and_is_an_attempt_if_cancelled(rig):
    drive = rig.join("planner", "planner").send("drive", DRIVE)
    rig.operator.enroll("robot", "robot", rig.key("robot").public)

    async def main():
        async with AsyncClient(rig.server.url, "robot", rig.key("robot"), rig.trust, accept=rig.revision) as robot:
            rig.server.kill()
            stalled = asyncio.create_task(robot.send("motion", DRIVE))
            await asyncio.sleep(0)
            await robot.acknowledge(drive)
            assert stalled.cancel()
            await asyncio.wait([stalled])
            await robot.send("motion", DRIVE, wait=False)
            rig.restart()

    asyncio.run(main())
    assert [each["attempts"] for each in recorded(rig.reader, "robot", "message")] == [[], [1]]


def test_a_client_that_names_no_format_gets_entries_that_audita_0_1_0_reads(live):
    operator = bearer(live.key("operator"))
    enrolment = live.operator.sign("enrol", principal="by-old-client", roles=["robot"], key=None)
    appended = live.server.request("/v1/append", json.dumps({"statements": [enrolment[:4]]}).encode(), operator)
    revision = live.server.request("/v1/revision", None, operator)
    texts = json.loads(appended[1])["entries"][0], json.loads(revision[1])["revision"]
    assert {text.split()[0] for text in texts} == {"audita-entry/1"}
