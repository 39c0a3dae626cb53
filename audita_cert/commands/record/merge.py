"""`audita merge`: fill a record's gaps from another copy."""

import argparse

from audita_cert.commands.framework.forks import fork_path, proof_lines, write_proofs
from audita_cert.commands.framework.output import show
from audita_cert.common.progress import progress_bar
from audita_cert.record.copies.merge import merge
from audita_check.files import load_trust


def run(arguments: argparse.Namespace) -> int:
    trust, restore = arguments.trust and load_trust(arguments.trust), arguments.restore_shredded
    with progress_bar("Merging") as progress:
        result = merge(
            arguments.record, arguments.other, trust, restore_shredded=restore, vault=arguments.vault, progress=progress
        )
    written = write_proofs(arguments.proof or fork_path(arguments.record), result.proofs)
    if result.forked:
        lines = ["FORK: the two copies are different histories of one log. Nothing was merged; keep both."]
    else:
        lines = [
            f"Merged. The record now seals {result.size} entries.",
            f"  entries filled in: {result.entries}",
            f"  messages whose fields were filled in: {result.fields}",
            f"  tree hashes filled in: {result.hashes}",
            f"  entries that are incomplete in both copies: {result.still_missing}",
        ]
        if result.left_shredded:
            lines.append(f"  messages left shredded: {result.left_shredded} (--restore-shredded would bring them back)")
    show(arguments, vars(result) | {"proofs": written}, lines + proof_lines(written))
    return 1 if result.forked else 0
