"""The registry that a trace is imported under: the stock one, or a user's with the stock parts that it leaves out."""

from collections.abc import Iterator
from copy import deepcopy
from difflib import get_close_matches
from functools import cache
from importlib.resources import files

from audita_cert.common.spelling import suggest
from audita_cert.importers.traces.steps import Step
from audita_cert.importers.traces.tools.fields import spelling
from audita_cert.importers.traces.tools.kinds import RESULT, STOCK, ToolKinds
from audita_cert.importers.traces.tools.wording import DERIVED
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.registry.declarations import Registry
from audita_dsl.compilation import TOOL_KINDS

_EVERYWHERE = {"text": "text", "figures": "numbers", "conversation": "text"} | dict.fromkeys(DERIVED, "texts")
OFFERED: dict[str, dict[str, str]] = dict.fromkeys(STOCK, _EVERYWHERE) | {
    "call": _EVERYWHERE | {"tool": "text"},
    "result": _EVERYWHERE | {"tool": "text", "failed": "bool"},
    "reply": _EVERYWHERE | {"stated": "numbers", "calculated": "numbers"},
    "complaint": {"span": "text", "conversation": "text"},
}
"""The fields that each stock kind may declare, with their types."""


@cache
def stock_registry() -> Json:
    """The core form of agents.duty."""
    from audita_dsl import compile_registry

    return compile_registry((files(__package__) / "agents.duty").read_text("utf-8"), "agents.duty")


def completed(core: Json) -> Json:
    """With each stock role and kind that it lacks, and the stock harm unless it has one for a complaint."""
    reported = any(harm["kind"] == "complaint" for harm in core["harms"].values())
    stock = deepcopy(stock_registry())
    for name, kind in stock["kinds"].items():
        kind["fields"] = {key: field for key, field in kind["fields"].items() if field["type"] == "text"}
        if name in core["kinds"] and not set(kind["by"]) <= set(core["kinds"][name]["by"]):
            raise InputError(f"in a trace, `{name}` is sent by `{kind['by'][0]}`", "declare it so, or rename your kind")
    return core | {
        "roles": list(dict.fromkeys([*core["roles"], *stock["roles"]])),
        "kinds": stock["kinds"] | core["kinds"],
        "harms": ({} if reported else stock["harms"]) | core["harms"],
    }


def binders(registry: Registry) -> Iterator[tuple[str, str, str]]:
    """Each duty, with each kind that it looks for in its holder's past, and whether as `received` or as `sent`."""
    for name, duty in registry.core["duties"].items():
        for part in _parts(duty):
            if isinstance(part, dict) and part.get("from") in ("received", "sent"):
                yield name, part.get("of") or part["kind"], part["from"]


def reads_citations(registry: Registry) -> bool:
    """Whether a duty asks what a message cites. All that it saw must then be listed, or would count as unused."""
    return any(
        part.get("from") == "cited" if isinstance(part, dict) else part[:1] == ["cites"]
        for part in _parts(registry.core["duties"])
        if isinstance(part, dict | list)
    )


def require_fit(registry: Registry, tools: ToolKinds, steps: list[Step]) -> None:
    """A duty that looks for what the importer never writes would find it missing, and could convict for that."""
    for kind, offered in OFFERED.items():
        for name, field in registry.kinds[kind].fields.items():
            if name not in offered:
                help = suggest(name, offered, "fields") + "; a tool's own members need a kind of its own"
                raise InputError(f"a trace gives `{kind}` no field {quoted(name)}", help)
            if field.type != offered[name]:
                wanted = {"texts": "list of text", "numbers": "list of number"}.get(offered[name], offered[name])
                raise InputError(f"the field `{name}` of `{kind}` has the wrong type", f"declare it as `{wanted}`")
    for duty, kind, _ in binders(registry):
        if kind not in STOCK and not tools.can_write(kind):
            help = f"declare it `by tool`, and either call it TOOL{RESULT} or give it a row in `{TOOL_KINDS}`"
            raise InputError(f"the duty `{duty}` reads `{kind}`, and nothing in a trace is of that kind", help)
        if kind.endswith(RESULT) and not tools.is_listed(kind):
            _require_spelling(kind, steps)
    for name, duty in registry.core["duties"].items():
        if not steps[0].span.timed and any(map(_reads_a_time, _parts(duty))):
            help = "take the duty out, or import a trace of the run: the order of the messages is all that is known"
            raise InputError(f"the duty `{name}` depends on times, and a chat log has none", help)


def _require_spelling(kind: str, steps: list[Step]) -> None:
    """A tool that the run never used may rightly be missing. One that differs from a used one by a slip is not."""
    calls = [call for step in steps for turn in step.outputs for call in turn.calls]
    known = {spelling(tool.name) for step in steps for tool in step.tools} | {spelling(call.tool) for call in calls}
    tool = spelling(kind).removesuffix(RESULT)
    if tool not in known and (near := get_close_matches(tool, sorted(known), 1, cutoff=0.92)):
        help = f"rename the kind `{near[0]}{RESULT}`, or if the name is right, give it a row in `{TOOL_KINDS}`"
        raise InputError(f"no tool is called {quoted(tool)}, and the run has {quoted(near[0])}", help)


def _reads_a_time(part: Json) -> bool:
    if isinstance(part, dict):
        return part.get("within") is not None and "var" in part
    return isinstance(part, list) and (part == ["now"] or (len(part) == 2 and part[0] in ("time", "seen")))


def _parts(node: Json) -> Iterator[Json]:
    yield node
    for part in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _parts(part)
