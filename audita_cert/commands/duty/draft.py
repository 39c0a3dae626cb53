"""`audita duty draft`: a registry that declares the tools of a run."""

import argparse

from audita_cert.commands.framework.output import show
from audita_cert.importers.traces import draft_registry


def run(arguments: argparse.Namespace) -> int:
    text = draft_registry(arguments.file)
    show(arguments, {"registry": text}, text.splitlines())
    return 0
