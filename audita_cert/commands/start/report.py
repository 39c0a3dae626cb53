"""`audita report`: a valid certificate as a page that people can read."""

import argparse
import gc

from audita_cert.commands.framework.output import show
from audita_cert.common.files import check_output, write_text
from audita_cert.report.page import START, draw
from audita_check.files import load_trust, read_file
from audita_check.output.text import verdict_lines
from audita_check.reading import COLLECT_AFTER, read


def run(arguments: argparse.Namespace) -> int:
    gc.set_threshold(COLLECT_AFTER)
    check_output(arguments.out, (START,), "a report")
    trusts = [load_trust(arguments.trust)] if arguments.trust else []
    reading = read(read_file(arguments.certificate), trusts, str(arguments.certificate))
    verdict = reading.verdict
    if not reading.verified:
        stale = f" {arguments.out} is an earlier one, and is left as it was." * arguments.out.is_file()
        show(arguments, verdict | {"report": None}, [*verdict_lines(verdict), f"No report was written.{stale}"])
        return 1
    write_text(arguments.out, draw(reading))
    result = {"valid": True, "kind": verdict["kind"], "report": str(arguments.out)}
    show(arguments, result, [f"The {verdict['kind']} certificate is valid. Its report is in {arguments.out}."])
    return 0
