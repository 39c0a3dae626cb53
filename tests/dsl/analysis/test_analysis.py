"""`duty check`: each kind of finding, and that no "never" is false."""

import random
from collections import Counter

import pytest

from audita_cert.authoring.scenarios import run_scenario
from audita_check.registry.declarations import read_registry
from audita_dsl import compile_source
from audita_dsl.analysis import Bounds, Example, Finding, analyse
from audita_dsl.analysis.questions import can_be_judged
from audita_dsl.analysis.runs import Run
from audita_dsl.analysis.terms import Undecided
from audita_dsl.evaluation.occasions import tally
from tests.dsl.generate import CASES, condition, forbidding, random_log

HEADER = """registry site
roles boss, robot, sensor
table zones { zone: text, limit: m/s }
  row "dock", 0.5 m/s
message order by boss { zone: text, speed: m/s }
message halt by boss { zone: text }
message release by boss { zone: text }
message ping by boss { n: number, due: time }
message ack by robot { n: number }
message motion by robot { zone: text, speed: m/s }
message beat by robot
message mail by robot { to: list of text }
message hit by sensor { zone: text }
"""
OBEY = "duty obey { when robot receives o: order must send motion { zone: o.zone, speed: o.speed } within 1 s %s }\n"
STAY = "duty stay { robot must not send m: motion when exists h: halt received within 10 s where h.zone == m.zone }\n"


def answers(rules, **bounds):
    return list(analyse(compile_source(HEADER + rules).require(), Bounds(**bounds)))


def findings(rules, **bounds):
    return [answer for answer in answers(rules, **bounds) if isinstance(answer, Finding)]


def summary(rules, **bounds):
    return [(finding.severity, finding.code, *finding.rules) for finding in findings(rules, **bounds)]


def forbid(when, kind="motion"):
    return f"duty rule {{ robot must not send m: {kind} when {when} }}\n"


def underlined(finding):
    return [clause.source.text[slice(*clause.span)] for clause in finding.clauses]


def passes(rules, steps, *ending):
    compilation = compile_source("\n".join([HEADER, rules, "scenario pasted {", *steps, *ending, "}"])).require()
    return not run_scenario(compilation, compilation.scenarios[0]).failures


def test_a_dead_prohibition_is_traced_to_the_clauses_that_clash():
    when = 'm.zone == "A" and m.speed > 2 m/s and exists o: order received where o.zone == m.zone'
    [finding] = findings(forbid(f"{when} and o.speed < 1000 mm/s and m.speed <= o.speed"))
    assert (finding.severity, finding.code) == ("error", "never-fires")
    assert underlined(finding) == ["m.speed > 2 m/s", "o.speed < 1000 mm/s", "m.speed <= o.speed"]
    assert "^" * len("m.speed > 2 m/s") in finding.render()


@pytest.mark.parametrize(
    "when",
    [
        "(exists h: halt received within 1 s) and not exists g: halt received within 2 s",
        "exists h: halt received within 5 s where now - h.seen > 6 s",
        "exists h: halt received where h.time > m.time",
        "(exists o: order received) and count(p: order received) == 0",
        "exists h: halt received where h cites m and h.time < m.time",
        "count(h: halt received) < 0",
        'm.zone == "hall" and exists z: zones where z.zone == m.zone',
        "(latest o: order received satisfies o.speed > 1 m/s) and every p: order received satisfies p.speed < 1 m/s",
        "max(o.speed for o: order received else 0 m/s) < 1 m/s and exists p: order received where p.speed > 2 m/s",
        'm.zone starts with "a" and m.zone starts with "b"',
        'lower(m.zone) == "Dock"',
    ],
)
def test_what_no_log_of_any_length_can_breach_is_an_error(when):
    assert summary(forbid(when)) == [("error", "never-fires", "rule")]


@pytest.mark.parametrize(
    "when",
    [
        "count(h: halt received) >= 10",
        "sum(o.speed for o: order received where o.speed < 1 m/s) > 5 m/s",
        "exists p: ping received where p.due < now - 3 days",
        'm.zone == "a\\\\u{41}" and m.zone != "aA"',
        'm.zone contains "é" and m.zone ends with "中"',
        "3 * m.speed > 1 m/s and 3 * m.speed < 1.001 m/s",
        "exists h: halt received where exists r: release received where r cites h and r.author != h.author",
    ],
)
def test_an_example_can_be_pasted_into_a_scenario(when):
    breach, kept = answers(forbid(when))
    assert isinstance(breach, Example)
    assert isinstance(kept, Example)
    assert passes(forbid(when), breach.steps, "expect robot breaches rule")
    assert passes(forbid(when), kept.steps, "expect robot keeps rule")


def test_a_bound_that_is_too_small_gives_unknown_and_no_error():
    [finding] = findings(forbid("count(h: halt received) >= 10"), examples=3)
    assert finding.severity == "unknown"
    assert "up to 3 messages of each kind" in finding.render()
    assert summary(forbid("count(a in m.to) > 3", "mail"), examples=3) == [("unknown", "never-fires", "rule")]


def test_an_example_that_no_log_can_hold_is_not_offered():
    assert summary(forbid("3 * m.speed == 1 m/s")) == [("unknown", "never-fires", "rule")]


def test_what_needs_a_second_role_or_forbids_everything_is_only_a_warning():
    assert summary(forbid("exists h: halt sent")) == [("warning", "never-fires", "rule")]
    assert summary(forbid("m.speed > 1 m/s or m.speed < 2 m/s")) == [("warning", "always-fires", "rule")]
    assert summary("duty ban { robot must not send m: mail }") == []


def test_obligations_that_cannot_be_breached_or_met():
    duty = "duty rule { when robot receives p: ping where p.n > 3 must send a: ack %s }"
    [excused] = findings(duty % "within 1 s unless p.n > 2")
    assert (excused.code, underlined(excused)) == ("never-fires", ["p.n > 3", "p.n > 2"])
    [hopeless] = findings(duty % "{ n: p.n } where a.n < 2 within 1 s")
    assert (hopeless.code, underlined(hopeless)) == ("never-kept", ["p.n > 3", "a.n < 2"])
    [slow] = findings(duty % "where a.time > p.seen + 2 s within 1 s")
    assert slow.code == "never-kept"
    [trapped] = findings(duty % "where a.n > p.n and a.n < 5 within 1 s")
    assert (trapped.severity, trapped.code, trapped.rules) == ("error", "conflict", ("rule",))


def test_a_conflict_comes_with_a_run_in_which_either_choice_is_a_breach():
    rules = OBEY % "" + STAY
    [finding] = findings(rules)
    assert (finding.severity, finding.rules) == ("error", ("obey", "stay"))
    assert passes(rules, finding.steps[:-1], "end at 1 h", "expect robot breaches obey")
    assert passes(rules, finding.steps, "end at 1 h", "expect robot breaches stay")


def test_unless_settles_a_conflict_only_if_it_covers_it():
    assert summary(OBEY % "unless stay" + STAY) == []
    narrow = "unless exists h: halt received within 5 s where h.zone == o.zone"
    assert summary(OBEY % narrow + STAY) == [("error", "conflict", "obey", "stay")]


def test_a_holder_that_has_a_way_out_is_in_no_conflict():
    free = "duty go { when robot receives o: order must send r: motion where r.speed <= o.speed within 20 s }\n"
    assert summary(free + STAY + forbid("exists o: order received where m.speed > o.speed")) == []
    assert summary(OBEY % "" + forbid("not exists o: order cited where o.speed >= m.speed")) == []
    assert summary(OBEY.replace("1 s", "11 s") % "" + STAY) == []
    assert summary(OBEY % "" + forbid("not exists b: beat sent within 1 s")) == []


def test_prohibitions_that_conflict_only_together_are_all_named():
    go = "duty go { when robot receives o: order must send motion within 1 s }\n"
    floor = "duty floor { robot must not send m: motion when latest o: order received satisfies m.speed < o.speed }\n"
    assert summary(go + floor + STAY + forbid("m.speed > 2 m/s")) == [("error", "conflict", "go", "floor", "rule")]


def test_a_recurring_duty_can_be_in_conflict():
    rules = "duty alive { robot must send beat every 5 s }\n" + forbid("exists h: halt received", "beat")
    assert summary(rules) == [("error", "conflict", "alive", "rule")]


def test_a_conflict_that_rests_on_the_holder_s_own_messages_is_a_warning():
    reply = "duty reply { when robot receives p: ping must send ack { n: p.n } within 1 s }\n"
    rules = reply + forbid("count(a: ack sent within 10 s) >= 2", "ack")
    assert summary(rules) == [("warning", "conflict", "reply", "rule")]


def test_a_way_out_that_the_search_cannot_see_is_no_error():
    go = "duty go { when robot receives o: order must send motion within 1 s }\n"
    lower_case = forbid("lower(m.zone) == m.zone and exists h: halt received")
    assert summary(go + lower_case) == [("warning", "conflict", "go", "rule")]


def test_a_harm_or_a_state_that_cannot_occur():
    harm = "harm crash { reported by h: hit window 1 min %s }"
    [never] = findings(
        harm % 'when h.zone != "" and (exists m: motion where m.zone == h.zone) and count(m: motion) < 1'
    )
    assert (never.severity, never.code, len(never.clauses)) == ("error", "never-occurs", 2)
    idle = "state odd = exists m: motion where m.speed < m.speed\n when odd or exists m: motion"
    assert summary(harm % idle) == [("warning", "never-holds", "crash")]
    assert summary(harm % "when count(m: motion) >= 10") == []
    assert summary(harm % "when exists m: motion where h.time - m.time > 2 min") == [
        ("unknown", "never-occurs", "crash")
    ]


def test_no_random_log_contradicts_a_never():
    seen = Counter()
    for seed in range(CASES):
        chance = random.Random(seed)
        registry = read_registry(forbidding(["and", condition(chance, 2), condition(chance, 2)]))
        observed = {c.breached for _ in range(8) for c in tally(random_log(chance, registry, 12)).cases["rule"]}
        for breached in (True, False):
            try:
                answer = can_be_judged(registry, registry.duties[0], breached).answer(2)
            except Undecided:
                seen["unknown"] += 1
                continue
            seen["example" if isinstance(answer, Run) else "never"] += 1
            assert isinstance(answer, Run) or breached not in observed, registry.core["duties"]
    print(seen)
    assert seen["never"] > CASES // 10
    assert seen["unknown"] < CASES // 10
