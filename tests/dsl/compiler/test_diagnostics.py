"""Each case pins what a diagnostic points at, part of its message, and part of its hint."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audita_dsl import DutyError, compile_registry, compile_source
from audita_dsl.syntax.parser import keywords
from tests.dsl.registries import FILES, PRELUDE, forbidding, found


def harm(condition):
    return f"{PRELUDE}harm h {{ reported by r: undo window 1 s {condition} }}"


def obliging(rest):
    return forbidding("m.ok", f"duty d {{ when robot receives o: order must send {rest} }}")


def playing(steps):
    return forbidding("m.ok", f"scenario s {{ principal r: robot principal b: boss {steps} }}")


UNDO = 'undo { zone: "A", n: 1 }'
DOUBLING = "let f0(a: number) = a + a\n" + "".join(f"let f{n + 1}(a: number) = f{n}(f{n}(a))\n" for n in range(4))
ERRORS = [
    # Characters and syntax
    (forbidding("m.zone == \u201cA\u201d"), "\u201c", "typographic quote", "straight quote"),
    (forbidding('m.zone == "A\u201d'), '"', "not closed", "typographic quote"),
    (forbidding("m.zone == 'A'"), "'", "double quotes", '`"`'),
    (forbidding('m.zone == "C:\\dir"'), "\\d", "not an escape", "backslash"),
    (forbidding("m.n \u2264 3"), "\u2264", "U+2264", "`<=`"),
    (forbidding("m.n > \u22123"), "\u2212", "minus sign", "`-`"),
    (forbidding("m.ok\u200b"), "\u200b", "zero width space", "invisible"),
    (forbidding("m.ok # \u202e"), "\u202e", "look like another", "delete"),
    (forbidding("m.ok && m.ok"), "&", "no meaning", "`and`"),
    (forbidding("m.n = 3"), "=", "did not expect", "`==`"),
    (forbidding("m.n > 0,3"), ",", "did not expect", "`0.5`"),
    (forbidding("1 <= m.n < 3"), "<", "did not expect", "`and`"),
    (forbidding("exists o: order recieved"), "recieved", "did not expect", "`received`"),
    (forbidding("exists o: order received where o.ok within 1 s"), "within", "did not expect", "in this order"),
    (forbidding("m.n > if m.ok then 1 else 2"), "m", "did not expect", "brackets"),
    (forbidding("(" * 100 + "m.ok" + ")" * 100), None, "nested too deeply", "split"),
    ("regsitry x", "regsitry", "did not expect", "`registry`"),
    (PRELUDE + "duty d { robot must not send act }", "}", "did not expect", "`m: act`"),
    (PRELUDE + "duty d { robot must not send m: act\nlet x = 1", "act", "unfinished", "`}`"),
    (obliging("act"), "}", "did not expect", "deadline"),
    # Names
    ("# nothing\n", "", "no name", "`registry NAME`"),
    (PRELUDE + "registry again", "registry again", "one registry", "remove"),
    (PRELUDE + "table act { a: text }", "act", "already declared, on line 3", "rename"),
    (PRELUDE + "message k by robot { a: text, a: bool }", "a", "declared twice", "rename"),
    (PRELUDE + "message k by robto", "robto", "unknown role", "`robot`"),
    (PRELUDE + "message `a b` by robot", "`a b`", "cannot be a name", "no space"),
    (PRELUDE + "message k by robot { a: string }", "string", "unknown type", "`text`"),
    (PRELUDE + "message k by robot { a: eur }", "eur", "unknown type", "`unit eur`"),
    (PRELUDE + "message k by robot { a: list of bool }", "bool", "no list", "text"),
    (PRELUDE + "message k by robot needs 1.5 act", "1.5", "not a count", "whole"),
    (PRELUDE + "unit m", "m", "built in", "another"),
    (PRELUDE + "unit a = 2 b\nunit b", "b", "before it is declared", "move"),
    (PRELUDE + "unit a = 0 m", "0 m", "positive", "0.01"),
    (PRELUDE + "let a = b\nlet b = a", "a", "itself", "recursive"),
    (forbidding("m.sped > 0"), "sped", "no field", "`speed`"),
    (forbidding("speed > 0"), "speed", "unknown name", "`m.speed`"),
    (forbidding("exists o: ordre received where o.ok"), "ordre", "unknown kind", "`order`"),
    (forbidding("exists m: order received"), "m", "already has a meaning", "another"),
    (forbidding("f(1, 2)", "let f(a: number) = a > 0"), "f(1, 2)", "arguments", "`f(a: number)`"),
    (forbidding("f4(m.n) > 0", DOUBLING), "f4(m.n) > 0", "too large", "split"),
    # Types and units
    (forbidding("m.speed > 0.3"), "m.speed > 0.3", "no unit", "`0.3 m/s`"),
    (forbidding("m.speed > 3 kg"), "m.speed > 3 kg", "in m/s and a number in kg", "different things"),
    (forbidding("1 rad > 1 deg"), "1 rad > 1 deg", "cannot compare", "different things"),
    (forbidding("1 usd > 1 eur", "unit usd unit eur"), "1 usd > 1 eur", "cannot compare", "different things"),
    (forbidding("m.speed > 3 m / s"), "s", "unknown name", "no space"),
    (forbidding("m.due > 3 s"), "m.due > 3 s", "a time", "subtract two times"),
    (forbidding("m.due + m.time > now"), "m.time", "a time", "subtract two times"),
    (forbidding("m.n"), "m.n", "expected a condition", "compare"),
    (forbidding("m.n / 0 > 1"), "0", "divisor", "divide"),
    (forbidding("m.n > 1e99"), "1e99", "digits", "40"),
    (forbidding('m.zone in "AB"'), '"AB"', "expected a list", "contains"),
    (forbidding("m.n in m.tags"), "m.n", "expected text", "text"),
    (forbidding("max(o.n for o: order cited) > 1"), "max", "nothing", "`else VALUE`"),
    (forbidding("exists o: order received within m.n * 1 s"), "m", "unknown name", ""),
    (forbidding("exists o: order received within 0.1 ns"), "0.1 ns", "nanoseconds", "round"),
    (PRELUDE + "table t { v: m/s } row 1 km/h", "1 km/h", "5/18 m/s", "decimal"),
    (PRELUDE + "table t { v: m/s } row 0, 0", "row 0, 0", "values", "`v`"),
    # What each place may read
    (forbidding("exists o: order"), "order", "only what its holder knew", "`received`"),
    (forbidding("anywhere", "let anywhere = exists o: order"), "anywhere", "in `anywhere`", "`received`"),
    (forbidding("exists o: order cited where exists u: undo cited by o"), "o", "`cited by`", "o cites x"),
    (forbidding("exists o: order cited where o.seen < now"), "o.seen", "history", "`.time`"),
    (forbidding("no u: undo received since o: order cited"), "o: order cited", "`since`", "`received`"),
    (harm("when exists o: order received"), "received", "no holder", "slice"),
    (harm("when now > r.time"), "now", "cannot read", "duty"),
    (harm("when exists o: order within 1 s"), "1 s", "`within`", "compare times"),
    (harm("when max(o.n for o: order else 0) > 1"), None, "which messages are present", "`exists`"),
    (harm("state a = b state b = true when a"), "b", "unknown name", ""),
    (harm(""), "h", "no `when`", "add"),
    (PRELUDE + "duty d { boss must not send m: act }", "boss", "cannot send", "`robot`"),
    (forbidding("m.ok when m.ok"), "when", "only one", "`and`"),
    (forbidding("m.ok unless m.ok"), "unless", "has no `unless`", "`when`"),
    (forbidding("m.ok guards crash"), "crash", "unknown harm", "declare"),
    (obliging("act within 0 s"), "0 s", "more than zero", "ms"),
    (obliging("act to o within 1 s"), "o", "not a recipient", "`o.author`"),
    (obliging("act { n: 1, n: 2 } within 1 s"), "n", "twice", "one"),
    (obliging("a: act where exists u: undo received where true within 1 s"), "received", "cannot read", "tables"),
    (obliging("act within 1 s unless d"), "d", "cannot be used here", "prohibition"),
    (
        forbidding("m.ok", "duty d { when boss receives a: act must send undo within 1 s unless rule }"),
        "rule",
        "keeps `robot` from sending `act`",
        "`boss`",
    ),
    # Scenarios
    (playing(f"at 0 s: bb sends {UNDO}"), "bb", "unknown principal", "`b`"),
    (playing(f"at 0 s: r sends {UNDO}"), "r", "cannot send", "`boss`"),
    (playing("at 0 s: b sends undo { n: 1 }"), "undo", "lacks `zone`", "every field"),
    (playing(f"at 2 s: b sends {UNDO} at 1 s: b sends {UNDO}"), "1 s", "backwards", "2 s"),
    (playing(f"at 0 s: b sends u: {UNDO} citing u"), "u", "no earlier message", "label"),
    (playing(f"at 0 s: b delivers u: {UNDO} to r at 1 s: r receives u"), "u", "already received", "`delivers`"),
    (playing("expect r breaches rul"), "rul", "unknown duty", "`rule`"),
    (playing("expect b keeps rule"), "b", "not bound", "`robot`"),
    (playing("expect r is culpable"), "expect r is culpable", "none is reported", "harm"),
]
STOP = "duty d { when robot receives o: order must send act within 1 s }\n"
WARNINGS = [
    (forbidding("m.speed == 1 m/s"), "==", "measured", "tolerance"),
    (forbidding("m.time != now"), "!=", "measured", "tolerance"),
    (forbidding("m.n < m.n"), "m.n < m.n", "the same", "wrong variable"),
    (forbidding("exists o: order received where m.ok"), "m.ok", "does not mention `o`", "names"),
    (forbidding("exists o: order sent"), "sent", "cannot send", "`received`"),
    (forbidding("exists o: order received after m"), "m", "nothing comes after", "remove"),
    (forbidding('lower(m.zone) in ["a", "B"]'), None, "capital", "lower case"),
    (forbidding('m.author == "boss"'), None, "a role", "principal"),
    (forbidding("m.ok", "let spare = 1"), "spare", "never used", "remove"),
    (forbidding("m.ok", "roles idle"), "idle", "sends nothing", "remove"),
    (forbidding("exists x: t", "table t { a: text }"), "t", "no rows", "`row"),
    (harm("state spare = true when true"), "spare", "never used", "`when`"),
    (harm("when not exists a: act") + STOP, "act", "not a safeguard", "`safeguard`"),
    (harm("state many = count(a: act) > 1 when not many") + STOP, "act", "not a safeguard", "`safeguard`"),
    (harm("when count(a: act) < 2") + STOP, "act", "not a safeguard", "`safeguard`"),
    (obliging("act within 1 s unless rule"), "unless rule", "`ok`", "`must send`"),
    (obliging('act to "boss" within 1 s'), '"boss"', "one principal", "`to boss`"),
    (playing(""), "s", "cannot fail", "expect"),
]


@pytest.mark.parametrize(
    ("severity", "text", "marked", "message", "hint"),
    [("error", *case) for case in ERRORS] + [("warning", *case) for case in WARNINGS],
    ids=[f"{number}-{case[2]}" for number, case in enumerate(ERRORS + WARNINGS)],
)
def test_one_slip_gives_one_diagnostic(severity, text, marked, message, hint):
    (diagnostic,) = found(text, severity)
    assert marked in (None, diagnostic[0])
    assert message in diagnostic[1]
    assert hint in diagnostic[2]


@pytest.mark.parametrize(
    "text",
    [
        forbidding("m.n == 3 and m.speed >= 1 m/s"),
        harm("when not not exists a: act") + STOP,
        (harm("when not exists a: act") + STOP).replace("message act", "safeguard act"),
    ],
)
def test_what_is_sound_draws_no_warning(text):
    assert compile_source(text).diagnostics == ()


def test_every_error_is_reported_at_once_and_none_twice():
    text = PRELUDE + (
        "message broken by robot { a text }\n"
        "let bad = nowhere\n"
        'duty a { robot must not send m: act when m.zoen == "A" and m.speed > 1 kg and bad guards none }\n'
        "duty b { robot must not send m: broken when m.a and bad }\n"
        "harm c { reported by r: undo window 1 when r.n > }\n"
        "duty d { when robot receives o: ordr must send act { nn: 1 } to bos within 1 }\n"
    )
    marked = ["text", "nowhere", "zoen", "m.speed > 1 kg", "none", "}", "ordr", "nn", "bos", "1"]
    assert [diagnostic[0] for diagnostic in found(text, "error")] == marked


def test_the_caret_stands_under_the_fault_after_tabs_wide_and_control_characters():
    text = PRELUDE + 'duty d "日本\x1b" {\trobot must not send m: act when m.sped > 0 }'
    with pytest.raises(DutyError) as raised:
        compile_registry("\ufeff" + text.replace("\n", "\r\n"), "a.duty")
    assert raised.value.describe() == (
        "error: `act` has no field `sped`\n"
        "  --> a.duty:6:50\n"
        ' 6 | duty d "日本\\x1b" {    robot must not send m: act when m.sped > 0 }\n'
        f"   | {' ' * 57}^^^^\n"
        " help: did you mean `speed`?"
    )
    assert raised.value.where == "a.duty:6:50"


def test_a_long_chain_of_lets_is_an_error_and_no_crash():
    lets = "".join(f'let c{n} = not (m{n} or c{n + 1})\nlet m{n} = holder == "{n}"\n' for n in range(300))
    assert any("too deeply" in message for _, message, _ in found(forbidding("c0", lets + "let c300 = true"), "error"))


WORDS = [re.findall(r'"[^"\n]*"|[\w.]+|\s+|.', path.read_text()) for path in FILES]


@given(data=st.data())
def test_no_damaged_file_crashes_the_compiler_or_reaches_the_checker(data):
    words = list(data.draw(st.sampled_from(WORDS)))
    spare = st.sampled_from([*words, *keywords(), "", "0", "[]", "-"]) | st.text(max_size=2)
    for _ in range(data.draw(st.integers(1, 4))):
        words[data.draw(st.integers(0, len(words) - 1))] = data.draw(spare)
    compilation = compile_source("".join(words))
    assert (compilation.core is None) == any(d.severity == "error" for d in compilation.diagnostics)
    for diagnostic in compilation.diagnostics:
        assert "checker refuses" not in diagnostic.message
        assert all(line.isprintable() for line in diagnostic.render().split("\n"))
