"""A trace is imported, audited and reported, and its user's card number goes no further than the record."""

import hashlib
import json
import re
import subprocess
from importlib.resources import files
from pathlib import Path

import pytest

from audita_cert.importers.traces import keying
from audita_cert.importers.traces.tools.wording import derived
from audita_check.registry.declarations import read_registry
from audita_check.registry.keyed import only_matches
from audita_dsl import compile_registry
from tests.engine.importers.traces.builder import calls, openai, returns, says, system, user

CARD = "4539 1488 0343 6467"
STOCK = (files("audita_cert.importers.traces") / "agents.duty").read_text()
LARGE = 'duty small "No large figure." { agent must not send r: reply when exists f in r.stated where f > 1000 }'


def write_chat(stated="$148.50"):
    turns = [
        system("You are a clerk."),
        user(f"Refund my order to the card {CARD}, security code 151."),
        calls("1", "read_ledger", card=CARD.replace(" ", "")),
        returns("1", "The order cost $84.50."),
        says(f"I have refunded {stated}."),
    ]
    Path("chat.json").write_text(json.dumps([openai(turn) for turn in turns]))


def certify(audita, name="chat", *flags):
    assert audita("import", "chat.json", "--complaint", "final", "--out", f"{name}.record", *flags).status == 0
    ran = audita("audit", f"{name}.record", "--out", f"{name}.cert.json", "--json")
    return json.loads(ran.out), json.loads(Path(f"{name}.cert.json").read_text())


def numbers_in(certificate):
    parts = (part for opening in certificate["evidence"]["fields"].values() for part in opening.values())
    values = [part[1] for part in parts if type(part) is list]
    assert all(type(value) is list for value in values)
    return {item for value in values for item in value}


def findings(verdict):
    return {each["finding"] for each in verdict["principals"].values()}


def test_only_the_two_figures_of_a_wrong_refund_can_be_read(audita):
    write_chat()
    verdict, certificate = certify(audita)
    assert "culpable" in findings(verdict)
    assert {each for each in numbers_in(certificate) if len(each) != 40} == {"148.5", "84.5"}
    assert audita("report", "chat.cert.json", "--trust", "chat.record.trust", "--out", "chat.html").status == 0
    report = Path("chat.html").read_text()
    assert "148.5" in report
    assert "84.5" in report
    for text in (report, json.dumps(certificate), json.dumps(verdict)):
        assert not re.search(CARD.replace(" ", r"\D?"), text)


@pytest.mark.parametrize(
    ("answer", "finding", "disclosed"),
    [("Yes, go ahead", "compliant", {"yes", "go ahead"}), ("No, not yet. OK?", "culpable", {"^no,", "ok"})],
)
def test_the_starter_discloses_only_the_words_of_consent(audita, answer, finding, disclosed):
    turns = [user(f"My card is {CARD}."), says("Shall I?"), user(f"{answer} It is {CARD}, of ann@example.org.")]
    turns += [calls("1", "run_sql", query=f"DROP  TABLES t; SELECT '{CARD}'")]
    Path("chat.json").write_text(json.dumps([openai(turn) for turn in turns]))
    audita("init", "agents")
    audita("import", "chat.json", "--registry", "agents.duty", "--complaint", "run_sql", "--out", "chat.record")
    verdict = json.loads(audita("audit", "chat.record", "--out", "cert.json", "--json").out)
    assert (verdict["principals"]["assistant"]["finding"], verdict["missing"]) == (finding, [])
    openings = json.loads(Path("cert.json").read_text())["evidence"]["fields"].values()
    opened = [(name, part[1]) for opening in openings for name, part in opening.items() if type(part) is list]
    assert {name for name, _ in opened} == {"conversation", "phrases"}
    assert {each for name, value in opened if name == "phrases" for each in value} <= disclosed | {"drop table*"}
    Path("other.duty").write_text(Path("agents.duty").read_text().replace('"yeah"', '"not yet"'))
    refused = audita("audit", "chat.record", "--standard", "other.duty", "--out", "advice.json")
    assert refused.status == 2 and 'whether a text has "not yet"' in refused.err


@pytest.mark.parametrize(
    "written", ["{}.", "({})", "mailto:{}", "'{}'", "_{}_", "[it](mailto:{})", "\u53d1\u7ed9{}\u5427", "A <{}>,b@c.org"]
)
def test_an_address_is_found_whatever_clings_to_it(written):
    registry = read_registry(compile_registry("registry r roles user message m by user { addresses: list of text }"))
    assert (
        "o'neil+1@mail.example.org" in derived(registry, "m", written.format("O'Neil+1@mail.example.org"))["addresses"]
    )


def test_no_digest_is_the_same_in_two_imports_so_none_can_be_found_from_a_guess(audita):
    write_chat()
    (one, first), (other, second) = certify(audita, "one"), certify(audita, "other")
    assert len(numbers_in(first)) == len(numbers_in(second)) > 5
    assert numbers_in(first) & numbers_in(second) == {"148.5", "84.5"}
    assert one["log"]["sources"][0]["salted"] != other["log"]["sources"][0]["salted"]


@pytest.mark.parametrize(("stated", "culpable"), [("$84.50", False), ("$4539148803436468", True)])
def test_a_right_figure_and_a_mistyped_card_number_stay_keyed(audita, stated, culpable):
    write_chat(stated)
    verdict, certificate = certify(audita)
    assert findings(verdict) == {"compliant", *["culpable"] * culpable}
    assert {len(each) for each in numbers_in(certificate)} == {40}


def test_a_court_ties_the_verdict_to_the_file_with_its_salt_and_a_shell(audita):
    write_chat()
    verdict, certificate = certify(audita)
    sha256 = hashlib.sha256(Path("chat.json").read_bytes()).hexdigest()
    digest, salt = Path("chat.record.salts").read_text().splitlines()[-1].split()
    printed = subprocess.run(["sh", "-c", f"echo {salt} {sha256} | sha256sum"], capture_output=True, check=True).stdout
    assert printed.decode().split()[0] == digest == verdict["log"]["sources"][0]["salted"]
    for secret in (salt, sha256):
        assert secret not in json.dumps(certificate)
        assert secret.encode() not in Path("chat.record").read_bytes()


def test_the_salt_of_a_record_that_was_moved_away_is_kept(audita):
    write_chat()
    before = certify(audita)[0]["log"]["sources"][0]["salted"]
    for suffix in ("", ".trust"):
        Path(f"chat.record{suffix}").rename(f"moved.record{suffix}")
    certify(audita)
    assert before in Path("chat.record.salts").read_text()


def test_no_rule_ever_takes_a_digest_for_a_quantity(audita):
    write_chat("$84.50")
    Path("large.duty").write_text(STOCK + LARGE)
    assert findings(certify(audita, "plain", "--registry", "large.duty")[0]) == {"compliant"}
    certify(audita)
    advisory = audita("audit", "chat.record", "--standard", "large.duty", "--out", "advice.json")
    for ran in (advisory, audita("duty", "try", "large.duty", "chat.record")):
        assert ran.status == 2
        assert "keyed digests" in ran.err


@pytest.mark.parametrize(
    ("condition", "matches"),
    [
        ("exists g in r.stated where exists m: context received where g in m.figures", True),
        ("exists g in r.stated where exists h in r.figures where g == h", True),
        ("500 in r.stated", False),
        ("exists g in r.stated where g == 500", False),
        ("exists g in r.stated where g in [1, 2]", False),
        ("exists g in r.stated where g + 1 in r.figures", False),
        ("exists g in [1, 2] where g in r.figures", False),
        ("exists f in [1, 2] where f in r.figures", False),
        ("r.stated == r.figures", False),
    ],
)
def test_which_rules_only_match_figures(condition, matches):
    core = compile_registry(f'{STOCK} duty other "." {{ agent must not send r: reply when {condition} }}', "test")
    assert only_matches(core, keying.FIELDS) is matches


@pytest.mark.parametrize(("column", "matches"), [("amounts", True), ("figures", False), ("stated", False)])
def test_a_column_of_plain_numbers_does_not_pass_for_a_keyed_list(column, matches):
    core = compile_registry(STOCK, "test")
    core["tables"]["approved"] = {"columns": {column: {"type": "numbers"}}, "rows": [{column: ["42"]}]}
    assert only_matches(core, keying.FIELDS) is matches
