"""`audita keygen` and `trust`: private keys, and the file of a log's public ones."""

import argparse
from pathlib import Path

from audita_cert.commands.options import location, path, shared, whole
from audita_cert.commands.output import show
from audita_cert.commands.parsing import Commands, command
from audita_cert.common.files import staged, write_text
from audita_check.errors import InputError


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "keygen",
        _keygen,
        "make a key",
        "Only its owner can read the private key. The public key goes in FILE.pub.",
        examples=["audita keygen planner.key"],
    )
    parser.add_argument("file", metavar="FILE", type=path, help="a new file for the private key")

    parser = command(
        commands,
        "trust",
        _trust,
        "write the trust file of a log",
        "It holds only public keys. Every client and reader needs it.",
        examples=[
            "audita trust --origin plant.example/line-3 --recorder recorder.key.pub --operator operator.key.pub"
            " --out line.trust"
        ],
    )
    option = parser.add_argument
    option("--origin", metavar="NAME", required=True, help="the name of the log, such as plant.example/line-3")
    for party in ("recorder", "operator"):
        help = f"the {party}'s .pub file, or the public key itself; may be repeated"
        option(f"--{party}", metavar="KEY", type=location, action="append", required=True, help=help)
    witness = "a witness's name and .pub file, or its C2SP verifier key; may be repeated"
    option("--witness", metavar="NAME=KEY", action="append", default=[], help=witness)
    option("--quorum", metavar="N", type=whole, help="how many witnesses must cosign (default: more than half)")
    shared(parser, "--out")


def _keygen(arguments: argparse.Namespace) -> int:
    from audita_cert.record.signing.keys import PrivateKey
    from audita_check.encoding import b64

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


def _trust(arguments: argparse.Namespace) -> int:
    from audita_cert.record.signing.keys import load_public_key, load_witness, new_trust, trust_text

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
