"""A tour of one simulated incident, from the record to the checker and the report."""

import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from audita_cert.attribution.certify import audit
from audita_cert.common.files import write_certificate, write_text
from audita_cert.replays.run import replay
from audita_cert.replays.simulate import simulate
from audita_cert.report.page import make_report
from audita_check import check
from audita_check.errors import InputError, Rejected
from audita_check.files import load_trust, read_file
from audita_check.output.text import verdict_lines

FAMILY, SEED = "redundancy", 1
FILES = {
    "record": "incident.record",
    "trust": "incident.record.trust",
    "certificate": "incident.cert.json",
    "tampered": "tampered.cert.json",
    "report": "incident.html",
}


class Tour(NamedTuple):
    folder: Path
    files: dict[str, Path]
    """Those of `FILES` that were written."""
    checks: dict[str, Any]
    """The checker's verdicts on the `certificate` and on the `tampered` copy."""

    @property
    def succeeded(self) -> bool:
        return bool(self.checks["certificate"]["valid"] and not self.checks["tampered"]["valid"])


def _folder(given: Path | None) -> Path:
    """A record is never overwritten, so a second run gets a folder of its own."""
    try:
        if given is None:
            return Path(tempfile.mkdtemp(prefix="audita-demo-"))
        given.mkdir(parents=True, exist_ok=True)
        if not any(given.glob("incident.*")) and not (given / FILES["tampered"]).exists():
            return given
        return Path(tempfile.mkdtemp(prefix="run-", dir=given))
    except OSError as error:
        raise InputError(f"cannot make the folder: {error.strerror}", "choose another with --out", str(given)) from None


def tour(out: Path | None, tell: Callable[..., None]) -> Tour:
    """Take each step, and `tell` the lines that describe it. Without `out`, the files go in a new folder."""
    folder = _folder(out)
    paths = {role: folder / name for role, name in FILES.items()}

    def checked(certificate: Path) -> Any:
        try:
            verdict = check(read_file(certificate), load_trust(paths["trust"]))
        except Rejected as fault:
            verdict = {"valid": False, "rule": fault.rule, "reason": fault.reason}
        command = shlex.join(["audita-check", str(certificate), "--trust", str(paths["trust"])])
        tell("", f"$ {command}", "", *verdict_lines(verdict), "")
        return verdict

    drawn, sent = simulate(FAMILY, paths["record"], seed=SEED, harm="collision")
    tell("1. Record. In a simulated warehouse, a robot hits a person after several planners send it too fast.")
    tell(f"   {len(drawn.roles)} parties signed {len(sent) + 1} messages, each with a key of its own.")
    outcomes = [report["outcome"] for report in replay(paths["record"])]
    confirmed = f"{outcomes.count('confirmed')} of {len(outcomes)} confirmed"
    tell(f"2. Replay. The world ran again without each cause: {confirmed}.")
    write_certificate(paths["certificate"], certificate := audit(paths["record"]))
    tell(f"3. Audit. The certificate is one file of {paths['certificate'].stat().st_size // 1000} kB.")
    tell("4. Check. The checker takes only that file, and the keys that its reader trusts.")
    checks = {"certificate": checked(paths["certificate"])}

    claims = certificate["claim"]["principals"]
    culprit = next(name for name, claim in claims.items() if claim["finding"] == "culpable")
    claims[culprit] |= {"finding": "compliant", "breaches": []}
    write_certificate(paths["tampered"], certificate)
    tell(f"5. Tamper. A copy is edited to say that {culprit} broke no duty.")
    checks["tampered"] = checked(paths["tampered"])

    if checks["certificate"]["valid"]:
        write_text(paths["report"], make_report(read_file(paths["certificate"]), load_trust(paths["trust"])).html)
        tell(f"6. Report. Open {paths['report']} in a browser, to read the verdict as a court would.", "")
    return Tour(folder, {role: path for role, path in paths.items() if path.exists()}, checks)
