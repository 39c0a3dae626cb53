"""From certified evidence to what a world is given: the scene, and the intervention that flips a cause."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from fractions import Fraction
from operator import attrgetter
from typing import Any

from audita_check.duties.evaluate import Now
from audita_check.duties.ranges import Range
from audita_check.encoding import Json, spell
from audita_check.errors import quoted
from audita_check.record import statements as record
from audita_check.record.entries import commitment, read_entry, read_statement
from audita_check.registry.declarations import Prohibition
from audita_check.registry.expressions import NOW
from audita_check.slice.builder import Slice
from audita_check.slice.incident import Incident
from audita_check.verdict.analysis import Analysis
from audita_replay import CannotReplay, Intervention, Message, Scene
from audita_replay.salts import joint_salt, salt_of


def _wire(value: Any) -> Json:
    if isinstance(value, tuple):
        return list(map(_wire, value))
    return spell(Fraction(value)) if isinstance(value, Fraction) or type(value) is int else value


def _message(message: record.Message, fields: dict[str, Json]) -> Message:
    to, time = tuple(message.to or ()), message.times.signed
    return Message(message.id, message.name, message.author, message.kind, to, message.cites, fields, time)


def scene_of(certificate: Json, analysis: Analysis, reads: Collection[str]) -> Scene:
    """It shows what a later certificate will: the fields that a rule reads, and all those of the kinds in `reads`."""
    entries = (read_entry(item) for item in certificate["evidence"]["entries"] if type(item) is str)
    statements = {entry.position: entry.statement for entry in entries}
    report = analysis.report
    received: dict[str, dict[str, int]] = defaultdict(dict)
    for holder, message, stamp in analysis.evidence.receipts:
        if stamp.position < report.position or stamp.times.signed < report.times.recorded:
            received[message.id][holder] = stamp.times.signed

    def shown(message: record.Message) -> Message:
        ruled = message.revision.registry.reads
        fields = (field for field in message.fields if message.kind in reads or (message.kind, field.name) in ruled)
        plain = _message(message, {field.name: _wire(message.fields[field]) for field in fields})
        pins = read_statement(statements[message.position])["pins"]
        return replace(plain, pins=pins, received=received[message.id], salt=salt(message), saw=message.saw)

    def salt(message: record.Message) -> str | None:
        opening = certificate["evidence"]["fields"].get(str(message.position), {})
        whole = commitment(opening) == read_statement(statements[message.position])["fields"]
        return salt_of(opening) if whole and message.kind in reads else None

    principals = analysis.evidence.governance.principals
    roles = {name: tuple(principals[name].roles) for name in analysis.principals}
    incident = analysis.slices[0].incident if analysis.slices else None
    involved = {report, *incident.upstream, *incident.safeguards} if incident else {report}
    salts = {message.id: salt(message) for message in involved if message.recorded and message.kind in reads}
    messages = tuple(map(shown, _before_report(analysis)))
    return Scene(analysis.harm.name, shown(report), messages, roles, joint_salt(map(salts.get, sorted(salts))))


def _before_report(analysis: Analysis) -> list[record.Message]:
    """In log order. One that was made before the report and recorded after it goes in at the time that it signs."""
    report = analysis.report
    messages = [message for message in analysis.evidence.messages.values() if message.position < report.position]
    judged = analysis.slices[0].incident.span.messages if analysis.slices else ()
    for late in sorted((each for each in judged if each.position > report.position), key=attrgetter("position")):
        later = (
            at for at, each in enumerate(messages) if each.times.signed > late.times.signed or late.id in each.cites
        )
        messages.insert(next(later, len(messages)), late)
    return messages


def intervention_of(
    slice: Slice, flipped: Collection[int], held: Collection[int] = (), *, instead: bool = True
) -> Intervention:
    """A breach whose duty has an `instead` is replaced, any other message is withheld, and an omission is supplied."""
    incident, messages = slice.incident, {index: message for message, index in slice.index.items()}
    for index in held:
        if index not in messages:
            raise CannotReplay(
                f"a world can hold only messages, and this cause needs {slice.model.variables[index].name}"
            )

    for index in (*flipped, *held):
        if not messages[index].recorded and messages[index] not in incident.unsent:
            raise CannotReplay("this cause has a message that is not in the evidence, so no world can be given it")

    def split(indexes: Collection[int]) -> tuple[list[record.Message], tuple[Message, ...]]:
        chosen = [messages[index] for index in sorted(indexes)]
        unsent = tuple(_required(message) for message in chosen if message in incident.unsent)
        return [message for message in chosen if message not in incident.unsent], unsent

    (sent, supplied), (kept, absent) = split(flipped), split(held)
    replaced = {message.id: fields for message in sent if instead and (fields := _instead(incident, message))}
    withheld = frozenset(message.id for message in sent) - replaced.keys()
    return Intervention(frozenset(withheld), replaced, supplied, frozenset(message.id for message in kept), absent)


def _required(message: record.Message) -> Message:
    if message.unknown or None in message.fields.values():
        raise CannotReplay(f"the evidence does not show what the duty {quoted(message.name)} required")
    plain = _message(message, {field.name: _wire(value) for field, value in message.fields.items()})
    return replace(plain, name=f"{message.name} ({message.id})")


def _instead(incident: Incident, message: record.Message) -> dict[str, Json]:
    """Read in its author's own word. Where several broken duties give one field, the last by name has it."""
    fields = {}
    for case in incident.judged[message]:
        holder = incident.holders[case.holder]
        if (
            case.breached
            and isinstance(duty := case.duty, Prohibition)
            and (sent := holder.own.event_of("sent", message))
        ):
            env = {duty.var: sent, NOW: Now(sent, incident.evidence.cited(message))}
            for field, node in (duty.instead or {}).items():
                if (value := holder.in_own.value(node, env)) is None or isinstance(value, Range):
                    raise CannotReplay(f"the evidence does not show what {quoted(duty.name)} asks for instead")
                fields[field.name] = _wire(value)
    return fields
