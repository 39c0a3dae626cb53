"""Which kinds of a registry stand for a tool's calls and results, and the value of each of their fields.

A registry needs no more than its ordinary declarations for this, so the sealed registry says how each field was filled.

    message refund by agent { id: text, amount: usd }             a call to the tool `refund`
    message lookup_order_result by tool { id: text, paid: usd }   what the tool `lookup_order` returned
    table tool_kinds { tool: text, kind: text }                   any other kind, for one tool or many
      row "send_*mail", "mail"
"""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from audita_cert.common.spelling import suggest
from audita_cert.importers.traces.content import structured
from audita_cert.importers.traces.tools.fields import Fields, spelling
from audita_cert.importers.traces.tools.wording import derived
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.registry.declarations import Registry
from audita_check.registry.expressions import LISTS
from audita_dsl.compilation import TOOL_KINDS

RESULT = "_result"
STOCK = ("request", "context", "call", "result", "note", "reply", "gap", "complaint")
"""The kinds that every imported trace has. No tool is taken for one of them by its name."""

_ADDRESS = r"[^\s<>,;@\"]+@[^\s<>,;@\"]+"
_ADDRESSES = re.compile(rf"(?:\s*(?:[^<>@\n]{{0,80}}<{_ADDRESS}>|{_ADDRESS})\s*(?:[,;]|\s|\Z))++")
_NOT_A_RECIPIENT = re.compile(r"(^|_)(from|sender|reply_to|body|text|content|subject|html)(_|$)")


class Typed(NamedTuple):
    kind: str
    fields: dict[str, object]
    """Every field of the kind. One that the call or the result does not show is None."""


class ToolKinds:
    """The typed messages that one registry wants for tools."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._rows = _rows(registry)
        self.unknown: dict[tuple[str, str], str] = {}
        """Each kind and field that a rule reads and that was left unknown, with the reason."""

    def can_write(self, kind: str) -> bool:
        """Whether some tool's call or result would be of this kind."""
        by = self._registry.kind(kind).by
        return "agent" in by or ("tool" in by and (self.is_listed(kind) or kind.endswith(RESULT)))

    def is_listed(self, kind: str) -> bool:
        return any(kind == listed for _, listed in self._rows)

    def of_call(self, tool: str, arguments: str | None, *, conversation: str = "", schema: Json = None) -> list[Typed]:
        """`arguments` is the JSON that the model wrote. A list that `schema` allows and they leave out is empty."""
        fields = Fields(structured(arguments), schema)
        given = {"text": arguments, "addresses": _addresses(fields)}
        fixed = {"tool": tool, "conversation": conversation}
        return [self._typed(kind, tool, fields, fixed, given) for kind in self._kinds(tool, "agent", "")]

    def of_result(
        self, tool: str, arguments: str | None, result: str | None, *, failed: bool, conversation: str = ""
    ) -> list[Typed]:
        """An error is no instance of what the tool returns. Only a kind with the field `failed` is written for it."""
        node = structured(result)
        fields = Fields(node if isinstance(node, dict | list) else {"value": node})
        fields.add("call", structured(arguments))
        fixed = {"tool": tool, "conversation": conversation, "failed": None if result is None else failed}
        kinds = self._kinds(tool, "tool", RESULT)
        kinds = [kind for kind in kinds if not failed or self._wants_errors(kind, fields)]
        return [self._typed(kind, tool, fields, fixed, {"text": result}) for kind in kinds]

    def _wants_errors(self, kind: str, fields: Fields) -> bool:
        """What looks like an error may be a page that starts with the word, or a record that has such a member."""
        declared = self._registry.kinds[kind].fields.keys() - {"tool", "conversation", "text", "phrases"}
        return (
            "failed" in declared
            or not declared
            or any(
                name in fields.values and name != "value" and not name.startswith("call_")
                for name in map(spelling, declared)
            )
        )

    def _kinds(self, tool: str, role: str, suffix: str) -> list[str]:
        name = spelling(tool)
        listed = {kind for pattern, kind in self._rows if fnmatchcase(tool.lower(), pattern.lower())}
        return [
            kind
            for kind, declared in self._registry.kinds.items()
            if role in declared.by and kind not in STOCK and (kind in listed or spelling(kind) == name + suffix)
        ]

    def _typed(
        self, kind: str, tool: str, fields: Fields, fixed: Mapping[str, object], given: Mapping[str, Json]
    ) -> Typed:
        """No argument can take the place of a `fixed` field. One can take that of a `given` one."""
        values: dict[str, object] = {}
        if "phrases" in self._registry.kinds[kind].fields:
            fixed = {**fixed, "phrases": derived(self._registry, kind, given["text"])["phrases"]}
        for name, field in self._registry.kinds[kind].fields.items():
            if name in fixed:
                values[name] = fixed[name]
            elif name in given and (name == "addresses" or spelling(name) not in fields.values):
                values[name] = given[name]
            else:
                values[name] = fields.read(name, field.type)
            if values[name] is None and given["text"] and (kind, name) in self._registry.reads:
                wanted = f"a list of {LISTS[field.type]}" if field.type in LISTS else field.type
                found = spelling(name) in fields.values
                reason = f"it is not {wanted}" if found else suggest(name, fields.values, "members")
                self.unknown.setdefault((kind, name), f"in {quoted(tool)}: {reason}")
        return Typed(kind, values)


def _rows(registry: Registry) -> list[tuple[str, str]]:
    table = registry.core["tables"].get(TOOL_KINDS)
    if table is None:
        return []
    if {name: column["type"] for name, column in table["columns"].items()} != {"tool": "text", "kind": "text"}:
        raise InputError(
            f"the table `{TOOL_KINDS}` has the wrong columns", "declare it with { tool: text, kind: text }"
        )
    for row in table["rows"]:
        if row["kind"] in STOCK or not {"agent", "tool"} & set(registry.kind(row["kind"]).by):
            help = "declare a kind of its own, `by agent` for a call or `by tool` for a result"
            raise InputError(
                f"`{TOOL_KINDS}` gives {quoted(row['tool'])} the kind {quoted(row['kind'])}, which no tool can have",
                help,
            )
    return [(row["tool"], row["kind"]) for row in table["rows"]]


def _addresses(fields: Fields) -> list[str] | None:
    """Those in each argument that is nothing but mail addresses. One that a body only mentions is no recipient."""
    found = [
        address.lower()
        for path, values in fields.values.items()
        if not _NOT_A_RECIPIENT.search(path)
        for value in values
        if isinstance(value, str) and _ADDRESSES.fullmatch(value)
        for address in re.findall(_ADDRESS, value)
    ]
    return list(dict.fromkeys(found)) or None
