"""The rows that Langfuse, LangSmith and Logfire export, each put in the form of an OpenTelemetry span."""

from audita_cert.importers.traces.content import as_text, decoded, members, objects, pick
from audita_check.encoding import Json

Row = dict[str, Json]


def row(node: Row) -> Row | None:
    if "run_type" in node and ("inputs" in node or "start_time" in node):
        return _langsmith(node)
    if "type" in node and "id" in node and node.keys() & {"parentObservationId", "parent_observation_id"}:
        return _langfuse(node)
    if node.get("type") in ("GENERATION", "SPAN", "AGENT", "TOOL") and node.keys() >= {"id", "startTime"}:
        return _langfuse(node)
    if "span_id" in node and "start_timestamp" in node:
        return _logfire(node)
    return None


def table(node: Row) -> list[Row]:
    """The rows of a query's result that is written column by column, as Logfire's is by default."""
    columns = {as_text(column.get("name")): column.get("values") for column in objects(node.get("columns"))}
    if not all(isinstance(values, list) for values in columns.values()):
        return []
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=False)]


def is_pending(span: Row) -> bool:
    """Logfire announces each span as it starts, under another id."""
    marks = span.get("kind"), members(span.get("attributes")).get("logfire.span_type")
    return "pending_span" in marks


def _langfuse(node: Row) -> Row:
    """An observation. One that came by OpenTelemetry keeps the span's attributes in its metadata."""
    metadata = members(node.get("metadata"))
    kind, given, output = as_text(node["type"]).lower(), node.get("input"), node.get("output")
    # Older versions of the LangChain callback mark no tools.
    answers = kind == "span" and members(output).get("tool_call_id")
    offered = [turn for turn in objects(decoded(given)) if _defines_a_tool(turn)]
    own = {key: part for key, part in metadata.items() if key not in ("attributes", "resourceAttributes", "scope")}
    attributes = {
        "langfuse.observation.type": kind,
        "gen_ai.operation.name": "execute_tool" if answers else None,
        "langfuse.observation.input": [turn for turn in decoded(given) if turn not in offered] if offered else given,
        "langfuse.observation.output": output,
        "gen_ai.request.model": pick(node, "model", "provided_model_name"),
        "gen_ai.tool.definitions": [turn["content"] for turn in offered] or None,
        "gen_ai.usage.input_tokens": pick(pick(node, "usageDetails", "usage_details", "usage"), "input"),
        "llm.invocation_parameters": pick(node, "modelParameters", "model_parameters") or None,
        "metadata": own or None,
    }
    return {
        "span_id": node["id"],
        "trace_id": pick(node, "traceId", "trace_id"),
        "parent_id": pick(node, "parentObservationId", "parent_observation_id"),
        "name": node.get("name"),
        "start_time": pick(node, "startTime", "start_time"),
        "end_time": pick(node, "endTime", "end_time"),
        "service_name": members(metadata.get("resourceAttributes")).get("service.name"),
        "status": {"code": node.get("level"), "message": pick(node, "statusMessage", "status_message")},
        "attributes": members(metadata.get("attributes")) | {k: v for k, v in attributes.items() if v is not None},
    }


def _defines_a_tool(turn: Row) -> bool:
    """The LangChain callback lists the tools on offer as if they were results."""
    keys = turn["content"].keys() if isinstance(turn.get("content"), dict) else set()
    return turn.get("role") == "tool" and "tool_call_id" not in turn and bool(keys & {"function", "input_schema"})


def _langsmith(node: Row) -> Row:
    extra, outputs = members(node.get("extra")), decoded(node.get("outputs"))
    if isinstance(outputs, dict) and outputs.keys() == {"output"}:
        outputs = outputs["output"]  # The SDK's wrapping of whatever a function returns.
    metadata = members(extra.get("metadata"))
    return {
        "span_id": pick(node, "id", "run_id"),
        "trace_id": node.get("trace_id"),
        "parent_id": node.get("parent_run_id"),
        "name": node.get("name"),
        "start_time": node.get("start_time"),
        "end_time": node.get("end_time"),
        "status": {"code": "ERROR" if node.get("error") else "OK", "message": node.get("error")},
        "attributes": {
            "langsmith.span.kind": node["run_type"],
            "input.value": node.get("inputs") or None,
            "output.value": None if outputs == {} else outputs,
            "gen_ai.request.model": metadata.get("ls_model_name"),
            "gen_ai.usage.input_tokens": node.get("prompt_tokens"),
            "llm.invocation_parameters": extra.get("invocation_params"),
            "metadata": metadata,
        },
    }


def _logfire(node: Row) -> Row:
    """A row of the table `records`."""
    return node | {
        "name": pick(node, "span_name", "message"),
        "start_time": node["start_timestamp"],
        "end_time": node.get("end_timestamp"),
        "events": decoded(node.get("otel_events")),
        "status": {"code": node.get("otel_status_code"), "message": node.get("otel_status_message")},
    }
