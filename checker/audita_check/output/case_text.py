"""What came with a certificate in its case, as JSON and in words. None of it changes the verdict."""

from collections.abc import Iterator

from audita_check.case import DECLARATION, REPORT, SUMS, TIME_STAMP, CheckedCase, enclosed_trust
from audita_check.certificates.check import Verified
from audita_check.encoding import Json, b64
from audita_check.errors import quoted
from audita_check.output.clock import vouched
from audita_check.output.keys import fingerprint, trust_fingerprint
from audita_check.output.wording import MOST, span_in_words
from audita_check.record.evidence import Evidence
from audita_check.record.trust import Checkpoint, Trust

STATEMENT = 2000
"""The characters of a declaration that are shown."""
VERIFY = f"openssl ts -verify -data {SUMS} -in {TIME_STAMP} -CAfile AUTHORITY.pem"


def case_json(case: CheckedCase, verified: Verified, trust: Trust | None) -> Json:
    declared, copy, evidence = case.declaration, enclosed_trust(case.files), verified.evidence
    return {
        "declaration": declared
        and {
            "name": declared.name,
            "statement": declared.statement,
            "key": b64(declared.key.public),
            "fingerprint": fingerprint(declared.key.public),
        },
        "checkpoints": [_checkpoint(each, verified, evidence) for each in case.checkpoints] if evidence else [],
        "time_stamp": "unverified" if TIME_STAMP in case.files else None,
        "same_keys": trust_fingerprint(copy) == trust_fingerprint(trust) if copy and trust else None,
    }


def _checkpoint(checkpoint: Checkpoint, verified: Verified, evidence: Evidence) -> Json:
    analysis, seals_duties = verified.analysis, False
    harm = analysis.window.end if analysis and analysis.window else None
    if analysis and harm is not None and "standard" not in verified.certificate:
        revisions = (each.sealed.position for each in evidence.governance.revisions)
        seals_duties = max(at for at in revisions if at < analysis.report.position) < checkpoint.size
    cosigned = vouched(checkpoint, harm or 0)
    return {
        "size": checkpoint.size,
        "later": checkpoint.size > evidence.checkpoint.size,
        "earlier": checkpoint.size < evidence.checkpoint.size,
        "cosigned": cosigned and [cosigned["witness"], cosigned["time"]],
        "duties_before_harm": -cosigned["gap"] if seals_duties and cosigned and cosigned["gap"] < 0 else None,
    }


def case_lines(case: Json, of_the_copy: str = "") -> Iterator[str]:
    if declared := case["declaration"]:
        statement = " ".join(declared["statement"].split())
        yield f"Declared by {quoted(declared['name'], 200)}: {quoted(statement, STATEMENT)}"
        yield (
            f"That is in {DECLARATION}, signed by the key with the fingerprint {declared['fingerprint']}. "
            "The name and the statement are the signer's own word: ask the auditor whether that key is theirs."
        )
    else:
        yield "Nobody has signed a declaration for this case."
    yield from map(_checkpoint_line, case["checkpoints"][:MOST])
    if case["time_stamp"]:
        yield (
            f"The file {TIME_STAMP} is offered as a time stamp. It is NOT VERIFIED here, and anyone could have made "
            f"it. It shows nothing until an expert has unpacked the case, and run: {VERIFY}"
        )
    if case["same_keys"] is False:
        yield "The copy of a trust file in the case DIFFERS from yours. Only yours was used."
    yield f"The {REPORT} in the case is a copy, and was not relied on.{of_the_copy}"


def _checkpoint_line(each: Json) -> str:
    which = "A later checkpoint" if each["later"] else "An earlier checkpoint"
    line = f"{which}, of {each['size']} entries, is proved to be of one history with the certificate's."
    if not each["later"] and not each["earlier"]:
        line = f"A checkpoint of the same {each['size']} entries as the certificate's shows nothing later."
    if not each["cosigned"]:
        return f"{line} No trusted witness cosigned it."
    line += f" The witness {quoted(each['cosigned'][0])} cosigned it at {each['cosigned'][1]}."
    if ahead := each["duties_before_harm"]:
        line += f" So, on that witness's word, the duties were sealed {span_in_words(ahead)} or more before the harm."
    return line
