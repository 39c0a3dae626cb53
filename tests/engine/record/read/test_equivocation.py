import json
from copy import copy as clone

import pytest

from audita_cert import Agent, Operator, PrivateKey, Record, Refused
from audita_cert.record.copies.merge import merge
from audita_cert.record.read.equivocation import author_proof, fork_between
from audita_cert.record.signing.keys import sign_checkpoint
from audita_cert.record.verify.run import verify_record
from audita_check.certificates.equivocation import check_equivocation
from audita_check.encoding import b64
from audita_check.errors import Rejected
from audita_check.output.text import verdict_lines
from audita_check.output.verdict_json import verdict_json
from audita_check.record.notes import SIGNER, NoteKey
from audita_check.record.trust import Trust
from tests.engine.record.forger import altered
from tests.support import run

HEADER = {"format": "audita-certificate/1", "kind": "equivocation"}


def halt(agent, zone):
    return agent.sign_message("halt", {"zone": zone}).submissions[0]


def seal_both(world, other, here, there):
    """The recorder puts one submission in each of two copies. Returns their positions."""
    ends = []
    for path, submission in ((world.path, here), (other, there)):
        ends.append(world.forger(path).append(submission).position)
        world.forger(path).seal()
    return ends


def accusation(world, other, ends):
    with Record(world.path) as one, Record(other) as two:
        sides = [record.excerpt(end, end) for record, end in zip((one, two), ends, strict=True)]
    return HEADER | {"party": "author", "evidence": sides}


def rejected(certificate, trust):
    with pytest.raises(Rejected) as fault:
        check_equivocation(certificate, trust)
    return fault.value.rule


@pytest.mark.parametrize("extra", [0, 1, 9])
def test_a_fork_is_proved_and_nothing_is_merged(world, sent, copy, audita, tmp_path, extra):
    other, twin = copy(), clone(world["supervisor"])
    seal_both(world, other, halt(world["supervisor"], "A"), halt(twin, "B"))
    for _ in range(extra):
        world.forger(other).seal()
    before = world.path.read_bytes()
    status, out, _ = audita("merge", world.path, other, "--json")
    assert (status, world.path.read_bytes()) == (1, before)
    world.log.write_trust(trust := tmp_path / "trust")
    recorder, author = (run("audita-check", path, "--trust", trust, "--json") for path in json.loads(out)["proofs"])
    assert (recorder.returncode, json.loads(recorder.stdout)["sizes"]) == (0, [26, 26 + extra])
    assert (author.returncode, json.loads(author.stdout)["author"]) == (0, "supervisor")
    assert audita("merge", world.path, other, "--json")[1] == out
    assert len(merge(other, world.path).proofs) == 2


def test_verify_proves_a_fork_against_a_checkpoint_that_the_reader_holds(world, sent, copy, audita, tmp_path):
    (held := tmp_path / "held").write_bytes(world.forger(copy()).seal().encode())
    world["supervisor"].send("halt", {"zone": "A"})
    world.log.seal()
    (proof := tmp_path / "proof.json").write_text("precious")
    status, out, _ = audita("verify", world.path, "--checkpoint", held, "--proof", proof)
    assert (status, "the log forked" in out, proof.read_text()) == (1, True, "precious")
    result = check_equivocation(json.loads((tmp_path / "proof-2.json").read_bytes()), world.trust)
    assert "checkpoints of 25 and of 26 entries" in "\n".join(verdict_lines(verdict_json(result)))


def test_no_pair_of_an_honest_recorders_checkpoints_accuses_it(world):
    notes = [world.log.seal() for _ in range(6)]
    with Record(world.path) as record:
        for note in notes:
            prefix, proof = record.sealed.tree.consistency(int(note.split("\n")[1]))
            true = HEADER | {"party": "recorder", "checkpoints": [note, notes[-1]], "prefix": b64(prefix)}
            true["proof"] = [b64(hash) for hash in proof]
            assert rejected(true, world.trust) == "Q3"
            for wrong in ({"prefix": b64(bytes(32))}, {"proof": [], "prefix": notes[-1].split("\n")[2]}):
                assert rejected(true | wrong, world.trust) in ("T7", "Q3")
            assert rejected(true | {"checkpoints": [notes[-1], note]}, world.trust) in ("T7", "Q3")


@pytest.mark.parametrize("case", ["stranger", "replaced key", "other log"])
def test_a_checkpoint_by_another_key_or_of_another_log_accuses_nobody(world, sent, case):
    key, origin = PrivateKey(), "other" if case == "other log" else world.log.origin
    extra = () if case == "stranger" else (NoteKey(origin, SIGNER, key.public),)
    trust = Trust((*world.trust.recorders, *extra), world.trust.operators)
    with Record(world.path) as record:
        false = record.sealed.checkpoint._replace(size=5, root=bytes(32))
        note = sign_checkpoint(origin, 5, false.root, key)
        certificate = fork_between(note, false, record.checkpoint, record.sealed.tree)
    assert rejected(certificate, trust) == ("T5" if case == "stranger" else "Q2")


def test_two_messages_with_one_number_in_one_log(world, sent):
    twin, forger = clone(world["supervisor"]), world.forger()
    forger.append(halt(world["supervisor"], "A"))
    forger.append(halt(twin, "B"))
    forger.seal()
    [proof] = verify_record(world.path, world.trust).proofs
    result = check_equivocation(proof, world.trust)
    assert (result.author, result.seq, result.positions) == ("supervisor", 1, (24, 25))
    assert "halt" in json.dumps(proof) and not any(side["fields"] for side in proof["evidence"])


def test_one_message_or_two_in_sequence_accuse_nobody(world, sent, copy):
    first, second = halt(world["supervisor"], "A"), halt(world["supervisor"], "B")
    other = copy()
    ends = seal_both(world, other, first, second)
    assert rejected(accusation(world, other, ends), world.trust) == "Q5"
    assert rejected(accusation(world, world.path, [ends[0]] * 2), world.trust) == "Q5"
    assert rejected(accusation(world, other, [14, 19]), world.trust) == "Q5"
    assert rejected(accusation(world, other, [15, 23]), world.trust) == "Q4"


@pytest.mark.parametrize("event", ["refusal", "restart", "resync"])
def test_a_recorder_cannot_frame_an_author_with_a_statement_that_it_turned_away(world, sent, copy, event):
    agent, other, kept = world["supervisor"], copy(), []

    def refuse(*submissions):
        kept.extend(submissions)
        raise Refused("no", "none")

    if event == "refusal":
        world.log.append = refuse
        with pytest.raises(Refused):
            agent.send("halt", {"zone": "A"})
    else:
        kept.append(halt(agent, "A"))
        agent = Agent(world.log, agent.name, agent.key, clock=world.clock) if event == "restart" else agent
        agent.resync()
    again = halt(agent, "B")
    assert json.loads(again.statement)["seq"] == json.loads(kept[0].statement)["seq"]
    assert rejected(accusation(world, other, seal_both(world, other, kept[0], again)), world.trust) == "Q5"
    assert [proof["party"] for proof in merge(world.path, other).proofs] == ["recorder"]


@pytest.mark.parametrize(("change", "rule"), [("revoked", "Q4"), ("rotated", "Q4"), ("next holder", "Q5")])
def test_a_retired_key_or_its_successor_cannot_convict_an_author(world, sent, change, rule):
    agent, new = world["supervisor"], PrivateKey()
    [true] = world.log.append(submission := halt(agent, "A"))
    world.operator.revoke(agent.name) if change == "revoked" else world.operator.rotate(agent.name, new.public)
    false = world.forger().append(altered(submission, new if change == "next holder" else agent.key, name="x"))
    world.forger().seal()
    assert rejected(accusation(world, world.path, [true.position, false.position]), world.trust) == rule
    assert verify_record(world.path).proofs == []


def test_a_custodian_cannot_convict_those_it_signs_for(world, copy):
    Operator(world.log, world.operator_key, clock=world.clock).enroll("ward", "supervisor", None)
    agent = Agent(world.log, "ward", world.operator_key, clock=world.clock)
    agent.accept(world.revision)
    other, twin = copy(), clone(agent)
    ends = seal_both(world, other, halt(agent, "A"), halt(twin, "B"))
    assert rejected(accusation(world, other, ends), world.trust) == "Q4"
    with Record(world.path) as one, Record(other) as two:
        assert author_proof(one.sealed, ends[0], two.sealed, ends[1], world.trust) is None


@pytest.mark.parametrize(
    "members",
    [
        {},
        {"party": "witness"},
        {"party": ["author"]},
        {"party": "author", "evidence": [{}]},
        {"party": "author", "evidence": [{}, {}], "extra": 1},
        {"party": "recorder", "checkpoints": [1, 2], "prefix": "", "proof": []},
    ],
)
def test_malformed_certificates(world, members):
    assert rejected(HEADER | members, world.trust) == "Q1"
