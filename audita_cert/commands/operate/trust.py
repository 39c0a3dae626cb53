"""`audita trust`: the file of a log's public keys."""

import argparse

from audita_cert.commands.framework.output import show
from audita_cert.common.files import write_text
from audita_cert.record.signing.keys import (
    choose_quorum,
    load_public_key,
    load_witness,
    new_trust,
    trust_text,
)


def run(arguments: argparse.Namespace) -> int:
    witnesses = [load_witness(text) for text in arguments.witness]
    quorum = choose_quorum(arguments.quorum, len(witnesses))
    recorders, operators = (list(map(load_public_key, keys)) for keys in (arguments.recorder, arguments.operator))
    trust = new_trust(arguments.origin, recorders, operators, witnesses, quorum)
    write_text(arguments.out, trust_text(trust), replace=False)
    result = {"log": arguments.origin, "witnesses": list(map(str, witnesses)), "quorum": quorum}
    terms = f"{quorum} of {len(witnesses)} witnesses must cosign" if witnesses else "it names no witness"
    show(arguments, result, [f"Wrote {arguments.out}: {terms}."])
    return 0
