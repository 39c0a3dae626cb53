"""`audita audit`, `exonerate` and `blame-shift`: certificates about one incident in a record."""

import argparse
import gc
import json
from typing import TYPE_CHECKING

from audita_cert.commands.issuing import hand_out, refuse
from audita_cert.commands.options import location, path, shared
from audita_cert.commands.output import note, warn
from audita_cert.commands.parsing import Commands, Parser, command
from audita_cert.common.files import check_output, read_text, write_text

if TYPE_CHECKING:
    from audita_cert.attribution.certify import Auditor


SLICE_STARTS = (b"; Audita slice", b'{\n "format": "audita-slice/')


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "audit",
        _run,
        "certify each principal's involvement, breaches and finding",
        "It exits 0 whoever is culpable: the findings are in the verdict.",
        examples=[
            "audita audit line.record --out incident.cert.json",
            "audita audit line.record --withhold drive-b --out partial.cert.json",
        ],
    )
    _add_incident(parser)
    other = "judge by the duties in this file; the result is advisory"
    parser.add_argument("--standard", metavar="REGISTRY", type=path, help=other)
    shared(parser, "--smtlib")
    parser.add_argument("--slice", metavar="FILE", type=path, help="also write the model of each completion as JSON")
    parser.set_defaults(issue=lambda auditor, _: auditor.attribution())

    parser = command(
        commands,
        "exonerate",
        _run,
        "certify that one principal is not culpable",
        examples=["audita exonerate line.record amr-7 --out cleared.cert.json"],
        no="the record does not clear it",
    )
    _add_incident(parser)
    parser.add_argument("principal", metavar="PRINCIPAL", help="the party to clear")
    parser.set_defaults(issue=lambda auditor, given: auditor.exoneration(given.principal))

    parser = command(
        commands,
        "blame-shift",
        _run,
        "certify that others' breaches raised a victim's involvement",
        examples=["audita blame-shift line.record dispatch --out shifted.cert.json"],
        no="they did not, or the victim broke a duty itself",
    )
    _add_incident(parser)
    parser.add_argument("victim", metavar="VICTIM", help="a party that kept its duties")
    member = "consider this party's breaches (default: all others'); may be repeated"
    parser.add_argument("--coalition", metavar="NAME", action="append", help=member)
    parser.set_defaults(issue=lambda auditor, given: auditor.blame_shift(given.victim, given.coalition))


def _add_incident(parser: Parser) -> None:
    parser.add_argument("record", metavar="RECORD", type=location, help="a record, which is only read")
    shared(parser, "--out", metavar="CERT", help="where to write the certificate")
    shared(parser, "--incident", "--harm", "--timeout")
    withhold = "leave out this message's fields; may be repeated"
    parser.add_argument("--withhold", metavar="ID", action="append", default=[], help=withhold)
    parser.add_argument("--all-fields", action="store_true", help="also show the fields that no rule reads")
    parser.set_defaults(standard=None, smtlib=None, slice=None)


def _run(arguments: argparse.Namespace) -> int:
    from audita_cert.attribution.certify import Auditor, NotProvable
    from audita_cert.attribution.evidence import Request
    from audita_cert.common.progress import progress_bar
    from audita_check.cli import COLLECT_AFTER
    from audita_check.encoding import timestamp
    from audita_dsl import compile_registry

    gc.set_threshold(COLLECT_AFTER)
    check_output(arguments.out)
    for target in filter(None, (arguments.smtlib, arguments.slice)):
        check_output(target, SLICE_STARTS, "a slice")
    standard = arguments.standard and compile_registry(read_text(arguments.standard), str(arguments.standard))
    request = Request(arguments.incident, arguments.harm, arguments.withhold, arguments.all_fields, standard)
    try:
        with progress_bar("Grading") as progress:
            auditor = Auditor(arguments.record, request, arguments.timeout, progress)
            issued = arguments.issue(auditor, arguments)
    except NotProvable as refusal:
        return refuse(arguments, refusal)
    _write_slices(auditor, arguments)
    status = hand_out(arguments, issued)
    if auditor.next_outage is not None:
        warn(f"an outage is marked at {timestamp(auditor.next_outage)}, after all that this certificate reads")
        note(" help: find out when it began; if that was before the harm, an omission here may be a lost message")
    return status


def _write_slices(auditor: "Auditor", arguments: argparse.Namespace) -> None:
    from audita_cert.attribution.export import slices_json, slices_smtlib

    advisory = arguments.standard is not None
    if arguments.smtlib:
        write_text(arguments.smtlib, slices_smtlib(auditor.analysis, advisory))
    if arguments.slice:
        write_text(arguments.slice, json.dumps(slices_json(auditor.analysis, advisory), indent=1) + "\n")
