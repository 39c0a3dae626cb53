"""A stack's options, which come as texts. An error never repeats a value, since a key may have been put there."""

import importlib
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from audita_check.errors import InputError, quoted


class Options:
    def __init__(self, stack: str, given: Mapping[str, str], known: Collection[str]) -> None:
        self._stack = stack
        self._given = given
        for name in given:
            if name not in known:
                raise InputError(
                    f"the stack `{stack}` has no option {quoted(name, 20)}", f"its options are {', '.join(known)}"
                )

    def text(self, name: str) -> str | None:
        return self._given.get(name)

    def required(self, name: str, help: str) -> str:
        if not self._given.get(name):
            raise InputError(f"the stack `{self._stack}` needs the option `{name}`", help)
        return self._given[name]

    def choice(self, name: str, choices: Sequence[str]) -> str:
        """The first choice is the default."""
        value = self._given.get(name, choices[0])
        if value not in choices:
            raise self.refuse(name, f"choose one of {', '.join(choices)}")
        return value

    def whole(self, name: str, default: int, least: int, most: int) -> int:
        value = self._given.get(name, str(default))
        if not (value.isascii() and value.isdigit() and len(value) < 20 and least <= int(value) <= most):
            raise self.refuse(name, f"give a whole number from {least} to {most}")
        return int(value)

    def number(self, name: str, default: float, most: float) -> float:
        try:
            value = float(self._given.get(name, default))
        except ValueError:
            value = 0
        if not 0 < value <= most:
            raise self.refuse(name, f"give a number above 0 and at most {most:g}")
        return value

    def refuse(self, name: str, help: str) -> InputError:
        return InputError(f"the stack `{self._stack}` cannot use that value of `{name}`", help)


def library(module: str, extra: str) -> Any:
    """Import a package that only an optional extra installs."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f"this stack needs the package `{module}`: {error}",
            f"in a clone of Audita, run: pip install '.[{extra}]'",
        ) from None


def summary(error: BaseException) -> str:
    """A library's exception in one line."""
    return f"{type(error).__name__}: {quoted(' '.join(str(error).split()), 300)}"
