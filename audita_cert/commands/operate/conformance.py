"""`audita conformance`: certify that no action went round the gate."""

import argparse

from audita_cert.attribution.certify import NotProvable
from audita_cert.commands.framework.issuing import hand_out, refuse
from audita_cert.commands.framework.output import note, show, warn
from audita_cert.common.files import check_output
from audita_cert.gate.certificate import Escaped, issue
from audita_cert.record.read.record import Record
from audita_check.certificates.conformance import Fault


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments.out)
    try:
        with Record(arguments.record) as record:
            if next(record.sealed.store.outside(record.size), None) is not None:
                warn("the record also holds entries that are not sealed, and those are not covered")
            issued = issue(record, arguments.first, arguments.to)
    except Escaped as refusal:
        result = {"certified": False, "reason": refusal.message, "faults": [*map(_as_json, refusal.faults)]}
        show(arguments, result, (f"{_label(each)}: entry {each.message.position}, {each}." for each in refusal.faults))
        note("No certificate was written.")
        return 1
    except NotProvable as refusal:
        return refuse(arguments, refusal)
    return hand_out(arguments, issued)


def _label(fault: Fault) -> str:
    return "UNDECIDED" if not fault.certain else "ESCAPE" if fault.rule == "G9" else "INVALID"


def _as_json(fault: Fault) -> dict[str, object]:
    message = fault.message
    about = {"position": message.position, "name": message.name, "kind": message.kind, "author": message.author}
    return {"finding": _label(fault).lower(), "rule": fault.rule, **about, "reason": fault.reason}
