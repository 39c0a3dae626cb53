"""Which statements a recorder takes. The checker's own rules come first, so nothing taken is ever suspect."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from audita_cert.common.spelling import suggest
from audita_cert.common.values import is_text
from audita_cert.record.signing.protocol import POSITION, Refused, Row, Submission, Verified
from audita_check.encoding import SECOND, Json, canonical, members
from audita_check.errors import Rejected, quoted
from audita_check.record.entries import LABEL, MAX_ENTRY_CHARACTERS, Entry, commitment, read_statement
from audita_check.record.governance import Governance
from audita_check.record.order import (
    Cursor,
    Flaw,
    Messages,
    Step,
    citation_flaw,
    receipt_flaw,
    step,
)
from audita_check.registry.declarations import read_value

MAX_OPENING_CHARACTERS = 2**24
MAX_ANNOTATION_CHARACTERS = 2**20
RESYNC = "submit statements in the order of signing; after a refusal, call `resync()` and sign again"

_REMEDIES = {
    "R2": "a name has 1 to 200 characters and no control character, a list names nothing twice, and pins are text",
    "R3": "sign for this log, with the key that the operator enrolled most recently",
    "R4": "enrol each principal once, with a key of its own; if another operator's statement came first, sign again",
    "R5": "check the author's roles and enrolment; it accepts each revision once",
    "R9": "submit the fields with the statement that was signed for them",
    "Y1": "enrol a replayer with the role @replayer and its own key, and use it for nothing else",
    "T1": "generate a new key",
}


class Known(NamedTuple):
    """A message in the log."""

    author: str
    kind: str
    name: str | None


class History(Messages, Protocol):
    """What admission asks of the log so far."""

    def cursor(self, author: str) -> Cursor: ...
    def message(self, id: str) -> Known | None: ...
    def is_taken(self, name: str) -> bool: ...


def _refusal(fault: Rejected) -> Refused:
    help = _REMEDIES.get(fault.rule, "correct it and sign it again")
    return Refused(f"the statement is refused: {fault.reason} (rule {fault.rule})", help)


def read_submission(submission: Submission) -> Json:
    if not is_text(submission.statement):
        raise Refused("the statement is not Unicode text", "remove half surrogate pairs from it")
    try:
        return read_statement(submission.statement)
    except Rejected as fault:
        raise _refusal(fault) from None


def admit(
    statement: Json, entry: Entry, submission: Submission, governance: Governance, history: History, verified: Verified
) -> Row:
    """Return what to store if this entry may come next, or raise `Refused`. It applies a governance statement."""
    if len(text := str(entry)) > MAX_ENTRY_CHARACTERS:
        raise Refused(f"the entry is longer than {MAX_ENTRY_CHARACTERS} characters", "put long content in fields")
    is_message = statement["type"] == "message"
    if (submission.opening is not None) != is_message:
        raise Refused("a message comes with its fields, and no other statement has any", _REMEDIES["R9"])
    if submission.annotations and not is_message:
        raise Refused("only a message can be annotated", "attach the text to a message")
    try:
        if verified.get((entry.signature, entry.statement)) not in governance.signers(statement):
            governance.check_signature(statement, entry.statement, entry.signature)
        if "author" in statement:
            _check_common_slips(statement, entry, governance)
            governance.check_authored(statement, entry)
        if "kind" not in statement:
            governance.apply(statement, entry)
            return Row(text)
        _check_sequence(statement, history.cursor(statement["author"]))
        if statement["type"] == "receipt":
            _check_receipt(statement, history)
        if not is_message:
            return Row(text)
        _check_message(statement, history)
        opening = _checked_fields(statement, submission.opening, governance)
        return Row(text, opening, _checked_annotations(submission.annotations) if submission.annotations else None)
    except Rejected as fault:
        raise _refusal(fault) from None


def _check_common_slips(statement: Json, entry: Entry, governance: Governance) -> None:
    """Faults under R5 that have a remedy of their own."""
    author = statement["author"]
    if governance.revisions and statement["registry"] != governance.revisions[-1].id:
        help = "review the revision in force; if its owner agrees to it, call `accept` and sign again"
        raise Refused(f"{quoted(author)} signed under a registry revision that is superseded or unknown", help)
    if (ahead := int(statement["clock"]) - entry.time) > governance.grace:
        message = f"the clock of {quoted(author)} is {ahead / SECOND:g} s ahead of the recorder's"
        raise Refused(message, f"synchronise the clocks: this log allows {governance.grace / SECOND:g} s")
    for recipient in statement.get("to", ()):
        if recipient not in governance.principals:
            help = suggest(recipient, governance.principals, "principals")
            raise Refused(f"the recipient {quoted(recipient)} is not enrolled", help)


def _check_sequence(statement: Json, cursor: Cursor) -> None:
    if step(cursor, statement) is Step.FOLLOWS:
        return
    author = quoted(statement["author"])
    if statement["seq"] != cursor.seq:
        message = f"a break in the sequence of {author}: this is number {statement['seq']}, and {cursor.seq} is next"
        raise Refused(message, RESYNC)
    if statement["prev"] != cursor.prev:
        raise Refused(f"a break in the sequence of {author}: this does not follow its latest statement", RESYNC)
    raise Refused(f"the clock of {author} runs backwards", "never sign an earlier time than the last one")


def _unknown_message(id: str) -> Refused:
    return Refused(f"the log holds no message {id}", "act on a message only once the recorder has taken it")


def _check_receipt(statement: Json, history: History) -> None:
    author, id = statement["author"], statement["message"]
    if flaw := receipt_flaw(statement, history):
        if (message := history.message(id)) is None:
            raise _unknown_message(id)
        if flaw is Flaw.OWN_MESSAGE:
            help = "an author cites its own without a receipt"
            raise Refused(f"{quoted(author)} acknowledges its own message", help)
        raise Refused("the receipt names the wrong kind", f"the message is of kind {quoted(message.kind)}")
    if history.acknowledged(author, id):
        raise Refused(f"{quoted(author)} has already acknowledged this message", "sign one receipt for each message")


def _check_message(statement: Json, history: History) -> None:
    author, name = statement["author"], statement["name"]
    if name is not None and POSITION.fullmatch(name):
        raise Refused(f"the name {quoted(name)} would read as a position", "choose another name")
    if name is not None and history.is_taken(name):
        raise Refused(f"the log already holds a message named {quoted(name)}", "choose another name, or none")
    for id in statement["cites"]:
        if citation_flaw(author, id, history):
            if (cited := history.message(id)) is None:
                raise _unknown_message(id)
            message = f"{quoted(author)} cites {quoted(cited.name or id)}, which it has not acknowledged"
            raise Refused(message, "submit a receipt for it first")


def _checked_fields(statement: Json, opening: Json, governance: Governance) -> str:
    fields = governance.revisions[-1].registry.kinds[statement["kind"]].fields
    members(opening, fields, "R9", "the set of fields")
    for name, field in fields.items():
        if type(opening[name]) is not list or len(opening[name]) != 2:
            raise Refused(f"the field {quoted(name)} is not shown to the recorder", "submit its salt and value")
        if opening[name][1] is None and governance.imported is not None:
            continue  # D8. The source of an import may not have captured it.
        try:
            read_value(field.type, opening[name][1])
        except Rejected as fault:
            raise Refused(f"the field {quoted(name)} is ill-typed: {fault.reason}", f"send {field.type}") from None
    text = canonical(opening)
    if len(text) > MAX_OPENING_CHARACTERS or not is_text(text):
        message = f"the fields are not Unicode text of at most {MAX_OPENING_CHARACTERS} characters"
        raise Refused(message, "record a digest of bulky or binary content")
    if commitment(opening) != statement["fields"]:
        raise Refused("the fields are not those that the author signed", _REMEDIES["R9"])
    return text


def _checked_annotations(annotations: Json) -> str:
    labelled = isinstance(annotations, Mapping) and all(
        is_text(label) and LABEL.fullmatch(label) and is_text(text) for label, text in annotations.items()
    )
    if not labelled or len(text := canonical(dict(annotations))) > MAX_ANNOTATION_CHARACTERS:
        message = f"annotations are texts by label, with at most {MAX_ANNOTATION_CHARACTERS} characters in all"
        raise Refused(message, 'write them like {"reasoning": "..."}')
    return text
