"""`audita reissue` on certificates that version 0.1.0 wrote. tests/compat has one of every kind.

Those in `released/` are of the warehouse, and each lacks something that today's rules read:

    long-import       examples/warehouse/ignored-halt.jsonl, after twelve earlier days of the same traffic
    long-exoneration  accident.jsonl after twelve such days, clearing the supervisor
    blame-shift       omission.jsonl, with the robot as victim
    window-shrinks    a drive above its limit under a 10 s window, reported after a revision to 60 s
    window-grows      the same under a 90 s window, reported after a revision to 10 s
"""

import json
from pathlib import Path

import pytest

from audita_check import check
from audita_check.files import load_trust
from tests.checker.site import rule_broken

RELEASED = Path(__file__).parent / "released"
NEW = Path("new.json")


def old(name):
    return json.loads((RELEASED / f"{name}.cert.json").read_bytes())


def trust(name):
    return load_trust(RELEASED / f"{name}.trust")


@pytest.fixture
def reissue(audita):
    """Gives the exit status and the JSON result. Whatever is written must pass the checker."""

    def run(name, certificate=None):
        Path("old.json").write_text(json.dumps(certificate or old(name)))
        status, out, _ = audita("reissue", "old.json", "--trust", RELEASED / f"{name}.trust", "--out", NEW, "--json")
        result = json.loads(out)
        assert NEW.exists() == (status == 0)
        if status == 0:
            assert check(NEW.read_bytes(), trust(name)) | {"changes": result["changes"]} == result
        return status, result

    return run


def changed_findings(result):
    found = (change for change in result["changes"] if change["key"] == "finding")
    return {change["principal"]: (change["was"], change["now"], change["reason"]) for change in found}


def test_a_conviction_stands_and_nobody_is_cleared_on_what_is_not_carried(reissue):
    """An earlier order or presence, which the certificate leaves out, may still have been on its way."""
    _, result = reissue("long-import")
    assert result["principals"]["amr-7"]["finding"] == "culpable"
    doubted = ("compliant", "undetermined", "not carried")
    assert changed_findings(result) == {"planner-a": doubted, "supervisor": doubted}


def test_what_is_lacking_must_be_declared(reissue):
    reissue("long-import")
    new = json.loads(NEW.read_bytes())
    short = new["short"]
    for declared, rule in (
        (short | {"end": False}, "S2"),
        (short | {"kinds": short["kinds"][1:]}, "R12"),
        (short | {"kinds": short["kinds"][::-1]}, "R18"),
        (short | {"kinds": [*short["kinds"], "zone"]}, "R18"),
    ):
        assert rule_broken(new | {"short": declared}, trust("long-import")) == rule
    assert rule_broken(new | {"claim": old("long-import")["claim"]}, trust("long-import")) == "C3"


def test_a_range_that_goes_past_the_grace_cannot_be_declared_short(reissue):
    reissue("window-shrinks")
    declared = json.loads(NEW.read_bytes()) | {"short": {"kinds": [], "end": True}}
    assert rule_broken(declared, trust("window-shrinks")) == "S2"


def test_an_exoneration_that_no_longer_holds_says_why(reissue):
    status, result = reissue("long-exoneration")
    assert (status, result["certified"]) == (1, False)
    assert result["reason"] == '"supervisor" cannot be cleared, because its finding is undetermined (not carried)'


def test_a_blame_shift_on_an_import_still_holds(reissue):
    status, result = reissue("blame-shift")
    assert (status, result["changes"], result["shifted_by"]) == (0, [], ["supervisor"])


def test_the_window_is_that_of_the_rule_under_which_the_acts_were_done(reissue):
    status, result = reissue("window-grows")
    assert (status, "begins before the entries" in result["reason"]) == (1, True)
    status, result = reissue("window-shrinks")
    assert (status, result["changes"], result["principals"]["planner-a"]["finding"]) == (0, [], "culpable")
    assert json.loads(NEW.read_bytes())["evidence"]["range"][0] > old("window-shrinks")["evidence"]["range"][0]


@pytest.mark.parametrize("claim", [None, [], {"principals": {"planner-a": 1, "\x1b[2J": {"finding": "x\ny"}}}])
def test_the_old_claim_and_proofs_are_not_believed(reissue, audita, claim):
    _, result = reissue("window-shrinks", old("window-shrinks") | {"claim": claim, "proofs": None})
    assert changed_findings(result)["planner-a"] == (None, "culpable", None)
    out = audita("reissue", "old.json", "--trust", RELEASED / "window-shrinks.trust", "--out", NEW).out
    assert '"planner-a": finding was none, and is now "culpable".' in out
    assert all(line.isprintable() for line in out.splitlines())


def test_forged_evidence_is_not_reissued(reissue):
    forged = json.loads(json.dumps(old("long-import")).replace('\\"amr-7\\"', '\\"amr-8\\"'))
    assert reissue("long-import", forged)[1].items() >= {"valid": False, "rule": "T6"}.items()


def test_another_logs_trust_file_is_a_slip(audita):
    files = RELEASED / "long-import.cert.json", "--trust", RELEASED / "blame-shift.trust"
    status, out, errors = audita("reissue", *files, "--out", NEW)
    assert (status, out, "the trust file is for" in errors, NEW.exists()) == (2, "", True, False)


@pytest.mark.parametrize("member", ["evidence", "report", "harm", "victim", "coalition"])
def test_a_malformed_certificate_is_rejected(reissue, member):
    status, result = reissue("blame-shift", {key: value for key, value in old("blame-shift").items() if key != member})
    assert (status, result["valid"]) == (1, False)


def test_mistaken_arguments_change_nothing(reissue, audita):
    reissue("blame-shift")
    keys, before = ("--trust", RELEASED / "blame-shift.trust"), Path("old.json").read_bytes()
    for arguments, words in (
        ((NEW, *keys, "--out", "again.json"), "already in today's format"),
        (("old.json", "--out", "again.json"), "needs a trust file"),
        (("old.json", *keys, "--out", "old.json"), "must be different files"),
    ):
        status, _, err = audita("reissue", *arguments)
        assert (status, words in err) == (2, True)
    assert (Path("old.json").read_bytes(), Path("again.json").exists()) == (before, False)
