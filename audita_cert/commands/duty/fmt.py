"""`audita duty fmt`: a registry's text, in the standard layout."""

import argparse
import sys

from audita_cert.authoring.formatting import format_file
from audita_cert.commands.framework.output import show
from audita_check.errors import InputError


def run(arguments: argparse.Namespace) -> int:
    """A file with a syntax error is left as it is, and does not keep the others from being formatted."""
    changed, failed = [], []
    for file in arguments.files:
        try:
            if format_file(file, rewrite=not arguments.check):
                changed.append(str(file))
        except InputError as error:
            print(error.describe(), file=sys.stderr)
            failed.append(str(file))
    key, done = ("unformatted", "would format") if arguments.check else ("formatted", "formatted")
    show(arguments, {key: changed, "failed": failed}, (f"{done} {name}" for name in changed))
    return 2 if failed else 1 if changed and arguments.check else 0
