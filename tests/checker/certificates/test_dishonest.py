"""Well-formed certificates from a dishonest auditor. Each breaks one thing, and must fail for that rule."""

import copy
import json

import pytest

from audita_cert import PrivateKey, Record, audit
from audita_cert.record.signing.keys import sign_checkpoint
from audita_check.encoding import b64, canonical, unb64
from audita_check.record.entries import read_entry
from audita_check.record.merkle import leaf_hash
from audita_check.record.trust import Trust
from tests.checker.site import CELL, CELL_STAFF, WAREHOUSE, Site, compiled, rule_broken, summary

READ = ("order", "presence", "halt", "drive", "stopped")
"""The kinds that a duty looks back on."""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Three breaching commands, of which each motion needs one of two, and a halt that the robot ignores."""
    site = Site(tmp_path_factory.mktemp("dishonest"))
    site.send(5, "dispatch", "order", "old", zone="B", limit=1)
    site.send(6, "dispatch", "order", "older than the window", zone="B", limit=1)
    site.person(100, told="planner-a").receive(100, "planner-b", "presence")
    for name, author in (("a", "planner-a"), ("b", "planner-b"), ("c", "planner-b")):
        site.send(101, author, "drive", name, zone="A", speed=1)
    for name, cited in (("x", "ab"), ("y", "bc"), ("z", "ac")):
        site.send(101.5, "amr-7", "motion", name, cites=list(cited), zone="A", speed=1)
    site.receive(102, "supervisor", "presence")
    site.send(102.1, "supervisor", "halt", to="amr-7", zone="A")
    site.receive(102.2, "amr-7", "halt")
    site.contact(cites=list("xyz"), seal=105).seal(114).seal(130).seal(140)
    site.honest = audit(site.path)
    return site


@pytest.fixture
def forged(site):
    return copy.deepcopy(site.honest)


def position(site, name):
    with Record(site.path) as record:
        return record.find(name)


def slot(certificate, position):
    return [read_entry(item).position for item in certificate["evidence"]["entries"]].index(position)


def cut(site, certificate, first=None, last=None, without=(), since=None):
    """Give the certificate other entries of the real log, with a true inclusion proof for them."""
    evidence = certificate["evidence"]
    first, last = first or evidence["range"][0], last or evidence["range"][1]
    with Record(site.path) as record:
        evidence |= record.excerpt(first, last, since=dict.fromkeys(READ, -1) if since is None else since)
        evidence["entries"] = [item for item in evidence["entries"] if read_entry(item).position not in without]
        positions = [read_entry(item).position for item in evidence["entries"]]
        evidence["proof"] = [b64(hash) for hash in record.sealed.tree.inclusion(positions)]
    return certificate


def test_the_honest_certificate_is_valid(site, forged):
    verdict = site.check(cut(site, forged))
    assert [summary(verdict, name) for name in ("planner-a", "amr-7", "supervisor")] == [
        ("culpable", "1/3"),
        ("culpable", "1"),
        ("compliant", "0"),
    ]


@pytest.mark.parametrize(
    ("principal", "claim"),
    [
        pytest.param("planner-a", {"involvement": ["1", "1"]}, id="grade too high"),
        pytest.param("planner-a", {"involvement": ["1/4", "1/4"]}, id="grade too low"),
        pytest.param("planner-b", {"by_party": ["1", "1"]}, id="grade by party"),
        pytest.param("planner-a", {"breaches": [], "finding": "compliant"}, id="hidden breach"),
        pytest.param("supervisor", {"breaches": ["halt_on_entry"], "finding": "culpable"}, id="invented breach"),
    ],
)
def test_a_false_claim(site, forged, principal, claim):
    forged["claim"]["principals"][principal] |= claim
    assert rule_broken(forged, site.trust) == "C3"


def test_a_principal_left_out(site, forged):
    del forged["claim"]["principals"]["planner-b"]
    assert rule_broken(forged, site.trust) == "C3"


def test_a_cause_that_is_not_minimal(site, forged):
    forged["proofs"][0]["grades"]["causes"].append({"flip": [0, 1, 2, 3], "hold": []})
    assert rule_broken(forged, site.trust) == "P21"


def test_a_cause_that_does_not_defeat_the_harm(site, forged):
    forged["proofs"][0]["grades"]["causes"].append({"flip": [0], "hold": []})
    assert rule_broken(forged, site.trust) == "P20"


def test_a_truncated_proof(site, forged):
    steps = forged["proofs"][0]["grades"]["steps"]
    del steps[steps.index(["close"]) :]
    assert rule_broken(forged, site.trust) == "P18"
    steps.clear()
    assert rule_broken(forged, site.trust) == "C3"
    assert rule_broken(forged | {"proofs": []}, site.trust) == "C4"


class TestLeavingOutTheHalt:
    def test_from_the_range(self, site, forged):
        assert rule_broken(cut(site, forged, without=[position(site, "halt")]), site.trust) == "R7"

    def test_by_calling_it_lost(self, site, forged):
        entries, at = forged["evidence"]["entries"], slot(forged, position(site, "halt"))
        entries[at] = [position(site, "halt"), b64(leaf_hash(entries[at].encode()))]
        forged["proofs"] = []
        assert rule_broken(forged, site.trust) == "C3"
        unknown = {"involvement": ["0", "1"], "by_party": ["0", "1"], "breaches": [], "finding": "undetermined"}
        forged["claim"] = {"status": "incomplete", "principals": dict.fromkeys(forged["claim"]["principals"], unknown)}
        assert [item["what"] for item in site.check(forged)["missing"]] == [f"entry {position(site, 'halt')}"]

    def test_by_starting_the_range_after_it(self, site, forged):
        assert rule_broken(cut(site, forged, first=position(site, "halt") + 2), site.trust) == "S2"

    def test_by_spoiling_its_signature(self, site, forged):
        entries, at = forged["evidence"]["entries"], slot(forged, position(site, "halt"))
        entries[at] = str(read_entry(entries[at])._replace(signature=b64(bytes(64))))
        assert rule_broken(forged, site.trust) == "T6"


@pytest.mark.parametrize(("first", "last"), [(-1, 0), (1, 0), (0, -1), (0, 1)])
def test_a_range_of_the_auditors_choosing(site, forged, first, last):
    honest = forged["evidence"]["range"]
    assert rule_broken(cut(site, forged, honest[0] + first, honest[1] + last), site.trust) == "S2"


def test_an_old_release_left_out(tmp_path):
    site = Site(tmp_path, CELL, CELL_STAFF)
    for time, kind in ((10, "halt"), (20, "release")):
        site.send(time, "supervisor", kind, to="arm", cell="1")
        site.receive(time, "arm", kind)
    site.seal(30).send(9000, "arm", "motion", cell="1")
    site.send(9001, "door", "injury", cites="motion", cell="1")
    forged = cut(site, audit(site.seal(9020).path), since={"halt": -1})
    assert rule_broken(forged, site.trust) == "R12"
    del forged["evidence"]["heads"]["release"]
    assert rule_broken(forged, site.trust) == "R12"


def test_a_swapped_registry(site, forged):
    entries = forged["evidence"]["entries"]
    sealed, other = (canonical(compiled(text)) for text in (WAREHOUSE, WAREHOUSE.replace("0.3 m/s", "0.2 m/s")))
    assert sealed in entries[1]
    entries[1] = entries[1].replace(sealed, other)
    assert rule_broken(forged, site.trust) == "T6"


def test_another_standard_passed_off_as_the_sealed_one(site, forged):
    assert rule_broken(forged | {"standard": compiled(WAREHOUSE)}, site.trust) == "C1"


def test_a_hidden_governance_entry(site, forged):
    assert rule_broken(cut(site, forged, without=[4]), site.trust) == "R8"


def test_an_altered_field(site, forged):
    forged["evidence"]["fields"][str(position(site, "a"))]["speed"][1] = "0.3"
    assert rule_broken(forged, site.trust) == "R9"


def test_a_sealed_entry_called_suspect(site, forged):
    forged["evidence"]["offered"] = forged["evidence"]["entries"][-3:-2]
    assert rule_broken(forged, site.trust) == "R13"


def test_a_message_that_is_no_report(site, forged):
    assert rule_broken(forged | {"report": position(site, "halt")}, site.trust) == "S1"


class TestAStrangersKeys:
    def test_on_a_whole_log_of_the_same_name(self, site, tmp_path):
        stranger = Site(tmp_path).moving().person().contact()
        assert stranger.log.origin == site.log.origin
        assert rule_broken(audit(stranger.path), site.trust) == "T5"

    def test_on_the_checkpoint(self, site, forged):
        origin, size, root = forged["evidence"]["checkpoint"].split("\n")[:3]
        forged["evidence"]["checkpoint"] = sign_checkpoint(origin, int(size), unb64(root), PrivateKey())
        assert rule_broken(forged, site.trust) == "T5"

    def test_on_the_governance_of_a_trusted_recorder(self, site, forged):
        other = site.trust.operators[0]._replace(public=PrivateKey().public)
        assert rule_broken(forged, Trust(site.trust.recorders, (other,))) == "R4"


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ('"kind": "attribution"', '"kind": "model", "kind": "attribution"', "E2"),
        ('"report": ', '"report": 1.0, "x": ', "E3"),
        ('"report": ', '"report": NaN, "x": ', "E3"),
        ('"report": ', '"report": -0, "x": ', "E3"),
        ('"report": ', '"report": 9007199254740993, "x": ', "E3"),
        ('"report": ', f'"x": {"[" * 101}{"]" * 101}, "report": ', "E6"),
        ('"report": ', f'"x": {"[" * 100_000}, "report": ', "E6"),
        ('"harm": "', '"harm": "\\ud800', "E1"),
        ('"proof": [', '"proof": [" AAAA", ', "E4"),
        ("audita-entry/2 1 ", "audita-entry/2 01 ", "E5"),
        ("audita-entry/2 1 ", "audita-entry/02 1 ", "R1"),
        ("audita-certificate/2", "audita-certificate/02", "C1"),
    ],
    ids=lambda value: value[:30],
)
def test_a_second_spelling(site, old, new, rule):
    text = json.dumps(site.honest)
    assert old in text
    assert rule_broken(text.replace(old, new, 1).encode(), site.trust) == rule
