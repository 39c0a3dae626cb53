"""The custodian's word: what an importer or a tap signs for a party that signed nothing (spec/word.md).

A custodian was not there. So its times are intervals, and it says which stretches it did not see.
"""

import secrets
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.protocol import Log, Sent, Submission, owed_roles
from audita_cert.record.signing.statements import sign
from audita_check.duties.timing import Interval
from audita_check.encoding import Json
from audita_check.record.entries import chain_of, commitment
from audita_check.record.governance import Revision


@dataclass(eq=False, slots=True)
class Noted:
    """A message, as far as a receipt for it needs."""

    sent: Sent
    earliest: int
    acknowledged_by: set[str] = field(default_factory=set)


class Voice:
    """Signs one journal in one enrolled principal's name. The caller appends what it returns, in that order."""

    def __init__(self, log: Log, name: str, key: PrivateKey, revision: Revision) -> None:
        standing = log.standing(name)
        self.name, self._key, self._revision, self._enrolment = name, key, revision, standing.enrolment
        self._header = {"format": 2, "log": log.origin, "author": name, "journal": secrets.token_urlsafe(9)}
        self._seq, self.clock = standing.unused, 0
        self._prev: str | None = None
        self._latest: dict[str, list[int | str]] = {}
        self._missed: dict[str, int] = {}

    def accept(self, time: int, principals: Mapping[str, Sequence[str]]) -> Submission:
        """`principals` gives the roles of all who are known to the source, and so to this party."""
        owed = owed_roles(self._revision, principals[self.name])
        holders = {role: [name for name, roles in principals.items() if role in roles] for role in owed}
        return self._sign("accept", Interval(time, time), {"enrolment": self._enrolment, "holders": holders})

    def receipt(self, message: Noted, when: Interval) -> list[Submission]:
        """Nothing, if the message is its own or is acknowledged already."""
        id, kind, author = message.sent
        if author == self.name or self.name in message.acknowledged_by:
            return []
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
    ) -> tuple[Noted, list[Submission]]:
        """What it cites or saw had arrived by then. With no receipt to say when, at any time since it was sent."""
        spans = ((cited, Interval(min(cited.earliest, when.earliest), when.latest)) for cited in (*cites, *saw))
        receipts = [receipt for cited, span in spans for receipt in self.receipt(cited, span)]
        members: Json = {"kind": kind, "name": name, "to": list(dict.fromkeys(to)), "inferred": inferred}
        members |= {"cites": list(dict.fromkeys(cited.sent.id for cited in cites)), "pins": dict(pins)}
        if seen := [id for id in dict.fromkeys(each.sent.id for each in saw) if id not in members["cites"]]:
            members["saw"] = seen
        own = self._sign("message", when, members | {"fields": commitment(opening)}, opening)
        return Noted(Sent(own.id, kind, self.name), when.earliest), [*receipts, own]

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

    def _sign(self, type: str, when: Interval, members: Json, opening: Json | None = None) -> Submission:
        # A clock that ran against the numbers would break the links. To raise it only widens the interval.
        self.clock = clock = max(self.clock, when.latest)
        if self._missed:  # R15. A hole is a number that is skipped, and that the links point to.
            self._latest |= {chain: [self._seq, str(min(until, clock))] for chain, until in self._missed.items()}
            self._missed = {chain: until for chain, until in self._missed.items() if until > clock}
            self._seq += 1
        statement = self._header | members | {"type": type, "registry": self._revision.id, "clock": str(clock)}
        statement |= {"seq": self._seq, "prev": self._prev, "latest": self._latest, "attempts": [], "waited": "0"}
        submission = sign(statement | {"earliest": str(when.earliest)}, self._key, opening)
        if type != "heartbeat":
            self._latest[chain_of(statement)] = [self._seq, str(clock)]
            self._seq, self._prev = self._seq + 1, submission.id
        return submission
