"""How far before an incident's range its evidence goes: as far as decides it (spec/record.md, R12 and R18).

Some duties could read a whole log, as "clear for the last two seconds" does when it looks for the last scan that was
not. In a long log the rest of such a kind is first declared a hole. If no finding turns on that hole, it stays one.
"""

from collections import defaultdict
from collections.abc import Collection
from fractions import Fraction

from audita_cert.attribution.beyond import MAX_TRAIL, trail, unacknowledged
from audita_cert.record.read.record import Record
from audita_check.encoding import SECOND
from audita_check.record.entries import OUTAGES
from audita_check.record.evidence import RECENT_ENTRIES, Evidence, Short, ShortChain
from audita_check.record.governance import Governance
from audita_check.record.statements import Message
from audita_check.registry.declarations import Duty, Obligation, Registry
from audita_check.registry.expressions import HISTORY, binders
from audita_check.registry.reads import conditions, received_kinds
from audita_check.slice.trail import Trail
from audita_check.verdict.analysis import Analysis

SHORT_LOG = 3000
"""With no more entries than this before the range, a kind that may be read from the start is carried whole."""
MAX_OLDER = 25_000
"""Once so many entries from before the range are carried, a hole stays one even if a finding turns on it."""
GROWTH = 8


class Lookback:
    def __init__(
        self,
        record: Record,
        registries: list[Registry],
        governance: Governance,
        report: Message,
        first: int,
        start: int,
        among: Collection[str],
    ) -> None:
        """`among` has the parties that are examined."""
        self.record, self.first, self.reported = record, first, report.times.recorded
        self.since = _usual_reach(registries, start, governance.grace)
        """For each chain, the time back to which it is carried. With -1 it is whole."""
        self.further = trail(record, report.named, first)
        """The positions of other entries to carry."""
        self.depth: dict[str, int] = {}
        """For each kind that may be declared short, among how many entries before the range it is carried."""
        self._sought: set[str] = set()
        if first > SHORT_LOG:
            self.depth = {kind: RECENT_ENTRIES for kind, time in self.since.items() if time == -1}
            bounded = _usual_reach(registries, start, governance.grace, endless=False)
            self.since |= {kind: min(bounded[kind], self._time_before(RECENT_ENTRIES)) for kind in self.depth}
        readers = {kind: names.intersection(among) for kind, names in _readers(registries, governance).items()}
        linked = {link.kind for registry in registries for kind in registry.kinds.values() for link in kind.links}
        for kind in {*readers, *linked}:  # R12. A message among the entries just before the range may be on its way.
            self.since[kind] = min(self.since.get(kind, start), self._time_before(RECENT_ENTRIES))
        if first > RECENT_ENTRIES:
            self.further |= unacknowledged(record, readers, first - RECENT_ENTRIES)
        self.since[OUTAGES] = -1

    def short(self, evidence: Evidence) -> Short:
        return Short(frozenset(self.depth.keys() & evidence.cuts.keys()))

    def meet(self, short: ShortChain) -> None:
        """The checker's code asks for more: a clock ran far behind, an old message is judged, or a link leads back."""
        if short.kind in self.since and self.since[short.kind] <= max(short.time, -1):
            raise short
        further = self.first - (self.record.last_before(short.time) or 0)
        if further > (SHORT_LOG if short.time < 0 else MAX_OLDER):  # A clock far in the past must not bring it all in.
            self._deepen(short.kind)
        else:  # Twice as far, so that few rounds do.
            self.since[short.kind] = max(2 * short.time - self.reported, -1)

    def goes_further_for(self, analysis: Analysis) -> bool:
        """Whether more evidence could settle something. If so, it is now asked for."""
        if not analysis.slices:
            return False
        older = sum(position < self.first for position in analysis.evidence.times)
        kinds = {kind for kind in _undecided(analysis) if older < MAX_OLDER and self.since[kind] != -1}
        for kind in kinds:
            self._deepen(kind)
        return bool(kinds) or (older < MAX_TRAIL and self._mends(analysis.slices[0].incident.trail))

    def _mends(self, behind: Trail) -> bool:
        """A link can lead to an old message, and so to what that cites or follows in turn."""
        lacking = {message.id for message in behind.upstream if not message.recorded} - self._sought
        self._sought |= lacking
        doubted = behind.left_out | behind.pre_empting_left_out
        if found := trail(self.record, lacking, self.first) - self.further - behind.evidence.times.keys():
            self.further |= found
        elif behind.short and self.since.get(behind.short.kind) != -1:
            self.meet(behind.short)
        elif self.first < MAX_TRAIL and any(self.since.get(kind) != -1 for kind in doubted):
            self.since |= dict.fromkeys(doubted, -1)  # This shows that a message never was recorded.
        else:
            return False
        return True

    def _deepen(self, kind: str) -> None:
        self.depth[kind] = GROWTH * self.depth.get(kind, RECENT_ENTRIES // GROWTH)
        self.since[kind] = min(self.since.get(kind, self.reported), self._time_before(self.depth[kind]))

    def _time_before(self, entries: int) -> int:
        entry = self.record.entry(self.first - entries) if self.first > entries else None
        return entry.time - 1 if entry else -1


def _undecided(analysis: Analysis) -> set[str]:
    """The kinds that are declared short, and whose holes may be what leaves something open."""
    incident = analysis.slices[0].incident
    short = set(analysis.evidence.short.kinds)
    modelled = {case for case, message in incident.omissions.items() if message in analysis.slices[0].index}
    # The model reads histories only to follow links, and to ask what an unsent message would have changed.
    if short and incident.unsent and (analysis.status == "open" or incident.may_have_stopped - modelled):
        return short
    kinds = {kind for case in incident.cases if case.breached is None for kind in _kinds_read(case.duty)}
    if incident.trail.broken:
        kinds.update(kind for message in (incident.report, *incident.upstream) for kind in message.linked)
    return short & kinds


def _kinds_read(duty: Duty) -> set[str]:
    kinds = {duty.kind, *(binder.of for binder in binders(conditions(duty)) if binder.source in (*HISTORY, "cited"))}
    return kinds | ({duty.trigger.kind} if isinstance(duty, Obligation) and duty.trigger else set())


def _readers(registries: list[Registry], governance: Governance) -> dict[str, set[str]]:
    """For each kind, the principals with a duty that reads it as received."""
    readers: dict[str, set[str]] = defaultdict(set)
    for duty in (duty for registry in registries for duty in registry.duties):
        for kind in received_kinds(duty):
            readers[kind].update(principal.name for principal in governance.roles.get(duty.role, ()))
    return readers


def _usual_reach(registries: list[Registry], start: int, grace: int, *, endless: bool = True) -> dict[str, int]:
    """How far back each kind is read, if clocks are about right. Unless `endless`, leave unbounded searches out."""
    since: dict[str, int] = {}
    for registry in registries:
        for duty in registry.duties:
            reach: list[tuple[str, Fraction | int | None]] = []
            early = 2 * grace
            if isinstance(duty, Obligation):
                reach, early = [(duty.kind, 0)], early + int(duty.within * SECOND)
                if duty.trigger:
                    reach.append((duty.trigger.kind, 0))
                    if (delivered := registry.kind(duty.trigger.kind).delivered) is not None:
                        early += int(delivered * SECOND) + 2 * grace  # B4. It may have arrived that much sooner.
            for binder in binders(conditions(duty)):
                if binder.source in HISTORY and (binder.within is not None or binder.after is None):
                    reach.append((binder.of, binder.within if endless else binder.within or 0))
            for kind, within in reach:
                delay = max(each.kind(kind).delivered or 0 for each in registries)
                time = -1 if within is None else start - early - int((within + delay) * SECOND) - 1
                since[kind] = min(since.get(kind, time), time)
    return since
