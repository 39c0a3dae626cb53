"""What each party acted on, inferred from the content that reached it.

The steps of a trace are replayed in order of time. Each turn of a model's input is traced to the message that it
repeats, and the model's output cites them all. A turn that is not exactly an earlier message becomes a message of the
application's, which cites whatever it quotes. Nesting is used only where the content shows nothing.
"""

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial

from .chat import Call, Turn, observations
from .content import gist, leaves
from .conventions import Step
from .figures import received_figures
from .messages import APPLICATION, USER, Log, Message, Party
from .passages import Passages, distinctive, occurrences
from .runs import Run, Tree, find_runs, fold


@dataclass(eq=False)
class _Progress:
    """What one run has seen and done so far."""

    run: Run
    inputs: list[Message] = field(default_factory=list)
    """What its next output will cite."""
    outputs: list[Message] = field(default_factory=list)
    """Of its latest call to a model."""
    exchanges: list["_Exchange"] = field(default_factory=list)
    traced: dict[Hashable, list[Message]] = field(default_factory=dict)
    reply: Message | None = None

    @property
    def party(self) -> Party:
        return Party("agent", self.run.agent)


@dataclass(eq=False)
class _Exchange:
    """A call, and what came of it."""

    id: str
    call: Message
    caller: _Progress
    started: bool = False
    """A tool's span has been found for it."""
    callees: list[_Progress] = field(default_factory=list)
    answer: Message | None = None
    shown: bool = False
    """The answer has been traced in the caller's input."""


class Flow:
    """The messages and receipts of one trace, in order."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.log = Log()
        self.outputs: dict[Step, list[Message]] = {}
        """What each span put out."""
        self._runs = [_Progress(run) for run in find_runs(tree)]
        self._exchanges: list[_Exchange] = []
        self._of_tool: dict[Step, _Exchange] = {}
        self._prompts: dict[Step, list[Message]] = {}
        self._supplied: dict[Hashable, Message] = {}
        self._passages = Passages()
        for time, _, step, act in sorted(self._schedule(), key=lambda item: item[:2]):
            self.log.now, self.log.span = time, step.span.id
            act()

    def _schedule(self) -> list[tuple[int, tuple[int, int], Step, Callable[[], None]]]:
        """At one instant: spans end, inner first; then spans of no length pass; then spans start, outer first."""
        schedule: list[tuple[int, tuple[int, int], Step, Callable[[], None]]] = []
        for state in self._runs:
            own = [state.run.step] if state.run.step else []
            for steps, begin, finish in (
                (own, self._begin_agent, self._finish_agent),
                (state.run.models, self._begin_model, self._finish_model),
                (state.run.tools, self._begin_tool, self._finish_tool),
            ):
                for step in steps:
                    start, end, depth = step.span.start, step.span.end, sum(1 for _ in self.tree.above(step))
                    if step.role == "model":  # ADK keeps the model's span open while the tools run.
                        tools = [inner.span.start for inner in self.tree.below(step) if inner.role == "tool"]
                        end = max(start, min([end, *tools]))
                    ranks = [(2, depth), (0, -depth)] if start < end else [(1, -depth), (1, -depth)]
                    schedule.append((start, ranks[0], step, partial(begin, state, step)))
                    schedule.append((end, ranks[1], step, partial(finish, state, step)))
        return schedule

    def _supply(self, author: Party, kind: str, text: str, cites: list[Message]) -> Message:
        """Words that no span put out. The same words, from the same sources, are one message."""
        key = author, kind, text, *cites
        if key not in self._supplied:
            self._supplied[key] = message = self.log.send(author, kind, text, cites)
            if not cites and kind != "gap":
                self._passages.add_given(message)
        return self._supplied[key]

    def _gaps(self, state: _Progress, doubts: list[str]) -> list[Message]:
        """A gap's name gives its reason, because a verdict names the missing evidence and does not quote it."""
        gaps = []
        for doubt in doubts:
            text = f"{state.run.agent} may have received more than the trace shows: {doubt}"
            gaps.append(gap := self._supply(APPLICATION, "gap", text, []))
            gap.id = f"{gap.id.removesuffix(f' ({doubt})')} ({doubt})"
        return gaps

    # Agents and models

    def _begin_agent(self, state: _Progress, step: Step) -> None:
        if launch := self._launch(state):
            launch.callees.append(state)
        if not state.run.models and (state.run.tools or not self._inner(step)):
            self._take(state, _transcript(step.inputs)[0])

    def _finish_agent(self, state: _Progress, step: Step) -> None:
        """The agent's span may show a reply that no call to a model does."""
        said = [turn.text for turn in step.outputs if turn.role == "assistant" and turn.text]
        inner = [other.reply for other in self._inner(step) if other.reply]
        final = state.reply or (max(inner, key=lambda reply: reply.time) if inner else None)
        if not said:
            self.outputs[step] = [state.reply] if state.reply else []
        elif final and final.gist and occurrences(final.gist, gist(said[-1])):
            state.reply, self.outputs[step] = final, [final]
        elif state.reply and (state.reply.text is None or occurrences(gist(said[-1]), state.reply.gist)):
            state.reply.reveal(said[-1])  # The framework passed on only this much of the model's output.
            self._passages.add(state.reply)
            self.outputs[step] = [state.reply]
        else:
            if state.reply:
                state.reply.kind = "note"
            if not state.run.models:
                opening, rest = _transcript(step.inputs)
                self._take(state, opening + rest)
            gaps = self._gaps(state, ["no captured call to a model wrote its reply"])
            state.reply = self.log.send(state.party, "reply", said[-1], self._known(state) + inner + gaps, main=True)
            state.reply.pins = step.pins
            self._passages.add(state.reply)
            self.outputs[step] = [state.reply]

    def _begin_model(self, state: _Progress, step: Step) -> None:
        launch = self._launch(state)
        if launch and state not in launch.callees:
            launch.callees.append(state)
        earlier = self._known(state)
        self._take(state, _briefing(state.run, step) + step.inputs)
        doubts = list(step.doubts)
        if unshown := [exchange for exchange in state.exchanges if exchange.answer and not exchange.shown]:
            prompt = gist("\n".join(turn.text for turn in step.inputs))
            for exchange in unshown:
                exchange.shown, answer = True, exchange.answer
                if answer and answer not in state.inputs:
                    state.inputs.append(answer)
                    doubts += [] if occurrences(answer.gist, prompt) else ["a tool's result is missing from its input"]
        state.inputs += (earlier if doubts else []) + self._gaps(state, doubts)
        self.log.receive(state.party, state.inputs)
        self._prompts[step] = list(state.inputs)

    def _finish_model(self, state: _Progress, step: Step) -> None:
        inputs, outputs = self._prompts.pop(step), []
        turns = [turn for turn in step.outputs if turn.role == "assistant"]
        text = "\n".join(turn.text for turn in turns if turn.text)
        calls = [call for turn in turns for call in turn.calls]
        if text or not (calls or step.span.error):
            outputs.append(note := self.log.send(state.party, "note", text if turns else None, inputs, main=True))
            self._passages.add(note)
            if not calls:
                note.complete = True
                if step is state.run.models[-1]:
                    note.kind, state.reply = "reply", note
        outputs += [self._call(state, call, inputs).call for call in calls]
        for message in outputs:
            message.pins = step.pins
        self.outputs[step] = state.outputs = outputs

    def _inner(self, step: Step) -> list[_Progress]:
        return [state for state in self._runs if state.run.inside is step]

    def _launch(self, state: _Progress) -> _Exchange | None:
        """The call to the tool whose span encloses the run."""
        inside = state.run.inside
        outward = [inside, *self.tree.above(inside)] if inside else []
        for step in outward:
            if step in self._of_tool:
                return self._of_tool[step]
            if any(other.run.step is step and other.run.models for other in self._runs):
                break
        return None

    def _known(self, state: _Progress) -> list[Message]:
        """All that the run may have acted on, for an output whose own input the trace does not show."""
        answers = [exchange.answer for exchange in state.exchanges if exchange.answer]
        return [*state.inputs, *(message for message in state.outputs if message.kind != "call"), *answers]

    # Tools

    def _call(self, state: _Progress, call: Call, cites: list[Message]) -> _Exchange:
        exchange = _Exchange(call.id, self.log.send(state.party, "call", call.arguments, cites), state)
        exchange.call.tool = call.tool
        self._exchanges.append(exchange)
        state.exchanges.append(exchange)
        return exchange

    def _begin_tool(self, state: _Progress, step: Step) -> None:
        call = Call(step.call_id, step.name, step.inputs[0].text if step.inputs else "")
        # A run with no model of its own, such as a graph's tool node, carries out the calls of others.
        pool = state.exchanges if state.run.models or state.run.step else self._exchanges
        waiting = [exchange for exchange in pool if not exchange.started]
        named = [
            exchange for exchange in waiting if fold(exchange.call.tool) == fold(call.tool) and not exchange.answer
        ]
        matches = [exchange for exchange in waiting if call.id and exchange.id == call.id]
        matches += [exchange for exchange in named if exchange.call.gist == gist(call.arguments)] + named
        exchange = matches[0] if matches else self._call(state, call, self._known(state))
        exchange.started = True
        self._of_tool[step] = exchange
        if exchange.answer is None:
            self.log.receive(Party("tool", exchange.call.tool), [exchange.call])

    def _finish_tool(self, state: _Progress, step: Step) -> None:
        exchange = self._of_tool[step]
        text = step.outputs[0].text if step.outputs else None
        self.outputs[step] = [exchange.answer or self._answer(exchange, text, main=True)]

    def _answer(self, exchange: _Exchange, text: str | None, *, main: bool) -> Message:
        """A tool that hands back another agent's reply is no party: the call went to that agent."""
        call, content = exchange.call, gist(text or "")
        replies = [callee.reply for callee in exchange.callees if callee.reply]
        if not replies and distinctive(content):
            later = (state.reply for state in self._runs if state.reply and state is not exchange.caller)
            replies = [reply for reply in later if reply.time >= call.time and reply.gist == content]
        if content and (same := [reply for reply in replies if reply.gist == content]):
            self.log.retract(Party("tool", call.tool), call)
            exchange.answer = same[-1]
        else:
            exchange.answer = self.log.send(Party("tool", call.tool), "result", text, [call, *replies], main=main)
            exchange.answer.tool = call.tool
            self._passages.add(exchange.answer)
        return exchange.answer

    # From the turns of an input to the messages behind them

    def _take(self, state: _Progress, turns: list[Turn]) -> None:
        state.inputs, copies = [], Counter[Hashable]()
        for turn in turns:
            content = turn.role, turn.text, turn.answers, *turn.calls
            copies[content] += 1
            if (key := (content, copies[content])) not in state.traced:
                trace = {"tool": self._trace_result, "assistant": self._trace_history}.get(
                    turn.role, self._trace_prompt
                )
                state.traced[key] = trace(state, turn)
            state.inputs += state.traced[key]
        self.log.receive(state.party, state.inputs)

    def _as_shown(self, state: _Progress, text: str, sources: list[Message]) -> list[Message]:
        """The source itself if the agent saw just that, and otherwise the application's version of it."""
        if len(sources) == 1 and (source := sources[0]).author != state.party:
            content = gist(text)
            alike = content == source.gist or (content in source.gist and len(content) > len(source.gist) // 2)
            if source.text == text or (alike and received_figures(text) == received_figures(source.text or "")):
                return sources
            if content in source.gist:  # The exporter may have cut it short, and not the application.
                return [source, self._supply(APPLICATION, "context", text, sources)]
        return [self._supply(APPLICATION, "context", text, sources)]

    def _trace_result(self, state: _Progress, turn: Turn) -> list[Message]:
        id, tool, _ = turn.answers or Call("", "", "")
        content = gist(turn.text)
        fresh = [exchange for exchange in state.exchanges if not exchange.shown]
        matches = [exchange for exchange in [*fresh, *reversed(self._exchanges)] if id and exchange.id == id]
        fresh = [exchange for exchange in fresh if not tool or fold(exchange.call.tool) == fold(tool)]
        matches += [exchange for exchange in fresh if exchange.answer and exchange.answer.gist == content]
        matches += fresh if tool else []
        if not matches:
            if (sources := self._passages.sources(content)) or not tool:
                return self._as_shown(state, turn.text, sources)
            result = self._supply(Party("tool", tool), "result", turn.text, [])
            result.tool = tool
            return [result]
        exchange = matches[0]
        exchange.shown |= exchange.caller is state
        answer = exchange.answer or self._answer(exchange, turn.text, main=False)
        if answer.text is None:
            answer.reveal(turn.text)
        return [answer, *self._as_shown(state, turn.text, [answer])]

    def _trace_history(self, state: _Progress, turn: Turn) -> list[Message]:
        """An agent does not receive its own earlier words, if this trace shows it writing them."""
        found = []
        if turn.text:
            content = gist(turn.text)
            same = self._passages.whole.get(content, [])
            own = [message for message in same if message.author == state.party and message.text == turn.text]
            found += own[-1:] or self._as_shown(state, turn.text, self._passages.sources(content))
        for call in turn.calls:
            content = gist(call.arguments)
            calls = (
                exchange.call
                for exchange in [*reversed(state.exchanges), *reversed(self._exchanges)]
                if exchange.call.gist == content and fold(exchange.call.tool) == fold(call.tool)
                if exchange.caller is state or exchange.id == call.id or not call.id
            )
            found.append(next(calls, None) or self._supply(APPLICATION, "context", call.arguments, []))
        return found

    def _trace_prompt(self, state: _Progress, turn: Turn) -> list[Message]:
        if not turn.text:
            return []
        sources = self._passages.sources(gist(turn.text))
        if turn.role == "user":
            if exchange := self._delegation(state, turn.text):
                exchange.callees += [] if state in exchange.callees else [state]
                # What the call quotes reached the agent through the call.
                sources = [exchange.call, *(source for source in sources if source.gist not in exchange.call.gist)]
            elif not sources and (outer := self._outer_outputs(state)):
                return [self._supply(APPLICATION, "context", turn.text, outer)]
            elif not sources:
                return [self._supply(USER, "request", turn.text, [])]
        return self._as_shown(state, turn.text, sources)

    def _delegation(self, state: _Progress, text: str) -> _Exchange | None:
        """The open call that set this run going: the one around it, or else one whose arguments it was given."""
        if launch := self._launch(state):
            return launch
        content, asked = gist(text), (USER, "request", text) in self._supplied
        found: list[tuple[bool, bool, int, _Exchange]] = []
        for exchange in self._exchanges:
            if exchange.answer is None and exchange.caller is not state:
                parts = [exchange.call.gist, *map(gist, leaves(exchange.call.text))]
                named = fold(state.run.agent).removesuffix("agent") in fold(exchange.call.tool)
                given = any(part == content or (distinctive(part) and occurrences(part, content)) for part in parts)
                if given and (named or not asked):
                    found.append((not named, bool(exchange.callees), len(found), exchange))
        return min(found)[-1] if found else None

    def _outer_outputs(self, state: _Progress) -> list[Message]:
        inside = state.run.inside
        outer = (other for other in self._runs if inside and other.run.step is inside and other is not state)
        return [message for other in outer for message in other.outputs]


def _briefing(run: Run, model: Step) -> list[Turn]:
    """What the agent's span shows that it was told, where that holds figures which its first prompt does not."""
    if run.step is None or model is not run.models[0] or not (opening := _transcript(run.step.inputs)[0]):
        return []
    shown = {figure for turn in model.inputs for figure in received_figures(turn.text)}
    return [turn for turn in opening if not model.inputs or received_figures(turn.text) - shown]


def _transcript(turns: list[Turn]) -> tuple[list[Turn], list[Turn]]:
    """What an agent's span shows that it was told at the outset, and what it was told later."""
    opening = next((n for n, turn in enumerate(turns) if turn.role in ("assistant", "tool")), len(turns))
    later = [part for turn in turns[opening:] for part in (observations(turn) if turn.role == "assistant" else [turn])]
    return turns[:opening], later
