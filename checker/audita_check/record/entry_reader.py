"""Which sealed entries are certified statements, and which are suspect (spec/record.md, R6 to R10 and R13)."""

from contextlib import suppress
from typing import Any

from audita_check.encoding import Json, digest
from audita_check.errors import Rejected
from audita_check.record.entries import (
    GOVERNANCE,
    OUTAGE,
    REPLAYS,
    Entry,
    commitment,
    read_entry,
    read_statement,
    statement_id,
)
from audita_check.record.evidence import UNRECORDED, Evidence, Sealed, Suspect
from audita_check.record.governance import Revision
from audita_check.record.runs import Signed
from audita_check.record.statements import Message, Said, read_said, unseen_message
from audita_check.registry.declarations import read_value
from audita_check.registry.expressions import Field


class EntryReader:
    """Takes entries in log order, and sorts them into certified and suspect."""

    def __init__(self, evidence: Evidence, openings: dict[str, Json]) -> None:
        self.evidence, self.governance, self.openings = evidence, evidence.governance, openings
        self.time = 0
        self.in_force: int | None = None
        self.ids: set[str] = set()

    def read(self, entry: Entry, signed: Signed | None = None) -> None:
        if entry.governance != self.in_force:
            raise Rejected("R8", f"entry {entry.position} names a governance entry that the evidence does not show")
        if entry.time < self.time:
            raise Rejected("R8", f"the recorder's clock runs backwards at entry {entry.position}")
        self.time = self.evidence.times[entry.position] = entry.time
        if entry.chain == GOVERNANCE:
            self.in_force = entry.position
        if entry.is_mark:
            if entry.statement == OUTAGE:
                self.evidence.outages.append(entry.position)
            return
        said = None
        try:
            statement, id = self.unseen(entry, signed)
            if signed is None:
                self.governance.check_signature(statement, entry.statement, entry.signature)
            if "author" in statement:
                said = self.note(statement, id, entry)
                self.governance.check_authored(statement, entry)
        except Rejected as fault:
            # R10. A bad entry is the recorder's doing. It must not stop an audit, or enter one.
            self.evidence.suspects.append(Suspect(entry.position, digest(str(entry)), fault.reason))
            if said:
                said.void = True
            return
        self.ids.add(id)
        if said is None or entry.chain == GOVERNANCE:
            self.governance.apply(statement, entry)
        elif entry.chain == REPLAYS:
            self.evidence.replays.append(Sealed(id, statement, entry))
        elif said.type == "message":
            self.take_message(statement, said)
        elif said.type == "receipt":
            self.take_receipt(statement)

    def unseen(self, entry: Entry, signed: Signed | None = None) -> tuple[Json, str]:
        statement, id = signed or (read_statement(entry.statement), statement_id(entry.statement))
        if id in self.ids:
            raise Rejected("R10", "it repeats a statement that is sealed elsewhere in the log")
        return statement, id

    def note(self, statement: Json, id: str, entry: Entry) -> Said:
        """R6. The order of recording is the network's doing, so a statement is taken wherever it stands."""
        key = self.governance.own_signer(statement)
        said = read_said(statement, id, entry, key, self.governance.by_id.get(statement.get("registry")))
        self.evidence.said.setdefault(statement["author"], []).append(said)
        return said

    def take_message(self, statement: Json, said: Said) -> None:
        position, revision = said.stamp.position, self.governance.by_id[statement["registry"]]
        self.evidence.unrecorded.pop(said.id, None)
        self.evidence.messages[said.id] = Message(
            said.id,
            statement["name"] or f"#{position}",
            position,
            said.stamp.times,
            statement["author"],
            statement["kind"],
            tuple(statement["to"]),
            tuple(statement["cites"]),
            self.open_fields(statement, position, revision),
            revision,
            statement["inferred"],
            said.earliest,
            saw=tuple(statement.get("saw", ())),
            pins=statement["pins"],
        )

    def take_receipt(self, statement: Json) -> None:
        id, revision = statement["message"], self.governance.by_id[statement["registry"]]
        if id not in self.evidence.messages and id not in self.evidence.unrecorded:
            sender = statement.get("sender") if statement.get("sender") in self.governance.principals else None
            self.evidence.unrecorded[id] = unseen_message(id, UNRECORDED, statement["kind"], sender, revision)

    def open_fields(self, statement: Json, position: int, revision: Revision) -> dict[Field, Any]:
        opening = self.openings.get(str(position))
        if opening is None:
            return {}
        if commitment(opening) != statement["fields"]:
            raise Rejected("R9", f"the fields shown for entry {position} are not those that its author signed")
        fields = {}
        for name, declared in revision.registry.kinds[statement["kind"]].fields.items():
            if type(opening.get(name)) is list:
                with suppress(Rejected):  # D8. An author that signs an ill-typed value leaves it unknown.
                    fields[declared] = read_value(declared.type, opening[name][1])
        return fields

    def explain_offered(self, item: str, entries: dict[int, Entry | None]) -> str:
        """R13. Nothing that is only offered enters a verdict, whatever it says."""
        try:
            entry = read_entry(item)
            sealed = entries.get(entry.position) == entry
            if not sealed and self.unseen(entry)[0]["log"] != self.governance.origin:
                return "it was signed for another log"
        except Rejected as fault:
            return fault.reason
        if sealed:
            raise Rejected("R13", f"entry {entry.position} is sealed, and is also offered as suspect")
        if entries.get(entry.position):
            return f"the log holds another entry at position {entry.position}"
        return "nothing shows that it is in the log"
