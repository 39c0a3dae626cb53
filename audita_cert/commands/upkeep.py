"""`audita shred` and `merge`: the two commands that change a record which is already sealed."""

import argparse

from audita_cert.commands.forks import fork_path, proof_lines, write_proofs
from audita_cert.commands.options import OWN_KEYS, STORED, location, shared
from audita_cert.commands.output import show
from audita_cert.commands.parsing import Commands, command
from audita_check.errors import quoted


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "shred",
        _shred,
        "destroy one message's fields for good",
        "Its signed header stays, and so does the seal. Other copies and earlier certificates are not touched.",
        examples=["audita shred line.record drive-b"],
    )
    parser.add_argument("record", metavar="RECORD", type=location, help=STORED)
    parser.add_argument("id", metavar="ID", help="the message's name, its id, or '#POSITION'")
    shared(parser, "--vault")

    parser = command(
        commands,
        "merge",
        _merge,
        "fill a record's gaps from another party's copy",
        "Only what verifies is taken.",
        examples=["audita merge line.record insurer.record"],
        no="the copies are two histories. It then changes nothing, and writes the proof",
    )
    parser.add_argument("record", metavar="RECORD", type=location, help=STORED)
    parser.add_argument("other", metavar="COPY", type=location, help="another copy of the same log, which is only read")
    shared(parser, "--trust", help=OWN_KEYS)
    parser.add_argument("--restore-shredded", action="store_true", help="also bring back fields shredded in RECORD")
    shared(parser, "--proof", "--vault")


def _shred(arguments: argparse.Namespace) -> int:
    from audita_cert.record.copies.upkeep import shred

    position = shred(arguments.record, arguments.id, vault=arguments.vault)
    lines = [
        f"Destroyed the fields of {quoted(arguments.id)} (entry {position}). Its signed header and the seal stand."
    ]
    if arguments.vault:
        lines.append("Its key is destroyed, so no backup or archive of the ciphertext can be read with this vault.")
    lines.append("Other copies, backups, imported files and earlier certificates still hold what they held.")
    show(arguments, {"shredded": position}, lines)
    return 0


def _merge(arguments: argparse.Namespace) -> int:
    from audita_cert.common.progress import progress_bar
    from audita_cert.record.copies.upkeep import merge
    from audita_cert.record.signing.keys import load_trust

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
