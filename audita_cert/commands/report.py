"""`audita report`: a valid certificate as a page that people can read."""

import argparse
import gc

from audita_cert.commands.options import path, shared
from audita_cert.commands.output import show
from audita_cert.commands.parsing import Commands, command
from audita_cert.common.files import check_output, write_text
from audita_check.errors import Rejected


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "report",
        _run,
        "check a certificate, and write a report that people can read",
        "The report is one HTML file, with no scripts and no outside requests, and it can be printed. It says only "
        "what the checker verified. The same certificate and trust file always give the same bytes.",
        examples=["audita report incident.cert.json --trust incident.record.trust --out report.html"],
        no="the certificate is invalid, and then writes nothing",
    )
    parser.add_argument("certificate", metavar="CERT", type=path, help="a certificate of any kind")
    shared(parser, "--trust", help="the keys that you trust; needed unless the certificate is of a bare model")
    shared(parser, "--out", help="where to write the page; it replaces no file but another report")


def _run(arguments: argparse.Namespace) -> int:
    from audita_cert.report.page import START, make_report
    from audita_check.cli import COLLECT_AFTER
    from audita_check.files import load_trust, read_file
    from audita_check.output.text import verdict_lines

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
