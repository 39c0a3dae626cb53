"""`audita shred`: destroy one message's fields."""

import argparse

from audita_cert.commands.framework.output import show
from audita_cert.record.copies.shred import shred
from audita_check.errors import quoted


def run(arguments: argparse.Namespace) -> int:
    position, vault, remains = shred(arguments.record, arguments.id, vault=arguments.vault)
    fields = f"the fields of {quoted(arguments.id)} (entry {position})"
    if remains:
        lines = [
            f"NOT DESTROYED: {fields} are deleted, but this database once stored them unencrypted. They may remain in:",
            *(f"  {place}" for place in remains),
            "To destroy them, stop the recorders, and copy the log to a new server with `audita fetch --unwitnessed`.",
            "Then erase the old server's files, its replicas, its archived log and its backups.",
        ]
    else:
        lines = [f"Destroyed {fields}. Its signed header and the seal stand."]
    if vault and not remains:
        lines.append(
            f"Its key is gone from {vault}, so no backup or archive of the ciphertext can be read with that file."
        )
        lines.append("An earlier copy of the vault still holds the key: replace it, or shred again with it as --vault.")
        lines.append("Fetched copies, mirrors and earlier certificates still hold what they held.")
    else:
        lines.append("Other copies, backups, imported files and earlier certificates still hold what they held.")
    show(arguments, {"shredded": position, "destroyed": not remains, "remains": remains}, lines)
    return 1 if remains else 0
