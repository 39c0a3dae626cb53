"""The messages of a trace, written as a record's events with the fields that the registry declares."""

import re
from collections import defaultdict

from audita_cert.importers.events import Event, MessageEvent, PrincipalEvent, ReceiptEvent
from audita_cert.importers.traces.content import as_text
from audita_cert.importers.traces.figures.judging import Held, judge
from audita_cert.importers.traces.flow.complaints import Subject
from audita_cert.importers.traces.flow.messages import COMPLAINANT, Message, Party, Receipt
from audita_cert.importers.traces.flow.seen import shorten
from audita_cert.importers.traces.registry import binders, reads_citations
from audita_cert.importers.traces.tools.kinds import STOCK, ToolKinds
from audita_cert.importers.traces.tools.wording import DERIVED, derived
from audita_check.registry.declarations import Registry

MAX_TEXT = 2**20
"""Characters of one message that are recorded. Figures are taken from all of it."""

Entry = Message | Receipt


def events(subject: Subject, registry: Registry, tools: ToolKinds, source: str) -> list[Event]:
    flow = subject.flow
    flow.log.now, flow.log.span = max(step.span.end for step in flow.tree.steps), "complaint"
    complaint = flow.log.send(COMPLAINANT, "complaint", None, subject.messages, main=True)
    fields = _stock_fields(
        flow.log.entries, registry, {"conversation": label(flow.conversation), "span": label(subject.span)}
    )
    if not (exact := reads_citations(registry)):
        shorten([entry for entry in flow.log.entries if isinstance(entry, Message)])
    log = _with_typed(subject, tools, fields, with_saw=exact)
    names = party_names(log)
    recipients = defaultdict(list)
    for entry in log:
        if isinstance(entry, Receipt):
            recipients[entry.message].append(names[entry.holder])
    result: list[Event] = [PrincipalEvent(source, name, [party.role]) for party, name in names.items()]
    for entry in log:
        if isinstance(entry, Receipt):
            missed = _missed(entry.message, registry) if entry.holder.role == "agent" else []
            result.append(ReceiptEvent(source, label(entry.message.id), entry.time, names[entry.holder], missed))
        else:
            result.append(
                MessageEvent(
                    f"{source} (span {entry.id})",
                    label(entry.id),
                    entry.time,
                    names[entry.author],
                    entry.kind,
                    fields[entry],
                    to=recipients[entry],
                    cites=[label(cited.id) for cited in entry.cites],
                    saw=[label(seen.id) for seen in entry.saw],
                    inferred=bool(entry.cites or entry.saw) and entry is not complaint,
                    pins={key: label(value) for key, value in entry.pins.items()},
                )
            )
    return result


def label(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", as_text(text)).strip()[:180]


def party_names(log: list[Entry]) -> dict[Party, str]:
    """Agents keep their own names. Any other party that shares one takes its role as a suffix."""
    parties = [entry.holder if isinstance(entry, Receipt) else entry.author for entry in log]
    names: dict[Party, str] = {}
    for party in sorted(dict.fromkeys(parties), key=lambda party: party.role != "agent"):
        name = plain = label(party.name) or party.role
        copies = 0
        while name in names.values():
            copies += 1
            name = f"{plain} ({party.role}{f' {copies}' if copies > 1 else ''})"
        names[party] = name
    return names


def _missed(message: Message, registry: Registry) -> list[str]:
    """The kinds for which the receiver's word has a hole here, so that no duty convicts on their absence."""
    if not message.hides:
        return []
    read = {(kind, source) for _, kind, source in binders(registry)}
    received = {kind for kind, source in read if source == "received" and "agent" not in registry.kinds[kind].by}
    hidden = {
        "requests": {"request"} if {("request", name) for name in ("text", *DERIVED)} & registry.reads else set(),
        "results": received - set(STOCK),
        "context": received & {"context"},
        # A hole among its own kinds also keeps an agent from being cleared, so it is made only where a duty needs it.
        "outputs": {kind for kind, source in read if source == "sent"},
    }
    hidden["anything"] = (received - {"gap"}) | hidden["outputs"]
    return sorted({kind for what in message.hides for kind in hidden[what]})


def _with_typed(
    subject: Subject, tools: ToolKinds, fields: dict[Message, dict[str, object]], *, with_saw: bool
) -> list[Entry]:
    """Each typed message goes just before the call or result that it stands for, which cites it.

    So a breach by either is part of whatever the call caused, and a duty about all calls still sees this one.
    `with_saw` has typed messages list, and be listed among, what was only seen.
    """
    flow, conversation = subject.flow, label(subject.flow.conversation)
    schemas = {tool.name: tool.parameters for step in flow.tree.steps for tool in step.tools if tool.parameters}
    twins: dict[Message, list[Message]] = defaultdict(list)
    log: list[Entry] = []
    for entry in flow.log.entries:
        if isinstance(entry, Receipt):
            log += [entry._replace(message=twin) for twin in twins[entry.message]]
        else:
            entry.cites = [one for cited in entry.cites for one in (*twins[cited], cited)]
            if with_saw:
                entry.saw = [one for seen in entry.saw for one in (*twins[seen], seen)]
            author, typed = entry.author, []
            if entry.kind == "call":
                schema = schemas.get(entry.tool)
                typed = tools.of_call(entry.tool, entry.text, conversation=conversation, schema=schema)
            elif entry.tool:
                author = Party("tool", entry.tool)
                failed = entry.failed
                typed = tools.of_result(
                    entry.tool, entry.arguments, entry.text, failed=failed, conversation=conversation
                )
            for kind, values in typed:
                cites = entry.cites if author == entry.author else []  # Otherwise an agent answered the call.
                twin = Message(f"{entry.id[:100]}.{kind}", entry.time, author, kind, None, cites, pins=entry.pins)
                twin.saw = entry.saw if with_saw and author == entry.author else []
                fields[twin] = {
                    name: value[:MAX_TEXT] if isinstance(value, str) else value for name, value in values.items()
                }
                twins[entry].append(twin)
            log += twins[entry]
            entry.cites = [*entry.cites, *(twin for twin in twins[entry] if twin.author == entry.author)]
        log.append(entry)
    return log


def _stock_fields(log: list[Entry], registry: Registry, common: dict[str, str]) -> dict[Message, dict[str, object]]:
    """A field that the trace does not show is None."""
    fields: dict[Message, dict[str, object]] = {}
    counted = any(registry.kinds[kind].fields.keys() & {"figures", "stated", "calculated"} for kind in STOCK)
    held: dict[Message, Held] = {}
    inbox: dict[Party, list[Held]] = defaultdict(list)
    calls: dict[Party, list[str]] = defaultdict(list)
    for entry in log:
        if isinstance(entry, Receipt):
            inbox[entry.holder] += [held[entry.message]] if entry.message in held else []
            continue
        fields[entry] = {**common, "tool": label(entry.tool), "text": entry.text and entry.text[:MAX_TEXT]}
        if entry.text is None or entry.kind == "gap":
            continue
        fields[entry]["failed"] = entry.failed
        fields[entry] |= derived(registry, entry.kind, entry.text)
        if entry.kind == "call":
            calls[entry.author].append(entry.text)
        if counted:
            held[entry] = Held(entry.text)
        if registry.kinds[entry.kind].fields.keys() & {"stated", "calculated"}:
            fields[entry] |= judge(entry.text, inbox[entry.author], calls[entry.author], entry.nearby)._asdict()
    for message, its in held.items():
        fields[message]["figures"] = sorted(its.figures)
    return {
        message: {name: values.get(name) for name in registry.kinds[message.kind].fields}
        for message, values in fields.items()
    }
