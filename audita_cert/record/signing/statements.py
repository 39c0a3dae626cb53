"""Signing one statement, and the checks that an author and a recorder both make of it."""

import hashlib
from collections.abc import Iterable, Mapping

import msgspec

from audita_cert.common.values import is_text
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.protocol import POSITION, Known, Own, Refused, Submission
from audita_check.encoding import Json, b64, canonical
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.entries import LABEL, MAX_ENTRY_CHARACTERS, read_statement, signed_bytes

Names = str | Iterable[str]
CORRECTS = "@corrects"
"""The pin that names the message which this one corrects."""
MAX_STATEMENT_CHARACTERS = MAX_ENTRY_CHARACTERS - 1024
"""This leaves room for the recorder's part of the entry."""
MAX_OPENING_CHARACTERS = 2**24
MAX_ANNOTATION_CHARACTERS = 2**20

REMEDIES = {
    "R2": "a name has 1 to 200 characters and no control character, a list names nothing twice, and pins are text",
    "R3": "sign for this log, with the key that the operator enrolled most recently",
    "R4": "enrol each principal once, with a key of its own; if another operator's statement came first, sign again",
    "R5": "check the author's roles and enrolment, and the revision that it accepted",
    "R9": "submit the fields with the statement that was signed for them",
    "Y1": "enrol a replayer with the role @replayer and its own key, and use it for nothing else",
    "T1": "generate a new key",
}


_encode = msgspec.json.Encoder(order="sorted").encode


def _spelled(value: Json) -> bytes:
    try:
        if (data := _encode(value)).isascii():  # Beyond ASCII, the two could put keys in another order.
            return data
    except (TypeError, UnicodeError):  # A subclass of `str`, or half of a surrogate pair.
        pass
    return canonical(value).encode(errors="surrogatepass")


def spelled(value: Json) -> str:
    """`canonical` in a fifth of the time, for a value that holds only JSON's own types and no float."""
    return _spelled(value).decode(errors="surrogatepass")


def digest_of(value: Json) -> str:
    return b64(hashlib.sha256(_spelled(value)).digest())


def commit(opening: Json) -> str:
    """R9. The `commitment` to an opening that is known to show each field with a proper salt."""
    return digest_of({name: digest_of([salt, name, value]) for name, (salt, value) in opening.items()})


def _text(statement: str) -> str:
    if not is_text(statement):
        raise InputError("the statement holds half of a surrogate pair", "use whole Unicode characters in names")
    return statement


def sign(statement: Json, key: PrivateKey, opening: Json | None = None) -> Submission:
    text = _text(canonical(statement))
    return Submission(text, b64(key.sign(signed_bytes(text))), opening)


def sign_own(
    statement: Json,
    key: PrivateKey,
    opening: Json | None = None,
    annotations: Mapping[str, str] | None = None,
    *,
    typed: bool,
) -> Submission:
    """The same, where the caller has made sure of R2, and changes no part of the statement afterwards.

    Unless the opening is known to be `typed` as its kind declares, and to be the one committed to, the recorder checks.
    """
    signed = signed_bytes(text := _text(spelled(statement)))
    own = Own(text, b64(key.sign(signed)), opening, annotations)
    fields = spelled(opening) if typed and opening is not None else None
    if len(text) <= MAX_STATEMENT_CHARACTERS and (fields is None or _fits(fields)):  # Or the recorder says why not.
        own.known = Known(statement, b64(hashlib.sha256(signed).digest()), key.public, fields)
    return own


def distinct(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def refusal(fault: Rejected) -> Refused:
    help = REMEDIES.get(fault.rule, "correct it and sign it again")
    return Refused(f"the statement is refused: {fault.reason} (rule {fault.rule})", help)


def well_formed(text: str) -> Json:
    """The statement, if an entry can hold it."""
    if not is_text(text):
        raise Refused("the statement is not Unicode text", "remove half surrogate pairs from it")
    if len(text) > MAX_STATEMENT_CHARACTERS:
        raise Refused(f"the entry is longer than {MAX_STATEMENT_CHARACTERS} characters", "put long content in fields")
    try:
        return read_statement(text)
    except Rejected as fault:
        raise refusal(fault) from None


def check_name(name: object) -> None:
    if isinstance(name, str) and POSITION.fullmatch(name):
        raise Refused(f"the name {quoted(name)} would read as a position", "choose another name")


def _fits(opening: str) -> bool:
    return len(opening) <= MAX_OPENING_CHARACTERS and is_text(opening)


def opening_text(opening: Json) -> str:
    if not _fits(text := spelled(opening)):
        message = f"the fields are not Unicode text of at most {MAX_OPENING_CHARACTERS} characters"
        raise Refused(message, "record a digest of bulky or binary content")
    return text


def annotations_text(annotations: Json) -> str:
    labelled = isinstance(annotations, Mapping) and all(
        is_text(label) and LABEL.fullmatch(label) and is_text(text) for label, text in annotations.items()
    )
    if not labelled or len(text := canonical(dict(annotations))) > MAX_ANNOTATION_CHARACTERS:
        message = f"annotations are texts by label, with at most {MAX_ANNOTATION_CHARACTERS} characters in all"
        raise Refused(message, 'write them like {"reasoning": "..."}')
    return text
