"""What a reader is told of a party that is undetermined, and of evidence that is open or lacking."""

import json
import re
from dataclasses import replace

import pytest
import z3

from audita_cert import audit
from audita_cert.cli import main
from audita_cert.common.files import certificate_text
from audita_check import check
from audita_check.certificates.check import examine
from audita_check.duties.events import Doubt
from audita_check.output.disputes import Disputes
from audita_check.output.export import export_certificate
from audita_check.output.text import verdict_lines
from audita_check.verdict.results import Obstacle
from audita_dsl.evaluation.doubts import WHY_OPEN
from tests.checker.site import WAREHOUSE, Site
from tests.engine.report import cases
from tests.support import ROOT, validate

AWKWARD = ("silent", "own_act", "unsplit", "hole", "another_key", "unrecorded")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """For each awkward incident: its record, its certificate's bytes and its trust."""
    incidents = {}
    for name in AWKWARD:
        certificate, trust = cases.CASES[name](folder := tmp_path_factory.mktemp(name))
        incidents[name] = folder / "site.record", certificate_text(certificate).encode(), trust
    return incidents


def words(made, name):
    return "\n".join(verdict_lines(check(*made[name][1:])))


def test_a_silent_party_is_named_beside_the_culpable_and_holds_the_evidence(made):
    supervisor = check(*made["silent"][1:])["principals"]["supervisor"]
    dispute = supervisor["dispute"]
    assert (supervisor["reason"], dispute["holders"]) == ("silent", ["supervisor"])
    assert (dispute["if_breached"], dispute["if_kept"]) == ("culpable", "compliant")
    assert "10:01:42Z" in dispute["what"] and "audita answer" in dispute["settled_by"]
    named = '- "supervisor" owed a "halt" message, and fell silent: if it sent none, it is culpable.'
    assert f'Culpable: "planner-a".\n{named}\n' in words(made, "silent")


def test_a_silence_that_could_not_have_mattered_is_not_put_beside_the_culpable(tmp_path):
    """The halt fell due so late that no stop would have come before the harm."""
    verdict = Site(tmp_path).moving().person().silence("supervisor").contact(102.6).verdict()
    dispute = verdict["principals"]["supervisor"]["dispute"]
    assert (dispute["if_breached"], dispute["silence"]) == ("breach-only", None)


def test_what_would_follow_does_not_promise_a_conviction_that_needs_a_replay(tmp_path):
    site = Site(tmp_path, WAREHOUSE.replace("window 60 s", "window 60 s requires replay"))
    verdict = site.moving().person().silence("supervisor").contact().verdict()
    assert verdict["principals"]["supervisor"]["dispute"]["silence"].endswith("once a replay confirms the cause.")


def test_where_no_record_can_settle_a_dispute_nobody_is_sent_for_one(tmp_path):
    site = Site(tmp_path).moving().person()
    site.send(103, "supervisor", "halt", to="amr-7", signed=102.1, zone="A")
    dispute = site.contact().verdict()["principals"]["supervisor"]["dispute"]
    assert dispute["holders"] == [] and dispute["settled_by"].startswith("Nothing that can still be recorded")


def test_a_hole_in_which_nothing_is_shown_to_be_owed_accuses_nobody(made):
    principals = check(*made["hole"][1:])["principals"]
    assert [
        (principals[name]["reason"], principals[name]["dispute"]["silence"]) for name in ("supervisor", "amr-7")
    ] == [("silent", None)] * 2
    assert 'it may have sent a "motion" message that a hole in its word may hide' in words(made, "hole")


def test_an_own_act_is_described_with_what_is_struck_out(made):
    verdict = check(*made["own_act"][1:])
    second = verdict["principals"]["planner-b"]
    assert [(each["citing"]["name"], each["cited"]["name"]) for each in second["struck"]] == [("second", "drive")]
    assert [
        verdict["causes"][verdict["principals"][name]["cause"]]["struck"] for name in ("planner-a", "planner-b")
    ] == [
        [],
        second["struck"],
    ]
    assert "Involvement: 0.\n    As its own act: 1/2, with these citations" in words(made, "own_act")
    assert "It is part of a cause with those citations struck out." in words(made, "own_act")


def test_unrecorded_messages_are_listed_with_whoever_names_them(made):
    verdict = check(*made["unrecorded"][1:])
    listed = {(each["kind"], each["author"], *each["named_by"], each["on_trail"]) for each in verdict["unrecorded"]}
    assert listed == {
        ("drive", "planner-a", "amr-7", True),
        ("drive", "", "amr-7", True),
        ("presence", "scanner", "supervisor", False),
    }
    assert "BROKEN TRAIL" in words(made, "unrecorded")


def test_an_unsplit_verdict_says_so_and_not_that_its_search_stopped(made):
    said = words(made, "unsplit")
    assert "UNSPLIT" in said and "NOT TIGHT" not in said and "all 1 ways" not in said


def test_a_harm_rule_that_was_superseded_is_said_to_apply_all_the_same(tmp_path):
    site = Site(tmp_path).speeding()
    site.revise(103, WAREHOUSE.replace("60 s", "61 s"), ["scanner"])
    said = "\n".join(verdict_lines(site.contact().verdict()))
    assert 'registry "warehouse", sealed in entry 1, which' in said and "Its harm rule does not apply" in said


@pytest.mark.parametrize("reason", [*Doubt, *Obstacle])
def test_every_reason_has_words_and_is_in_the_manual(made, reason):
    result = examine(*made["silent"][1:]).result
    assessment = replace(result.principals["supervisor"], reason=reason)
    dispute = Disputes(result.analysis).of("supervisor", assessment)
    assert all(sentence.endswith(".") for sentence in (dispute.what, dispute.follows, dispute.settled_by))
    assert f"`{reason}`" in (ROOT / "docs/checking.md").read_text()
    assert isinstance(reason, Obstacle) or WHY_OPEN[reason]


@pytest.mark.parametrize("name", AWKWARD)
class TestEveryOutput:
    def test_only_the_undetermined_have_a_reason_and_a_dispute(self, made, name):
        for result in json.loads(json.dumps(check(*made[name][1:])))["principals"].values():
            assert (result["finding"] == "undetermined") == bool(result["reason"]) == bool(result["dispute"])
        assert not re.search(r"1970-|None|two clocks|outage|further breach", words(made, name))

    def test_each_proof_is_exported(self, made, name, tmp_path):
        export_certificate(examine(*made[name][1:]), tmp_path)
        proofs = [] if name == "unsplit" else json.loads(made[name][1])["proofs"]
        assert len(list(tmp_path.glob("*-grades.json"))) == len(proofs)

    def test_the_slice_is_written(self, made, name, tmp_path):
        out, slice, smtlib = (tmp_path / each for each in ("cert", "slice", "smt"))
        assert main([*map(str, ["audit", made[name][0], "--out", out, "--slice", slice, "--smtlib", smtlib])]) == 0
        validate(written := json.loads(slice.read_text()), "slice")
        assert (written["completions"][0]["variables"][0]["sort"] == "open") == (name == "unsplit")
        assert (len(z3.parse_smt2_string(smtlib.read_text().split("(reset)")[0])) == 0) == (name == "unsplit")

    def test_a_batch_gives_the_same_certificate(self, made, name, tmp_path):
        assert main(["batch", str(made[name][0]), "--out", str(tmp_path), "--jobs", "1"]) == 0
        assert [json.loads(path.read_text()) for path in tmp_path.iterdir()] == [audit(made[name][0])]


def test_an_unexplained_report_that_cites_an_unrecorded_message_has_a_verdict(tmp_path):
    site = Site(tmp_path).moving().unrecorded("dispatch", "order", "hidden")
    verdict = site.contact(cites="hidden").verdict()
    assert (verdict["status"], verdict["trail_broken"]) == ("unexplained", True)
