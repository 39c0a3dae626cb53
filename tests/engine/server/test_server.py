"""The recorder's routes, in each kind of storage."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from audita_cert import Operator, PrivateKey, Refused
from audita_cert.client.credentials import make_credential
from audita_cert.client.limits import MAX_BODY_BYTES, MAX_STATEMENTS
from audita_cert.record.signing.protocol import Submission
from audita_cert.record.verify.run import verify_record
from audita_check.encoding import b64
from audita_check.record.entries import read_entry
from tests.engine.record.forger import altered
from tests.engine.server.rig import DRIVE, ORIGIN

READS = ["checkpoint", "entries?first=0&stop=9", "consistency?old=1&size=2", "inclusion?position=0&size=2"]


def bearer(key, origin=ORIGIN, late=0):
    return {"Authorization": f"Bearer {make_credential(origin, key, time.time() - late)}"}


def size(live):
    return live.server.health()["entries"]


def test_what_is_acknowledged_is_stored_and_verifies(live, join):
    planner, robot = join("planner"), join("robot")
    drive = planner.send("drive", DRIVE, to=robot.name, name="first")
    robot.send("motion", DRIVE, cites=[drive])
    *_, message, receipt, motion = (read_entry(row.entry) for row in live.reader.entries(0))
    assert (message.chain, receipt.link, motion.chain) == ("drive", message.position, "motion")
    live.reader.seal()
    assert verify_record(live.location, live.trust).intact


def test_producers_cannot_read_and_readers_cannot_write(live, join):
    planner, other = join("planner"), join("robot")
    for route in READS:
        assert live.server.request(f"/v1/{route}", None, bearer(live.key("reader")))[0] == 200
        for key in (planner.key, live.key("operator"), PrivateKey()):
            assert live.server.request(f"/v1/{route}", None, bearer(key))[0] == 403
    for forbidden in (planner.log.seal, lambda: planner.log.standing(other.name), lambda: planner.log.standing(None)):
        with pytest.raises(Refused, match=r"may not read|belongs to"):
            forbidden()
    with pytest.raises(Refused, match="not enrolled"):
        live.reader.append(*planner.sign_message("drive", DRIVE).submissions)


def test_a_credential_must_be_current_and_for_this_log(live):
    key = live.key("reader")
    forged = bearer(PrivateKey())["Authorization"].partition(".")[2]
    for headers in (
        *({}, {"Authorization": "Bearer"}, {"Authorization": "Bearer a.b.c"}, {"Authorization": "Bearer \xff..."}),
        {"Authorization": f"Bearer {b64(key.public)}.{forged}"},
        *(bearer(key, origin="another.example"), bearer(key, late=400), bearer(key, late=-400)),
    ):
        assert live.server.request("/v1/checkpoint", None, headers)[0] == 401, headers


def test_readers_change_without_a_restart(live):
    listed, guest = live.readers_file.read_text(), live.log("guest")
    live.readers_file.write_text(f"{listed}\n# for a week\n{b64(guest.key.public)}\n")
    assert guest.entries(0, 1)
    for text in (f"{listed}junk\n{b64(guest.key.public)}\n", listed):
        live.readers_file.write_text(text)
        with pytest.raises(Refused, match="may not read"):
            guest.entries(0, 1)


def test_governance_needs_the_operators_key(live, join):
    planner = join("planner")
    own = live.operator.sign("enrol", principal="friend", roles=["planner"], key=b64(PrivateKey().public))
    with pytest.raises(Refused, match='not signed by the key of "the operator"'):
        planner.log.append(altered(own, planner.key))


def test_rotation_and_revocation(live, join):
    planner = join("planner")
    planner.send("drive", DRIVE)
    live.operator.rotate(planner.name, live.key("rotated").public)
    with pytest.raises(Refused, match="rotated or revoked"):
        planner.send("drive", DRIVE)
    renewed = live.agent(planner.name, "rotated")
    renewed.send("drive", DRIVE)
    live.operator.revoke(planner.name)
    with pytest.raises(Refused, match="rotated or revoked"):
        renewed.send("drive", DRIVE)


def test_a_custodian_signs_for_a_principal_without_a_key(live):
    live.operator.enroll("tapped", "robot", None)
    tapped = live.agent("tapped", "operator")
    tapped.accept(live.revision)
    assert tapped.send("motion", DRIVE).author == "tapped"


def test_a_retry_gets_the_same_entries_and_adds_none(live, join):
    planner, operator = join("planner"), Operator(live.log("operator"), live.key("operator"))
    enrolment = operator.sign("enrol", principal="again", roles=["robot"], key=b64(live.key("again").public))
    enrolled = operator.log.append(enrolment)
    robot = live.agent("again")
    drive = planner.sign_message("drive", DRIVE)
    batch = robot.sign_accept(live.revision) + drive.submissions
    batch += robot.sign_message("motion", DRIVE, cites=[drive.message]).submissions
    entries = robot.log.append(*batch)
    planner.send("drive", DRIVE)
    before = size(live)
    assert robot.log.append(enrolment, *batch) == enrolled + entries
    assert size(live) == before
    longer = robot.log.append(*batch, *robot.sign_message("motion", DRIVE).submissions)
    assert (longer[:-1], longer[-1].position) == (entries, before)
    with pytest.raises(Refused, match="another signature"):
        robot.log.append(drive.submissions[0]._replace(signature=b64(bytes(64))))


@pytest.mark.parametrize("count", [3, 40], ids=["checked in line", "checked by helpers"])
def test_one_bad_signature_refuses_the_whole_request(live, join, count):
    planner, other = join("planner"), join("planner")
    batch = [planner.sign_message("drive", DRIVE).submissions[0] for _ in range(count)]
    before = size(live)
    for bad in (altered(batch[-1], other.key), batch[-1]._replace(signature=batch[0].signature)):
        with pytest.raises(Refused, match="not signed by the key"):
            planner.log.append(*batch[:-1], bad)
    assert size(live) == before
    assert [entry.position for entry in planner.log.append(*batch)] == list(range(before, before + count))


def test_a_key_that_an_earlier_statement_of_the_request_replaced_no_longer_signs(live, join):
    planner = join("planner")
    batch = [planner.sign_message("drive", DRIVE).submissions[0] for _ in range(40)]
    with pytest.raises(Refused, match="not signed by the key"):
        planner.log.append(live.operator.sign("rotate", principal=planner.name, key=b64(PrivateKey().public)), *batch)
    planner.log.append(*batch)


def test_requests_share_commits_and_a_refusal_spoils_no_other(live, join):
    planners = [join("planner") for _ in range(6)]
    before = live.server.metrics()

    def work(planner):
        for number in range(6):
            taken = planner.sign_message("drive", DRIVE, name=f"{planner.name}/{number}").submissions[0]
            planner.log.append(taken)
            batch = [altered(taken, planner.key, seq=100), altered(taken, planner.key, seq=101, name=None)]
            with pytest.raises(Refused, match="already holds a message named"):
                planner.log.append(*reversed(batch))

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(work, planners))
    added = {name: value - before.get(name, 0) for name, value in live.server.metrics().items()}
    assert added["audita_appended_total"] == added["audita_entries"] == added["audita_append_seconds_count"] == 36
    assert added['audita_responses_total{route="/v1/append",status="422"}'] == 36
    assert added["audita_commits_total"] < 72
    live.reader.seal()
    assert verify_record(live.location, live.trust).intact


def test_malformed_requests_get_a_reason_and_change_nothing(live, join):
    planner = join("planner")
    good, before = planner.sign_message("drive", DRIVE).submissions[0], size(live)
    junk = [None, 1, "x", [], {}, [[]], {"zone": [], "speed": []}, {"zone": [1, "A"], "speed": [None, "1"]}, {"": ""}]
    items = [
        [*good[:place], value, *good[place + 1 : 4]]
        for place in range(3)
        for value in junk
        if (place, value) != (2, None)
    ]
    items += [[*good[:3], value] for value in (1, "x", [[]], {"": ""}, {"a": 1})]
    items += [[*good[:4], value] for value in junk]
    bodies = [b"", b"\xff", b"[" * 10**5, b'{"statements":[]}', b'{"statements":1.5}', b'{"statements":["\\ud800"]}']
    for body in bodies + [json.dumps({"statements": [item]}).encode() for item in (*junk, *items)]:
        status, text, _ = live.server.request("/v1/append", body, bearer(planner.key))
        assert (status in (400, 422), json.loads(text).keys()) == (True, {"error", "help"}), body[:300]
    offers = [{"statement": value, "signature": ""} for value in junk] + [
        dict(zip(good._fields, good[:2], strict=False))
    ]
    for body in bodies + [json.dumps(offer).encode() for offer in offers]:
        assert live.server.request("/v1/heartbeat", body, bearer(planner.key))[0] in (400, 413, 422), body[:300]
    for route in ("entries", "entries?first=-1&stop=2", "consistency?old=0&size=1", "inclusion?position=0&size=999999"):
        assert live.server.request(f"/v1/{route}", None, bearer(live.key("reader")))[0] == 400
    for route in ("standing?principal=%00", "acknowledged?principal=a&id=%00"):
        assert live.server.request(f"/v1/{route}", None, bearer(live.key("operator")))[0] == 400
    assert live.reader.entries(2**63 - 1, 2**63 - 1) == live.reader.entries(5, 2) == []
    assert (live.server.request("/v1/nothing")[0], live.server.request("/v1/append")[0]) == (404, 405)
    assert size(live) == before


def test_the_limits_on_size(live, join):
    planner = join("planner")
    with pytest.raises(Refused, match=f"1 to {MAX_STATEMENTS} statements"):
        planner.log.append(*[Submission("", "")] * (MAX_STATEMENTS + 1))
    with pytest.raises(Refused, match="larger than"):
        planner.send("drive", DRIVE | {"zone": "A" * MAX_BODY_BYTES})
    headers = bearer(planner.key) | {"Content-Length": str(MAX_BODY_BYTES + 1)}
    assert live.server.request("/v1/append", b"", headers)[0] == 413
    first = size(live)
    for _ in range(3):
        planner.send("drive", DRIVE | {"zone": "\0" + "A" * 2**21})
    assert len(live.reader.entries(first)) == 2
