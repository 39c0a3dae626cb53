"""All that a model's span holds beside its prompt and its output. A figure there is not the model's invention."""

import re
from collections.abc import Iterator

from audita_cert.importers.traces.chat import Turn
from audita_cert.importers.traces.content import as_text, decoded, gist
from audita_cert.importers.traces.steps import Step
from audita_check.encoding import Json

_OUTPUT = re.compile(r"output|completion|response(?!_?(format|schema))|choice|result|answer|chunk|stream", re.I)
_ECHOED = re.compile(r"instruction|tools|prompt(?!_?token)|citation|source|grounding|annotation|document", re.I)
"""What a response repeats of its request, or says that it drew on."""
_THOUGHT = re.compile("reasoning|thinking|thought|logprobs|signature", re.IGNORECASE)
_WORDS = re.compile("/(content|parts?|text|arguments|args|input|output|parsed)", re.IGNORECASE)
_BOOKKEEPING = re.compile(
    r"token|usage|cost|duration|latency|time|created|version|temperature|penalty|top_?[pk]|seed|index|step|retries"
    r"|(\b|_)(ids?|model(_name)?|url|address|port|ns|path|tags|count|fingerprint|triggers|headers|span_source)$|[a-z]Id$"
    r"|^(code|thread|telemetry|otel|logfire|http|server|net)\.",
    re.IGNORECASE,
)


def read_surroundings(step: Step) -> None:
    """Sort the rest of the span into `extras` and `nearby`."""
    said = [text for turn in step.outputs for text in (turn.text, *(call.arguments for call in turn.calls)) if text]
    pieces = [piece for text in said for piece in {text, gist(text), *text.splitlines()} if piece.strip()]
    pieces.sort(key=len, reverse=True)
    prompt = {gist(text) for turn in step.inputs for text in (turn.text, *(call.arguments for call in turn.calls))}
    shown = "\n".join(prompt)
    for path, text in _leaves("", [step.span.attributes, *({name: values} for name, values in step.span.events)]):
        put_out = _OUTPUT.search(path.replace("input_messages", "")) and not re.search("input|request", path)
        if _THOUGHT.search(path) or (len(text) > 12 and gist(text) in shown):
            continue
        if _BOOKKEEPING.search(path.rpartition("/")[2]) or (put_out and "usage" in path):
            step.nearby.append(text)
        elif not put_out or _ECHOED.search(path):
            step.extras.append(_without(text, pieces) if text not in shown else "")
        elif not any(text in whole for whole in said):
            step.nearby.append(_without(text, pieces))


def beside_turns(message: Json, turns: list[Turn]) -> list[str]:
    """What a message of a chat log holds that is none of its words, such as the sources that were retrieved for it."""
    texts = [text for turn in turns for text in (turn.text, *(call.arguments for call in turn.calls))]
    said = "\n".join(map(gist, texts))
    return [
        text
        for path, text in _leaves("", message)
        if not _THOUGHT.search(path) and (gist(text) not in said or not _WORDS.search(path))
    ]


def _without(text: str, pieces: list[str]) -> str:
    """A span may repeat its output under any name. A short one, such as a bare number, may as well be its input."""
    for piece in pieces:
        text = text.replace(piece, " ") if not re.fullmatch(r"\W*[\d.,]+\W*", piece) else text
    return text


def _leaves(path: str, value: Json) -> Iterator[tuple[str, str]]:
    node = decoded(value)
    if isinstance(node, dict):
        if not _THOUGHT.search(as_text(node.get("type"))) and node.get("thought") is not True:
            for key, part in node.items():
                yield from _leaves(f"{path}/{key}", part)
    elif isinstance(node, list):
        for part in node:
            yield from _leaves(path, part)
    elif node is not None and not isinstance(node, bool):
        yield path, as_text(node)
