"""Turning what a tap hears into entries. The operator signs them as custodian: the publishers sign nothing."""

import json
import re
import secrets
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from audita_cert.adapters.mqtt.mapping import Absent, Publication, Route, TapMapping
from audita_cert.adapters.mqtt.subscriber import Subscriber
from audita_cert.common.files import staged
from audita_cert.common.spelling import suggest
from audita_cert.common.values import is_text, make_opening, parse_time
from audita_cert.record.signing.keys import PrivateKey, trust_text
from audita_cert.record.signing.protocol import Clock, Log, Refused, Sent
from audita_cert.record.signing.signers import Agent, Operator
from audita_cert.record.write.recorder import Recorder
from audita_check.encoding import SECOND, Json
from audita_check.errors import InputError, quoted

MOST_KEYS = 100_000
SEAL_SECONDS = 5
_NUMBER = re.compile(r"-?[0-9]+(\.[0-9]+)?")


class Unrecordable(InputError):
    """A publication meets a route, and the log cannot hold it."""


class Tap:
    """Enrols the mapping's principals in the custodian's keeping, and accepts the revision `accept` for them.

    If the log already holds their messages, a tap has been away, and an outage is marked.
    `partial` is for an imported log, where a field that a payload lacks can be recorded as unknown.
    """

    def __init__(
        self,
        log: Log,
        operator: PrivateKey,
        mapping: TapMapping,
        accept: str,
        *,
        partial: bool = False,
        warn: Callable[[str], None] = lambda _: None,
        clock: Clock = time.time_ns,
    ) -> None:
        revision = log.revision()
        if revision is None or revision.id != accept:
            help = f"review the one in force, and accept {revision.id}" if revision else "seal a registry first"
            raise InputError(f"the revision {quoted(accept)} is not in force", help)
        mapping.check(revision.registry)
        self.log, self.mapping, self.revision = log, mapping, revision
        self.partial, self.warn, self.clock = partial, warn, clock
        self.heard = 0
        self.counts: Counter[str] = Counter()
        self._keys: OrderedDict[str, Sent] = OrderedDict()
        self._now = clock()
        self._agents: dict[str, Agent] = {}
        if any(log.standing(name).cursor.seq for name in mapping.principals):
            # Even a broker that kept a session hands its messages over late, and drops those of QoS 0.
            log.mark_outage()
        for name, roles in mapping.principals.items():
            if log.standing(name).enrolment is None:
                Operator(log, operator, clock=clock).enroll(name, roles, None)
            self._agents[name] = Agent(log, name, operator, clock=lambda: self._now)
            self._agents[name].accept(accept)

    def hear(self, topic: str, payload: bytes) -> None:
        """Record one publication by the first route that it meets. Raise only if the log itself fails."""
        self.heard += 1
        value = _decode(payload)
        for route in self.mapping.routes:
            if seen := route.match(topic, value):
                try:
                    self._record(route, seen, topic)
                    self.counts["recorded"] += 1
                except (Absent, Unrecordable, Refused) as error:
                    if (current := self.log.revision()) is None or current.id != self.revision.id:
                        help = "review the new revision, and start the tap again with its id"
                        raise InputError("the registry was revised", help) from None
                    self.counts["lost"] += 1
                    self.warn(f"NOT RECORDED: a message on {quoted(topic)}: {error.message}")
                return
        self.counts["unmapped"] += 1

    def _record(self, route: Route, seen: Publication, topic: str) -> None:
        author = seen.text(route.author)
        if (agent := self._agents.get(author)) is None:
            help = suggest(author, self._agents, "principals")
            raise Unrecordable(f"{quoted(author)} is not under [principals]", help)
        self._now = self._time(route, seen)
        fields = self._fields(route, seen) if route.kind else {}
        to, key = [name for each in route.to for name in _texts(seen, each)], ""
        for stranger in set(to) - self._agents.keys():
            # To lose the whole message would show its author as silent to the other recipients too.
            if not is_text(stranger) or self.log.standing(stranger).enrolment is None:
                to = [name for name in to if name != stranger]
                self._unresolved(topic, f"is addressed to {quoted(stranger)}, who is not enrolled")
        with suppress(Absent):
            key = seen.text(route.key)
        for message in self._known(seen, [route.acknowledges] if route.acknowledges else [], topic):
            agent.acknowledge(message)
        if not route.kind:
            return
        cites, pins = self._known(seen, route.cites, topic), {"mqtt.topic": topic, "mqtt.mapping": self.mapping.digest}
        sent = agent.send(route.kind, fields, to=to, cites=cites, pins=pins, inferred=bool(cites))
        if key:
            self._keys[key] = sent
            self._keys.move_to_end(key)
            if len(self._keys) > MOST_KEYS:
                self._keys.popitem(last=False)

    def _known(self, seen: Publication, templates: Sequence[str], topic: str) -> list[Sent]:
        """The latest message under each key. A payload that names nothing refers to nothing."""
        keys = []
        for template in templates:
            with suppress(Absent):
                keys += _texts(seen, template)
        for key in (key for key in keys if key not in self._keys):
            self._unresolved(topic, f"refers to {quoted(key)}, which the tap has not heard")
        return [self._keys[key] for key in keys if key in self._keys]

    def _unresolved(self, topic: str, problem: str) -> None:
        self.counts["unresolved"] += 1
        self.warn(f"a message on {quoted(topic)} {problem}")

    def _time(self, route: Route, seen: Publication) -> int:
        """The publisher's time becomes the signed clock, so that a delay on the way to the tap convicts nobody."""
        now = self.clock()
        with suppress(InputError, ArithmeticError):
            given = seen.value(route.time) if route.time else None
            if isinstance(given, str):
                return max(0, min(parse_time(given), now))
            if isinstance(given, int | Decimal) and not isinstance(given, bool):
                return int(max(0, min(given * SECOND, now)))
        if route.time:
            self.warn(f"a message that meets {quoted(route.topic)} gives no usable time, so it has the tap's")
        return now

    def _fields(self, route: Route, seen: Publication) -> dict[str, Any]:
        kind = self.revision.registry.kinds[route.kind]
        fields: dict[str, Any] = dict.fromkeys(kind.fields)
        for name, declared in kind.fields.items():
            try:
                value = _as(declared.type, seen.value(route.fields[name]))
                make_opening(route.kind, kind._replace(fields={name: declared}), {name: value})
                fields[name] = value
            except InputError as error:
                if not self.partial:
                    raise Unrecordable(error.message, error.help) from None
                self.counts["unknown_fields"] += 1
                self.warn(f"the field {quoted(name)} of a {quoted(route.kind)} is recorded as unknown: {error.message}")
        return fields


@contextmanager
def tap_into_new_record(
    path: Path, registry: Json, mapping: TapMapping, broker: str, warn: Callable[[str], None]
) -> Iterator[Tap]:
    """Start a record and its trust file, and seal it as the block ends. As with an import, no key outlasts that."""
    operator, terms = PrivateKey(), {"source": broker, "mapping": mapping.digest}
    with ExitStack() as stack:
        with staged(Path(f"{path}.trust"), replace=False) as draft:
            log = Recorder.create(path, f"tap/{secrets.token_hex(8)}", PrivateKey(), operator, imported=terms)
            stack.enter_context(log)
            draft.write_bytes(trust_text(log.trust).encode())
        stack.callback(log.seal)
        log.watch_for_outages()
        yield Tap(log, operator, mapping, Operator(log, operator).revise(registry), partial=True, warn=warn)


def listen(subscriber: Subscriber, tap: Tap, done: Callable[[], bool]) -> None:
    """Record what the subscriber hears. `done` is asked between two messages, never inside one."""
    sealed = time.monotonic()
    while not done():
        try:
            subscriber.poll(tap.hear)
        except InputError:
            with suppress(InputError):  # It may be the recorder that was lost.
                tap.log.mark_outage()
            raise
        # A recorder in a process of its own seals by itself.
        if isinstance(tap.log, Recorder) and time.monotonic() - sealed >= SEAL_SECONDS:
            tap.log.seal()
            sealed = time.monotonic()


def _decode(payload: bytes) -> Any:
    """JSON with exact numbers, or else the text itself, or else nothing."""
    try:
        text = payload.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None
    try:
        return json.loads(text, parse_float=Decimal, parse_constant=lambda _: None)
    except (ValueError, ArithmeticError, RecursionError):
        return text


def _texts(seen: Publication, template: str) -> list[str]:
    value = seen.value(template)
    return [str(each) for each in value] if isinstance(value, list) else [seen.text(template)]


def _as(type: str, value: Any) -> Any:
    """A level of a topic is always text, and an identifier in a payload is often a number."""
    if type == "number" and isinstance(value, str) and _NUMBER.fullmatch(value):
        return Decimal(value)
    return str(value) if type == "text" and isinstance(value, int) and not isinstance(value, bool) else value
