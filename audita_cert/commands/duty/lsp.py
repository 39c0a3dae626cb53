"""`audita duty lsp`: the language server."""

import argparse

from audita_dsl.lsp.server import serve


def run(arguments: argparse.Namespace) -> int:
    serve()
    return 0
