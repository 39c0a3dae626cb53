"""The ordinary tool loop: a node that calls a chat model, and a `ToolNode` that runs the calls which it asks for."""

import asyncio
import copy
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, convert_to_messages
from langchain_core.runnables import RunnableConfig
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphBubbleUp, NodeError
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

from audita_cert.adapters.langgraph.marks import overwritten
from audita_cert.adapters.langgraph.nodes import TOOL_CALL, Action, Run, Update, around, of_update, stamped
from audita_cert.adapters.langgraph.origins import Behind, Origins, behind_write, write
from audita_cert.adapters.langgraph.reading import Watched
from audita_cert.adapters.langgraph.survival import writer_of
from audita_cert.adapters.tool_calls import Input, Scribe, Unreadable, refusal, require_kinds, used_by
from audita_cert.gate.decision import Denied, Gatekeeper, policy_of
from audita_cert.importers.traces.registry import binders
from audita_cert.record.signing.agent import Agent
from audita_cert.record.signing.protocol import Sent
from audita_check.errors import InputError, quoted


def _chat(value: Any) -> list[BaseMessage]:
    """The chat messages in a value of the state, or in a write to it."""
    parts = value if isinstance(value, list) else [value]
    spelt = [part for part in parts if isinstance(part, BaseMessage) or (isinstance(part, dict) and "role" in part)]
    return convert_to_messages(spelt)


def _conversation(config: RunnableConfig) -> str:
    return str(config["configurable"].get("thread_id", ""))


def _prompt(watched: Watched, key: str, before: BaseMessage | None = None) -> list[Input]:
    inputs, value = [], watched.state.get(key)
    for message in _chat(value) if key in watched.origins else ():
        if before is not None and message == before:
            break
        source = writer_of(watched.origins[key], value, message)
        if not isinstance(message, AIMessage) or not message.tool_calls:
            failed = isinstance(message, ToolMessage) and message.status == "error"
            inputs.append(Input(message.text, behind_write(source).cites if source else (), failed))
    return inputs


def request(user: Agent, text: str, *, to: str, thread_id: str = "") -> Sent:
    """Record a user's turn, with the fields that an import would give it. Pass the result to the graph's `inputs`."""
    return Scribe(user, thread_id).say("request", text, to=[to], cites=(), saw=())


def _require_recorded(watched: Watched, key: str, agent: Agent) -> None:
    """The agent would sign that it had no such turn, and be convicted for want of a consent that it was given."""
    duties = [duty for duty, kind, _ in binders(agent.revision.registry) if kind == "request"]
    value = watched.state.get(key)
    for turn in [message for message in _chat(value) if message.type == "human"][-1:] if duties else ():
        origin = watched.origins.get(key)
        source = writer_of(origin, value, turn) if origin else None
        may_be_rewritten = origin and not source and origin["rule"] != "known"  # By a reducer of the user's own.
        if not may_be_rewritten and not (source and behind_write(source).messages):
            help = "record it with `request(user, text, to=AGENT)`, and give that to the graph's `inputs`"
            raise InputError(
                f"the duty {quoted(duties[0])} reads the user's turns, and the latest is not recorded", help
            )


@dataclass(frozen=True)
class Model:
    """A node that calls a chat model. Its calls are signed when a `ToolNode` comes to run them."""

    node: str
    agent: Agent
    to: tuple[str, ...]
    pins: Mapping[str, str]

    def __post_init__(self) -> None:
        if "call" not in self.agent.revision.registry.kinds:
            help = "give it a `kind`. If it calls a chat model in a tool loop, declare `call` and `result`"
            raise InputError(f"the node {quoted(self.node)} has only one of `agent` and `kind`", help)

    def say(self, update: Update, reads: Mapping[str, Behind], watched: Watched, config: RunnableConfig) -> Behind:
        new = [message for value in update.values() for message in _chat(overwritten(value)[1])]
        said = next((message for message in reversed(new) if isinstance(message, AIMessage)), None)
        if said is None:
            help = "give it a `kind`, unless it is the node that calls a chat model"
            raise InputError(f"the node {quoted(self.node)} has no `kind`, and returned no message of a model", help)
        # A model has its whole prompt before it. That it used a part of it takes more evidence than that.
        chats = [key for key in reads if _chat(watched.state.get(key))]
        for key in chats:
            _require_recorded(watched, key, self.agent)
        behind = Behind.all(each.doubted() if key in chats else each for key, each in reads.items())
        kind = "note" if said.tool_calls else "reply"
        if not said.text or kind not in self.agent.revision.registry.kinds:
            return behind
        prompt = [each for key in chats for each in _prompt(watched, key)]
        own = behind | Behind(tuple(used_by(said.text, prompt, arguments=False)))
        scribe = Scribe(self.agent, _conversation(config), self.pins)
        sent = scribe.say(kind, said.text, to=self.to, cites=own.cites, saw=own.saw)
        return behind | Behind((), (sent,)) if said.tool_calls else Behind((sent,))


class _Call(NamedTuple):
    id: str
    tool: str
    arguments: str
    caller: str
    sent: list[Sent]


class _Step:
    """One run of a `ToolNode`. It goes inside the node's own wrappers, just round each tool."""

    def __init__(
        self, watched: Watched, key: str, tools: Scribe, agents: Mapping[str, Agent], gate: Gatekeeper | None
    ) -> None:
        self.watched, self.key, self.tools, self.agents, self.gate = watched, key, tools, agents, gate
        self.behind: dict[str, Behind] = {}
        """For each call's id, what is behind its answer."""

    def run(self, request: Any, execute: Callable[[Any], Any]) -> Any:
        if isinstance(call := self._ask(request), ToolMessage):
            return call
        try:
            return self._answer(call, execute(request))
        except Exception as error:
            self._fail(call, error)
            raise

    async def awaited(self, request: Any, execute: Callable[[Any], Any]) -> Any:
        if isinstance(call := await asyncio.to_thread(self._ask, request), ToolMessage):
            return call
        try:
            return await asyncio.to_thread(self._answer, call, await execute(request))
        except Exception as error:
            await asyncio.to_thread(self._fail, call, error)
            raise

    def _ask(self, request: Any) -> _Call | ToolMessage:
        asked, chat = request.tool_call, self.watched.state.get(self.key)
        id, tool = asked["id"], asked["name"]
        made = (m for m in reversed(_chat(chat)) if isinstance(m, AIMessage) and id in (c["id"] for c in m.tool_calls))
        message, origin = next(made, None), self.watched.origins.get(self.key)
        source = writer_of(origin, chat, message) if message and origin else None
        unchanged = message and any((c["name"], c["args"]) == (tool, asked["args"]) for c in message.tool_calls)
        if not (source and unchanged and source["author"] in self.agents):
            # To sign it for the model's agent would lay to that agent what somebody else wrote.
            help = "give an `agent` to each node that writes or edits a call, and change no call in a wrapper"
            raise InputError(f"no agent of the graph made this call to {quoted(tool)}", help)
        agent, arguments = self.agents[source["author"]], json.dumps(asked["args"], ensure_ascii=False, default=str)
        copied = used_by(arguments, _prompt(self.watched, self.key, message), arguments=True)
        behind = behind_write(source)
        behind |= Behind(tuple(sent for sent in copied if sent in behind.messages))
        schema = convert_to_openai_tool(request.tool)["function"].get("parameters") if request.tool else None
        options = {"to": self.tools.agent.name, "cites": behind.cites, "saw": behind.saw, "gate": self.gate}
        try:
            scribe = Scribe(agent, self.tools.conversation, self.tools.pins)
            sent = scribe.call(tool, arguments, schema=schema, **options)  # type: ignore[arg-type]
        except (Denied, Unreadable) as error:
            decision = error.decision if isinstance(error, Denied) else None
            self.behind[id] = Behind((), (decision.message,) if decision else ())
            return ToolMessage(refusal(agent, error), name=tool, tool_call_id=id, status="error")
        for each in sent:
            self.tools.agent.acknowledge(each)
        return _Call(id, tool, arguments, agent.name, sent)

    def _answer(self, call: _Call, output: Any) -> Any:
        given = [
            part.update.get(self.key) if isinstance(part, Command) and isinstance(part.update, dict) else part
            for part in (output if isinstance(output, list) else [output])
        ]
        answers = [m for part in given for m in _chat(part) if isinstance(m, ToolMessage) and m.tool_call_id == call.id]
        text, failed = (answers[0].text, answers[0].status == "error") if answers else ("", False)
        try:
            self._record(call, text, failed=failed)
        except Unreadable as error:
            # The model does not get what the record cannot show, or the gate would rule in ignorance of it.
            text = f"Error: the tool ran, and its result is withheld, because {error.message}."
            self._record(call, text, failed=True)
            return ToolMessage(text, name=call.tool, tool_call_id=call.id, status="error")
        return output

    def _fail(self, call: _Call, error: Exception) -> None:
        if not isinstance(error, GraphBubbleUp | InputError):
            self._record(call, f"Error: {error!r}", failed=True)

    def _record(self, call: _Call, text: str, *, failed: bool) -> None:
        # The calls of a step share their input, so what one tool read of it cannot be told from what another did.
        saw = Behind.all(each for key, each in list(self.watched.reads.items()) if key != self.key).messages
        sent = self.tools.result(
            call.tool, call.arguments, text, failed=failed, to=call.caller, call=call.sent, saw=saw
        )
        # A call that failed had no effect, and its error may only stay in the prompt.
        self.behind[call.id] = Behind((), tuple(sent)) if failed else Behind(tuple(sent))

    def origins(self, values: Update) -> Origins:
        """Each answer is a write of its own. The other keys of a `Command` have its answer behind them."""
        answers = {m.tool_call_id: m for m in _chat(values.get(self.key)) if isinstance(m, ToolMessage)}
        own = [self.behind[id] for id in answers if id in self.behind]
        found = of_update(values, Behind.all(own) if own else self.everything())
        if own and len(own) == len(_chat(values[self.key])):
            found[self.key]["writes"] = [write([answer], self.behind[id]) for id, answer in answers.items()]
        return found

    def everything(self) -> Behind:
        behind = Behind.all(self.behind.values())
        return behind if len(self.behind) == 1 else behind.doubted()


def tool_node(
    tools: ToolNode, agent: Agent, agents: Mapping[str, Agent], gate: Gatekeeper | None, pins: Mapping[str, str]
) -> Action:
    """`agent` signs the results. Each call is signed by the agent of the node that wrote it."""
    require_kinds(agent.revision, "call", "result")
    if gate:
        policy_of(agent.revision)

    def start(state: Any, config: RunnableConfig, _: NodeError | None) -> Run:
        single = isinstance(state, dict) and state.get("__type") == TOOL_CALL
        watched = Watched(state["state"] if single else state)
        step = _Step(watched, tools._messages_key, Scribe(agent, _conversation(config), pins), agents, gate)
        given = state | {"state": watched} if single else watched

        def finish(result: Any) -> Any:
            return stamped(result, step.origins, watched, step.everything())

        return Run(_hooked(tools, step), given, config, finish, watched)

    return around(tools, start)


def _hooked(tools: ToolNode, step: _Step) -> ToolNode:
    """A copy of the node for one run. `ToolNode` takes its wrappers only when it is made."""
    node: Any = copy.copy(tools)
    node.func, node.afunc = node._func, node._afunc
    outer, awaited_outer = tools._wrap_tool_call, tools._awrap_tool_call

    def run(request: Any, execute: Any) -> Any:
        return outer(request, lambda each: step.run(each, execute)) if outer else step.run(request, execute)

    async def awaited(request: Any, execute: Any) -> Any:
        if awaited_outer:
            return await awaited_outer(request, lambda each: step.awaited(each, execute))
        return await step.awaited(request, execute)

    node._wrap_tool_call, node._awrap_tool_call = run, None if outer and not awaited_outer else awaited
    return node  # type: ignore[no-any-return]
