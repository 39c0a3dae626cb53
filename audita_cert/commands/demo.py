"""`audita demo`: one incident, from the record to the checker."""

import argparse
import shlex
import tempfile
from pathlib import Path
from typing import Any

from audita_check.errors import InputError, printable

FAMILY, SEED = "redundancy", 1


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "demo",
        help="simulate an incident, replay it, certify it and check it",
        description="Simulate an incident, replay it, certify it, check it, and see a tampered copy rejected.",
        epilog="example:\n  audita demo --out tour",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--out", metavar="DIR", type=Path, help="where to leave the files (default: a new folder)")
    parser.set_defaults(run=_run)


def _folder(given: Path | None) -> Path:
    """A record is never overwritten, so a second run gets a folder of its own."""
    try:
        if given is None:
            return Path(tempfile.mkdtemp(prefix="audita-demo-"))
        given.mkdir(parents=True, exist_ok=True)
        if not any(given.glob("incident.*")) and not (given / "tampered.cert.json").exists():
            return given
        return Path(tempfile.mkdtemp(prefix="run-", dir=given))
    except OSError as error:
        raise InputError(f"cannot make the folder: {error.strerror}", "choose another with --out", str(given)) from None


def _run(arguments: argparse.Namespace) -> int:
    from audita_cert.auditing import audit
    from audita_cert.files import write_certificate
    from audita_cert.replaying.sealing import replay
    from audita_cert.replaying.simulating import simulate
    from audita_check.cli import main as audita_check

    folder = _folder(arguments.out)
    names = ("incident.record", "incident.record.trust", "incident.cert.json", "tampered.cert.json")
    record, trust, honest, tampered = (folder / name for name in names)

    def check(certificate: Path) -> int:
        command = [str(certificate), "--trust", str(trust)]
        print(f"\n$ audita-check {printable(shlex.join(command))}\n", flush=True)
        return audita_check(command)

    drawn, sent = simulate(FAMILY, record, seed=SEED, harm="collision")
    print("1. Record. In a simulated warehouse, a robot hits a person after several planners send it too fast.")
    print(f"   {len(drawn.roles)} parties signed {len(sent) + 1} messages, each with a key of its own.")
    outcomes = [report["outcome"] for report in replay(record)]
    confirmed = f"{outcomes.count('confirmed')} of {len(outcomes)} confirmed"
    print(f"2. Replay. The world ran again without each cause: {confirmed}.")
    write_certificate(honest, certificate := audit(record))
    print(f"3. Audit. The certificate is one file of {honest.stat().st_size // 1000} kB.")
    print("4. Check. The checker takes only that file, and the keys that its reader trusts.")
    accepted = check(honest) == 0

    claims = certificate["claim"]["principals"]
    culprit = next(name for name, claim in claims.items() if claim["finding"] == "culpable")
    claims[culprit] |= {"finding": "compliant", "breaches": []}
    write_certificate(tampered, certificate)
    print(f"\n5. Tamper. A copy is edited to say that {culprit} broke no duty.")
    rejected = check(tampered) == 1
    print(f"\nThe files are in {printable(str(folder))}.")
    return 0 if accepted and rejected else 1
