"""The `audita-check` command. It opens no socket, and writes no file unless it is asked to export."""

import argparse
import gc
import hashlib
import io
import json
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import cryptography

from audita_check import __version__
from audita_check.certificates.check import CERTIFICATE_FORMAT, Verified
from audita_check.compare.findings import COMPARISON_FORMAT
from audita_check.compare.several import compare_all
from audita_check.compare.text import pair_lines
from audita_check.encoding import Json
from audita_check.errors import InputError, printable, quoted, refuse_posing_names
from audita_check.files import load_trust, read_file
from audita_check.grades.model_file import MODEL_FORMAT
from audita_check.output.case_text import case_lines
from audita_check.output.export import export_certificate
from audita_check.output.keys import trust_fingerprint
from audita_check.output.registry_text import registry_lines
from audita_check.output.text import verdict_lines
from audita_check.reading import COLLECT_AFTER, NOT_CHECKED, VALID, Reading, read
from audita_check.record.entries import ENTRY_FORMAT, STATEMENT_FORMAT
from audita_check.record.trust import TRUST_FORMAT, Trust
from audita_check.registry.declarations import REGISTRY_FORMAT

_EPILOG = """\
examples:
  audita-check incident.cert.json --trust line-3.trust
  audita-check incident.cert.json --trust line-3.trust --duties
  audita-check case.zip --trust line-3.trust
  audita-check ours.cert.json theirs.cert.json --trust line-3.trust
  audita-check a.cert.json b.cert.json --trust a.trust --trust b.trust

Get the trust file from the log's operator or a witness, never from the
certificate's author.

exit status:
  0  every certificate is valid
  1  one is invalid
  2  one could not be checked, which says nothing about it
  3  all are valid, but two contradict each other or rest on forked histories
"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="audita-check",
        description="Check Audita certificates offline, and show where two of them disagree.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add, output = parser.add_argument, parser.add_mutually_exclusive_group()
    add("certificates", metavar="CERT", type=Path, nargs="*", help="a certificate or a case; several are also compared")
    add("--trust", metavar="FILE", type=Path, action="append", help="the keys that you trust; give one for each log")
    output.add_argument("--json", action="store_true", help="print the result as JSON")
    output.add_argument("--duties", action="store_true", help="also print the duties and the harm rule in words")
    add("--export", metavar="DIR", type=Path, help="also write one certificate's proofs for outside checkers")
    add("--fingerprint", action="store_true", help="print the fingerprint of each trust file, and check nothing")
    add("--version", action="store_true", help="print the version, this checker's SHA-256 and the formats it reads")
    return parser


def _version_lines() -> list[str]:
    if archive := getattr(__spec__.loader, "archive", None):
        origin = f"SHA-256: {hashlib.sha256(read_file(Path(archive))).hexdigest()}"
    else:
        origin = f"SHA-256: none, as this is not the one-file checker. It is installed in {Path(__file__).parent}"
    formats = [CERTIFICATE_FORMAT, TRUST_FORMAT, REGISTRY_FORMAT, MODEL_FORMAT, ENTRY_FORMAT, STATEMENT_FORMAT]
    return [
        f"audita-check {__version__}",
        origin,
        f"Reads: {', '.join(formats)}",
        f"Runs on: Python {sys.version.split()[0]}, cryptography {cryptography.__version__}",
    ]


def _duty_lines(verified: Verified, verdict: Json) -> list[str]:
    revisions = verified.evidence.governance.revisions if verified.evidence else []
    used = {each["revision"] for each in ([verdict["registry"]] if verified.analysis else verdict.get("revisions", ()))}
    return [line for each in revisions if each.id in used for line in ("", *registry_lines(each.registry))]


def _lines(reading: Reading, arguments: argparse.Namespace) -> list[str]:
    verdict, verified = reading.verdict, reading.verified
    lines = verdict_lines(verdict)
    if verified and reading.trust:
        lines += ["", f"The keys that you trusted have the fingerprint {trust_fingerprint(reading.trust)}."]
    if reading.case:
        lines += ["", "What came with it in its case:", *(f"  - {line}" for line in case_lines(verdict["case"]))]
    return lines + (_duty_lines(verified, verdict) if verified and arguments.duties else [])


def _one(arguments: argparse.Namespace, trusts: list[Trust]) -> tuple[int, list[str]]:
    reading = read(read_file(path := arguments.certificates[0]), trusts, str(path))
    if reading.verified and arguments.export:
        count = export_certificate(reading.verified, arguments.export)
        print(f"Files written to {printable(str(arguments.export))}: {count}", file=sys.stderr)
    return reading.status, [json.dumps(reading.verdict)] if arguments.json else _lines(reading, arguments)


def _several(arguments: argparse.Namespace, trusts: list[Trust]) -> tuple[int, list[str]]:
    """K9."""
    results: list[Json] = []
    readings: list[Reading | None] = []
    lines, roster = [], []
    for index, path in enumerate(arguments.certificates):
        title = f"Certificate {index + 1}, {quoted(str(path), 4096)}"
        try:
            reading = read(read_file(path), trusts)
        except InputError as error:
            print(InputError(error.message, error.help, str(path)).describe(), file=sys.stderr)
            results.append({"file": str(path), "verdict": None, "error": error.message})
            readings.append(None)
            roster.append(f"{title}: NOT CHECKED.")
        else:
            results.append({"file": str(path), "verdict": reading.verdict, "error": None})
            readings.append(reading)
            roster.append(f"{title}: {'valid' if reading.verified else 'INVALID'}.")
            lines += [f"=== {title} ===", "", *_lines(reading, arguments), ""]
    pairs, status, summary = compare_all(readings)
    if arguments.json:
        conflict = any(pair["conflict"] for pair in pairs)
        result = {"format": COMPARISON_FORMAT, "conflict": conflict, "certificates": results, "pairs": pairs}
        return status, [json.dumps(result)]
    lines += ["=== Comparison ===", "", *roster, *(line for pair in pairs for line in ("", *pair_lines(pair)))]
    return status, [*lines, "", summary]


def _parse(words: Sequence[str]) -> argparse.Namespace:
    refuse_posing_names(words)
    try:
        return build_parser().parse_intermixed_args(words)
    except SystemExit as stop:
        if not stop.code and len(words) > 1:  # Exit status 0 would pass for a verdict on what else was named.
            raise InputError("--help checks no certificate", "give it alone, or leave it out") from None
        raise


def _run(arguments: argparse.Namespace) -> tuple[int, list[str]]:
    count = len(arguments.certificates)
    if count and (arguments.version or arguments.fingerprint):  # Exit status 0 would pass for a verdict on them.
        flag = "--version" if arguments.version else "--fingerprint"
        raise InputError(f"{flag} checks no certificate", "name none, or leave it out")
    if arguments.version:
        return VALID, _version_lines()
    if arguments.fingerprint and arguments.trust:
        return VALID, [f"{trust_fingerprint(load_trust(path))}  {path}" for path in arguments.trust]
    if not count:
        raise InputError("no certificate is named", "run `audita-check CERT --trust FILE`, or see --help")
    if count > 1 and arguments.export:
        raise InputError("--export takes one certificate", "export each to a folder of its own")
    trusts = list(dict.fromkeys(map(load_trust, arguments.trust or ())))
    return (_one if count == 1 else _several)(arguments, trusts)


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(COLLECT_AFTER)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status, lines = _run(_parse(sys.argv[1:] if argv is None else argv))
    except InputError as error:
        print(error.describe(), file=sys.stderr)
        return NOT_CHECKED
    except (Exception, KeyboardInterrupt) as error:  # A crash must never look like a verdict.
        print(f"error: the check did not finish: {printable(repr(error))}", file=sys.stderr)
        return NOT_CHECKED
    try:
        print("\n".join(map(printable, lines)), flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            print(f"error: cannot write the result: {error.strerror}", file=sys.stderr)
            return NOT_CHECKED
    return status
