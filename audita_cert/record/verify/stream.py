"""Checking a log one entry after another, from any point in it, in constant memory.

It checks the recorder's links, heads and clock, each signature and right to sign, and the fields. Gaps and resent
statements show only in the whole log, so only `verify` finds those.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress

from audita_cert.record.signing.protocol import Row
from audita_cert.record.storage.base import Node
from audita_cert.record.storage.indexes import Indexed
from audita_cert.record.storage.sealed_log import authenticate, parse_entry
from audita_cert.record.storage.tree import Frontier
from audita_cert.record.storage.vault import ENCRYPTED
from audita_cert.record.verify.links import Links
from audita_cert.record.verify.result import MAX_LISTED, Finding
from audita_check.encoding import Json, parse
from audita_check.errors import Rejected
from audita_check.record.entries import Entry, commitment, statement_id
from audita_check.record.governance import Governance
from audita_check.record.merkle import leaf_hash
from audita_check.record.trust import Trust


class StreamVerifier:
    """Its faults are the recorder's only once `frontier` has come to the root of a checkpoint."""

    def __init__(self, origin: str, trust: Trust) -> None:
        self.frontier = Frontier()
        self.faults: list[Finding] = []
        self.counts: Counter[str] = Counter()
        """Of `faults`, and of messages whose fields are `absent`, `encrypted` or `altered`."""
        self._governance = Governance(origin, trust)
        self._links = Links()

    def resume(self, frontier: Frontier, heads: Mapping[str, int], last: Entry, governance: Iterable[Entry]) -> None:
        """Go on after the entry `last`."""
        self.frontier, self._links = frontier, Links(heads, last.time)
        for entry in governance:
            with suppress(Rejected):  # It was reported when it was new.
                authenticate(entry, self._governance)

    def take(self, row: Row) -> tuple[Row, Indexed, list[Node]]:
        """The next row, less any fields that its author did not sign, with its look-ups and its tree hashes."""
        position = self.frontier.size
        nodes = self.frontier.add(leaf_hash(row.entry.encode()))
        entry, statement = parse_entry(row.entry), None
        if entry is None or entry.position != position:
            self._fault(position, "the recorder sealed something that is not an entry for this position")
            return Row(row.entry), Indexed(Entry(position, 0, None, "", None, "", "", ""), None, ""), nodes
        for reason in self._links.take(entry):
            self._fault(position, reason)
        id = statement_id(entry.statement)
        if not entry.is_mark:
            try:
                statement = authenticate(entry, self._governance)
            except Rejected as fault:
                self._fault(position, f"the recorder sealed it, but {fault.reason} (rule {fault.rule})")
        kept = self._checked_fields(row, statement) if statement and "fields" in statement else Row(row.entry)
        return kept, Indexed(entry, statement, id), nodes

    def _fault(self, position: int, reason: str) -> None:
        self.counts["faults"] += 1
        if len(self.faults) < MAX_LISTED:
            self.faults.append(Finding(position, reason))

    def _checked_fields(self, row: Row, statement: Json) -> Row:
        if row.opening is None or row.opening.startswith(ENCRYPTED):
            self.counts["absent" if row.opening is None else "encrypted"] += 1
            return Row(row.entry, shredded=row.shredded)
        with suppress(Rejected):
            if commitment(opening := parse(row.opening)) == statement["fields"]:
                self.counts["absent"] += any(type(part) is not list for part in opening.values())
                return row._replace(shredded=False)
        self.counts["altered"] += 1
        return Row(row.entry)
