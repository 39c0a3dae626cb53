"""Sorting the entries of a record into certified, suspect and missing, and checking the recorder's links."""

from collections.abc import Callable
from contextlib import suppress

from audita_cert.record.read.equivocation import author_proof
from audita_cert.record.storage.sealed_log import SealedLog, checked_opening, parse_entry, statement_of
from audita_cert.record.storage.tallies import Counting
from audita_cert.record.storage.waiting import left_out
from audita_cert.record.verify.links import Links
from audita_cert.record.verify.result import MAX_PROOFS, Verification
from audita_cert.record.verify.rules import StatementVerifier
from audita_check.encoding import Json
from audita_check.errors import Rejected, quoted
from audita_check.record.entries import OUTAGE, SEAL, TALLIES, Entry, read_entry, statement_id
from audita_check.record.merkle import leaf_hash
from audita_check.record.statements import Said
from audita_check.record.tally import Tally, read_tally
from audita_check.record.trust import Trust


class EntrySorter:
    """Goes through the entries once, in order."""

    def __init__(self, log: SealedLog, trust: Trust, verifier: StatementVerifier, report: Verification) -> None:
        self.log, self.trust, self.verifier, self.report = log, trust, verifier, report
        self.links = Links()
        self.rows_are_sealed = True

    def run(self, progress: Callable[[int, int], None]) -> None:
        log, report = self.log, self.report
        for start, end, leaf in log.tree.leaves():
            progress(start, log.size)
            if end - start > 1:
                self.lose(start, end, "the hashes that tie this part of the log to the checkpoint are lost or altered")
                continue
            row = log.store.entry(start)
            text = row if row is not None and leaf_hash(row.encode()) == leaf else log.text(start, leaf)
            self.rows_are_sealed &= row == text
            if row is not None and row != text:
                report.add("suspect", start, f"its row holds something else: {self.explain(row)}")
            if text is None:
                self.lose(start, end, "the whole entry is gone")
            elif (entry := parse_entry(text)) is None or entry.position != start:
                report.add("faults", start, "the recorder sealed something that is not an entry for this position")
                self.links.lose(start, end)
            else:
                for fault in self.links.take(entry):
                    report.add("faults", start, fault)
                self.sort(entry)
                report.time = entry.time
        report.imported = self.verifier.governance.imported
        if self.links.lost_governance is None:  # Otherwise whatever is unchecked may fill a gap.
            for gap in self.verifier.index.gaps(self.verifier.governance):
                report.add("gaps", gap.position, gap.reason, author=gap.author)
            report.findings["gaps"].sort(key=lambda finding: finding.position or 0)
        if self.rows_are_sealed:  # Otherwise they are no measure of the index, and are listed already.
            self.check_waits()
        for text in log.store.outside(log.size):
            if self.is_pending(text):
                report.counts["unsealed"] += 1
            else:
                report.add("suspect", None, f"outside the sealed log: {self.explain(text)}")

    def check_waits(self) -> None:
        """An audit takes this index's word for which old messages may still be on their way."""
        for wait in left_out(self.log.store, self.log.size):
            reason = f"the record's index hides that {quoted(wait.reader)} acknowledged this message late or never"
            self.report.add("faults", wait.message, f"{reason}: `audita merge` with any copy makes the index afresh")

    def lose(self, start: int, end: int, reason: str) -> None:
        self.rows_are_sealed = False
        self.report.add("missing", start, reason, end - start)
        self.links.lose(start, end)

    def sort(self, entry: Entry) -> None:
        report, position = self.report, entry.position
        if entry.is_mark:
            report.counts["certified"] += 1
            if entry.statement == OUTAGE:
                report.add_outage(position, entry.time)
            elif entry.chain == TALLIES and not self.adds_up(entry):
                report.add("faults", position, "the recorder's tally is not that of the entries before it")
            return
        if (lost := self.links.lost_governance) is not None:
            reason = f"governance entry {lost} is gone, so the keys in force here are not known"
            report.add("unchecked", position, reason)
            return
        try:
            statement = self.verifier.check(entry)
        except Rejected as fault:
            report.add("suspect", position, f"{_describe(entry)} is sealed, but {fault.reason} (rule {fault.rule})")
            return
        try:
            said = self.verifier.take(statement, entry)
        except Rejected as fault:
            report.add("faults", position, f"the operator signed it, and {fault.reason} (rule {fault.rule})")
            return
        if said:
            self.look_for_equivocation(statement["author"], said)
        if statement["type"] != "message" or self.check_fields(entry, statement):
            report.counts["certified"] += 1

    def adds_up(self, entry: Entry) -> bool:
        """R19. A false tally would let an auditor leave something out. The recorder is not blamed for what is lost."""
        log, index, first = self.log, self.verifier.index, 0 if entry.link is None else entry.link + 1
        try:
            if (stated := read_tally(entry)) == Tally(since=entry.position) or self.links.has_lost:
                return True
            tally = Tally() if entry.link is None else read_tally(log.entry(entry.link))
        except Rejected:
            return False
        entries = list(log.span(first, entry.position))
        if not all(each.is_mark or index.position(statement_id(each.statement)) for each in entries):
            return True  # What is suspect has been reported, and has no place in a count.
        counting = Counting(log, self.verifier.governance, lambda id: filter(None, [index.position(id)]))
        return counting.add(tally, entries) == stated

    def check_fields(self, entry: Entry, statement: Json) -> bool:
        store, position = self.log.store, entry.position
        if (opening := checked_opening(store, position, statement)) is not None:
            if not (hidden := [name for name, part in opening.items() if type(part) is not list]):
                return True
            what = f"lacks the value of {', '.join(map(quoted, hidden))}"
        elif store.opening(position) is not None:
            self.report.add("suspect", position, f"the stored fields of {_describe(entry)} are not the signed ones")
            what = "has lost the fields that were signed"
        else:
            what = "had its fields shredded" if store.is_shredded(position) else "has lost its fields, or had none"
        self.report.add("missing", position, f"{_describe(entry)} {what}")
        return False

    def look_for_equivocation(self, author: str, said: Said) -> None:
        earlier, position = self.verifier.index.twin(author, said), said.stamp.position
        if earlier is None or len(self.report.proofs) >= MAX_PROOFS:
            return
        if proof := author_proof(self.log, earlier, self.log, position, self.trust):
            reason = f"{quoted(author)} gave this statement the same number as entry {earlier}"
            self.report.add("faults", position, reason, author=author)
            self.report.proofs.append(proof)

    def is_pending(self, text: str) -> bool:
        """Whether a live recorder could have stored this as its next entry, to be sealed later.

        A mark is never pending: it is stored together with its checkpoint.
        """
        position = self.log.size + self.report.counts["unsealed"]
        entry = parse_entry(text)
        if (
            entry
            and entry.position == position
            and self.log.stored_leaf(position, position + 1) == leaf_hash(text.encode())
        ):
            with suppress(Rejected):
                self.verifier.take(self.verifier.check(entry), entry)
                return True
        return False

    def explain(self, text: str) -> str:
        """Why something that is stored is not a sealed entry in its place."""
        try:
            entry = read_entry(text)
        except Rejected:
            return f"{quoted(text, 40)} is not an entry"
        if self.log.is_sealed(text):
            return f"entry {entry.position}, copied or moved"
        statement, what = statement_of(entry), _describe(entry)
        if not statement:
            return f"{what} that the checkpoint does not seal"
        if (earlier := self.verifier.index.position(statement_id(entry.statement))) is not None:
            return f"{what}, which repeats entry {earlier}"
        try:
            self.verifier.governance.check_signature(statement, entry.statement, entry.signature)
        except Rejected as fault:
            return f"{what}, which is not sealed; {fault.reason}"
        return f"{what}, which is signed but not sealed in this form"


def _describe(entry: Entry) -> str:
    statement = statement_of(entry)
    if not statement:
        return {SEAL: "a seal", OUTAGE: "an outage"}.get(entry.statement, "a malformed statement")
    name = f" {quoted(statement['name'])}" if statement.get("name") else ""
    signer = quoted(statement["author"]) if "author" in statement else "the operator"
    noun = statement["type"] if "kind" in statement else f"{statement['type']} statement"
    return f"the {noun}{name} of {signer}"
