"""From the turns of a model's input to the messages behind them.

A turn that is not exactly an earlier message becomes a message of the application's, beside whatever it quotes.
Nesting is used only where the content shows nothing.
"""

from collections import Counter
from collections.abc import Hashable

from audita_cert.importers.traces.chat import Call, Turn
from audita_cert.importers.traces.content import gist, leaves
from audita_cert.importers.traces.figures import received_figures
from audita_cert.importers.traces.flow.dialogue import Dialogue, Exchange, Progress
from audita_cert.importers.traces.flow.messages import APPLICATION, USER, Message, Party
from audita_cert.importers.traces.flow.passages import distinctive, occurrences
from audita_cert.importers.traces.flow.runs import fold
from audita_cert.importers.traces.pairing import pair


def take_input(dialogue: Dialogue, state: Progress, turns: list[Turn]) -> list[list[Message]]:
    """Have a run receive the messages behind these turns, for its next output. Returns those behind each."""
    behind: list[list[Message]] = []
    copies, pairs = Counter[Hashable](), pair(turns)
    for n, turn in enumerate(turns):
        content = turn.role, turn.text, turn.answers, *turn.calls
        copies[content] += 1
        if (key := (content, copies[content])) not in state.traced:
            if n in pairs:
                calls, place = turns[pairs[n].turn].calls, pairs[n].call
                message = behind[pairs[n].turn][place - len(calls)]
                state.traced[key] = _trace_result(dialogue, state, turn, calls[place], message)
            elif turn.role == "tool":
                state.traced[key] = _trace_result(dialogue, state, turn, Call("", "", ""), None)
            elif turn.role == "assistant":
                state.traced[key] = _trace_history(dialogue, state, turn)
            else:
                before = [message for message in (behind or [[]])[-1] if message.complete]
                state.traced[key] = _trace_prompt(dialogue, state, turn, before, copies[content])
            dialogue.log.receive(state.party, state.traced[key])
        behind.append(state.traced[key])
    state.inputs = [message for messages in behind for message in messages]
    return behind


def _as_shown(dialogue: Dialogue, state: Progress, text: str, sources: list[Message]) -> list[Message]:
    """The source itself if the agent saw just that, and otherwise the application's version of it."""
    if len(sources) == 1 and (source := sources[0]).author != state.party:
        content = gist(text)
        alike = content == source.gist or (content in source.gist and len(content) > len(source.gist) // 2)
        if source.text == text or (alike and received_figures(text) == received_figures(source.text or "")):
            return sources
        if content in source.gist:  # The exporter may have cut it short, and not the application.
            return [source, dialogue.supply(APPLICATION, "context", text, sources)]
    # Were the whole turn to cite each source, to use one of them would be to depend on all.
    quoted = [_quotation(dialogue, gist(text), source) for source in sources]
    context = dialogue.supply(APPLICATION, "context", text, [], quoted)
    own = [*quoted, *(exchange.answer for exchange in state.exchanges)]
    if any(source.kind == "result" and source not in own for source in sources):
        context.hides.add("results")
    return [*quoted, context]


def _quotation(dialogue: Dialogue, content: str, source: Message) -> Message:
    """As much of the source as the content holds."""
    excerpts = [part for part, message in dialogue.passages.excerpts.items() if message is source and part in content]
    if source.gist in content or not excerpts:
        return source
    return dialogue.supply(APPLICATION, "context", "\n\n".join(excerpts), [source])


def _trace_result(dialogue: Dialogue, state: Progress, turn: Turn, asked: Call, call: Message | None) -> list[Message]:
    """`asked` is the call that the prompt shows for this result, and `call` the message behind that."""
    id, tool, _ = turn.answers or Call("", "", "")
    _, named, arguments = asked
    tool = tool or named
    content = gist(turn.text)
    fresh = [exchange for exchange in state.exchanges if not exchange.shown]
    matches = [exchange for exchange in [*fresh, *reversed(dialogue.exchanges)] if id and exchange.id == id]
    fresh = [exchange for exchange in fresh if not tool or fold(exchange.call.tool) == fold(tool)]
    matches += [exchange for exchange in fresh if exchange.answer and exchange.answer.gist == content]
    matches += [exchange for exchange in dialogue.exchanges if exchange.call is call] + (fresh if tool else [])
    if not matches:
        if ((sources := dialogue.passages.sources(content)) and not named) or not tool:
            shown = _as_shown(dialogue, state, turn.text, sources)
            shown[-1].hides |= set() if sources else {"results"}
            return shown
        result = dialogue.log.send(Party("tool", tool), "result", turn.text, sources)  # From before the trace.
        result.tool, result.arguments, result.failed = tool, arguments or None, turn.failed
        dialogue.passages.add_given(result)
        return [result]
    exchange = matches[0]
    exchange.shown |= exchange.caller is state
    answer = exchange.answer or dialogue.answer(exchange, turn, main=False)
    if answer.text is None:
        answer.reveal(turn.text)
    answer.failed |= turn.failed
    shown = _as_shown(dialogue, state, turn.text, [answer])
    shown[-1].hides.discard("results")  # It has the result itself.
    return list(dict.fromkeys([answer, *shown]))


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
        known = [*reversed(state.exchanges), *reversed(dialogue.exchanges)]
        calls = (
            exchange.call
            for exchange in sorted(known, key=lambda exchange: exchange.id != call.id)
            if (exchange.call.gist == content or not content or exchange.call.text is None)
            and fold(exchange.call.tool) == fold(call.tool)
            if exchange.caller.party == state.party or exchange.id == call.id or not call.id
        )
        found.append(next(calls, None) or dialogue.supply(APPLICATION, "context", call.arguments, []))
    for message in found:
        if message.kind == "context" and not (message.cites or message.saw):
            message.hides.add("outputs")  # It may be the agent's own, from before the trace.
    return found


def _trace_prompt(dialogue: Dialogue, state: Progress, turn: Turn, before: list[Message], copy: int) -> list[Message]:
    """`before` is the reply that the turn follows, and `copy` counts the times that the prompt has had this turn."""
    if not turn.text:
        return []
    sources = dialogue.passages.sources(gist(turn.text))
    if turn.role != "user":
        return _as_shown(dialogue, state, turn.text, sources)
    spoken = not dialogue.tree.steps[0].span.timed  # In a chat log, no program stands between the user and the agent.
    if not spoken and (exchange := _delegation(dialogue, state, turn.text)):
        exchange.callees += [] if state in exchange.callees else [state]
        # What the call quotes reached the agent through the call.
        sources = [exchange.call, *(source for source in sources if source.gist not in exchange.call.gist)]
    elif not sources and (outer := _outer_outputs(dialogue, state)):
        return [dialogue.supply(APPLICATION, "context", turn.text, [], outer)]
    elif spoken or not sources or (before and all(source.author == state.party for source in sources)):
        quoted = [source for source in sources if distinctive(source.gist)]
        return [dialogue.supply(USER, "request", turn.text, quoted, before, copy)]
    shown = _as_shown(dialogue, state, turn.text, sources)
    if shown[-1].author == APPLICATION:
        shown[-1].hides.add("requests")
    return shown


def _delegation(dialogue: Dialogue, state: Progress, text: str) -> Exchange | None:
    """The open call that set this run going: the one around it, or else one whose arguments it was given."""
    if launch := dialogue.launch(state):
        return launch
    content, asked = gist(text), (USER, "request", text, 1) in dialogue.supplied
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
