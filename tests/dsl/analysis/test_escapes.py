"""`duty check` on duties that a culprit escapes by citing less or by sending more. Audits confirm the examples."""

import pytest

from audita_cert.authoring.scenarios import run_scenario
from audita_dsl import compile_source
from audita_dsl.analysis import Bounds, Finding, analyse

HEADER = """registry site
roles boss, robot, sensor
message order by boss { zone: text, limit: m/s }
message permit by boss
message halt by boss { zone: text }
message release by boss
message relay by robot { limit: m/s }
message resume by robot
message notice by robot
message motion by robot { zone: text, speed: m/s, started: time }
message hit by sensor { zone: text }
safeguard stopped by robot
safeguard cut by boss
"""
TOO_FAST = "(exists o: order cited by m where m.speed > o.limit)"
OBEY = "duty obey { when robot receives h: halt must send stopped within 1 s }\n"


def forbid(when, name="rule", kind="motion"):
    return f"duty {name} {{ robot must not send m: {kind} when {when} }}\n"


def crash(counts="s.time >= m.time", stop="stopped", name="crash"):
    rule = f"exists m: motion where m.zone == c.zone and not exists s: {stop} where {counts}"
    return f"harm {name} {{ reported by c: hit window 1 min when {rule} }}\n"


def findings(rules):
    return [each for each in analyse(compile_source(HEADER + rules).require(), Bounds()) if isinstance(each, Finding)]


def summary(rules):
    return [(finding.severity, finding.code, *finding.rules) for finding in findings(rules)]


def passes(rules, steps, *ending):
    compilation = compile_source("\n".join([HEADER, rules, "scenario pasted {", *steps, *ending, "}"])).require()
    return not run_scenario(compilation, compilation.scenarios[0]).failures


@pytest.mark.parametrize(
    "when",
    [
        TOO_FAST,
        "exists o: order received where m cites o and m.speed > o.limit",
        "not every o: order cited satisfies m.speed <= o.limit",
        "m.speed > min(o.limit for o: order cited else 9 m/s)",
        "count(o: order cited) > 1",
        f"{TOO_FAST} and exists h: halt received",
        f"{TOO_FAST} or not exists p: permit cited",
        "(exists o: order received where m cites o and m.speed > o.limit) or not exists p: permit cited",
        f"{TOO_FAST} or exists o: order received within 1 s where m.speed > o.limit",
        f"{TOO_FAST} or latest o: order received where o.zone == m.zone satisfies m.speed > o.limit",
    ],
)
def test_a_duty_that_binds_only_one_who_cites_is_reported_with_a_run(when):
    [finding] = findings(forbid(when))
    assert (finding.severity, finding.code, finding.rules) == ("warning", "cites-less", ("rule",))
    assert passes(forbid(when), finding.steps, "expect robot breaches rule")
    *history, last = finding.steps
    act, cited = last.split(" citing ")
    kept = [label for label in cited.split(", ") if f"`{label}`" not in finding.diagnostic.help]
    assert passes(forbid(when), [*history, act + " citing " * bool(kept) + ", ".join(kept)], "expect robot keeps rule")


def test_the_warning_points_at_the_citation_and_gives_a_remedy():
    [finding] = findings(forbid(f"m.speed > 1 m/s and {TOO_FAST}"))
    said = finding.diagnostic
    assert said.source.text[slice(*said.span)] == TOO_FAST[1:-1]
    assert said.message == "a `robot` escapes `rule` by not citing the `order` that binds it"
    assert "also read `order received`, or forbid a message that cites no `order`" in said.help


@pytest.mark.parametrize(
    "rules",
    [
        forbid("not exists o: order cited where m.speed <= o.limit"),
        forbid("count(p: permit cited) < 2"),
        forbid(f"{TOO_FAST} or not exists o: order cited"),
        forbid(f"{TOO_FAST} or exists o: order received where m.speed > o.limit"),
        forbid(f"{TOO_FAST} or not latest o: order received where o.zone == m.zone satisfies m.speed <= o.limit"),
        forbid(TOO_FAST) + forbid("not exists o: order cited", "cite_one"),
        forbid(
            f"{TOO_FAST} or not (exists r: relay cited where r.author != holder and m.speed <= r.limit)"
            " and not latest o: order received satisfies m.speed <= o.limit"
        ),
        "duty rule { robot must not send m: motion when m.speed > 1 m/s\n"
        "  instead { speed: min(o.limit for o: order cited else 1 m/s) } }",
    ],
)
def test_citing_less_is_no_escape_if_it_is_a_breach_or_the_act_has_another_ground(rules):
    assert summary(rules) == []


def test_an_obligation_that_a_citation_triggers():
    duty = "duty tell { when robot sends m: motion where exists o: order received%s must send notice within 1 s }\n"
    assert summary(duty % " where m cites o") == [("warning", "cites-less", "tell")]
    assert summary(duty % " where m cites o" + forbid("not exists o: order cited")) == []
    assert summary(duty % "") == []


def test_a_stop_that_a_later_motion_undoes_is_reported_with_a_run_that_clears_the_omission():
    rules = OBEY + crash()
    [finding] = findings(rules)
    said = finding.diagnostic
    assert (finding.severity, finding.code, finding.rules) == ("warning", "undone", ("obey", "crash"))
    assert said.source.text[slice(*said.span)] == "obey"
    assert said.message.startswith("a later `motion` undoes the `stopped` that `obey` requires")
    assert "forbid a `robot` to send `motion` while it owes the `stopped`" in said.help
    assert passes(rules, finding.steps, "end at 1 h", "expect robot breaches obey")
    assert not passes(rules, finding.steps, "end at 1 h", "expect robot is culpable")
    mended = rules + forbid("exists h: halt received")
    assert passes(mended, finding.steps, "end at 1 h", "expect robot is culpable")


@pytest.mark.parametrize(
    "rules",
    [
        crash("s.time >= m.started"),
        crash("s.time > m.time - 5 s"),
        crash() + forbid("exists h: halt received within 10 s"),
        crash() + forbid("exists h: halt received where h.zone == m.zone"),
        crash() + forbid("exists h: halt received where now - h.seen > 2 s"),
        crash() + forbid("no r: resume sent since h: halt received"),
        crash()
        + crash("s.author == m.author", name="other")
        + "duty rule { robot must not send m: motion when exists h: halt received guards other }",
    ],
)
def test_a_remedy_with_a_gap_still_leaves_the_stop_undone(rules):
    assert summary(OBEY + rules) == [("warning", "undone", "obey", "crash")]


@pytest.mark.parametrize(
    "rules",
    [
        crash("s.author == m.author"),
        crash("s.time >= m.time or not exists o: order cited by m where o.time > s.time"),
        crash(stop="cut"),
        crash() + forbid("exists h: halt received within 2 min where now - h.seen > 1 s"),
        crash() + forbid("no r: release received since h: halt received"),
        crash() + forbid("no s: stopped sent since h: halt received"),
        crash()
        + forbid("no r: resume sent since h: halt received")
        + forbid("no r: release received since h: halt received", "wait", "resume"),
    ],
)
def test_no_warning_where_sending_again_gains_nothing(rules):
    assert summary(OBEY + rules) == []


def test_a_duty_that_guards_another_harm_is_not_undone():
    obey = "duty obey { when robot receives h: halt must send stopped within 1 s guards other }\n"
    assert summary(obey + crash() + crash("s.author == m.author", name="other")) == []


def test_a_stop_that_another_party_owes_is_undone_unless_it_binds_the_mover():
    duty = "duty cut_power { when boss receives n: notice must send cut %s within 1 s }\n" + crash(stop="cut")
    heed = forbid("exists c: cut received")
    [finding] = findings(duty % "to robot")
    assert "owe the `cut` to each `robot`, and forbid a `motion` after receiving it" in finding.diagnostic.help
    assert passes(duty % "to robot", finding.steps, "end at 1 h", "expect robot breaches nothing")
    assert summary(duty % "" + heed) == [("warning", "undone", "cut_power", "crash")]
    assert summary(duty % "to robot" + heed) == []
