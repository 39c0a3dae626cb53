"""From a trace or a chat log to the one model call in it that is to be replayed."""

import hashlib
import json
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from audita_cert.common.files import StrPath, read_bytes
from audita_cert.common.progress import Progress
from audita_cert.common.spelling import suggest
from audita_cert.importers.file import import_file
from audita_cert.importers.provenance import SALTS, Salts
from audita_cert.importers.traces import ModelCall, model_calls
from audita_cert.importers.writer import ReplayKeys
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.replays.influence import Influence
from audita_cert.replays.plan import Settings
from audita_cert.replays.run import COMPANIONS, examined, load_keys
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.record.statements import Message
from audita_check.verdict.analysis import Analysis
from audita_replay.llm import Calling, Tool, ToolCall, ToolResult, Turn
from audita_replay.llm.calls.condition import Condition
from audita_replay.llm.calls.world import CallWorld, Prompt


class Output(NamedTuple):
    """Which output of the trace to explain, and what counts as the same again."""

    complaint: str | None
    tool: str | None = None
    arguments: Sequence[str] = ()
    contains: str = ""


def influence(
    trace: StrPath,
    out: StrPath | None = None,
    *,
    complaint: str | None,
    options: Mapping[str, str],
    tool: str | None = None,
    arguments: Sequence[str] = (),
    contains: str = "",
    registry: StrPath | None = None,
    runs: int | None = None,
    alpha: str = Settings().alpha,
    delta: str = Settings().delta,
    budget: int = Settings().budget,
) -> Json:
    """Find which inputs swayed one model call of a trace. With `out`, the trace and the results go into that record.

    The options are those of `audita influence`, and the result is its JSON.
    """
    settings = Settings(None, options, runs, alpha, delta, budget=budget)
    record, duties = (None if path is None else Path(path) for path in (out, registry))
    return trace_influence(Path(trace), Output(complaint, tool, arguments, contains), settings, record, duties)


def trace_influence(
    trace: Path,
    output: Output,
    settings: Settings,
    out: Path | None = None,
    registry: Path | None = None,
    on_ready: Callable[[Influence, ModelCall], bool] = lambda *_: True,
    progress: Progress | None = None,
) -> Json:
    """`on_ready` hears of the work before any call is made, and says whether to do it."""
    calls = model_calls(trace, output.complaint)
    with ExitStack() as stack:
        # A new record is made aside, and takes its name only once nothing that the user gave has been refused.
        record = out if out and out.exists() else _imported(trace, output, registry, out, stack)
        keys, auditor = load_keys(record), examined(record, None, None)
        analysis = auditor.analysis
        sha256 = hashlib.sha256(read_bytes(trace)).hexdigest()
        if not (salts := Salts(record)).tie(analysis.evidence.governance.imported or {}, sha256):
            help = f"choose another --out, or put back {salts.path.name} if it was moved"
            raise InputError("this record was not made from that trace", help, str(record))
        call, message, asked = _chosen(calls, analysis, output.tool)
        condition = Condition.like(call.output.text, asked, output.arguments, output.contains)
        prompt = _prompt(call, analysis)
        world = CallWorld(prompt, condition, settings.options)
        stack.callback(world.stack.close)
        world.pins |= {"recorded_model": call.model}
        job = Influence(auditor.base, analysis, message, prompt, world, settings)
        about = {"message": {"name": message.name, "author": message.author}, "condition": str(condition)}
        if not on_ready(job, call):
            return about
        for suffix in (*COMPANIONS, SALTS) if out and record != out else ():
            Path(f"{record}{suffix}").rename(f"{out}{suffix}")
        return about | job.run(out or record, keys, progress)._asdict()


def _imported(trace: Path, output: Output, registry: Path | None, out: Path | None, stack: ExitStack) -> Path:
    for path in (Path(f"{out}{suffix}") for suffix in (*COMPANIONS, SALTS) if out):
        if path.exists() or not path.parent.is_dir():
            problem = "the file already exists" if path.exists() else "there is no such folder"
            raise InputError(problem, "choose another name for the record", str(path))
    record = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=out and out.parent))) / "trace.record"
    import_file(trace, record, registry, output.complaint, keys := ReplayKeys(PrivateKey(), PrivateKey()))
    for party, key in keys._asdict().items():
        key.save(f"{record}.{party}.key")
    return record


def _chosen(calls: list[ModelCall], analysis: Analysis, tool: str | None) -> tuple[ModelCall, Message, ToolCall | None]:
    """The last output of a model that led to the complaint, or its last call to this tool that did."""
    upstream = {message.name: message for message in analysis.slices[0].incident.upstream}
    outputs = [each for call in calls for each in _outputs(call, upstream)]
    if not outputs:
        raise InputError("no call to a model led to the output complained of", "name another with --complaint")
    if not (fitting := [each for each in outputs if tool is None or (each[2] and each[2].name == tool)]):
        help = suggest(str(tool), {asked.name for _, _, asked in outputs if asked}, "tools that were called")
        raise InputError(f"no call to {quoted(str(tool))} led to the output complained of", help)
    return max(fitting, key=lambda each: (each[1].id in analysis.report.cites, each[1].position))


def _outputs(call: ModelCall, upstream: Mapping[str, Message]) -> Iterator[tuple[ModelCall, Message, ToolCall | None]]:
    for message in (upstream[name] for name in call.sent if name in upstream):
        fields = {field.name: value for field, value in message.fields.items()}
        if message.kind != "call":
            yield call, message, None
        elif same := [each for each in call.output.calls if each.tool == fields.get("tool")]:
            asked = next((each for each in same if each.arguments == fields.get("text")), same[-1])
            yield call, message, ToolCall(asked.tool, asked.arguments, asked.id)


def _prompt(call: ModelCall, analysis: Analysis) -> Prompt:
    """To replay less than the model was given would blame the inputs that happen to show."""
    doubts = [*call.doubts, *["a turn holds more than text"] * any(turn.opaque for turn in call.turns)]
    doubts += ["a tool runs at the provider"] * any(not tool.name for tool in call.tools)
    if doubts or not call.turns:
        message = f"the trace does not show the whole prompt of this call: {'; '.join(doubts) or 'it has no turn'}"
        raise InputError(message, "record it again with all its content, or choose another call")
    ids = {message.name: message.id for message in analysis.evidence.messages.values()}
    sources = tuple(frozenset(ids[name] for name in behind if name in ids) for behind in call.sources)
    return Prompt(tuple(_turns(call)), sources, _tools(call))


def _turns(call: ModelCall) -> Iterator[Turn]:
    """A server wants each call to have an id, and each result to name one. Many logs keep neither."""
    waiting: list[ToolCall] = []
    for number, turn in enumerate(call.turns):
        if turn.calls:
            asked = enumerate(turn.calls)
            waiting = [ToolCall(each.tool, each.arguments, each.id or f"call_{number}_{at}") for at, each in asked]
            yield Calling(turn.text, tuple(waiting))
        elif turn.role == "tool" and waiting:
            id, name = turn.answers[:2] if turn.answers else ("", "")
            answered = max(waiting, key=lambda each: (each.id == id, each.name == name))
            waiting.remove(answered)
            yield ToolResult(turn.text, answered)
        else:
            yield Turn(
                "system" if turn.role == "system" else "assistant" if turn.role == "assistant" else "user", turn.text
            )


def _tools(call: ModelCall) -> tuple[Tool, ...]:
    """A log may not list the tools. Those that were called are then offered, with the arguments that they got."""
    offered = {
        tool.name: Tool(tool.name, tool.description, json.dumps(tool.parameters))
        for tool in call.tools
        if isinstance(tool.parameters, dict)
    }
    described = {tool.name: tool.description for tool in call.tools}
    arguments: dict[str, Json] = {name: {} for name in described}
    for each in (each for turn in (*call.turns, call.output) for each in turn.calls):
        given = ToolCall(each.tool, each.arguments).values or {}
        arguments.setdefault(each.tool, {}).update(
            {name: {"type": _TYPES[type(value)]} for name, value in given.items()}
        )
    for name in (name for name in arguments if name not in offered):
        offered[name] = Tool(
            name, described.get(name, ""), json.dumps({"type": "object", "properties": arguments[name]})
        )
    return tuple(offered.values())


_TYPES = {str: "string", int: "number", float: "number", bool: "boolean", list: "array", dict: "object"}
_TYPES |= {type(None): "null"}
