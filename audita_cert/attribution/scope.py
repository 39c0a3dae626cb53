"""Whom an audit examines in a large window, and which entries that takes (spec/scope.md).

It starts from the reporter. The checker's code says who else has a place in the model, and they are added in turn.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import pairwise

from audita_cert.record.read.excerpt import Part
from audita_cert.record.read.record import Record
from audita_cert.record.storage.tallies import Counted, Counting
from audita_check.encoding import canonical
from audita_check.record.entries import OUTAGES, REPLAYS, TALLIES
from audita_check.record.evidence import Evidence
from audita_check.record.lacking import Lacking, Tallied
from audita_check.record.statements import Message
from audita_check.record.tally import NOBODY, Tally, read_tally
from audita_check.registry.reads import received_kinds
from audita_check.slice.scope import FLOOD, Share, duties_of, flood_size, safeguard_kinds
from audita_check.verdict.analysis import Analysis

WHOLE_BELOW = 10_000
"""A window with fewer entries is examined whole, unless they are very long."""
ROOM = 8 * FLOOD
"""Past so many characters, the largest words and the largest mail are cut down."""
RARE = 2**18
"""A kind with no more characters than this before the range is carried for everybody, by its own chain."""
SHORT_WORD = 2**18
"""A longer word of a party with no duty is carried only if something is left open without it."""
START = -1


class Scope:
    def __init__(self, record: Record, evidence: Evidence, report: Message, first: int, last: int) -> None:
        """`evidence` has the governance up to the end of the log."""
        self.record, self.evidence, self.report, self.first, self.last = record, evidence, report, first, last
        self.log, self.store = record.sealed, record.sealed.store
        self.examined = {report.author}
        self._doubted: set[str] = set()
        """Those outside the scope whose odd receipts are carried."""
        self._every_word = False
        self._insisted: set[Share] = set()
        self._flood = FLOOD
        self._tally = cache(lambda position: Tally() if position == START else read_tally(record.entry(position)))
        self._closing = self._tally_after(last)

    def is_worth_having(self) -> bool:
        return self._closing >= self.first and (self.last - self.first >= WHOLE_BELOW or self._size() > 2 * FLOOD)

    def gives_way(self, analysis: Analysis) -> bool:
        """S15. Only the whole window shows that a missing message was never recorded. That is carried if it fits."""
        return any(each.incident.trail.may_lack_an_act for each in analysis.slices) and self._size() < 2 * ROOM

    def _size(self) -> int:
        return self._between(self._tally_before(self.first), self._closing).words.total()

    def grows_for(self, analysis: Analysis) -> bool:
        """Whether more of the range could settle something for those in the scope. If so, it is now asked for."""
        if not analysis.slices:
            return False
        incident, lacking = analysis.slices[0].incident, analysis.evidence.lacking
        before = len(self.examined), len(self._doubted), self._every_word
        wanted = set(incident.trail.links.hiders())
        # Whether a warning would have been passed on can decide whether its omission was harmless (V3).
        for unsent in incident.unsent.values():
            if unsent.trigger and unsent.omission.holder in self.examined and unsent.message.to:
                wanted.update([unsent.case.holder] * (None in unsent.owed.values()))
        self.examined.update(filter(lacking.of_word, wanted))
        for (party, _), mail in incident.timing.addressed.items():
            if party in self.examined:
                self._doubted.update(each.author for each in mail if lacking.odd_receipts(each.author))
        if analysis.status != "explained" and not self.examined.isdisjoint(lacking.words):
            self._every_word = True
        return before != (len(self.examined), len(self._doubted), self._every_word)

    def insists_on(self, shares: Collection[Share]) -> bool:
        """What S17 finds lacking is less than a flood, so it can all be carried. False if that was tried already."""
        new = not self._insisted.issuperset(shares)
        self._insisted.update(shares)
        return new

    def cut(self, since: Mapping[str, int], *, sketch: bool) -> tuple[Part, dict[str, int]]:
        """What to carry of the range, and the kinds to carry for everybody before it.

        A `sketch` has nobody's word. It is enough to find out who else must be examined, and costs little.
        """
        opening, rare = self._opening(since)
        left = self._between(opening, self._closing)
        within = opening + 1, self._closing - 1
        self._flood = flood_size(opening, self._closing, self.first, self.last)
        positions = {opening, self._closing, self.report.position, *self._ends()} - {START}
        for chain in {REPLAYS, OUTAGES, *safeguard_kinds(self.evidence)} & {key.chain for key in left.by}:
            positions.update(self._shared(chain, left, within))
        if not sketch:
            for found in self._take(left, within):
                positions.update(found)
            positions.update(self._odd_receipts(opening, left))
        return Part(Tallied(opening, self._closing), positions, ROOM // 2), rare

    def _opening(self, since: Mapping[str, int]) -> tuple[int, dict[str, int]]:
        """The latest tally that is as far back as the busy kinds are read."""
        opening = latest = self._tally_before(self.first)
        further = {}
        for kind, time in since.items():
            if (needed := self._tally_before(self.record.last_before(time + 1) or 0)) < latest:
                sizes = self._between(needed, self._tally_after(self.first)).by
                if sum(size for key, size in sizes.items() if key.chain == kind) > RARE:
                    opening = min(opening, needed)
                further[kind] = needed
        return opening, {kind: since[kind] for kind, needed in further.items() if needed < opening}

    def _shared(self, chain: str, left: Lacking, within: tuple[int, int]) -> set[int]:
        """All of a chain that concerns everybody, but for a party's flood of safeguards."""
        found = set(self.store.in_chain(chain, *within))
        for (party, kind), size in left.by.items():
            if kind == chain != REPLAYS and size > max(ROOM // 2, self._flood):
                found.difference_update(self.store.by_author(party, *within))
        return found

    def _shares(self, left: Lacking) -> Iterator[Share]:
        yield from self._insisted
        for party in self.examined:
            duties = duties_of(self.evidence, party)
            if duties or self._every_word or left.words[party] <= SHORT_WORD:
                yield Share(party)
            yield from (Share(party, kind) for duty in duties for kind in received_kinds(duty))

    def _take(self, left: Lacking, within: tuple[int, int]) -> Iterator[Iterable[int]]:
        """All of each share, but of a flood only its shortest entries."""
        sizes = {share: size for share in self._shares(left) if (size := share.size(left))}
        total = sum(sizes.values())
        readers: dict[str, set[str]] = defaultdict(set)
        for share in sorted(sizes, key=lambda each: (-sizes[each], each.party, each.kind or "")):
            party, kind = share
            if total > ROOM and sizes[share] > self._flood + FLOOD and share not in self._insisted:
                total -= sizes[share]
                found = self._mail(kind, {party}, left, within) if kind else self.store.by_author(party, *within)
                yield self.store.shortest(found, FLOOD, near=self.report.position)
            elif kind:
                readers[kind].add(party)
            else:
                yield self.store.by_author(party, *within)
        for kind, parties in readers.items():
            yield self._mail(kind, parties, left, within)

    def _mail(self, kind: str, parties: Collection[str], left: Lacking, within: tuple[int, int]) -> Iterator[int]:
        if left.mail(NOBODY, kind):  # It may have been for one of them, before that was enrolled.
            yield from self.store.in_chain(kind, *within)
            return
        for position in self.store.in_chain(kind, *within, containing=[canonical(name) for name in parties]):
            entry = self.log.entry(position)
            if entry and not set(json.loads(entry.statement).get("to", ())).isdisjoint(parties):
                yield position

    def _odd_receipts(self, opening: int, left: Lacking) -> Iterator[int]:
        """No index has these. Each stretch in which a tally shows some is read again. A flood of them stays a hole."""
        if not (parties := set(filter(left.odd_receipts, self.examined | self._doubted))):
            return
        counting = Counting(self.log, self.evidence.governance, self.store.with_id)
        found: dict[str | None, list[Counted]] = {party: [] for party in (NOBODY, *sorted(parties))}
        for one, next in pairwise([opening, *self.store.in_chain(TALLIES, opening + 1, self._closing)]):
            if any(map(self._between(one, next).odd_receipts, parties)):
                for each in counting.each(self.log.intact(one + 1, next)):
                    found.get(each.odd_for, []).append(each)
        room = ROOM // 2
        for receipts in sorted(found.values(), key=len):
            if (room := room - sum(each.size for each in receipts)) >= 0:
                yield from (each.position for each in receipts)

    def _ends(self) -> Iterator[int]:
        """R7. And S10: until the grace has passed, each party's last statement shows that none is on its way."""
        yield from range(self.first, min(self.first + 1, self.last) + 1)
        yield from range(max(min(self.last - 1, self._closing), self.first), self.last + 1)
        end = self.record.entry(self.last)
        if end and end.time < self.report.times.recorded + self.evidence.governance.grace:
            latest = (self.store.latest_by(party, self.last) for party in self.evidence.governance.principals)
            yield from (position for position in latest if position is not None)

    def _between(self, opening: int, closing: int) -> Lacking:
        return Lacking(self._tally(opening), self._tally(closing), self.evidence.governance.principals)

    def _tally_before(self, position: int) -> int:
        return self.store.heads(position).get(TALLIES, START)

    def _tally_after(self, position: int) -> int:
        """Or the last, if there is no later one."""
        later = self.store.in_chain(TALLIES, position + 1, self.record.size - 1)
        return later[0] if later else self._tally_before(position)
