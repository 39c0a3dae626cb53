"""A live agent's calls to tools, and their results, as the messages that an import of its trace would have.

So one registry serves both (docs/tool-calls.md). Each typed message goes just before the `call` or the `result` that it
stands for, which cites it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from audita_cert.gate.agent import act, propose
from audita_cert.gate.decision import Denied, Gatekeeper, policy_of
from audita_cert.importers.traces.export import MAX_TEXT, label
from audita_cert.importers.traces.flow.messages import Message, Party
from audita_cert.importers.traces.flow.seen import RECENT, shortened
from audita_cert.importers.traces.flow.use import used
from audita_cert.importers.traces.registry import reads_citations
from audita_cert.importers.traces.tools.kinds import ToolKinds, Typed
from audita_cert.importers.traces.tools.wording import derived
from audita_cert.record.signing.agent import Agent
from audita_cert.record.signing.protocol import Sent
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.record.governance import Revision

UNKNOWN = "unknown fields"
"""The pin that names the fields whose value only stands in for one that was not given."""
_STAND_INS: dict[str, object] = {"text": "", "number": 0, "bool": False, "time": "1970-01-01T00:00:00Z"}
MOST_CONVERSATIONS = 256
_LATEST: WeakKeyDictionary[Agent, dict[str, tuple[Sent, frozenset[Sent]]]] = WeakKeyDictionary()
"""Each agent's latest output in its latest conversations, with all that it had. Without it, a list is longer."""


class Unreadable(InputError):
    """A rule reads a field that the call or the result does not show, and its signer cannot leave a field unknown."""


class Input(NamedTuple):
    """Something that an agent had before it, with the recorded messages that stand for it."""

    text: str
    messages: Sequence[Sent]
    failed: bool = False


def used_by(text: str, inputs: Sequence[Input], *, arguments: bool) -> list[Sent]:
    """The messages of the inputs from which an output copies a value or a passage, by the importer's own test."""
    held = {
        Message(str(n), n, Party("", ""), "result", each.text, failed=each.failed): each
        for n, each in enumerate(inputs)
    }
    return [sent for one in used(text, list(held), arguments=arguments) for sent in held[one].messages]


@dataclass
class Scribe:
    """Signs for one party of a tool loop."""

    agent: Agent
    conversation: str
    pins: Mapping[str, str] = field(default_factory=dict)
    custodian: bool = False
    """Only a custodian may sign that a field is unknown."""

    def __post_init__(self) -> None:
        self.conversation, self._registry = label(self.conversation), self.agent.revision.registry

    def call(
        self,
        tool: str,
        arguments: str,
        *,
        to: str,
        cites: Sequence[Sent],
        saw: Sequence[Sent],
        gate: Gatekeeper | None,
        schema: Json = None,
    ) -> list[Sent]:
        """Record a call. If this raises, the tool must not run."""
        typed = ToolKinds(self._registry).of_call(tool, arguments, conversation=self.conversation, schema=schema)
        gated = policy_of(self.agent.revision).actions if gate else []
        typed.sort(key=lambda each: each.kind not in gated)  # Nothing else is recorded of a call that is refused.
        messages = [self._signable(each) for each in (*typed, self._stock("call", arguments, tool=tool))]
        sent: list[Sent] = []
        with self.agent.lock:
            for message in (*saw, *cites):
                self.agent.acknowledge(message)
            # A recorded action counts against a budget. So all of a call's must be allowed before the first is sent.
            for kind, fields, _ in messages[1:]:
                if gate and kind in gated:
                    propose(self.agent, gate, kind, fields, to=to, cites=cites)
            for kind, fields, pins in messages:
                options: dict[str, Any] = {"to": to, "cites": cites, "pins": pins, "inferred": True}
                if kind == "call":
                    options |= {"cites": [*cites, *sent], "saw": self._shortened(cites, saw)}
                elif kind not in gated and reads_citations(self._registry):  # A gate rules on what is cited.
                    options |= {"saw": saw}
                if gate and kind in gated:
                    sent.append(act(self.agent, gate, kind, fields, **options))
                    gate.redeem(sent[-1].id)
                else:
                    sent.append(self.agent.send(kind, fields, **options))
        self._remember(sent[-1], *cites, *saw)
        return sent

    def result(
        self,
        tool: str,
        arguments: str,
        text: str | None,
        *,
        failed: bool,
        to: str,
        call: Sequence[Sent],
        saw: Sequence[Sent] = (),
        data: str | None = None,
    ) -> list[Sent]:
        """Record what a tool returned. `text` is None if that is not known, and `data` is JSON that came beside it."""
        kinds = ToolKinds(self._registry)
        typed = kinds.of_result(tool, arguments, data or text, failed=failed, conversation=self.conversation)
        stock = self._stock("result", text, tool=tool, failed=None if text is None else failed)
        sent: list[Sent] = []
        for kind, fields, pins in [self._signable(each) for each in (*typed, stock)]:
            cites = [*call, *sent] if kind == "result" else call
            sent.append(self.agent.send(kind, fields, to=to, cites=cites, saw=saw, pins=pins))
        return sent

    def say(self, kind: str, text: str, *, to: Sequence[str], cites: Sequence[Sent], saw: Sequence[Sent]) -> Sent:
        """Record a `reply` or a `note`."""
        _, fields, pins = self._signable(self._stock(kind, text))
        sent = self.agent.send(
            kind, fields, to=to, cites=cites, saw=self._shortened(cites, saw), pins=pins, inferred=True
        )
        self._remember(sent, *cites, *saw)
        return sent

    def _shortened(self, cites: Sequence[Sent], saw: Sequence[Sent]) -> Sequence[Sent]:
        """The previous output stands for the older messages, unless it had some that this one has not."""
        with self.agent.lock:
            previous, had = _LATEST.get(self.agent, {}).get(self.conversation, (None, frozenset()))
        if previous is None or len(saw) <= RECENT or not had <= {*cites, *saw} or reads_citations(self._registry):
            return saw
        return list(dict.fromkeys([*shortened(saw, had), previous]))

    def _remember(self, output: Sent, *had: Sent) -> None:
        with self.agent.lock:
            latest = _LATEST.setdefault(self.agent, {})
            latest.pop(self.conversation, None)
            latest[self.conversation] = output, frozenset(had)
            if len(latest) > MOST_CONVERSATIONS:
                del latest[next(iter(latest))]

    def _stock(self, kind: str, text: str | None, *, tool: str = "", failed: bool | None = None) -> Typed:
        declared = self._registry.kind(kind).fields
        values = {"conversation": self.conversation, "tool": label(tool), "text": text, "failed": failed}
        given = {**values, **derived(self._registry, kind, text)}
        return Typed(kind, {name: given.get(name) for name in declared})

    def _signable(self, message: Typed) -> tuple[str, dict[str, object], dict[str, str]]:
        kind, pins = message.kind, dict(self.pins)
        fields = {name: value[:MAX_TEXT] if isinstance(value, str) else value for name, value in message.fields.items()}
        unknown = [] if self.custodian else [name for name, value in fields.items() if value is None]
        for name in unknown:
            if (kind, name) in self._registry.reads:
                help = "have the tool give it in the declared type, or change the registry"
                raise Unreadable(f"a rule reads {quoted(name)} of {quoted(kind)}, which is missing or ill-typed", help)
            fields[name] = _STAND_INS.get(self._registry.kinds[kind].fields[name].type, [])
        return kind, fields, pins | ({UNKNOWN: label(" ".join(unknown))} if unknown else {})


def require_kinds(revision: Revision, *kinds: str) -> None:
    for kind in kinds:
        if kind not in revision.registry.kinds:
            help = "declare `call by agent` and `result by tool`, each with { tool: text, text: text }"
            raise InputError(f"the registry has no kind {quoted(kind)}, which a tool loop needs", help)


def refusal(agent: Agent, error: InputError) -> str:
    """What the model is told in place of a result: the rule in its author's words, so that it can do otherwise."""
    decision = error.decision if isinstance(error, Denied) else None
    duty = agent.revision.registry.core["duties"].get(decision.rule, {}) if decision else {}
    return f"Error: the tool was not run, because {error.message}. {duty.get('text') or ''}".strip()
