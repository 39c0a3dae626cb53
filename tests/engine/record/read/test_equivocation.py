import json
import shutil

import pytest

from audita_cert import Agent, Operator, PrivateKey, Record, Refused
from audita_cert.record.copies.merge import merge
from audita_cert.record.read.equivocation import acknowledgement_certificate, author_proof, fork_between
from audita_cert.record.signing.acknowledgements import sign_acknowledgement
from audita_cert.record.signing.journal import Journal
from audita_cert.record.signing.keys import sign_checkpoint
from audita_cert.record.verify.run import verify_record
from audita_check.certificates.equivocation import check_equivocation
from audita_check.encoding import b64
from audita_check.errors import Rejected
from audita_check.output.text import verdict_lines
from audita_check.output.verdict_json import verdict_json
from audita_check.record.acknowledgement import Leaf, open_acknowledgement
from audita_check.record.notes import SIGNER, NoteKey
from audita_check.record.trust import Trust
from tests.engine.record.forger import ACCIDENT_SIZE as SIZE
from tests.engine.record.forger import altered
from tests.support import run

HEADER = {"format": "audita-certificate/2", "kind": "equivocation"}


def halt(agent, zone):
    return agent.sign_message("halt", {"zone": zone}).submissions[0]


def twins(agent):
    """Two halts with one number."""
    return (first := halt(agent, "A")), altered(first, agent.key, name="twin")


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
    seal_both(world, other := copy(), *twins(world["supervisor"]))
    for _ in range(extra):
        world.forger(other).seal()
    before = world.path.read_bytes()
    status, out, _ = audita("merge", world.path, other, "--json")
    assert (status, world.path.read_bytes()) == (1, before)
    world.log.write_trust(trust := tmp_path / "trust")
    recorder, author = (run("audita-check", path, "--trust", trust, "--json") for path in json.loads(out)["proofs"])
    assert (recorder.returncode, json.loads(recorder.stdout)["sizes"]) == (0, [SIZE + 2, SIZE + 2 + extra])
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
    assert f"checkpoints of {SIZE + 1} and of {SIZE + 2} entries" in "\n".join(verdict_lines(verdict_json(result)))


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
    world.log.append(*twins(world["supervisor"]))
    world.log.seal()
    [proof] = verify_record(world.path, world.trust).proofs
    result = check_equivocation(proof, world.trust)
    assert (result.author, result.seq, result.positions) == ("supervisor", 2, (SIZE, SIZE + 1))
    assert "halt" in json.dumps(proof) and not any(side["fields"] for side in proof["evidence"])


def test_one_message_or_two_in_sequence_accuse_nobody(world, sent, copy):
    first, second = halt(world["supervisor"], "A"), halt(world["supervisor"], "B")
    other = copy()
    ends = seal_both(world, other, first, second)
    assert rejected(accusation(world, other, ends), world.trust) == "Q5"
    assert rejected(accusation(world, world.path, [ends[0]] * 2), world.trust) == "Q5"
    assert rejected(accusation(world, other, [14, 19]), world.trust) == "Q5"
    assert rejected(accusation(world, other, [15, SIZE - 1]), world.trust) == "Q4"


@pytest.mark.parametrize("event", ["refusal", "restart", "resync", "lost journal", "restored journal"])
def test_a_recorder_cannot_frame_an_author_with_a_statement_that_it_turned_away(world, sent, copy, tmp_path, event):
    agent, other, kept = world["supervisor"], copy(), []
    backup = shutil.copy(agent.journal.path, tmp_path / "backup.journal")

    def refuse(*submissions):
        kept.extend(submissions)
        raise Refused("no", "none")

    if event == "refusal":
        with pytest.MonkeyPatch.context() as patch, pytest.raises(Refused):
            patch.setattr(world.log, "append", refuse)
            agent.send("halt", {"zone": "A"})
    else:
        kept.append(halt(agent, "A"))
        if event == "restored journal":  # Only the log can tell the agent that its journal is old.
            world.log.append(*kept)
        journal = {"lost journal": Journal(), "restored journal": backup}.get(event)
        if event == "resync":
            agent.resync()
        else:
            agent = Agent(world.log, agent.name, agent.key, clock=world.clock, journal=journal)
    ends = seal_both(world, other, halt(agent, "B"), kept[0])
    assert rejected(accusation(world, other, ends), world.trust) == "Q5"
    assert [proof["party"] for proof in merge(world.path, other).proofs] == ["recorder"]


def test_a_heartbeat_shares_its_number_and_accuses_nobody(world, sent, copy):
    agent, other = world["supervisor"], copy()
    world.clock.advance(1)
    ends = seal_both(world, other, agent.sign_heartbeat(), halt(agent, "A"))
    assert rejected(accusation(world, other, ends), world.trust) == "Q4"


def test_any_two_numbered_statements_convict_and_no_pin_excuses(world, sent, copy):
    agent, other = world["supervisor"], copy()
    [receipt] = agent.sign_receipt(sent["drive"])
    numbers = {name: json.loads(receipt.statement)[name] for name in ("seq", "prev")}
    message = altered(halt(agent, "A"), agent.key, pins={"@attempt": "again"}, **numbers)
    certificate = accusation(world, other, seal_both(world, other, receipt, message))
    assert check_equivocation(certificate, world.trust).author == "supervisor"


def test_an_operator_cannot_convict_a_party_with_a_key_that_it_chose(world, sent, copy):
    world.operator.rotate("supervisor", (key := PrivateKey()).public)
    other, signed = copy(), halt(world["supervisor"], "A")
    ends = seal_both(world, other, altered(signed, key), altered(signed, key, name="twin"))
    assert rejected(accusation(world, other, ends), world.trust) == "Q4"


def test_an_acknowledgement_convicts_only_if_another_entry_is_sealed_in_its_place(world, sent):
    origin, key = world.log.origin, PrivateKey()
    trust = Trust((*world.trust.recorders, NoteKey(origin, SIGNER, key.public)), world.trust.operators)
    with Record(world.path) as record:
        tree, true, false = record.sealed.tree, record.entry(16), record.entry(16)._replace(time=1)

        def accusing(entry, signer=world.recorder_key, position=16, **lies):
            note = open_acknowledgement(sign_acknowledgement(origin, [str(entry)], signer), origin, trust)
            sealed = Leaf(position, tree.leaf(position))
            return acknowledgement_certificate(note, record.checkpoint, sealed, tree.inclusion([position])) | lies

        assert check_equivocation(accusing(false), trust).position == 16
        assert rejected(accusing(true), trust) == "Q6"
        assert rejected(accusing(true, position=17), trust) == "Q6"
        assert rejected(accusing(true, leaf=b64(bytes(32))), trust) == "T6"
        assert rejected(accusing(false, key), trust) == "Q6"
        assert rejected(accusing(false, key), world.trust) == "T3"
        assert rejected(accusing(false, acknowledgement=record.checkpoint), trust) == "T3"
        unsealed = true._replace(position=record.size)
        assert rejected(accusing(unsealed) | {"position": record.size}, trust) == "Q6"


@pytest.mark.parametrize(("change", "rule"), [("revoked", "Q4"), ("rotated", "Q4"), ("next holder", "Q4")])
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
    ends = seal_both(world, other := copy(), *twins(agent))
    assert rejected(accusation(world, other, ends), world.trust) == "Q4"
    with Record(world.path) as one, Record(other) as two:
        assert author_proof(one.sealed, ends[0], two.sealed, ends[1], world.trust) is None


@pytest.mark.parametrize(
    "members",
    [
        {},
        {"party": "witness"},
        {"party": "recorder", "acknowledgement": "", "checkpoints": ["", ""], "prefix": "", "proof": []},
        {"party": ["author"]},
        {"party": "author", "evidence": [{}]},
        {"party": "author", "evidence": [{}, {}], "extra": 1},
        {"party": "recorder", "checkpoints": [1, 2], "prefix": "", "proof": []},
    ],
)
def test_malformed_certificates(world, members):
    assert rejected(HEADER | members, world.trust) == "Q1"
