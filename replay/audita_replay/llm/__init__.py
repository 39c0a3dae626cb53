"""Language-model pipelines that are recorded live and replayed. Importing this package loads no model library."""

from audita_replay.llm.pipelines.pipeline import Pipeline
from audita_replay.llm.pipelines.recording import Transcript
from audita_replay.llm.pipelines.steps import Ask, Fields, Inputs
from audita_replay.llm.stacks.cache import CachedStack
from audita_replay.llm.stacks.stack import NoOutput, Reply, Request, Stack, Turn, open_stack
from audita_replay.llm.stacks.turns import Calling, Tool, ToolCall, ToolResult
from audita_replay.salts import salted

__all__ = [
    "Ask",
    "CachedStack",
    "Calling",
    "Fields",
    "Inputs",
    "NoOutput",
    "Pipeline",
    "Reply",
    "Request",
    "Stack",
    "Tool",
    "ToolCall",
    "ToolResult",
    "Transcript",
    "Turn",
    "open_stack",
    "salted",
]
