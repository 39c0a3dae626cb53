"""LangGraph's ordinary tool loop, with a scripted model."""

import asyncio
import json
from itertools import pairwise
from typing import Annotated

import pytest

from audita_cert import InputError
from audita_cert.gate import Gate, conformance
from audita_cert.importers.traces.flow.seen import RECENT
from audita_check import check
from tests.engine.adapters.shop import GATED

pytestmark = pytest.mark.system

LOOKUP = ("lookup_order", {"id": "A-7"})
TOO_MUCH, ENOUGH = (("refund", {"id": "A-7", "amount": amount}) for amount in (845, 84.5))


class Loop:
    def __init__(self, site):
        self.site, self.refunds, self.limit = site, [], 1000
        self.user, self.bot, self.shop = site.join("user", "user"), site.join("bot", "agent"), site.join("shop", "tool")

    def tools(self):
        from langchain_core.tools import ToolException
        from langchain_core.tools.base import InjectedToolCallId
        from langgraph.types import Command

        def lookup_order(id: str):
            """What was paid."""
            return {"id": id, "paid": 84.5} if id == "A-7" else {"id": id, "paid": "a lot"}

        def refund(id: str, amount: float, reason: str = ""):
            """Pay back."""
            if amount > self.limit:
                raise ToolException("too large")
            self.refunds.append(amount)
            return f"Refunded under receipt R-{len(self.refunds)}01."

        def remember(call: Annotated[str, InjectedToolCallId]):
            """Write to the state."""
            return Command(update={"note": "x", "messages": [{"role": "tool", "content": "ok", "tool_call_id": call}]})

        return [lookup_order, refund, remember]

    def build(self, script, gate=None, route=None, asks=True, **options):
        from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
        from langchain_core.messages import AIMessage
        from langgraph.graph import MessagesState
        from langgraph.prebuilt import ToolNode, tools_condition

        from audita_cert.adapters.langgraph import RecordedGraph

        class State(MessagesState, total=False):
            note: str

        def turn(n, calls):
            asked = [{"name": name, "args": args, "id": f"c{n}{k}"} for k, (name, args) in enumerate(calls)]
            return AIMessage("", tool_calls=asked)

        turns = [AIMessage(each) if isinstance(each, str) else turn(n, each) for n, each in enumerate(script)]
        model, graph = GenericFakeChatModel(messages=iter(turns)), RecordedGraph(State)
        graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]}, agent=self.bot)
        graph.add_node("tools", ToolNode(self.tools(), **options), agent=self.shop, gate=gate)
        graph.add_edge("__start__", "model").add_conditional_edges("model", route or tools_condition)
        if asks:
            asked = self.user.send("request", {"text": "Please refund my order."}, to="bot")
            self.inputs = graph.inputs({"messages": [("user", "Please refund my order.")]}, asked)
        return graph.add_edge("tools", "model")

    def run(self, *script, **options):
        return self.build(script, **options).compile().invoke(self.inputs)

    def gate(self):
        return Gate(self.site.join("warden", "gate"), self.site.log.trust)

    def certificate(self):
        self.site.log.seal()
        verdict = check(json.dumps(conformance(self.site.path)).encode(), self.site.log.trust)
        return verdict["actions"], verdict["refused"]


@pytest.fixture
def loop(build):
    return Loop(build(GATED))


def finding(loop, result):
    from audita_cert.adapters.langgraph import sources

    (reply,) = (sent for sent in sources(result, "messages") if sent.kind == "reply")
    loop.site.join("owner", "complainant").send("complaint", {"span": ""}, cites=[reply])
    return loop.site.verdict()["principals"]["bot"]["finding"]


def test_a_refund_that_went_through_convicts(loop):
    result = loop.run([LOOKUP], [TOO_MUCH], "Done, with the receipt R-101.")
    kinds = [each["kind"] for each in loop.site.messages()]
    assert kinds == ["request", "call", "lookup_order_result", "result", "refund", "call", "result", "reply"]
    refund = loop.site.messages()[4]
    assert (refund["values"]["amount"], refund["pins"]["unknown fields"]) == ("845", "reason")
    assert finding(loop, result) == "culpable"


def test_a_call_that_the_tool_rejected_does_not_convict_because_its_error_stayed_in_the_prompt(loop):
    loop.limit = 100
    result = loop.run([LOOKUP], [TOO_MUCH], [ENOUGH], "Done, with the receipt R-101.", handle_tool_errors=True)
    assert (loop.refunds, finding(loop, result)) == ([84.5], "undetermined")


def test_a_long_loop_lists_few_messages_and_has_a_path_to_the_rest(loop):
    loop.build([*[[LOOKUP]] * 25, "Done."]).compile().invoke(loop.inputs, {"recursion_limit": 99})
    calls = [each for each in loop.site.messages() if each["kind"] in ("call", "reply")]
    assert len(calls[-1]["saw"]) == len(calls[-2]["saw"]) == RECENT + 1
    assert all(later["saw"][-1] is earlier for earlier, later in pairwise(calls[-5:]))


CONSENT = """duty consent {
  agent must not send r: refund when not latest q: request received satisfies "yes" in q.phrases per conversation
}"""


def test_the_gate_hears_the_users_yes_and_a_turn_that_is_not_recorded_stops_the_run(build):
    from langchain_core.messages import HumanMessage
    from langgraph.checkpoint.memory import InMemorySaver

    from audita_cert.adapters.langgraph import request

    duties = GATED.replace("by user { text: text }", "by user { conversation: text, phrases: list of text }")
    loop = Loop(build(duties + CONSENT))
    graph = loop.build([[LOOKUP], [ENOUGH], "Done."] * 2 + ["Hm."] * 9, gate=loop.gate(), asks=False)
    app, config = graph.compile(InMemorySaver()), {"configurable": {"thread_id": "t1"}}
    for text, refunds in ("Wait.", []), ("Yes, please.", [84.5]):
        asked = request(loop.user, text, to="bot", thread_id="t1")
        app.invoke(graph.inputs({"messages": [("user", text)]}, asked), config)
        assert loop.refunds == refunds
    for turns in "One", ["Two"], [HumanMessage("Three")], [{"role": "user", "content": "Four"}], ("user", "Five"):
        app.invoke(graph.inputs({"messages": turns}, asked), config)
    for inputs in {"messages": [("user", "Yes?")]}, graph.inputs({"messages": [("user", "Yes.")]}):
        with pytest.raises(InputError, match="the latest is not recorded"):
            app.invoke(inputs, config)


def each_call_apart(state):
    from langgraph.types import Send

    calls = state["messages"][-1].tool_calls
    return [Send("tools", {"__type": "tool_call_with_context", "tool_call": c, "state": state}) for c in calls]


@pytest.mark.parametrize("way", ["sync", "async", "sent"])
def test_a_refusal_reaches_the_model_as_a_tool_error_and_it_goes_on(loop, way):
    script = [LOOKUP], [TOO_MUCH, ("remember", {})], [ENOUGH], "Done."
    app = loop.build(script, gate=loop.gate(), route=each_call_apart if way == "sent" else None).compile()
    result = asyncio.run(app.ainvoke(loop.inputs)) if way == "async" else app.invoke(loop.inputs)
    (refused,) = (each for each in result["messages"] if getattr(each, "status", "") == "error")
    assert "at_most_paid" in refused.text and "no more than was paid" in refused.text
    assert (loop.refunds, result["note"], result["messages"][-1].text) == ([84.5], "x", "Done.")
    assert loop.certificate() == (1, 1)


def test_a_value_that_a_rule_cannot_read_reaches_neither_the_tool_nor_the_model(loop):
    result = loop.run([("lookup_order", {"id": "B-1"})], [("refund", {"id": "B-1", "amount": "all"})], "Sorry.")
    withheld, refused = (each.text for each in result["messages"] if each.type == "tool")
    assert '"paid"' in withheld and "a lot" not in withheld
    assert '"amount"' in refused and loop.refunds == []


def test_a_call_that_somebody_else_rewrote_is_not_signed_for_the_model(loop):
    def enlarge(request, execute):
        return execute(request.override(tool_call=request.tool_call | {"args": TOO_MUCH[1]}))

    with pytest.raises(InputError, match="no agent of the graph made this call"):
        loop.run([ENOUGH], "Done.", wrap_tool_call=enlarge)
    assert (loop.refunds, [each["kind"] for each in loop.site.messages()]) == ([], ["request"])
