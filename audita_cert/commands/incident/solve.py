"""`audita solve`: grade a bare causal model or a fault tree."""

import argparse
import time

from audita_cert.commands.framework.output import show
from audita_cert.common.files import check_output, write_certificate, write_text
from audita_cert.common.progress import progress_bar
from audita_cert.solver import prove_grades
from audita_cert.solver.inputs.model_file import load_model
from audita_check.certificates.check import FORMAT
from audita_check.certificates.model import claim_of, findings
from audita_check.grades.model import owners
from audita_check.output.text import verdict_lines

SMTLIB_START = b"; A causal model, as Audita grades it"


def run(arguments: argparse.Namespace) -> int:
    deadline = None if arguments.timeout is None else time.monotonic() + arguments.timeout

    check_output(arguments.out)
    if arguments.smtlib:
        check_output(arguments.smtlib, (SMTLIB_START,), "a model in SMT-LIB")
    source, model = load_model(arguments.model, arguments.failed, arguments.house, arguments.top)
    with progress_bar("Grading") as progress:
        proof = prove_grades(model, list(owners(model).values()), deadline=deadline, progress=progress)
        result = findings(source, model, proof)  # The checker's own reading: no certificate leaves unchecked.
    if arguments.smtlib:
        from audita_cert.attribution.smt import smtlib  # pySMT is slow to load, and only this flag needs it.

        write_text(arguments.smtlib, smtlib(model))
    head = {"format": FORMAT, "kind": "model", "claim": claim_of(result)}
    write_certificate(arguments.out, head | {"model": source, "proof": proof})
    show(arguments, result, verdict_lines(result))
    return 0
