"""Several files, one incident: their messages in one order, signed into one new record."""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, cast

from audita_cert.common.progress import counted, steps
from audita_cert.common.values import parse_time
from audita_cert.importers.events import Event, MessageEvent, PrincipalEvent, ReceiptEvent
from audita_cert.importers.mapped.coverage import Coverage, spans_of
from audita_cert.importers.mapped.entries import Entry, Warn
from audita_cert.importers.mapped.files import File, open_files
from audita_cert.importers.mapped.formats import Format
from audita_cert.importers.mapped.keys import Placed, bind_keys
from audita_cert.importers.mapped.spelling import respell
from audita_cert.importers.mapped.traffic import NOT_JSON
from audita_cert.importers.order import Timed, in_order
from audita_cert.importers.provenance import Salts
from audita_cert.importers.writer import Imported, Writer, new_record
from audita_cert.mapping.facts import MOST_WARNINGS, Heard, Missed, Said, Tally
from audita_cert.mapping.plan import Plan
from audita_cert.mapping.reading import located
from audita_cert.mapping.references import References
from audita_cert.mapping.routes import SourceMapping
from audita_cert.mapping.scribe import Scribe, SourceTime
from audita_cert.mapping.translator import Translator
from audita_cert.record.signing.operator import Operator
from audita_cert.record.signing.protocol import DEFAULT_GRACE
from audita_check.duties.timing import Interval
from audita_check.encoding import SECOND, Json, spell
from audita_check.errors import InputError, quoted
from audita_check.record.governance import Revision
from audita_check.registry.declarations import Registry, read_registry

CROWD = 32


class Written(NamedTuple):
    """An event of an event file."""

    event: Timed
    when: Interval


Turn = tuple[tuple[int, float], Said | Missed | Written]


def import_sources(paths: Sequence[Path], mapping: SourceMapping, core: Json, out: Path, warn: Warn) -> Imported:
    """Write a sealed record to `out` and its trust file to `out.trust`: both, or on any error neither."""
    registry, tally = read_registry(core), Tally(warn)
    with new_record(out) as draft:
        files = open_files(paths, mapping, warn)
        written = list(_written(files, registry))
        writer = Writer(registry, [*_declared(files, written, mapping, registry), *(each.event for each in written)])
        plan, whole = Plan(mapping, registry, writer.principals), spans_of(files)[1]
        translator = Translator(plan, tally, whole.earliest)
        turns = _turns(files, written, translator, warn)
        clock = SourceTime(whole.earliest)
        # An audit reads on past the report for this long, and so takes in whatever may have come before it.
        grace = DEFAULT_GRACE + max(2 * (file.tolerance or 0) + 2 * file.tick for file in files)
        with draft.recorder(_terms(files, mapping, draft.salts), clock, grace) as log:
            Operator(log, draft.key, clock=clock).revise(core)
            revision, references = cast(Revision, log.revision()), References(mapping, float("inf"))
            scribe = Scribe(log, draft.key, revision, plan, translator.principals, references, tally, clock)
            if whole.earliest and any(file.format is not Format.JSON for file in files):
                # A capture starts in the middle of things, after the order or the permit that a party is acting on.
                earlier = sorted(plan.excusing | translator.owed_before)
                scribe.miss(Missed(None, earlier, Interval(0, whole.earliest - 1)), in_transit=False)
            scribe.organisations = writer.organisations
            scribe.begin(plan.principals, whole.earliest)
            writer.voices = scribe.voices
            for _, item in steps("Recording messages", turns):
                if isinstance(item, Written):
                    clock.reach(item.when.latest)
                    writer.write(log, item.event, item.when)
                else:
                    scribe.write(item)
                    scribe.flush()
            scribe.vouch(whole.latest)
            clock.reach(whole.latest + grace + 1)
    messages = sum(bool(getattr(getattr(item, "event", item), "kind", "")) for _, item in turns)
    return draft.imported(len(scribe.voices), messages, tally.totals() if mapping.routes else {})


def _written(files: Sequence[File], registry: Registry) -> Iterator[Written]:
    """The events of all the event files, each after those that it refers to."""
    origin = {event.place: file for file in files for event in file.events}
    timed = [
        _with_true_times(each, file, registry) for file in files for each in file.events if isinstance(each, Timed)
    ]
    for event in in_order(sorted(timed, key=lambda each: each.time), max(file.tolerance or 0 for file in files)):
        yield Written(event, origin[event.place].around(event.time, event.time))


def _with_true_times(event: Timed, file: File, registry: Registry) -> Timed:
    """A field that holds a time is by the same clock as its message."""
    if isinstance(event, ReceiptEvent) or not file.source.offset:
        return event
    fields = dict(event.fields)
    for name, declared in registry.kind(event.kind).fields.items():
        if declared.type == "time" and isinstance(value := fields.get(name), str):
            with located(event.place):
                fields[name] = Fraction(parse_time(value) + file.source.offset, SECOND)
    return replace(event, fields=fields)


def _declared(
    files: Sequence[File], written: Sequence[Written], mapping: SourceMapping, registry: Registry
) -> Iterator[Event]:
    """An event file may name whoever the mapping or another event file declares."""
    named = mapping.principals.items()
    principals = [PrincipalEvent(mapping.where, name, roles, mapping.organisations.get(name)) for name, roles in named]
    principals += [event for file in files for event in file.events if isinstance(event, PrincipalEvent)]
    yield from principals
    known = {principal.name for principal in principals}
    for event, _ in written:
        author, to = (event.author, event.to) if isinstance(event, MessageEvent) else (event.by, ())
        senders = registry.kind(event.kind).by if isinstance(event, MessageEvent) else ()
        for name in [author, *to]:
            if name not in known and (role := mapping.role_for(name, senders if name == author else ())):
                known.add(name)
                yield PrincipalEvent(event.place, name, [role])


def _turns(files: Sequence[File], written: Sequence[Written], translator: Translator, warn: Warn) -> list[Turn]:
    """All that is to be signed, in order. A hole takes its turn as it starts, however much later it showed."""
    plan, messages, missed = translator.plan, list[Placed](), list[Missed]()
    authors = {file: {each.author for each in file.events if isinstance(each, MessageEvent)} for file in files}
    addressed = [each for each in reversed(written) if isinstance(each.event, MessageEvent)]
    heard = heapq.merge(*map(_timed, files), key=lambda each: each[0].latest)
    for when, file, entry in counted("Mapping messages", heard, sum(len(file.contents.entries) for file in files)):
        while addressed and addressed[-1].when.latest <= when.latest:
            event, sent = cast(tuple[MessageEvent, Interval], addressed.pop())
            translator.expect_responses(event.to, event.kind, sent.latest)
        if entry is file.contents.entries[0]:  # Nothing shows what came before it.
            translator.changes.doubt(file.source, min(when.earliest, file.source.start or when.earliest))
        for fact in _translated(file, entry, when, translator):
            if isinstance(fact, Missed):
                missed.append(fact)
            else:
                messages.append(Placed(fact, file, len(messages) + 1, (fact.when.latest, len(messages))))
                authors[file].add(fact.author)
    if not (messages or written):
        help = "compare the mapping with what `audita import FILE` drafts"
        raise InputError("no message of the files is recorded by any route", help, plan.mapping.where)
    translator.warn_of_unused_routes()
    _warn_of_crowds([each.said for each in messages], plan, warn)
    fields = [list(each.event.fields.values()) for each in written if isinstance(each.event, MessageEvent)]
    respell([each.said for each in messages], plan.registry, [*translator.principals, *fields])
    bind_keys(messages, missed, plan.reports)
    coverage = Coverage(plan, translator.principals, files, authors)
    reports = [each.said.when.latest for each in messages if each.said.kind in plan.reports]
    reports += [when.latest for event, when in written if getattr(event, "kind", "") in plan.reports]
    missed += [
        *translator.lines.drop_all(coverage.whole.latest),
        *coverage.holes(warn, max(reports, default=coverage.whole.latest)),
    ]
    turns: list[Turn] = [((each.when.earliest, -1), each._replace(keys=())) for each in missed]
    turns += [(each.turn, each.said) for each in messages]
    return sorted([*turns, *_turns_of_events(written)], key=lambda turn: turn[0])


def _warn_of_crowds(messages: Sequence[Said], plan: Plan, warn: Warn) -> None:
    """Each message that a report may follow is one more way to answer the open questions, and an audit tries 256."""
    for report in [each for each in messages if each.kind in plan.reports][-MOST_WARNINGS:]:
        kinds, (start, end) = {link.kind for link in plan.registry.kind(report.kind).links}, report.when
        rivals = (
            each for each in messages if each.kind in kinds and start <= each.when.latest and each.when.earliest <= end
        )
        for (author, kind), count in Counter((each.author, each.kind) for each in rivals).most_common(1):
            if count > CROWD:
                doubt = f"{report.origin} may follow any of {count} {quoted(kind)} messages from {quoted(author)}"
                period = spell(Fraction(max(1, (end - start) * 100 // SECOND // 10), 100))
                warn(f'{doubt}, which may be too many to decide; give their route sample = "{period} s"')


def _timed(file: File) -> Iterator[tuple[Interval, File, Entry]]:
    return ((file.when(entry), file, entry) for entry in file.contents.entries)


def _translated(file: File, entry: Entry, when: Interval, translator: Translator) -> Sequence[Said | Missed]:
    if entry.topic is None:
        return translator.lose(file.source, when, bare=entry.raw is NOT_JSON)
    with located(entry.place):
        payload = file.contents.decode(entry.raw)
        return translator.hear(Heard(file.source, entry.topic, payload, when, entry.place, entry.clock))


def _turns_of_events(written: Sequence[Written]) -> Iterator[Turn]:
    reached: dict[str | None, int] = {}
    for number, each in enumerate(written):
        event = each.event
        references = [*event.cites, *event.saw] if isinstance(event, MessageEvent) else [event.message]
        time = max([each.when.latest, *(reached.get(id, 0) for id in references)])
        if isinstance(event, MessageEvent):
            reached[event.id] = time
        yield (time, number), each


def _terms(files: Sequence[File], mapping: SourceMapping, salts: Salts) -> dict[str, str]:
    """What the record says of where it came from (spec/record.md, R2)."""
    terms = {"source": ", ".join(file.name for file in files), "mapping": mapping.digest}
    for number, file in enumerate(files, 1):
        offset, tolerance = (spell(Fraction(each, SECOND)) for each in (file.source.offset, file.tolerance or 0))
        about = {"file": file.name, "salted": salts.seal(file.sha256), "custodian": file.source.custodian}
        about |= {"offset": offset, "tolerance": tolerance}
        terms |= {f"{number}.{key}": text for key, text in about.items() if text}
    return {key: text for key, text in terms.items() if text}
