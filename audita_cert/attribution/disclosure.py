"""Which fields a certificate opens (docs/auditing.md).

A field that is not shown is unknown, so hiding one can never convict or clear anybody. By default all are hidden on
which nothing rests, and the verdict is derived again from what is left.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from audita_cert.attribution.grounds import grounds
from audita_cert.common.spelling import suggest
from audita_cert.record.read.record import Record
from audita_cert.record.storage.sealed_log import statement_of
from audita_check.encoding import Json
from audita_check.errors import InputError, Rejected, quoted
from audita_check.output.at_issue import Opened, at_issue
from audita_check.output.remarks import conduits
from audita_check.record.entries import field_digest
from audita_check.record.evidence import Evidence
from audita_check.record.statements import Message
from audita_check.registry.declarations import Registry
from audita_check.verdict.analysis import Analysis
from audita_check.verdict.replay import take_in

Shows = Callable[[Message, str], bool]
"""Whether a field of a message may stay open."""


def narrowed(excerpt: Json, evidence: Evidence, shows: Shows) -> tuple[Json, Evidence]:
    """The same excerpt with fewer fields open, and what the checker would make of it. No signature is checked again."""
    openings, messages = {}, {}
    for id, message in evidence.messages.items():
        opening = excerpt["fields"].get(str(message.position), {})
        kept = {name for name, part in opening.items() if type(part) is list and shows(message, name)}
        if kept:
            openings[str(message.position)] = {
                name: field_digest(name, *part) if type(part) is list and name not in kept else part
                for name, part in opening.items()
            }
        fields = {field: value for field, value in message.fields.items() if field.name in kept}
        messages[id] = replace(message, fields=fields, asked=())
    fewer = replace(evidence, messages=messages, unrecorded=dict(evidence.unrecorded), openings=openings)
    return excerpt | {"fields": openings}, fewer


def least(excerpt: Json, analysis: Analysis, suffices: Callable[[Analysis], bool]) -> Json:
    """The excerpt with only the fields on which the verdict rests. `suffices` is shown each fresh analysis.

    The last one that it accepts is of the excerpt that is returned.
    """
    if _has_a_world(analysis):
        return excerpt
    evidence, repeated = analysis.evidence, _repetitions(analysis)
    opened = {(message, name) for message, name in _opened(excerpt, evidence) if message not in repeated}
    asked = {(message, name) for message, name in opened if name in message.asked}
    spare = opened - _needed(analysis, asked)

    def without(closed: set[Opened]) -> Json | None:
        shorter, fewer = narrowed(excerpt, evidence, lambda message, name: (message, name) not in closed)
        with suppress(Rejected):
            again = Analysis(fewer, analysis.report.position, analysis.harm.name)
            take_in(again, analysis.sequel)
            if _truths(again) == _truths(analysis) and suffices(again):
                return shorter
        return None

    if not spare or (shortest := without(spare)):
        return shortest if spare else excerpt
    # Something rests on one of them after all, such as that a hole can hide no breach. So try them field by field.
    closed = opened - asked
    shortest = without(closed) or excerpt
    for field in sorted({(message.kind, name) for message, name in spare & asked}):
        more = closed | {(message, name) for message, name in spare if (message.kind, name) == field}
        if shorter := without(more):
            closed, shortest = more, shorter
    return shortest


def _needed(analysis: Analysis, asked: set[Opened]) -> set[Opened]:
    """Of the fields that the rules asked for, those that are at issue or that settled something."""
    before = {message: message.asked for message in analysis.evidence.messages.values()}
    needed = set(filter(at_issue(analysis).__contains__, asked))
    if analysis.slices and asked - needed:
        needed.update(filter(grounds(analysis.slices[0].incident, asked).__contains__, asked))
    for message, names in before.items():  # What was asked for here must not be opened in a later certificate.
        message.asked = names
    return needed


def _truths(analysis: Analysis) -> object:
    """What a verdict tells and a claim leaves out."""
    cases = [case for cases in analysis.cases.values() for case in cases]
    occasions = [
        (case.duty, case.holder, case.message and case.message.id, case.breached, case.doubt, case.met, case.pending)
        for case in cases
    ]
    ties = {
        (message.id, tie.message.id, tie.sure)
        for incident in (slice.incident for slice in analysis.slices[:1])
        for message in (incident.report, *incident.ancestors)
        for tie in incident.trail.ties(message)
    }
    return occasions, ties, [[*slice.answers.questions] for slice in analysis.slices]


def _has_a_world(analysis: Analysis) -> bool:
    """A world is given every field that a rule reads, and the other side must be able to run it on the certificate."""
    plans = analysis.sequel.replays if analysis.sequel else ()
    return "world" in analysis.report.pins or any(plan.statement.get("report") == analysis.report.id for plan in plans)


def _repetitions(analysis: Analysis) -> set[Message]:
    """V6. That a party only passed a message on is shown by all the fields of both."""
    names, found = conduits(analysis), set[Message]()
    for message in {message for slice in analysis.slices for message in slice.producers if message.author in names}:
        same = (each for each in analysis.evidence.cited(message) if each.kind == message.kind)
        found |= {message, next(each for each in same if each.fields == message.fields)}
    return found


def _opened(excerpt: Json, evidence: Evidence) -> Iterable[Opened]:
    for message in evidence.messages.values():
        opening = excerpt["fields"].get(str(message.position), {})
        yield from ((message, name) for name, part in opening.items() if type(part) is list)


class WithheldFields:
    """Single fields that the auditor keeps back, each named as KIND.FIELD or MESSAGE.FIELD.

    A name that fits no field is refused, since a slip would disclose what was meant to be withheld.
    """

    def __init__(self, references: Collection[str], record: Record, registries: list[Registry]) -> None:
        self.declared: dict[str, set[str]] = defaultdict(set)
        for registry in registries:
            for kind, declared in registry.kinds.items():
                self.declared[kind].update(declared.fields)
        self.hidden = {self._find(reference, record) for reference in references}

    def shows(self, message: Message, name: str) -> bool:
        return self.hidden.isdisjoint([(message.kind, name), (message.position, name)])

    def _find(self, reference: str, record: Record) -> tuple[str | int, str]:
        # A field's own name may have dots, as a message's may.
        known = (name for names in self.declared.values() for name in names if reference.endswith(f".{name}"))
        name = max(known, key=len, default=reference.rpartition(".")[2])
        if not (owner := reference[: -len(name) - 1]) or not name:
            raise InputError(f"{quoted(reference)} names no field", "write KIND.FIELD or MESSAGE.FIELD")
        place: str | int = owner
        if (kind := owner) not in self.declared:
            entry = record.entry(place := record.find(owner))
            kind = statement_of(entry)["kind"] if entry else ""
        if name not in (fields := self.declared.get(kind, set())):
            raise InputError(f"{quoted(kind)} has no field {quoted(name)}", suggest(name, sorted(fields), "fields"))
        return place, name


class Revealed(NamedTuple):
    kind: str
    field: str
    messages: list[str]
    """The names of those in which it is open."""
    among: int
    """How many of the kind the certificate carries."""


def revealed(certificate: Json, evidence: Evidence) -> list[Revealed]:
    """Each field that a certificate opens in some message. `evidence` has its entries, with any fields."""
    carried = Counter(message.kind for message in evidence.messages.values())
    names = defaultdict(list)
    for message, name in _opened(certificate["evidence"], evidence):
        names[message.kind, name].append(message.name)
    return [Revealed(kind, name, messages, carried[kind]) for (kind, name), messages in sorted(names.items())]
