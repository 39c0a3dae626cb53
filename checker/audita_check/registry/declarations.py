"""The core registry: kinds, duties and harms, as sealed in a log (spec/registry.md)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

from audita_check.encoding import Json, expect, expect_list, members, number
from audita_check.errors import Rejected, quoted
from audita_check.registry.expressions import HISTORY, LISTS, Binder, Context, Field, Node, Table, duration, name

REGISTRY_FORMAT = "audita-registry/1"
_OPTIONAL = ("standing", "links")


class Effect(NamedTuple):
    source: str
    """The variable for the message that declares the effect."""
    var: str
    kind: str
    where: Node


class Link(NamedTuple):
    """S12. What a message follows, if it cites nothing of that kind."""

    source: str
    """The variable for the message that follows."""
    kind: str
    every: bool
    """Whether it follows all that the search selects, and not only the latest."""
    search: Node
    """A `last` over `received`, whose amount is the item itself."""


class Kind(NamedTuple):
    by: list[str]
    fields: dict[str, Field]
    safeguard: bool
    needs: dict[str, int]
    effect: Effect | None
    delivered: Fraction | None
    standing: bool = False
    links: tuple[Link, ...] = ()


@dataclass(frozen=True, eq=False)
class Duty:
    name: str
    text: str
    role: str
    guards: list[str] | None
    var: str
    kind: str
    """With `var`, the message that must or must not be sent."""


@dataclass(frozen=True, eq=False)
class Prohibition(Duty):
    when: Node
    instead: dict[Field, Node] | None


class Trigger(NamedTuple):
    var: str
    source: str
    kind: str
    where: Node


@dataclass(frozen=True, eq=False)
class Obligation(Duty):
    trigger: Trigger | None
    """With none, the obligation recurs."""
    fields: dict[Field, Node]
    where: Node
    to: str | Node | None
    """A role, or an expression that names a principal."""
    within: Fraction
    unless: Node


class Harm(NamedTuple):
    name: str
    text: str
    var: str
    kind: str
    window: Fraction
    at: Node | None
    states: dict[str, Node]
    when: Node
    replay: bool = False
    """Whether nobody is culpable for it until a replay confirms the cause."""


@dataclass(frozen=True, eq=False)
class Registry:
    name: str
    roles: list[str]
    kinds: dict[str, Kind]
    tables: dict[str, Table]
    duties: list[Duty]
    harms: dict[str, Harm]
    reads: set[tuple[str, str]]
    """Each kind and field that some rule reads."""
    core: Json

    def kind(self, name: str) -> Kind:
        """A log can hold kinds that this registry lacks. It says nothing about them."""
        return self.kinds.get(name) or Kind([], {}, False, {}, None, None)


def read_value(type: str, value: Json) -> Any:
    """D6. The value of a field or of a table's cell."""
    if type in LISTS:
        return tuple(read_value(LISTS[type], item) for item in expect(value, list, "D6", "a list field"))
    if type in ("number", "time"):
        return number(value)
    return expect(value, bool if type == "bool" else str, "D6", f"a {type} field")


def read_registry(core: Json) -> Registry:
    """D1. Whatever this accepts can be evaluated on any evidence, and the evaluation ends."""
    members(core, ("format", "name", "roles", "kinds", "tables", "duties", "harms"), "D1", "the registry")
    if core["format"] != REGISTRY_FORMAT:
        raise Rejected(
            "D1", f"the registry is not in the format {REGISTRY_FORMAT}, and a later format needs a later Audita"
        )
    roles = dict.fromkeys(map(name, expect(core["roles"], list, "D1", "the roles")))
    tables = {key: _table(spec) for key, spec in _named(core["tables"], "the tables").items()}
    specs = _named(core["kinds"], "the kinds")
    for spec in specs.values():
        members(spec, ("by", "fields", "safeguard", "needs", "effect", "delivered"), "D1", "a kind", _OPTIONAL)
    context = Context({key: _fields(spec["fields"]) for key, spec in specs.items()}, tables, set())
    kinds = {key: _kind(key, spec, roles, context) for key, spec in specs.items()}
    harms = {key: _harm(key, spec, context) for key, spec in _named(core["harms"], "the harms").items()}
    context = replace(context, in_duty=True)
    duties = [_duty(*item, roles, kinds, harms, context) for item in _named(core["duties"], "the duties").items()]
    return Registry(name(core["name"]), list(roles), kinds, tables, duties, harms, context.reads, core)


def _named(value: Json, what: str) -> dict[str, Json]:
    return {name(key): item for key, item in sorted(expect(value, dict, "D1", what).items())}


def _fields(specs: Json) -> dict[str, Field]:
    fields = {}
    for key, spec in _named(specs, "the fields").items():
        members(spec, ["type"], "D1", "a field", optional=["unit"])
        if spec["type"] not in ("bool", "text", "number", "time", *LISTS):
            raise Rejected("D1", f"the field {quoted(key)} has an unknown type")
        fields[key] = Field(key, spec["type"], expect(spec.get("unit", ""), str, "D1", "a unit"))
    return fields


def _table(spec: Json) -> Table:
    columns = _fields(members(spec, ("columns", "rows"), "D1", "a table")["columns"])
    rows = [members(row, columns, "D1", "a row") for row in expect(spec["rows"], list, "D1", "the rows")]
    return Table(
        columns, [{column: read_value(column.type, row[key]) for key, column in columns.items()} for row in rows]
    )


def _kind(key: str, spec: Json, roles: Mapping[str, None], context: Context) -> Kind:
    by = [name(role, roles, "role") for role in expect(spec["by"], list, "D1", "the senders of a kind")]
    needs = {name(cited, context.kinds, "kind"): count for cited, count in _named(spec["needs"], "needs").items()}
    if any(type(count) is not int or count < 0 for count in needs.values()):
        raise Rejected("D1", "a kind needs a whole number of messages, or 0")
    effect = None
    if (given := spec["effect"]) is not None:
        members(given, Effect._fields, "D1", "an effect")
        kind = name(given["kind"], context.kinds, "kind")
        inner = context.bind(given["source"], "message", key).bind(given["var"], "message", kind)
        effect = Effect(given["source"], given["var"], kind, inner.read(given["where"], "bool"))
    delivered = None if spec["delivered"] is None else duration(spec["delivered"])
    safeguard = expect(spec["safeguard"], bool, "D1", "safeguard")
    if spec.get("standing", True) is not True or spec.get("links") == []:
        raise Rejected("D1", "a kind's standing is true or is left out, and it has some links or leaves them out")
    links = tuple(_link(key, link, context) for link in expect(spec.get("links", []), list, "D1", "the links"))
    return Kind(by, dict(context.kinds[key]), safeguard, needs, effect, delivered, "standing" in spec, links)


def _link(key: str, spec: Json, context: Context) -> Link:
    members(spec, ("source", "var", "kind", "where", "within", "every"), "D1", "a link")
    var, kind = spec["var"], name(spec["kind"], context.kinds, "kind")
    where = context.bind(spec["source"], "message", key).bind(var, "message", kind).read(spec["where"], "bool")
    within = None if spec["within"] is None else duration(spec["within"])
    if expect(spec["every"], bool, "D1", "every") and within is None:
        raise Rejected("D7", "a link to every message of a kind has a `within`")
    item = Node("var", kind, data=var, free=frozenset([var]))
    binder = Binder(var, "received", kind, within, None, where, [], item)
    return Link(spec["source"], kind, spec["every"], Node("last", kind, (item,), binder))


def _harm(key: str, spec: Json, context: Context) -> Harm:
    if members(spec, Harm._fields[1:-1], "D1", "a harm", optional=["replay"]).get("replay", True) is not True:
        raise Rejected("D1", "a harm's replay is true, or is left out")
    context = context.bind(spec["var"], "message", kind := name(spec["kind"], context.kinds, "kind"))
    at = None if spec["at"] is None else context.read(spec["at"], "number")
    states: dict[str, Node] = {}
    context = replace(context, sources=("slice",), states=states)
    for state in expect(spec["states"], list, "D1", "the states"):
        if name(members(state, ("name", "when"), "D1", "a state")["name"]) in states:
            raise Rejected("D2", f"the state {quoted(state['name'])} is declared twice")
        states[state["name"]] = context.read(state["when"], "bool")
    text, when = expect(spec["text"], str, "D1", "the text of a harm"), context.read(spec["when"], "bool")
    return Harm(key, text, spec["var"], kind, duration(spec["window"]), at, states, when, "replay" in spec)


def _duty(
    key: str, spec: Json, roles: Mapping[str, None], kinds: Mapping[str, Kind], harms: Mapping[str, Harm], bare: Context
) -> Duty:
    """D4. No context made here has the source `slice`: a duty sees only what its holder sent or received."""
    forbids = expect(spec, dict, "D1", "a duty").get("type") == "prohibition"
    own = ("when", "instead") if forbids else ("trigger", "fields", "where", "to", "within", "unless")
    members(spec, ("type", "text", "role", "guards", "var", "kind", *own), "D1", "a duty")
    role, var, kind = name(spec["role"], roles, "role"), spec["var"], name(spec["kind"], kinds, "kind")
    guards = spec["guards"]
    if guards is not None:
        guards = [name(harm, harms, "harm") for harm in expect_list(guards, str, "D1", "guards")]
    common = key, expect(spec["text"], str, "D1", "the text of a duty"), role, guards, var, kind
    if role not in kinds[kind].by:
        raise Rejected("D7", f"the duty {quoted(key)} concerns a kind that its role cannot send")
    if forbids:
        context = replace(bare, sources=(*HISTORY, "cited")).bind(var, "held", kind)
        instead = None if spec["instead"] is None else _assignments(spec["instead"], kinds[kind], context)
        return Prohibition(*common, context.read(spec["when"], "bool"), instead)
    within = duration(spec["within"])
    if spec["type"] != "obligation" or within == 0:
        raise Rejected("D7", f"the duty {quoted(key)} is neither a prohibition nor an obligation with time to meet it")
    trigger, context = None, bare
    if (given := spec["trigger"]) is not None:
        members(given, ("var", "from", "kind", "where"), "D1", "a trigger")
        if given["from"] not in HISTORY:
            raise Rejected("D4", "a trigger is a message that the holder received or sent")
        bare = bare.bind(given["var"], "held", name(given["kind"], kinds, "kind"))
        context = replace(bare, sources=HISTORY)
        trigger = Trigger(given["var"], given["from"], given["kind"], context.read(given["where"], "bool"))
    fields = _assignments(spec["fields"], kinds[kind], context)
    context.reads.update((kind, field.name) for field in fields)
    to: str | Node | None = None
    match spec["to"]:
        case ["role", recipients]:
            to = name(recipients, roles, "role")
        case ["principal", expr]:
            to = context.read(expr, "text")
        case other if other is not None:
            raise Rejected("D1", "an obligation is owed to a role, to a principal, or to nobody in particular")
    response = bare.bind(var, "message", kind)
    unless = replace(response, sources=(*HISTORY, "cited")).read(spec["unless"], "bool")
    return Obligation(*common, trigger, fields, response.read(spec["where"], "bool"), to, within, unless)


def _assignments(specs: Json, kind: Kind, context: Context) -> dict[Field, Node]:
    fields = {kind.fields[name(key, kind.fields, "field")]: expr for key, expr in _named(specs, "fields").items()}
    return {
        field: context.read(expr, "number" if field.type == "time" else field.type) for field, expr in fields.items()
    }
