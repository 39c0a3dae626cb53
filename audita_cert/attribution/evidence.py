"""Choosing the incident in a record, and gathering the evidence that its certificate must carry."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from audita_cert.attribution.beyond import late_statements
from audita_cert.attribution.disclosure import WithheldFields, narrowed
from audita_cert.attribution.lookback import Lookback
from audita_cert.attribution.scope import Scope
from audita_cert.common.spelling import suggest
from audita_cert.common.standards import check_standard
from audita_cert.record.read.excerpt import Part, open_excerpt
from audita_cert.record.read.record import Record
from audita_cert.record.storage.sealed_log import statement_of
from audita_check.certificates.check import CERTIFICATE_FORMAT, adopt
from audita_check.encoding import Json
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.entries import REPLAYS
from audita_check.record.evidence import Evidence, ShortChain
from audita_check.record.excerpt import open_evidence
from audita_check.record.governance import Governance
from audita_check.record.statements import Message
from audita_check.registry.declarations import Harm, Registry, read_registry
from audita_check.slice.builder import Slice
from audita_check.slice.completions import NoAnswers
from audita_check.slice.incident import Incident
from audita_check.slice.scope import LeftOut, OutOfScope, check_scope
from audita_check.slice.window import find_report, rules_for, window
from audita_check.verdict.analysis import Analysis
from audita_check.verdict.replay import open_sequel, shared_entries, take_in

LISTED = 10


class Request(NamedTuple):
    """Which incident to certify, and what to show of it."""

    incident: str | None = None
    harm: str | None = None
    withhold: Collection[str] = ()
    all_fields: bool = False
    standard: Json | None = None
    withhold_fields: Collection[str] = ()
    examine: Collection[str] = ()
    """Those to examine in a large window, beside the ones that the harm concerns."""
    examine_all: bool = False


class Stretch(NamedTuple):
    """An incident, and the range of the log that S2 gives it."""

    report: Message
    harm: Harm
    governance: Governance
    start: int
    first: int
    last: int


class Gatherer:
    def __init__(self, record: Record, request: Request) -> None:
        self.record, self.request = record, request
        self.withheld = {record.find(name) for name in request.withhold}
        self.replayed: set[str] = set()
        """The ids of the reports for which a plan is sealed."""
        end = record.size - 1
        self.last = record.excerpt(end, end, reads=())
        at_end = self.at_end = open_evidence(self.last, record.trust)
        sealed, self.replayless = at_end.governance, not at_end.lost and REPLAYS not in self.last["heads"]
        for name in request.examine:
            if name not in sealed.principals:
                help = suggest(name, sealed.principals, "principals")
                raise InputError(f"{quoted(name)} held no role at the time of the incident", help)
        self.registries = [revision.registry for revision in sealed.revisions]
        self.withheld_fields = WithheldFields(request.withhold_fields, record, self.registries)
        if request.standard is not None:
            standard = read_registry(request.standard)
            check_comparable(standard, sealed)
            self.registries = [standard]
            adopt(at_end, request.standard)
        self.reads = None if request.all_fields else {pair for each in self.registries for pair in each.reads}

    def gather(self) -> tuple[Json, Analysis]:
        """The start of a certificate, with what the checker will make of its evidence."""
        position = self._choose_report()
        _, alone = self._open(position, position, {})
        report = next((message for message in alone.messages.values() if message.position == position), None)
        if report is None:
            raise InputError("the report is suspect, so nothing can rest on it", "`audita verify` says why")
        harm = self._choose_harm(alone, report)
        start = each.start if (each := window(report, harm)) else report.times.recorded
        grace = alone.governance.grace
        first = self.record.last_before(start) or 0
        last = self.record.first_from(position, report.times.recorded + grace + 1) or self.record.size - 1
        ending = self._ending(report, harm)
        stretch = Stretch(report, harm, alone.governance, start, first, last)
        excerpt, analysis = self._in_scope(stretch) or self._analyse(stretch, None)
        evidence = analysis.evidence
        unknown = (message.position for message in analysis.unknown)
        if shredded := sorted(filter(self.record.sealed.store.is_shredded, unknown)):
            excerpt["shredded"], evidence.shredded = shredded, frozenset(shredded)
        base = {"format": CERTIFICATE_FORMAT, "evidence": excerpt, "report": position, "harm": harm.name}
        if evidence.scope is not None:
            base["scope"] = sorted(evidence.scope)
        if kinds := analysis.evidence.short.kinds:
            base["short"] = {"kinds": sorted(kinds), "end": False}
        sequel = None
        if ending is not None and analysis.sequel is None:
            shared = set(shared_entries(excerpt))
            entries = [item for item in ending["entries"] if item not in shared]
            base["sequel"] = {"entries": entries, "proof": ending["proof"], "heads": ending["heads"]}
            sequel = open_sequel(analysis, excerpt, base["sequel"], self.record.trust)
        take_in(analysis, sequel)
        return base, analysis

    def _in_scope(self, stretch: Stretch) -> tuple[Json, Analysis] | None:
        """None if the window is to be examined whole, or if the recorder's tallies do not allow for less."""
        # A world is given the whole window, and the other side must be able to run it on the certificate.
        if self.request.examine_all or "world" in stretch.report.pins or stretch.report.id in self.replayed:
            return None
        with suppress(Rejected):
            scope = Scope(self.record, self.at_end, stretch.report, stretch.first, stretch.last)
            if not scope.is_worth_having():
                return None
            scope.examined.update(self.request.examine)
            self._sketch(stretch, scope)
            while True:
                try:
                    excerpt, analysis = self._analyse(stretch, scope)
                except OutOfScope as outside:
                    scope.examined |= outside.names
                except LeftOut as left:
                    if not scope.insists_on(left.shares):
                        raise
                else:
                    if not scope.grows_for(analysis):
                        return None if scope.gives_way(analysis) else (excerpt, analysis)
        return None

    def _sketch(self, stretch: Stretch, scope: Scope) -> None:
        """Take in those nearest to the harm, before anybody's word is read. Too much is open then to split on."""
        _, evidence = self._cut(stretch, self._lookback(stretch, ()), scope, sketch=True)
        report, harm, _ = find_report(evidence, stretch.report.position, stretch.harm.name)
        if evidence.lost or (timed := window(report, harm)) is None:
            return
        try:
            incident = Incident(evidence, report, harm, timed)
            check_scope(incident, Slice(incident, NoAnswers()).index)
        except OutOfScope as outside:
            scope.examined |= outside.names
        except (LeftOut, ShortChain):
            pass

    def _lookback(self, stretch: Stretch, among: Collection[str]) -> Lookback:
        report, _, governance, start, first, last = stretch
        back = Lookback(self.record, self.registries, governance, report, first, start, among)
        back.further |= late_statements(self.record, report, last, among)
        if last == self.record.size - 1:
            back.since[REPLAYS] = -1
        return back

    def _analyse(self, stretch: Stretch, scope: Scope | None) -> tuple[Json, Analysis]:
        """With evidence from as far back as decides the findings."""
        back = self._lookback(stretch, scope.examined if scope else self.at_end.governance.principals)
        while True:
            excerpt, evidence = self._cut(stretch, back, scope)
            try:
                analysis = Analysis(evidence, stretch.report.position, stretch.harm.name)
            except ShortChain as short:
                back.meet(short)
            else:
                if not back.goes_further_for(analysis):
                    return excerpt, analysis

    def _cut(
        self, stretch: Stretch, back: Lookback, scope: Scope | None, *, sketch: bool = False
    ) -> tuple[Json, Evidence]:
        part, since = scope.cut(back.since, sketch=sketch) if scope else (None, back.since)
        excerpt, evidence = self._open(stretch.first, stretch.last, since, back.further, part)
        evidence.short = back.short(evidence)
        evidence.scope = frozenset(scope.examined & evidence.governance.principals.keys()) if scope else None
        return excerpt, evidence

    def _ending(self, report: Message, harm: Harm) -> Json | None:
        """The last entry, with every plan and result, unless some is lost. What their worlds read is shown."""
        if self.replayless:
            return self.last
        end = self.record.size - 1
        with suppress(InputError, Rejected):
            excerpt = self.record.excerpt(end, end, since={REPLAYS: -1}, reads=())
            evidence = open_evidence(excerpt, self.record.trust)
            for _, plan, _ in evidence.replays:
                self.replayed.add(plan.get("report"))
                if self.reads is not None and (plan.get("report"), plan.get("harm")) == (report.id, harm.name):
                    self.reads |= {
                        (kind, name)
                        for kind in plan["reads"]
                        for each in self.registries
                        for name in each.kind(kind).fields
                    }
            return None if evidence.lost else excerpt
        return None

    def _open(
        self, first: int, last: int, since: dict[str, int], further: Collection[int] = (), part: Part | None = None
    ) -> tuple[Json, Evidence]:
        record = self.record
        excerpt, evidence = open_excerpt(
            record.sealed, record.trust, first, last, since, self.reads, self.withheld, further, part
        )
        if self.withheld_fields.hidden:
            excerpt, evidence = narrowed(excerpt, evidence, self.withheld_fields.shows)
        if self.request.standard is not None:
            adopt(evidence, self.request.standard)
        return excerpt, evidence

    def _choose_report(self) -> int:
        if self.request.incident is not None:
            return self.record.find(self.request.incident)
        harms = [harm for registry in self.registries for harm in registry.harms.values()]
        if not harms:
            raise InputError("the registry declares no harm", "add a `harm` rule, or try duties with `audita duty try`")
        wanted = self.request.harm
        if wanted is not None and all(harm.name != wanted for harm in harms):
            names = [harm.name for harm in harms]
            raise InputError(f"the registry has no harm {quoted(wanted)}", suggest(wanted, names, "harms"))
        kinds = sorted({harm.kind for harm in harms if wanted in (None, harm.name)})
        reports = sorted(position for kind in kinds for position in self.record.messages(kind))
        if not reports:
            help = f"a harm is reported by a sealed message of the kind {' or '.join(map(quoted, kinds))}"
            raise InputError("the record holds no report of a harm", help)
        if len(reports) > 1:
            entries = filter(None, map(self.record.entry, reports[-LISTED:]))
            names = [quoted(statement_of(entry)["name"] or f"#{entry.position}") for entry in entries]
            help = f"choose one with --incident: {'..., ' if len(reports) > LISTED else ''}{', '.join(names)}"
            raise InputError(f"the record holds {len(reports)} reports of harm", help)
        return reports[0]

    def _choose_harm(self, evidence: Evidence, report: Message) -> Harm:
        rules = (
            harm for revision in reversed(rules_for(evidence, report)) for harm in revision.registry.harms.values()
        )
        harms = {harm.name: harm for harm in rules if harm.kind == report.kind}
        wanted = self.request.harm
        if not harms:
            message = f"{quoted(report.name)} is a {quoted(report.kind)} message, which reports no harm"
            raise InputError(message, "name a report with --incident, or leave that out to have them listed")
        if wanted in harms or (wanted is None and len(harms) == 1):
            return find_report(evidence, report.position, wanted or next(iter(harms))).harm
        problem = "may report several harms" if wanted is None else f"does not report {quoted(wanted)}"
        raise InputError(f"{quoted(report.name)} {problem}", f"choose with --harm: {', '.join(map(quoted, harms))}")


def check_comparable(draft: Registry, sealed: Governance) -> None:
    """A rule that reads what no message in the log can hold would silently never fire."""
    registries = [revision.registry for revision in sealed.revisions]
    for kind, name in sorted(draft.reads):
        if not any(each.kind(kind).fields.get(name) == draft.kinds[kind].fields[name] for each in registries):
            message = f"no sealed revision gives {quoted(kind)} a field {quoted(name)} of that type and unit"
            raise InputError(message, "declare it as `audita duty show RECORD` does")
    check_standard(draft.core, sealed)
    for duty in draft.duties:
        if not any(duty.role in each.roles for each in registries):
            message = f"{quoted(duty.name)} binds the role {quoted(duty.role)}, which no sealed revision has"
            raise InputError(message, "use the roles that `audita duty show RECORD` lists")
