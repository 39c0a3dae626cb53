"""`audita solve`: grade a bare causal model or a fault tree."""

import argparse

from audita_cert.attribution.model import certify_model
from audita_cert.attribution.searching import Searcher
from audita_cert.commands.framework.output import show
from audita_cert.common.files import check_output, write_certificate, write_text
from audita_cert.common.progress import progress_bar
from audita_cert.solver.inputs.model_file import load_model
from audita_check.output.text import verdict_lines

SMTLIB_START = b"; A causal model, as Audita grades it"


def run(arguments: argparse.Namespace) -> int:
    searcher = Searcher(arguments.timeout, z3=arguments.search == "z3")
    check_output(arguments.out)
    if arguments.smtlib:
        check_output(arguments.smtlib, (SMTLIB_START,), "a model in SMT-LIB")
    source, model = load_model(arguments.model, arguments.failed, arguments.house, arguments.top)
    with progress_bar("Grading") as searcher.progress:
        certificate, verdict = certify_model(source, model, searcher)
    if arguments.smtlib:
        from audita_cert.attribution.smt import smtlib  # pySMT is slow to load, and only this flag needs it.

        write_text(arguments.smtlib, smtlib(model))
    write_certificate(arguments.out, certificate)
    show(arguments, verdict, verdict_lines(verdict))
    return 0
