"""Which earlier messages a piece of text repeats."""

import re
from collections import defaultdict

from audita_cert.importers.traces.content import gist, leaves
from audita_cert.importers.traces.flow.messages import Message

MIN_CHARACTERS = 16
MIN_DIGITS = 4
MIN_EXCERPT = 60


def distinctive(text: str) -> bool:
    """Whether two parties are unlikely to have written this independently. `1000` is not; `240.98` is."""
    return len(text) >= MIN_CHARACTERS or len(re.sub("[^0-9]", "", text).strip("0")) >= MIN_DIGITS


def occurrences(part: str, whole: str) -> int:
    """How often one gist is in another, other than inside a word or a number."""
    count, position = 0, whole.find(part) if part else -1
    while position >= 0:
        end = position + len(part)
        before, after = whole[max(position - 2, 0) : position + 1], whole[end - 1 : end + 2]
        count += not (re.search(r"[0-9A-Za-z]{2}\Z|\d[.,]\d", before) or re.match(r"[0-9A-Za-z]{2}|\d[.,]\d", after))
        position = whole.find(part, end)
    return count


class Passages:
    """Whole messages, and their paragraphs and JSON strings. An excerpt belongs to the first message that held it."""

    def __init__(self) -> None:
        self.whole: dict[str, list[Message]] = defaultdict(list)
        self.excerpts: dict[str, Message] = {}
        self.given: list[str] = []

    def add_given(self, message: Message) -> None:
        """Words from outside the agents. An agent that quotes them does not become their source."""
        self.given.append(message.gist)

    def add(self, message: Message) -> None:
        parts = [gist(part) for leaf in leaves(message.text) for part in re.split(r"\n\s*\n", leaf)]
        for part in parts:
            if len(part) >= MIN_EXCERPT and not any(part in given for given in self.given):
                self.excerpts.setdefault(part, message)
        quotes = distinctive(message.gist) and any(message.gist in given for given in self.given)
        if message.gist and not quotes:
            self.whole[message.gist].append(message)

    def sources(self, text: str) -> list[Message]:
        """Of several messages that say the same, the latest: as many as the text has copies."""
        if text in self.whole:
            return self.whole[text][-1:]
        found = []
        for passage in sorted((passage for passage in self.whole if passage in text), key=len, reverse=True):
            if distinctive(passage) and (count := occurrences(passage, text)):
                found += self.whole[passage][-count:]
                text = text.replace(passage, "\0")  # What a message quotes came by way of that message.
        found += [message for passage, message in self.excerpts.items() if passage in text]
        return list(dict.fromkeys(found))
