"""One signature check for each unbroken run of an author's statements (spec/record.md, R3).

A statement holds the id of the one before it, so whoever signs it has signed for that one too:

    seq 4  motion                       id X     vouched for by seq 5
    seq 5  receipt of a drive   prev X  id Y     vouched for by seq 6
    seq 6  motion               prev Y           its signature is verified
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from audita_check.encoding import Json
from audita_check.errors import Rejected
from audita_check.record.entries import GOVERNANCE, Entry, read_statement, statement_id
from audita_check.record.governance import Governance


class Signed(NamedTuple):
    """A statement that meets R2 and R3."""

    statement: Json
    id: str


def signed_entries(entries: Iterable[Entry], governance: Governance) -> Iterator[tuple[Entry, Signed | None]]:
    """Each entry in log order, with its statement if that is known to be signed. Any other is still to be checked.

    The caller applies each governance entry before it asks for the next entry. No run reaches across one, so all of a
    run is under one key.
    """
    for governs, group in groupby(entries, key=lambda entry: entry.chain == GOVERNANCE):
        stretch = list(group)
        signed = {} if governs else _signed(stretch, governance)
        for entry in stretch:
            yield entry, signed.pop(entry.position, None)


def _signed(stretch: Sequence[Entry], governance: Governance) -> dict[int, Signed]:
    """By position. It goes from the last entry to the first, so that only what is signed can vouch."""
    found: dict[int, Signed] = {}
    vouched: set[tuple[str, str, str, int, str | None]] = set()
    """The log, author, journal, number and id of each statement that a signed one follows."""
    for entry in reversed(stretch):
        try:
            statement, id = read_statement(entry.statement), statement_id(entry.statement)
            if "journal" in statement and statement["type"] in ("message", "receipt"):
                log, author, journal, seq = (
                    statement["log"],
                    statement["author"],
                    statement["journal"],
                    statement["seq"],
                )
                if (log, author, journal, seq, id) not in vouched:
                    governance.check_signature(statement, entry.statement, entry.signature)
                vouched.add((log, author, journal, seq - 1, statement["prev"]))
            else:  # A format-1 client took its `prev` from the recorder, so it vouches for nothing.
                governance.check_signature(statement, entry.statement, entry.signature)
        except Rejected:
            continue
        found[entry.position] = Signed(statement, id)
    return found
