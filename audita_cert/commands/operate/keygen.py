"""`audita keygen`: a private key, and its public one."""

import argparse
from pathlib import Path

from audita_cert.commands.framework.output import show
from audita_cert.record.signing.keys import write_key_pair
from audita_check.encoding import b64


def run(arguments: argparse.Namespace) -> int:
    beside = Path(f"{arguments.file}.pub")
    public = b64(write_key_pair(arguments.file, beside))
    headline = f"Wrote the private key to {arguments.file}, and the public key to {beside}:"
    show(arguments, {"public": public}, [headline, public])
    return 0
