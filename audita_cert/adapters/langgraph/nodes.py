"""What goes round a node, a router and a subgraph, so that what each returns says where it came from."""

import asyncio
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Protocol

from langchain_core.runnables import Runnable, RunnableConfig
from langgraph._internal._runnable import RunnableCallable, coerce_to_runnable
from langgraph.errors import NodeError
from langgraph.graph import StateGraph
from langgraph.types import Command, Send

from audita_cert.adapters.langgraph import interrupts
from audita_cert.adapters.langgraph.marks import overwritten
from audita_cert.adapters.langgraph.origins import ADDRESSED, KEY, Behind, Origins, current, listing, origin, write
from audita_cert.adapters.langgraph.reading import Watched, behind_key
from audita_cert.adapters.langgraph.survival import behind_value, exported, kept
from audita_cert.gate.agent import act
from audita_cert.gate.decision import Gatekeeper
from audita_cert.record.signing.agent import Agent
from audita_check.errors import InputError, quoted

Update = Mapping[str, Any]
Action = Runnable[Any, Any]
TOOL_CALL = "tool_call_with_context"
"""The `__type` of what a router sends to a `ToolNode`, to have it run one call."""
_READ = "audita_read"
"""The attribute of a node's exception that holds what the node had read."""


class Run(NamedTuple):
    """One run of a wrapped action."""

    action: Action
    input: Any
    config: RunnableConfig
    finish: Callable[[Any], Any]
    watched: Watched | None = None


def around(action: Action, start: Callable[[Any, RunnableConfig, NodeError | None], Run]) -> Action:
    """LangGraph finds a subgraph in the closure, and takes a time limit only for what is really asynchronous."""

    def call(state: Any, config: RunnableConfig, error: NodeError = None) -> Any:  # type: ignore[assignment]
        _ = action
        run = start(state, config, error)
        try:
            return run.finish(run.action.invoke(run.input, run.config))
        except Exception as failure:
            _note(failure, run)
            raise

    async def awaited(state: Any, config: RunnableConfig, error: NodeError = None) -> Any:  # type: ignore[assignment]
        run = start(state, config, error)
        try:
            return await asyncio.to_thread(run.finish, await run.action.ainvoke(run.input, run.config))
        except Exception as failure:
            _note(failure, run)
            raise

    if isinstance(action, RunnableCallable) and action.func and isinstance(action.afunc, partial | None):
        return coerce_to_runnable(call, name=action.name, trace=False)
    return RunnableCallable(call, awaited, name=action.get_name(), trace=False)


def _note(failure: Exception, run: Run) -> None:
    vars(failure)[_READ] = run.watched.behind() if run.watched is not None else None


class Speaker(Protocol):
    """How a node's update becomes a message."""

    @property
    def agent(self) -> Agent: ...

    def say(self, update: Update, reads: Mapping[str, Behind], watched: Watched, config: RunnableConfig) -> Behind:
        """Record what there is to record, and return what is behind the update."""


@dataclass(frozen=True)
class Voice:
    agent: Agent
    kind: str
    fields: Callable[[Update], Mapping[str, object] | None] | None
    to: tuple[str, ...]
    pins: Mapping[str, str]
    gate: Gatekeeper | None

    def say(self, update: Update, reads: Mapping[str, Behind], watched: Watched, config: RunnableConfig) -> Behind:
        behind, declared = Behind.all(reads.values()), self.agent.revision.registry.kind(self.kind).fields
        fields = self.fields(update) if self.fields else {key: update[key] for key in declared if key in update}
        if fields is None:
            return behind
        options: dict[str, Any] = {"to": self.to, "cites": behind.cites, "saw": behind.saw, "pins": self.pins}
        if self.gate is None:
            return Behind((self.agent.send(self.kind, fields, **options),))
        action = act(self.agent, self.gate, self.kind, fields, **options)
        self.gate.redeem(action.id)
        return Behind((action,))


def node(
    name: str, action: Action, speaker: Speaker | None = None, reads: Collection[str] = (), to: Collection[str] = ()
) -> Action:
    agent = speaker.agent if speaker else None

    def start(state: Any, config: RunnableConfig, error: NodeError | None) -> Run:
        watched = Watched(state, agent).arrive().read(reads)
        # A handler's update comes of the failure, and that may have come of anything that the failed node read.
        failed = (getattr(error.error, _READ, None) or watched.offered()).doubted() if error else Behind()

        def finish(result: Any) -> Any:
            updates = [_update(name, piece) for piece in pieces(result)]
            update = {key: value for each in updates for key, value in each.items() if key != KEY}
            read, taken = interrupts.weighed(_used(watched, update), watched, update, config)
            read |= {"@failed": failed, "@inner": Behind.all(map(_from_inner_graph, updates))}
            behind = Behind.all(read.values())
            if speaker and (update or any(isinstance(piece, Command) for piece in pieces(result))):
                before, behind = behind, speaker.say(update, read, watched, config)
                if said := tuple(sent for sent in behind.cites if sent not in before.messages):
                    taken |= {ADDRESSED + name: listing([write(None, Behind(said))]) for name in to}
            author = agent.name if agent else ""
            return stamped(result, lambda values: of_update(values, behind, author) | taken, watched, behind)

        builder = getattr(action, "builder", None)
        if isinstance(builder, StateGraph):  # A subgraph that counts as one node reads what it declares.
            given = {key: watched[key] for key in builder.schemas[builder.input_schema] if key in watched.keys()}  # noqa: SIM118
            return Run(action, given, config, finish, watched)
        return Run(action, watched, config, finish, watched)

    return around(action, start)


def _used(watched: Watched, update: Update) -> dict[str, Behind]:
    """A node that reads a list only to take items out of it may have made no use of those."""
    reads = dict(watched.reads)
    for key in reads.keys() & update.keys() & watched.origins.keys() & watched.state.keys():
        source, (overwrites, value) = watched.origins[key], overwritten(update[key])
        left = kept(source, watched.state[key], value, overwrites=overwrites)
        if left is not None:
            remains = behind_value(source | {"rule": "known"}, left).cites
            reads[key] = Behind(tuple(sent for sent in reads[key].cites if sent in remains)) | reads[key].doubted()
    return reads


def _from_inner_graph(update: Update) -> Behind:
    """A node may return what `inputs` made, or the result of a recorded graph that it ran."""
    return Behind.all(behind_key(update, key) for key in update if key != KEY) if KEY in update else Behind()


def pieces(result: Any) -> list[Any]:
    several = isinstance(result, list | tuple) and any(isinstance(piece, Command) for piece in result)
    return list(result) if several else [result]


def _update(name: str, piece: Any) -> Update:
    update = piece.update if isinstance(piece, Command) else piece
    if not isinstance(update, Mapping | None):
        help = "return a dictionary, None, or Commands whose updates are dictionaries"
        raise InputError(f"the node {quoted(name)} returned an update that cannot be recorded", help)
    return update or {}


def of_update(values: Update, behind: Behind, author: str = "") -> Origins:
    return {key: origin(value, behind, author) for key, value in values.items() if key != KEY}


def stamped(result: Any, origins: Callable[[Update], Origins], watched: Watched, behind: Behind) -> Any:
    """The result of a node, with the origins of its updates, and with `behind` behind whatever it sends."""

    def stamp(piece: Any) -> Any:
        if isinstance(piece, Command):
            return replace(piece, update=stamp(piece.update), goto=_dispatch(piece.goto, watched, lambda: behind))
        values = dict(piece or {})
        return values | {KEY: origins(values)}

    done = [stamp(piece) for piece in pieces(result)]
    return done if isinstance(result, list | tuple) else done[0]


def router(path: Action) -> Action:
    """What a router gives to `Send` carries the messages behind the keys that the router read."""

    def start(state: Any, config: RunnableConfig, _: NodeError | None) -> Run:
        watched = Watched(state)
        return Run(path, watched, config, lambda result: _dispatch(result, watched, watched.behind), watched)

    return around(path, start)


def _dispatch(target: Any, watched: Watched, behind: Callable[[], Behind]) -> Any:
    if isinstance(target, list | tuple):
        return [_dispatch(each, watched, behind) for each in target]
    if not isinstance(target, Send) or not isinstance(target.arg, dict):
        return target
    if isinstance(target.arg, Watched):
        return Send(target.node, target.arg.state, timeout=target.timeout)
    if target.arg.get("__type") == TOOL_CALL and isinstance(target.arg.get("state"), Watched):
        return Send(target.node, target.arg | {"state": watched.state, KEY: {}}, timeout=target.timeout)
    values = {key: value.copy() if isinstance(value, Watched) else value for key, value in target.arg.items()}
    # A value that is passed on as it stands keeps its own origin.
    same = [key for key in watched.reads.keys() & values.keys() if values[key] is watched.state.get(key)]
    origins = of_update(values, behind()) | {key: watched.origins[key] for key in same if key in watched.origins}
    return Send(target.node, values | {KEY: origins}, timeout=target.timeout)


def subgraph(action: Action, takes: Collection[str]) -> Action:
    """A recorded subgraph's own nodes keep the citations. An origin crosses its border only with its value."""

    def crossing(state: Update, keys: Collection[str]) -> Origins:
        return {
            key: exported(source, state[key]) if key in state else source
            for key, source in current(state.get(KEY, {})).items()
            if key.startswith("@") or (key in keys and key in state)
        }

    def start(state: Any, config: RunnableConfig, _: NodeError | None) -> Run:
        watched = Watched(state)
        given = state | {KEY: crossing(state, takes)}
        config = interrupts.passed_down(watched, config)
        return Run(action, given, config, lambda result: result | {KEY: crossing(result, result)})

    return around(action, start)
