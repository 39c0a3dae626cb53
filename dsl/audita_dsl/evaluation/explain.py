"""Why one occasion of a duty ended as it did, with the messages and values. Every value is the evaluator's own."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from typing import Any

from audita_check.duties.breaches import Case, Holder
from audita_check.duties.evaluate import Env, Now
from audita_check.duties.events import LAST, LONG_AGO, NEVER, Event, Moment, between, precedes
from audita_check.duties.obligation import ANYONE
from audita_check.duties.ranges import Number, Range, bounds
from audita_check.duties.truth import Truth
from audita_check.encoding import SECOND, spell, timestamp
from audita_check.errors import quoted
from audita_check.output.account.deciding import deciding_parts, deciding_picks, judging, viewed
from audita_check.output.registry_text import condition, literal, unit, word
from audita_check.record.governance import Times
from audita_check.record.statements import Message
from audita_check.registry.declarations import Obligation, Prohibition
from audita_check.registry.expressions import FOLDS, NOW, Binder, Field, Node
from audita_dsl.compilation import START
from audita_dsl.evaluation.doubts import WHY_OPEN, Clock, during, named
from audita_dsl.evaluation.occasions import Tally, outcome

SHOWN = 3
"""The most messages that are listed for one clause."""
_TRUE = Node("const", "bool", data=True)


def elapsed(time: int) -> str:
    """A time as a scenario writes it."""
    return f"{spell(Fraction(time, SECOND) - START)} s"


def headline(case: Case, clock: Clock = timestamp) -> str:
    holder, message = quoted(case.holder), case.message
    if case.required is None:
        if message and message.recorded:
            return f"{holder} sent {named(message)} at {clock(message.times.signed)}"
        return f"{holder} may have sent {named(message)}"
    cause = f" for {named(message)}" if message and getattr(case.duty, "trigger", None) else ""
    verb = "may have owed" if case.breached is None else "owed"
    return f"{holder} {verb} a {word(case.duty.kind)} message{cause} by {clock(case.required.times.signed)}"


def explain(tally: Tally, case: Case, clock: Clock = timestamp) -> list[str]:
    """A breach is explained in its holder's own word, and a duty that was kept in everybody's."""
    holder = tally.holders[case.holder]
    own, wide = (_Explainer(holder, own_word, clock) for own_word in (True, False))
    lines = [f"{word(case.duty.name)} is {outcome(case)}: {headline(case, clock)}"]
    if case.doubt:
        lines.append(f"  It is open because {WHY_OPEN[case.doubt]}.")
    if isinstance(case.duty, Prohibition) and case.message:
        # Where everybody's word does not hold the doubt, it is the holder's own that falls short of a breach.
        in_own = case.breached or (case.breached is None and wide.forbids(case.duty, case.message) is True)
        lines += _indented((own if in_own else wide).prohibition(case.duty, case.message))
    elif isinstance(case.duty, Obligation) and case.required:
        lines += _indented((own if case.breached else wide).obligation(case.duty, case, case.required))
    return lines


def untriggered(tally: Tally, name: str, holder: str, clock: Clock = timestamp) -> list[str]:
    """Why a duty of the latest revision never applied to a principal."""
    duty = next(duty for duty in tally.evidence.governance.revisions[-1].registry.duties if duty.name == name)
    trigger = duty.trigger if isinstance(duty, Obligation) else None
    if duty.role not in tally.holders[holder].principal.roles:
        return [f"{quoted(holder)} does not have the role {word(duty.role)}"]
    if trigger is None:
        return [f"{quoted(holder)} sent no {word(duty.kind)} message"]
    lines, explainer = [], _Explainer(tally.holders[holder], True, clock)
    for seen in [each for each in explainer.history.events(trigger.source, trigger.kind) if not each.many][-SHOWN:]:
        lines.append(f"{word(trigger.var)} is not {explainer.item(seen)}")
        lines += _indented(explainer.reasons(trigger.where, {trigger.var: seen, NOW: Now(seen)}))
    return lines or [f"{quoted(holder)} {trigger.source} no {word(trigger.kind)} message"]


class _Explainer:
    def __init__(self, holder: Holder, own_word: bool, clock: Clock) -> None:
        self.history, self.scope = (holder.own, holder.in_own) if own_word else (holder.wide, holder.in_wide)
        self.clock = clock

    def forbids(self, duty: Prohibition, message: Message) -> Truth:
        env = judging(self.history, duty, message)
        return self.scope.value(duty.when, env) if env else None

    def prohibition(self, duty: Prohibition, message: Message) -> Iterator[str]:
        if env := judging(self.history, duty, message):
            yield f"{word(duty.var)} is {self.item(env[duty.var])}"
            yield from self.reasons(duty.when, env)

    def obligation(self, duty: Obligation, case: Case, required: Message) -> Iterator[str]:
        deadline = required.times.signed
        begins = between(required, *[deadline - int(duty.within * SECOND)] * 2)
        env: Env = {}
        cited = []
        if duty.trigger and case.message and (seen := self.history.event_of(duty.trigger.source, case.message)):
            begins, cited = seen, [case.message]
            env = {duty.trigger.var: seen, NOW: Now(begins)}
            yield f"{word(duty.trigger.var)} is {self.item(seen)}"
            yield from () if seen.many else self.reasons(duty.trigger.where, env)
        owed = [
            name for name, omitted in case.owed.items() if name != ANYONE and (omitted is not False or case.pending)
        ]
        to = f" to {', '.join(map(quoted, owed))}" if owed else ""
        yield f"required: {word(duty.kind)} {_fields(required.fields)}{to}, within {spell(duty.within)} s"
        sent = (seen for seen in self.history.events("sent", duty.kind) if seen.message is not case.message)
        replies = list(islice((seen for seen in sent if not seen.many and precedes(begins, seen) is not False), SHOWN))
        if not replies:
            none = f"no {word(duty.kind)} message after {self.clock(max(0, begins.earliest.time))}"
            yield f"{quoted(case.holder)} {'is known to have sent' if case.doubt else 'sent'} {none}"
        for reply in replies:
            yield f"sent: {self.item(reply)}"
            yield from _indented(self.faults(duty, required, owed, reply, env))
        if not case.met and duty.unless.data is not False:
            for label, time in (("at the start", begins.latest.time), ("at the deadline", deadline)):
                message = replace(required, times=Times(time, time), earliest=None, to=tuple(owed))
                then = Event(message, Moment(time, LAST + 1), Moment(time, LAST + 1), sent=True)
                yield f"the exception, {label}:"
                yield from _indented(self.reasons(duty.unless, env | {duty.var: then, NOW: Now(then, cited)}))

    def faults(self, duty: Obligation, required: Message, owed: list[str], reply: Event, env: Env) -> Iterator[str]:
        if (late := reply.earliest.time - required.times.signed) > 0:
            yield f"it is {spell(Fraction(late, SECOND))} s late"
        for field, wanted in required.fields.items():
            if (given := reply.message.fields.get(field)) != wanted and wanted is not None:
                yield f"its {word(field.name)} is {_value(given)}, not {_value(wanted)}"
        if missed := [name for name in owed if name not in reply.message.to]:
            yield f"it is not addressed to {', '.join(map(quoted, missed))}"
        if self.scope.value(duty.where, env | {duty.var: reply}) is not True:
            yield from self.reasons(duty.where, env | {duty.var: reply})

    def reasons(self, node: Node, env: Env) -> Iterator[str]:
        """The clauses that give a condition its value."""
        if node.op == "const":
            return
        value, core = self.scope.value(node, env), node.args[0] if node.op == "not" else node
        if core.op in ("and", "or", "not", "if") and core is not node:
            yield f"{_value(value)}: {condition(node)}"
            yield from _indented(self.reasons(core, env))
        elif node.op in ("and", "or", "if"):
            for part in deciding_parts(self.scope, node, env):
                yield from self.reasons(part, env)
        else:
            yield f"{_value(value)}: {condition(node)}"
            yield from _indented(self.fold(core, env) if core.op in FOLDS else self.operands(core.args, env))

    def operands(self, nodes: Iterable[Node], env: Env) -> Iterator[str]:
        for node in nodes:
            if node.op == "const" or (node.op == "var" and isinstance(env[node.data], Event | dict)):
                continue
            if node.op in ("texts", "numbers") and all(arg.op == "const" for arg in node.args):
                continue
            value = self.scope.value(node, env)
            brief = replace(node, data=replace(node.data, where=_TRUE)) if node.op in FOLDS else node
            label = condition(brief) + (" ..." if brief is not node and node.data.where.data is not True else "")
            yield f"{label} = {self.time(value) if node.op in ('time', 'seen', 'now') else _value(value)}"
            yield from _indented(self.fold(node, env) if node.op in FOLDS else self.operands(node.args, env))

    def time(self, seconds: Number) -> str:
        if isinstance(seconds, Fraction):
            return self.clock(int(seconds * SECOND))
        known = bounds(seconds)
        earliest = int(known.low * SECOND) if isinstance(known.low, Fraction) else LONG_AGO
        return during(earliest, int(known.high * SECOND) if isinstance(known.high, Fraction) else NEVER, self.clock)

    def fold(self, node: Node, env: Env) -> Iterator[str]:
        """The items that a binder selects or may, or if there are none, the latest that it passed over."""
        binder: Binder = node.data
        if binder.source == "list" and self.scope.value(binder.of, env) is None:
            yield "the list is unknown"
            return
        picks, seen = deciding_picks(self.scope, node, env), list(viewed(self.scope, binder, env))
        for item, sure in picks[:SHOWN]:
            yield f"{word(binder.var)} {'is' if sure else 'may be'} {self.item(item)}"
            if isinstance(item, Event) and item.many:
                continue
            if node.op == "exists":
                yield from _indented(self.reasons(binder.where, env | {binder.var: item}))
            elif node.op == "last" and node.type == "bool":
                yield from _indented(self.reasons(node.args[0], env | {binder.var: item}))
        for item in () if picks else seen[:SHOWN]:
            yield f"{word(binder.var)} is not {self.item(item)}"
            yield from _indented(self.reasons(binder.where, env | {binder.var: item}))
        if not seen:
            yield "there is none to choose from"
        elif (more := len(picks or seen) - SHOWN) > 0:
            yield f"{'and' if picks else 'nor'} {more} more"

    def item(self, item: Any) -> str:
        if isinstance(item, dict):
            return f"the row {_fields(item)}"
        if not isinstance(item, Event):
            return _value(item)
        message, seen = item.message, during(item.earliest.time, item.latest.time, self.clock)
        if not message.recorded:
            return f"{named(message)}, {'sent' if item.sent else 'received'} {seen}"
        text = f"{named(message)} {_fields(message.fields)} from {quoted(message.author)}"
        if item.sent:
            return f"{text}, {'sent' if item.sure else 'perhaps sent'} {seen}"
        earliest = message.times.signed if message.earliest is None else message.earliest
        text += f", sent {during(earliest, message.times.signed, self.clock)}"
        if item.earliest.time <= LONG_AGO and item.latest.time >= NEVER:  # A cited message has no time of arrival.
            return text
        return f"{text}, {'received' if item.sure else 'perhaps received'} {seen}"


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)


def _value(value: Any) -> str:
    if isinstance(value, Range):
        low, high = (literal(bound) if isinstance(bound, Fraction) else None for bound in (value.low, value.high))
        return f"between {low} and {high}" if low and high else f"at least {low}" if low else f"at most {high}"
    if value is None:
        return "unknown"
    return quoted(value) if isinstance(value, str) else literal(value)


def _fields(fields: dict[Field, Any]) -> str:
    return "{" + ", ".join(f"{word(key.name)}: {_value(value)}{unit(key)}" for key, value in fields.items()) + "}"
