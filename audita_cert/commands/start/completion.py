"""`audita completion`: scripts that complete both programs' commands, flags and files in a shell."""

import argparse
import re

import shtab

from audita_cert.commands.framework.options import FILES
from audita_cert.commands.framework.parser import Parser
from audita_check.cli import build_parser as build_checker


def run(arguments: argparse.Namespace) -> int:
    audita: Parser = arguments.program
    checker = build_checker()
    for action in (action for parser in (*audita.walk(), checker) for action in parser._actions):
        if action.nargs == argparse.PARSER:
            action.help = "command"  # shtab would leave out what argparse's help does.
        elif action.type in FILES:
            action.complete = shtab.DIRECTORY if action.metavar == "DIR" else shtab.FILE  # type: ignore[attr-defined]
    script = "\n".join(shtab.complete(parser, arguments.shell) for parser in (audita, checker))
    if arguments.shell == "zsh":  # As shtab writes it, only the first of several files would be completed.
        script = re.sub(r"""(?<=["'])\(\*\):*""", "*:", script)
    print(script)
    return 0
