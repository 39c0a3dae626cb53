"""`audita keygen`, `trust`, `revise`, `enroll`, `rotate` and `revoke`: keys, and the governance of a live log."""

import argparse
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audita_cert.commands.serve import RECORDER_PORT, seconds
from audita_check.errors import InputError, printable, quoted

if TYPE_CHECKING:
    from audita_cert.record.clients import Operator

PUBLIC = "a .pub file, or the public key itself"


def register(commands: Any) -> None:
    def add(name: str, run: Any, help: str, more: str, example: str, *, governs: bool = True) -> Any:
        example = f"example: audita {name} {example}" + (" --key operator.key --trust line.trust" if governs else "")
        description = f"{help[0].upper()}{help[1:]}. {more}"
        parser = commands.add_parser(name, help=help, description=description, epilog=example)
        parser.set_defaults(run=run)
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
        if governs:
            url = f"http://127.0.0.1:{RECORDER_PORT}"
            option = parser.add_argument_group("the log").add_argument
            option("--url", default=url, help=f"its recorder (default: {url})")
            option("--key", type=Path, required=True, metavar="FILE", help="the operator's private key")
            option("--trust", type=Path, required=True, metavar="FILE", help="its trust file")
            option("--ca", type=Path, metavar="FILE", help="the certificates that vouch for the recorder's TLS")
        return parser.add_argument

    more = "Only its owner can read the private key. The public key goes in FILE.pub."
    option = add("keygen", run_keygen, "make a key", more, "planner.key", governs=False)
    option("file", type=Path, metavar="FILE", help="a new file for the private key")

    example = "--origin plant.example/line-3 --recorder recorder.key.pub --operator operator.key.pub --out line.trust"
    more = "It holds only public keys. Every client and reader needs it."
    option = add("trust", run_trust, "write the trust file of a log", more, example, governs=False)
    option("--origin", required=True, help="the name of the log, such as plant.example/line-3")
    for party in ("recorder", "operator"):
        option(f"--{party}", action="append", required=True, metavar="KEY", help=f"{PUBLIC}; may be repeated")
    witness = "NAME=KEY, or a C2SP verifier key; may be repeated"
    option("--witness", action="append", default=[], metavar="NAME=KEY", help=witness)
    option("--quorum", type=int, metavar="N", help="how many witnesses must cosign (default: more than half)")
    option("--out", type=Path, required=True, metavar="FILE", help="a new file")

    more = "The first one begins the log. Agents are refused until their owners accept the new one."
    option = add("revise", run_revise, "seal a revision of the registry in a live log", more, "warehouse.duty")
    option("registry", type=Path, metavar="REGISTRY", help="a file in the duty language")
    grace = "for a new log: how long a statement may take to arrive, and a clock may run ahead (default: 10)"
    option("--grace", type=seconds, metavar="SECONDS", help=grace)

    more = "Its duties begin when it accepts the registry."
    option = add(
        "enroll", run_enroll, "admit a principal to a live log", more, "amr-7 --role robot --public amr-7.key.pub"
    )
    option("principal", metavar="NAME")
    option("--role", action="append", default=[], help="a role in the registry, or @replayer; may be repeated")
    option("--public", metavar="KEY", help=PUBLIC)
    option("--custodian", action="store_true", help="it has no key, and the operator signs in its name")

    more = "What it signed before stands. This also ends a revocation."
    option = add("rotate", run_rotate, "give a principal a new key", more, "amr-7 --public amr-7-new.key.pub")
    option("principal", metavar="NAME")
    option("--public", required=True, metavar="KEY", help=PUBLIC)

    option = add("revoke", run_revoke, "withdraw a principal's key", "What it signed before stands.", "amr-7")
    option("principal", metavar="NAME")


def _report(arguments: argparse.Namespace, words: str, **result: object) -> int:
    print(json.dumps(result) if arguments.json else words)
    return 0


def run_keygen(arguments: argparse.Namespace) -> int:
    from audita_cert.files import staged
    from audita_cert.record.keys import PrivateKey
    from audita_check.wire import b64

    key, beside = PrivateKey(), Path(f"{arguments.file}.pub")
    if arguments.file.exists():
        raise InputError("the file already exists", "choose another name: a key is never replaced", str(arguments.file))
    with staged(beside, replace=False) as draft:
        draft.write_bytes(f"{b64(key.public)}\n".encode())
        key.save(arguments.file)
    words = (
        f"Wrote the private key to {printable(str(arguments.file))}, and the public key to {printable(str(beside))}:"
    )
    return _report(arguments, f"{words}\n{b64(key.public)}", public=b64(key.public))


def run_trust(arguments: argparse.Namespace) -> int:
    from audita_cert.files import write_text
    from audita_cert.record.keys import load_public_key, load_witness, new_trust, trust_text

    witnesses = [load_witness(text) for text in arguments.witness]
    quorum = arguments.quorum if arguments.quorum is not None else len(witnesses) // 2 + bool(witnesses)
    if not 0 <= quorum <= len(witnesses):
        raise InputError(f"a quorum of {quorum} cannot be met", f"give 0 to {len(witnesses)}, or add a --witness")
    recorders, operators = (list(map(load_public_key, keys)) for keys in (arguments.recorder, arguments.operator))
    write_text(
        arguments.out, trust_text(new_trust(arguments.origin, recorders, operators, witnesses, quorum)), replace=False
    )
    words = f"Wrote {printable(str(arguments.out))}: {quorum} of {len(witnesses)} witnesses must cosign."
    return _report(arguments, words, log=arguments.origin, witnesses=list(map(str, witnesses)), quorum=quorum)


@contextmanager
def _operator(arguments: argparse.Namespace) -> Iterator["Operator"]:
    from audita_cert.record.clients import Operator
    from audita_cert.service.remote import RemoteLog

    with RemoteLog(arguments.url, arguments.key, arguments.trust, ca=arguments.ca) as log:
        if all(log.key.public != each.public for each in log.trust.operators):
            help = "give the key of the trust file's `operator` line"
            raise InputError("this is not the operator's key", help, str(arguments.key))
        yield Operator(log, log.key)


def run_revise(arguments: argparse.Namespace) -> int:
    from audita_cert.authoring.sources import compile_file
    from audita_cert.record.recorder import DEFAULT_GRACE
    from audita_check.wire import SECOND

    core = compile_file(arguments.registry).require().core
    with _operator(arguments) as operator:
        if operator.log.standing(None).cursor.seq == 0:
            operator.begin(DEFAULT_GRACE if arguments.grace is None else round(arguments.grace * SECOND))
        elif arguments.grace is not None:
            raise InputError("the grace was fixed when the log began", "leave out --grace")
        # Sealing the same rules again would only stop every agent.
        if (current := operator.log.revision()) and current.registry.core == core:
            words = f"This registry is in force already, as the revision\n{current.id}"
            return _report(arguments, words, revision=current.id, new=False)
        id = operator.revise(core)
    return _report(
        arguments, f"The registry is in force. Each agent must accept the revision\n{id}", revision=id, new=True
    )


def run_enroll(arguments: argparse.Namespace) -> int:
    from audita_cert.record.keys import load_public_key
    from audita_cert.record.values import suggest
    from audita_check.entries import REPLAYER

    if (arguments.public is None) != arguments.custodian:
        raise InputError("say who signs for the principal", "give either --public KEY or --custodian")
    if not arguments.role:
        raise InputError("the principal has no role, and cannot be given one later", "give --role")
    key = None if arguments.custodian else load_public_key(arguments.public)
    with _operator(arguments) as operator:
        if (revision := operator.log.revision()) is None:
            raise InputError("the log has no registry yet", "seal one with `audita revise`")
        for role in arguments.role:
            if role not in (*revision.registry.roles, REPLAYER):
                help = suggest(role, revision.registry.roles, "roles")
                raise InputError(f"the registry in force has no role {quoted(role)}", help)
        operator.enrol(arguments.principal, arguments.role, key)
    words = f"Enrolled {quoted(arguments.principal)}. It must accept the revision\n{revision.id}"
    return _report(arguments, words, principal=arguments.principal, revision=revision.id)


def run_rotate(arguments: argparse.Namespace) -> int:
    from audita_cert.record.keys import load_public_key

    key = load_public_key(arguments.public)
    with _operator(arguments) as operator:
        operator.rotate(arguments.principal, key)
    words = f"From now on, only the new key signs for {quoted(arguments.principal)}."
    return _report(arguments, words, principal=arguments.principal)


def run_revoke(arguments: argparse.Namespace) -> int:
    with _operator(arguments) as operator:
        operator.revoke(arguments.principal)
    return _report(
        arguments, f"From now on, no key signs for {quoted(arguments.principal)}.", principal=arguments.principal
    )
