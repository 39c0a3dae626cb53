"""No party can crowd another out of a recorder. No test here reads a clock: each compares the order of answers."""

import json
import mmap
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest

from audita_cert import Refused
from audita_cert.client.limits import DEFAULT_WAITING, MAX_BODY_BYTES, MAX_HELD_BYTES, MAX_VALUES
from audita_cert.record.storage.open import open_storage
from audita_cert.server import group_commit
from audita_cert.server.offers import MOST_OF_PARTY
from audita_cert.server.shares import FairQueue, Share
from audita_cert.server.signature_pool import COFACTORED, _check
from audita_check.encoding import unb64
from audita_check.record.entries import read_entry, signed_bytes
from audita_check.record.notes import verifies
from tests.engine.server.rig import DRIVE, PATIENCE
from tests.engine.server.test_running import until
from tests.engine.server.test_server import bearer


def waiting(live):
    return live.server.metrics()["audita_waiting_requests"]


def refused(live):
    return sum(count for name, count in live.server.metrics().items() if 'status="429"' in name)


@pytest.fixture
def idle(live):
    """Opens requests that state a length and send nothing. It returns once each is held or refused."""

    def start(key, length, count=1):
        before = waiting(live) + refused(live)
        head = f"POST /v1/append HTTP/1.1\r\nHost: x\r\nAuthorization: {bearer(key)['Authorization']}\r\n"
        for _ in range(count):
            line = lines.enter_context(socket.create_connection(("127.0.0.1", live.server.port), PATIENCE))
            line.sendall(f"{head}Content-Length: {length}\r\n\r\n".encode())
        until(lambda: waiting(live) + refused(live) >= before + count)

    with ExitStack() as lines:
        yield start
    until(lambda: waiting(live) == 0)


@pytest.fixture
def quiet(join):
    """A party that sends no heartbeats, which would be counted among the requests."""

    def start():
        (party := join("planner")).beats = False
        return party

    return start


def status_of_append(live, party, **fields):
    """With no retry."""
    [own] = party.sign_message("drive", DRIVE | fields).submissions
    return live.server.request("/v1/append", json.dumps({"statements": [own]}).encode(), bearer(party.key))[0]


def test_idle_requests_take_only_their_partys_share_whatever_keys_it_makes(live, quiet, idle):
    hog, other = quiet(), quiet()
    idle(hog.key, MAX_BODY_BYTES, 8)
    hog.hand_over(live.key(f"{hog.name}-next"))
    idle(hog.key, MAX_BODY_BYTES, 8)
    assert waiting(live) == 1
    idle(hog.key, 10, DEFAULT_WAITING // 4)
    assert waiting(live) < DEFAULT_WAITING / 4
    assert (status_of_append(live, hog), status_of_append(live, other, zone="A" * 2**20)) == (429, 200)


def test_parties_that_fill_the_memory_together_leave_room_for_a_stop(live, quiet, idle):
    other, hogs = quiet(), [f"hog-{number}" for number in range(MAX_HELD_BYTES // MAX_BODY_BYTES)]
    for name in hogs:
        live.operator.enroll(name, "planner", live.key(name).public)
    for name in hogs:
        idle(live.key(name), MAX_BODY_BYTES)
    assert (status_of_append(live, other, zone="A" * 2**17), status_of_append(live, other)) == (429, 200)


def test_a_request_of_too_many_values_is_refused_before_it_is_parsed(live, quiet):
    party, many = quiet(), MAX_VALUES + 1
    pins = json.dumps({"pins": dict.fromkeys(map(str, range(many // 3)), "")})
    # The first three are no JSON, which a parser would have said.
    bodies = [b"[]," * many, b'"",' * 3 * many, b'"\\\\",' * many, json.dumps({"statements": [[pins, "", 0, 0]] * 4})]
    for body in bodies:
        data = body if isinstance(body, bytes) else body.encode()
        status, text, _ = live.server.request("/v1/append", data, bearer(party.key))
        assert (status, f"more than {MAX_VALUES} values" in text) == (413, True), data[:40]
    table = '\\",[{' * 90_000
    party.send("drive", DRIVE | {"zone": table}, pins={"table": table})  # Each is one value.


@pytest.mark.system
@pytest.mark.skipif(sys.platform != "linux", reason="it reads the recorder's memory from /proc")
def test_refused_requests_do_not_pile_up_in_memory(live, quiet):
    def megabytes():
        return int(Path(f"/proc/{live.server.process.pid}/statm").read_text().split()[1]) * mmap.PAGESIZE / 10**6

    party, body = quiet(), json.dumps({"statements": [["x", "y", "z" * 8 * 10**6, None]]}).encode()
    before = megabytes()
    assert {live.server.request("/v1/append", body, bearer(party.key))[0] for _ in range(30)} == {422}
    assert megabytes() < before + 200  # All of them would take 480.


def test_a_party_with_a_long_queue_does_not_go_first(live, quiet):
    hog, other = quiet(), quiet()
    backlog = [hog.sign_message("drive", DRIVE).submissions for _ in range(12)]
    hog.send("drive", DRIVE)  # This records the backlog, so what follows are repeats.
    late = hog.sign_message("drive", DRIVE).submissions, other.sign_message("drive", DRIVE).submissions
    with ThreadPoolExecutor(14) as threads:
        with open_storage(live.location, writable=True) as store, store.transaction():  # The disk stalls.
            answers = []
            for party, submissions in [*((hog, each) for each in backlog), (hog, late[0]), (other, late[1])]:
                answers.append(threads.submit(party.log.append, *submissions))
                until(lambda: waiting(live) == len(answers))
        [hogs], [others] = (answer.result() for answer in answers[-2:])
    assert others.position < hogs.position
    assert read_entry(live.reader.entries(others.position)[0].entry) == others


def test_a_party_has_only_a_few_heartbeats_in_hand(live, quiet):
    hog, other = quiet(), quiet()

    def offer(party):
        body = json.dumps(dict(zip(("statement", "signature"), party.sign_heartbeat(), strict=False))).encode()
        return live.server.request("/v1/heartbeat", body, bearer(party.key))[0]

    before = refused(live)
    with ThreadPoolExecutor(3 * MOST_OF_PARTY + 1) as threads:
        with open_storage(live.location, writable=True) as store, store.transaction():
            hogs = [threads.submit(offer, hog) for _ in range(3 * MOST_OF_PARTY)]
            until(lambda: refused(live) >= before + MOST_OF_PARTY)  # One write is stalled, and the next is full.
            others = threads.submit(offer, other)
        assert (others.result(), {each.result() for each in hogs}) == (200, {200, 429})


def test_a_request_that_takes_too_long_is_refused_whole(world, monkeypatch):
    agent = world["planner-a"]
    batch = [agent.sign_message("drive", DRIVE).submissions[0] for _ in range(3)]
    monkeypatch.setattr(group_commit, "REQUEST_SECONDS", -1)
    with pytest.raises(Refused, match="takes the recorder more than"):
        world.log.append_verified(group_commit._in_time(batch), {})
    singly = [world.log.append_verified(group_commit._in_time([each]), {}) for each in batch]
    assert [placed.resent for placed in singly] == [0, 0, 0]


def test_time_is_shared_by_what_it_cost_and_is_not_saved_up():
    queue, (slow, quick, late) = FairQueue(), (Share(1) for _ in range(3))
    costs = {slow: 4, quick: 1, late: 1}

    def serve(count):
        served = []
        for _ in range(count):
            share, item = queue.take()
            queue.charge(share, costs[share])
            served.append(item)
        return served

    for _ in range(100):
        queue.put(slow, "slow")
        queue.put(quick, "quick")
    assert serve(50).count("slow") == 10
    for _ in range(100):
        queue.put(late, "late")
    assert 4 <= serve(10).count("late") <= 5


def test_the_server_and_the_checker_refuse_a_signature_that_is_off_by_a_small_point(live, quiet):
    key, signature, statement = COFACTORED
    assert (verifies(key, unb64(signature), signed_bytes(statement)), _check([COFACTORED])) == (False, b"\0")
    party = quiet()
    run = [party.sign_message("drive", DRIVE).submissions[0] for _ in range(3)]
    with pytest.raises(Refused, match="not signed by the key"):  # The last of a run does not stand in for the rest.
        party.log.append(run[0], run[1]._replace(signature=signature), run[2])
