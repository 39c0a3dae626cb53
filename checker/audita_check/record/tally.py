"""The recorder's count of who said how much to whom (spec/scope.md, R19).

Every carried entry is proved to be in the log. So if those of one party add up to all that the recorder counted for it
between two tallies, none is left out:

    tally   by amr-0: motion 1,000
    ...     30,000 entries, of which amr-0's motions are carried, and have 243,000 characters
    tally   by amr-0: motion 244,000
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from audita_check.encoding import Json, digest, expect, members, parse
from audita_check.errors import Rejected
from audita_check.record.entries import GOVERNANCE, TALLIES, Entry
from audita_check.record.governance import Governance, Times

NOBODY = ""
"""Stands for the author of a mark, and for any name that is not enrolled yet."""
UNDECLARED = ""
"""A receipt may give any kind. If each had a count of its own, a party could make a tally too long to write."""


class Key(NamedTuple):
    party: str
    chain: str


class Original(NamedTuple):
    """The message that a receipt acknowledges, if that is earlier in the log."""

    author: str
    times: Times


@dataclass
class Tally:
    """R19. Sizes are in characters of statements, so they also say whether a party has flooded the log."""

    since: int = 0
    """The position from which it counts."""
    by: Counter[Key] = field(default_factory=Counter)
    to: Counter[Key] = field(default_factory=Counter)
    odd: dict[str, str] = field(default_factory=dict)
    """For each party, a running digest of the positions of the odd receipts for its messages."""

    def count(self, governance: Governance, position: int, key: Key, size: int, to: Collection[str] = ()) -> None:
        if key.chain != GOVERNANCE:  # R8 lets none of that be left out.
            self.by[key if _is_declared(governance, key.chain, position) else Key(key.party, UNDECLARED)] += size
        for name in {_enrolled(governance, name, position) for name in to}:
            self.to[Key(name, key.chain)] += size

    def note_odd(self, party: str, position: int) -> None:
        """A size would not do here: a receipt can be made to look odd, by leaving out its message."""
        self.odd[party] = digest(f"{self.odd.get(party, '')} {position}")


def odd_for(
    governance: Governance, position: int, clock: int, sender: str | None, original: Original | None
) -> str | None:
    """R19. The party whose word a receipt may put in doubt (B3). Most receipts say nothing new, and have none."""
    if original is None:
        return _enrolled(governance, sender or NOBODY, position)
    return original.author if clock < max(original.times) - governance.latency else None


def _is_declared(governance: Governance, chain: str, position: int) -> bool:
    for revision in governance.revisions:
        if chain in revision.registry.kinds:
            return revision.sealed.position < position
    return chain.startswith("@")


def _enrolled(governance: Governance, name: str, position: int) -> str:
    principal = governance.principals.get(name)
    return name if principal and principal.keys[0][0].position < position else NOBODY


def read_tally(entry: Entry | None) -> Tally:
    if entry is None or entry.chain != TALLIES or not entry.is_mark:
        raise Rejected("R20", "the evidence does not hold a tally where it says")
    stated = members(parse(entry.statement), ("type", "since", "by", "to", "odd"), "R19", "a tally")
    odd = expect(stated["odd"], dict, "R19", "the odd receipts of a tally")
    return Tally(
        expect(stated["since"], int, "R19", "the start of a tally"),
        _sizes(stated["by"]),
        _sizes(stated["to"]),
        {party: expect(value, str, "R19", "a digest in a tally") for party, value in odd.items()},
    )


def _sizes(stated: Json) -> Counter[Key]:
    sizes: Counter[Key] = Counter()
    for party, chains in expect(stated, dict, "R19", "the sizes in a tally").items():
        for chain, size in expect(chains, dict, "R19", "a party's sizes in a tally").items():
            sizes[Key(party, chain)] = expect(size, int, "R19", "a size in a tally")
    return sizes
