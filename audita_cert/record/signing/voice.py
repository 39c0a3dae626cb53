"""The custodian's word: what an importer or a tap signs for a party that signed nothing (spec/word.md).

A custodian was not there. So its times are intervals, and it says which stretches it did not see.
"""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.protocol import END_OF_CLOCKS, Log, Sent, Submission, owed_roles
from audita_cert.record.signing.statements import commit, sign, sign_own
from audita_check.duties.timing import Interval
from audita_check.encoding import Json
from audita_check.record.entries import LABEL, chain_of
from audita_check.record.governance import Revision
from audita_replay.salts import safe_to_sign


@dataclass(eq=False, slots=True)
class Noted:
    """A message, as far as a receipt for it needs."""

    sent: Sent
    earliest: int
    acknowledged_by: set[str] | None = None
    """Most messages of a long log have no receipt, and an empty set is larger than all the rest."""


class Voice:
    """Signs one journal in one enrolled principal's name. The caller appends what it returns, in that order."""

    def __init__(self, log: Log, name: str, key: PrivateKey, revision: Revision) -> None:
        standing = log.standing(name)
        self.name, self.key, self._revision, self._enrolment = name, key, revision, standing.enrolment
        self._header: Json = {"format": 2, "log": log.origin, "author": name, "journal": secrets.token_urlsafe(9)}
        self._header |= {"registry": revision.id, "attempts": [], "waited": "0"}
        self._seq, self.clock = standing.unused, 0
        self._prev: str | None = None
        self._latest: dict[str, list[Json]] = {}
        self._missed: dict[str, int] = {}

    def accept(self, time: int, principals: Mapping[str, Sequence[str]]) -> Submission:
        """`principals` gives the roles of all who are known to the source, and so to this party."""
        owed = owed_roles(self._revision, principals[self.name])
        holders = {role: [name for name, roles in principals.items() if role in roles] for role in owed}
        members = {"enrolment": self._enrolment, "holders": holders}
        return self._sign("accept", Interval(time, time), members, well_formed=False)

    def receipt(self, message: Noted, when: Interval) -> list[Submission]:
        """Nothing, if the message is its own or is acknowledged already."""
        id, kind, author = message.sent
        if author == self.name or self.name in (message.acknowledged_by or ()):
            return []
        message.acknowledged_by = message.acknowledged_by or set()
        message.acknowledged_by.add(self.name)
        return [self._sign("receipt", when, {"kind": kind, "message": id, "sender": author})]

    def message(
        self,
        kind: str,
        opening: Json,
        when: Interval,
        *,
        to: Iterable[str],
        cites: Sequence[Noted],
        saw: Sequence[Noted] = (),
        name: str | None = None,
        pins: Mapping[str, str],
        inferred: bool,
        typed: bool = False,
    ) -> tuple[Noted, list[Submission]]:
        """What it cites or saw had arrived by then. With no receipt to say when, at any time since it was sent.

        `to` names enrolled parties. `typed` says that the opening is from `make_opening`, and needs no further check.
        """
        signed = []
        for had in (*cites, *saw):
            if self.name not in (had.acknowledged_by or ()):
                signed += self.receipt(had, Interval(min(had.earliest, when.earliest), when.latest))
        pins, annotations = safe_to_sign(pins, None)
        members: Json = {
            "kind": kind,
            "name": name,
            "to": list(dict.fromkeys(to)),
            "inferred": inferred,
            "cites": list({cited.sent.id: None for cited in cites}),
            "pins": dict(pins),
            "fields": commit(opening),
        }
        if saw and (seen := [id for id in dict.fromkeys(each.sent.id for each in saw) if id not in members["cites"]]):
            members["saw"] = seen
        usable = type(kind) is str and type(inferred) is bool and (name is None or bool(LABEL.fullmatch(name)))
        usable = usable and (not pins or all(type(text) is str for pair in pins.items() for text in pair))
        own = self._sign("message", when, members, opening, well_formed=usable, typed=typed)
        signed.append(own._replace(annotations=annotations) if annotations else own)
        return Noted(Sent(own.id, kind, self.name), when.earliest), signed

    def heartbeat(self, when: Interval) -> Submission:
        """Nothing is left out up to the earliest time of `when`, apart from what `miss` has said."""
        return self._sign("heartbeat", when, {"closed": False})

    def start_hole(self, time: int) -> Submission:
        """Sign this before `miss`. A hole starts at the statement before it, so this lets one start in the past.

        A number is skipped first. Otherwise a heartbeat that the recorder has kept could be put after this one.
        """
        self._seq += 1
        return self.heartbeat(Interval(max(0, time - 1), max(0, time - 1)))

    def miss(self, chains: Iterable[str], until: int) -> None:
        """Anything of these kinds may have been sent or received from the last statement until a time.

        That time may lie ahead. The key `@hole` stands for every kind.
        """
        for chain in chains:
            self._missed[chain] = max(self._missed.get(chain, 0), until)

    def resume(self, chain: str, time: int) -> None:
        """End at this time a hole that `miss` left open."""
        self._missed[chain] = time

    def _sign(
        self,
        type: str,
        when: Interval,
        members: Json,
        opening: Json = None,
        *,
        well_formed: bool = True,
        typed: bool = False,
    ) -> Submission:
        """Unless the members are known to be `well_formed`, the recorder checks them."""
        # A clock that ran against the numbers would break the links. To raise it only widens the interval.
        self.clock = clock = max(self.clock, when.latest)
        if self._missed:  # R15. A hole is a number that is skipped, and that the links point to.
            holes = {chain: [self._seq, str(min(until, clock))] for chain, until in self._missed.items()}
            self._latest = self._latest | holes
            self._missed = {chain: until for chain, until in self._missed.items() if until > clock}
            self._seq += 1
        statement = self._header | members
        statement["type"], statement["clock"], statement["earliest"] = type, str(clock), str(when.earliest)
        statement["seq"], statement["prev"], statement["latest"] = self._seq, self._prev, self._latest
        if well_formed and when.earliest >= 0 and clock < END_OF_CLOCKS:
            submission = sign_own(statement, self.key, opening, typed=typed)
        else:
            submission = sign(statement, self.key, opening)
        if type != "heartbeat":
            self._latest = self._latest | {chain_of(statement): [self._seq, statement["clock"]]}
            self._seq, self._prev = self._seq + 1, submission.id
        return submission
