"""What the page says of each kind of verdict, and what it must not say."""

import hashlib
import json
import re

import pytest

from tests.engine.report import cases, pages
from tests.engine.report.pages import LABELS, text

HAD = "the harm would not have occurred"


@pytest.mark.parametrize("name", cases.CASES)
def test_every_page_is_inert_and_says_how_to_check_it_again(case, name):
    made = case(name)
    again = pages.check(made.html, made.verdict).said("again")
    assert hashlib.sha256(made.data).hexdigest() in again
    assert ("--trust" in again) == (made.trust is not None)
    assert not made.trust or str(made.trust.recorders[0]) in again


@pytest.mark.parametrize("name", cases.SHIPPED)
def test_the_table_of_each_example_is_its_expected_verdict(page, name):
    expected = json.loads((cases.SHIPPED[name].parent / "expected.json").read_bytes())[name]
    shown = page(f"example-{name}")
    assert set(shown.findings()) == {f'"{party}"' for party in expected}
    for party, result in expected.items():
        _, breach, causation, label = shown.findings()[f'"{party}"']
        assert LABELS[label] == result["finding"]
        assert re.search(r"Involvement (?:between )?(\S+)", causation)[1] == result["involvement"][0]
        assert re.findall(r'Broke "(\w+)"', breach) == result["breaches"]
        assert (f'"{party}"' in shown.said("answer")) == (result["finding"] == "culpable")
    assert "1/2 is not 50% of the damages" in shown.said("findings")


@pytest.mark.parametrize(
    ("name", "warning", "headline"),
    [
        ("example-omission", "IMPORTED LOG.", "On an imported log, one party is culpable"),
        ("advisory", "ADVISORY, NOT SEALED.", "Under an advisory standard, one party would be culpable"),
        ("incomplete", "INCOMPLETE:", "No finding can be made"),
        ("lost", "INCOMPLETE:", "No finding can be made"),
        ("unexplained", "UNEXPLAINED:", "Nobody is shown to be culpable"),
        ("refuted", "REFUTED:", "One party is culpable"),
        ("open_question", "OPEN:", "One party is culpable"),
        ("hurried", "NOT TIGHT:", "Nobody is shown to be culpable"),
        ("unsplit", "UNSPLIT:", "Two parties are culpable"),
        ("unrecorded", "BROKEN TRAIL:", "Nobody is shown to be culpable"),
        ("another_key", 'ANOTHER KEY signed for "planner-a".', "Nobody is shown to be culpable"),
        ("demo", "Three parties", "Three parties are culpable"),
    ],
)
def test_what_qualifies_a_verdict_comes_first(page, name, warning, headline):
    assert page(name).said("summary").startswith(warning)
    assert text(page(name).root.find(".//h1")) == headline


class TestCounterfactuals:
    def test_one_message(self, page):
        expected = f'By the declared rules, had "planner-a" not sent the "drive" message "drive-a", {HAD}.'
        assert expected in page("example-inert-twin").said("cause")

    def test_a_party_in_a_joint_cause_is_not_said_to_have_sufficed(self, page):
        both = (
            '"planner-a" not sent the "drive" message "drive-a" and "planner-b" not sent the "drive" message "drive-b"'
        )
        for party in ("planner-a", "planner-b"):
            said = page("example-redundancy").reason(party)
            assert f"had {both}, {HAD}. Changing only some of these acts would not have been enough." in said
            assert said.count(HAD) == 1

    def test_an_omission_states_its_deadline_and_what_it_assumes_of_others(self, page):
        said = page("omission").said("cause")
        assert f'had "supervisor" sent the "halt" message that was due by 10:01:42.500, {HAD}. This assumes' in said
        assert "This assumes" not in page("example-ignored-halt").said("cause")

    def test_a_message_that_reached_only_some_is_not_said_to_be_unsent(self, page):
        said = page("two_causes").said("why")
        assert 'to send the "halt" message ("zone" "A") to "amr-7", and did not' in said
        assert 'Its next such message ("zone" "A") went to "amr-8" at 10:01:40.300' in said
        assert page("two_causes").said("cause").count(HAD) == 2

    def test_what_is_held_comes_before_the_conclusion(self, page):
        assert f'and had it remained true that the condition "second" did not hold, {HAD}.' in page("held").said(
            "cause"
        )

    @pytest.mark.parametrize("name", ["shredded", "open_question", "delayed"])
    def test_a_cause_from_one_completion_is_never_stated_flatly(self, page, name):
        sentences = [text(each) for each in page(name).all("had")]
        hedge = re.compile(r"on at least one way of answering the open questions, had")
        assert sentences and all(map(hedge.search, sentences))
        assert not [box for box in page(name).boxes() if "| cause" in box]

    def test_a_refuted_cause_is_not_asserted_and_taints_the_others(self, page):
        assert HAD not in page("refuted").reason("planner-e")
        assert "So it is not found culpable" in page("refuted").reason("planner-e")
        assert "which a sealed replay has contradicted, had" in page("refuted").reason("supervisor")
        assert text(page("refuted").all("plan")[0]).startswith("REFUTED")

    def test_a_finding_is_not_explained_by_the_cause_that_was_refuted(self, page):
        shown = page("half_refuted")
        assert '"amr-7" is culpable' in shown.said("answer")
        assert "By a sealed replay, which is attested and not proved, had" in shown.said("cause")
        assert not [box for box in shown.boxes() if "refuted cause" in box]

    def test_only_a_confirmed_cause_is_called_confirmed(self, page):
        assert "A replay of the incident confirmed this cause" in page("demo").said("cause")
        assert "confirmed this" not in page("unconfirmed").own_words()
        assert "require a replay" in page("unconfirmed").said("answer")

    def test_an_idle_breach_made_no_difference_and_an_unguarded_one_may_have(self, page):
        assert "the harm would still have occurred" in page("example-preemption").reason("planner-b")
        said = page("unguarded").reason("supervisor")
        assert "would still" not in said and "does not guard against this harm" in said
        assert "No breach is part of a cause" not in page("unguarded").said("findings")

    def test_a_breach_that_only_a_failed_effect_sets_aside_is_not_cleared(self, page):
        assert "In dispute (breach on the path)" in page("cut").reason("planner-b")


@pytest.mark.parametrize(
    ("name", "party"),
    [
        ("example-unacknowledged", "supervisor"),
        ("delayed", "supervisor"),
        ("delayed", "amr-7"),
        ("shredded", "planner-b"),
        ("lost", "supervisor"),
        ("silent", "supervisor"),
        ("hole", "amr-7"),
        ("another_key", "planner-a"),
        ("unrecorded", "planner-a"),
        ("unrecorded", "supervisor"),
    ],
)
def test_an_open_question_is_not_worded_as_a_breach(page, name, party):
    assert not re.search(r"\bbroke\b|sent no|did not send|BREACH", page(name).reason(party))
    assert not re.search("Broke|^None$", page(name).findings()[f'"{party}"'][1])
    assert not [box for box in page(name).boxes() if f'"{party}"' in box and re.search("BREACH|did not send", box)]
    assert "DEADLINE MISSED" not in page(name).said("timeline")


@pytest.mark.parametrize("name", cases.INCIDENTS)
def test_every_undetermined_party_is_given_its_reason_and_what_can_settle_it(case, page, name):
    for party, result in case(name).verdict.get("principals", {}).items():
        if result["finding"] == "undetermined" and name != "hostile":
            said = page(name).reason(party)
            assert f"In dispute ({result['reason']})." in said and "What can settle it." in said


def test_a_silent_party_is_named_on_the_first_screen_beside_the_culpable(page):
    assert page("silent").said("answer").startswith('"planner-a" is culpable')
    expected = '"supervisor" owed a "halt" message, and fell silent: if it sent none, it is culpable.'
    assert page("silent").said("silent") == expected
    assert page("omission").part("silent") is None


def test_an_own_act_names_what_is_struck_out_before_it_says_what_would_have_happened(page):
    shown = page("own_act")
    assert "Involvement 0 (1/2 as its own act)" in shown.findings()['"planner-b"'][2]
    struck = 'citations struck out (that of the "drive" message in the "drive" message "second"), had'
    assert struck in shown.reason("planner-b") and "struck" not in shown.reason("planner-a")
    assert "only passed on" not in shown.reason("planner-b")


def test_compliant_names_its_period(page):
    period = "from 10:00:44 to 10:01:44 UTC on 2 March 2026"
    assert period in page("omission").said("summary") and period in page("omission").reason("scanner")
    assert period in page("exoneration").said("why") and period in page("shift").said("answer")


def test_what_is_not_in_the_evidence_is_never_said_to_have_been_sent(page):
    shown = page("unrecorded")
    assert 'said to be from "planner-a", named by "amr-7". The report descends from it' in shown.said("evidence")
    assert not re.search(r'"planner-a" sent|"planner-a" \| sent', shown.said("graph") + " ".join(shown.boxes()))
    assert not re.search(r'(?<!may have )sent the "drive"', page("another_key").said("timeline"))


def test_an_incomplete_verdict_has_no_cause_and_clears_nobody(page):
    for name in ("incomplete", "lost"):
        assert not page(name).boxes() and not page(name).all("had")
        assert "broke no duty" not in page(name).own_words()
    assert "a whole entry is missing" in page("lost").said("evidence")
    assert "audita merge" in page("lost").reason("supervisor")


def test_an_exoneration_says_nothing_of_anyone_elses_breach(page):
    shown = page("exoneration")
    assert list(shown.findings()) == ['"planner-a"']
    assert shown.said("answer").startswith('"planner-a" is not culpable for this harm')
    assert not re.search("BREACH|MISSED|BROKEN|It broke the", shown.own_words())


def test_a_blame_shift_compares_two_worlds_and_convicts_nobody(page):
    shown = page("shift")
    assert "Its involvement in the harm is 1, and would be 0" in shown.said("answer")
    assert "no harm at all" in shown.said("why") and "finds nobody culpable" in shown.said("summary")
    marks = sorted(box.split(" | ")[-2] for box in shown.boxes() if box.startswith("BREACH"))
    assert marks == ["kept as is", "undone"]


def test_the_graph_marks_causes_omissions_and_cut_citations(page):
    assert 'CULPABLE BREACH | "supervisor" | did not send | "halt" | cause A | 3' in page("omission").boxes()
    assert '"amr-7" | would have sent | "stopped" | 5' in page("omission").boxes()
    assert "It would have worked against 6." in page("omission").said("graph")
    assert page("cut").boxes()[1:3] == [
        '"planner-a" | sent "drive" | cause B | 2',  # It is older than the window, and counts all the same.
        'BREACH | "planner-b" | sent "drive" | "rival" | cut: no effect | 3',
    ]
    assert page("cut").said("graph").count("It is cited, but cut off from 4.") == 1


def test_the_timeline_has_each_deadline_in_its_place(page):
    rows = [row for row in page("example-ignored-halt").all("events")[0].find("tbody") if row.get("class") != "day"]
    deadlines = [(text(row[0]), row.get("class")) for row in rows if "The deadline" in text(row)]
    assert deadlines == [("10:00:02.420", "missed"), ("10:00:02.520", "met")]
    assert [text(row[0]) for row in rows] == sorted(text(row[0]) for row in rows)
    assert "The time that its author signed: 10:01:42.200." in page("delayed").said("timeline")


def test_the_chart_draws_each_event_to_scale(page):
    chart = page("omission").all("chart")[0]
    order, drive, *_ = (int(mark.get("cx")) for mark in chart.iter("circle"))
    harm, missed = (
        int(re.search(r"\d+", chart.find(f"path[@class='{name}']").get("d"))[0]) for name in ("end", "mark missed")
    )
    assert [round(4 * (harm - x) / (harm - order), 1) for x in (drive, missed)] == [3, 1.5]


def test_the_duties_are_those_in_force_and_are_called_sealed_only_if_they_were(page):
    said = page("revised").said("duties")
    assert said.index("within 9 s") < said.index("BROKEN") < said.index("within 1 s")
    assert 'no acceptance by "supervisor"' in said
    assert "The recorder dates that 10:00:00 UTC on 2 March 2026, before the harm" in page("omission").said("duties")
    assert "No trusted witness shows when the log was really written" in page("omission").said("duties")
    assert "within 0.1 s" in page("advisory").said("duties")
    for name in ("advisory", "example-omission"):
        assert not re.search("were sealed|accepted|certified", page(name).said("duties"))


def test_missing_and_suspect_evidence_and_the_assumptions_are_listed(case, page):
    assert 'of "drive-b", written by "planner-b", cited by "amr-7"' in page("shredded").said("evidence")
    assert "an offered item" in page("hostile").said("evidence")
    listed = [[text(item) for item in column.iter("li")] for column in page("demo").all("footing")[0]]
    assert listed == [case("demo").verdict[key] for key in ("proved", "attested", "assumed")]


def test_a_thousand_messages_are_folded_and_every_one_is_accounted_for(page):
    shown = page("thousand")
    short, whole = ([row for row in table.find("tbody") if row.get("class") != "day"] for table in shown.all("events"))
    folded = sum(int(re.search(r": (\d+) messages", text(row))[1]) for row in short if row.get("class") == "folded")
    assert len(short) <= 45 and len(whole) == 1004
    assert folded + sum(row.get("class") != "folded" for row in short) == 1004
    assert f"Of 1,004 events, {folded} are only counted" in shown.said("timeline")
    assert 'sent the "presence" message to "planner-0"' in " ".join(map(text, short)), "what the culprits were told"
    assert sum(int(found[1]) if (found := re.search(r"(\d+) messages", box)) else 1 for box in shown.boxes()) == 603
    assert not [card for card in shown.part("reasons").find("details").iter("article") if "CULPABLE" in text(card)]
    assert "Of 603 things" in shown.said("graph")


def test_a_partys_text_is_only_ever_a_quotation(page):
    shown = page("hostile")
    assert not re.search(r'[<>"{\\]|alert|COMPLIANT\.|WWW|7\*7', shown.own_words())
    assert all(re.fullmatch(r'"(?:[^"\\]|\\.)*"', each.text) and not len(each) for each in shown.all("said"))
    assert "\u0301" * 3 not in "".join(shown.root.itertext())


def test_names_that_look_alike_are_told_apart(page):
    labels = {party: row[-1] for party, row in page("hostile").findings().items()}
    assert [label for party, label in labels.items() if party.startswith('"pl\\u0430nner-a" (no. ')] == ["CULPABLE"]
    assert labels['"planner-a"'] == "COMPLIANT"
    twins = {re.search(r"no\. (\d+)", party)[1]: label for party, label in labels.items() if "WWW" in party}
    register = {text(row[0]): text(row[1]) for row in page("hostile").all("register")[0].find("tbody")}
    assert {register[number]: label for number, label in twins.items()} == {
        f'"{cases.TWINS[0]}"': "CULPABLE",
        f'"{cases.TWINS[1]}"': "COMPLIANT",
    }


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("model", 'Changing "suzy throws", with "billy hits" kept unchanged, avoids the outcome.'),
        ("conformance", "ZERO ESCAPES in entries 0 to"),
        ("equivocation", '"supervisor" signed two histories'),
    ],
)
def test_the_other_kinds_have_the_checkers_own_words(page, name, words):
    assert words in page(name).said("summary")
    assert "finds nobody culpable" in page(name).said("summary")
