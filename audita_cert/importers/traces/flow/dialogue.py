"""What has been said so far in a trace: by each run, in each call to a tool, and by the application."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from audita_cert.importers.traces.chat import Call, Turn
from audita_cert.importers.traces.content import gist
from audita_cert.importers.traces.flow.messages import APPLICATION, Log, Message, Party
from audita_cert.importers.traces.flow.passages import Passages, distinctive, occurrences
from audita_cert.importers.traces.flow.runs import Run, Tree, find_runs, fold
from audita_cert.importers.traces.flow.use import used
from audita_cert.importers.traces.steps import Step

UNBRIEFED = "its system prompt is not shown"


@dataclass(eq=False)
class Progress:
    """What one run has seen and done so far."""

    run: Run
    inputs: list[Message] = field(default_factory=list)
    """What its next output has before it."""
    outputs: list[Message] = field(default_factory=list)
    """Of its latest call to a model."""
    exchanges: list["Exchange"] = field(default_factory=list)
    traced: dict[Hashable, list[Message]] = field(default_factory=dict)
    reply: Message | None = None
    unbriefed: bool = False

    @property
    def known(self) -> list[Message]:
        """All that it may have acted on, for an output whose own input the trace does not show."""
        answers = [exchange.answer for exchange in self.exchanges if exchange.answer]
        return [*self.inputs, *(message for message in self.outputs if message.kind != "call"), *answers]

    @property
    def party(self) -> Party:
        return Party("agent", self.run.agent)


@dataclass(eq=False)
class Exchange:
    """A call, and what came of it."""

    id: str
    call: Message
    caller: Progress
    started: bool = False
    """A tool's span has been found for it."""
    callees: list[Progress] = field(default_factory=list)
    answer: Message | None = None
    shown: bool = False
    """The answer has been traced in the caller's input."""


class Dialogue:
    def __init__(self, tree: Tree) -> None:
        self.tree, self.log, self.passages = tree, Log(), Passages()
        self.runs = [Progress(run) for run in find_runs(tree)]
        self.exchanges: list[Exchange] = []
        self.of_tool: dict[Step, Exchange] = {}
        self.supplied: dict[Hashable, Message] = {}

    def supply(
        self, author: Party, kind: str, text: str, cites: list[Message], saw: Sequence[Message] = (), copy: int = 1
    ) -> Message:
        """Words that no span put out. The same words, from the same sources, are one message, unless said again."""
        key = author, kind, text, copy, *cites, *saw
        if key not in self.supplied:
            self.supplied[key] = message = self.log.send(author, kind, text, cites, saw)
            if not cites and not saw:
                self.passages.add_given(message)
        return self.supplied[key]

    def gaps(self, state: Progress, doubts: list[str], *, anything: bool = False) -> list[Message]:
        """A gap's name gives its reason, because a verdict names the missing evidence and does not quote it.

        If it may hold `anything` that was said before, none of that can be cleared as having had no way to the agent.
        """
        said = [entry for entry in self.log.entries if isinstance(entry, Message)] if anything and doubts else []
        said = [message for message in said if message.kind in ("reply", "result") and message not in state.inputs]
        gaps: list[Message] = []
        for doubt in dict.fromkeys(doubts):
            text = f"{state.run.agent} may have received more than the trace shows: {doubt}"
            gaps.append(gap := self.log.send(APPLICATION, "gap", text, [], [] if gaps else said))
            gap.id, gap.hides = f"{gap.id} ({doubt})", {"anything"}
        return gaps

    def missing_briefing(self, state: Progress) -> None:
        """The agent receives a gap in place of its system prompt. That hides no party's words, so no output saw it."""
        if not state.unbriefed:
            state.unbriefed = True
            (gap,) = self.gaps(state, [UNBRIEFED])
            gap.hides = {"context"}
            self.log.receive(state.party, [gap])

    def say(
        self, state: Progress, kind: str, text: str | None, inputs: list[Message], *, main: bool = False
    ) -> Message:
        """An agent's output. It cites what it copies, and a reply also cites the call that it answers."""
        cites = used(text or "", inputs, arguments=kind == "call")
        if kind != "call":
            cites += [
                exchange.call for exchange in self.exchanges if state in exchange.callees and exchange.call in inputs
            ]
        return self.log.send(state.party, kind, text, cites, inputs, main=main)

    def handoffs(self, state: Progress) -> list[Message]:
        """The latest call that passed control to this agent. Its prompt need not show that."""
        name = fold(state.run.agent)
        calls = (exchange.call for exchange in self.exchanges if exchange.caller.party != state.party)
        return [
            call for call in calls if re.fullmatch(f"(transfer|handoff)(back)?to{re.escape(name)}", fold(call.tool))
        ][-1:]

    def launch(self, state: Progress) -> Exchange | None:
        """The call to the tool whose span encloses the run."""
        inside = state.run.inside
        outward = [inside, *self.tree.above(inside)] if inside else []
        for step in outward:
            if step in self.of_tool:
                return self.of_tool[step]
            if any(other.run.step is step and other.run.models for other in self.runs):
                break
        return None

    def call(self, state: Progress, call: Call, inputs: list[Message]) -> Exchange:
        exchange = Exchange(call.id, self.say(state, "call", call.arguments or None, inputs), state)
        exchange.call.tool = call.tool
        self.exchanges.append(exchange)
        state.exchanges.append(exchange)
        return exchange

    def answer(self, exchange: Exchange, turn: Turn | None, *, main: bool) -> Message:
        """A tool that hands back another agent's reply is no party: the call went to that agent."""
        call, text = exchange.call, turn.text if turn else None
        content = gist(text or "")
        for callee in exchange.callees:
            if not (callee.reply or callee.run.models or (callee.run.step and callee.run.step.outputs)):
                callee.reply = self.say(callee, "reply", None, [call, *callee.known])  # Its span shows none.
        replies = [callee.reply for callee in exchange.callees if callee.reply]
        if not replies and distinctive(content):
            later = (state.reply for state in self.runs if state.reply and state is not exchange.caller)
            replies = [reply for reply in later if reply.time >= call.time and reply.gist == content]
        if content and (same := [reply for reply in replies if reply.gist == content]):
            self.log.retract(Party("tool", call.tool), call)
            exchange.answer = same[-1]
        else:
            within = replies + [message for callee in exchange.callees if not callee.reply for message in callee.known]
            cites = [call, *used(text or "", within), *(reply for reply in replies if occurrences(reply.gist, content))]
            exchange.answer = self.log.send(Party("tool", call.tool), "result", text, cites, within, main=main)
            exchange.answer.failed = bool(turn and turn.failed)
            self.passages.add(exchange.answer)
        exchange.answer.tool, exchange.answer.arguments = call.tool, call.text
        return exchange.answer
