"""`audita duty lsp`: the language server."""

import argparse

from audita_cert.commands.parsing import Commands, command
from audita_check.errors import InputError


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "lsp",
        _run,
        "serve an editor over the Language Server Protocol",
        examples=["audita duty lsp"],
        result=False,
    )
    parser.add_argument("--stdio", action="store_true", help="changes nothing; some editors always pass it")


def _run(arguments: argparse.Namespace) -> int:
    try:
        from audita_dsl.lsp.server import serve
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in ("pygls", "lsprotocol"):
            raise
        raise InputError("the language server needs pygls", "run `pip install 'audita-cert[lsp]'`") from None
    serve()
    return 0
