"""A chat log: a list of messages, in any form that chat.py reads. It has an order, and no times."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby
from typing import NamedTuple

from audita_cert.importers.traces.chat import Turn, conversation, is_message, tools
from audita_cert.importers.traces.content import as_text, pick
from audita_cert.importers.traces.pairing import pair
from audita_cert.importers.traces.reading import wholeness
from audita_cert.importers.traces.reading.surroundings import beside_turns
from audita_cert.importers.traces.spans import Span
from audita_cert.importers.traces.steps import Step
from audita_check.encoding import SECOND, Json
from audita_check.errors import InputError, quoted

ASSISTANT = "assistant"
_TICK = SECOND // 1000
_SYSTEM = ("system", "instructions", "system_prompt", "system_instruction", "systemInstruction")
_BRINGS_INPUT = re.compile(
    r"^previous_(response|interaction)|^cached_?content|^conversation$|search|data_?sources|retriev|grounding|^plugins$"
    r"|knowledge|^documents$",
    re.IGNORECASE,
)
_SETTINGS = ("tools", "temperature", "max_tokens", "max_completion_tokens", "max_output_tokens")


class _Log(NamedTuple):
    messages: list[Json]
    around: dict[str, Json]
    """The rest of the object that holds them."""


def read(documents: list[Json], source: str) -> list[list[Step]]:
    """The lines of a file may be the messages of one conversation, or may each hold a conversation."""
    logs = list(_logs(documents, {}))
    return [_steps(log, f"run-{n}" if len(logs) > 1 else "", source) for n, log in enumerate(logs)]


def _logs(node: Json, around: dict[str, Json]) -> Iterator[_Log]:
    if isinstance(node, list) and any(map(is_message, node)):
        yield _Log(node, around)
    elif isinstance(node, list):
        for item in node:
            yield from _logs(item, {})
    elif isinstance(node, dict):
        if isinstance(node.get("request"), dict) and "response" in node:
            node = node["request"] | {"response": node["response"]}
        for key, value in node.items():
            if key != "response":
                yield from _logs(value, {name: part for name, part in node.items() if name != key})


def _steps(log: _Log, run: str, source: str) -> list[Step]:
    """One call to a model for each thing that the assistant said, whose prompt is all that came before."""
    messages = [*log.messages, *filter(None, [log.around.get("response")])]
    read = [_turns(message, source, last=n >= len(log.messages)) for n, message in enumerate(messages)]
    numbered = [(n, turn) for n, turns in enumerate(read) for turn in turns]
    prompt = [turn for key in _SYSTEM for turn in conversation(log.around.get(key), "system")]
    offered, model = tools(pick(log.around, "tools", "functions")), as_text(log.around.get("model"))
    extras = [as_text(pick(log.around, "tools", "functions"))]
    nearby = [as_text({key: part for key, part in log.around.items() if key != "response"})]
    nearby += ["\n".join(chain.from_iterable(map(beside_turns, messages, read)))]
    unbriefed = not _shows_briefing(log, prompt, [turn for _, turn in numbered])
    steps: list[Step] = []
    names = Counter[int]()

    def span(position: int) -> Span:
        """It is named by its message's place in the list. One message may hold several results."""
        names[place := numbered[position][0]] += 1
        name = f"turn-{place}" + (f"-{names[place]}" if names[place] > 1 else "")
        id, time = f"{run}.{name}" if run else name, (2 * len(steps) + 1) * _TICK
        return Span(run or "chat", id, "", name, time, time + _TICK, {}, [], "", None, False, timed=False)

    pairs = pair([turn for _, turn in numbered])
    for (role, speaker), group in groupby(range(len(numbered)), key=lambda n: _voice(numbered[n][1])):
        positions = list(group)
        turns = [numbered[n][1] for n in positions]
        if role == "assistant":
            step = Step(span(positions[0]), "model", agent=speaker or ASSISTANT, inputs=list(prompt), outputs=turns)
            step.tools, step.extras, step.nearby = offered, extras, nearby
            step.pins, step.unbriefed = {"model": model} if model else {}, unbriefed
            steps.append(step)
        for n in filter(pairs.__contains__, positions):
            asking, result = numbered[pairs[n].turn][1], numbered[n][1]
            id, tool, arguments = asking.calls[pairs[n].call]
            step = Step(span(n), "tool", tool, asking.speaker or ASSISTANT, call_id=id)
            step.inputs, step.outputs = [Turn("user", arguments)], [result]
            steps.append(step)
        prompt += turns
    for step in steps:
        step.conversation = as_text(pick(log.around, "conversation_id", "session_id", "thread_id"))
        if step.role == "model":
            step.doubts = _doubts(step, log, last=step is steps[-1])
    return steps


def _doubts(step: Step, log: _Log, *, last: bool) -> list[str]:
    """The object round the messages may hold anything, so only its members that bring in input count as settings."""
    settings = {key: value for key, value in log.around.items() if _BRINGS_INPUT.search(key)}
    settings |= {"stored prompt": log.around["prompt"]} if pick(log.around.get("prompt"), "id") else {}
    usage = pick(log.around.get("response"), "usage") if last else None
    return wholeness.of_span(step, {}, [settings], as_text(pick(usage, "prompt_tokens", "input_tokens")))


def _shows_briefing(log: _Log, beside: list[Turn], turns: list[Turn]) -> bool:
    """Programs often keep a system prompt apart from the messages, so its absence from them shows nothing.

    Only a request's own body shows that there was none. Several agents will each have had one of their own.
    """
    if len({turn.speaker for turn in turns if turn.role == "assistant"} - {""}) > 1:
        return False
    first = next((turn.role for turn in turns if not turn.guessed), "")
    is_request = "response" in log.around or ("model" in log.around and pick(log.around, *_SETTINGS) is not None)
    return bool(beside) or first == "system" or is_request


def _turns(message: Json, source: str, *, last: bool) -> list[Turn]:
    """A line that is no message, such as a transcript's bookkeeping, is the application's, and no one else's words."""
    turns = conversation(message, "assistant" if last else "system")
    role = pick(message, "role") or pick(pick(message, "message"), "role")
    if role is not None and not is_message(message) and any(turn.guessed for turn in turns):
        help = "make it `system`, `user`, `assistant` or `tool`, and give an agent's name as `name`"
        raise InputError(f"a message has the role {quoted(as_text(role), 40)}, so its author is unknown", help, source)
    return turns


def _voice(turn: Turn) -> tuple[str, str]:
    return turn.role, turn.speaker
