"""Squaring a journal with what the log holds, when an agent starts."""

import logging
from contextlib import suppress
from pathlib import Path

from audita_cert.common.durable import sync_name, sync_path
from audita_cert.record.signing.journal import file_name
from audita_cert.record.signing.keys import PrivateKey, file_of
from audita_cert.record.signing.ledger import State, Terms
from audita_cert.record.signing.pen import Pen
from audita_cert.record.signing.protocol import Log, Standing
from audita_check.encoding import b64
from audita_check.errors import InputError, quoted

ANOTHER_KEY = (
    "this key is not of the word of %s, which another key holds and could use to sign a breach in its name: "
    "have that key sign with `audita hand-over`, or be enrolled afresh under a new name"
)

log = logging.getLogger("audita")


def default_journal(of: Log, name: str) -> Path:
    folder = of.journal_folder()
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        help = "give `journal=` a file on a disk that lasts"
        raise InputError(f"cannot make a folder for the journal: {error.strerror}", help, str(folder)) from None
    return folder / f"{file_name(name)}.journal"


def _note_use(key: PrivateKey, enrolment: str) -> bool:
    """Note beside a key's file that it signs under this enrolment, and say whether that was noted before.

    Once a journal is lost, the only other word on that is the recorder's, which may have kept all of it from the log.
    """
    if (file := file_of(key)) is None:
        return False
    uses = file.with_name(f"{file.name}.used")
    with suppress(OSError):
        if enrolment.encode() in uses.read_bytes().split():
            return True
    with suppress(OSError):  # Keys are often mounted read-only.
        with uses.open("a", encoding="utf-8") as noted:
            noted.write(f"\n{enrolment}")
        sync_path(uses)
        sync_name(uses)
    return False


def resume(pen: Pen, origin: str, name: str, standing: Standing, *, replace: bool) -> None:
    """`replace` allows for a journal from another log of the same name and keys, which was thrown away."""
    if standing.enrolment is None:
        raise InputError(f"{quoted(name)} is not enrolled", "have the operator enrol it first")
    journal = pen.journal
    terms = Terms(origin, name, standing.enrolment, list(standing.roles), pen.key.public in standing.custodians)
    with journal.locked() as ledger:
        known = ledger.terms
        replaced = known is not None and known[:3] != terms[:3]
        if known and replaced:
            if not replace:
                cause = f"this is the journal of {quoted(known.author)} in another log or enrolment"
                raise InputError(cause, "give each party a journal of its own for each log", journal.where)
            journal.write({"event": "other log"})
        if terms != known:
            journal.write({"event": "terms", "terms": terms._asdict()})

        is_own = pen.key.public in standing.own_keys or ledger.pending_handover(b64(pen.key.public))
        if standing.own_keys and not is_own:
            log.warning(ANOTHER_KEY, quoted(name))

        position = ledger.position
        used = not terms.custodial and _note_use(pen.key, standing.enrolment)
        if position.label is None:
            # A recorder could pretend to be a new log, to have the party forget what it signed.
            signed_before = used or standing.unused > 0 or standing.accepted is not None or replaced
            pen.begin(standing.unused if signed_before else None, standing.accepted)
        elif standing.unused > position.seq:  # The journal is an old copy, or the party has used another since.
            revisions = [each for each in (standing.accepted, ledger.revision) if each]
            pen.begin(standing.unused, max(revisions, key=lambda each: each.sealed.position, default=None))
        else:
            # Their caller appended these itself, by a way that the journal did not hear of. They are no attempts.
            for id, pending in list(ledger.pending.items()):
                if pending.state is State.HELD and pending.seq < standing.unused:
                    journal.write({"event": "state", "id": id, "state": State.FREE.value})
            if journal.may_be_a_copy():  # The recorder may be keeping back what was signed after the copy was made.
                pen.break_off()
        journal.claim()
