"""The text in an attribute, which is often JSON inside a string, and whether all of it is there."""

import json
import re
from collections.abc import Iterator

from audita_check.encoding import Json

_OPENS_JSON = re.compile(r'\s*(\[\s*)?\{\s*"')
_HIDDEN = re.compile(
    r"truncated|redacted|\belided\b|[\[<(]\s*(omitted|masked|filtered|scrubbed|hidden|removed|snip)|\*{4,}\d|[^*\n]\*{5,}"
    r"|\d (more )?(char|byte)\w* (omitted|more|total)|(\.\.\.|…)\W{0,3}\d+ (more|char|byte)",
    re.IGNORECASE,
)
_USUAL_LIMITS = {
    limit - spare
    for limit in (*(2**n for n in range(8, 18)), 250, 500, 1000, 2000, 2500, 4000, 5000, 8000, 10_000, 20_000, 50_000)
    for spare in (0, 1)
}


def decoded(value: Json) -> Json:
    """The object or list that a string spells, or the value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        try:
            inner = json.loads(value, strict=False)
        except (ValueError, RecursionError):
            return value
        return decoded(inner)
    return value


def as_text(value: Json) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()  # Half a surrogate pair cannot be signed.


def leaves(value: Json, *, keys: bool = False) -> Iterator[str]:
    """The strings and numbers in a value, through every layer of JSON encoding."""
    pending = [value]
    while pending:
        node = decoded(pending.pop())
        if isinstance(node, dict):
            pending += reversed([part for pair in node.items() for part in pair] if keys else node.values())
        elif isinstance(node, list):
            pending += reversed(node)
        elif node is not None and not isinstance(node, bool):
            yield as_text(node)


def gist(text: str) -> str:
    """What two spellings of the same content share."""
    return " ".join(word for leaf in leaves(text) for word in leaf.split())


def broken_json(value: Json) -> bool:
    """The value starts as JSON and does not end as JSON."""
    if not (isinstance(value, str) and _OPENS_JSON.match(value)):
        return False
    try:
        json.JSONDecoder(strict=False).raw_decode(value.lstrip())
    except (ValueError, RecursionError):
        return True
    return False


def cut_short(text: str) -> bool:
    """Whether an exporter may have cut the end off. A wrong yes only leaves a question open."""
    sizes = {len(text), len(text.encode())}
    return bool(sizes & _USUAL_LIMITS) or _trails_off(text) or broken_json(text)


def incomplete(text: str) -> bool:
    """Whether an exporter may have cut or masked any of the text."""
    return cut_short(text) or _HIDDEN.search(text) is not None or any(map(_trails_off, leaves(text)))


def _trails_off(text: str) -> bool:
    return text.rstrip().endswith(("...", "…"))
