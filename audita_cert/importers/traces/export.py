"""The messages of a trace, written as a record's events with the fields of the stock registry."""

import re
from collections import defaultdict
from fractions import Fraction

from audita_cert.importers.events import Event, MessageEvent, PrincipalEvent, ReceiptEvent
from audita_cert.importers.traces.arithmetic import calculated
from audita_cert.importers.traces.complaints import Subject
from audita_cert.importers.traces.content import as_text
from audita_cert.importers.traces.figures import Figure, received_figures, stated_figures
from audita_cert.importers.traces.messages import COMPLAINANT, Message, Party, Receipt

MAX_TEXT = 2**20
"""Characters of one message that are recorded. Figures are taken from all of it."""

Held = dict[Message, tuple[list[Fraction], set[Fraction]]]
"""For each message that an agent has received: its figures as written, and with the forms that replies gave them."""


def events(subject: Subject, source: str) -> list[Event]:
    flow = subject.flow
    flow.log.now, flow.log.span = max(step.span.end for step in flow.tree.steps), "complaint"
    complaint = flow.log.send(COMPLAINANT, "complaint", None, subject.messages, main=True)
    log = flow.log.entries
    names = _names([entry.holder if isinstance(entry, Receipt) else entry.author for entry in log])
    recipients = defaultdict(list)
    for entry in log:
        if isinstance(entry, Receipt):
            recipients[entry.message].append(names[entry.holder])
    fields = _fields(log) | {complaint: {"span": _label(subject.span)}}

    result: list[Event] = [PrincipalEvent(source, name, [party.role]) for party, name in names.items()]
    for entry in log:
        if isinstance(entry, Receipt):
            result.append(ReceiptEvent(source, _label(entry.message.id), entry.time, names[entry.holder]))
        else:
            result.append(
                MessageEvent(
                    f"{source} (span {entry.id})",
                    _label(entry.id),
                    entry.time,
                    names[entry.author],
                    entry.kind,
                    fields[entry],
                    to=recipients[entry],
                    cites=[_label(cited.id) for cited in entry.cites],
                    inferred=bool(entry.cites) and entry is not complaint,
                    pins={key: _label(value) for key, value in entry.pins.items()},
                )
            )
    return result


def _label(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", as_text(text)).strip()[:180]


def _names(parties: list[Party]) -> dict[Party, str]:
    """Agents keep their own names. Any other party that shares one takes its role as a suffix."""
    names: dict[Party, str] = {}
    for party in sorted(dict.fromkeys(parties), key=lambda party: party.role != "agent"):
        name = plain = _label(party.name) or party.role
        copies = 0
        while name in names.values():
            copies += 1
            name = f"{plain} ({party.role}{f' {copies}' if copies > 1 else ''})"
        names[party] = name
    return names


def _fields(log: list[Message | Receipt]) -> dict[Message, dict[str, object]]:
    """A field that the trace does not show is None.

    The duty compares exact numbers. So where a reply gives a received number in another spelling, or rounded, that form
    is added to the `figures` of the message that held the number.
    """
    fields: dict[Message, dict[str, object]] = {}
    written: dict[Message, list[Fraction]] = {}
    figures: dict[Message, set[Fraction]] = {}
    inbox: dict[Party, list[Message]] = defaultdict(list)
    calls: dict[Party, list[str]] = defaultdict(list)
    for entry in log:
        if isinstance(entry, Receipt):
            inbox[entry.holder] += [entry.message] if entry.message in written else []
            continue
        fields[entry] = {"text": entry.text and entry.text[:MAX_TEXT], "figures": None}
        if entry.kind == "call":
            calls[entry.author].append(entry.text or "")
        if entry.kind in ("call", "result"):
            fields[entry]["tool"] = entry.tool
        if entry.kind == "reply":
            held = {message: (written[message], figures[message]) for message in inbox[entry.author]}
            fields[entry] |= _reply_fields(entry.text, held, calls[entry.author])
        if entry.text is not None and entry.kind != "gap":
            figures[entry] = received_figures(entry.text)
            written[entry] = sorted(figures[entry])
    for message, values in figures.items():
        fields[message]["figures"] = sorted(values)
    return fields


def _reply_fields(text: str | None, held: Held, calls: list[str]) -> dict[str, object]:
    if text is None:
        return {"stated": None, "calculated": None}
    settled = {figure: _settle(figure, held) for figure in stated_figures(text)}
    received = set[Fraction]().union(*(figures for _, figures in held.values()))
    unreceived = [figure for figure, values in settled.items() if not received.issuperset(values)]
    return {
        "stated": sorted({value for values in settled.values() for value in values}),
        "calculated": unreceived and calculated(text, unreceived, (message.text or "" for message in held), calls),
    }


def _settle(figure: Figure, held: Held) -> list[Fraction]:
    """The numbers that a figure states, on the reading that is best for its author."""

    def exact(value: Fraction) -> bool:
        return any(value in figures for _, figures in held.values())

    if exact(figure.value):
        return [figure.value]
    if figure.items and all(map(exact, figure.items)):
        return list(figure.items)
    for written, figures in held.values():
        if figure.among(written):
            figures.add(figure.value)
            break
    return [figure.value]
