"""The parser that every command is built on: its help, its examples, and its answer to a mistake."""

import argparse
import keyword
import sys
import textwrap
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, NoReturn, TypeAlias

from audita_cert.commands.framework.options import location
from audita_cert.common.addresses import may_hold_password, refuse_other_addresses
from audita_cert.common.spelling import closest
from audita_check.errors import InputError

Subparsers: TypeAlias = "argparse._SubParsersAction[Parser]"

WIDTH = 78
PLACES = ("RECORD", "SOURCE", "COPY")
"""The arguments that may be the URL of a database, unless they take only a file."""


class Commands(NamedTuple):
    """Where a group declares its commands."""

    subparsers: Subparsers
    package: str
    """The folder that holds a file for each."""


class Parser(argparse.ArgumentParser):
    """A command, or a family of them. It takes no abbreviation of a flag, which a later flag could make ambiguous."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **settings)
        self.summary = ""
        self.more = ""
        self.examples: Sequence[str] = ()
        self.no: str | None = None
        self.commands: dict[str, Parser] = {}

    def subcommands(self) -> Subparsers:
        """Give this command subcommands. Its help lists them in its description, so argparse's own list is hidden."""
        commands = self.add_subparsers(metavar="COMMAND", prog=self.prog, help=argparse.SUPPRESS)
        self.commands, self.usage = commands.choices, "%(prog)s COMMAND ..."
        return commands

    def walk(self) -> Iterator["Parser"]:
        yield self
        for parser in self.commands.values():
            yield from parser.walk()

    @property
    def arguments(self) -> list[argparse.Action]:
        """Its positional arguments and flags, but for `--help`."""
        return [each for each in self._actions if each.dest != "help" and each.nargs != argparse.PARSER]

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Report a mistake from the command that it was made in, which knows what might have been meant."""
        words = list(sys.argv[1:] if args is None else args)
        if self.commands and not words:
            self.print_help(sys.stderr)
            self.exit(2)
        if self.commands and not words[0].startswith("-") and words[0] not in self.commands:
            known = {parser.prog.rpartition(" ")[2]: parser.prog for parser in reversed(list(self.walk())[1:])}
            known |= {"check": "audita-check"} if self.prog == "audita" else {}
            name = _meant(words[0], known)
            self._refuse(f"there is no command {_echo(words[0])}", name and known[name])
        flags = [flag for each in self._actions for flag in each.option_strings]
        for word in words[:1] if self.commands else words[: words.index("--") if "--" in words else None]:
            if (flag := word.partition("=")[0]).startswith("--") and flag not in flags:
                self._refuse(f"`{self.prog}` has no option `{flag}`", _meant(flag, flags))
        parsed, extra = super().parse_known_args(words, namespace)
        if extra:
            self.error(f"unexpected argument {_echo(extra[0])}")
        if self.commands and "module" not in parsed:
            self.error("a command is needed")
        return parsed, extra

    def _get_value(self, action: argparse.Action, arg_string: str) -> Any:
        """Any argument may be repeated in an error, so one with a password gets only to code that knows to hide it."""
        if action.nargs != argparse.PARSER and may_hold_password(arg_string):
            if action.type is not location or action.metavar not in PLACES:
                raise argparse.ArgumentError(action, "the address of a database does not belong here")
            refuse_other_addresses(arg_string)
        return super()._get_value(action, arg_string)

    def error(self, message: str) -> NoReturn:
        self._refuse(message, None)

    def _refuse(self, message: str, meant: str | None) -> NoReturn:
        help = f"did you mean `{meant}`?" if meant else f"`{self.prog} --help` explains it, with examples"
        self.exit(2, f"{self.format_usage()}{InputError(message, help).describe()}\n")


def _echo(word: str) -> str:
    return "(the address of a database)" if may_hold_password(word) else f"`{word}`"


def _meant(word: str, names: Collection[str]) -> str | None:
    """An abbreviation most likely stands for the shortest name that it begins."""
    begun = [name for name in names if len(word) > 2 and name.startswith(word)]
    return min(begun, key=len) if begun else closest(word, names)


def command(
    commands: Commands,
    name: str,
    summary: str,
    more: str = "",
    *,
    examples: Sequence[str],
    no: str | None = None,
    result: bool = True,
) -> Parser:
    """Declare a command. The file of its name in the group's folder runs it.

    `summary` is a phrase in lower case, for lists of commands, and `more` is sentences. `no` ends the sentence
    "Exits 1 if ...". A command with a `result` takes `--json`.
    """
    parser = _described(commands, name, summary, more, examples, no)
    file = name.replace("-", "_") + ("_" if keyword.iskeyword(name) else "")
    parser.set_defaults(module=f"{commands.package}.{file}", parser=parser)
    if result:
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
    return parser


def family(
    commands: Commands,
    name: str,
    summary: str,
    members: Iterable[Callable[[Commands], None]],
    *,
    examples: Sequence[str],
) -> None:
    """Declare a command that only holds others. Each of `members` declares one of them."""
    parser = _described(commands, name, summary, "", examples, None)
    inner = Commands(parser.subcommands(), commands.package)
    for declare in members:
        declare(inner)
    parser.description = f"{parser.description}\n\n{listing('commands', parser.commands.values())}"


def _described(
    commands: Commands, name: str, summary: str, more: str, examples: Sequence[str], no: str | None
) -> Parser:
    paragraphs = [f"{summary[0].upper()}{summary[1:]}.", *more.split("\n\n"), f"Exits 1 if {no}." if no else ""]
    parser = commands.subparsers.add_parser(
        name,
        help=summary,
        description="\n\n".join(textwrap.fill(text, WIDTH, break_on_hyphens=False) for text in paragraphs if text),
        epilog="\n  ".join([f"example{'s' * (len(examples) > 1)}:", *examples]).replace("%", "%%"),
    )
    parser.summary, parser.more, parser.examples, parser.no = summary, more, examples, no
    return parser


def listing(title: str, parsers: Iterable[Parser]) -> str:
    """A titled list of commands, for the help of their family."""
    return "\n".join([f"{title}:", *(f"  {each.prog.rpartition(' ')[2]:13}{each.summary}" for each in parsers)])
