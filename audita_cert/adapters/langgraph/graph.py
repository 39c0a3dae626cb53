"""The graph that records. `StateGraph` builds each node as it always does, and this then wraps what it built."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, Self

import langsmith
from langchain_core.runnables import Runnable
from langgraph._internal._runnable import coerce_to_runnable
from langgraph.channels import BinaryOperatorAggregate
from langgraph.graph import StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command

from audita_cert.adapters.langgraph import interrupts, nodes
from audita_cert.adapters.langgraph.nodes import Speaker, Update, Voice
from audita_cert.adapters.langgraph.origins import KEY, Behind, OriginsChannel, RecordedState, merged, rules_of
from audita_cert.adapters.langgraph.tool_loop import Model, tool_node
from audita_cert.gate.decision import Gatekeeper
from audita_cert.record.signing.agent import Agent
from audita_cert.record.signing.protocol import Sent
from audita_cert.record.signing.statements import Names, distinct
from audita_check.errors import InputError, quoted


class RecordedGraph(StateGraph[Any, Any, Any, Any]):
    """A `StateGraph` whose nodes record what they read and what they say.

    A key in `latest_only` depends on its latest writer alone, whatever its reducer. Unless `tracing` is true, making
    one turns LangSmith's tracing off in this process: it would copy the state to an outside service.
    """

    def __init__(self, state: type, *, latest_only: Collection[str] = (), tracing: bool = False, **options: Any):
        super().__init__(state, **options)
        _require_dictionary(state)
        if not isinstance(self.channels.get(KEY), BinaryOperatorAggregate | None):
            raise InputError(f"the state has a key `{KEY}` of its own", "rename it: the citations are kept there")
        self._add_schema(RecordedState)
        self._latest_only = frozenset(latest_only)
        self._agents: dict[str, Agent] = {}
        if not tracing:
            langsmith.configure(enabled=False)

    def inputs(self, values: Update, *messages: Sent) -> dict[str, Any]:
        """Values for `invoke` or `update_state`, which came from these recorded messages."""
        return {**values, KEY: nodes.of_update(values, Behind(messages))}

    def resume(self, answer: Any, *messages: Sent, update: Update | None = None) -> Command[Any]:
        """`Command(resume=answer, update=update)`, for an answer that came from these recorded messages."""
        values = self.inputs(update or {}, *messages)
        values[KEY] |= interrupts.answered(answer, Behind(messages))
        return Command(resume=answer, update=values)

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
        """Add a node. With `agent` and `kind`, each update that it returns is first recorded as a message.

        `fields` turns the update into the message's fields, or into None for no message. By default they are the
        update's keys of the same names. `reads` are keys to cite even if the node does not look at them. With `gate`,
        the update reaches the state only if the gate allows it. With no `agent`, the node passes on what it read.

        With `agent` and no `kind`, it is part of a tool loop: a `ToolNode`, or the node that calls a chat model.
        """
        given = node if action is None else action
        if action is None:
            node = given.get_name() if isinstance(given, Runnable) else getattr(given, "__name__", type(given).__name__)
        if agent is None and (kind or gate):
            raise InputError(f"the node {quoted(node)} has nobody to sign for it", "give it an `agent`")
        if not kind and not isinstance(given, ToolNode) and (gate or (agent and fields)):
            help = "give it a `kind`. In a tool loop, the gate goes on the ToolNode"
            raise InputError(f"the node {quoted(node)} has `gate` or `fields`, and no `kind`", help)
        to, pins = tuple(distinct(to)), {**(pins or {}), "langgraph.node": node}
        speaker: Speaker | None = None
        if agent and kind:
            speaker = Voice(agent, kind, fields, to, pins, gate)
        elif agent and not isinstance(given, ToolNode):
            speaker = Model(node, agent, to, pins)
        super().add_node(node, given, **options)
        for key in reads:
            if key not in self.channels:
                raise InputError(f"the state has no key {quoted(key)}", f"correct the `reads` of {quoted(node)}")
        spec, inner = self.nodes[node], getattr(given, "builder", None)
        built: Any = spec.runnable
        if speaker:
            self._agents[speaker.agent.name] = speaker.agent
        if agent and speaker is None:
            spec.runnable = tool_node(given, agent, self._agents, gate, pins)
        elif agent is None and isinstance(inner, RecordedGraph):
            self._agents.update(inner._agents)
            spec.runnable = nodes.subgraph(built, inner.schemas[inner.input_schema])
        else:
            spec.runnable = nodes.node(node, built, speaker, reads, to)
        if spec.error_handler_node:
            handler: Any = self.nodes[spec.error_handler_node]
            handler.runnable = nodes.node(spec.error_handler_node, handler.runnable)
        return self

    def set_node_defaults(self, *, error_handler: Any = None, **options: Any) -> Self:
        if error_handler is not None:
            error_handler = nodes.node("error_handler", coerce_to_runnable(error_handler, name=None, trace=False))
        return super().set_node_defaults(error_handler=error_handler, **options)

    def add_conditional_edges(self, source: str, path: Any, path_map: Any = None) -> Self:
        super().add_conditional_edges(source, path, path_map)
        name, branch = next(reversed(self.branches[source].items()))
        self.branches[source][name] = branch._replace(path=nodes.router(branch.path))
        return self

    def compile(self, *arguments: Any, **options: Any) -> Any:
        """The origins go wherever a value goes: into each private state, and through the input and the output."""
        for schema, channels in self.schemas.items():
            _require_dictionary(schema)
            channels[KEY] = self.channels[KEY]
        compiled = super().compile(*arguments, **options)
        compiled.channels[KEY] = OriginsChannel(dict, partial(merged, rules_of(self.channels, self._latest_only)))
        return compiled


def _require_dictionary(schema: Any) -> None:
    if not (isinstance(schema, type) and issubclass(schema, dict) and schema is not dict):
        name = getattr(schema, "__name__", str(schema))
        raise InputError(f"reads of the state {quoted(name)} cannot be seen", "make it a TypedDict")
