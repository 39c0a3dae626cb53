"""What a registry means for a proxy, which sees an agent's tool calls and nothing else of it."""

from copy import deepcopy

from audita_cert.importers.traces.registry import binders, completed
from audita_cert.importers.traces.tools.kinds import STOCK, ToolKinds
from audita_check.certificates.gate_rules import ACTIONS
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.record.statements import DECISION, PROPOSAL
from audita_check.registry.declarations import Prohibition, Registry, read_registry
from audita_dsl import compile_registry
from audita_dsl.compilation import REFUSE_IN_DOUBT, TOOL_KINDS

GATE_ROLE = "gate"
_CONSTANTS = ("number", "text")
_GATE = f"""
registry gate
roles agent, {GATE_ROLE}
message {PROPOSAL} by agent {{ kind: text, recipients: list of text, opening: text }}
message {DECISION} by {GATE_ROLE} {{ allow: bool, reason: text, rule: text, action: text }} ignores {PROPOSAL}
table {ACTIONS} {{ kind: text }}
"""


def prepared(core: Json, *, gated: bool) -> Json:
    """With the stock kinds that an import would add. Unless it sets up a gate itself, each prohibited call is gated.

    But a gate refuses whatever it cannot show to be allowed. So a duty that the proxy can never decide, such as
    "confirm before a write", would stop calls that the user did confirm. That one is only recorded, and stays open.
    """
    core = completed(core)
    if not gated or ACTIONS in core["tables"]:
        return core
    core = _set_apart(core, left := _left_to_the_audit(read_registry(core)))
    if not (actions := sorted({*prohibited(read_registry(core))} - {core["duties"][name]["kind"] for name in left})):
        return core
    for kind in (PROPOSAL, DECISION):
        if kind in core["kinds"]:
            raise InputError(f"the gate needs the name {quoted(kind)}", f"rename your kind, or declare `{ACTIONS}`")
    gate = compile_registry(_GATE, "gate.duty")
    table = gate["tables"][ACTIONS] | {"rows": [{"kind": kind} for kind in actions]}
    return core | {
        "roles": list(dict.fromkeys([*core["roles"], GATE_ROLE])),
        "kinds": core["kinds"] | gate["kinds"],
        "tables": core["tables"] | {ACTIONS: table},
    }


def _left_to_the_audit(registry: Registry) -> list[str]:
    table = registry.core["tables"].get(REFUSE_IN_DOUBT, {"rows": []})
    strict = [row.get("duty") for row in table["rows"]]
    for name in strict:
        if name not in registry.core["duties"]:
            help = "declare it with { duty: text }, and give each row the name of a duty"
            raise InputError(f"the table `{REFUSE_IN_DOUBT}` lists {quoted(str(name))}, which is no duty", help)
    return [
        duty.name
        for duty in _prohibitions(registry)
        if duty.name not in strict and _undecidable(registry, registry.core["duties"][duty.name]["when"])
    ]


def _undecidable(registry: Registry, condition: Json) -> bool:
    """Whether each part of the condition asks about a kind that the proxy never sees."""
    operator, *operands = condition if isinstance(condition, list) else [None]
    if operator in ("not", "and", "or", "==", "<", "<="):
        varying = [each for each in operands if isinstance(each, list) and each[0] not in _CONSTANTS]
        return bool(varying) and all(_undecidable(registry, each) for each in varying)
    binder = operands[0] if operands and isinstance(operands[0], dict) else {}
    return binder.get("from") in ("received", "sent") and not _passes(registry, binder["of"])


def _set_apart(core: Json, left: list[str]) -> Json:
    """A gate applies every duty of a kind. Where one of these shares its kind with others, it gets a copy of the kind.

    A tool's name matches a kind's whatever underscores end that, so each call is then of both.
    """
    core, enforced = deepcopy(core), {duty.kind for duty in _prohibitions(read_registry(core)) if duty.name not in left}
    for name in left:
        if (kind := core["duties"][name]["kind"]) not in enforced:
            continue
        if kind in STOCK or f"{kind}_" in enforced:
            help = f"give it a kind of its own with a row in `{TOOL_KINDS}`, or list it in `{REFUSE_IN_DOUBT}`"
            raise InputError(f"a proxy cannot decide `{name}`, so the gate would refuse every {quoted(kind)}", help)
        core["duties"][name]["kind"] = copy = f"{kind}_"
        if copy not in core["kinds"]:
            core["kinds"][copy] = core["kinds"][kind]
            rows = core["tables"].get(TOOL_KINDS, {}).get("rows", [])
            rows += [row | {"kind": copy} for row in rows if row["kind"] == kind]
    return core


def _passes(registry: Registry, kind: str) -> bool:
    """Whether all that an agent sends or receives of a kind passes through the proxy."""
    if kind in ("call", "result", PROPOSAL, DECISION):
        return True
    return kind not in STOCK and ToolKinds(registry).can_write(kind)


def prohibited(registry: Registry) -> list[str]:
    """The kinds of call that some duty forbids."""
    return sorted({duty.kind for duty in _prohibitions(registry)})


def _prohibitions(registry: Registry) -> list[Prohibition]:
    duties = (duty for duty in registry.duties if isinstance(duty, Prohibition) and duty.role == "agent")
    return [duty for duty in duties if _passes(registry, duty.kind)]


def unseen(registry: Registry) -> dict[str, list[str]]:
    """Each kind that the proxy never sees, such as a user's `request`, with the agent's duties that concern it."""
    duties = {name: duty for name, duty in registry.core["duties"].items() if duty["role"] == "agent"}
    concerns = {(name, kind) for name, kind, _ in binders(registry) if name in duties}
    concerns |= {(name, duty["kind"]) for name, duty in duties.items()}
    found: dict[str, list[str]] = {}
    for name, kind in sorted(concerns):
        if not _passes(registry, kind):
            found.setdefault(kind, []).append(name)
    return found
