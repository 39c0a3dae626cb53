"""Whom a reader cites, for each way in which LangGraph lets one write displace another."""

import asyncio
import dataclasses
import operator
from typing import Annotated, TypedDict

import pytest

from audita_cert import InputError

pytestmark = pytest.mark.system

SOURCE = """
registry desk
roles user, writer, sender
message question by user
message draft by writer { value: number }
message letter by sender
message complaint by user
duty small { writer must not send d: draft when d.value > 5 }
harm wrong { reported by c: complaint window 1 h when exists l: letter }
"""
THREAD = {"configurable": {"thread_id": "1"}}


class Desk:
    """The drafter breaks its duty. The sender reads the key `text`."""

    def __init__(self, site):
        from audita_cert.adapters import langgraph

        self.site, self.api = site, langgraph
        self.agents = {name: site.join(name, "writer") for name in ("drafter", "editor")}
        self.sender, self.user = site.join("sender", "sender"), site.join("user", "user")

    def graph(self, text=object, **options):
        keys = {"text": text, "other": object, "sent": bool}
        return self.api.RecordedGraph(TypedDict("State", keys, total=False), **options)

    def writes(self, graph, name, action, **options):
        fields = {"value": 9 if name == "drafter" else 3}
        action = action if callable(action) else lambda state, update=action: update
        graph.add_node(name, action, agent=self.agents[name], kind="draft", fields=lambda _: fields, **options)

    def sends(self, graph, *steps):
        """Each step is a node's name, or a list of those that run side by side."""
        graph.add_node("sender", lambda s: {"sent": bool(s.get("text"))}, agent=self.sender, kind="letter")
        before = "__start__"
        for step in (*steps, "sender"):
            for name in step if isinstance(step, list) else [step]:
                graph.add_edge(before, name)
            before = step
        return graph

    def ties(self, author="sender"):
        """Whom its last message cites, and whom it only saw."""
        last = [each for each in self.site.messages() if each["author"] == author][-1]
        return tuple(sorted(each["author"] for each in last[key]) for key in ("cites", "saw"))

    def finding(self, result):
        self.user.send("complaint", cites=self.api.sources(result, "sent"))
        return self.site.verdict()["principals"]["drafter"]["finding"]


@pytest.fixture
def desk(build):
    return Desk(build(SOURCE))


def batch(value, writes):
    return [*value, *(part for write in writes for part in write)]


def cases():
    from langchain_core.messages import AIMessage, RemoveMessage
    from langgraph.channels import DeltaChannel, Topic
    from langgraph.channels.transcript import TranscriptChannel
    from langgraph.graph.message import REMOVE_ALL_MESSAGES, _messages_delta_reducer, add_messages
    from langgraph.types import Overwrite

    added, chat = Annotated[list, operator.add], Annotated[list, add_messages]
    delta, delta_chat = (Annotated[list, DeltaChannel(reducer)] for reducer in (batch, _messages_delta_reducer))
    nine, three, remove = AIMessage("9", id="d"), AIMessage("3", id="e"), RemoveMessage(id="d")
    gone, both, doubt = (["editor"], []), (["drafter", "editor"], []), (["editor"], ["drafter"])
    return {
        "overwrite": (added, [9], Overwrite([3]), gone),
        "overwrite-as-a-key": (added, [9], {"__overwrite__": [3]}, gone),
        "overwrite-as-json": (added, [9], {"type": "__overwrite__", "value": [3]}, gone),
        "overwrite-with-the-same": (added, [9], {"__overwrite__": [9]}, gone),
        "added-twice": (added, [9], [9], both),
        "sum": (Annotated[int, operator.add], 9, 3, both),
        "remove": (chat, [nine], [remove, three], gone),
        "remove-all": (chat, [AIMessage("9")], [RemoveMessage(id=REMOVE_ALL_MESSAGES), three], gone),
        "same-id": (chat, [nine], [AIMessage("3", id="d")], gone),
        "remove-as-a-dictionary": (chat, nine, [{"role": "remove", "id": "d", "content": ""}, three], gone),
        "other-spellings": (chat, ("ai", "9"), [{"role": "assistant", "content": "3"}], both),
        "delta": (delta, [9], [3], both),
        "delta-overwrite": (delta, [9], {"__overwrite__": [3]}, gone),
        "delta-remove": (delta_chat, [nine], [remove, three], gone),
        "transcript": (Annotated[list, TranscriptChannel], [nine], [three], both),
        "transcript-remove": (Annotated[list, TranscriptChannel], [nine], [remove, three], gone),
        "topic": (Annotated[list, Topic(int)], 9, 3, gone),
        "topic-that-accumulates": (Annotated[list, Topic(int, accumulate=True)], 9, [3], both),
        "dictionary": (Annotated[dict, operator.or_], {"a": 9}, {"a": 3}, gone),
        "dictionary-of-two": (Annotated[dict, lambda a, b: a | b], {"a": 9}, {"b": 3}, both),
        "window": (Annotated[list, lambda a, b: (a + b)[-1:]], [9], [3], doubt),
        "least": (Annotated[int, lambda a, b: min(a or b, b)], 9, 3, doubt),
        "transforms": (Annotated[list, lambda a, b: [sum(a + b)]], [9], [3], ([], ["drafter", "editor"])),
    }


CASES = """overwrite overwrite-as-a-key overwrite-as-json overwrite-with-the-same added-twice sum remove remove-all
same-id remove-as-a-dictionary other-spellings delta delta-overwrite delta-remove transcript transcript-remove topic
topic-that-accumulates dictionary dictionary-of-two window least transforms"""


@pytest.mark.parametrize("case", CASES.split())
def test_a_reader_cites_the_writers_whose_writes_it_got_also_from_a_checkpoint(desk, case):
    from langgraph.checkpoint.memory import InMemorySaver

    text, draft, edit, expected = cases()[case]
    graph = desk.graph(text)
    desk.writes(graph, "drafter", {"text": draft})
    desk.writes(graph, "editor", {"text": edit})
    app = desk.sends(graph, "drafter", "editor").compile(InMemorySaver(), interrupt_before=["sender"])
    app.invoke(graph.inputs({}), THREAD)
    app.invoke(None, THREAD)
    assert desk.ties() == expected


@pytest.mark.parametrize(
    ("case", "finding"), [("overwrite-as-a-key", "breach-only"), ("delta", "culpable"), ("window", "undetermined")]
)
def test_the_finding_follows(desk, case, finding):
    text, draft, edit, _ = cases()[case]
    graph = desk.graph(text)
    desk.writes(graph, "drafter", {"text": draft})
    desk.writes(graph, "editor", {"text": edit})
    assert desk.finding(desk.sends(graph, "drafter", "editor").compile().invoke(graph.inputs({}))) == finding


@pytest.mark.parametrize(("first", "second"), [("drafter", "editor"), ("editor", "drafter")])
def test_an_overwrite_discards_the_other_writes_of_its_step(desk, first, second):
    graph = desk.graph(Annotated[int, operator.add])
    desk.writes(graph, first, {"text": 9})
    desk.writes(graph, second, {"text": {"__overwrite__": 3}})
    assert desk.sends(graph, [first, second]).compile().invoke(graph.inputs({}))["text"] == 3
    assert desk.ties() == ([second], [])


def test_a_node_that_reads_a_chat_to_trim_it_does_not_bring_back_what_it_took_out(desk):
    from langchain_core.messages import AIMessage, RemoveMessage
    from langgraph.graph.message import add_messages

    graph = desk.graph(Annotated[list, add_messages])
    desk.writes(graph, "drafter", {"text": AIMessage("9")})
    desk.writes(graph, "editor", {"text": AIMessage("3")})
    graph.add_node("trim", lambda state: {"text": [RemoveMessage(id=each.id) for each in state["text"][:-1]]})
    desk.sends(graph, "drafter", "editor", "trim").compile().invoke(graph.inputs({}))
    assert desk.ties() == (["editor"], ["drafter"])


class Other(TypedDict):
    other: object


class Text(TypedDict):
    text: object


@pytest.mark.parametrize("name", ["a_inner", "z_inner"])
def test_a_subgraph_leaves_alone_the_key_that_a_writer_beside_it_replaced(desk, name):
    graph, inner = desk.graph(), desk.graph(output_schema=Other)
    inner.add_node("work", lambda state: {"other": 1}).add_edge("__start__", "work")
    desk.writes(graph, "drafter", {"text": "the same"})
    desk.writes(graph, "editor", {"text": "the same"})
    graph.add_node(name, inner.compile())
    desk.sends(graph, "drafter", ["editor", name]).compile().invoke(graph.inputs({}))
    assert desk.ties() == (["editor"], [])


@pytest.mark.parametrize(("output", "author"), [(Other, "drafter"), (Text, "editor")])
@pytest.mark.parametrize("run", ["invoke", "ainvoke"])
def test_an_origin_leaves_a_subgraph_only_with_its_value(desk, output, author, run):
    graph, inner = desk.graph(), desk.graph(input_schema=Text, output_schema=output)
    desk.writes(graph, "drafter", {"text": 9})
    desk.writes(inner, "editor", lambda state: {"text": state["text"] - 6, "other": 1})
    graph.add_node("inner", inner.add_edge("__start__", "editor").compile())
    app = desk.sends(graph, "drafter", "inner").compile()
    result = getattr(app, run)(graph.inputs({}))
    assert (asyncio.run(result) if run == "ainvoke" else result)["text"] == {"drafter": 9, "editor": 3}[author]
    assert (desk.ties(), desk.ties("editor")) == (([author], []), (["drafter"], []))
    assert [name for name, _ in app.get_subgraphs()] == ["inner"]


def test_a_subgraph_adds_to_a_list_beside_another_writer_and_can_command_its_parent(desk):
    from langgraph.types import Command

    graph, inner = desk.graph(Annotated[list, operator.add]), desk.graph()
    desk.writes(graph, "drafter", {"text": [9]})
    desk.writes(inner, "editor", lambda state: Command(graph=Command.PARENT, update={"text": [3]}))
    graph.add_node("inner", inner.add_edge("__start__", "editor").compile())
    desk.sends(graph, ["drafter", "inner"]).compile().invoke(graph.inputs({}))
    assert desk.ties() == (["drafter", "editor"], [])


@pytest.mark.parametrize("by_default", [False, True])
@pytest.mark.parametrize(("reads", "saw"), [("text", ["drafter"]), ("other", [])])
def test_what_an_error_handler_writes_is_not_laid_to_the_writer_before(desk, by_default, reads, saw):
    from langgraph.errors import NodeError

    def handler(state, error: NodeError):
        from langgraph.types import Command

        return Command(update={"text": {error.node}}, goto="sender")

    graph = desk.graph()
    desk.writes(graph, "drafter", {"text": {"draft"}})
    desk.writes(graph, "editor", lambda s: {"text": s.get(reads) + 1}, error_handler=None if by_default else handler)
    graph.set_node_defaults(error_handler=handler if by_default else None)
    assert desk.sends(graph, "drafter", "editor").compile().invoke(graph.inputs({}))["text"] == {"editor"}
    assert desk.ties() == ([], saw)


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize(
    ("answer", "recorded", "ties"),
    [(3, False, ([], ["drafter"])), (3, True, (["user"], ["drafter"])), ("yes", True, (["drafter", "user"], []))],
)
def test_an_answer_to_an_interrupt_is_not_laid_to_the_writer_of_the_question(desk, nested, answer, recorded, ties):
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.types import Command, interrupt

    def review(state):
        said = interrupt(state["text"])
        return {"text": state["text"] if said == "yes" else said}

    graph = desk.graph()
    desk.writes(graph, "drafter", {"text": 9})
    graph.add_node(
        "review", desk.graph().add_node(review).add_edge("__start__", "review").compile() if nested else review
    )
    app = desk.sends(graph, "drafter", "review").compile(InMemorySaver())
    (asked,) = app.invoke(graph.inputs({}), THREAD)["__interrupt__"]
    given = {asked.id: answer} if nested else answer
    app.invoke(graph.resume(given, desk.user.send("question")) if recorded else Command(resume=given), THREAD)
    assert desk.ties() == ties
    # The same answer again, from nobody on the record, is not the user's.
    app.invoke(graph.inputs({}), THREAD)
    app.invoke(Command(resume=answer), THREAD)
    assert not any("user" in authors for authors in desk.ties())


def test_an_update_from_outside_the_record_casts_doubt_on_the_writers_that_it_displaced(desk):
    from langchain_core.messages import AIMessage
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.graph.message import add_messages

    graph = desk.graph(Annotated[list, add_messages])
    desk.writes(graph, "drafter", {"text": AIMessage("9", id="d")})
    app = desk.sends(graph, "drafter").compile(InMemorySaver(), interrupt_before=["sender"])
    app.invoke(graph.inputs({}), THREAD)
    app.update_state(THREAD, {"text": AIMessage("3", id="d")})
    app.invoke(None, THREAD)
    assert desk.ties() == ([], ["drafter"])


def test_a_send_keeps_its_time_limit(desk):
    from langgraph.errors import NodeTimeoutError
    from langgraph.types import Send

    async def slow(state):
        await asyncio.sleep(30)

    graph = desk.graph().add_node(slow)
    graph.add_conditional_edges("__start__", lambda state: Send("slow", {"text": 1}, timeout=0.05))
    with pytest.raises(NodeTimeoutError):
        asyncio.run(graph.compile().ainvoke(graph.inputs({})))
    with pytest.raises(ValueError, match="async"):
        desk.graph().add_node("quick", lambda state: None, timeout=1).add_edge("__start__", "quick").compile()


class Private(TypedDict):
    secret: int


def test_private_state_passes_between_nodes_with_its_citations_and_stays_out_of_the_result(desk):
    def edit(state: Private):
        assert list(state) == ["secret"]
        return {"text": state["secret"] - 6}

    graph = desk.graph()
    desk.writes(graph, "drafter", {"secret": 9, "other": 1})
    desk.writes(graph, "editor", edit)
    result = desk.sends(graph, "drafter", "editor").compile().invoke(graph.inputs({}))
    assert (result["text"], "secret" in result, desk.ties("editor")) == (3, False, (["drafter"], []))


def test_a_state_whose_reads_cannot_be_seen_is_refused_when_the_graph_is_built(desk):
    @dataclasses.dataclass
    class Record:
        text: object

    with pytest.raises(InputError, match='"Record" cannot be seen'):
        desk.graph().add_node("a", print, input_schema=Record).add_edge("__start__", "a").compile()


def test_a_thread_that_the_first_release_checkpointed_goes_on(desk):
    graph, draft = desk.graph(Annotated[list, operator.add]), desk.agents["drafter"].send("draft", {"value": 9})
    stored = {"text": [9], "audita": {"text": {"sources": [list(draft)], "adds": True, "value": None}}}
    desk.writes(graph, "editor", {"text": [3]})
    desk.sends(graph, "editor").compile().invoke(stored)
    assert desk.ties() == (["drafter", "editor"], [])
