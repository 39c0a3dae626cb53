"""LangGraph: each node signs as a principal, and cites the messages behind the state that it read.

The state carries, for each of its keys, the messages that wrote it. So the citations follow LangGraph's own fan-out,
fan-in and loops, and come back with a checkpoint.
"""

import asyncio
import functools
import inspect
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self, TypedDict

from audita_cert.gate.agent import act
from audita_cert.gate.decision import Gatekeeper
from audita_cert.record.signing.agent import Agent
from audita_cert.record.signing.protocol import Sent
from audita_cert.record.signing.statements import Names, distinct
from audita_check.encoding import digest
from audita_check.errors import InputError, quoted

try:
    import langsmith
    from langchain_core.runnables import Runnable
    from langgraph.channels import BinaryOperatorAggregate, Topic
    from langgraph.config import get_config
    from langgraph.graph import StateGraph
    from langgraph.types import Command, Overwrite, Send
except ImportError as error:
    raise ImportError("this adapter needs LangGraph: pip install 'audita-cert[langgraph]'") from error

__all__ = ["RecordedGraph", "RecordedState", "sources"]

KEY = "audita"
ADDRESSED = "@to "
"""With a principal's name, the key under which the origins list the messages that nodes addressed to it."""
Update = Mapping[str, Any]


class Origin(TypedDict):
    """Where the value of one key came from. It is plain data, so that any checkpointer can store it."""

    sources: list[list[str]]
    adds: bool
    """Whether the value was merged into the one before, which then still counts."""
    value: str | None
    """A digest, where the value is JSON and took the place of the one before."""


def _merge(old: dict[str, Origin], new: dict[str, Origin]) -> dict[str, Origin]:
    merged = old | new
    for key, origin in new.items():
        if origin["adds"] and key in old:
            both = {source[0]: source for source in (*old[key]["sources"], *origin["sources"])}
            merged[key] = Origin(sources=list(both.values()), adds=True, value=None)
    return merged


class RecordedState(TypedDict, total=False):
    """Derive the graph's state from this."""

    audita: Annotated[dict[str, Origin], _merge]


def _fingerprint(value: object) -> str | None:
    try:
        return digest(json.dumps(value, sort_keys=True))
    except (TypeError, ValueError):
        return None


def _origin(value: object, messages: Iterable[Sent], adds: bool = False) -> Origin:
    return Origin(sources=[list(sent) for sent in messages], adds=adds, value=None if adds else _fingerprint(value))


def sources(state: Mapping[str, Any], *keys: str) -> list[Sent]:
    """The messages behind some keys of a state, for whoever acts on the graph's result to cite."""
    found: list[Sent] = []
    for key in keys:
        if origin := state[KEY].get(key):
            if origin["value"] is not None and _fingerprint(state.get(key)) != origin["value"]:
                help = "give new values through the graph's `inputs`, and change no value of the state in place"
                raise InputError(f"the state's {quoted(key)} is not the value that its recorded writer gave it", help)
            found += (Sent(*source) for source in origin["sources"])
    return list(dict.fromkeys(found))


class _Watched(dict[str, Any]):
    """A node's input. Reading a key acknowledges the messages behind it, at that moment."""

    def __init__(self, state: Any, agent: Agent | None) -> None:
        if not isinstance(state, dict) or KEY not in state:
            help = "derive each state from RecordedState, and give Send a dictionary"
            raise InputError("a node's input does not say where its values came from", help)
        super().__init__((key, value) for key, value in state.items() if key != KEY)
        self._state, self._agent = state, agent
        self._read: set[str] = set()
        self.cited: dict[Sent, None] = {}

    def arrive(self) -> Self:
        """A message that is addressed to the agent has arrived once it is in a node's input, read or not.

        With no receipt it could have come at any time, and each duty that reads it would stay open.
        """
        origins = self._state[KEY]
        if self._agent is not None and (addressed := origins.get(ADDRESSED + self._agent.name)):
            present = {source[0] for key in self if key in origins for source in origins[key]["sources"]}
            for source in addressed["sources"]:
                if source[0] in present:
                    self._agent.acknowledge(Sent(*source))
        return self

    def read(self, keys: Iterable[str]) -> Self:
        for key in keys:
            for message in sources(self._state, key) if key not in self._read else ():
                if self._agent is not None:
                    self._agent.acknowledge(message)
                self.cited[message] = None
            self._read.add(key)
        return self

    def __getitem__(self, key: str) -> Any:
        return dict.__getitem__(self.read([key]), key)

    def __contains__(self, key: Any) -> bool:
        return dict.__contains__(self.read([key]), key)

    def get(self, key: str, default: Any = None) -> Any:
        return dict.get(self.read([key]), key, default)

    def pop(self, key: str, *default: Any) -> Any:
        return dict.pop(self.read([key]), key, *default)

    def setdefault(self, key: str, default: Any = None) -> Any:
        return dict.setdefault(self.read([key]), key, default)

    def __iter__(self) -> Iterator[str]:
        # With this defined, `dict(state)` and `**state` fetch each value through `__getitem__`.
        return dict.__iter__(self)

    def copy(self) -> dict[str, Any]:
        return {key: self[key] for key in self}

    def items(self) -> Any:
        return self.copy().items()

    def values(self) -> Any:
        return self.copy().values()

    def __repr__(self) -> str:
        return repr(self.copy())

    def __reduce__(self) -> Any:
        return dict, (self.copy(),)


@dataclass(frozen=True)
class _Voice:
    """How one node's update becomes a message."""

    node: str
    agent: Agent
    kind: str
    fields: Callable[[Update], Mapping[str, object] | None] | None
    to: Names
    pins: Mapping[str, str]
    gate: Gatekeeper | None

    def say(self, update: Update, cites: list[Sent]) -> Sent | None:
        declared = self.agent.revision.registry.kind(self.kind).fields
        fields = self.fields(update) if self.fields else {key: update[key] for key in declared if key in update}
        if fields is None:
            return None
        pins = {**self.pins, "langgraph.node": self.node}
        if self.gate is None:
            return self.agent.send(self.kind, fields, to=self.to, cites=cites, pins=pins)
        action = act(self.agent, self.gate, self.kind, fields, to=self.to, cites=cites, pins=pins)
        self.gate.redeem(action.id)
        return action


class RecordedGraph(StateGraph[Any, Any, Any, Any]):
    """A `StateGraph` whose nodes record what they read and what they say.

    A key with a reducer is taken to depend on all who wrote to it, unless it is in `latest_only`. Unless `tracing` is
    true, making one turns LangSmith's tracing off in this process: it would copy the state to an outside service.
    """

    def __init__(self, state: type, *, latest_only: Collection[str] = (), tracing: bool = False, **options: Any):
        super().__init__(state, **options)
        if not issubclass(state, dict) or not isinstance(self.channels.get(KEY), BinaryOperatorAggregate):
            raise InputError("the graph's state has no place for citations", "derive it from RecordedState")
        self._latest_only = frozenset(latest_only)
        if not tracing:
            langsmith.configure(enabled=False)

    def inputs(self, values: Update, *messages: Sent) -> dict[str, Any]:
        """Values for `invoke` or `update_state`, which came from these recorded messages."""
        origins = {}
        for key, value in values.items():
            merges = isinstance(self.channels.get(key), BinaryOperatorAggregate | Topic)
            adds = merges and key not in self._latest_only and not isinstance(value, Overwrite)
            origins[key] = _origin(value, messages, adds)
            if merges:  # What the state will hold is for its reducer to say.
                origins[key]["value"] = None
        return {**values, KEY: origins}

    def add_node(
        self,
        node: Any,
        action: Any = None,
        *,
        agent: Agent | None = None,
        kind: str = "",
        fields: Callable[[Update], Mapping[str, object] | None] | None = None,
        to: Names = (),
        reads: Collection[str] = (),
        pins: Mapping[str, str] | None = None,
        gate: Gatekeeper | None = None,
        **options: Any,
    ) -> Self:
        """Add a node. With `agent`, each update that it returns is first recorded as a message of `kind`.

        `fields` turns the update into the message's fields, or into None for no message. By default they are the
        update's keys of the same names. `reads` are keys to cite even if the node does not look at them. With `gate`,
        the update reaches the state only if the gate allows it. With no `agent`, the node passes on what it read.
        """
        if action is None:
            node, action = node.get_name() if isinstance(node, Runnable) else node.__name__, node
        if agent is None and isinstance(getattr(action, "builder", None), RecordedGraph):
            return super().add_node(node, action, **options)  # Its own nodes keep the citations.
        if (agent is None) != (not kind):
            raise InputError(f"the node {quoted(node)} has only one of `agent` and `kind`", "give both, or neither")
        for key in reads:
            if key not in self.channels:
                raise InputError(f"the state has no key {quoted(key)}", f"correct the `reads` of {quoted(node)}")
        to = distinct(to)
        voice = None if agent is None else _Voice(node, agent, kind, fields, to, pins or {}, gate)

        def finish(result: Any, watched: _Watched) -> Any:
            update = result.update if isinstance(result, Command) else result
            if not isinstance(update, Mapping | None):
                help = "return a dictionary, None, or one Command whose update is a dictionary"
                raise InputError(f"the node {quoted(node)} returned an update that cannot be recorded", help)
            update, cited = dict(update or {}), list(watched.cited)
            said = voice.say(update, cited) if voice and (update or isinstance(result, Command)) else None
            behind = [said] if said else cited
            values = self.inputs(update, *behind)
            if said:
                values[KEY] |= {ADDRESSED + name: _origin(None, [said], adds=True) for name in to}
            if not isinstance(result, Command):
                return values
            return replace(result, update=values, goto=_dispatch(result.goto, lambda: behind))

        wrapped = _around(action, lambda state: _Watched(state, agent).arrive().read(reads), finish)
        options.setdefault("input_schema", self.state_schema)
        return super().add_node(node, wrapped, **options)

    def add_conditional_edges(self, source: str, path: Any, path_map: Any = None) -> Self:
        """What a router gives to `Send` carries the messages behind the keys that the router read."""

        def finish(result: Any, watched: _Watched) -> Any:
            return _dispatch(result, lambda: list(watched.cited))

        return super().add_conditional_edges(
            source, _around(path, lambda state: _Watched(state, None), finish), path_map
        )


def _dispatch(target: Any, behind: Callable[[], list[Sent]]) -> Any:
    if isinstance(target, list | tuple):
        return [_dispatch(each, behind) for each in target]
    if not isinstance(target, Send) or not isinstance(target.arg, dict):
        return target
    if isinstance(target.arg, _Watched):
        return Send(target.node, target.arg._state)  # The whole state keeps the origin of each key.
    origins = {key: _origin(value, behind()) for key, value in target.arg.items()}
    return Send(target.node, {**target.arg, KEY: origins})


def _around(action: Any, start: Callable[[Any], _Watched], finish: Callable[[Any, _Watched], Any]) -> Any:
    """Keep the function's signature, from which LangGraph sees what else to pass it."""
    if isinstance(action, Runnable):
        return _around(lambda state: action.invoke(state, get_config()), start, finish)
    if inspect.iscoroutinefunction(action) or inspect.iscoroutinefunction(type(action).__call__):

        @functools.wraps(action)
        async def awaited(state: Any, **extras: Any) -> Any:
            watched = start(state)
            return await asyncio.to_thread(finish, await action(watched, **extras), watched)

        return awaited

    @functools.wraps(action)
    def called(state: Any, **extras: Any) -> Any:
        watched = start(state)
        return finish(action(watched, **extras), watched)

    return called
