"""Turns the formulas of a fault tree into the equations of a model file."""

from collections.abc import Callable
from dataclasses import dataclass

from audita_cert.solver.inputs.openpsa.document import Element
from audita_cert.solver.inputs.openpsa.events import REFERENCES, Event, Events, Scope
from audita_check.encoding import Json
from audita_check.errors import quoted

MAX_TERMS = 2_000_000
_MONOTONE = ("and", "or", "atleast")
_CONNECTIVES = (*_MONOTONE, "not", "xor", "nand", "nor", "imply", "iff", "cardinality")
_ARITY = {"not": 1, "imply": 2}
_CONSTANTS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Formula:
    expression: Json
    reads: frozenset[Event] = frozenset()
    is_monotone: bool = True
    size: int = 1
    """A bound on the terms of the expression once it is written out."""


class Formulas:
    def __init__(self, events: Events, term: Callable[[Event], Json]) -> None:
        """`term` gives the expression that stands for an event."""
        self._events, self._term = events, term

    def only(self, formulas: list[Element], holder: Element, scope: Scope) -> Formula:
        if len(formulas) != 1:
            holder.fail(f"<{holder.tag}> has {len(formulas)} formulas", "give it one: wrap several in <and> or <or>")
        return self._read(formulas[0], scope)

    def _read(self, element: Element, scope: Scope) -> Formula:
        tag = element.tag
        if tag in _CONNECTIVES:
            return self._compound(element, scope)
        if tag not in (*REFERENCES, "constant", "bool"):
            element.fail(f"<{tag}> is not a formula that can be graded", f"use an event, or {', '.join(_CONNECTIVES)}")
        if element.children:
            element.fail(f"<{tag}> holds <{element.children[0].tag}>", "leave it empty; <define-gate> defines a gate")
        if tag in REFERENCES:
            event = self._events.resolve(element, scope)
            return Formula(self._term(event), frozenset([event]))
        if element.get("value") not in _CONSTANTS:
            element.fail(f"a constant is {quoted(element.get('value'))}", "write true or false")
        return Formula(_CONSTANTS[element.get("value")])

    def _compound(self, element: Element, scope: Scope) -> Formula:
        tag, parts = element.tag, [self._read(child, scope) for child in element.children]
        if not parts or len(parts) != _ARITY.get(tag, len(parts)):
            element.fail(f"<{tag}> has {len(parts)} operands", f"give it {_ARITY.get(tag, 'at least one')}")
        copies = {"xor": len(parts) + 1, "iff": len(parts) + len(parts) % 2, "cardinality": 2}.get(tag, 1)
        if (size := copies * sum(part.size for part in parts)) > MAX_TERMS:
            element.fail(f"<{tag}> is too large to write out", "split it into gates of two operands")
        return Formula(
            _connect(element, [part.expression for part in parts]),
            frozenset(event for part in parts for event in part.reads),
            tag in _MONOTONE and all(part.is_monotone for part in parts),
            size,
        )


def _connect(element: Element, operands: list[Json]) -> Json:
    match element.tag:
        case "atleast":
            return ["atleast", element.count("min"), *operands]
        case "cardinality":
            return _between(element.count("min"), element.count("max"), operands)
        case "xor":
            return _odd(operands)
        case "iff" if len(operands) == 2:
            return ["not", _between(1, 1, operands)]
        case "iff":  # The format chains it, as (a iff b) iff c. That is true if an even number are false.
            return _odd(operands) if len(operands) % 2 else ["not", _odd(operands)]
        case "imply":
            return ["or", ["not", operands[0]], operands[1]]
        case "nand":
            return ["not", ["and", *operands]]
        case "nor":
            return ["not", ["or", *operands]]
    return [element.tag, *operands]


def _between(least: int, most: int, operands: list[Json]) -> Json:
    return ["and", ["atleast", least, *operands], ["not", ["atleast", most + 1, *operands]]]


def _odd(operands: list[Json]) -> Json:
    return ["or", *(_between(odd, odd, operands) for odd in range(1, len(operands) + 1, 2))]
