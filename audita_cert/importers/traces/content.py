"""The text in an attribute, which is often JSON inside a string, and whether all of it is there."""

import ast
import json
import re
from collections.abc import Iterator
from functools import lru_cache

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


class RepeatedKey(ValueError):
    """One object gives two values for a key, and programs differ on which counts."""


def unique(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    found: dict[str, Json] = {}
    for key, value in pairs:
        if found.setdefault(key, value) is not value and str(found[key]) != str(value):
            raise RepeatedKey(key)
    return found


def pick(node: Json, *keys: str) -> Json:
    """The value of the first of these keys that has one."""
    return next((node[key] for key in keys if node.get(key) is not None), None) if isinstance(node, dict) else None


def objects(value: Json) -> list[dict[str, Json]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def members(value: Json) -> dict[str, Json]:
    """The object that a value is or spells, or an empty one."""
    return node if isinstance(node := decoded(value), dict) else {}


def structured(value: Json) -> Json:
    """As `decoded`, and also for an object or a list as Python prints it."""
    node = decoded(value)
    if isinstance(node, str) and re.match(r"\s*\[?\{'", node) and len(node) < 2**20:
        try:
            return json.loads(json.dumps(ast.literal_eval(node)))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            pass
    return node


def decoded(value: Json) -> Json:
    """The object or list that a string spells, or the value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        try:
            inner = json.loads(value, strict=False, object_pairs_hook=unique)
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


@lru_cache(maxsize=4096)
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
    return at_a_limit(text) or _trails_off(text) or broken_json(text)


def at_a_limit(text: str) -> bool:
    return bool({len(text), len(text.encode())} & _USUAL_LIMITS) and not isinstance(decoded(text), dict | list)


@lru_cache(maxsize=4096)
def marked_as_cut(text: str) -> bool:
    """Whether the text bears a mark of cutting or masking."""
    return broken_json(text) or _HIDDEN.search(text) is not None or any(map(_trails_off, leaves(text)))


def _trails_off(text: str) -> bool:
    return text.rstrip().endswith(("...", "…"))
