"""From the turns of a model's input to the messages behind them.

A turn that is not exactly an earlier message becomes a message of the application's, which cites whatever it quotes.
Nesting is used only where the content shows nothing.
"""

from collections import Counter
from collections.abc import Hashable

from audita_cert.importers.traces.chat import Call, Turn
from audita_cert.importers.traces.content import gist, leaves
from audita_cert.importers.traces.dialogue import Dialogue, Exchange, Progress
from audita_cert.importers.traces.figures import received_figures
from audita_cert.importers.traces.messages import APPLICATION, USER, Message, Party
from audita_cert.importers.traces.passages import distinctive, occurrences
from audita_cert.importers.traces.runs import fold


def take_input(dialogue: Dialogue, state: Progress, turns: list[Turn]) -> None:
    """Have a run receive the messages behind these turns, for its next output to cite."""
    state.inputs, copies = [], Counter[Hashable]()
    for turn in turns:
        content = turn.role, turn.text, turn.answers, *turn.calls
        copies[content] += 1
        if (key := (content, copies[content])) not in state.traced:
            tracers = {"tool": _trace_result, "assistant": _trace_history}
            state.traced[key] = tracers.get(turn.role, _trace_prompt)(dialogue, state, turn)
        state.inputs += state.traced[key]
    dialogue.log.receive(state.party, state.inputs)


def _as_shown(dialogue: Dialogue, state: Progress, text: str, sources: list[Message]) -> list[Message]:
    """The source itself if the agent saw just that, and otherwise the application's version of it."""
    if len(sources) == 1 and (source := sources[0]).author != state.party:
        content = gist(text)
        alike = content == source.gist or (content in source.gist and len(content) > len(source.gist) // 2)
        if source.text == text or (alike and received_figures(text) == received_figures(source.text or "")):
            return sources
        if content in source.gist:  # The exporter may have cut it short, and not the application.
            return [source, dialogue.supply(APPLICATION, "context", text, sources)]
    return [dialogue.supply(APPLICATION, "context", text, sources)]


def _trace_result(dialogue: Dialogue, state: Progress, turn: Turn) -> list[Message]:
    id, tool, _ = turn.answers or Call("", "", "")
    content = gist(turn.text)
    fresh = [exchange for exchange in state.exchanges if not exchange.shown]
    matches = [exchange for exchange in [*fresh, *reversed(dialogue.exchanges)] if id and exchange.id == id]
    fresh = [exchange for exchange in fresh if not tool or fold(exchange.call.tool) == fold(tool)]
    matches += [exchange for exchange in fresh if exchange.answer and exchange.answer.gist == content]
    matches += fresh if tool else []
    if not matches:
        if (sources := dialogue.passages.sources(content)) or not tool:
            return _as_shown(dialogue, state, turn.text, sources)
        result = dialogue.supply(Party("tool", tool), "result", turn.text, [])
        result.tool = tool
        return [result]
    exchange = matches[0]
    exchange.shown |= exchange.caller is state
    answer = exchange.answer or dialogue.answer(exchange, turn.text, main=False)
    if answer.text is None:
        answer.reveal(turn.text)
    return [answer, *_as_shown(dialogue, state, turn.text, [answer])]


def _trace_history(dialogue: Dialogue, state: Progress, turn: Turn) -> list[Message]:
    """An agent does not receive its own earlier words, if this trace shows it writing them."""
    found = []
    if turn.text:
        content = gist(turn.text)
        same = dialogue.passages.whole.get(content, [])
        own = [message for message in same if message.author == state.party and message.text == turn.text]
        found += own[-1:] or _as_shown(dialogue, state, turn.text, dialogue.passages.sources(content))
    for call in turn.calls:
        content = gist(call.arguments)
        calls = (
            exchange.call
            for exchange in [*reversed(state.exchanges), *reversed(dialogue.exchanges)]
            if exchange.call.gist == content and fold(exchange.call.tool) == fold(call.tool)
            if exchange.caller is state or exchange.id == call.id or not call.id
        )
        found.append(next(calls, None) or dialogue.supply(APPLICATION, "context", call.arguments, []))
    return found


def _trace_prompt(dialogue: Dialogue, state: Progress, turn: Turn) -> list[Message]:
    if not turn.text:
        return []
    sources = dialogue.passages.sources(gist(turn.text))
    if turn.role == "user":
        if exchange := _delegation(dialogue, state, turn.text):
            exchange.callees += [] if state in exchange.callees else [state]
            # What the call quotes reached the agent through the call.
            sources = [exchange.call, *(source for source in sources if source.gist not in exchange.call.gist)]
        elif not sources and (outer := _outer_outputs(dialogue, state)):
            return [dialogue.supply(APPLICATION, "context", turn.text, outer)]
        elif not sources:
            return [dialogue.supply(USER, "request", turn.text, [])]
    return _as_shown(dialogue, state, turn.text, sources)


def _delegation(dialogue: Dialogue, state: Progress, text: str) -> Exchange | None:
    """The open call that set this run going: the one around it, or else one whose arguments it was given."""
    if launch := dialogue.launch(state):
        return launch
    content, asked = gist(text), (USER, "request", text) in dialogue.supplied
    found: list[tuple[bool, bool, int, Exchange]] = []
    for exchange in dialogue.exchanges:
        if exchange.answer is None and exchange.caller is not state:
            parts = [exchange.call.gist, *map(gist, leaves(exchange.call.text))]
            named = fold(state.run.agent).removesuffix("agent") in fold(exchange.call.tool)
            given = any(part == content or (distinctive(part) and occurrences(part, content)) for part in parts)
            if given and (named or not asked):
                found.append((not named, bool(exchange.callees), len(found), exchange))
    return min(found)[-1] if found else None


def _outer_outputs(dialogue: Dialogue, state: Progress) -> list[Message]:
    inside = state.run.inside
    outer = (other for other in dialogue.runs if inside and other.run.step is inside and other is not state)
    return [message for other in outer for message in other.outputs]
