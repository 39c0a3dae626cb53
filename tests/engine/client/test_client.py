"""The client fails closed, whatever the network or the recorder does."""

import asyncio
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from audita_cert import InputError, PrivateKey, Record, Refused
from audita_cert.client.client import AsyncClient
from audita_cert.client.remote_log import Unavailable
from audita_cert.record.signing.acknowledgements import sign_acknowledgement
from audita_cert.record.signing.secret import Secret
from audita_cert.record.verify.run import verify_record
from audita_check.encoding import canonical
from audita_check.record.entries import read_entry, statement_id
from audita_dsl import compile_registry
from tests.engine.server.rig import DRIVE, ORIGIN, PATIENCE, REGISTRY


@pytest.fixture
def relay(live):
    """Passes requests to the recorder. `relay.edit(path, answer)` changes an answer, or drops it by returning None."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers["Content-Length"])) if self.command == "POST" else None
            status, text, _ = live.server.request(self.path, body, {"Authorization": self.headers["Authorization"]})
            if (answer := server.edit(self.path, json.loads(text))) is not None:
                self.send_response(status)
                self.send_header("Content-Length", len(data := json.dumps(answer).encode()))
                self.end_headers()
                self.wfile.write(data)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.edit = f"http://127.0.0.1:{server.server_port}", lambda path, answer: answer
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def statements(live, author):
    every = (json.loads(read_entry(row.entry).statement) for row in live.reader.entries(0))
    return [each for each in every if each.get("author") == author and "kind" in each]


def test_a_lost_answer_is_retried_and_recorded_once(live, join, relay):
    planner, losses = join("planner", server=relay), [None, None]
    relay.edit = lambda path, answer: losses.pop() if losses and "append" in path else answer
    planner.send("drive", DRIVE)
    assert (losses, len(statements(live, planner.name))) == ([], 1)


def test_without_an_acknowledgement_it_raises_and_later_carries_on(live, join, relay):
    planner = join("planner", server=relay)
    relay.edit, planner.log.timeout = lambda path, answer: None, 0.3
    with pytest.raises(Unavailable, match="does not answer"):
        planner.send("drive", DRIVE)
    relay.edit, planner.log.timeout = lambda path, answer: answer, PATIENCE
    live.reader.seal()
    planner.send("drive", DRIVE)
    assert [(each["seq"], each["attempts"]) for each in statements(live, planner.name)] == [(1, []), (2, [1])]


def test_it_takes_no_acknowledgement_but_the_recorders_for_these_entries(live, join, relay, tmp_path):
    planner, earlier = join("planner", server=relay, acknowledgements=tmp_path / "kept"), []
    relay.edit = lambda path, answer: earlier.append(answer) or answer if "append" in path else answer
    planner.send("drive", DRIVE)
    kept = (tmp_path / "kept").read_bytes()

    def impostor(answer):
        entry = live.reader.entries(int(answer["entries"][0].split()[1]))[0].entry
        return answer | {"acknowledgement": sign_acknowledgement(ORIGIN, [entry], PrivateKey())}

    for lie in (
        impostor,
        lambda answer: earlier[0],
        lambda answer: answer | {"acknowledgement": live.reader.seal()},
        lambda answer: answer | {"entries": []},
        lambda answer: [],
    ):
        relay.edit = lambda path, answer, lie=lie: lie(answer) if "append" in path else answer
        with pytest.raises(Unavailable, match="cannot be trusted"):
            planner.send("drive", DRIVE)
    assert (tmp_path / "kept").read_bytes() == kept
    assert len(planner.journal.read().acknowledgements) == 2


def test_it_believes_no_registry_that_the_operator_did_not_sign(join, relay):
    planner = join("planner", server=relay)
    relay.edit = lambda path, answer: json.loads(json.dumps(answer).replace("at most 1", "at most 9"))
    with pytest.raises(Unavailable, match="not signed by the key"):
        planner.log.revision()


def test_kept_acknowledgements_show_a_lost_or_rewritten_entry(live, join, tmp_path, audita):
    kept, old = tmp_path / "kept", tmp_path / "old.record"
    planner = join("planner", acknowledgements=kept)
    live.reader.seal()
    assert audita("fetch", live.location, "--out", old, "--trust", live.trust_file)[0] == 0
    with kept.open("a") as file:
        file.write('\n"audita acknowledgement 1\\nte')  # A crash cut this one short.
    live.client(planner.name, acknowledgements=kept).send("drive", DRIVE)
    status, out, _ = audita("verify", live.location, "--acknowledgements", kept)
    assert (status, "2 acknowledged entries are there" in out) == (0, True)
    status, out, _ = audita("verify", old, "--acknowledgements", kept)
    assert (status, "the recorder acknowledged it" in out) == (1, True)
    kept.write_text(json.dumps(sign_acknowledgement(ORIGIN, ["audita-entry/1 1 other"], live.key("recorder"))))
    status, out, _ = audita("verify", old, "--acknowledgements", kept)
    assert (status, "the log was rewritten" in out) == (1, True)
    kept.write_text("")
    assert [audita("verify", old, "--acknowledgements", wrong)[0] for wrong in (kept, live.trust_file)] == [2, 2]
    with pytest.raises(InputError, match="holds something else"):
        live.client(planner.name, acknowledgements=old)


def test_a_secret_never_leaves_the_client(live, join):
    planner, own = join("planner", secret="login.token"), Secret("hunter3")
    first = live.server.health()["entries"]
    for token in ("hunter2", "hunter2", own):
        planner.send("login", {"user": "ada", "token": token})
    rows = live.reader.entries(first)
    tokens = [json.loads(row.opening)["token"][1] for row in rows]
    assert ("hunter" in repr((rows, own)), len(set(tokens))) == (False, 3)
    assert Secret("hunter3", own.salt).recorded == tokens[2] != Secret("hunter2", own.salt).recorded
    with pytest.raises(InputError, match="is not text"):
        planner.send("drive", DRIVE | {"speed": Secret("1")})
    with pytest.raises(InputError, match="a rule reads"):
        join("robot").send("motion", DRIVE | {"zone": Secret("A")})
    with pytest.raises(InputError, match="no field of the registry"):
        live.client(planner.name, secret="login.tokn")


def test_an_annotation_is_labelled_and_outside_the_evidence(live, join, audita):
    join("planner").send("drive", DRIVE, name="mused", annotations={"reasoning": "all is well\x1b[2J"})
    live.reader.seal()
    with Record(live.location) as record:
        position = record.find("mused")
        assert record.annotations(position) == {"reasoning": "all is well\x1b[2J"}
        assert "all is well" not in json.dumps(record.excerpt(0, record.size - 1))
    out = audita("log", live.location, "--from", position)[1]
    assert '[unsigned annotation "reasoning", not evidence: "all is well\\x1b[2J"]' in out
    assert audita("shred", live.location, "mused")[0] == 0
    assert live.reader.entries(position)[0][1:] == (None, None, True)


def test_a_correction_cites_what_it_corrects(live, join):
    planner = join("planner")
    old = planner.send("drive", DRIVE)
    planner.correct(old, DRIVE | {"zone": "B"})
    _, new = statements(live, planner.name)
    assert (new["kind"], new["cites"], new["pins"]["@corrects"]) == ("drive", [old.id], old.id)
    with pytest.raises(InputError, match="did not write"):
        join("planner").correct(old, DRIVE)


def test_the_async_client(live, join):
    names = [join(role).name for role in ("planner", "robot")]
    clients = [
        AsyncClient(live.server.url, name, live.key(name), live.trust_file, accept=live.revision, timeout=PATIENCE)
        for name in names
    ]

    async def main():
        async with clients[0] as planner, clients[1] as robot:
            drives = await asyncio.gather(*(planner.send("drive", DRIVE, name=f"async-{n}") for n in range(5)))
            await robot.acknowledge(drives[0])
            motion = await robot.send("motion", DRIVE, cites=drives)
            with pytest.raises(Refused):
                await robot.send("drive", DRIVE)
            return await robot.correct(motion, DRIVE)

    last = asyncio.run(main())
    assert [each["name"] for each in statements(live, names[0])] == [f"async-{n}" for n in range(5)]
    assert [each["type"] for each in statements(live, names[1])] == ["receipt"] * 5 + ["message"] * 2
    assert statement_id(canonical(statements(live, names[1])[-1])) == last.id


def test_it_signs_for_a_new_revision_only_once_its_owner_accepts_it(live, join, relay):
    planner, old = join("planner", server=relay), live.revision
    live.revision = live.operator.revise(compile_registry(REGISTRY.replace("at most 1", "up to 1"), "live.duty"))
    for _ in range(2):
        with pytest.raises(Refused, match="superseded"):
            planner.send("drive", DRIVE)
    with pytest.raises(InputError, match="not in force"):
        join("planner", accept=old)

    offered = next(row.entry for row in reversed(live.reader.entries(0)) if '"type":"registry"' in row.entry)
    relay.edit = lambda path, answer: answer | {"accepted": offered, "unused": 99} if "standing" in path else answer
    planner.resync()
    with pytest.raises(InputError, match="has not accepted"):
        planner.send("drive", DRIVE)
    relay.edit = lambda path, answer: answer
    planner.accept(live.revision)
    planner.send("drive", DRIVE)
    assert [each["registry"] for each in statements(live, planner.name)] == [old, old, live.revision]
    live.reader.seal()
    assert not verify_record(live.location, live.trust).findings["suspect"]
