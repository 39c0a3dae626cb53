"""The checker's rules for sealed statements (R3 to R5, R10), applied to a whole log in one pass.

The checker holds an excerpt in memory. This keeps what it must remember of a log in a temporary file instead.
"""

from audita_cert.record.verify.words import WordIndex
from audita_check.encoding import Json
from audita_check.errors import Rejected
from audita_check.record.entries import GOVERNANCE, Entry, chain_of, read_statement, statement_id
from audita_check.record.governance import Governance
from audita_check.record.statements import Said, read_said
from audita_check.record.trust import Trust


class StatementVerifier:
    def __init__(self, origin: str, trust: Trust) -> None:
        self.governance, self.index = Governance(origin, trust), WordIndex()

    def close(self) -> None:
        self.index.close()

    def check(self, entry: Entry) -> Json:
        """Return the statement of an entry that may come next. Raise `Rejected` if it is suspect."""
        statement = read_statement(entry.statement)
        if (earlier := self.index.position(statement_id(entry.statement))) is not None:
            raise Rejected("R10", f"it repeats the statement in entry {earlier}")
        self.governance.check_signature(statement, entry.statement, entry.signature)
        if "author" in statement:
            self.governance.check_authored(statement, entry)
        return statement

    def take(self, statement: Json, entry: Entry) -> Said | None:
        """Remember a checked statement, and return it if it is a principal's. R4 may still reject it."""
        id, said = statement_id(entry.statement), None
        if "author" in statement:
            said = read_said(statement, id, entry, self.governance.own_signer(statement), None)
        if said is None or chain_of(statement) == GOVERNANCE:
            self.governance.apply(statement, entry)
        self.index.add(statement, id, entry.position, said)
        return said
