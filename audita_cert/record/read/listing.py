"""A record's entries, as a person or a script reads them."""

from collections.abc import Iterator, Mapping

from audita_cert.common.values import format_time
from audita_cert.record.read.record import Record
from audita_cert.record.signing.statements import CORRECTS
from audita_cert.record.storage.sealed_log import statement_of
from audita_check.encoding import Json, canonical
from audita_check.errors import printable, quoted
from audita_check.record.entries import Entry, statement_id

_COPIED = ("author", "kind", "name", "to", "inferred", "pins", "principal", "roles", "organisation", "key", "imported")
_COPIED_FROM_WORDS = ("journal", "seq", "attempts", "message", "sender", "cites", "saw", "holders", "closed")
_COPIED_FROM_REPLAYS = ("harm", "world", "plan")


def select_entries(
    record: Record, first: int, to: int | None, last: int | None, wanted: Mapping[str, str]
) -> Iterator[Json]:
    """Of the `last` entries from `first` to `to`, those with the `wanted` members. A lost one might have had them."""
    stop = record.size if to is None else min(record.size, to + 1)
    if last is not None:
        first = max(first, stop - last)
    for item in list_entries(record, min(first, stop), stop):
        if item["type"] == "lost" or all(item.get(key) == value for key, value in wanted.items()):
            yield item


def list_entries(record: Record, first: int, stop: int) -> Iterator[Json]:
    """One object for each entry in a range. A message that is referred to goes by its name, if no other has it."""
    log = record.sealed

    def reference(id: str) -> str:
        for entry in filter(None, map(log.entry, log.store.with_id(id))):
            if statement_id(entry.statement) == id:
                name = statement_of(entry).get("name")
                return name if name and log.store.with_name(name) == [entry.position] else f"#{entry.position}"
        return id

    for start, end, leaf in log.tree.leaves(first, stop):
        if (entry := log.entry(start, leaf) if end - start == 1 else None) is None:
            yield {"position": start, "type": "lost", "entries": end - start}
            continue
        item = entry_item(entry)
        if item["type"] == "receipt":
            item["message"] = reference(item["message"])
        elif item["type"] == "message":
            item |= {"cites": [reference(id) for id in item["cites"]], "fields": record.fields(start)}
            item["saw"] = [reference(id) for id in item.get("saw", ())]
            item["shredded"] = log.store.is_shredded(start)
            if annotations := record.annotations(start):
                item["unsigned_annotations"] = annotations
        yield item


def entry_item(entry: Entry) -> Json:
    """What the entry alone shows: no fields, and other messages by their ids."""
    statement = statement_of(entry)
    type = entry.chain.removeprefix("@") if entry.is_mark else statement.get("type", "malformed")
    item = {"position": entry.position, "time": format_time(entry.time), "type": type}
    item |= {key: statement[key] for key in (*_COPIED, *_COPIED_FROM_REPLAYS) if key in statement}
    if "author" in statement:
        item |= {key: statement[key] for key in _COPIED_FROM_WORDS if key in statement}
        times = (key for key in ("clock", "earliest") if statement.get(key) is not None)
        item |= {key: format_time(int(statement[key])) for key in times}
    if statement:
        item["id"] = statement_id(entry.statement)
    return item


def entry_line(item: Json) -> str:
    return f"{'#' + str(item['position']):>7}  {item.get('time', ''):24}  {_words(item)}{_remarks(item)}"


def _remarks(item: Json) -> str:
    attempts = ", ".join(map(str, item.get("attempts", ())))
    return f" (its number {item['seq']}; it could not send number {attempts})" if attempts else ""


def _words(item: Json) -> str:
    author, principal = (quoted(item.get(key, "")) for key in ("author", "principal"))
    match item["type"]:
        case "message":
            words = [author, "sends", printable(item["kind"]), *([quoted(item["name"])] if item["name"] else [])]
            if "fields" in item:
                fields = ", ".join(f"{printable(name)}: {_value(value)}" for name, value in item["fields"].items())
                words.append("(fields shredded)" if item["shredded"] and not fields else f"{{{fields}}}")
            for word, names in (("to", item["to"]), ("citing", item["cites"]), ("seeing", item.get("saw"))):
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
        case "handover":
            return f"{author} hands over to the key {item['key']}"
        case "heartbeat":
            said = "closes, with" if item["closed"] else "has said"
            return f"{author} {said} nothing more up to {item['clock']} (a heartbeat)"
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
        case "outage":
            return "OUTAGE: since the entry before, the recorder was not listening"
        case "lost":
            return "missing" if item["entries"] == 1 else f"missing, with the next {item['entries'] - 1}"
    return "a malformed statement"


def _value(value: Json) -> str:
    if type(value) is str:
        return quoted(value, 60)
    return "unknown" if value is None else printable(text if len(text := canonical(value)) <= 60 else f"{text[:60]}...")
