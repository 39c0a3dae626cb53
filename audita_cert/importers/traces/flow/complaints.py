"""Which output a complaint is about."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from audita_cert.importers.traces.flow.citations import Flow
from audita_cert.importers.traces.flow.messages import Message
from audita_cert.importers.traces.flow.runs import Tree, fold
from audita_cert.importers.traces.spans import identifier
from audita_cert.importers.traces.steps import Step
from audita_check.errors import InputError, quoted

FINAL = ("final", "last")
MOST_LISTED = 12


class Subject(NamedTuple):
    flow: Flow
    span: str
    messages: list[Message]


class Subjects:
    """The traces of one file. Each is read only when it is needed."""

    def __init__(self, traces: dict[str, list[Step]], source: str) -> None:
        self.traces, self.source = traces, source
        self._flows: dict[str, Flow] = {}

    def named(self, complaint: str | None) -> Subject:
        """By a span's id, `final`, a trace's id, an agent, a call's id, a tool, or an id's start, in that order."""
        word = (complaint or "").strip()
        if not word:
            raise self._error("a trace needs --complaint, to name the span whose output did the harm")
        steps = [step for steps in self.traces.values() for step in steps]
        spans, traces = _spellings(word, 16), _spellings(word, 32)
        prefix = word.lower().removeprefix("0x") or word
        if exact := [step for step in steps if step.span.id in spans]:
            return self._one(word, exact, [])
        if word.lower() in FINAL:
            speaking = (id for id, steps in self.traces.items() if any(step.outputs for step in steps))
            return self._one(word, [], list(islice(speaking, MOST_LISTED + 1)))
        if same := [id for id in self.traces if id in traces]:
            return self._one(word, [], same)
        if agents := [step for step in steps if step.role == "agent" and fold(word) and fold(step.name) == fold(word)]:
            return self._one(word, agents, [])
        for subjects in self._calls(word):
            if len(subjects) > 1:
                raise self._error(f"{quoted(word)} could mean more than one call", subjects)
            if subjects:
                return subjects[0]
        begun = [step for step in steps if step.span.id.lower().startswith(prefix)]
        return self._one(word, begun, [id for id in self.traces if id.lower().startswith(prefix)])

    def _calls(self, word: str) -> Iterator[list[Subject]]:
        """The calls with this id or name in the record, and then those to this tool."""

        def mentions(step: Step) -> bool:
            calls = [call for turn in step.outputs for call in turn.calls]
            names = [step.name, step.call_id, *(name for call in calls for name in (call.id, call.tool))]
            return fold(word) in map(fold, filter(None, names)) or word.startswith(f"{step.span.id}.call")

        traces = islice((id for id, steps in self.traces.items() if any(map(mentions, steps))), MOST_LISTED + 1)
        calls = [(flow, exchange) for flow in map(self._flow, traces) for exchange in flow.exchanges]
        yield [Subject(flow, each.call.id, [each.call]) for flow, each in calls if word in (each.id, each.call.id)]
        yield [Subject(flow, each.call.id, [each.call]) for flow, each in calls if fold(word) == fold(each.call.tool)]

    def _one(self, word: str, steps: list[Step], traces: list[str]) -> Subject:
        found = [self._of_span(step) for step in steps] + [self._of_trace(trace) for trace in traces]
        subjects = list({tuple(subject.messages): subject for subject in found if subject.messages}.values())
        if len(subjects) == 1 and (len(found) == 1 or word.lower() in FINAL or all(s.messages for s in found)):
            return subjects[0]
        if not found:
            raise self._error(f"no span, trace or agent is called {quoted(word)}")
        if not subjects:
            raise self._error(f"the trace shows no output of {quoted(word)}")
        raise self._error(f"{quoted(word)} could mean more than one span", subjects)

    def _flow(self, trace: str) -> Flow:
        if trace not in self._flows:
            self._flows[trace] = Flow(Tree(self.traces[trace], self.source))
        return self._flows[trace]

    def _of_trace(self, trace: str) -> Subject:
        flow = self._flow(trace)
        return _last(flow, flow.tree.steps)

    def _of_span(self, step: Step) -> Subject:
        """Its own output, or else the last one within it, or that of the model or tool of which it is a detail."""
        flow = self._flow(step.span.trace)
        messages = flow.outputs.get(step) or _last(flow, list(flow.tree.below(step))).messages
        if not messages and step.role in ("model", "tool"):
            outer = (flow.outputs.get(outer) for outer in flow.tree.above(step) if outer.role == step.role)
            messages = next(filter(None, outer), [])
        if not messages and step.role == "agent":  # The spans that join a gateway to its agent may be lost.
            inner = [
                other for other in flow.tree.steps if other.role == "agent" and fold(other.name) == fold(step.name)
            ]
            during = [
                other for other in inner if step.span.start <= other.span.start <= other.span.end <= step.span.end
            ]
            messages = _last(flow, during).messages
        return Subject(flow, step.span.id, messages)

    def _error(self, message: str, subjects: list[Subject] | None = None) -> InputError:
        if subjects is None:
            speaking = (id for id, steps in self.traces.items() if any(step.outputs for step in steps))
            subjects = [subject for id in islice(speaking, MOST_LISTED) for subject in _outputs(self._flow(id))]
            subjects.sort(key=lambda subject: subject.messages[0].kind != "reply")
        choices = [_describe(subject) for subject in subjects[:MOST_LISTED]]
        choices += ["and more"] if len(subjects) > MOST_LISTED else []
        return InputError(message, "give --complaint one of these spans: " + "; ".join(choices), self.source)


def _spellings(word: str, digits: int) -> set[str]:
    decimal = [identifier(int(word), digits)] if word.isascii() and word.isdigit() and len(word) < 40 else []
    return {word, identifier(word, digits), *decimal}


def _outputs(flow: Flow) -> list[Subject]:
    """Each output once, under the span that put it out, latest first."""
    subjects: dict[Message, Subject] = {}
    for step, messages in flow.outputs.items():
        if messages and (messages[0] not in subjects or messages[0].id == step.span.id):
            subjects[messages[0]] = Subject(flow, step.span.id, messages)
    order = {entry: position for position, entry in enumerate(flow.log.entries)}
    return sorted(subjects.values(), key=lambda subject: -order[subject.messages[0]])


def _last(flow: Flow, steps: list[Step]) -> Subject:
    """The last reply among these steps, or their last output if none replied."""
    within = {message for step in steps for message in flow.outputs.get(step, ())}
    subjects = [subject for subject in _outputs(flow) if subject.messages[0] in within]
    replies = [subject for subject in subjects if subject.messages[0].kind == "reply"]
    return next(iter(replies or subjects), Subject(flow, "", []))


def _describe(subject: Subject) -> str:
    message = subject.messages[0]
    text = "not captured" if message.text is None else quoted(" ".join(message.text.split()), 40)
    what = f"call to {quoted(message.tool, 40)} by" if message.kind == "call" else f"{message.kind} of"
    return f"{subject.span} ({what} {quoted(message.author.name, 40)}: {text})"
