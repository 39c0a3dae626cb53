"""`audita demo`: one incident, from the record to the checker and the report."""

import argparse

from audita_cert.commands.framework.output import note, show
from audita_cert.demo import tour


def run(arguments: argparse.Namespace) -> int:
    def tell(*lines: str) -> None:
        if arguments.json:
            note(*lines)
        else:
            show(arguments, {}, lines)

    result = tour(arguments.out, tell)
    files = {role: str(path) for role, path in result.files.items()}
    summary = {"folder": str(result.folder), "files": files, "checks": result.checks}
    show(arguments, summary, [f"The files are in {result.folder}."])
    return 0 if result.succeeded else 1
