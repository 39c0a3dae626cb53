"""A party's word: its own signed statements in its own order, and the holes in them (spec/record.md, R14 to R17).

Nothing here rests on the recorder unless it is asked to. Each statement names its author's latest earlier one of every
kind, so two neighbours in the evidence show between them which kinds are whole, whatever was dropped or withheld:

    seq 4  receipt of a presence   latest: {}
    seq 7  heartbeat               latest: {presence: 4, drive: 6}     drives are missing here, and no halt is
"""

from itertools import pairwise
from typing import NamedTuple

from audita_check.record.entries import GOVERNANCE, HOLE, OUTAGES
from audita_check.record.evidence import Evidence
from audita_check.record.governance import Principal
from audita_check.record.statements import Said


class Hole(NamedTuple):
    """A stretch in which the party may have sent or received anything of some kind."""

    after: Said | None
    """None if it runs from the start."""
    before: Said | None
    """None if it has no end."""
    until: int | None = None
    """Where a later statement says that it ended sooner than `before`."""


class Word:
    def __init__(self, principal: Principal, evidence: Evidence) -> None:
        self.principal, self.evidence = principal, evidence
        self.custodial = not principal.own_keys
        self.statements = _in_own_order(evidence.said.get(principal.name, []))
        """All that is signed in its name, whether or not it `owns` it."""
        self._linked = [said for said in self.statements if self.owns(said) and said.seq is not None]
        self._imported = self.custodial and evidence.governance.imported is not None
        self._attempts = {(said.journal, seq) for said in self._linked for seq in said.attempts}
        self._unbroken = _unbroken_in_first_format(self._linked)
        self._duties_unknown = _after_a_lost_acceptance(self._linked)

    def owns(self, said: Said) -> bool:
        return not said.void and self.principal.speaks_with(said.key)

    def is_attempt(self, said: Said) -> bool:
        """R17. Its author says that it signed this message and could not send it."""
        return said.journal is not None and (said.journal, said.seq) in self._attempts

    @property
    def lost_its_key(self) -> bool:
        """Whether the key that signs for it now is not of its word."""
        keys = self.principal.keys[-1][1]
        return bool(keys) and not self.custodial and keys[0] not in self.principal.own_keys

    @property
    def end(self) -> Said | None:
        """R15. Everything after this statement is a hole."""
        return self._linked[-1] if self._linked else None

    @property
    def is_old_import(self) -> bool:
        """R16. A format-1 import has no heartbeats, and is whole as far as its log goes."""
        return self._imported and all(said.journal is None for said in self.statements)

    def gaps(self, kind: str, *, trusting_recorder: bool) -> list[Hole]:
        """R15. The holes for one kind before the word's end. Only format 1 has any need to trust the recorder."""
        holes: list[Hole] = []
        for after, before in pairwise([None, *self._linked]):
            if before is None:
                continue
            hole: Hole | None
            if before in self._duties_unknown:
                hole = Hole(after, before)
            elif before.journal is not None:
                hole = None if after and before.follows(after) else _gap(after, before, kind)
            elif trusting_recorder or self._imported:
                hole = Hole(after, before) if self._range_shows_gap(after, before) else None
            else:
                hole = None if before in self._unbroken else Hole(after, before)
            if hole and holes and self.custodial and _goes_on(holes[-1], hole):
                holes[-1] = hole._replace(after=holes[-1].after)
            elif hole:
                holes.append(hole)
        if self._imported and self.statements and self.statements[0].journal is None:
            holes += self._before_last_outage()
        return holes

    def _range_shows_gap(self, after: Said | None, before: Said) -> bool:
        """R16. Before the range, the recorder's chains vouch for what is carried (R12)."""
        if after is None:
            return self.evidence.first == 0 and before.seq != 0
        return after.stamp.position >= self.evidence.first and not before.follows(after)

    def _before_last_outage(self) -> list[Hole]:
        """R16. A format-1 tap said in no other way that it had been away."""
        evidence = self.evidence
        ends = [evidence.times[position] for position in evidence.outages]
        ends += [evidence.cuts[OUTAGES].time] if OUTAGES in evidence.cuts else []
        return [Hole(None, None, max(ends) + evidence.governance.grace)] if ends else []


def _in_own_order(statements: list[Said]) -> list[Said]:
    """R15. By clock, then by number. Where a party's clock runs against its numbers, the links break into holes."""
    began: dict[str | None, int] = {}
    for said in statements:
        began.setdefault(said.journal, said.stamp.position)

    def order(said: Said) -> tuple[int, int, int, bool]:
        if said.journal is None:
            return said.clock, said.stamp.position, 0, False
        return said.clock, began[said.journal], said.seq or 0, said.type != "heartbeat"

    return sorted(statements, key=order)


def _gap(after: Said | None, before: Said, kind: str) -> Hole | None:
    """R15. What `before` says of the stretch since `after`, which it does not follow directly."""
    # A missing acceptance may have changed the party's duties, so it is a hole for every kind.
    named = [before.latest[chain] for chain in (kind, HOLE, GOVERNANCE) if chain in before.latest]
    if after is None:
        missing = named
    elif after.journal != before.journal:
        # A new journal speaks only for the time since it began, and nothing says when the old one ended.
        if HOLE not in before.latest or before.latest[HOLE].clock < after.clock:
            return Hole(after, before)
        missing = named
    else:
        next_number = _next_number(after)
        if (before.seq or 0) <= next_number:  # Its number says that it follows, or comes earlier, and it does not.
            return Hole(after, before)
        missing = [earlier for earlier in named if earlier.seq >= next_number]
    if not missing:
        return None
    until = max(earlier.clock for earlier in missing)
    return Hole(after, before, max(until, after.clock if after else 0) if until < before.clock else None)


def _goes_on(hole: Hole, next: Hole) -> bool:
    """R15. A custodian declares a long hole again with each statement, and each piece would raise a question."""
    if hole.until is not None or next.after is None or hole.before is not next.after or next.after.journal is None:
        return False
    return hole.after is None or _begins(hole.after) <= _begins(next.after)


def _begins(after: Said) -> int:
    """When a custodian's hole starts, if this is the statement before it."""
    return (after.clock if after.earliest is None else after.earliest) + (after.type == "heartbeat")


def _next_number(said: Said) -> int:
    return (said.seq or 0) + (said.type != "heartbeat")


def _after_a_lost_acceptance(linked: list[Said]) -> set[Said]:
    """R15. Each acceptance or handover before which the party may have held other duties than the evidence shows.

    Any other statement names its author's revision, and so would be void (R5) if a lost acceptance had changed that.
    """
    found: set[Said] = set()
    for after, said in pairwise([None, *linked]):
        if said is None or said.chain != GOVERNANCE:
            continue
        named = said.latest.get(GOVERNANCE)
        lost = named is not None and (not after or after.journal != said.journal or named.seq >= _next_number(after))
        if lost or (after and after in found and after.type == "handover"):
            found.add(said)
    return found


def _unbroken_in_first_format(linked: list[Said]) -> set[Said]:
    """R16. Each statement that has no hole before it, since it lies between two messages with one `@attempt`.

    A format-1 author gave up what the recorder did not take, and used its number again under a new `@attempt`.
    """
    unbroken: set[Said] = set()
    run: list[Said] = []
    restart = None
    for after, said in pairwise([None, *linked]):
        if said is None or said.journal is not None:
            continue
        if after is None or not said.follows(after):
            restart = None
        run.append(said)
        if said.type == "message":
            if restart is not None and said.restart == restart:
                unbroken.update(run)
            run, restart = [], said.restart
    return unbroken
