"""What an expression can see where it stands (rule D4 of spec/registry.md)."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from audita_check.registry.expressions import HISTORY
from audita_dsl.compiler.types import Value
from audita_dsl.diagnostics import Span
from audita_dsl.syntax.tokens import Token


class Place(NamedTuple):
    name: str
    sources: tuple[str, ...] = ()
    in_duty: bool = False


CONSTANT = Place("a constant")
EFFECT = Place("an effect")
LINK = Place("a link")
REPORT = Place("the `at` of a harm")
HARM = Place("a harm", ("slice",))
PROHIBITION = Place("a prohibition", (*HISTORY, "cited"), True)
TRIGGER = Place("this part of an obligation", HISTORY, True)
RECURRING = Place("a recurring obligation", (), True)
RESPONSE = Place("the `where` of `must send`", (), True)
UNLESS = Place("`unless`", (*HISTORY, "cited"), True)
ANYWHERE = Place("a `let`", (*HISTORY, "cited", "slice"), True)
"""A `let` is checked once by itself, and then again in each place that uses it."""


class Use(NamedTuple):
    """A `let` or a prohibition that is being written out, and where its name stands."""

    name: str
    span: Span


@dataclass(frozen=True)
class Scope:
    place: Place
    variables: Mapping[str, Value | None] = field(default_factory=dict)
    """A name whose declaration has an error has None."""
    role: str | None = None
    subject: Value | None = None
    """The message that the duty forbids or requires."""
    uses: tuple[Use, ...] = ()
    per: tuple[Token, Value] | None = None
    """A field, and the message whose value of it confines all that the duty reads of the past."""

    def at(self, place: Place) -> "Scope":
        return replace(self, place=place)

    def having(self, name: str, value: Value | None) -> "Scope":
        return replace(self, variables={**self.variables, name: value})
