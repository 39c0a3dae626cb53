"""OpenTelemetry traces of language-model agents, as events that can be imported into a record (docs/traces.md).

containers.py finds the spans in a file, conventions.py says what each means, runs.py gives each to an agent,
citations.py infers who acted on what (with dialogue.py and turns.py), complaints.py finds the disputed output, and
export.py writes the events.
"""

from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path

from audita_cert.common.files import read_text
from audita_cert.importers.events import Event
from audita_cert.importers.traces.complaints import Subjects
from audita_cert.importers.traces.containers import looks_like_trace, read_spans
from audita_cert.importers.traces.conventions import Step, interpret
from audita_cert.importers.traces.export import events
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted

__all__ = ["looks_like_trace", "read_trace", "stock_registry"]


def read_trace(path: Path | str, complaint: str | None) -> list[Event]:
    """The events of the one trace in the file that holds the output complained of, ending with the complaint."""
    source = str(path)
    spans = read_spans(read_text(Path(path)), source)
    try:
        steps = interpret(spans)
        _require_content(steps, source)
        traces = defaultdict(list)
        for step in steps:
            traces[step.span.trace].append(step)
        return events(Subjects(traces, source).named(complaint), source)
    except RecursionError:
        raise InputError("an attribute nests too deeply", "remove the span that holds it", source) from None


def stock_registry() -> Json:
    """The core form of agents.duty."""
    from audita_dsl import compile_registry

    return compile_registry((files(__name__) / "agents.duty").read_text("utf-8"), "agents.duty")


def _require_content(steps: list[Step], source: str) -> None:
    if all(step.role == "other" for step in steps):
        common = Counter(key for step in steps for key in step.span.attributes).most_common(5)
        seen = f"its commonest attributes are {', '.join(quoted(key) for key, _ in common)}" if common else ""
        raise InputError(
            f"no span is marked as an agent, a model or a tool, or shows an output: {seen or 'it has no attributes'}",
            "instrument the agents with the OpenTelemetry GenAI conventions (`gen_ai.operation.name`, "
            "`gen_ai.input.messages`, `gen_ai.output.messages`) or with OpenInference (`openinference.span.kind`)",
            source,
        )
    if not any(turn.text or turn.calls for step in steps for turn in step.outputs):
        raise InputError(
            "the spans show no output of any agent, model or tool: content capture seems to be off",
            "record it again with content on span attributes: set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT "
            "or TRACELOOP_TRACE_CONTENT, or unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS",
            source,
        )
