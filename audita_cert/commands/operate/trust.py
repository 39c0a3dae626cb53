"""`audita trust`: the file of a log's public keys."""

import argparse

from audita_cert.commands.framework.output import show
from audita_cert.common.files import write_text
from audita_cert.record.signing.keys import load_public_key, load_witness, new_trust, trust_text
from audita_check.errors import InputError


def run(arguments: argparse.Namespace) -> int:
    witnesses = [load_witness(text) for text in arguments.witness]
    quorum = arguments.quorum if arguments.quorum is not None else len(witnesses) // 2 + bool(witnesses)
    if quorum > len(witnesses):
        raise InputError(f"a quorum of {quorum} cannot be met", f"give 0 to {len(witnesses)}, or add a --witness")
    recorders, operators = (list(map(load_public_key, keys)) for keys in (arguments.recorder, arguments.operator))
    trust = new_trust(arguments.origin, recorders, operators, witnesses, quorum)
    write_text(arguments.out, trust_text(trust), replace=False)
    result = {"log": arguments.origin, "witnesses": list(map(str, witnesses)), "quorum": quorum}
    terms = f"{quorum} of {len(witnesses)} witnesses must cosign" if witnesses else "it names no witness"
    show(arguments, result, [f"Wrote {arguments.out}: {terms}."])
    return 0
