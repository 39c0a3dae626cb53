"""`audita shred`: destroy one message's fields."""

import argparse

from audita_cert.commands.framework.output import show
from audita_cert.record.copies.shred import shred
from audita_check.errors import quoted


def run(arguments: argparse.Namespace) -> int:
    position = shred(arguments.record, arguments.id, vault=arguments.vault)
    lines = [
        f"Destroyed the fields of {quoted(arguments.id)} (entry {position}). Its signed header and the seal stand."
    ]
    if arguments.vault:
        lines.append("Its key is destroyed, so no backup or archive of the ciphertext can be read with this vault.")
    lines.append("Other copies, backups, imported files and earlier certificates still hold what they held.")
    show(arguments, {"shredded": position}, lines)
    return 0
