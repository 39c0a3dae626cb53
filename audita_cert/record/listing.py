"""A record's entries, and the result of verifying it, as a person or a script reads them."""

from collections.abc import Iterator

from audita_cert.record.clients import CORRECTS
from audita_cert.record.findings import PROBLEMS, Finding, Verification
from audita_cert.record.reading import Record
from audita_cert.record.replica import Copied
from audita_cert.record.sealed import statement_of
from audita_cert.record.values import format_time
from audita_check.entries import SEAL, statement_id
from audita_check.errors import printable, quoted
from audita_check.wire import Json, canonical

SHOWN_FINDINGS = 50
_COPIED = ("author", "kind", "name", "to", "inferred", "pins", "principal", "roles", "key", "imported")
_COPIED_FROM_REPLAYS = ("harm", "world", "plan")


def list_entries(record: Record, first: int, stop: int) -> Iterator[Json]:
    """One object for each entry in a range. A message that another refers to is given by its name or position."""
    log = record.sealed

    def reference(id: str) -> str:
        for entry in filter(None, map(log.entry, log.store.with_id(id))):
            if statement_id(entry.statement) == id:
                return str(statement_of(entry).get("name") or f"#{entry.position}")
        return id

    for start, end, leaf in log.tree.leaves(first, stop):
        if (entry := log.entry(start, leaf) if end - start == 1 else None) is None:
            yield {"position": start, "type": "lost", "entries": end - start}
            continue
        statement = statement_of(entry)
        type = statement.get("type", "seal" if entry.statement == SEAL else "malformed")
        item = {"position": start, "time": format_time(entry.time), "type": type}
        item |= {key: statement[key] for key in (*_COPIED, *_COPIED_FROM_REPLAYS) if key in statement}
        if statement:
            item["id"] = statement_id(entry.statement)
        if type == "receipt":
            item["message"] = reference(statement["message"])
        elif type == "message":
            item |= {"cites": [reference(id) for id in statement["cites"]], "fields": record.fields(start)}
            item["shredded"] = log.store.is_shredded(start)
            if annotations := record.annotations(start):
                item["unsigned_annotations"] = annotations
        yield item


def entry_line(item: Json) -> str:
    return f"{'#' + str(item['position']):>7}  {item.get('time', ''):24}  {_words(item)}"


def _words(item: Json) -> str:
    author, principal = (quoted(item.get(key, "")) for key in ("author", "principal"))
    match item["type"]:
        case "message":
            fields = ", ".join(f"{printable(name)}: {_value(value)}" for name, value in item["fields"].items())
            words = [author, "sends", printable(item["kind"]), *([quoted(item["name"])] if item["name"] else [])]
            words.append("(fields shredded)" if item["shredded"] and not fields else f"{{{fields}}}")
            for word, names in (("to", item["to"]), ("citing", item["cites"])):
                words += [word, ", ".join(map(quoted, names))] if names else []
            words += ["(inferred)"] if item["inferred"] and item["cites"] else []
            words += ["(a correction)"] if CORRECTS in item["pins"] else []
            for label, text in item.get("unsigned_annotations", {}).items():
                words.append(f"[unsigned annotation {quoted(label)}, not evidence: {quoted(text, 60)}]")
            return " ".join(words)
        case "receipt":
            return f"{author} acknowledges {quoted(item['message'])}"
        case "accept":
            return f"{author} accepts the registry"
        case "plan":
            return f"{author} plans a replay of a cause of {quoted(item['harm'])} in the world {quoted(item['world'])}"
        case "result":
            return f"{author} gives the result of the plan {item['plan']}"
        case "genesis":
            imported = item["imported"]
            return "the log starts" + (
                "" if imported is None else f", imported from {quoted(imported.get('source', ''))}"
            )
        case "registry":
            return f"the operator seals the registry revision {item['id']}"
        case "enrol":
            custody = ", and signs in its name" if item["key"] is None else ""
            return f"the operator enrols {principal} as {printable(', '.join(item['roles']) or 'no role')}{custody}"
        case "rotate":
            return f"the operator gives {principal} the key {item['key']}"
        case "revoke":
            return f"the operator revokes the key of {principal}"
        case "seal":
            return "the recorder seals the log"
        case "lost":
            return "missing" if item["entries"] == 1 else f"missing, with the next {item['entries'] - 1}"
    return "a malformed statement"


def _value(value: Json) -> str:
    if type(value) is str:
        return quoted(value, 60)
    return "unknown" if value is None else printable(text if len(text := canonical(value)) <= 60 else f"{text[:60]}...")


def verification_json(report: Verification) -> Json:
    listed = {
        name: [{"position": item.position, "entries": item.span, "reason": item.reason} for item in findings]
        for name, findings in report.findings.items()
    }
    return {
        "intact": report.intact,
        "log": report.origin,
        "keys": "record" if report.own_keys else "trust file",
        "imported": report.imported,
        "size": report.size,
        "time": None if report.time is None else format_time(report.time),
        "cosigners": report.cosigners,
        "counts": {name: report.counts[name] for name in ("certified", "unsealed", "acknowledged", *PROBLEMS)},
        **listed,
    }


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
