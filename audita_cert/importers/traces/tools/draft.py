"""A first registry for a run's tools, from their schemas and from the calls and results that it shows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from audita_cert.importers.traces.chat import Tool, Turn
from audita_cert.importers.traces.content import structured
from audita_cert.importers.traces.steps import Step
from audita_cert.importers.traces.tools.fields import schema_members, spelling
from audita_cert.importers.traces.tools.kinds import RESULT, STOCK
from audita_check.encoding import Json
from audita_dsl.compilation import TOOL_KINDS

MOST_FIELDS = 40
WIDTH = 120
_HEAD = """\
# A draft, with a kind for each tool's calls and one for its results. Keep the fields that your duties read.
# A number may take a unit. Any kind may also declare `tool`, `text` and `conversation`, and a result `failed`.
registry tools

roles agent, tool
"""


@dataclass
class Seen:
    """What is known of one tool."""

    tool: Tool
    arguments: list[Json] = field(default_factory=list)
    results: list[Json] = field(default_factory=list)


def seen_in(steps: Iterable[Step]) -> list[Seen]:
    found: dict[str, Seen] = {}
    results: dict[str, dict[str, None]] = defaultdict(dict)
    for step in steps:
        named: dict[str, str] = {}
        for tool in step.tools:
            if tool.name and (tool.parameters or tool.name not in found):
                found.setdefault(tool.name, Seen(tool)).tool = tool
        for turn in step.inputs + step.outputs:
            for call in turn.calls:
                named[call.id] = call.tool
                seen = found.setdefault(call.tool, Seen(Tool(call.tool)))
                seen.arguments += [structured(call.arguments)] if step.role == "model" and turn in step.outputs else []
            if name := _tool_of(turn, step, named):
                found.setdefault(name, Seen(Tool(name)))
                results[name][turn.text] = None
        if step.role == "tool" and not (seen := found.setdefault(step.name, Seen(Tool(step.name)))).arguments:
            seen.arguments = [structured(turn.text) for turn in step.inputs]
    for name, texts in results.items():
        found[name].results = list(map(structured, texts))
    return [found[name] for name in sorted(found) if spelling(name)]


def _tool_of(turn: Turn, step: Step, named: dict[str, str]) -> str:
    if turn.role != "tool" or turn.failed:
        return ""
    return (
        step.name
        if step.role == "tool"
        else turn.answers.tool or named.get(turn.answers.id, "")
        if turn.answers
        else ""
    )


def draft(tools: Iterable[Seen]) -> str:
    lines, rows = [_HEAD], []
    taken = {*STOCK, "list", TOOL_KINDS}
    for seen in tools:
        name = spelling(seen.tool.name)[:100]
        if description := " ".join(filter(str.isprintable, seen.tool.description.partition("\n")[0].split())):
            lines.append(f"# {description}"[:WIDTH])
        sides = (
            ("agent", "", dict(schema_members(seen.tool.parameters)) or _observed(seen.arguments)),
            ("tool", RESULT, _observed(seen.results) or {"text": "text"}),
        )
        for role, suffix, fields in sides:
            kind = name + suffix
            while kind in taken or not kind[0].isalpha():
                kind = f"tool_{kind}"
            taken.add(kind)
            if kind != spelling(seen.tool.name) + suffix:
                pattern = "".join(char if char.isalnum() or char in "_-. " else "?" for char in seen.tool.name)
                rows.append(f'  row "{pattern}", "{kind}"')
            lines.append(_declaration(f"message {kind} by {role}", fields))
        lines.append("")
    if rows:
        lines += [f"table {TOOL_KINDS} {{ tool: text, kind: text }}", *rows]
    return "\n".join(lines).rstrip() + "\n"


def _declaration(head: str, fields: dict[str, str]) -> str:
    parts = [
        f"{name if name[0].isalpha() else f'`{name}`'}: {type}" for name, type in fields.items() if 0 < len(name) < 128
    ]
    line = f"{head} {{ {', '.join(parts[:MOST_FIELDS])} }}" if parts else head
    return (
        line if len(line) <= WIDTH else "\n".join([f"{head} {{", *(f"  {part}," for part in parts[:MOST_FIELDS]), "}"])
    )


def _observed(values: list[Json]) -> dict[str, str]:
    types: dict[str, set[str]] = defaultdict(set)
    for value in values:
        for name, type in _members(value, (), listed=False) if isinstance(value, dict | list) else ():
            types[name].add(type)
    # Text can hold any value, and a list can hold one.
    return {
        name: ("list of " if any(type.startswith("list") for type in found) else "")
        + (kinds.pop() if len(kinds := {type.split()[-1] for type in found}) == 1 else "text")
        for name, found in types.items()
    }


def _members(node: Json, path: tuple[str, ...], *, listed: bool) -> Iterator[tuple[str, str]]:
    name = "_".join(map(spelling, path)) or "value"
    if isinstance(node, list):
        for item in node:
            yield from _members(item, path, listed=True)
    elif isinstance(node, dict) and path and node and all(sum(map(str.isdigit, key)) > 2 for key in node):
        yield name, "list of text"  # Its keys are ids or dates, and will differ next time.
    elif isinstance(node, dict):
        for key, part in node.items():
            yield from _members(part, (*path, key), listed=listed)
    elif node is not None:
        single = "number" if type(node) in (int, float) else "bool" if type(node) is bool and not listed else "text"
        yield name, f"list of {single}" if listed else single
