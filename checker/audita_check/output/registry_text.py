"""The core registry in plain words, so that nobody has to trust the compiler.

Two registries that differ never print alike: brackets show every grouping, and a party's text is always quoted.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from audita_check.encoding import spell
from audita_check.errors import quoted
from audita_check.output.wording import span_in_words
from audita_check.registry.declarations import Duty, Harm, Kind, Obligation, Prohibition, Registry
from audita_check.registry.expressions import FOLDS, LISTS, Binder, Field, Node, Table

DAY = 86400
_RESERVED = {"true", "false", "not", "and", "or", "if", "is", "the", "there", "all", "any", "nothing"}
_TERMS = {
    "holder": "the holder",
    "now": "the present time",
    "author": "the author of {}",
    "to": "the recipients of {}",
    "time": "the time when {} was sent",
    "seen": "the time when {} was seen",
    "lower": "the lower case of {}",
}
_RELATIONS = {
    "==": ("is", "is not"),
    "<": ("is less than", "is not less than"),
    "<=": ("is at most", "is not at most"),
    "starts": ("starts with", "does not start with"),
    "ends": ("ends with", "does not end with"),
    "contains": ("contains", "does not contain"),
    "in": ("is among", "is not among"),
    "same": ("is the same message as", "is another message than"),
    "cites": ("cites", "does not cite"),
    "before": ("was seen before", "was not seen before"),
}
_SOURCES = {"received": "received", "sent": "sent earlier", "cited": "that is cited", "slice": "in the slice"}
_TOTALS = {"count": "the count of every", "sum": "the sum of {} over every", "max": "the greatest {} over every"}
_TOTALS["last"] = "{} for the last"
_HOW_MANY = {"and": ("all", "not all"), "or": ("any", "none")}
TERM, ARITHMETIC, RELATION, CLAUSE = range(4)


def word(name: str) -> str:
    """A name, marked off if it could be taken for anything else."""
    return name if name.isidentifier() and name.isprintable() and name not in _RESERVED else f"`{literal(name)}`"


def literal(value: Any) -> str:
    if isinstance(value, tuple):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, str):
        return quoted(value, len(value))
    return str(value).lower() if isinstance(value, bool) else spell(value)


def unit(field: Field) -> str:
    text = field.unit if re.fullmatch(r"[\w*/^%-]+", field.unit) else literal(field.unit)
    return f" [{text}]" if field.unit else ""


def condition(node: Node, loosest: int = CLAUSE) -> str:
    """An expression of any type, in brackets if it binds more loosely than its place allows."""
    level, text = _phrase(node)
    return text if level <= loosest else f"({text})"


def _phrase(node: Node) -> tuple[int, str]:
    negated = node.op == "not" and node.args[0].op in (*_RELATIONS, "exists")
    node = node.args[0] if negated else node
    op, args = node.op, node.args
    if op in ("const", "var", "state"):
        return TERM, literal(node.data) if op == "const" else "the state " * (op == "state") + word(node.data)
    if op in ("field", "column"):
        return TERM, f"{word(args[0].data)}.{word(node.data.name)}{unit(node.data)}"
    if op in _TERMS:
        return TERM, _TERMS[op].format(*(condition(arg, TERM) for arg in args))
    if op in LISTS:
        return TERM, "[" + ", ".join(condition(arg, ARITHMETIC) for arg in args) + "]" if args else f"[no {op}]"
    if op in ("+", "-", "*"):
        return ARITHMETIC, f" {op} ".join(condition(arg, TERM) for arg in args)
    if op in _RELATIONS:
        left, right = (condition(arg, ARITHMETIC) for arg in args)
        if op in ("<", "<=") and args[0].op == "const" and not negated:
            return RELATION, f"{right} is {'more than' if op == '<' else 'at least'} {left}"
        return RELATION, f"{left} {_RELATIONS[op][negated]} {right}"
    if op in FOLDS:
        items, parts = _selection(node.data), [condition(arg, TERM) for arg in args]
        if op == "exists":
            return CLAUSE, f"there is {'no' if negated else 'some'} {items}"
        otherwise = "".join(f", or {default} if there is none" for default in parts[1:])
        return CLAUSE, f"{_TOTALS[op].format(*parts)} {items}{otherwise}"
    if op == "not":
        return RELATION, f"not ({condition(args[0])})"
    parts = [condition(arg, RELATION) for arg in args]
    if op == "if":
        return CLAUSE, "if {} then {} else {}".format(*parts)
    if len(parts) < 2:
        return CLAUSE, f"{'all' if op == 'and' else 'any'} of ({''.join(parts)})"
    return CLAUSE, f" {op} ".join(parts)


def _items(binder: Binder) -> str:
    if binder.source == "list":
        text = f"item {word(binder.var)} of {condition(binder.of, TERM)}"
    elif binder.source == "table":
        text = f"row {word(binder.var)} of the table {word(binder.of)}"
    else:
        text = f"{word(binder.of)} message {word(binder.var)} {_SOURCES[binder.source]}"
    text += "" if binder.within is None else f" at most {spell(binder.within)} s ago"
    return text + ("" if binder.after is None else f" after {word(binder.after)}")


def _selection(binder: Binder) -> str:
    return _items(binder) + ("" if binder.where.data is True else f" for which {condition(binder.where, RELATION)}")


def _clause(lead: str, node: Node | None, omit: bool | None = None) -> Iterator[str]:
    """A condition as an outline, with a line for each of its main parts. Nothing if it is the constant `omit`."""
    if node is None or (node.op == "const" and node.data is omit):
        return
    search = _unnegated(node)
    if search.op == "exists" and _unnegated(search.data.where).op in ("and", "or"):
        found = f"there is {'some' if search is node else 'no'} {_items(search.data)}"
        yield from _clause(f"{lead} {found} for which", search.data.where)
    elif search.op == "last" and search.type == "bool" and search.args[1].data is False:
        last = f"{'it is not so that ' * (search is not node)}there is a last {_selection(search.data)}"
        yield from _clause(f"{lead} {last}, and for that one", search.args[0])
    elif search.op in ("and", "or") and len(search.args) > 1:
        yield f"  {lead} {_HOW_MANY[search.op][search is not node]} of these hold:"
        yield from (f"  {line}" for arg in search.args for line in _clause("-", arg))
    else:
        yield f"  {lead} {condition(node)}"


def _unnegated(node: Node) -> Node:
    return node.args[0] if node.op == "not" else node


def _names(names: Iterable[str]) -> str:
    return ", ".join(map(word, names)) or "nothing"


def _values(values: dict[Field, Node]) -> str:
    return ", ".join(f"{word(f.name)}{unit(f)} = {condition(node, ARITHMETIC)}" for f, node in values.items())


def _declared(fields: dict[str, Field]) -> str:
    return ", ".join(f"{word(field.name)} ({field.type}){unit(field)}" for field in fields.values()) or "nothing"


def duty_lines(duty: Duty) -> list[str]:
    lines = [f"Duty {word(duty.name)} {literal(duty.text)}", f"  Held by each {word(duty.role)}."]
    message = f"{word(duty.kind)} message" + f" {word(duty.var)}" * (duty.var != duty.kind)
    if isinstance(duty, Prohibition):
        lines += [f"  It must send no {message}", *_clause("when", duty.when, True)]
        lines += [] if duty.instead is None else [f"  To comply it would change: {_values(duty.instead) or 'nothing'}"]
    elif isinstance(duty, Obligation):
        if trigger := duty.trigger:
            lines.append(f"  For each {word(trigger.kind)} message {word(trigger.var)} that it has {trigger.source}")
            lines += _clause("where", trigger.where, True)
        period = f"{'within' if trigger else 'at least once every'} {spell(duty.within)} s"
        lines.append(f"  it must send, {period}, a {message}")
        lines += [f"  with {_values(duty.fields)}"] if duty.fields else []
        lines += [f"  to each {word(duty.to)}"] if isinstance(duty.to, str) else _clause("to the principal", duty.to)
        lines += [
            *_clause("such that", duty.where, True),
            *_clause("unless, at the start or the deadline,", duty.unless, False),
        ]
    return [*lines, f"  A breach can be culpable for: {'any harm' if duty.guards is None else _names(duty.guards)}"]


def harm_lines(harm: Harm) -> list[str]:
    lines = [f"Harm {word(harm.name)} {literal(harm.text)}"]
    lines += [f"  Reported by a {word(harm.kind)} message {word(harm.var)}.", *_clause("Its time is", harm.at)]
    days = f" ({span_in_words(int(harm.window))})" if harm.window >= 2 * DAY and harm.window % DAY == 0 else ""
    lines.append(f"  The slice covers the {spell(harm.window)} s{days} before it.")
    lines += [line for name, node in harm.states.items() for line in _clause(f"The state {word(name)} means", node)]
    lines += _clause("It happens when", harm.when)
    return lines + ["  Nobody is culpable for it unless a replay confirms the cause."] * harm.replay


def kind_lines(name: str, kind: Kind) -> list[str]:
    lines = [f"{'Safeguard' if kind.safeguard else 'Message'} {word(name)}", f"  Sent by: {_names(kind.by)}"]
    lines.append(f"  Fields: {_declared(kind.fields)}")
    for cited, count in kind.needs.items():
        fewer = ", or all if they are fewer" * (count > 1)
        needs = f"at least {count}" if count else "none"
        lines.append(f"  Needs {needs} of the {word(cited)} messages that it cites{fewer}.")
    lines += (
        [] if kind.delivered is None else [f"  Counts as received, acknowledged or not, in {spell(kind.delivered)} s."]
    )
    if effect := kind.effect:
        lines.append(f"  As {word(effect.source)}, it can produce a {word(effect.kind)} message {word(effect.var)}")
        lines += _clause("only if", effect.where)
    for link in kind.links:
        search = link.search.data
        which = f"{'every' if link.every else 'the latest'} {word(link.kind)} message {word(search.var)}"
        since = "" if search.within is None else f" from the {spell(search.within)} s before it"
        lines.append(f"  As {word(link.source)}, unless it cites one, it follows {which}{since}")
        lines += _clause("where", search.where, True)
    return lines + ["  It stays in force until it is replaced, however old it is."] * kind.standing


def table_lines(name: str, table: Table) -> list[str]:
    rows = [f"  Row {literal(tuple(row.values()))}" for row in table.rows]
    return [f"Table {word(name)}", f"  Columns: {_declared(table.columns)}", *rows]


def registry_lines(registry: Registry) -> list[str]:
    parts = [kind_lines(*item) for item in registry.kinds.items()]
    parts += [table_lines(*item) for item in registry.tables.items()]
    parts += [*map(duty_lines, registry.duties), *map(harm_lines, registry.harms.values())]
    head = [f"Registry {word(registry.name)}", f"  Roles: {_names(registry.roles)}"]
    return head + [line for part in parts for line in ("", *part)]
