"""`audita solve`: grade a bare causal model or a fault tree."""

import argparse
import time

from audita_cert.commands.options import path, shared
from audita_cert.commands.output import show
from audita_cert.commands.parsing import Commands, command
from audita_cert.common.files import check_output, write_certificate, write_text

SMTLIB_START = b"; A causal model, as Audita grades it"


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "solve",
        _run,
        "grade the causes in a model file or a fault tree",
        "It needs no record. The certificate proves each owner's grade.",
        examples=[
            "audita solve rock-throwing.json --out rocks.cert.json",
            "audita solve cooling.xml --failed grid,diesel-a,pump-b --out cooling.cert.json",
        ],
    )
    parser.add_argument("model", metavar="MODEL", type=path, help="a model file (JSON) or an Open-PSA fault tree (XML)")
    shared(parser, "--out", metavar="CERT", help="where to write the certificate")
    shared(parser, "--timeout", "--smtlib")
    option = parser.add_argument_group("fault trees").add_argument
    failed = "the basic events that occurred, with commas; may be repeated"
    option("--failed", metavar="EVENTS", action="append", default=[], help=failed)
    house = "set a house event to true or false; may be repeated"
    option("--house", metavar="EVENT=VALUE", action="append", default=[], help=house)
    option("--top", metavar="GATE", help="the gate to explain, if there are several at the top")


def _run(arguments: argparse.Namespace) -> int:
    deadline = None if arguments.timeout is None else time.monotonic() + arguments.timeout

    from audita_cert.common.progress import progress_bar
    from audita_cert.solver import prove_grades
    from audita_cert.solver.inputs.model_file import load_model
    from audita_check.certificates.check import FORMAT
    from audita_check.certificates.model import claim_of, findings
    from audita_check.grades.model import owners
    from audita_check.output.text import verdict_lines

    check_output(arguments.out)
    if arguments.smtlib:
        check_output(arguments.smtlib, (SMTLIB_START,), "a model in SMT-LIB")
    source, model = load_model(arguments.model, arguments.failed, arguments.house, arguments.top)
    with progress_bar("Grading") as progress:
        proof = prove_grades(model, list(owners(model).values()), deadline=deadline, progress=progress)
        result = findings(source, model, proof)  # The checker's own reading: no certificate leaves unchecked.
    if arguments.smtlib:
        from audita_cert.attribution.smt import smtlib

        write_text(arguments.smtlib, smtlib(model))
    head = {"format": FORMAT, "kind": "model", "claim": claim_of(result)}
    write_certificate(arguments.out, head | {"model": source, "proof": proof})
    show(arguments, result, verdict_lines(result))
    return 0
