"""`audita completion`: scripts that complete both programs' commands, flags and files in a shell."""

import argparse
import re

from audita_cert.commands.options import FILES
from audita_cert.commands.parsing import Commands, command

SHELLS = ("bash", "zsh", "fish")


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "completion",
        _run,
        "print the script that makes Tab work in your shell",
        "It covers `audita` and `audita-check`. Put the line for your shell in its start-up file: "
        "~/.bashrc, ~/.zshrc (after `compinit`) or ~/.config/fish/config.fish.",
        examples=[
            'eval "$(audita completion bash)"',
            'eval "$(audita completion zsh)"',
            "audita completion fish | source",
        ],
        result=False,
    )
    parser.add_argument("shell", metavar="SHELL", choices=SHELLS, help=", ".join(SHELLS))


def _run(arguments: argparse.Namespace) -> int:
    import shtab

    from audita_cert.cli import build_parser
    from audita_check.cli import build_parser as build_checker

    audita, checker = build_parser(), build_checker()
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
