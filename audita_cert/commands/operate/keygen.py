"""`audita keygen`: a private key, and its public one."""

import argparse
from pathlib import Path

from audita_cert.commands.framework.output import show
from audita_cert.common.files import staged
from audita_cert.record.signing.keys import PrivateKey
from audita_check.encoding import b64
from audita_check.errors import InputError


def run(arguments: argparse.Namespace) -> int:
    key, beside = PrivateKey(), Path(f"{arguments.file}.pub")
    public = b64(key.public)
    if arguments.file.exists():
        raise InputError("the file already exists", "choose another name: a key is never replaced", str(arguments.file))
    with staged(beside, replace=False) as draft:
        draft.write_bytes(f"{public}\n".encode())
        key.save(arguments.file)
    headline = f"Wrote the private key to {arguments.file}, and the public key to {beside}:"
    show(arguments, {"public": public}, [headline, public])
    return 0
