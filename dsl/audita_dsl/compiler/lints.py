"""Warnings about a whole registry: what is legal, and yet probably does nothing or not what its author meant."""

from collections.abc import Iterator, Mapping

from audita_check.certificates.gate_rules import ACTIONS, FLOORS
from audita_check.encoding import Json
from audita_check.registry.expressions import FOLDS
from audita_dsl.compilation import REFUSE_IN_DOUBT, TOOL_KINDS
from audita_dsl.compiler import core
from audita_dsl.compiler.symbols import Symbols

_UNUSED = {
    "let": "`{}` is never used",
    "table": "the table `{}` is never read",
    "unit": "the unit `{}` is never used",
    "role": "the role `{}` sends nothing and is owed nothing",
}

_READ_BY_PROGRAMS = (ACTIONS, FLOORS, TOOL_KINDS, REFUSE_IN_DOUBT)


def lint(registry: Json, symbols: Symbols) -> None:
    report = symbols.report
    for sort, message in _UNUSED.items():
        for name, token in symbols.names[sort].items():
            if (sort, name) not in symbols.used and not (sort == "table" and name in _READ_BY_PROGRAMS):
                report.warn(
                    token.span, message.format(name), "if a rule was meant to use it, it does not; else remove it"
                )
    required = {duty["kind"]: name for name, duty in registry["duties"].items() if duty["type"] == "obligation"}
    for name, harm in registry["harms"].items():
        for kind in _preventing(harm) & required.keys():
            if not registry["kinds"][kind]["safeguard"]:
                report.warn(
                    symbols.names["kind"][kind].span,
                    f"`{required[kind]}` requires `{kind}`, which prevents `{name}`, but it is not a safeguard",
                    "write `safeguard` for `message`: otherwise the harm does not see one that was sent in time",
                )


def _preventing(harm: Json) -> set[str]:
    """The kinds of which one more message can make the harm's condition false."""
    states = {state["name"]: state["when"] for state in harm["states"]}
    return set(_against(harm["when"], True, states, set()))


def _against(expr: Json, positive: bool, states: Mapping[str, Json], done: set[tuple[str, bool]]) -> Iterator[str]:
    op, parts = core.operator(expr), [(part, positive) for part in core.children(expr)]
    if op == "state" and (expr[1], positive) not in done:
        done.add((expr[1], positive))
        parts = [(states[expr[1]], positive)]
    elif op in FOLDS and expr[1]["from"] == "slice" and not positive:
        yield expr[1]["of"]
    elif op in ("not", "<", "<="):
        parts[0] = (expr[1], not positive)
    elif op == "-":
        parts[1] = (expr[2], not positive)
    elif op == "==":
        parts += [(part, not positive) for part, _ in parts]
    for part, sign in parts:
        yield from _against(part, sign, states, done)
