"""What `audit`, `exonerate` and `blame-shift` have in common: each certifies something of one incident."""

import argparse
import gc
import json
from collections.abc import Callable, Iterator

from audita_cert.attribution.certify import Auditor, Issued, NotProvable
from audita_cert.attribution.disclosure import revealed
from audita_cert.attribution.evidence import Request
from audita_cert.attribution.export import slices_json, slices_smtlib
from audita_cert.commands.framework.issuing import hand_out, refuse
from audita_cert.commands.framework.output import counted, note
from audita_cert.common.files import check_output, read_text, write_text
from audita_cert.common.progress import progress_bar, showing_steps
from audita_check.errors import quoted
from audita_check.reading import COLLECT_AFTER
from audita_dsl import compile_registry

SLICE_STARTS = (b"; Audita slice", b'{\n "format": "audita-slice/')
NAMED = 4
"""A field that is open in more messages than this is listed with their number alone."""


def certify(arguments: argparse.Namespace, issue: Callable[[Auditor], Issued], *about: str) -> int:
    """The parties that the certificate is `about` are examined, whether or not the harm concerns them."""
    gc.set_threshold(COLLECT_AFTER)
    check_output(arguments.out)
    for target in filter(None, (arguments.smtlib, arguments.slice)):
        check_output(target, SLICE_STARTS, "a slice")
    standard = arguments.standard and compile_registry(read_text(arguments.standard), str(arguments.standard))
    request = Request(
        arguments.incident, arguments.harm, arguments.withhold, arguments.all_fields, standard, arguments.withhold_field
    )._replace(examine=[*arguments.examine, *about], examine_all=arguments.examine_all)
    try:
        with showing_steps(), progress_bar("Grading") as progress:
            auditor = Auditor(arguments.record, request, arguments.timeout, progress, z3=arguments.search == "z3")
            issued = issue(auditor)
    except NotProvable as refusal:
        return refuse(arguments, refusal)
    _write_slices(auditor, arguments)
    status = hand_out(arguments, issued)
    note(*_reveals(issued, auditor))
    return status


def _reveals(issued: Issued, auditor: Auditor) -> Iterator[str]:
    fields = revealed(issued.certificate, auditor.analysis.evidence)
    entries = len(issued.certificate["evidence"]["entries"])
    headers = f"the signed headers of {entries} entries (who, to whom, when, of what kind, with any name and pins)"
    yield f"It reveals the duties, {headers}, and {'these fields:' if fields else 'no field.'}"
    for kind, field, names, among in fields:
        which = f": {', '.join(map(quoted, names))}" if len(names) <= NAMED else ""
        yield f"  {quoted(f'{kind}.{field}')} in {len(names)} of {counted(among, 'message')}{which}"


def _write_slices(auditor: Auditor, arguments: argparse.Namespace) -> None:
    advisory = arguments.standard is not None
    if arguments.smtlib:
        write_text(arguments.smtlib, slices_smtlib(auditor.analysis, advisory))
    if arguments.slice:
        write_text(arguments.slice, json.dumps(slices_json(auditor.analysis, advisory), indent=1) + "\n")
