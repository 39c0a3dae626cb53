"""Which statements a recorder takes: every one that the checker would not call suspect, but for a flood of governance.

A slip, such as an unknown recipient, is refused only while its author is waiting to hear of it. The author then
insists, and the statement is recorded: a refusal would otherwise let an operator keep a response out of the log.
"""

import re
from typing import Protocol

from audita_cert.common.spelling import suggest
from audita_cert.common.values import is_signed_number
from audita_cert.record.signing.protocol import Cursor, Refused, Row, Submission, Verified
from audita_cert.record.signing.statements import REMEDIES, annotations_text, check_name, commit, opening_text, refusal
from audita_check.encoding import SECOND, Json, members, unb64
from audita_check.errors import Rejected, quoted
from audita_check.record.entries import GOVERNANCE, SALT_BYTES, Entry
from audita_check.record.governance import Governance
from audita_check.registry.declarations import read_value

_SALT = re.compile(r"[A-Za-z0-9+/]{21}[AQgw]==")
RESYNC = "submit statements in the order of signing; after a refusal, call `resync()` and sign again"
GOVERNANCE_PER_PARTY = 2**23
"""In characters: about 10,000 handovers."""


class History(Protocol):
    """What admission asks of the log so far."""

    def cursor(self, author: str) -> Cursor: ...
    def is_taken(self, author: str, name: str) -> bool: ...


def authenticate(statement: Json, entry: Entry, governance: Governance, signer: bytes | None) -> None:
    """R3 and R5. Raise `Refused` if the checker would call this entry suspect. `signer` is known to have signed it."""
    try:
        if signer not in governance.signers(statement):
            governance.check_signature(statement, entry.statement, entry.signature)
        if "author" not in statement:
            return
        if (ahead := int(statement["clock"]) - entry.time) > governance.grace:
            message = f"the clock of {quoted(statement['author'])} is {ahead / SECOND:g} s ahead of the recorder's"
            raise Refused(message, f"synchronise the clocks: this log allows {governance.grace / SECOND:g} s")
        governance.check_authored(statement, entry)
    except Rejected as fault:
        raise refusal(fault) from None


def admit(
    statement: Json, entry: Entry, submission: Submission, governance: Governance, history: History, verified: Verified
) -> Row:
    """Return what to store if this entry may come next, or raise `Refused`. It applies a governance statement."""
    known = submission.known
    authenticate(statement, entry, governance, known.key if known else verified.get((entry.signature, entry.statement)))
    row = private_parts(statement, entry, submission, governance)
    if entry.chain == GOVERNANCE:
        try:
            governance.apply(statement, entry)
        except Rejected as fault:
            raise refusal(fault) from None
    elif "kind" in statement:
        if not submission.insisted:
            _check_slips(statement, governance, history)
        if "format" not in statement:
            _check_sequence(statement, history.cursor(statement["author"]))
    return row


def ration_governance(statement: Json, used: int, governance: Governance) -> None:
    """Every certificate carries all of a log's acceptances and handovers (R8), so nobody may add them without end."""
    if used <= GOVERNANCE_PER_PARTY or (principal := governance.principals.get(statement.get("author"))) is None:
        return
    if statement["type"] == "handover" or (
        statement["type"] == "accept" and statement["registry"] in principal.accepted
    ):
        cause = f"{quoted(principal.name)} has filled its share of this log with acceptances and handovers"
        raise Refused(cause, "accept each revision once; for a new key, have the operator enrol a new name")


def private_parts(statement: Json, entry: Entry, submission: Submission, governance: Governance) -> Row:
    """The entry with its fields and annotations. A message may come with neither: a journal drops them."""
    if statement["type"] != "message" and (submission.opening is not None or submission.annotations):
        raise Refused("only a message has fields and annotations", "attach them to a message")
    opening = submission.known.opening if submission.known else None
    try:
        if opening is None and submission.opening is not None:
            opening = _checked_fields(statement, submission, governance)
    except Rejected as fault:
        raise refusal(fault) from None
    return Row(str(entry), opening, annotations_text(submission.annotations) if submission.annotations else None)


def _check_slips(statement: Json, governance: Governance, history: History) -> None:
    author = statement["author"]
    if statement["registry"] != governance.revisions[-1].id:
        help = "review the revision in force; if its owner agrees to it, call `accept` and sign again"
        raise Refused(f"{quoted(author)} signed under a registry revision that is superseded", help)
    for recipient in statement.get("to", ()):
        if recipient not in governance.principals:
            help = suggest(recipient, governance.principals, "principals")
            raise Refused(f"the recipient {quoted(recipient)} is not enrolled", help)
    if (name := statement.get("name")) is not None:
        check_name(name)
        if history.is_taken(author, name):
            cause = f"the log already holds a message named {quoted(name)} by {quoted(author)}"
            raise Refused(cause, "choose another name, or none")


def _check_sequence(statement: Json, cursor: Cursor) -> None:
    """For a replayer, and for a format-1 client, which takes a refusal as the sign to number its statement afresh."""
    author = quoted(statement["author"])
    if statement["seq"] != cursor.seq:
        message = f"a break in the sequence of {author}: this is number {statement['seq']}, and {cursor.seq} is next"
        raise Refused(message, RESYNC)
    if statement["prev"] != cursor.prev:
        raise Refused(f"a break in the sequence of {author}: this does not follow its latest statement", RESYNC)
    if int(statement["clock"]) < cursor.clock:
        raise Refused(f"the clock of {author} runs backwards", "never sign an earlier time than the last one")


def _checked_fields(statement: Json, submission: Submission, governance: Governance) -> str:
    opening: Json = submission.opening
    fields = governance.by_id[statement["registry"]].registry.kinds[statement["kind"]].fields
    if type(opening) is not dict or opening.keys() != fields.keys():
        members(opening, fields, "R9", "the set of fields")
    # A party knows its own fields. A custodian may have to say that it does not.
    by_custodian = governance.imported is not None or not governance.principals[statement["author"]].own_keys
    for name, field in fields.items():
        if type(opening[name]) is not list or len(opening[name]) != 2:
            raise Refused(f"the field {quoted(name)} is not shown to the recorder", "submit its salt and value")
        salt, value = opening[name]
        if type(salt) is not str or not _SALT.fullmatch(salt):
            unb64(salt, SALT_BYTES)
        if value is None and (by_custodian or submission.insisted):
            continue  # D8. A custodian's source may not have captured it.
        if field.type == "number" and is_signed_number(value):
            continue
        try:
            read_value(field.type, value)
        except Rejected as fault:
            raise Refused(f"the field {quoted(name)} is ill-typed: {fault.reason}", f"send {field.type}") from None
    text = opening_text(opening)
    if commit(opening) != statement["fields"]:
        raise Refused("the fields are not those that the author signed", REMEDIES["R9"])
    return text
