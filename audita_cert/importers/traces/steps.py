"""The one model to which every format is read: the steps of a run, each an agent, a call to a model, or a tool."""

from dataclasses import dataclass, field
from typing import Literal

from audita_cert.importers.traces.chat import Tool, Turn
from audita_cert.importers.traces.spans import Span

Role = Literal["agent", "model", "tool", "other"]


@dataclass(eq=False)
class Step:
    span: Span
    role: Role
    name: str = ""
    """Of the agent or the tool."""
    agent: str = ""
    """The agent to which the span says that it belongs."""
    node: str = ""
    """The node of a graph in which it ran, which names its agent if nothing else does."""
    inputs: list[Turn] = field(default_factory=list)
    outputs: list[Turn] = field(default_factory=list)
    tools: list[Tool] = field(default_factory=list)
    """Those that a model was offered, or the one that a tool's span describes."""
    extras: list[str] = field(default_factory=list)
    """All other text in a model's span that is not its output. The model counts as having received it."""
    nearby: list[str] = field(default_factory=list)
    """What a model may or may not have been shown: a span's ids and counts, or the input of one around it."""
    doubts: list[str] = field(default_factory=list)
    """Each way in which the span fails to show that the model was shown no more than this."""
    unbriefed: bool = False
    """The model may have had a system prompt that is not shown. That could hold figures, and no turn or result."""
    call_id: str = ""
    conversation: str = ""
    pins: dict[str, str] = field(default_factory=dict)
