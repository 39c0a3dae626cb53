"""The attributes of one span, looked up by the names that the conventions give them."""

import re

from audita_cert.importers.traces.content import as_text, decoded
from audita_cert.importers.traces.spans import Span
from audita_check.encoding import Json

ANY_INPUT = re.compile(
    r"(^|[._])(inputs?|prompts?|query|question|request|messages|args|arguments)([._](value|text|content))?$",
    re.IGNORECASE,
)
ANY_OUTPUT = re.compile(
    r"(^|[._])(outputs?|completion|response|result|answer|reply)([._](value|text|content))?$", re.IGNORECASE
)
_NOT_CONTENT = re.compile(r"^(http|url|db|rpc|net|messaging)\.|token|usage|cost")


class Attributes:
    """A span's attributes and those of its events, with `a.0.b` and `a.1.b` gathered into a list under `a`."""

    def __init__(self, span: Span) -> None:
        self.flat = {key: value for _, values in span.events for key, value in values.items() if "." in key}
        self.flat |= span.attributes
        self.trees: dict[str, dict[str, Json]] = {}
        self.holes: set[str] = set()
        for key, value in self.flat.items():
            if match := re.match(r"(.+?)\.(\d{1,6}\b.*)", key):
                node = self.trees.setdefault(match[1], {})
                *path, last = match[2].split(".")
                for part in path:
                    if not isinstance(node.get(part), dict):
                        node[part] = {}
                    node = node[part]
                node[last] = value

    def get(self, keys: tuple[str, ...]) -> Json:
        for key in keys:
            value = self._lists(self.trees[key], key) if key in self.trees else self.flat.get(key)
            if value is not None:
                return value
        return None

    def text(self, keys: tuple[str, ...]) -> str:
        return as_text(decoded(self.get(keys))).strip()

    def _lists(self, node: Json, key: str) -> Json:
        if not isinstance(node, dict):
            return node
        if not node or not all(re.fullmatch("[0-9]{1,6}", index) for index in node):
            return {name: self._lists(value, key) for name, value in node.items()}
        order = sorted(node, key=int)
        # Only the messages are sure to be numbered from 0: one instrumentor counts tool calls across them all.
        first = 0 if node is self.trees.get(key) else int(order[0])
        if int(order[-1]) - first >= len(order):
            self.holes.add(key)
        return [self._lists(node[index], key) for index in order]

    def guess(self, pattern: re.Pattern[str]) -> Json:
        keys = sorted(key for key in self.flat if pattern.search(key) and not _NOT_CONTENT.search(key))
        keys = [key for key in keys if pattern is ANY_OUTPUT or not ANY_OUTPUT.search(key.removesuffix(".messages"))]
        return max((self.flat[key] for key in keys), key=lambda value: len(as_text(value)), default=None)
