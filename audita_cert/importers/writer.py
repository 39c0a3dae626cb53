"""Writing events into a new record, signed by a custodian whose keys are then thrown away."""

import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple, cast

from audita_cert.common.drafts import staged
from audita_cert.common.files import StrPath, write_text
from audita_cert.common.progress import steps
from audita_cert.common.spelling import suggest
from audita_cert.common.values import is_text, make_opening
from audita_cert.importers.events import Event, MessageEvent, PrincipalEvent, ReceiptEvent, StartEvent
from audita_cert.importers.order import Timed, in_order, tolerance_of
from audita_cert.importers.provenance import Salts
from audita_cert.record.signing.ahead import Unsigned
from audita_cert.record.signing.keys import PrivateKey, trust_text
from audita_cert.record.signing.operator import Operator
from audita_cert.record.signing.protocol import Clock, Refused, Submission
from audita_cert.record.signing.statements import check_name
from audita_cert.record.signing.voice import Noted, Voice
from audita_cert.record.write.recorder import Recorder
from audita_check.duties.timing import Interval
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.record.entries import LABEL, REPLAYER
from audita_check.record.governance import Revision
from audita_check.record.trust import Trust
from audita_check.registry.declarations import Registry, read_registry

MANY_EVENTS = 10_000


class Imported(NamedTuple):
    trust: Trust
    trust_path: Path
    principals: int
    messages: int
    entries: int
    warnings: Sequence[str] = ()
    totals: Mapping[str, int] = MappingProxyType({})
    """What became of the messages, if they were read through a mapping."""


class Draft:
    """A record that is being written, and the custodian's key."""

    def __init__(self, record: Path, trust_file: Path, trust_path: Path, salts: Salts) -> None:
        self.salts = salts
        self.key, self._record, self._trust_file, self._trust_path = PrivateKey(), record, trust_file, trust_path

    @contextmanager
    def recorder(
        self, terms: Mapping[str, str], clock: Clock, grace: int, key: PrivateKey | None = None
    ) -> Iterator[Recorder]:
        """It is sealed as the block ends. With no `key`, nobody can add to it then."""
        self._record.unlink()
        origin = f"imported/{secrets.token_hex(8)}"
        with Recorder.create(
            self._record, origin, key or PrivateKey(), self.key, clock=clock, grace=grace, imported=terms
        ) as log:
            with log.batch():
                yield log
                self._trust, self._size = log.trust, int(log.seal().split("\n")[1])
            self._trust_file.write_bytes(trust_text(log.trust).encode())

    def imported(self, principals: int, messages: int, totals: Mapping[str, int]) -> Imported:
        return Imported(self._trust, self._trust_path, principals, messages, self._size, totals=totals)


@contextmanager
def new_record(out: StrPath) -> Iterator[Draft]:
    """A record at `out`, its trust file at `out.trust` and its sources' salts: all, or on any error none."""
    trust_path, salts = Path(f"{out}.trust"), Salts(out)
    with staged(Path(out), replace=False, beside=[".trust"]) as record:
        yield Draft(record, Path(f"{record}.trust"), trust_path, salts)
        write_text(salts.path, salts.text())


class ReplayKeys(NamedTuple):
    """For a record that is to take replays later. Neither key can sign for a party."""

    replayer: PrivateKey
    recorder: PrivateKey


def import_events(
    events: Iterable[Event],
    registry: Json,
    out: StrPath,
    *,
    source: str,
    sha256: str,
    start: int | None = None,
    end: int | None = None,
    keys: ReplayKeys | None = None,
    keyed: Sequence[str] = (),
    untimed: bool = False,
) -> Imported:
    """Write a sealed record to `out` and its trust file to `out.trust`: both, or on any error neither.

    Messages and receipts come in order of time; principals may come anywhere. `source` and `sha256` name the file
    that the events were read from. The log runs from the first event to the last, or wider, from `start` to `end`.
    The custodian signs that nothing is left out in that time, and that the fields in `keyed` hold keyed digests.
    `untimed` says that the source has no times, and that those of the events give only their order.
    """
    with new_record(out) as draft:
        events = list(events)
        writer = Writer(read_registry(registry), events)
        timed = in_order(events, writer.tolerance)
        times = [event.time for event in timed[:1] + timed[-1:]] + [time for time in (start, end) if time is not None]
        if not timed and start is None:
            raise InputError("there is no message to import", "give a file of principals and messages", source)
        begins = [event.time for event in events if isinstance(event, StartEvent)]
        writer.time = writer.around(max(0, min(times + begins))).earliest
        name = source.encode(errors="replace").decode()
        terms = {"source": name, "1.file": name, "1.salted": draft.salts.seal(sha256)}
        terms |= {"keyed": " ".join(keyed)} if keyed else {}
        terms |= {"untimed": "true"} if untimed else {}
        with draft.recorder(terms, writer.now, grace=0, key=keys.recorder if keys else None) as log:
            writer.enroll(log, draft.key)
            if keys:
                Operator(log, draft.key, clock=writer.now).enroll(REPLAYER, REPLAYER, keys.replayer.public)
            writer.write_all(log, timed, draft.key)
            writer.finish(log, max(times))
    messages = sum(isinstance(event, MessageEvent) for event in timed)
    return draft.imported(len(writer.principals), messages, {})


def _placed(error: InputError, event: Event) -> InputError:
    return InputError(error.message, error.help, error.where or event.place)


def _check_label(text: str, what: str) -> None:
    if not (is_text(text) and LABEL.fullmatch(text)):
        raise InputError(f"{quoted(text)} cannot be {what}", "use 1 to 200 characters, with no control character")


class Writer:
    def __init__(self, registry: Registry, events: Sequence[Event]) -> None:
        self.registry = registry
        self.tolerance = tolerance_of(events)
        self.time = 0
        """The recorder's clock."""
        self.principals: dict[str, list[str]] = {}
        self.organisations: dict[str, str] = {}
        self.declared: dict[str, MessageEvent] = {}
        """The first message with each id."""
        self.receipts: dict[tuple[str, str], int] = {}
        """When each principal first acknowledges each id."""
        self.voices: dict[str, Voice] = {}
        self.sent: dict[str, Noted] = {}
        for event in events:
            if isinstance(event, PrincipalEvent):
                try:
                    self.declare(event)
                except InputError as error:
                    raise _placed(error, event) from None
            elif isinstance(event, MessageEvent) and event.id is not None:
                self.declared.setdefault(event.id, event)
            elif isinstance(event, ReceiptEvent):
                self.receipts.setdefault((event.by, event.message), event.time)

    def now(self) -> int:
        return self.time

    def around(self, time: int) -> Interval:
        return Interval(max(0, time - self.tolerance), time + self.tolerance)

    def declare(self, event: PrincipalEvent) -> None:
        _check_label(event.name, "the name of a principal")
        for role in event.roles:
            if role not in self.registry.roles:
                help = suggest(role, self.registry.roles, "roles")
                raise InputError(f"the registry has no role {quoted(role)}", help)
        if set(self.principals.setdefault(event.name, list(event.roles))) != set(event.roles):
            help = 'declare it once; for several roles write "role": ["one", "another"]'
            raise InputError(f"the principal {quoted(event.name)} is declared twice, with different roles", help)
        if event.organisation is not None:
            _check_label(event.organisation, "the name of an organisation")
            if self.organisations.setdefault(event.name, event.organisation) != event.organisation:
                raise InputError(f"the principal {quoted(event.name)} is given two organisations", "keep only one")

    def enroll(self, log: Recorder, custodian: PrivateKey) -> None:
        """Everyone is enrolled before anyone accepts, so that each knows whom its duties are owed to."""
        operator = Operator(log, custodian, clock=self.now)
        operator.revise(self.registry.core)
        for name, roles in self.principals.items():
            operator.enroll(name, roles, None, organisation=self.organisations.get(name))
        revision = cast(Revision, log.revision())
        for name in self.principals:
            self.voices[name] = Voice(log, name, custodian, revision)
            log.append(self.voices[name].accept(self.time, self.principals))

    def write(self, log: Recorder, event: Timed, when: Interval) -> None:
        for submission in self.compose(event, when):
            self.record(log, event, when, submission.insist())

    def write_all(self, log: Recorder, events: Collection[Timed], key: PrivateKey) -> None:
        """The same for each in turn. If they are many, a second process signs."""
        timed = ((event, self.around(event.time)) for event in steps("Recording events", events))
        if len(events) < MANY_EVENTS:
            for event, when in timed:
                self.write(log, event, when)
            return
        self._sign_with(unsigned := Unsigned(key))
        with closing(unsigned.signed((each, self.compose(*each)) for each in timed)) as signed:
            for (event, when), submission in signed:
                self.record(log, event, when, submission)
        self._sign_with(key)

    def _sign_with(self, key: PrivateKey) -> None:
        for voice in self.voices.values():
            voice.key = key

    def compose(self, event: Timed, when: Interval) -> list[Submission]:
        """This looks for each slip that a recorder would, so the statements can be insisted."""
        try:
            return self.receive(event, when) if isinstance(event, ReceiptEvent) else self.send(event, when)
        except InputError as error:
            raise _placed(error, event) from None

    def record(self, log: Recorder, event: Timed, when: Interval, submission: Submission) -> None:
        self.time = when.latest
        try:
            log.append(submission)
        except Refused as refusal:
            raise _placed(refusal, event) from None

    def receive(self, event: ReceiptEvent, when: Interval) -> list[Submission]:
        (voice := self.voice(event.by)).miss(event.missed, when.latest)
        return voice.receipt(self.earlier(event.message, "acknowledges"), when)

    def finish(self, log: Recorder, end: int) -> None:
        """A file is whole: a message that it lacks was not sent, up to its end."""
        when = self.around(end)
        self.time = when.latest
        log.append(*(voice.heartbeat(when) for voice in self.voices.values()))

    def voice(self, name: str) -> Voice:
        if name not in self.voices:
            help = suggest(name, self.voices, "principals") + ' (declare one with {"principal": ..., "role": ...})'
            raise InputError(f"the principal {quoted(name)} is not declared", help)
        return self.voices[name]

    def earlier(self, id: str, verb: str) -> Noted:
        if id in self.sent:
            return self.sent[id]
        if id in self.declared:
            message = f"this {verb} {quoted(id)}, which is not sent before it: see {self.declared[id].place}"
            raise InputError(message, "an event can refer only to an earlier message: check the order and the times")
        raise InputError(f"this {verb} {quoted(id)}, and no message has that id", suggest(id, self.sent, "earlier ids"))

    def send(self, event: MessageEvent, when: Interval) -> list[Submission]:
        if event.id is not None:
            _check_label(event.id, "the id of a message")
            check_name(event.id)
            if event.id in self.sent:
                message = f"the id {quoted(event.id)} is already used at {self.declared[event.id].place}"
                raise InputError(message, "give each message its own id")
        voice, kinds = self.voice(event.author), self.registry.kinds
        if (kind := kinds.get(event.kind)) is None:
            raise InputError(f"the registry has no kind {quoted(event.kind)}", suggest(event.kind, kinds, "kinds"))
        if set(self.principals[event.author]).isdisjoint(kind.by):
            held, needed = (" or ".join(map(quoted, roles)) for roles in (self.principals[event.author], kind.by))
            message = f"{quoted(event.author)} has the role {held}, and only {needed} may send {quoted(event.kind)}"
            raise InputError(message, "correct the sender or its role, or allow that role in the registry")
        to = [self.voice(name).name for name in event.to]
        cited = [self.earlier(id, "cites") for id in event.cites]
        seen = [self.earlier(id, "saw") for id in event.saw]
        receipts = []
        for id in (*event.cites, *event.saw):
            # Lines with equal times have no order, so a receipt of this time stands wherever it is written.
            if self.receipts.get((event.author, id)) == event.time:
                receipts += voice.receipt(self.sent[id], when)
        noted, submissions = voice.message(
            event.kind,
            make_opening(event.kind, kind, event.fields),
            when,
            to=to,
            cites=cited,
            saw=seen,
            name=event.id,
            pins=event.pins,
            inferred=event.inferred,
            typed=True,
        )
        if event.id is not None:
            self.sent[event.id] = noted
        return [*receipts, *submissions]
