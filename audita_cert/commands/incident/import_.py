"""`audita import`: logs, bags or a trace become a sealed record."""

import argparse

from audita_cert.commands.framework.output import counted, note, show, totals_in_words, warn
from audita_cert.common.progress import showing_steps
from audita_cert.importers.choosing import Drafted, import_or_draft
from audita_cert.importers.provenance import SALTS
from audita_check.errors import InputError


def run(arguments: argparse.Namespace) -> int:
    given = arguments.files, arguments.out, arguments.registry, arguments.mapping, arguments.complaint
    with showing_steps() as bar:

        def warn_at_once(warning: str) -> None:
            bar.clear()
            warn(warning)

        result = import_or_draft(*given, warn_at_once)
    if isinstance(result, Drafted):
        return _draft(arguments, result)
    for warning in result.warnings:
        warn(warning)
    record, trust = str(arguments.out), str(result.trust_path)
    counts = {"principals": result.principals, "messages": result.messages, "entries": result.entries}
    headline = f"Imported {counted(result.messages, 'message')} among {counted(result.principals, 'principal')}"
    lines = [f"{headline}: {result.entries} entries.", f"  record      {record}", f"  trust file  {trust}"]
    lines += [f"  salts       {record}{SALTS}, which ties it to its source: keep it private"]
    lines += [totals_in_words(result.totals)] if result.totals else []
    show(arguments, {"record": record, "trust": trust, **counts, **result.totals}, lines)
    return 0


def _draft(arguments: argparse.Namespace, drafted: Drafted) -> int:
    """With --out a record was asked for, and none is made."""
    show(arguments, {"format": drafted.format, "mapping": "\n".join([*drafted.mapping, ""])}, drafted.mapping)
    needs = f"this is {drafted.format}, which is read through a mapping"
    next = "save the draft that is printed, complete it, and give it with --mapping; docs/mapping.md has every key"
    if arguments.out:
        raise InputError(needs, next, str(drafted.file))
    note(f"{drafted.file}: {needs}.", f"Next: {next}.")
    return 0
