"""Writing events into a new record, signed by a custodian whose keys are then thrown away."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from audita_cert.common.files import StrPath, staged
from audita_cert.common.spelling import suggest
from audita_cert.common.values import format_time, is_text, parse_time
from audita_cert.importers.events import Event, MessageEvent, PrincipalEvent, ReceiptEvent
from audita_cert.record.signing.journal import Journal
from audita_cert.record.signing.keys import PrivateKey, trust_text
from audita_cert.record.signing.protocol import Sent
from audita_cert.record.signing.signers import Agent, Operator
from audita_cert.record.write.recorder import Recorder
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.record.entries import LABEL
from audita_check.record.trust import Trust
from audita_check.registry.declarations import Registry, read_registry

END_OF_TIME = parse_time("2250-01-01T00:00:00Z")


class Imported(NamedTuple):
    trust: Trust
    trust_path: Path
    principals: int
    messages: int
    entries: int


def import_events(
    events: Iterable[Event],
    registry: Json,
    out: StrPath,
    *,
    source: str,
    sha256: str,
    start: int | None = None,
    end: int | None = None,
) -> Imported:
    """Write a sealed record to `out` and its trust file to `out.trust`: both, or on any error neither.

    Messages and receipts come in order of time; principals may come anywhere. `source` and `sha256` name the file
    that the events were read from. The log runs from the first event to the last, or wider, from `start` to `end`.
    """
    path, trust_path = Path(out), Path(f"{out}.trust")
    with staged(path, replace=False) as draft, staged(trust_path, replace=False) as trust_draft:
        events = list(events)
        timed = [event for event in events if not isinstance(event, PrincipalEvent)]
        writer = _Writer(read_registry(registry), events)
        if timed:
            writer.advance(timed[0])
        elif start is None:
            raise InputError("there is no message to import", "give a file of principals and messages", source)
        if start is not None and (not timed or start < writer.time):
            writer.time = start
        draft.unlink()
        custodian, origin = PrivateKey(), f"imported/{secrets.token_hex(8)}"
        terms = {"source": source.encode(errors="replace").decode(), "sha256": sha256}
        with Recorder.create(draft, origin, PrivateKey(), custodian, clock=writer.now, grace=0, imported=terms) as log:
            with log.batch():
                writer.enroll(log, custodian)
                for event in timed:
                    writer.write(event)
                writer.time = max(writer.time, end or 0)
                size = int(log.seal().split("\n")[1])
            trust_draft.write_bytes(trust_text(log.trust).encode())
    messages = sum(isinstance(event, MessageEvent) for event in timed)
    return Imported(log.trust, trust_path, len(writer.principals), messages, size)


@contextmanager
def _at(event: Event) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(error.message, error.help, error.where or event.place) from None


def _check_label(text: str, what: str) -> None:
    if not (is_text(text) and LABEL.fullmatch(text)):
        raise InputError(f"{quoted(text)} cannot be {what}", "use 1 to 200 characters, with no control character")


class _Writer:
    def __init__(self, registry: Registry, events: Sequence[Event]) -> None:
        self.registry = registry
        self.time = 0
        self.principals: dict[str, list[str]] = {}
        self.declared: dict[str, MessageEvent] = {}
        """The first message with each id."""
        self.agents: dict[str, Agent] = {}
        self.sent: dict[str, Sent] = {}
        for event in events:
            if isinstance(event, PrincipalEvent):
                with _at(event):
                    self.declare(event)
            elif isinstance(event, MessageEvent) and event.id is not None:
                self.declared.setdefault(event.id, event)

    def now(self) -> int:
        return self.time

    def declare(self, event: PrincipalEvent) -> None:
        _check_label(event.name, "the name of a principal")
        for role in event.roles:
            if role not in self.registry.roles:
                help = suggest(role, self.registry.roles, "roles")
                raise InputError(f"the registry has no role {quoted(role)}", help)
        if set(self.principals.setdefault(event.name, list(event.roles))) != set(event.roles):
            help = 'declare it once; for several roles write "role": ["one", "another"]'
            raise InputError(f"the principal {quoted(event.name)} is declared twice, with different roles", help)

    def enroll(self, log: Recorder, custodian: PrivateKey) -> None:
        operator = Operator(log, custodian, clock=self.now)
        revision = operator.revise(self.registry.core)
        for name, roles in self.principals.items():
            operator.enroll(name, roles, None)
            self.agents[name] = Agent(log, name, custodian, clock=self.now, journal=Journal())
            self.agents[name].accept(revision)

    def advance(self, event: MessageEvent | ReceiptEvent) -> None:
        if not 0 <= event.time < END_OF_TIME:
            raise InputError("the time is not between 1970 and 2250", "check the year", event.place)
        if event.time < self.time:
            message = f"time runs backwards: {format_time(event.time)} comes after {format_time(self.time)}"
            raise InputError(message, "put the events in order of time, and check their time zones", event.place)
        self.time = event.time

    def write(self, event: MessageEvent | ReceiptEvent) -> None:
        self.advance(event)
        with _at(event):
            if isinstance(event, ReceiptEvent):
                self.agent(event.by).acknowledge(self.earlier(event.message, "acknowledges"))
            else:
                self.send(event)

    def agent(self, name: str) -> Agent:
        if name not in self.agents:
            help = suggest(name, self.agents, "principals") + ' (declare one with {"principal": ..., "role": ...})'
            raise InputError(f"the principal {quoted(name)} is not declared", help)
        return self.agents[name]

    def earlier(self, id: str, verb: str) -> Sent:
        if id in self.sent:
            return self.sent[id]
        if id in self.declared:
            message = f"this {verb} {quoted(id)}, which is not sent before it: see {self.declared[id].place}"
            raise InputError(message, "an event can refer only to an earlier message: check the order and the times")
        raise InputError(f"this {verb} {quoted(id)}, and no message has that id", suggest(id, self.sent, "earlier ids"))

    def send(self, event: MessageEvent) -> None:
        if event.id is not None:
            _check_label(event.id, "the id of a message")
            if event.id in self.sent:
                message = f"the id {quoted(event.id)} is already used at {self.declared[event.id].place}"
                raise InputError(message, "give each message its own id")
        agent, kind = self.agent(event.author), self.registry.kinds.get(event.kind)
        if kind is not None and not set(kind.by) & set(self.principals[event.author]):
            held, needed = (" or ".join(map(quoted, roles)) for roles in (self.principals[event.author], kind.by))
            message = f"{quoted(event.author)} has the role {held}, and only {needed} may send {quoted(event.kind)}"
            raise InputError(message, "correct the sender or its role, or allow that role in the registry")
        sent = agent.send(
            event.kind,
            event.fields,
            to=[self.agent(name).name for name in event.to],
            cites=[self.earlier(id, "cites") for id in event.cites],
            name=event.id,
            pins=event.pins,
            inferred=event.inferred,
        )
        if event.id is not None:
            self.sent[event.id] = sent
