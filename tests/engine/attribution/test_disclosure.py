"""What a certificate opens by default, and what the auditor can keep back."""

import json
import re
from pathlib import Path

import pytest

import audita_cert
from audita_cert.attribution import disclosure, grounds
from audita_check.output.at_issue import Fields

DUTIES = """
registry bank
roles clerk, customer
message pay by clerk { amount: number, account: text }
message complaint by customer { }
duty blocked "No large sum goes to the blocked account." {
  clerk must not send p: pay
  when p.amount > 1000 and p.account == "blocked"
}
harm loss "A payment was lost." {
  reported by c: complaint
  window 1 h
  when exists p: pay where c cites p
}
"""
WHEN = 'p.amount > 1000 and p.account == "blocked"'
EVENTS = [
    {"principal": "ann", "role": "clerk"},
    {"principal": "bob", "role": "clerk"},
    {"principal": "cat", "role": "customer"},
    {"id": "small", "from": "bob", "kind": "pay", "fields": {"amount": 5, "account": "a bystander's"}},
    {"id": "big.1", "from": "ann", "kind": "pay", "fields": {"amount": 5000, "account": "blocked"}},
    {"id": "lost", "from": "cat", "kind": "complaint", "fields": {}, "cites": ["big.1"]},
]


def import_bank(audita, events, duties):
    timed = (each | {"time": f"2026-03-02T10:00:0{n}Z"} if "id" in each else each for n, each in enumerate(events))
    Path("bank.jsonl").write_text("\n".join(map(json.dumps, timed)))
    Path("bank.duty").write_text(duties)
    imported = audita("import", "bank.jsonl", "--registry", "bank.duty", "--out", "bank.record")
    assert imported.status == 0, imported.err


@pytest.fixture
def audit(audita):
    import_bank(audita, EVENTS, DUTIES)
    return lambda *flags: audita("audit", "bank.record", "--out", "cert.json", "--json", *flags)


def findings(ran):
    return {name: each["finding"] for name, each in json.loads(ran.out)["principals"].items() if name != "cat"}


def test_a_field_that_a_rule_reads_stays_closed_where_the_rule_never_reaches_it(audit):
    ran = audit()
    assert findings(ran) == {"ann": "culpable", "bob": "compliant"}
    assert json.loads(ran.out)["missing"] == []
    assert "bystander" not in Path("cert.json").read_text()
    assert '"pay.account" in 1 of 2 messages: "big.1"\n  "pay.amount" in 2 of 2 messages: "small", "big.1"' in ran.err
    assert '"pay.account" in 2 of 2' in audit("--all-fields").err
    assert "bystander" in Path("cert.json").read_text()


SEARCHES = {
    "the one that was found": ("exists q: pay sent where q.account == p.account and q.amount > 9", {"twin", "big.1"}),
    "the latest": ("latest q: pay sent satisfies q.account != p.account", {"last", "big.1"}),
    "the part that failed": ('p.account contains "lock" and p.amount > 1000', {"first", "other", "last", "big.1"}),
}


@pytest.mark.parametrize(("condition", "accounts"), SEARCHES.values(), ids=SEARCHES)
def test_a_field_that_was_asked_for_and_decided_nothing_is_closed(audita, condition, accounts):
    earlier = {"first": "1111", "other": "2222", "twin": "blocked", "last": "4444"}
    pays = [
        {"id": id, "from": "ann", "kind": "pay", "fields": {"amount": 10, "account": earlier[id]}} for id in earlier
    ]
    guard = "" if "1000" in condition else "p.amount > 1000 and "
    import_bank(audita, [*EVENTS[:3], *pays, *EVENTS[4:]], DUTIES.replace(WHEN, guard + condition))
    ran = audita("audit", "bank.record", "--out", "cert.json", "--json")
    assert (findings(ran)["ann"], json.loads(ran.out)["missing"]) == ("culpable", [])
    [line] = [line for line in ran.err.splitlines() if '"pay.account"' in line]
    assert set(re.findall('"(.+?)"', line)[1:]) == accounts


@pytest.mark.parametrize(
    ("module", "name", "value"), [(grounds, "STEPS", 0), (disclosure, "grounds", lambda *_: Fields())]
)
def test_grounds_that_are_not_traced_or_fall_short_change_no_finding(audit, monkeypatch, module, name, value):
    monkeypatch.setattr(module, name, value)
    assert findings(audit()) == {"ann": "culpable", "bob": "compliant"}
    assert "bystander" not in (certificate := Path("cert.json").read_text()) and '"5000"' in certificate


def test_a_program_withholds_single_fields_as_the_command_does(audit):
    audit("--withhold-field", "big.1.account")
    certificate = audita_cert.audit("bank.record", withhold_fields=["big.1.account"])
    assert certificate == json.loads(Path("cert.json").read_text())


def test_one_field_of_one_message_is_withheld(audit):
    ran = audit("--withhold-field", "big.1.account")
    assert findings(ran) == {"ann": "undetermined", "bob": "compliant"}
    assert [(each["what"], each["why"]) for each in json.loads(ran.out)["missing"]] == [
        ('the fields "account" of "big.1"', "withheld")
    ]
    assert "pay.account" not in ran.err
    assert '"5000"' in Path("cert.json").read_text()


def test_one_field_of_a_kind_is_withheld_even_with_all_fields(audit):
    ran = audit("--withhold-field", "pay.amount", "--all-fields")
    assert findings(ran) == {"ann": "undetermined", "bob": "compliant"}
    assert '"5000"' not in Path("cert.json").read_text()


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("pay.acount", 'has no field "acount"'),
        ("account", "names no field"),
        ("smal.account", '"smal"'),
        ("lost.account", "has no field"),
    ],
)
def test_a_slip_in_what_to_withhold_writes_no_certificate(audit, reference, cause):
    ran = audit("--withhold-field", reference)
    assert (ran.status, Path("cert.json").exists()) == (2, False)
    assert cause in ran.err
