"""What each party had before it, inferred from the content that reached it.

The steps of a trace are gone through in order of time. Each turn of a model's input is traced to the message that it
repeats. The model's output cites those that it shows it used, and saw the rest.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from audita_cert.importers.traces.chat import Call, Turn, observations
from audita_cert.importers.traces.content import as_text, gist
from audita_cert.importers.traces.figures import received_figures
from audita_cert.importers.traces.flow.dialogue import Dialogue, Progress
from audita_cert.importers.traces.flow.messages import Message, Party
from audita_cert.importers.traces.flow.passages import occurrences
from audita_cert.importers.traces.flow.runs import Run, Tree, fold
from audita_cert.importers.traces.flow.turns import take_input
from audita_cert.importers.traces.reading import wholeness
from audita_cert.importers.traces.steps import Step


class Prompt(NamedTuple):
    party: Party
    inputs: list[Message]
    sources: list[list[Message]]
    """Those behind each turn of the step's input."""
    doubts: list[str]


class Flow:
    """The messages and receipts of one trace, in order."""

    def __init__(self, tree: Tree) -> None:
        self._dialogue = Dialogue(tree)
        self.tree, self.log, self.exchanges = tree, self._dialogue.log, self._dialogue.exchanges
        self.outputs: dict[Step, list[Message]] = {}
        """What each span put out."""
        self.prompts: dict[Step, Prompt] = {}
        named = (step.conversation for step in tree.steps if step.conversation)
        self.conversation = next(named, tree.steps[0].span.trace)
        for time, _, step, act in sorted(self._schedule(), key=lambda item: item[:2]):
            self.log.now, self.log.span = time, step.span.id
            act()

    def _schedule(self) -> list[tuple[int, tuple[int, int], Step, Callable[[], None]]]:
        """At one instant: spans end, inner first; then spans of no length pass; then spans start, outer first."""
        schedule: list[tuple[int, tuple[int, int], Step, Callable[[], None]]] = []
        for state in self._dialogue.runs:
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

    # Agents and models

    def _begin_agent(self, state: Progress, step: Step) -> None:
        if launch := self._dialogue.launch(state):
            launch.callees.append(state)
        if not state.run.models and (state.run.tools or not self._inner(step)):
            take_input(self._dialogue, state, _transcript(step.inputs)[0])

    def _finish_agent(self, state: Progress, step: Step) -> None:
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
            self._dialogue.passages.add(state.reply)
            self.outputs[step] = [state.reply]
        else:
            if state.reply:
                state.reply.kind = "note"
            if not state.run.models:
                opening, rest = _transcript(step.inputs)
                take_input(self._dialogue, state, opening + rest)
            gaps = self._dialogue.gaps(state, ["no captured call to a model wrote its reply"])
            state.reply = self._dialogue.say(state, "reply", said[-1], state.known + inner + gaps, main=True)
            state.reply.pins = step.pins
            self._dialogue.passages.add(state.reply)
            self.outputs[step] = [state.reply]

    def _begin_model(self, state: Progress, step: Step) -> None:
        launch = self._dialogue.launch(state)
        if launch and state not in launch.callees:
            launch.callees.append(state)
        if step.unbriefed:
            self._dialogue.missing_briefing(state)
        earlier, briefing = state.known, _briefing(state.run, step)
        behind = take_input(self._dialogue, state, briefing + step.inputs + _beside(step))
        sources = behind[len(briefing) : len(briefing) + len(step.inputs)]
        last = next(
            (one for turn, one in zip(step.inputs[::-1], sources[::-1], strict=True) if turn.role != "system"), []
        )
        relayed = any(message.author.role == "agent" and message.author != state.party for message in last)
        doubts = step.doubts + wholeness.of_conversation(step, relayed=relayed)
        if unshown := [exchange for exchange in state.exchanges if exchange.answer and not exchange.shown]:
            prompt = gist("\n".join(turn.text for turn in step.inputs))
            for exchange in unshown:
                exchange.shown, answer = True, exchange.answer
                if answer and answer not in state.inputs:
                    state.inputs.append(answer)
                    doubts += [] if occurrences(answer.gist, prompt) else ["a tool's result is missing from its input"]
        state.inputs += (earlier if doubts else []) + self._dialogue.handoffs(state)
        state.inputs += self._dialogue.gaps(state, doubts, anything=True)
        self.log.receive(state.party, state.inputs)
        self.prompts[step] = Prompt(state.party, list(dict.fromkeys(state.inputs)), sources, doubts)

    def _finish_model(self, state: Progress, step: Step) -> None:
        inputs, outputs = self.prompts[step].inputs, []
        turns = [turn for turn in step.outputs if turn.role == "assistant"]
        text = "\n".join(turn.text for turn in turns if turn.text)
        calls = [call for turn in turns for call in turn.calls]
        if text or not (calls or step.span.error):
            outputs.append(note := self._dialogue.say(state, "note", text if turns else None, inputs, main=True))
            note.nearby = [text for near in (step, *self.tree.above(step)) for text in _nearby(near, step)]
            self._dialogue.passages.add(note)
            if not calls:
                note.complete = True
                if step is state.run.models[-1]:
                    note.kind, state.reply = "reply", note
        outputs += [self._dialogue.call(state, call, inputs).call for call in calls]
        for message in outputs:
            message.pins = step.pins
        self.outputs[step] = state.outputs = outputs

    def _inner(self, step: Step) -> list[Progress]:
        return [state for state in self._dialogue.runs if state.run.inside is step]

    # Tools

    def _begin_tool(self, state: Progress, step: Step) -> None:
        call = Call(step.call_id, step.name, step.inputs[0].text if step.inputs else "")
        # A run with no model of its own, such as a graph's tool node, carries out the calls of others.
        pool = state.exchanges if state.run.models or state.run.step else self._dialogue.exchanges
        waiting = [exchange for exchange in pool if not exchange.started]
        named = [
            exchange for exchange in waiting if fold(exchange.call.tool) == fold(call.tool) and not exchange.answer
        ]
        matches = [exchange for exchange in waiting if call.id and exchange.id == call.id]
        matches += [exchange for exchange in named if exchange.call.gist == gist(call.arguments)] + named
        doubts = [] if matches or state.run.models else ["no captured call to a model made its call"]
        gaps = self._dialogue.gaps(state, doubts)
        exchange = matches[0] if matches else self._dialogue.call(state, call, state.known + gaps)
        if exchange.call.text is None and call.arguments:
            exchange.call.reveal(call.arguments)
        exchange.started = True
        self._dialogue.of_tool[step] = exchange
        if exchange.answer is None:
            self.log.receive(Party("tool", exchange.call.tool), [exchange.call])

    def _finish_tool(self, state: Progress, step: Step) -> None:
        exchange = self._dialogue.of_tool[step]
        self.outputs[step] = [
            exchange.answer or self._dialogue.answer(exchange, next(iter(step.outputs), None), main=True)
        ]


def _beside(model: Step) -> list[Turn]:
    """The tools on offer, and each line elsewhere in the span that holds a figure which the prompt does not."""
    offered = as_text([tool._asdict() for tool in model.tools] or None)
    texts = [
        offered,
        *(text for turn in model.inputs for text in (turn.text, *(call.arguments for call in turn.calls))),
    ]
    lines = dict.fromkeys(line for text in model.extras for line in re.split(r"\n|\\n", text))
    shown = (
        {figure for text in texts for figure in received_figures(text)} if any(map(received_figures, lines)) else set()
    )
    rest = "\n".join(line for line in lines if received_figures(line) - shown)
    return [Turn("system", text) for text in (offered, rest) if text]


def _nearby(step: Step, model: Step) -> list[str]:
    """A span around a call to a model may show input that the call's own span leaves out."""
    if step is model or step.role == "other":
        return step.nearby
    return (
        [*step.extras, *(turn.text for turn in step.inputs if turn.role != "assistant")] if step.role == "model" else []
    )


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
