"""Where an action could have happened that a range of the log does not show (spec/conformance.md, G12).

The recorder takes whatever is well signed, in any order. So an unbroken range shows that nothing was cut out of the
log, and only the parties' own links show that nothing was kept out of it. None of this accuses anybody.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from audita_check.certificates.gate_rules import Policy
from audita_check.duties.timing import Timing
from audita_check.errors import quoted
from audita_check.record.evidence import Evidence
from audita_check.record.governance import Revision
from audita_check.record.word import Word


class Unheard(NamedTuple):
    reason: str
    since: int
    """If the unbroken range began here, the evidence might show what is missing."""


def unheard(timing: Timing, policies: Mapping[Revision, Policy], start: int) -> Iterator[Unheard]:
    """G12. For the entries from `start` to the end of the evidence."""
    gated = [(kind, revision) for revision, policy in policies.items() for kind in policy.actions]
    for word in timing.words.values():
        roles = set(word.principal.roles)
        if kinds := {kind for kind, revision in gated if roles & set(revision.registry.kinds[kind].by)}:
            yield from _another_key(word, start)
            yield from _holes(word, sorted(kinds), start)
    yield from _unrecorded(timing.evidence, {kind for kind, _ in gated}, start)


def _another_key(word: Word, start: int) -> Iterator[Unheard]:
    """While a key of the operator's choice signs for a party, the recorder refuses what the party itself signs."""
    principal = word.principal
    for (_, keys), following in pairwise([*principal.keys, None]):  # type: ignore[misc]
        ended = following is not None and following[0].position <= start
        if keys and not ended and not word.custodial and keys[0] not in principal.own_keys:
            reason = (
                f"a key that {quoted(principal.name)} never handed over to signs for it, which could hide an action"
            )
            yield Unheard(reason, start)


def _holes(word: Word, kinds: list[str], start: int) -> Iterator[Unheard]:
    """A hole belongs to the range in which it comes to light, whatever time its author gives it."""
    for kind in kinds:
        for hole in word.gaps(kind, trusting_recorder=True):
            if hole.before and (position := hole.before.stamp.position) >= start:
                reason = f"the word of {quoted(word.principal.name)} has a hole before entry {position}"
                since = hole.after.stamp.position if hole.after else 0
                yield Unheard(f"{reason}, which could hide a {quoted(kind)} message", since)


def _unrecorded(evidence: Evidence, gated: set[str], start: int) -> Iterator[Unheard]:
    """A message that is acknowledged or cited may exist. If no receipt gives its kind, it may be of any."""
    kinds: dict[str, set[str]] = {}
    named: list[tuple[int, str]] = []
    for statements in evidence.said.values():
        for said in statements:
            if said.acknowledges:
                kinds.setdefault(said.acknowledges, set()).add(said.chain)
                named.append((said.stamp.position, said.acknowledges))
    named += ((message.position, id) for message in evidence.messages.values() for id in message.named)
    for position, id in sorted(named):
        if position >= start and id not in evidence.messages and kinds.get(id, gated) & gated:
            yield Unheard(f"entry {position} names a message that is not recorded, and could be an action", start)
