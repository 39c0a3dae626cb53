"""Who may sign what, at each position of a log (spec/record.md). The recorder applies these same rules."""

from dataclasses import dataclass, field
from typing import NamedTuple

from audita_check.encoding import SECOND, Json, unb64
from audita_check.errors import Rejected, quoted
from audita_check.record.entries import ENTRY_FORMAT, REPLAYER, REPLAYS, Entry, chain_of, signed_bytes, statement_id
from audita_check.record.notes import public_key, verifies
from audita_check.record.trust import Trust
from audita_check.registry.declarations import Registry, read_registry

DEFAULT_LATENCY = SECOND // 4


class Times(NamedTuple):
    """In nanoseconds since 1970."""

    recorded: int
    """On the recorder's clock."""
    signed: int
    """On the signer's."""


class Stamp(NamedTuple):
    position: int
    times: Times


@dataclass(eq=False)
class Revision:
    id: str
    registry: Registry
    sealed: Stamp


@dataclass(eq=False)
class Principal:
    name: str
    roles: list[str]
    enrolment: str
    keys: list[tuple[Stamp, tuple[bytes, ...]]]
    """From each stamp on, the keys that sign for it: its own, the custodian's, or none once it is revoked."""
    accepted: dict[str, Stamp] = field(default_factory=dict)
    """When it first signed each revision, in that order."""
    replayer: bool = False
    organisation: str | None = None
    own_keys: list[bytes] = field(default_factory=list)
    """R14. The keys of its word: the first that it held, and each that the one before handed over to."""

    def active(self, time: int) -> bool:
        """Whether it was enrolled and not revoked at a time."""
        changes = (keys for stamp, keys in reversed(self.keys) if stamp.times.recorded <= time)
        return bool(next(changes, ()))

    def speaks_with(self, key: bytes | None) -> bool:
        """R14. Once a party has held a key, neither the custodian nor a key that the operator chose speaks for it."""
        return not self.own_keys or key in self.own_keys

    def last_own_key(self) -> tuple[bytes, ...]:
        """R14. It, if it is the current key or the one just before.

        After a revocation a thief may hold it. After a key in between, that one may be the party's real key, and the
        word's an operator's, with which it enrolled the party in order to speak for it later.
        """
        last = tuple(self.own_keys[-1:])
        return last if any(keys == last for _, keys in self.keys[-2:]) else ()


class Governance:
    """The state that the governance entries of one log add up to."""

    def __init__(self, origin: str, trust: Trust) -> None:
        self.origin = origin
        self.operators = tuple(key.public for key in trust.operators if key.name == origin)
        self.used_keys = set(trust.public_keys())
        self.next_seq = 0
        self.prev: str | None = None
        """`next_seq` and `prev` continue the operator's own sequence."""
        self.grace = 0
        """Nanoseconds that a signer's clock may run ahead, and that an audit waits after a report."""
        self.latency = DEFAULT_LATENCY
        """A statement that reached the log within so many nanoseconds is taken at its signed time (B3)."""
        self.imported: dict[str, str] | None = None
        self.custodial = False
        """Whether the custodian signs in the name of some principal."""
        self.revisions: list[Revision] = []
        self.by_id: dict[str, Revision] = {}
        self.principals: dict[str, Principal] = {}
        self.roles: dict[str, list[Principal]] = {}

    def signers(self, statement: Json) -> tuple[bytes, ...]:
        """R3. The keys that may sign this statement now."""
        if statement["log"] != self.origin:
            raise Rejected("R3", f"it was signed for another log, {quoted(statement['log'])}")
        if "author" not in statement:
            return self.operators
        principal = self.principals.get(statement["author"])
        if principal is None or not principal.keys[-1][1]:
            raise Rejected("R3", f"{quoted(statement['author'])} is not enrolled, or its key is revoked")
        current = principal.keys[-1][1]
        if statement["type"] == "handover" and (unb64(statement["key"], 32),) == current:
            return principal.last_own_key()  # R14. The operator named the new key first, and the old one agrees.
        return current

    def own_signer(self, statement: Json) -> bytes | None:
        """The key that signs a principal's statement now, or None for the custodian's."""
        keys = self.signers(statement)
        return None if keys == self.operators else keys[0]

    def check_signature(self, statement: Json, text: str, signature: str) -> None:
        if not any(verifies(key, unb64(signature, 64), signed_bytes(text)) for key in self.signers(statement)):
            raise Rejected("R3", f"it is not signed by the key of {quoted(statement.get('author', 'the operator'))}")

    def check_authored(self, statement: Json, entry: Entry) -> None:
        """R5. What a principal's statement must meet, apart from its signature."""
        principal, type = self.principals[statement["author"]], statement["type"]
        if int(statement["clock"]) > entry.time + self.grace:
            raise Rejected("R5", "its author's clock is ahead of the recorder's by more than the log allows")
        if entry.chain != chain_of(statement):
            raise Rejected("R5", "it is linked into the chain of another kind")
        if "format" in statement and entry.format != ENTRY_FORMAT:
            raise Rejected("R5", "it is in an entry of an earlier format than its own")
        if "kind" in statement and principal.replayer != (statement["kind"] == REPLAYS):
            raise Rejected("Y1", "only a replayer signs plans and results, and it signs no message or receipt")
        if type == "handover":
            if (unb64(statement["key"], 32),) != principal.keys[-1][1]:
                self._unused_key(statement["key"])
        elif type == "accept":
            self._check_acceptance(statement, principal)
        # The revision need not be in force. Otherwise the operator could strike out a response by revising.
        elif statement["registry"] != next(reversed(principal.accepted), None):
            raise Rejected("R5", f"it is not signed under the revision that {quoted(principal.name)} last accepted")
        elif type == "message":
            kind = self.by_id[statement["registry"]].registry.kinds.get(statement["kind"])
            if kind is None or not any(role in kind.by for role in principal.roles):
                raise Rejected("R5", f"{quoted(principal.name)} has no role that may send {quoted(statement['kind'])}")

    def _check_acceptance(self, statement: Json, principal: Principal) -> None:
        if (revision := self.by_id.get(statement["registry"])) is None:
            raise Rejected("R5", "it accepts a revision that the log does not hold")
        if statement["enrolment"] != principal.enrolment:
            raise Rejected("R5", "it accepts another enrolment than its author's")
        # Or a party could step back to laxer duties for one act.
        if any(self.by_id[id].sealed.position > revision.sealed.position for id in principal.accepted):
            raise Rejected("R5", f"{quoted(principal.name)} has already accepted a later revision")

    def apply(self, statement: Json, entry: Entry) -> None:
        """R4. Take in a governance statement whose signature is checked. Nothing changes if it is refused."""
        stamp, type = Stamp(entry.position, Times(entry.time, int(statement["clock"]))), statement["type"]
        if "author" in statement:
            self.check_authored(statement, entry)
            principal = self.principals[statement["author"]]
            if type == "accept":
                principal.accepted.setdefault(statement["registry"], stamp)
            else:
                self._hand_over(principal, statement["key"], stamp)
            return
        id = statement_id(entry.statement)
        in_sequence = (statement["seq"], statement["prev"]) == (self.next_seq, self.prev)
        if not in_sequence or (type == "genesis") != (entry.position == 0) or entry.chain != chain_of(statement):
            raise Rejected("R4", "the operator's statements do not form one sequence from the first entry")
        if type == "genesis":
            self.grace, self.imported = int(statement["grace"]), statement["imported"]
            self.latency = int(statement.get("latency", DEFAULT_LATENCY))
        elif type == "registry":
            self.by_id[id] = Revision(id, read_registry(statement["registry"]), stamp)
            self.revisions.append(self.by_id[id])
        elif ((name := statement["principal"]) in self.principals) == (type == "enrol"):
            raise Rejected("R4", f"{quoted(name)} must be enrolled exactly once, before its key changes")
        elif type == "enrol":
            self._enrol(name, statement["roles"], statement["key"], id, stamp)
            self.principals[name].organisation = statement.get("organisation")
        elif type == "revoke":
            self.principals[name].keys.append((stamp, ()))
        elif (unb64(statement["key"], 32),) != self.principals[name].keys[-1][1]:  # Else it was handed over already.
            self._give_key(self.principals[name], statement["key"], stamp)
        self.next_seq, self.prev = self.next_seq + 1, id

    def _enrol(self, name: str, roles: list[str], key: str | None, id: str, stamp: Stamp) -> None:
        replayer = roles == [REPLAYER]
        if replayer and key is None:
            raise Rejected("Y1", "a replayer needs a key of its own")
        principal = Principal(name, [] if replayer else roles, id, [], replayer=replayer)
        if key is None:
            self.custodial = True
            principal.keys.append((stamp, self.operators))
        else:
            self._give_key(principal, key, stamp)
        self.principals[name] = principal
        for role in principal.roles:
            self.roles.setdefault(role, []).append(principal)

    def _hand_over(self, principal: Principal, text: str, stamp: Stamp) -> None:
        """R14. Only a key of the word can add one to it, so the operator cannot speak for a party by rotating."""
        key, current = unb64(text, 32), principal.keys[-1][1]
        by_own_key = current in ((key,), tuple(principal.own_keys[-1:]))
        if current != (key,):
            self._give_key(principal, text, stamp)
        if by_own_key and key not in principal.own_keys:
            principal.own_keys.append(key)

    def _give_key(self, principal: Principal, text: str, stamp: Stamp) -> None:
        key = self._unused_key(text)
        self.used_keys.add(key)
        principal.keys.append((stamp, (key,)))
        if not principal.own_keys:
            principal.own_keys.append(key)

    def _unused_key(self, text: str) -> bytes:
        key = public_key(unb64(text, 32))
        if key in self.used_keys:
            raise Rejected("R4", "a key that serves or has served another party cannot be enrolled")
        return key
