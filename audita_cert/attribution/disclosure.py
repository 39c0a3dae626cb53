"""Which fields a certificate opens (docs/auditing.md).

A field that is not shown is unknown, so hiding one can never convict or clear anybody. One that the checker never asks
for cannot change anything at all, and those are the ones that are hidden by default.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from audita_cert.common.spelling import suggest
from audita_cert.record.read.record import Record
from audita_cert.record.storage.sealed_log import statement_of
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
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


def least(excerpt: Json, analysis: Analysis) -> tuple[Json, Analysis] | None:
    """With only the fields that the verdict has asked for so far, analysed afresh. None if nothing can be hidden."""
    if _has_a_world(analysis):
        return None
    evidence, repeated = analysis.evidence, _repetitions(analysis)

    def is_needed(message: Message, name: str) -> bool:
        return name in message.asked or message in repeated

    if all(is_needed(*each) for each in _opened(excerpt, evidence)):
        return None
    excerpt, fewer = narrowed(excerpt, evidence, is_needed)
    again = Analysis(fewer, analysis.report.position, analysis.harm.name)
    take_in(again, analysis.sequel)
    return excerpt, again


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


def _opened(excerpt: Json, evidence: Evidence) -> Iterable[tuple[Message, str]]:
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
