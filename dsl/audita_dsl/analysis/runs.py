"""A model of a bounded world as a run of messages: for the checker's evaluator to judge, and for a person to read."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from audita_check.encoding import SECOND, spell
from audita_check.errors import printable
from audita_check.record.statements import Message
from audita_check.registry.declarations import Registry
from audita_check.registry.expressions import Field
from audita_dsl.analysis.terms import Term, Undecided, value_in
from audita_dsl.analysis.worlds import RECIPIENTS, Bounded, Slot
from audita_dsl.compilation import START
from audita_dsl.evaluation.explain import elapsed
from audita_dsl.evaluation.memory_log import Sketch

_DEFAULTS = {"bool": False, "text": "a", "number": Fraction(0), "time": Fraction(START), "texts": (), "numbers": ()}


@dataclass(eq=False)
class Sending:
    name: str
    author: str
    kind: str
    fields: dict[Field, Any]
    to: list[str]
    cites: list["Sending"] = field(default_factory=list)


class Run:
    def __init__(self, world: Bounded, model: Term, slots: list[Slot], unseen: Collection[Slot] = ()) -> None:
        """The holder receives each message of another party, except those in `unseen`."""
        self.registry: Registry = world.registry
        self.holder: str = value_in(model, world.holder)
        self.principals: dict[str, list[str]] = {self.holder: list(world.roles)} if world.roles else {}
        self.sendings: dict[Slot, Sending] = {}
        self.steps: list[tuple[int, str | None, Sending]] = []
        """A time in nanoseconds, who receives the message or None if it is being sent, and the message."""
        events = []
        for slot in (slot for slot in slots if value_in(model, slot.present)):
            events.append((nanoseconds(value_in(model, slot.time)), slot.index, False, slot))
            if world.roles and slot not in unseen and not value_in(model, slot.own):
                events.append((nanoseconds(value_in(model, slot.seen.time)), slot.index, True, slot))
        for time, _, receipt, slot in sorted(events, key=lambda event: event[:3]):
            if not receipt:
                self.sendings[slot] = self._sending(model, slot, bool(world.roles) and slot not in unseen)
            self.steps.append((time, self.holder if receipt else None, self.sendings[slot]))

    def _sending(self, model: Term, slot: Slot, to_holder: bool) -> Sending:
        kind, author = self.registry.kinds[slot.kind], value_in(model, slot.author)
        roles = self.principals.setdefault(author, [])
        roles += [] if set(roles) & set(kind.by) else kind.by[:1]
        values = {key: value_in(model, term) for key, term in slot.values.items()}
        to = values.get(RECIPIENTS, [self.holder] if to_holder and author != self.holder else [])
        fields = {key: values.get(key, _DEFAULTS[key.type]) for key in kind.fields.values()}
        if any("/" in spell(number) for number in _numbers(tuple(fields.values()))):
            raise Undecided("the only example found has a number that no decimal equals")
        number = Counter(sending.kind for sending in self.sendings.values())[slot.kind] + 1
        cited = [other for other, term in slot.citations.items() if value_in(model, term)]
        cites = [self.sendings[other] for other in cited if other in self.sendings]
        cites.sort(key=[sending for _, _, sending in self.steps].index)
        return Sending(f"{slot.kind}_{number}", author, slot.kind, fields, list(dict.fromkeys(to)), cites)

    def everyone(self) -> dict[str, list[str]]:
        """Those who are only addressed get a role that adds no duty to the holder's: the holder's own, if any."""
        role = self.principals.get(self.holder, self.registry.roles)[:1]
        return {name: role for sending in self.sendings.values() for name in sending.to} | self.principals

    def sketch(self) -> tuple[Sketch, dict[Sending, Message]]:
        sketch, sent = Sketch(self.registry, self.everyone()), dict[Sending, Message]()
        for time, receiver, step in self.steps:
            if receiver is None:
                fields = {key.name: value for key, value in step.fields.items()}
                cites = [sent[cited] for cited in step.cites]
                sent[step] = sketch.send(time, step.author, step.kind, fields, step.to, cites, step.name)
            else:
                sketch.receive(time, receiver, sent[step])
        return sketch, sent

    def lines(self) -> list[str]:
        """The run as the steps of a scenario."""
        lines = [f"principal {_principal(name)}: {', '.join(roles)}" for name, roles in self.everyone().items()]
        for time, receiver, step in self.steps:
            if receiver is not None:
                lines.append(f"at {elapsed(time)}: {_principal(receiver)} receives {step.name}")
                continue
            fields = ", ".join(f"{key.name}: {_value(key, value)}" for key, value in step.fields.items())
            line = f"at {elapsed(time)}: {_principal(step.author)} sends {step.name}: {step.kind}"
            line += f" {{ {fields} }}" if fields else ""
            line += f" to {', '.join(map(_principal, step.to))}" if step.to else ""
            lines.append(line + (f" citing {', '.join(cited.name for cited in step.cites)}" if step.cites else ""))
        return [printable(line) for line in lines]


def nanoseconds(seconds: Fraction) -> int:
    if (seconds * SECOND).denominator != 1:
        raise Undecided("the only example found has a time that is finer than a nanosecond")
    return int(seconds * SECOND)


def _numbers(value: Any) -> Iterator[Fraction]:
    if isinstance(value, tuple):
        for item in value:
            yield from _numbers(item)
    elif isinstance(value, Fraction):
        yield value


def _principal(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) else json.dumps(name, ensure_ascii=False)


def _value(key: Field, value: Any) -> str:
    if isinstance(value, tuple):
        return "[" + ", ".join(_value(key, item) for item in value) + "]"
    if isinstance(value, bool | str):
        return json.dumps(value, ensure_ascii=False)
    return f"{spell(value - START)} s" if key.type == "time" else f"{spell(value)} {key.unit}".rstrip()
