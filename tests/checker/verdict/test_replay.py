"""What sealed plans and results do to a verdict, when the replayer, the auditor or a party is hostile."""

import json
import shutil
import sqlite3
from contextlib import closing
from decimal import Decimal, localcontext
from fractions import Fraction

import jsonschema
import pytest
import referencing
from hypothesis import given
from hypothesis import strategies as st

from audita_cert import Agent, NotProvable, Operator, PrivateKey, Record, Recorder, Refused, replay, reproduce
from audita_cert.common.files import certificate_text
from audita_cert.record.signing.statements import sign
from audita_cert.replays.run import Replayer
from audita_check.encoding import b64
from audita_check.errors import Rejected
from audita_check.output.text import verdict_lines
from audita_check.record.entries import read_entry, read_statement
from audita_check.verdict.plans import beyond_chance, outcome
from audita_check.verdict.replay import references
from tests.engine.replays.support import (
    AVERTED,
    PERSISTED,
    REQUIRED,
    TWO_COMMANDS,
    Incident,
    findings,
    outcomes,
    registry,
)
from tests.support import ROOT

DRIVE, BREACH = "drive-A-1", "order-A-2"


@pytest.fixture
def single(tmp_path):
    """One planner's raised order is the only breach, and is a cause on its own. So is the lawful drive."""
    return Incident(tmp_path, "delegation", 1)


@pytest.fixture
def required(tmp_path):
    return Incident(tmp_path, "delegation", 1, REQUIRED)


def hosted(alpha):
    return {"runs": 100, "test": [alpha, "0.1"]}


def counts(factual, flipped):
    return {"factual": [factual, 100 - factual, 0], "flipped": [flipped, 100 - flipped, 0]}


def test_a_record_that_ends_with_its_range_needs_no_sequel(single):
    certificate = single.certificate()
    verdict = single.check(certificate)
    assert "sequel" not in certificate
    assert (verdict["replay"], verdict["plans"], findings(verdict)) == ("not replayed", [], {single.author(BREACH)})
    assert "replayer" not in verdict["principals"]
    with pytest.raises(Rejected, match="Y4"):
        single.check(certificate | {"sequel": {"entries": [], "proof": [], "heads": {}}})


def test_a_required_replay_holds_back_the_finding_until_it_confirms(required):
    culprit = required.author(BREACH)
    before = required.verdict()
    assert (findings(before), before["principals"][culprit]["replay"]) == (set(), "unconfirmed")
    assert before["principals"][culprit]["involvement"] == ["1", "1"]
    replay(required.path)
    after = required.verdict()
    assert (findings(after), after["replay"]) == ({culprit}, "attested")
    assert {cause["replay"] for cause in after["causes"]} == {"attested"}


def test_replay_refutes_the_false_causes_of_a_wrong_harm_rule_and_finds_the_true_one(tmp_path):
    """By the rule, either planner's command was needed. In the world, each would have done the harm alone."""
    incident = Incident(tmp_path, "mixed", 3, TWO_COMMANDS)
    planners = {incident.author(DRIVE), incident.author("drive-A-2")}
    assert findings(incident.verdict()) == planners | {"supervisor"}
    replay(incident.path, budget=0)
    verdict = incident.verdict()
    assert (verdict["replay"], findings(verdict)) == ("refuted", {"supervisor"})
    assert findings(verdict, "undetermined") == planners
    assert "REFUTED" in "\n".join(verdict_lines(verdict)[:6])
    for step in incident.sent:
        assert not findings(incident.verdict(withhold=[step.name])) & planners, step.name
    replay(incident.path)
    verdict = incident.verdict()
    (cause,) = {verdict["principals"][name]["cause"] for name in planners}
    assert findings(verdict) == planners | {"supervisor"}
    assert [verdict["causes"][cause][key] for key in ("owners", "found")] == [sorted(planners), True]


def test_an_auditor_cannot_hide_a_refutation(single):
    honest_before = single.certificate()
    single.result(single.plan(BREACH), PERSISTED)
    single.result(single.plan(DRIVE), AVERTED)
    certificate = single.certificate()
    assert findings(single.check(certificate)) == set()
    accusing = certificate | {"claim": honest_before["claim"]}
    with pytest.raises(Rejected, match="C3"):
        single.check(accusing)
    with pytest.raises(Rejected, match="C3"):
        single.check({key: value for key, value in accusing.items() if key != "sequel"})
    sequel = certificate["sequel"]
    with Record(single.path) as record:
        shared = {entry.position for entry in record.sealed.governance(record.size - 1)}
        for dropped in sequel["entries"]:
            entries = [item for item in sequel["entries"] if item != dropped]
            positions = (shared | {read_entry(item).position for item in entries}) - {read_entry(dropped).position}
            proof = [b64(hash) for hash in record.sealed.tree.inclusion(sorted(positions))]
            with pytest.raises(Rejected) as fault:
                single.check(accusing | {"sequel": sequel | {"entries": entries, "proof": proof}})
            assert fault.value.rule in ("Y4", "R7", "R8")
    heads = {chain: head for chain, head in sequel["heads"].items() if chain != "@replay"}
    with pytest.raises(Rejected, match="R12"):
        single.check(accusing | {"sequel": sequel | {"heads": heads}})


def test_an_earlier_checkpoint_says_how_far_the_log_was_read(single):
    early = single.certificate()
    single.result(single.plan(BREACH), PERSISTED)
    old, new = single.check(early), single.verdict()
    assert old["replays_read_to"]["position"] == old["log"]["size"] - 1 < new["replays_read_to"]["position"]
    assert f"Replays are shown up to entry {old['log']['size'] - 1}" in "\n".join(verdict_lines(old))


def test_a_lost_result_leaves_the_finding_undetermined(single):
    single.result(single.plan(BREACH), PERSISTED)
    with closing(sqlite3.connect(single.path)) as database, database:
        database.execute("""DELETE FROM entries WHERE instr(entry, '"type":"result"')""")
    verdict = single.verdict()
    assert (findings(verdict), verdict["replays_read_to"]) == (set(), None)
    assert verdict["principals"][single.author(BREACH)]["replay"] == "unread"


def test_a_plan_that_the_recorder_dropped_shows_in_its_authors_sequence(single):
    single.result(single.plan(DRIVE), AVERTED)
    with Record(single.path) as record:
        last = read_statement(record.entry(record.size - 2).statement)
    skipping = sign(last | {"seq": last["seq"] + 2, "prev": last["trace"]}, single.keys.replayer)
    with single.recorder() as log, log.batch():
        log._tip.add(log._tip.next("@replay", skipping.signature, skipping.statement), None, None)
        log.seal()
    assert single.verdict()["principals"][single.author(BREACH)]["replay"] == "unread"


def test_refuting_what_is_no_cause_gets_nobody_off(tmp_path):
    incident = Incident(tmp_path, "mixed", 3)
    before = findings(incident.verdict())
    incident.result(incident.plan(DRIVE), PERSISTED)
    incident.result(incident.plan("layout"), PERSISTED)
    incident.result(incident.plan(), PERSISTED)
    verdict = incident.verdict()
    assert (outcomes(verdict), verdict["replay"], findings(verdict)) == (["not a cause"] * 3, "not replayed", before)


def test_a_breach_is_not_confirmed_by_flipping_it_with_another_cause(required):
    required.result(required.plan(BREACH, DRIVE), AVERTED)
    verdict = required.verdict()
    assert (outcomes(verdict), findings(verdict), verdict["replay"]) == (["confirmed"], set(), "not replayed")


def test_a_confirmation_convicts_nobody_whom_the_model_does_not(single):
    before = single.certificate()["claim"]
    single.result(single.plan(DRIVE), AVERTED)
    assert single.certificate()["claim"] == before
    assert single.verdict()["replay"] == "not replayed"  # The culprit's cause was not among them.


def test_an_abandoned_plan_is_disclosed_and_blocks_a_luckier_one(required):
    abandoned = required.plan(BREACH)
    required.result(required.plan(BREACH), AVERTED)
    verdict = required.verdict()
    assert (outcomes(verdict), findings(verdict)) == (["no result", "confirmed"], set())
    required.result(abandoned, AVERTED)
    assert findings(required.verdict()) == {required.author(BREACH)}


def test_one_refutation_outweighs_any_number_of_confirmations(single):
    for result in (AVERTED, PERSISTED, AVERTED):
        single.result(single.plan(BREACH), result)
    verdict = single.verdict()
    assert (verdict["replay"], findings(verdict)) == ("refuted", set())


def test_plans_for_one_report_share_one_alpha(required):
    required.result(required.plan(BREACH, **hosted("0.04")), counts(60, 50))
    required.result(required.plan(BREACH, **hosted("0.02")), counts(100, 0))
    verdict = required.verdict()
    assert (outcomes(verdict), findings(verdict)) == (["inconclusive"] * 2, set())


def test_a_second_result_cannot_confirm(required):
    plan = required.plan(BREACH, **hosted("0.01"))
    required.result(plan, counts(60, 50))
    required.result(plan, counts(100, 0))
    assert outcomes(required.verdict()) == ["inconclusive"]
    required.result(required.plan(BREACH, **hosted("0.04")), counts(100, 0))
    assert findings(required.verdict()) == {required.author(BREACH)}


def test_a_result_that_names_no_earlier_plan_and_a_plan_for_another_harm_count_for_nothing(required):
    required.result(required.id("report"), AVERTED)
    required.result(required.plan(BREACH, harm="another"), AVERTED)
    required.result(required.plan(BREACH, report=required.id(DRIVE)), AVERTED)
    verdict = required.verdict()
    assert ([plan["another_report"] for plan in verdict["plans"]], findings(verdict)) == ([True], set())


def test_a_plan_under_a_forged_signature_is_ignored(single):
    plan = single.plan(BREACH)
    with Record(single.path) as record:
        header = read_statement(record.entry(record.size - 2).statement)
    header = {key: header[key] for key in ("log", "author", "registry", "kind", "clock")} | {"seq": 1, "prev": plan}
    result = {"type": "result", "plan": plan, "factual": [1, 0, 0], "matched": [0, 0], "differs": None, "trace": plan}
    forged = sign(header | result | PERSISTED, PrivateKey())
    with single.recorder() as log, log.batch():
        log._tip.add(log._tip.next("@replay", forged.signature, forged.statement), None, None)
        log.seal()
    verdict = single.verdict()
    assert (outcomes(verdict), findings(verdict)) == (["no result"], {single.author(BREACH)})


def test_a_party_cannot_replay_and_a_replayer_cannot_act(tmp_path):
    keys = [PrivateKey() for _ in range(4)]
    with Recorder.create(tmp_path / "log", "plant.example/a", keys[0], keys[1]) as log:
        operator = Operator(log, keys[1])
        revision = operator.revise(registry())
        operator.enroll("planner", "planner", keys[2].public)
        operator.enroll("expert", "@replayer", keys[3].public)
        result = {"plan": revision, "factual": [1, 0, 0], "matched": [0, 0], "differs": None, "trace": revision}
        with pytest.raises(Refused, match="Y1"):
            Replayer(log, "planner", keys[2]).submit("result", result | AVERTED)
        Replayer(log, "expert", keys[3]).submit("result", result | AVERTED)
        sent = Agent(log, "planner", keys[2]).send("status", {"zone": "A", "note": ""})
        with pytest.raises(Refused, match="Y1"):
            log.append(*Agent(log, "expert", keys[3]).sign_receipt(sent))
        with pytest.raises(Refused, match="Y1"):
            operator.enroll("custodian", "@replayer", None)
        with pytest.raises(Refused, match="R2"):
            operator.enroll("both", ["@replayer", "planner"], PrivateKey().public)


PINNED = {"runs": 1, "test": None}


@pytest.mark.parametrize(
    ("plan", "result", "expected"),
    [
        (PINNED, AVERTED, "confirmed"),
        (PINNED, PERSISTED, "refuted"),
        (PINNED, {"flipped": [0, 0, 1]}, "inconclusive"),
        (PINNED, AVERTED | {"differs": 0}, "inconclusive"),
        (PINNED, PERSISTED | {"differs": 3}, "inconclusive"),
        (PINNED, AVERTED | {"factual": [0, 1, 0]}, "inconclusive"),
        (PINNED, {"flipped": [1, 1, 0]}, "inconclusive"),
        ({"runs": 2, "test": None}, {"factual": [1, 1, 0], "flipped": [1, 1, 0]}, "inconclusive"),
        # With 100 runs and alpha 0.05, 2 eps is 0.29604: delta 0.1 needs a fall of 40 runs.
        (hosted("0.05"), counts(90, 50), "confirmed"),
        (hosted("0.05"), counts(90, 51), "inconclusive"),
        (hosted("0.05"), {"factual": [100, 0, 0], "flipped": [0, 39, 61]}, "inconclusive"),
        (hosted("0.05"), {"factual": [100, 0, 0], "flipped": [0, 40, 0]}, "inconclusive"),
        ({"runs": 100, "test": ["0.05", "0.5"]}, counts(90, 70), "refuted"),
        ({"runs": 100, "test": ["0.05", "0.5"]}, counts(90, 69), "inconclusive"),
        ({"runs": 100, "test": ["0.05", "0.5"]}, {"factual": [0, 0, 100], "flipped": [70, 30, 0]}, "inconclusive"),
        ({"runs": 100, "test": ["0.05", "0.5"]}, counts(0, 0), "inconclusive"),
    ],
)
def test_the_outcome_of_one_result(plan, result, expected):
    assert outcome(plan, {"factual": [1, 0, 0], "differs": None} | result) == expected


@given(st.integers(1, 10**6), st.integers(1, 999_999))
def test_the_exact_test_agrees_with_the_formula_at_its_threshold(runs, millionths):
    with localcontext(prec=60):
        threshold = Fraction(2 * ((Decimal(4_000_000) / millionths).ln() / (2 * runs)).sqrt())
    alpha, hair = Fraction(millionths, 10**6), Fraction(1, 10**15)
    assert beyond_chance(threshold + hair, runs, alpha)
    assert not beyond_chance(threshold - Fraction(1, 10**40), runs, alpha)
    assert not beyond_chance(-threshold - hair, runs, alpha)


def test_a_refuted_model_exonerates_nobody_and_a_blame_shift_discloses_it(tmp_path):
    incident = Incident(tmp_path, "conditioning", 1)
    incident.result(incident.plan("status-A-1"), PERSISTED)
    auditor, victim = incident.auditor(), incident.draw.victim
    assert incident.check(auditor.blame_shift(victim, None).certificate)["replay"] == "refuted"
    with pytest.raises(NotProvable, match="a replay refuted"):
        auditor.exoneration(victim)


@pytest.mark.parametrize(
    ("result", "first", "second"),
    [
        (AVERTED, ("breach-only", None), ("culpable", None)),
        (PERSISTED, ("undetermined", "refuted by replay"), ("undetermined", "refuted by replay")),
    ],
)
def test_a_refuted_model_cannot_call_a_breach_harmless(tmp_path, result, first, second):
    """The model blames the last planner. If replay refutes that, an earlier one may be the true cause."""
    incident = Incident(tmp_path, "preemption", 1)
    [culprit], [other, _] = (findings(incident.verdict(), each) for each in ("culpable", "breach-only"))
    [drive] = [
        step.name for step in incident.sent if (step.author, step.kind, step.fields["zone"]) == (culprit, "drive", "A")
    ]
    incident.result(incident.plan(drive), result)
    principals = incident.verdict()["principals"]
    assert [(principals[name]["finding"], principals[name]["reason"]) for name in (other, culprit)] == [first, second]


def test_plans_sealed_within_the_grace_period_are_read_from_the_range(single):
    with Record(single.path) as record:
        size, time = record.size, record.entry(record.find("report")).time
    with closing(sqlite3.connect(single.path)) as database, database:
        database.execute("DELETE FROM checkpoints")
        for table, column, last in (("entries", "position", 1), ("chains", "position", 1), ("hashes", "stop", 0)):
            database.execute(f"DELETE FROM {table} WHERE {column} >= ?", (size - last,))
    single.clock = lambda: time + 1
    with single.recorder() as log:
        log.seal()
    single.result(single.plan(BREACH), PERSISTED)
    certificate = single.certificate()
    assert "sequel" not in certificate
    assert single.check(certificate)["replay"] == "refuted"


def test_a_plans_witnesses_are_held_in_the_model(required):
    def held(name):
        return {"held": [["message", required.id(name)]]}

    required.result(required.plan(BREACH, **held(DRIVE)), PERSISTED)
    required.result(required.plan(BREACH, **held(BREACH)), AVERTED)
    required.result(required.plan(BREACH, held=[["state", "undeclared"]]), AVERTED)
    required.result(required.plan(BREACH, **held("order-A-1")), AVERTED)
    verdict = required.verdict()
    assert (outcomes(verdict), verdict["replay"]) == (["not a cause"] * 3 + ["confirmed"], "attested")
    assert [
        cause["outcome"] for cause in reproduce(certificate_text(required.certificate()).encode(), required.trust)
    ] == [
        "refuted",
        *["not run"] * 2,
        "confirmed",
    ]


def test_each_variable_has_a_reference_of_its_own(tmp_path):
    incident = Incident(tmp_path, "unexpected-startup", 1)
    slice = incident.auditor().analysis.slices[0]
    names = list(references(slice).values())
    assert len(set(map(str, names))) == len(slice.model.variables) - 1
    omission, assumed = ([name for name in names if name[0] == sort] for sort in ("omission", "assumed"))
    assert omission == [["omission", "halt_on_entry", "supervisor", incident.id("presence-A"), 1]]
    incident.result(incident.plan(cause=assumed), PERSISTED)
    incident.result(incident.plan(cause=omission), PERSISTED)
    verdict = incident.verdict()
    assert (outcomes(verdict), findings(verdict)) == (["not a cause", "refuted"], set())
    with pytest.raises(NotProvable, match="undetermined"):
        incident.auditor().exoneration("supervisor")


def test_a_certificate_with_replays_meets_the_schemas(single):
    replay(single.path)
    certificate = single.certificate()
    schemas = {path.name: json.loads(path.read_text()) for path in (ROOT / "spec/schemas").glob("*.json")}
    known = referencing.Registry().with_resources(
        (k, referencing.Resource.from_contents(v)) for k, v in schemas.items()
    )
    jsonschema.validate(certificate, schemas["certificate.schema.json"], registry=known)
    statements = jsonschema.Draft202012Validator(schemas["statement.schema.json"])
    for entry in map(read_entry, certificate["evidence"]["entries"] + certificate["sequel"]["entries"]):
        if entry.chain in ("@replay", "@governance"):
            statements.validate(read_statement(entry.statement))


def test_the_recorder_cannot_drop_a_replayers_first_refutation(required, tmp_path):
    pristine = shutil.copy(required.path, tmp_path / "pristine")
    with Record(required.path) as record:
        size = record.size
    for result in (PERSISTED, AVERTED):
        required.result(required.plan(BREACH), result)
    with Record(required.path) as record:
        added = [record.entry(position) for position in range(size, record.size)]
    kept = [one for one in added if one.chain == "@governance"] + [one for one in added if one.chain == "@replay"][2:]
    shutil.copy(pristine, required.path)
    with required.recorder() as log, log.batch():
        for one in kept:
            log._tip.add(log._tip.next(one.chain, one.signature, one.statement), read_statement(one.statement), None)
        log.seal()
    assert required.verdict()["principals"][required.author(BREACH)]["replay"] == "unread"


def test_no_delta_refutes_a_cause_that_averts_most_of_the_harm():
    result = {"factual": [10_000, 0, 0], "flipped": [500, 9500, 0]}
    assert outcome({"runs": 10_000, "test": ["0.01", "0.99"]}, result) == "inconclusive"


def test_a_noisy_world_cannot_pass_for_a_pinned_one(required):
    required.result(required.plan(BREACH, **hosted("0.05")), counts(50, 50))
    required.result(required.plan(BREACH), AVERTED)
    verdict = required.verdict()
    assert (outcomes(verdict), findings(verdict)) == (["inconclusive"] * 2, set())
    assert verdict["plans"][1]["results"][0]["replayer"] == "replayer"
