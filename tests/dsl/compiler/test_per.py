"""A duty that is confined to one conversation."""

import pytest

from audita_dsl import compile_registry
from tests.dsl.registries import PRELUDE, condition, forbidding, found, judged

ORDER = {"speed": "1", "n": "1", "ok": True}
ACT = {"speed": "1", "n": "1", "ok": True, "tags": [], "due": "0", "gaps": []}
ELSEWHERE = [
    (100, "order", ORDER | {"zone": "A"}),
    (101, "order", ORDER | {"zone": "B", "ok": False}),
    (102, "undo", {"zone": "B", "n": "1"}),
    (110, "act", ACT | {"zone": "A"}),
    (111, "act", ACT | {"zone": "C"}),
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("exists o: order received", [True, False]),
        ("latest o: order received satisfies o.ok", [True, False]),
        ("no u: undo received since o: order received", [True, False]),
        ("held o: order received for 5 s satisfies o.ok", [True, False]),
        ("count(a: act sent) > 0", [False, False]),
        ("undone", [False, False]),
    ],
)
def test_it_reads_nothing_of_another_conversation(text, expected):
    core = compile_registry(forbidding(f"{text}\n  per zone", "let undone = exists u: undo received"))
    assert judged(core, ELSEWHERE)[0] == expected


def test_it_is_the_equality_written_out():
    confined = compile_registry(forbidding("exists o: order received where o.ok\n  per zone"))["duties"]["rule"]
    assert confined["when"] == condition("exists o: order received where o.zone == m.zone and o.ok")


def test_an_obligation_is_met_only_in_its_trigger_s_conversation_and_yields_to_a_prohibition_as_that_stands():
    def owed(clauses, fields=""):
        forbidden = "duty calm { robot must not send m: act when exists u: undo received }\n"
        duty = f"duty owed {{ when robot receives o: order must send act {fields} within 1 s unless calm {clauses} }}"
        return compile_registry(PRELUDE + forbidden + duty)["duties"]["owed"]

    assert owed("per zone") == owed("", "{ zone: o.zone }")


@pytest.mark.parametrize(
    ("duty", "message"),
    [
        ("robot must not send m: act when exists u: undo received per ok", "`ok` of `act` is not text"),
        ("robot must not send m: act when exists u: bare received per zone", "`bare` has no field `zone`"),
        ("robot must send act every 1 s per zone", "a recurring duty has no `per`"),
    ],
)
def test_a_kind_that_cannot_be_confined_is_an_error(duty, message):
    assert [each[1] for each in found(f"{PRELUDE}message bare by boss\nduty rule {{ {duty} }}", "error")] == [message]


def test_a_list_of_fields_may_end_in_a_comma():
    assert compile_registry(f"{PRELUDE}message m by boss {{ a: text, }}") == compile_registry(
        f"{PRELUDE}message m by boss {{ a: text }}"
    )
