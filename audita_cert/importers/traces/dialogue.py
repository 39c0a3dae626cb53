"""What has been said so far in a trace: by each run, in each call to a tool, and by the application."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from audita_cert.importers.traces.chat import Call
from audita_cert.importers.traces.content import gist
from audita_cert.importers.traces.conventions import Step
from audita_cert.importers.traces.messages import Log, Message, Party
from audita_cert.importers.traces.passages import Passages, distinctive
from audita_cert.importers.traces.runs import Run, Tree, find_runs


@dataclass(eq=False)
class Progress:
    """What one run has seen and done so far."""

    run: Run
    inputs: list[Message] = field(default_factory=list)
    """What its next output will cite."""
    outputs: list[Message] = field(default_factory=list)
    """Of its latest call to a model."""
    exchanges: list["Exchange"] = field(default_factory=list)
    traced: dict[Hashable, list[Message]] = field(default_factory=dict)
    reply: Message | None = None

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

    def supply(self, author: Party, kind: str, text: str, cites: list[Message]) -> Message:
        """Words that no span put out. The same words, from the same sources, are one message."""
        key = author, kind, text, *cites
        if key not in self.supplied:
            self.supplied[key] = message = self.log.send(author, kind, text, cites)
            if not cites and kind != "gap":
                self.passages.add_given(message)
        return self.supplied[key]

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

    def call(self, state: Progress, call: Call, cites: list[Message]) -> Exchange:
        exchange = Exchange(call.id, self.log.send(state.party, "call", call.arguments, cites), state)
        exchange.call.tool = call.tool
        self.exchanges.append(exchange)
        state.exchanges.append(exchange)
        return exchange

    def answer(self, exchange: Exchange, text: str | None, *, main: bool) -> Message:
        """A tool that hands back another agent's reply is no party: the call went to that agent."""
        call, content = exchange.call, gist(text or "")
        replies = [callee.reply for callee in exchange.callees if callee.reply]
        if not replies and distinctive(content):
            later = (state.reply for state in self.runs if state.reply and state is not exchange.caller)
            replies = [reply for reply in later if reply.time >= call.time and reply.gist == content]
        if content and (same := [reply for reply in replies if reply.gist == content]):
            self.log.retract(Party("tool", call.tool), call)
            exchange.answer = same[-1]
        else:
            exchange.answer = self.log.send(Party("tool", call.tool), "result", text, [call, *replies], main=main)
            exchange.answer.tool = call.tool
            self.passages.add(exchange.answer)
        return exchange.answer
