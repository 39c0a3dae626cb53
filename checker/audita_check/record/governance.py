"""Who may sign what, at each position of a log (spec/record.md). The recorder applies these same rules."""

from dataclasses import dataclass, field
from typing import NamedTuple

from audita_check.encoding import Json, unb64
from audita_check.errors import Rejected, quoted
from audita_check.record.entries import REPLAYER, REPLAYS, Entry, chain_of, signed_bytes, statement_id
from audita_check.record.notes import public_key, verifies
from audita_check.record.trust import Trust
from audita_check.registry.declarations import Registry, read_registry


class Stamp(NamedTuple):
    position: int
    times: tuple[int, int]
    """Nanoseconds since 1970, on the recorder's clock and on the signer's."""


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
    """When it signed each revision."""
    replayer: bool = False

    def active(self, moment: tuple[int, int]) -> bool:
        """Whether it was enrolled and not revoked at a time and position."""
        changes = (keys for stamp, keys in reversed(self.keys) if (stamp.times[0], stamp.position) <= moment)
        return bool(next(changes, ()))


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
        """Nanoseconds that a statement may take to reach the log, and that a signer's clock may run ahead."""
        self.imported: dict[str, str] | None = None
        self.custodial = False
        """Whether the custodian signs in the name of some principal."""
        self.revisions: list[Revision] = []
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
        return principal.keys[-1][1]

    def check_signature(self, statement: Json, text: str, signature: str) -> None:
        if not any(verifies(key, unb64(signature, 64), signed_bytes(text)) for key in self.signers(statement)):
            raise Rejected("R3", f"it is not signed by the key of {quoted(statement.get('author', 'the operator'))}")

    def check_authored(self, statement: Json, entry: Entry) -> None:
        """R5. What a principal's statement must meet, apart from its signature and its place in a sequence."""
        principal = self.principals[statement["author"]]
        if not self.revisions or statement["registry"] != self.revisions[-1].id:
            raise Rejected("R5", "it was signed under a registry revision that is not in force")
        if int(statement["clock"]) > entry.time + self.grace:
            raise Rejected("R5", "its author's clock is ahead of the recorder's by more than the log allows")
        if entry.chain != chain_of(statement):
            raise Rejected("R5", "it is linked into the chain of another kind")
        if (statement["registry"] in principal.accepted) == (statement["type"] == "accept"):
            raise Rejected("R5", f"{quoted(principal.name)} must accept the revision once, before it acts under it")
        if statement["type"] == "accept" and statement["enrolment"] != principal.enrolment:
            raise Rejected("R5", "it accepts another enrolment than its author's")
        if "kind" in statement and principal.replayer != (statement["kind"] == REPLAYS):
            raise Rejected("Y1", "only a replayer signs plans and results, and it signs no message or receipt")
        if statement["type"] == "message":
            kind = self.revisions[-1].registry.kinds.get(statement["kind"])
            if kind is None or not any(role in kind.by for role in principal.roles):
                raise Rejected("R5", f"{quoted(principal.name)} has no role that may send {quoted(statement['kind'])}")
            if not all(recipient in self.principals for recipient in statement["to"]):
                raise Rejected("R5", "it is addressed to someone who is not enrolled")

    def apply(self, statement: Json, entry: Entry) -> None:
        """R4. Take in a governance statement whose signature is checked. Nothing changes if it is refused."""
        stamp, type = Stamp(entry.position, (entry.time, int(statement["clock"]))), statement["type"]
        if type == "accept":
            self.check_authored(statement, entry)
            self.principals[statement["author"]].accepted[statement["registry"]] = stamp
            return
        id = statement_id(entry.statement)
        in_sequence = (statement["seq"], statement["prev"]) == (self.next_seq, self.prev)
        if not in_sequence or (type == "genesis") != (entry.position == 0) or entry.chain != chain_of(statement):
            raise Rejected("R4", "the operator's statements do not form one sequence from the first entry")
        if type == "genesis":
            self.grace, self.imported = int(statement["grace"]), statement["imported"]
        elif type == "registry":
            self.revisions.append(Revision(id, read_registry(statement["registry"]), stamp))
        elif ((name := statement["principal"]) in self.principals) == (type == "enrol"):
            raise Rejected("R4", f"{quoted(name)} must be enrolled exactly once, before its key changes")
        elif type == "enrol" and statement["roles"] == [REPLAYER]:
            if statement["key"] is None:
                raise Rejected("Y1", "a replayer needs a key of its own")
            self.principals[name] = Principal(name, [], id, [(stamp, self._claim(statement["key"]))], replayer=True)
        elif type == "enrol":
            self.principals[name] = Principal(name, statement["roles"], id, [(stamp, self._claim(statement["key"]))])
            for role in statement["roles"]:
                self.roles.setdefault(role, []).append(self.principals[name])
        else:
            self.principals[name].keys.append((stamp, self._claim(statement["key"]) if type == "rotate" else ()))
        self.next_seq, self.prev = self.next_seq + 1, id

    def _claim(self, text: str | None) -> tuple[bytes, ...]:
        if text is None:
            self.custodial = True
            return self.operators
        key = public_key(unb64(text, 32))
        if key in self.used_keys:
            raise Rejected("R4", "a key that serves or has served another party cannot be enrolled")
        self.used_keys.add(key)
        return (key,)
