"""`audita reissue`: a certificate in today's format, from the evidence in an old one."""

import argparse
import gc

from audita_cert.attribution.certify import NotProvable
from audita_cert.commands.framework.issuing import refuse
from audita_cert.commands.framework.output import note, show
from audita_cert.common.files import check_output, write_certificate
from audita_cert.reissue.certify import COMMANDS, read_old, reissue
from audita_cert.reissue.changes import change_lines, changes
from audita_check.errors import Rejected
from audita_check.files import load_trust, read_file
from audita_check.output.text import verdict_lines
from audita_check.reading import COLLECT_AFTER, refuse_slips


def run(arguments: argparse.Namespace) -> int:
    gc.set_threshold(COLLECT_AFTER)
    check_output(arguments.out)
    trust = load_trust(arguments.trust) if arguments.trust else None
    data = read_file(arguments.certificate)
    try:
        old = read_old(data)
        issued = reissue(old, trust, arguments.timeout)
    except Rejected as fault:
        refuse_slips(data, fault, [trust] if trust else [], str(arguments.certificate))
        rejection = {"valid": False, "rule": fault.rule, "reason": fault.reason}
        show(arguments, rejection | {"certified": False}, [*verdict_lines(rejection), "No certificate was written."])
        return 1
    except NotProvable as refusal:
        return refuse(arguments, refusal)
    write_certificate(arguments.out, issued.certificate)
    found = changes(old, issued)
    result = issued.verdict | {"changes": [change._asdict() for change in found]}
    show(arguments, result, [*verdict_lines(issued.verdict), "", *change_lines(found)])
    note("", f"Wrote {arguments.out}.")
    if any(change.now in ("undetermined", "incomplete", "open") for change in found):
        note(
            f"The record may settle more than the old certificate carries: run `audita {COMMANDS[old['kind']]}` on it."
        )
    return 0
