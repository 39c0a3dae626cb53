"""The two ways to fail: evidence that breaks a rule, and input that a person can correct."""

import os
from collections.abc import Iterable


class Rejected(Exception):
    """Evidence or a proof breaks the numbered rule of the specification."""

    def __init__(self, rule: str, reason: str) -> None:
        super().__init__(rule, reason)
        self.rule = rule
        self.reason = reason

    def __str__(self) -> str:
        return f"rule {self.rule}: {self.reason}"


class InputError(Exception):
    """A file or argument cannot be used. `where` is a file, with its line if there is one."""

    def __init__(self, message: str, help: str, where: str | None = None) -> None:
        super().__init__(message, help, where)
        self.message = message
        self.help = help
        self.where = where

    def __str__(self) -> str:
        return f"{self.where}: {self.message}" if self.where else self.message

    def describe(self) -> str:
        return f"error: {printable(str(self))}\n help: {printable(self.help)}"


class NeedsTrust(InputError):
    """The reader has given no trust file."""


def printable(text: str) -> str:
    """Escape line ends, control characters and direction overrides, so that text cannot pose as other output."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def quoted(text: str, most: int = 80) -> str:
    """Set a party's text apart from the sentence around it."""
    shown = text if len(text) <= most else text[:most] + "..."
    # A run of spaces could push what follows it to the start of a terminal's next line.
    return '"' + printable(shown.replace("\\", "\\\\").replace('"', '\\"').replace("  ", " \\x20")) + '"'


def refuse_posing_names(words: Iterable[str]) -> None:
    """Among files that a party sent, `*` would hand a command one called `--trust=its-own-keys` as an option."""
    for word in words:
        if word.startswith("-") and os.path.lexists(word):
            raise InputError(
                f"{quoted(word)} is both an option and a file here", "rename the file, or write ./ before it"
            )
