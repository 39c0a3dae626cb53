"""`audita verify`: what in a record or an archive is certified, suspect and missing."""

import argparse
from pathlib import Path

from audita_cert.commands.framework.forks import proof_lines, write_proofs
from audita_cert.commands.framework.output import show
from audita_cert.common.files import read_text
from audita_cert.common.progress import progress_bar
from audita_cert.record.copies.archive import Damaged, is_archive, verify_archive
from audita_cert.record.copies.summaries import copied_json, copied_lines, verification_json, verification_lines
from audita_cert.record.verify.run import verify_record
from audita_check.errors import InputError
from audita_check.files import load_trust
from audita_check.record.trust import Trust


def run(arguments: argparse.Namespace) -> int:
    trust = arguments.trust and load_trust(arguments.trust)
    return _archive(arguments, trust) if is_archive(arguments.record) else _record(arguments, trust)


def _record(arguments: argparse.Namespace, trust: Trust | None) -> int:
    held = {
        str(file): "".join(f"{line.strip()}\n" for line in read_text(file).strip().split("\n"))
        for file in arguments.checkpoint
    }
    with progress_bar("Verifying") as progress:
        report = verify_record(
            arguments.record, trust, held, progress, vault=arguments.vault, acknowledgements=arguments.acknowledgements
        )
    written = write_proofs(arguments.proof, report.proofs) if arguments.proof else []
    lines = "\n".join(verification_lines(report, held=bool(held))).rstrip().split("\n") + proof_lines(written)
    if report.proofs and not written:
        lines.append("An equivocation can be proved. Give --proof FILE to write the proof.")
    show(arguments, verification_json(report) | {"equivocations": len(report.proofs), "proofs": written}, lines)
    return 0 if report.intact else 1


def _archive(arguments: argparse.Namespace, trust: Trust | None) -> int:
    if trust is None or arguments.checkpoint or arguments.acknowledgements:
        help = "give --trust FILE; to compare it with anything else, restore it with `audita fetch`"
        raise InputError("an archive is checked against a trust file, and only that", help, arguments.record)
    try:
        with progress_bar("Verifying") as progress:
            first, result = verify_archive(Path(arguments.record), trust, arguments.vault, progress)
    except Damaged as fault:
        show(arguments, {"intact": False, "reason": fault.message}, [f"NOT INTACT: {fault.message}."])
        return 1
    intact = not result.faulty and not result.counts["absent"]
    headline = f"{'INTACT' if intact else 'NOT INTACT'}: the archive holds entries {first} to {result.size - 1}."
    show(arguments, copied_json(result, first) | {"intact": intact}, [headline, *copied_lines(result)])
    return 0 if intact else 1
