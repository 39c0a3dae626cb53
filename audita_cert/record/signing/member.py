"""The part of an `Agent` that signs governance: which duties it takes on, and which key speaks for it."""

from audita_cert.common.spelling import suggest
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.ledger import State, revision_event
from audita_cert.record.signing.pen import terms_of
from audita_cert.record.signing.protocol import Refused, Submission, owed_roles
from audita_cert.record.signing.speaker import Speaker
from audita_check.encoding import b64
from audita_check.errors import InputError, quoted
from audita_check.record.governance import Revision


class Member(Speaker):
    def accept(self, revision: str) -> None:
        """Take on the duties of the revision with this id. An agent never does so by itself."""
        accepted, holders = self._offer(revision)
        with self._signing():
            signed = self._sign_accept(accepted, holders, State.AWAITED)
            ticket = self.courier.ticket(signed[0].id) if signed else None
        if ticket:
            self.wait(ticket)
        else:
            self.flush()  # An earlier call may have signed it, and failed.

    def sign_accept(self, revision: str) -> list[Submission]:
        accepted, holders = self._offer(revision)
        with self._signing():
            return self._sign_accept(accepted, holders, State.HELD)

    def _offer(self, id: str) -> tuple[Revision, dict[str, list[str]]]:
        """The revision with this id, and who holds each role to which the agent would owe a duty under it."""
        with self._pen.waits:
            in_force, standing = self.log.revision(), self.log.standing(self.name)
        revision = next((each for each in (in_force, standing.accepted) if each and each.id == id), None)
        if revision is None:
            help = "review the one that the log's `revision()` returns, and accept its id"
            raise InputError(f"the revision {quoted(id)} is not in force", help)
        return revision, {role: list(standing.holders.get(role, ())) for role in owed_roles(revision, standing.roles)}

    def _sign_accept(
        self, revision: Revision, holders: dict[str, list[str]], state: State, *, refresh: bool = False
    ) -> list[Submission]:
        with self.journal.locked() as ledger:
            before, listed = ledger.revision, ledger.position.holders
            if before and before.sealed.position > revision.sealed.position:
                raise InputError(f"{quoted(self.name)} has accepted a later revision", "go on under that one")
            if before and before.id == revision.id and listed is not None and (holders == listed or not refresh):
                return []
            members = {"enrolment": terms_of(ledger).enrolment, "registry": revision.id, "holders": holders}
            return [self._pen.say("accept", members, state, revision=revision_event(revision))]

    def holders(self, role: str, *, refresh: bool = False) -> list[str]:
        """Who holds a role to which it owes a duty, as its acceptance lists them. It must leave none of them out.

        With `refresh` it asks the recorder, and if they have changed, it signs that it knows.
        """
        revision = self.revision
        if role not in revision.registry.roles:
            raise InputError(
                f"the registry has no role {quoted(role)}", suggest(role, revision.registry.roles, "roles")
            )
        with self.journal.locked() as ledger:
            if role not in (owed := owed_roles(revision, terms_of(ledger).roles)):
                raise InputError(
                    f"{quoted(self.name)} owes no duty to {quoted(role)}", suggest(role, owed, "such roles")
                )
            unlisted = ledger.position.holders is None
        if refresh or unlisted:
            _, holders = self._offer(revision.id)
            with self._signing():
                self._sign_accept(revision, holders, State.FREE, refresh=True)
            self.courier.attendant.wake()
        with self.journal.locked() as ledger:
            return list((ledger.position.holders or {}).get(role, ()))

    def hand_over(self, key: PrivateKey) -> None:
        """Sign with this key from now on. The old one signs that, so the new one belongs to the party's word.

        Save the new key first. Unless this raises `Refused`, the handover stands, and is delivered however late.
        """
        old = self.key
        with self._signing(), self.journal.locked() as ledger:
            retired = ledger.position.retired
            if key.public == old.public or b64(key.public) in retired:
                raise InputError(f"{quoted(self.name)} has signed with that key already", "generate a new key")
            new = b64(key.public)  # An earlier run may have signed it, and ended before it was delivered.
            id = ledger.pending_handover(new) or self._pen.say("handover", {"key": new}, State.AWAITED).id
            self.journal.write({"event": "retired", "keys": sorted({*retired, b64(old.public)})})
            ticket, self._pen.key = self.courier.ticket(id), key
            self.courier.attendant.add_key(key)
        try:
            self.wait(ticket)
        except Refused:
            with self._signing():
                self.journal.write({"event": "withdrawn", "ids": [id]})
                self.journal.write({"event": "retired", "keys": [each for each in retired if each != b64(old.public)]})
                self._pen.key = old
            raise
