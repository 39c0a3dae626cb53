"""`audita report`: a valid certificate as a page that people can read."""

import argparse
import gc

from audita_cert.commands.framework.output import show
from audita_cert.common.files import check_output, write_text
from audita_cert.report.page import START, make_report
from audita_check.cli import COLLECT_AFTER
from audita_check.errors import Rejected
from audita_check.files import load_trust, read_file
from audita_check.output.text import verdict_lines


def run(arguments: argparse.Namespace) -> int:
    gc.set_threshold(COLLECT_AFTER)
    check_output(arguments.out, (START,), "a report")
    trust = load_trust(arguments.trust) if arguments.trust else None
    try:
        html, verdict = make_report(read_file(arguments.certificate), trust)
    except Rejected as fault:
        rejection = {"valid": False, "rule": fault.rule, "reason": fault.reason}
        stale = f" {arguments.out} is an earlier one, and is left as it was." * arguments.out.is_file()
        show(arguments, rejection | {"report": None}, [*verdict_lines(rejection), f"No report was written.{stale}"])
        return 1
    write_text(arguments.out, html)
    result = {"valid": True, "kind": verdict["kind"], "report": str(arguments.out)}
    show(arguments, result, [f"The {verdict['kind']} certificate is valid. Its report is in {arguments.out}."])
    return 0
