"""The checker trusts no compiler: each case breaks one thing in a sound core registry, and names the rule."""

import copy

import pytest

from audita_check.errors import Rejected
from audita_check.registry.declarations import read_registry
from audita_dsl import compile_registry
from tests.dsl.compiler.test_reference import SCHEMA
from tests.dsl.registries import forbidding

SOUND = compile_registry(
    forbidding(
        "m.ok",
        """
        table caps { cap: number } row 1
        message plan by boss effect a: act
        duty obey { when robot receives o: order must send a: act { n: o.n } to boss within 1 s }
        duty beat { robot must send act every 1 s }
        harm crash { reported by r: undo window 1 s state moved = exists a: act when moved }
        """,
    )
)
GONE = object()
ONE, TEXT = ["number", "1"], ["text", "a"]


def binder(source, of="order", where=True, **more):
    return {"var": "x", "from": source, "of": of, "where": where, **more}


def reads(source, **more):
    return ["exists", binder(source, **more)]


COUNT = ["count", binder("slice")]
WHEN, HARM = "duties.rule.when", "harms.crash.when"
MISSHAPEN = [
    ("D1", "format", "audita-registry/2"),
    ("D1", "harms", GONE),
    ("D1", "extra", 1),
    ("D1", "roles", "robot"),
    ("D1", "kinds.act.delivered", GONE),
    ("D1", "kinds.act.safeguard", 1),
    ("D1", "kinds.act.needs", {"order": -1}),
    ("D1", "kinds.act.needs", {"order": True}),
    ("D1", "kinds.act.fields.n.type", "float"),
    ("D1", "kinds.act.delivered", "-1"),
    ("D1", "harms.crash.window", "0.0000000001"),
    ("D1", "duties.rule.unless", False),
    ("D1", "duties.obey.to", ["everyone"]),
    ("D1", "duties.rule.text", None),
    ("D2", "name", ""),
    ("D2", "name", "a b"),
    ("D2", "name", "@now"),
    ("D2", "name", "a" * 129),
    ("D3", WHEN, None),
    ("D3", WHEN, []),
    ("D3", WHEN, ["eval", TEXT]),
    ("D3", WHEN, ["not", True, True]),
    ("D3", WHEN, ["<", ["/", ONE, ONE], ONE]),
    ("D3", WHEN, reads("received", limit=1)),
    ("D4", WHEN, reads("log")),
    ("D4", WHEN, reads("cited", within="1")),
    ("D4", "duties.obey.trigger.from", "slice"),
    ("E5", "tables.caps.rows", [{"cap": 1}]),
    ("D7", "duties.obey.within", "0"),
    ("D7", "duties.obey.type", "permission"),
]
"""These break the schema too."""
OVERREACHING = [
    ("D1", "tables.caps.rows", [{}]),
    ("D2", "kinds.act.by", ["stranger"]),
    ("D2", "kinds.act.needs", {"nothing": 1}),
    ("D2", "duties.rule.guards", ["nothing"]),
    ("D2", "duties.obey.to", ["role", "stranger"]),
    ("D2", "duties.obey.fields", {"nothing": ONE}),
    ("D2", "duties.obey.fields", {"n": ["field", "a", "n"]}),
    ("D2", "duties.obey.var", "o"),
    ("D2", WHEN, ["field", "m", "nothing"]),
    ("D2", WHEN, ["field", "stranger", "ok"]),
    ("D2", WHEN, reads("received", of="nothing")),
    ("D2", WHEN, reads("received", where=reads("sent"))),
    ("D2", WHEN, ["last", binder("received"), True, ["field", "x", "ok"]]),
    ("D2", WHEN, ["state", "moved"]),
    ("D2", "harms.crash.states", [{"name": "moved", "when": ["state", "moved"]}]),
    ("D2", "harms.crash.states", [{"name": "moved", "when": True}] * 2),
    ("D3", WHEN, ONE),
    ("D3", WHEN, ["==", ONE, TEXT]),
    ("D3", WHEN, ["<", TEXT, TEXT]),
    ("D3", WHEN, ["in", ONE, ["texts"]]),
    ("D3", WHEN, ["if", True, True, ONE]),
    ("D3", WHEN, ["var", "m"]),
    ("D3", WHEN, reads("cited", where=["before", "x", "m"])),
    ("D3", WHEN, reads("table", of="caps", where=["cites", "x", "m"])),
    ("D3", "duties.obey.fields", {"n": TEXT}),
    ("D3", HARM, ["<", ["seen", "r"], ONE]),
    *(("D4", f"duties.{place}", reads("slice")) for place in ("rule.when", "obey.trigger.where", "obey.unless")),
    ("D4", "duties.rule.instead", {"n": COUNT}),
    ("D4", "duties.obey.fields", {"n": COUNT}),
    ("D4", "duties.obey.to", ["principal", ["if", reads("slice"), TEXT, TEXT]]),
    ("D4", WHEN, reads("list", of=["numbers", COUNT])),
    ("D4", "duties.obey.where", reads("received")),
    ("D4", "duties.obey.trigger.where", reads("cited")),
    ("D4", "duties.beat.fields", {"ok": reads("received")}),
    ("D4", "kinds.plan.effect.where", reads("slice")),
    ("D4", "harms.crash.at", COUNT),
    ("D4", HARM, reads("received")),
    ("D4", HARM, ["<", ["now"], ONE]),
    ("D4", HARM, ["==", ["holder"], TEXT]),
    ("D5", HARM, ["<", ["*", COUNT, COUNT], ONE]),
    ("D5", HARM, ["if", ["state", "moved"], True, False]),
    ("D5", HARM, ["==", reads("slice"), True]),
    ("D5", HARM, ["in", COUNT, ["numbers", ONE]]),
    ("D5", HARM, ["<", ["max", binder("slice"), ONE, ONE], ONE]),
    ("D5", HARM, ["last", binder("table", "caps", ["state", "moved"]), True, False]),
    ("D5", HARM, ["<", ["sum", {**binder("slice"), "var": "y"}, COUNT], ONE]),
    ("D6", "tables.caps", {"columns": {"a": {"type": "bool"}}, "rows": [{"a": "true"}]}),
    ("D6", "tables.caps", {"columns": {"a": {"type": "texts"}}, "rows": [{"a": "a"}]}),
    ("D7", "duties.rule.role", "boss"),
]


def changed(path, value):
    core = part = copy.deepcopy(SOUND)
    *parents, last = path.split(".")
    for key in parents:
        part = part[key]
    if value is GONE:
        del part[last]
    else:
        part[last] = value
    return core


@pytest.mark.parametrize(("rule", "path", "value"), MISSHAPEN + OVERREACHING)
def test_the_checker_refuses_it_by_the_right_rule(rule, path, value):
    with pytest.raises(Rejected) as refusal:
        read_registry(changed(path, value))
    assert refusal.value.rule == rule


@pytest.mark.parametrize(("rule", "path", "value"), MISSHAPEN)
def test_the_schema_refuses_what_is_misshapen(rule, path, value):
    assert not SCHEMA.is_valid(changed(path, value))
