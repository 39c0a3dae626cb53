"""The example incidents, through the three commands."""

import json

import pytest

from audita_cert import InputError, write_certificate
from tests.support import EXAMPLES, call, run

INCIDENTS = [
    (folder, name, expected)
    for folder in ("cell", "warehouse")
    for name, expected in json.loads((EXAMPLES / folder / "expected.json").read_text()).items()
]


def imported(tmp_path, name, folder="warehouse"):
    record = tmp_path / f"{name}.record"
    events, registry = EXAMPLES / folder / f"{name}.jsonl", EXAMPLES / folder / f"{folder}.duty"
    assert call("audita", "import", events, "--registry", registry, "--out", record).returncode == 0
    return record


def checked(record, *options):
    return call("audita-check", record.with_name("cert.json"), "--trust", f"{record}.trust", *options)


def issue(command, record, *arguments, by=call):
    return by("audita", command, record, *arguments, "--out", record.with_name("cert.json"))


@pytest.mark.parametrize(("folder", "name", "expected"), INCIDENTS, ids=[name for _, name, _ in INCIDENTS])
def test_incident_gets_its_expected_verdict(tmp_path, folder, name, expected):
    record = imported(tmp_path, name, folder)
    assert issue("audit", record).returncode == 0
    result = checked(record, "--json")
    verdict = json.loads(result.stdout)
    assert (result.returncode, verdict["valid"], verdict["kind"]) == (0, True, "attribution")
    keys = ("involvement", "breaches", "finding")
    assert {name: {key: found[key] for key in keys} for name, found in verdict["principals"].items()} == expected


def test_shredding_one_of_two_redundant_commands(tmp_path):
    record = imported(tmp_path, "redundancy")
    assert call("audita", "shred", record, "drive-b").returncode == 0
    assert issue("audit", record).returncode == 0
    verdict = json.loads(checked(record, "--json").stdout)
    a, b = verdict["principals"]["planner-a"], verdict["principals"]["planner-b"]
    assert (a["finding"], a["involvement"]) == ("culpable", ["1/2", "1"])
    assert (b["finding"], b["involvement"], b["breaches"]) == ("undetermined", ["0", "1/2"], [])
    assert [(item["author"], item["cited_by"]) for item in verdict["missing"]] == [("planner-b", ["amr-7"])]
    assert "shredded, on the auditor's word alone" in checked(record).stdout


def test_a_certificate_is_reproducible_portable_and_says_first_that_the_log_was_imported(tmp_path):
    record, path = imported(tmp_path, "omission"), tmp_path / "cert.json"
    issue("audit", record)
    first = path.read_bytes()
    path.unlink()
    issue("audit", record, by=run)  # Another process orders its sets in another way.
    assert path.read_bytes() == first
    path.write_bytes(b"\xef\xbb\xbf" + first.replace(b"\n", b"\r\n"))
    result = checked(record, "--duties")
    assert result.returncode == 0
    assert result.stdout.startswith("IMPORTED LOG")
    assert "certified" not in result.stdout.lower()
    assert 'Culpable: "supervisor".' in result.stdout
    assert "obey_halt" in result.stdout


def test_exit_status_tells_invalid_from_could_not_run(tmp_path):
    record, path = imported(tmp_path, "accident"), tmp_path / "cert.json"
    assert checked(record).returncode == 2
    issue("audit", record)
    no_trust = call("audita-check", path)
    assert (no_trust.returncode, no_trust.stdout) == (2, "")
    assert "--trust" in no_trust.stderr
    assert call("audita-check", path, "--trust", path).returncode == 2
    path.write_text(path.read_text().replace('"compliant"', '"culpable"', 1))
    result = checked(record, "--json")
    assert (result.returncode, json.loads(result.stdout)["valid"], json.loads(result.stdout)["rule"]) == (
        1,
        False,
        "C3",
    )


def test_a_refused_certificate_exits_1_says_why_and_writes_nothing(tmp_path):
    record = imported(tmp_path, "inert-twin")
    refused = issue("exonerate", record, "planner-a")
    assert refused.returncode == 1
    assert "culpable" in refused.stderr
    assert issue("blame-shift", record, "scanner").returncode == 1
    misspelt = issue("exonerate", record, "planer-b")
    assert misspelt.returncode == 2
    assert "planner-b" in misspelt.stderr
    assert not (tmp_path / "cert.json").exists()
    assert issue("exonerate", record, "planner-b").returncode == 0
    assert "CLEARED" in checked(record).stdout


def test_no_output_replaces_evidence(tmp_path):
    record = imported(tmp_path, "accident")
    evidence = tmp_path / "evidence.json"
    evidence.write_text('{"spans": []}')
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in before:
        assert call("audita", "audit", record, "--out", path).returncode == 2
    for option in ("--smtlib", "--slice"):
        assert issue("audit", record, option, record).returncode == 2
        assert issue("audit", record, option, evidence).returncode == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_another_standard_is_advisory_on_every_output(tmp_path):
    record, lax = imported(tmp_path, "redundancy"), tmp_path / "lax.duty"
    text = (EXAMPLES / "warehouse/warehouse.duty").read_text()
    lax.write_text(text.replace("received within 10 s", "received within 100 ms"))
    made = issue("audit", record, "--standard", lax, "--smtlib", tmp_path / "s.smt2", "--slice", tmp_path / "s.json")
    verdict = json.loads(checked(record, "--json").stdout)
    assert (verdict["kind"], verdict["advisory"]) == ("advisory", True)
    assert verdict["principals"]["planner-a"]["finding"] == "compliant"
    for output in (made.stdout, checked(record).stdout, (tmp_path / "s.smt2").read_text()):
        assert "ADVISORY" in output
    assert json.loads((tmp_path / "s.json").read_text())["advisory"] is True
    lax.write_text(text.replace("limit: m/s", "limit: km/h"))
    other_unit = issue("audit", record, "--standard", lax)
    assert other_unit.returncode == 2
    assert "unit" in other_unit.stderr


def test_no_output_takes_a_name_that_the_records_database_would_remove(tmp_path):
    (tmp_path / "site.record").touch()
    with pytest.raises(InputError, match="SQLite"):
        write_certificate(tmp_path / "site.record-journal", {})
