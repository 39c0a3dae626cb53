"""`audita solve`: grade a bare causal model or a fault tree."""

import argparse
import json
import math
import time
from pathlib import Path
from typing import Any

from audita_check.errors import InputError, printable

_EPILOG = """\
examples:
  audita solve examples/models/rock-throwing.json --out rocks.cert.json
  audita solve examples/models/cooling.xml --failed grid,diesel-a,pump-b --out cooling.cert.json
"""


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "solve",
        help="grade the causes in a model file or a fault tree",
        description="Find each owner's grade in a causal model, and write a certificate that proves it.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("model", metavar="MODEL", type=Path, help="a model file (JSON) or an Open-PSA fault tree (XML)")
    parser.add_argument("--out", metavar="CERT", type=Path, required=True, help="where to write the certificate")
    parser.add_argument("--timeout", metavar="SECONDS", type=_seconds, help="stop searching then, and prove bounds")
    parser.add_argument("--smtlib", metavar="FILE", type=Path, help="also write the model as SMT-LIB")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    tree = parser.add_argument_group("fault trees")
    tree.add_argument("--failed", metavar="EVENTS", action="append", help="basic events that occurred, with commas")
    tree.add_argument("--house", metavar="EVENT=true|false", action="append", help="set a house event")
    tree.add_argument("--top", metavar="GATE", help="the gate to explain, if there are several at the top")
    parser.set_defaults(run=run)


def _seconds(text: str) -> float:
    try:
        if 0 <= (seconds := float(text)) < math.inf:
            return seconds
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number of seconds, 0 or more, but got {text!r}")


def _check_paths(arguments: argparse.Namespace) -> None:
    from audita_cert.files import check_output

    paths = [path.resolve() for path in (arguments.model, arguments.out, arguments.smtlib) if path]
    if len(set(paths)) < len(paths):
        raise InputError("the model and the outputs must be different files", "choose another name for the output")
    check_output(arguments.out)
    for path in (arguments.out, arguments.smtlib):
        if path and (path.is_dir() or not path.parent.is_dir()):
            raise InputError("cannot write the file", "give a file name in a folder that exists", str(path))


def run(arguments: argparse.Namespace) -> int:
    deadline = None if arguments.timeout is None else time.monotonic() + arguments.timeout

    from audita_cert.files import write_certificate, write_text
    from audita_cert.models import load_model
    from audita_cert.progress import progress_bar
    from audita_cert.solver import prove_grades
    from audita_check.model_certificate import claim_of, findings, model_lines, owners

    _check_paths(arguments)
    source, model = load_model(arguments.model, arguments.failed or (), arguments.house or (), arguments.top)
    with progress_bar("Grading") as progress:
        proof = prove_grades(model, list(owners(model).values()), deadline=deadline, progress=progress)
        result = findings(source, model, proof)  # The checker's own reading: no certificate leaves unchecked.
    if arguments.smtlib:
        from audita_dsl.smt import smtlib

        write_text(arguments.smtlib, smtlib(model))
    head = {"format": "audita-certificate/1", "kind": "model", "claim": claim_of(result)}
    write_certificate(arguments.out, head | {"model": source, "proof": proof})
    print(json.dumps(result) if arguments.json else "\n".join(map(printable, model_lines(result))))
    return 0
