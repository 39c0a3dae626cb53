"""The adapter, against LangGraph itself."""

import asyncio
import copy
import json
import operator
import time
from typing import Annotated

import pytest

from audita_cert import InputError
from audita_cert.gate import Denied, Gate, conformance
from audita_check import check
from tests.engine.gate.office import SOURCE as OFFICE

pytestmark = pytest.mark.system

SOURCE = """
registry panel
roles user, solver, judge
message question by user { text: text }
message answer by solver { value: number }
message verdict by judge { value: number }
message complaint by user { value: number }
duty at_most_ten { solver must not send a: answer when a.value > 10 }
harm wrong { reported by c: complaint window 1 h when exists v: verdict where v.value == c.value }
"""


@pytest.fixture
def panel(build):
    """Imports are here so that collecting the other tests does not pay for them."""
    from audita_cert.adapters.langgraph import RecordedGraph, RecordedState

    class State(RecordedState, total=False):
        question: str
        value: int
        aside: int
        answers: Annotated[list, operator.add]

    site = build(SOURCE)
    site.graph, site.user = RecordedGraph(State), site.join("user", "user")
    site.inputs = site.graph.inputs({"question": "6 + 1?"}, site.user.send("question", {"text": "6 + 1?"}))

    def node(name, action, role="solver", **options):
        kind = "answer" if role == "solver" else "verdict"
        site.graph.add_node(name, action, agent=site.join(name, role), kind=kind, **options)

    site.node = node
    return site


def first_answer(update):
    return {"value": update["answers"][0]}


def citations(site):
    return [(each["author"], sorted(cited["author"] for cited in each["cites"])) for each in site.messages()[1:]]


def test_fan_out_and_fan_in_give_a_certificate_that_blames_only_what_was_read(panel):
    from audita_cert.adapters.langgraph import sources

    panel.node("good", lambda state: {"answers": [len(state["question"]) + 1]}, fields=first_answer)
    panel.node("bad", lambda state: {"answers": [len(state["question"]) * 9]}, fields=first_answer)
    panel.node("ignored", lambda state: {"aside": 99}, fields=lambda update: {"value": update["aside"]})
    panel.node("judge", lambda state: {"value": max(state["answers"])}, "judge")
    for name in ("good", "bad", "ignored"):
        panel.graph.add_edge("__start__", name)
    result = panel.graph.add_edge(["good", "bad", "ignored"], "judge").compile().invoke(panel.inputs)
    assert dict(citations(panel)) == {"good": ["user"], "bad": ["user"], "ignored": [], "judge": ["bad", "good"]}
    panel.user.send("complaint", {"value": result["value"]}, cites=sources(result, "value"))
    verdict = panel.verdict()
    assert not verdict["imported"]
    assert {name: each["finding"] for name, each in verdict["principals"].items()} == {
        "bad": "culpable",
        "ignored": "breach-only",
        **dict.fromkeys(("good", "judge", "user"), "compliant"),
    }


def test_an_addressed_message_arrives_with_a_nodes_input_though_it_is_not_read(build):
    from audita_cert.adapters.langgraph import RecordedGraph, RecordedState, sources

    class State(RecordedState, total=False):
        aside: int
        value: int

    site = build(SOURCE + "duty informed { judge must not send v: verdict when not exists a: answer received }")
    user, solver, judge = (site.join(role, role) for role in ("user", "solver", "judge"))
    graph, fields = RecordedGraph(State), lambda update: {"value": update["aside"]}
    graph.add_node("solver", lambda state: {"aside": 1}, agent=solver, kind="answer", fields=fields, to="judge")
    graph.add_node("slow", lambda state: time.sleep(0.3))
    graph.add_node("judge", lambda state: {"value": 2}, agent=judge, kind="verdict")
    graph.add_edge("__start__", "solver").add_edge("solver", "slow").add_edge("slow", "judge")
    user.send("complaint", {"value": 2}, cites=sources(graph.compile().invoke(graph.inputs({})), "value"))
    assert site.messages()[1]["cites"] == []
    assert {each["finding"] for each in site.verdict()["principals"].values()} == {"compliant"}


def test_a_loop_cites_only_its_last_round_also_after_a_checkpoint(panel):
    from langgraph.checkpoint.memory import InMemorySaver

    async def count(state, config):
        return {"value": state.get("value", 0) + config["configurable"]["step"]}

    async def run(app, config):
        state = await app.ainvoke(panel.inputs, config)
        while state["value"] < 3:
            state = await app.ainvoke(None, config)

    panel.node("counter", count)
    panel.graph.add_edge("__start__", "counter")
    panel.graph.add_conditional_edges("counter", lambda state: "counter" if state["value"] < 3 else "__end__")
    app = panel.graph.compile(InMemorySaver(), interrupt_after=["counter"])
    asyncio.run(run(app, {"configurable": {"thread_id": "1", "step": 1}}))
    rounds = [[cited["values"]["value"] for cited in each["cites"]] for each in panel.messages()[1:]]
    assert rounds == [[], ["1"], ["2"]]


def test_citations_pass_through_send_command_and_plain_nodes(panel):
    from langchain_core.runnables import RunnableLambda
    from langgraph.types import Command, Send

    panel.node("worker", lambda state: {"answers": [state["aside"]]}, fields=first_answer)
    panel.graph.add_node("glue", RunnableLambda(lambda state: {"aside": sum(state["answers"])}))
    panel.node("judge", lambda s: Command(update={"value": s["aside"]}, goto=Send("last", {"aside": 1})), "judge")
    panel.node("last", lambda state: {"value": state["aside"]}, "judge")
    panel.graph.add_conditional_edges(
        "__start__", lambda s: [Send("worker", {"aside": len(w)}) for w in s["question"].split()]
    )
    panel.graph.add_edge("worker", "glue").add_edge("glue", "judge").compile().invoke(panel.inputs)
    assert citations(panel) == [*[("worker", ["user"])] * 3, ("judge", ["worker"] * 3), ("last", ["judge"])]


@pytest.mark.parametrize(
    "read", [dict, lambda s: {**s}, lambda s: s | {}, lambda s: {} | s, json.dumps, str, copy.deepcopy]
)
def test_reading_the_whole_state_cites_all_of_it(panel, read):
    panel.node("solver", lambda state: {"value": len(read(state))})
    panel.graph.add_edge("__start__", "solver").compile().invoke(panel.inputs)
    assert citations(panel) == [("solver", ["user"])]


def test_a_recorded_subgraph_keeps_its_own_principals(panel):
    from audita_cert.adapters.langgraph import RecordedGraph

    def judge(state):
        return {"value": state["value"]}

    panel.node("solver", lambda state: {"value": len(state["question"])})
    outer = RecordedGraph(panel.graph.state_schema)
    outer.add_node("inner", panel.graph.add_edge("__start__", "solver").compile())
    outer.add_node(judge, agent=panel.join("judge", "judge"), kind="verdict")
    outer.add_edge("__start__", "inner").add_edge("inner", "judge").compile().invoke(panel.inputs)
    assert citations(panel) == [("solver", ["user"]), ("judge", ["solver"])]


def test_a_value_changed_outside_the_record_is_not_laid_to_its_last_writer(panel):
    from langgraph.checkpoint.memory import InMemorySaver

    panel.node("solver", lambda state: {"value": 1}, reads=["question"])
    app, thread = (
        panel.graph.add_edge("__start__", "solver").compile(InMemorySaver()),
        {"configurable": {"thread_id": "1"}},
    )
    app.invoke(panel.inputs, thread)
    with pytest.raises(InputError, match="not the value that its recorded writer gave it"):
        app.invoke({"question": "Another."}, thread)
    assert citations(panel) == [("solver", ["user"])]


def test_an_update_that_is_not_recorded_reaches_no_other_node(panel):
    reached = []
    panel.node("solver", lambda state: {"value": "seven"})
    panel.graph.add_node("next", reached.append).add_edge("__start__", "solver").add_edge("solver", "next")
    with pytest.raises(InputError, match="must be a number"):
        panel.graph.compile().invoke(panel.inputs)
    assert reached == []


def test_tracing_stays_off_whatever_the_environment_says(monkeypatch):
    import langsmith

    from audita_cert.adapters.langgraph import RecordedGraph, RecordedState

    # Nothing is run here, so nothing could be sent.
    monkeypatch.setenv("LANGSMITH_TRACING", "true")
    langsmith.utils.get_env_var.cache_clear()
    langsmith.configure(enabled=None)
    assert langsmith.utils.tracing_is_enabled()
    RecordedGraph(RecordedState)
    assert not langsmith.utils.tracing_is_enabled()


def test_a_gated_node_stops_at_its_budget_and_conforms(build):
    from audita_cert.adapters.langgraph import RecordedGraph, RecordedState

    class State(RecordedState, total=False):
        item: str
        cost: int

    site, graph = build(OFFICE), RecordedGraph(State)
    buyer, gate = site.join("buyer", "agent"), Gate(site.join("warden", "gate"), site.log.trust)
    graph.add_node("buy", lambda state: {"item": "paper", "cost": 40}, agent=buyer, kind="purchase", gate=gate)
    with pytest.raises(Denied, match="within_budget"):
        graph.add_edge("__start__", "buy").add_edge("buy", "buy").compile().invoke(graph.inputs({}))
    site.log.seal()
    verdict = check(json.dumps(conformance(site.path)).encode(), site.log.trust)
    assert (verdict["actions"], verdict["refused"]) == (2, 1)
