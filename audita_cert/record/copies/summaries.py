"""The result of verifying or copying a record, as a person or a script reads it."""

from collections.abc import Iterator

from audita_cert.common.values import format_time
from audita_cert.record.copies.replica import Copied
from audita_cert.record.verify.result import PROBLEMS, Finding, Verification
from audita_check.encoding import Json
from audita_check.errors import printable, quoted

SHOWN_FINDINGS = 50


def verification_json(report: Verification) -> Json:
    listed = {name: [_finding_json(item) for item in findings] for name, findings in report.findings.items()}
    return {
        "intact": report.intact,
        "log": report.origin,
        "keys": "record" if report.own_keys else "trust file",
        "imported": report.imported,
        "size": report.size,
        "time": None if report.time is None else format_time(report.time),
        "cosigners": report.cosigners,
        "counts": {
            name: report.counts[name] for name in ("certified", "unsealed", "acknowledged", "outages", *PROBLEMS)
        },
        "outages": [
            {"position": position, "from": None if start is None else format_time(start), "to": format_time(end)}
            for position, start, end in report.outages
        ],
        **listed,
    }


def _finding_json(finding: Finding) -> Json:
    author = {} if finding.author is None else {"author": finding.author}
    return {"position": finding.position, "entries": finding.span, "reason": finding.reason, **author}


def verification_lines(report: Verification, *, held: bool) -> Iterator[str]:
    if report.imported is not None:
        source = quoted(report.imported.get("source", "a file"))
        yield f"This log was imported from {source}. Its custodian signed it, and its authors did not."
    when = "" if report.time is None else f", up to {format_time(report.time)} on the recorder's clock"
    state = "INTACT" if report.intact else "NOT INTACT"
    yield f"{state}: the log {quoted(report.origin)} seals {report.size or 'no'} entries{when}."
    certified, suspect, missing = (report.counts[name] for name in ("certified", "suspect", "missing"))
    word = "certified" if report.imported is None else "as imported"
    yield f"  {certified} {word}, {suspect} suspect, {missing} missing"
    if report.counts["unsealed"]:
        yield f"  {report.counts['unsealed']} more stored and not yet sealed"
    if report.counts["acknowledged"]:
        yield f"  {report.counts['acknowledged']} acknowledged entries are there as they were acknowledged"
    if report.cosigners:
        yield f"  cosigned by {', '.join(map(quoted, report.cosigners))}"
    for name, findings in report.findings.items():
        if findings:
            yield f"\n{name.capitalize()} ({PROBLEMS[name]}):"
            yield from (f"  {_place(finding)}{printable(finding.reason)}" for finding in findings[:SHOWN_FINDINGS])
            if (rest := report.counts[name] - sum(finding.span for finding in findings[:SHOWN_FINDINGS])) > 0:
                yield f"  and {rest} more; --json lists further ones"
    if report.outages:
        yield "\nOutages (the recorder was not listening, so statements may have been held up):"
    for position, start, end in report.outages[:SHOWN_FINDINGS]:
        yield f"  #{position}: {'' if start is None else f'from {format_time(start)} '}until {format_time(end)}"
    if (rest := report.counts["outages"] - SHOWN_FINDINGS) > 0:
        yield f"  and {rest} more; --json lists further ones"
    yield ""
    if report.counts["missing"]:
        yield "`audita merge` fills what is missing from another party's copy."
    if report.own_keys:
        yield "Checked only against the record's own keys, which whoever wrote the file chose. Give --trust FILE."
    if not held:
        yield "A tail that was cut off shows only against a later checkpoint. Give one with --checkpoint FILE."


_FIELDS = {
    "absent": "lack some or all of their fields",
    "encrypted": "have encrypted fields, which were not checked",
    "altered": "came with other fields than their authors signed",
}


def copied_json(result: Copied, first: int) -> Json:
    counts = {f"fields_{name}": result.counts[name] for name in _FIELDS} | {"faults": result.counts["faults"]}
    faults = [{"position": fault.position, "reason": fault.reason} for fault in result.faults]
    ends = {"first": first, "size": result.size}
    return {"intact": not result.faulty, **ends, "cosigners": result.cosigners, "counts": counts, "faults": faults}


def copied_lines(result: Copied) -> Iterator[str]:
    if result.cosigners:
        yield f"  cosigned by {', '.join(map(quoted, result.cosigners))}"
    yield from (f"  {result.counts[name]} message(s) {words}" for name, words in _FIELDS.items() if result.counts[name])
    yield from (f"  FAULT {_place(fault)}{printable(fault.reason)}" for fault in result.faults[:SHOWN_FINDINGS])
    if (rest := result.counts["faults"] - SHOWN_FINDINGS) > 0:
        yield f"  and {rest} more faults; --json lists further ones"


def _place(finding: Finding) -> str:
    if finding.position is None:
        return ""
    return f"#{finding.position}" + (f" to #{finding.position + finding.span - 1}: " if finding.span > 1 else ": ")
