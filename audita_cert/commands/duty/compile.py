"""`audita duty compile`: the core registry that a log would seal."""

import argparse
import json
import sys
from typing import Any

from audita_cert.common.files import read_text
from audita_check.encoding import canonical
from audita_dsl import compile_source


def run(arguments: argparse.Namespace) -> int:
    compilation = compile_source(read_text(arguments.file), str(arguments.file)).require()
    for warning in compilation.diagnostics:
        print(warning.render(), end="\n\n", file=sys.stderr)
    if arguments.json:
        sys.stdout.buffer.write(canonical(compilation.core).encode() + b"\n")
    else:
        print(_laid_out(compilation.core, ""))
    return 0


def _laid_out(value: Any, margin: str) -> str:
    """JSON in ASCII, with each part on one line if it fits."""
    flat, inner = json.dumps(value), margin + "  "
    if len(margin) + len(flat) <= 100 or not isinstance(value, dict | list):
        return flat
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{margin}]"
    members = (f"{inner}{json.dumps(key)}: {_laid_out(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(members) + f"\n{margin}}}"
