"""The report tells what happened, in the values that decided it and in no others."""

import json
import re

import pytest

from audita_cert import PrivateKey, audit
from audita_cert.attribution import scope
from audita_cert.common.files import certificate_text
from audita_cert.importers.file import import_file
from audita_cert.record.write import tallying
from audita_cert.report.page import make_report
from audita_cert.report.text import marked
from audita_check import read_trust
from audita_check.output.account import telling
from audita_check.output.text import verdict_lines
from tests.checker.site import WAREHOUSE, Site
from tests.engine.report import pages
from tests.engine.report.pages import Page, text
from tests.support import EXAMPLES, ROOT

CARD = "4111111111111111"


def accounts(page):
    return [text(each).replace('"', "") for each in page.all("account")]


def reported(certificate, trust):
    report = make_report(certificate_text(certificate).encode(), trust)
    return pages.check(*report), report


@pytest.mark.parametrize(
    ("name", "account"),
    [
        (
            "silent",
            "At 10:01:40.000, planner-a received the presence message from scanner (zone A, occupied). "
            "At 10:01:41.000, it sent the drive message (zone A) with speed 1 m/s, above the limit of 0.3 m/s.",
        ),
        (
            "omission",
            "At 10:01:42.000, supervisor received the presence message from scanner (occupied, zone A). "
            "It had 0.5 s, until 10:01:42.500, to send the halt message (zone A) to amr-7, and did not.",
        ),
        (
            "example-delegation",
            "planner-a cited the order message from dispatch (limit 0.3 m/s). "
            "At 10:00:01.000, it sent the drive message with speed 1 m/s, above the limit of 0.3 m/s.",
        ),
        ("midair", "At 21:00:00.000, provider sent the roster message with controllers 1, below the minimum of 2."),
    ],
)
def test_the_first_screen_gives_a_breach_in_its_values(page, name, account):
    assert account in accounts(page(name))


def test_a_wrong_figure_is_told_beside_the_one_that_was_received(page):
    [account] = accounts(page("trace"))
    assert "billing sent the reply message (stated 148.5). There is no 148.5 in any" in account
    assert "The closest found is 84.5, in the " in account and "from read_ledger" in account


def test_parties_that_did_the_same_are_told_once(page):
    [account] = accounts(page("demo"))
    assert "planner-a, planner-b and planner-f each received" in account and "each sent the drive" in account


def test_the_undetermined_follow_the_breaches_with_what_would_settle_each(page):
    assert [each.get("id") for each in page("silent").all("answer")[0].iter("dd")][3:5] == ["why", "undetermined"]
    said = page("silent").said("undetermined")
    assert said.startswith('The evidence neither convicts nor clears "supervisor".')
    assert re.search('At issue is the duty "halt_on_entry": ".+" "supervisor" may or may not have failed to send', said)
    assert "What would settle it: Its own journal." in said
    assert page("omission").part("undetermined") is None


def test_no_message_goes_by_a_hexadecimal_id(case, page):
    verdict = case("trace").verdict
    assert re.search("[0-9a-f]{16}", verdict["principals"]["billing"]["occasions"][0]["message"]["name"])
    for section in ("summary", "findings", "reasons", "graph", "timeline", "evidence"):
        assert not re.search("[0-9a-f]{12}", page("trace").said(section)), section


def test_a_card_number_in_a_users_message_is_not_printed(tmp_path):
    trace = (EXAMPLES / "agents/refund.trace.json").read_text()
    (tmp_path / "trace").write_text(planted := trace.replace("1187", CARD))
    assert planted != trace
    trust = import_file(tmp_path / "trace", tmp_path / "record", None, "final").trust
    page, report = reported(audit(tmp_path / "record"), trust)
    assert "84.5" in page.said("why")
    assert CARD not in report.html + "\n".join(verdict_lines(report.verdict))


def test_a_value_that_a_rule_reads_and_that_decided_nothing_is_not_printed(tmp_path):
    site = Site(tmp_path)
    site.send(90, "scanner", "presence", "earlier", to="supervisor", zone="nursery", occupied=False)
    site.receive(90, "supervisor", "earlier")
    page, report = reported(audit(site.moving().person().contact().path), site.trust)
    assert '"earlier"' in page.said("timeline") and "nursery" not in report.html


def test_an_account_that_takes_too_long_leaves_the_verdict_as_it_was(case, monkeypatch):
    made = case("silent")
    monkeypatch.setattr(telling, "STEPS", 3)
    html, verdict = make_report(made.data, made.trust)
    assert accounts(Page(html)) == ["planner-a sent the drive message at 10:01:41.000, with speed 1 m/s and zone A."]
    whole = json.loads(json.dumps(made.verdict))
    for occasion in whole["principals"]["planner-a"]["occasions"]:
        assert occasion["account"]
        occasion["account"] = None
    assert json.loads(json.dumps(verdict)) == whole


def test_the_first_screen_says_when_it_shows_only_one_of_the_causes(page):
    assert page("midair").said("cause").endswith("Section 2 has 2 more causes, for the other culpable parties.")
    assert "Section 2" not in page("two_causes").said("cause")


def test_a_period_starts_no_sooner_than_its_log(page):
    summary = page("trace").said("summary")  # The harm's window is a year.
    assert "2025" not in summary
    assert re.search(r"from \S+ to \S+ UTC on 2 March 2026", summary)


def test_a_minimum_reads_as_a_minimum(page):
    assert "Needs at least 1 of the drive messages that it cites." in page("omission").said("duties")


def test_a_link_and_a_message_only_seen_are_not_called_citations(page, tmp_path):
    timeline = page("midair").said("timeline")
    assert "By a link that the rules declare, and not by its author's word, it follows" in timeline
    assert len(page("midair").all("linked", "graph")) == 2, "the arrow, and its legend"
    site = Site(tmp_path).moving()
    site.send(101.5, "planner-b", "drive", "other", to="amr-7", zone="A", speed=1)
    site.receive(102, "amr-7", "other")
    site.at(102.5)
    fields, sent = {"zone": "A", "speed": 1}, site.sent
    sent["motion"] = site["amr-7"].send("motion", fields, cites=[sent["drive"]], saw=[sent["other"]], name="second")
    shown, _ = reported(audit(site.contact().path), site.trust)
    assert 'It cites "drive". Its author only saw "other", and may or may not' in shown.said("timeline")
    assert "but was only seen, and not cited" in shown.said("graph") and shown.all("seen", "graph")


def test_findings_are_gathered_by_organisation_and_a_breach_names_its_version(tmp_path):
    site = Site(tmp_path, WAREHOUSE, {"amr-7": "robot", "scanner": "sensor"})
    site.operator.enroll("planner-a", "planner", (key := PrivateKey()).public, organisation="Acme Robotics")
    planner = site.start("planner-a", key)
    planner.accept(site.revision)
    site.person(100, told="planner-a")
    site.at(101)
    site.sent["drive"] = planner.send("drive", {"zone": "A", "speed": 1}, pins={"firmware": "v4.2"})
    site.send(102, "amr-7", "motion", cites="drive", zone="A", speed=1)
    page, _ = reported(audit(site.contact().path), site.trust)
    assert page.said("answer").endswith('The log\'s operator lists it under "Acme Robotics".')
    assert page.said("organisations") == '"Acme Robotics": culpable, "planner-a".'
    assert 'Recorded version: "firmware" "v4.2".' in page.said("why")


@pytest.mark.parametrize("name", ["nobody", "no-one", "Not", "CLEARED", "is-compliant", "7", "two words", "a\u0301"])
def test_a_name_that_could_pass_for_the_pages_words_keeps_its_quotation_marks(name):
    assert f">&#34;{name}&#34;</bdi> is culpable" in marked(f'"{name}" is culpable')


def test_a_plain_name_has_a_typeface_and_no_quotation_marks():
    assert marked('"amr-7" is culpable') == '<bdi class="said name whole">amr-7</bdi> is culpable'


def test_a_saved_report_says_that_it_is_a_copy(page):
    assert "This is a copy, which anyone could have edited. Draw it again" in text(page("demo").all("masthead")[0])
    assert "audita-check.html" in page("demo").said("again") and "accepted it" not in page("demo").own_words()


def test_many_parties_that_were_not_examined_take_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(scope, "WHOLE_BELOW", 10)
    monkeypatch.setattr(tallying, "SPACING", 20_000)
    monkeypatch.setattr(tallying, "SPACING_PER_PARTY", 0)
    events = tmp_path / "events.jsonl"
    idle = [json.dumps({"principal": f"a-planner-with-a-long-name-{n}", "role": "planner"}) for n in range(100)]
    events.write_text("\n".join([*idle, (EXAMPLES / "warehouse/omission.jsonl").read_text()]))
    page, report = imported(tmp_path, events, EXAMPLES / "warehouse/warehouse.duty")
    lines = verdict_lines(report.verdict)
    assert len([line for line in lines if "long-name" in line]) == 1 and len(lines) < 100
    assert "nothing sealed in the window is left out" not in report.html and "tallies" in page.said("footing")
    assert "101 other parties were not examined" in page.said("summary") and page.part("undetermined") is None
    assert report.html.count("long-name-99") == 1 and len(page.findings()) < 10


def imported(folder, source, duties, complaint=None):
    import_file(source, record := folder / "log.record", duties, complaint)
    return reported(audit(record), read_trust((folder / "log.record.trust").read_bytes()))


def test_a_chat_log_is_told_with_no_invented_date_and_by_the_words_that_were_missing(tmp_path):
    call = {"id": "1", "function": {"name": "cancel_booking", "arguments": "{}"}}
    turns = [{"role": "user", "content": f"My card is {CARD}."}, {"role": "assistant", "tool_calls": [call]}]
    (tmp_path / "chat.json").write_text(json.dumps(turns))
    starter = ROOT / "dsl/audita_dsl/starters/agents.duty"
    page, report = imported(tmp_path, tmp_path / "chat.json", starter, "cancel_booking")
    [account] = accounts(page)
    assert re.match(r"At step \d, assistant received the request .* There is no yes, yeah, .* in the phrases", account)
    for said in (text(page.root), "\n".join(verdict_lines(report.verdict))):
        assert not re.search(rf"\b1970\b|00:00:00|{CARD}", said) and "source has no times" in said


def test_a_receipt_that_the_rules_only_assume_is_told_as_assumed(tmp_path):
    duties = WAREHOUSE.replace("occupied: bool }", "occupied: bool }\n  delivered within 50 ms")
    (tmp_path / "duties").write_text(duties)
    assumed, _ = imported(tmp_path, EXAMPLES / "warehouse/unacknowledged.jsonl", tmp_path / "duties")
    assert (
        "That is assumed: no record shows its arrival, and the rules say that it takes at most 0.05 s"
        in accounts(assumed)[0]
    )
    acknowledged = tmp_path / "acknowledged"
    acknowledged.mkdir()
    shown, _ = imported(acknowledged, EXAMPLES / "warehouse/omission.jsonl", tmp_path / "duties")
    assert "assumed" not in accounts(shown)[0]
