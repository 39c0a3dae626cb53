"""Traces and chat logs of language-model agents, as events that can be imported into a record (docs/traces.md).

formats/ finds the spans or the chats in a file, and reading/ says what each span means. Both end in the one model of
steps.py and chat.py. flow/ infers who said what to whom, and export.py writes that as events, with the fields that
figures/ and tools/ give.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from audita_cert.common.files import read_bytes
from audita_cert.importers.events import Event
from audita_cert.importers.traces.chat import Tool, Turn
from audita_cert.importers.traces.export import events, label, party_names
from audita_cert.importers.traces.flow.complaints import Subjects
from audita_cert.importers.traces.formats import is_trace, read_file
from audita_cert.importers.traces.reading.conventions import interpret
from audita_cert.importers.traces.registry import binders, completed, require_fit, stock_registry
from audita_cert.importers.traces.steps import Step
from audita_cert.importers.traces.tools.draft import draft, seen_in
from audita_cert.importers.traces.tools.kinds import ToolKinds
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.registry.declarations import read_registry

__all__ = ["ModelCall", "Trace", "draft_registry", "is_trace", "model_calls", "read_trace", "stock_registry"]


class Trace(NamedTuple):
    events: list[Event]
    """They end with the complaint."""
    registry: Json
    """The core registry to seal with them."""
    warnings: list[str]
    timed: bool
    """If not, the events' times give only their order."""


class ModelCall(NamedTuple):
    span: str
    agent: str
    """The principal's name in the record."""
    model: str
    turns: list[Turn]
    """The prompt."""
    sources: list[list[str]]
    """For each turn, the names of the record's messages behind it."""
    tools: list[Tool]
    output: Turn
    sent: list[str]
    """The names of the messages that the output became."""
    doubts: list[str]
    """Empty if the trace shows the whole prompt."""


def read_trace(data: bytes, source: str, complaint: str | None, registry: Json = None) -> Trace:
    """The one trace or conversation in a file that holds the output complained of. `registry` is a core registry."""
    core = stock_registry() if registry is None else completed(registry)
    tools = ToolKinds(declared := read_registry(core))
    with _shallow(source):
        subject = Subjects(_traces(data, source), source).named(complaint)
        require_fit(declared, tools, subject.flow.tree.steps)
        found = events(subject, declared, tools, source)
    warnings = [f"the field `{name}` of `{kind}` is unknown {why}" for (kind, name), why in tools.unknown.items()]
    if registry is None and all(message.kind in ("call", "result") for message in subject.messages):
        warnings.append("the stock duty judges only replies: `audita init agents` writes a registry that judges calls")
    unbriefed = any(step.unbriefed for step in subject.flow.tree.steps)
    if unbriefed and any(kind in ("context", "gap") for _, kind, _ in binders(declared)):
        warnings.append(
            "the chat does not show each agent's system prompt, so a figure from nowhere convicts nobody: "
            "make the prompt its first message, or if there was none, a system message that says so"
        )
    return Trace(found, core, warnings, subject.flow.tree.steps[0].span.timed)


def model_calls(path: Path | str, complaint: str | None) -> list[ModelCall]:
    """Each call to a model, in order, in what `audita import` takes from the file for this complaint."""
    with _shallow(source := str(path)):
        flow = Subjects(_traces(read_bytes(Path(path)), source), source).named(complaint).flow
    names, calls = party_names(flow.log.entries), []
    for step, prompt in flow.prompts.items():
        said = [turn for turn in step.outputs if turn.role == "assistant"]
        text, asked = "\n".join(turn.text for turn in said if turn.text), [call for turn in said for call in turn.calls]
        calls.append(
            ModelCall(
                step.span.id,
                names.get(prompt.party, prompt.party.name),
                step.pins.get("model", ""),
                step.inputs,
                [[label(message.id) for message in behind] for behind in prompt.sources],
                step.tools,
                Turn("assistant", text, asked),
                [label(message.id) for message in flow.outputs[step]],
                prompt.doubts,
            )
        )
    return calls


def draft_registry(path: Path) -> str:
    """The text of a registry that declares the calls and results of every tool in a file."""
    with _shallow(source := str(path)):
        tools = seen_in(step for steps in _traces(read_bytes(path), source).values() for step in steps)
        if not tools:
            raise InputError("the file shows no tool", "give a run in which tools were offered or called", source)
        return draft(tools)


@contextmanager
def _shallow(source: str) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InputError("an attribute nests too deeply", "remove the span that holds it", source) from None


def _traces(data: bytes, source: str) -> dict[str, list[Step]]:
    spans, chats = read_file(data, source)
    steps = interpret(spans) + [step for chat in chats for step in chat]
    _require_content(steps, source)
    traces = defaultdict(list)
    for step in steps:
        traces[step.span.trace].append(step)
    return traces


def _require_content(steps: list[Step], source: str) -> None:
    if not steps:
        raise InputError("the chat has no message of the assistant's", "give the log with its replies", source)
    if all(step.role == "other" for step in steps):
        common = Counter(key for step in steps for key in step.span.attributes).most_common(5)
        seen = f"its commonest attributes are {', '.join(quoted(key) for key, _ in common)}" if common else ""
        raise InputError(
            f"no span is marked as an agent, a model or a tool, or shows an output: {seen or 'it has no attributes'}",
            "instrument the agents with the OpenTelemetry GenAI conventions (`gen_ai.operation.name`, "
            "`gen_ai.input.messages`, `gen_ai.output.messages`) or with OpenInference (`openinference.span.kind`)",
            source,
        )
    if any(turn.text or turn.calls for step in steps for turn in step.outputs):
        return
    if any(step.span.dropped for step in steps):
        raise InputError(
            "the spans show no output, and say that attributes were dropped: a long prompt used up the limit on them",
            "record it again with a higher OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT, which is 128 by default",
            source,
        )
    raise InputError(
        "the spans show no output of any agent, model or tool: content capture seems to be off",
        "record it again with content on span attributes: set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT "
        "or TRACELOOP_TRACE_CONTENT, or unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS",
        source,
    )
