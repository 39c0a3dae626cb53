"""`audita bundle`: a certificate, and what a court needs beside it, as one file."""

import argparse
from collections.abc import Callable
from functools import partial

from audita_cert.bundle.checkpoints import prove_checkpoints
from audita_cert.bundle.pack import Declarant, pack
from audita_cert.commands.framework.loading import module
from audita_cert.commands.framework.output import show
from audita_cert.common.drafts import staged
from audita_cert.common.files import read_text
from audita_cert.record.read.record import Record
from audita_cert.record.signing.keys import PrivateKey
from audita_check.errors import InputError
from audita_check.files import load_trust, read_file
from audita_check.output.case_text import case_lines
from audita_check.output.text import verdict_lines
from audita_check.reading import read


def run(arguments: argparse.Namespace) -> int:
    declarant, stamp = _declarant(arguments), _stamp(arguments)
    if arguments.checkpoint and not arguments.record:
        raise InputError("--checkpoint needs --record, from which its proof is made", "add --record RECORD")
    trusts = [load_trust(arguments.trust)] if arguments.trust else []
    reading = read(read_file(arguments.certificate), trusts, str(arguments.certificate))
    if not reading.verified:
        show(arguments, reading.verdict | {"file": None}, [*verdict_lines(reading.verdict), "No case was written."])
        return 1
    checkpoints = []
    if arguments.record:
        with Record(arguments.record, reading.trust, vault=arguments.vault) as record:
            checkpoints = prove_checkpoints(reading, record, arguments.checkpoint)
    with staged(arguments.out, replace=False) as draft:
        draft.write_bytes(data := pack(reading, checkpoints, declarant, stamp))
        case = read(data, trusts).verdict["case"]
    result = {"valid": True, "kind": reading.verdict["kind"], "file": str(arguments.out), "case": case}
    show(arguments, result, [f"Wrote the case to {arguments.out}. Its reader will be told:", *case_lines(case)])
    return 0


def _declarant(arguments: argparse.Namespace) -> Declarant | None:
    given = [each is not None for each in (arguments.key, arguments.name, arguments.statement)]
    if not any(given):
        return None
    if not all(given):
        raise InputError("a declaration needs --key, --name and --statement", "give all three, or none")
    return Declarant(PrivateKey.load(arguments.key), arguments.name, read_text(arguments.statement))


def _stamp(arguments: argparse.Namespace) -> Callable[[bytes], bytes] | None:
    if (arguments.tsa is None) != (arguments.tsa_root is None):
        raise InputError("a time stamp needs --tsa and --tsa-root", "give both, or neither")
    if arguments.tsa is None:
        return None
    return partial(module("audita_cert.bundle.time_stamp").time_stamp, arguments.tsa, arguments.tsa_root)
