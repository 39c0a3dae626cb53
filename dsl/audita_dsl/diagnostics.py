"""Places in a registry's text, and what the compiler has to say about them."""

import difflib
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from audita_check.errors import InputError, printable

Severity = Literal["error", "warning"]
EXCERPT = 160
"""The most characters of one line that a diagnostic shows."""


class Span(NamedTuple):
    """A stretch of `Source.text`, counted in code points."""

    start: int
    end: int


class Source:
    """The text of a registry, with LF line ends and no byte order mark, and the name to call it by."""

    def __init__(self, text: str, name: str) -> None:
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        self.name = name
        self.lines = self.text.split("\n")
        self._starts = [0]
        for line in self.lines[:-1]:
            self._starts.append(self._starts[-1] + len(line) + 1)

    def position(self, offset: int) -> tuple[int, int]:
        """The line and the column of an offset, both counted from 1."""
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1

    def offset(self, line: int, column: int) -> int:
        if line > len(self.lines):
            return len(self.text)
        return self._starts[line - 1] + min(column - 1, len(self.lines[line - 1]))

    def where(self, span: Span) -> str:
        line, column = self.position(span.start)
        return f"{self.name}:{line}:{column}"


@dataclass(frozen=True)
class Diagnostic:
    severity: Severity
    message: str
    help: str
    source: Source
    span: Span

    @property
    def where(self) -> str:
        return self.source.where(self.span)

    def render(self) -> str:
        """The message, its place, the line with a caret under the fault, and the remedy."""
        number, column = self.source.position(self.span.start)
        line = self.source.lines[number - 1]
        skipped = max(0, column - 1 - EXCERPT // 2) if len(line) > EXCERPT else 0
        line, start = line[skipped : skipped + EXCERPT], column - 1 - skipped
        marked = line[start : start + self.span.end - self.span.start]
        margin = " " * len(str(number))
        return (
            f"{self.severity}: {printable(self.message)}\n"
            f"{margin} --> {printable(self.where)}\n"
            f" {number} | {_shown(line).rstrip()}\n"
            f" {margin} | {' ' * _width(line[:start])}{'^' * max(1, _width(marked))}\n"
            f" help: {printable(self.help)}"
        )

    def json(self) -> dict[str, str | int]:
        line, column = self.source.position(self.span.start)
        place: dict[str, str | int] = {"file": self.source.name, "line": line, "column": column}
        return {"severity": self.severity, "message": self.message, "help": self.help, **place}


def _shown(text: str) -> str:
    return printable(text.replace("\t", "    "))


def _width(text: str) -> int:
    """How many cells of a terminal the text fills."""
    visible = (c for c in _shown(text) if unicodedata.category(c) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in visible)


class DutyError(InputError):
    """A registry does not compile. The message is that of the first error, and `diagnostics` has them all."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        first = next(found for found in diagnostics if found.severity == "error")
        super().__init__(first.message, first.help, first.where)
        self.diagnostics = tuple(diagnostics)

    def describe(self) -> str:
        return "\n\n".join(found.render() for found in self.diagnostics)


class Report:
    """Collects diagnostics. A named condition is compiled at each use, so the same one may be offered many times."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.failed = False
        self._found: dict[tuple[Span, str], Diagnostic] = {}

    def error(self, span: Span, message: str, help: str) -> None:
        self.failed = True
        self._found.setdefault((span, message), Diagnostic("error", message, help, self.source, span))

    def warn(self, span: Span, message: str, help: str) -> None:
        self._found.setdefault((span, message), Diagnostic("warning", message, help, self.source, span))

    def in_order(self) -> tuple[Diagnostic, ...]:
        return tuple(sorted(self._found.values(), key=lambda found: found.span))


def closest(word: str, known: Iterable[str]) -> str | None:
    by_folded = {name.casefold(): name for name in known}
    matches = difflib.get_close_matches(word.casefold(), by_folded, n=1, cutoff=0.65)
    return by_folded[matches[0]] if matches else None


def listed(names: Iterable[str], last: str = "and", most: int = 12) -> str:
    shown = [f"`{name}`" for name in names]
    if len(shown) > most:
        return ", ".join(shown[:most]) + ", ..."
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def suggest(word: str, known: Iterable[str], otherwise: str = "declare it") -> str:
    """A hint for a name that is not among those `known`."""
    names = list(known)
    if match := closest(word, names):
        return f"did you mean `{match}`?"
    return f"use {listed(names, 'or')}, or {otherwise}" if names else otherwise
