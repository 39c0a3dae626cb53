"""Numbering and linking a party's statements (spec/record.md). Nothing here waits for the recorder."""

import secrets
from collections.abc import Mapping

from audita_cert.record.signing.clock import SlewingClock, Stopwatch
from audita_cert.record.signing.journal import Journal
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.ledger import Ledger, State, Terms, revision_event, signed_line
from audita_cert.record.signing.protocol import DEFAULT_GRACE, END_OF_CLOCKS, Clock, Submission
from audita_cert.record.signing.statements import sign_own, well_formed
from audita_check.encoding import Json, b64, canonical
from audita_check.errors import InputError, quoted
from audita_check.record.entries import HOLE
from audita_check.record.governance import Revision


class Pen:
    def __init__(self, journal: Journal, key: PrivateKey, clock: Clock | None) -> None:
        self.journal, self.key = journal, key
        self.clock: Clock = clock or SlewingClock()
        self.waits = Stopwatch(lambda: self.clock())
        self.unseen: list[str] = []
        """For a custodian: the kinds that never pass it. Each statement says that they have a hole up to then."""

    def begin(
        self, skipped: int | None, accepted: Revision | None, holders: dict[str, list[str]] | None = None
    ) -> None:
        """Start under a new label. A party that may have signed what this journal lacks skips a number to say so."""
        event: dict[str, Json] = {"event": "begin", "label": b64(secrets.token_bytes(9)), "seq": 0, "latest": {}}
        if skipped is not None:
            event |= {"seq": skipped + 1, "latest": {HOLE: [skipped, str(self.clock())]}}
        self.journal.write(event | {"revision": accepted and revision_event(accepted), "holders": holders})

    def break_off(self) -> None:
        """Go on after a hole, since the journal may lack something that was signed."""
        with self.journal.locked() as ledger:
            self.begin(ledger.position.seq, ledger.revision, ledger.position.holders)

    def draft(self, type: str, members: Json) -> Json:
        """The next statement, which is not yet signed and takes no number. Keep the journal locked until it is."""
        with self.journal.locked() as ledger:
            terms, position = terms_of(ledger), ledger.position
            if b64(self.key.public) in position.retired:
                raise InputError(f"{quoted(terms.author)} has handed this key over", "sign with the key that it named")
            if ledger.damaged or position.label is None:
                self.break_off()
                position = ledger.position
            now = self._now(position.clock)
            header = {"type": type, "format": 2, "log": terms.origin, "author": terms.author, "clock": str(now)}
            links = {"journal": position.label, "seq": position.seq, "prev": position.prev, "latest": position.latest}
            if self.unseen:  # R15. A heartbeat takes no number, so what comes after one must skip a further number.
                skipped = position.seq + (type != "heartbeat")
                holes = {kind: [skipped, str(now)] for kind in self.unseen}
                links |= {"seq": skipped + 1, "latest": position.latest | holes}
            times = {"waited": str(position.waited), "earliest": None}
            return header | links | times | {"attempts": sorted(seq for seq, _ in position.attempts)} | members

    def _now(self, last: int) -> int:
        """Another process on this journal, or an earlier run, may have been a little ahead of the default clock."""
        if type(now := self.clock()) is not int or not 0 <= now < END_OF_CLOCKS:
            raise InputError("the agent's clock gives no usable time", "return whole nanoseconds since 1970")
        return last if isinstance(self.clock, SlewingClock) and 0 < last - now < DEFAULT_GRACE // 2 else now

    def sign(
        self, draft: Json, opening: Json = None, annotations: Mapping[str, str] | None = None, *, typed: bool = False
    ) -> Submission:
        """Any member that an agent's caller chose must be as `well_formed` returned it."""
        waited = int(draft["waited"]) + self.waits.take(int(draft["clock"]))
        return sign_own(draft | {"waited": str(waited)}, self.key, opening, annotations or None, typed=typed)

    def keep_waits(self) -> None:
        """Leave in the journal, for its next run to sign, the waiting that no statement has counted yet."""
        with self.journal.locked() as ledger:
            if waited := self.waits.take(self.clock()):
                self.journal.write({"event": "waited", "total": ledger.position.waited + waited})

    def count_as_waiting(self) -> None:
        """An earlier run died while it waited for the recorder, so it could not sign for how long."""
        with self.journal.locked() as ledger:
            position = ledger.position
            since_last = max(0, self.clock() - position.clock)
            self.journal.write({"event": "waited", "total": position.waited + since_last})

    def write(self, submission: Submission, state: State, **more: Json) -> Submission:
        line = signed_line(submission, state, **more)
        self.journal.write(line.event, line.private, submission)
        return submission

    def say(self, type: str, members: Json, state: State, **more: Json) -> Submission:
        """Sign the next statement and write it down. The caller syncs the journal before the statement leaves."""
        with self.journal.locked():
            return self.write(self.sign(well_formed(canonical(self.draft(type, members)))), state, **more)

    def recover_clock(self) -> None:
        """The system's time was set back so far that slewing would leave every statement refused for days."""
        if isinstance(self.clock, SlewingClock) and self.clock.lead() > DEFAULT_GRACE // 2:
            with self.journal.locked():
                self.clock = SlewingClock()
                self.break_off()


def terms_of(ledger: Ledger) -> Terms:
    if ledger.terms is None:
        raise InputError("the journal is damaged", "call `resync`, or start again")
    return ledger.terms
