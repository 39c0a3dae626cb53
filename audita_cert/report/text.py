"""Sentences are plain strings in which a party's text stands only inside the checker's quotation marks.

`marked` is the one place where such a string becomes markup.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from datetime import date

from markupsafe import Markup, escape

from audita_check.encoding import timestamp
from audita_check.errors import printable, quoted
from audita_check.output.wording import listed, unseen
from audita_check.record.statements import Message

NAME = 40
"""The columns of a name that a sentence shows."""
LABEL = 18
"""The columns of a name that a drawing shows. A party with a longer name gets a number."""
STACKED = 2
"""Accents on one letter. More could be piled up to cover the line above."""
UNKNOWN_AUTHOR = "somebody"
_QUOTED = re.compile(r'("(?:[^"\\]|\\.)*")')
_BARE = re.compile(r'"([A-Za-z0-9]+(?:[-_./][A-Za-z0-9]+)*)"')
_OWN_WORDS = re.compile(
    r"(?:no|not|none|neither|n?ever|(?:no|some|any|every)(?:body|one|thing)|all|each|both|it|the|and|or|but|is|if"
    r"|part(?:y|ies)|audita|culpable|compliant|undetermined|breach|cleared|(?:in)?valid|sound|refused|unknown|true|false)",
    re.IGNORECASE,
)
"""A name with one of these could pass for the page's own words, as in: nobody is culpable."""
_COMMAND = re.compile("`([a-z][A-Za-z0-9 |-]*)`")
_MACHINE_MADE = re.compile(r"^#\d+$|(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8}|\d{12}|(?=[A-Za-z]*\d)[A-Za-z0-9]{16}")
_ALIKE = str.maketrans("I1|0", "lllO")
_MONTHS = "January February March April May June July August September October November December"


def marked(sentence: str, tag: str = "bdi") -> Markup:
    """Set each quotation apart, so that it can neither pass for the page's words nor reorder them."""
    parts = _QUOTED.split(_unstacked(printable(sentence)))
    return Markup().join(_said(part, tag) if odd % 2 else _own(part) for odd, part in enumerate(parts))


def _own(words: str) -> Markup:
    return Markup(_COMMAND.sub(r"<code>\1</code>", str(escape(words))))


def _said(quotation: str, tag: str) -> Markup:
    """A plain name is marked by its typeface alone. All else keeps its quotation marks, and is shaded."""
    whole = " whole" * (quotation.isascii() and len(quotation) <= LABEL and "-" in quotation)  # Not to be broken.
    if (bare := _BARE.fullmatch(quotation)) and _is_harmless(bare[1]):
        return Markup('<{0} class="said name{1}">{2}</{0}>').format(tag, whole, bare[1])
    return Markup('<{0} class="said{1}">{2}</{0}>').format(tag, whole, quotation)


def _is_harmless(name: str) -> bool:
    """One word, that is no number, does not shout, and could not change what a sentence says."""
    words = re.split("[-_./]", name)
    shouts = len(name) > 4 and name.isupper()
    return len(name) <= NAME and name[0].isalpha() and not shouts and not any(map(_OWN_WORDS.fullmatch, words))


def _unstacked(text: str) -> str:
    if text.isascii():
        return text
    shown, stack = [], 0
    for character in text:
        stack = stack + 1 if unicodedata.category(character) in ("Mn", "Me") else 0
        shown.append(character if stack <= STACKED else character.encode("unicode_escape").decode())
    return "".join(shown)


def columns(text: str) -> int:
    """How wide text is in a font of fixed width."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in _unstacked(text))


def fitted(text: str, room: int = NAME, *, spelt: bool = False) -> str:
    """A quotation with at most `room` columns between its marks. If it is `spelt`, it has only ASCII."""
    for most in range(min(room, len(text)), -1, -1):
        shown = _spelt(quoted(text, most)) if spelt else quoted(text, most)
        if columns(shown) <= room + 2:
            break
    return shown


def _spelt(text: str) -> str:
    return text.encode("ascii", "backslashreplace").decode()


def unwrapped(lines: Iterable[str]) -> list[str]:
    """The checker's lines, joined again where they were broken for a terminal."""
    joined: list[str] = []
    for line in lines:
        if joined and joined[-1] and line.lstrip()[:1].islower():
            joined[-1] += f" {line.lstrip()}"
        else:
            joined.append(line)
    return joined


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def tally(texts: Iterable[str], most: int = 4) -> str:
    return listed([f"{count:,} {fitted(text)}" for text, count in Counter(texts).most_common()], most)


def day(time: int) -> str:
    when = date.fromisoformat(timestamp(time)[:10])
    return f"{when.day} {_MONTHS.split()[when.month - 1]} {when.year}"


def clock(time: int) -> str:
    """The time of day in UTC. It is never rounded, as a deadline can be missed by a nanosecond."""
    whole, _, part = timestamp(time)[11:-1].partition(".")
    return f"{whole}.{part:0<3}"


def rough(time: int) -> str:
    """To the millisecond, where nothing turns on more."""
    return clock(time)[: len("00:00:00.000")].removesuffix(".000")


def moment(time: int) -> str:
    return f"{rough(time)} UTC on {day(time)}"


class Names:
    """Names that cannot be mistaken for one another, however alike they are or wherever they are cut short."""

    def __init__(self, parties: Collection[str], messages: Iterable[Message]) -> None:
        shapes, plain = Counter(map(_shape, parties)), [name for name in parties if name.isascii()]
        self.unclear = {name for name in parties if shapes[_shape(name)] > 1 or not _plain(name, NAME)}
        self.imitations = {name for name in self.unclear if any(_imitates(name, other) for other in plain)}
        numbered = (name for name in sorted(parties) if name in self.unclear or not _plain(name, LABEL))
        self.numbers = {name: number for number, name in enumerate(numbered, 1)}
        messages = list(messages)
        self.uses = Counter(message.name for message in messages)
        taken = {*parties, *(message.kind for message in messages)}
        self.unnamed = {
            quoted(each.name): each
            for each in messages
            if _MACHINE_MADE.search(each.name) and self.uses[each.name] == 1 and each.name not in taken
        }

    def party(self, name: str) -> str:
        if not name:
            return UNKNOWN_AUTHOR
        number = f" (no. {self.numbers[name]})" if name in self.unclear else ""
        return fitted(name, spelt=name in self.imitations) + number

    def parties(self, names: Iterable[str], most: int = 6) -> str:
        return listed([self.party(name) for name in names], most)

    def label(self, name: str) -> str:
        if not name:
            return UNKNOWN_AUTHOR
        number = f"no. {self.numbers[name]} " if name in self.numbers else ""
        return number + fitted(name, LABEL - len(number), spelt=name in self.imitations)

    def message(self, message: Message) -> str:
        if not message.recorded:
            return unseen(message.kind and fitted(message.kind), message.id)
        if _MACHINE_MADE.search(message.name):
            return f"the {fitted(message.kind)} message (entry {message.position})"
        name = f" {fitted(message.name)}" * (message.name != message.kind)
        clear = self.uses[message.name] == 1 and _plain(message.name, NAME)
        return f"the {fitted(message.kind)} message{name}" + ("" if clear else f" (entry {message.position})")

    def brief(self, message: Message, room: int = NAME) -> str:
        """Its name, unless a machine made that up."""
        return f"entry {message.position}" if _MACHINE_MADE.search(message.name) else fitted(message.name, room)

    def plainly(self, sentence: str) -> str:
        """One of the checker's sentences, with a description in the place of each name that a machine made up."""
        parts = _QUOTED.split(sentence)
        for at in range(1, len(parts), 2):
            if message := self.unnamed.get(parts[at]):
                introduced = parts[at - 1].endswith("message ")
                parts[at] = f"(entry {message.position})" if introduced else self.message(message)
        return "".join(parts)

    def register(self, undrawn: Collection[str]) -> list[tuple[int, str, str]]:
        """Each name that is shown with its number, in full, and spelt in ASCII if it is not that already."""
        shown = (name for name in self.numbers if name in self.unclear or name not in undrawn)
        whole = {self.numbers[name]: quoted(name, len(name)) for name in shown}
        return [(number, name, "" if name.isascii() else _spelt(name)) for number, name in whole.items()]


def _plain(name: str, room: int) -> bool:
    return name.isascii() and len(quoted(name, len(name))) <= room + 2


def _shape(name: str) -> str:
    """The same for ASCII names that some fonts draw alike."""
    return name.translate(_ALIKE).replace("rn", "m")


def _imitates(name: str, other: str) -> bool:
    """Whether it is an ASCII name with foreign characters put in, or put in place of some of its own."""
    own = [(at, character) for at, character in enumerate(name) if character.isascii()]
    if not 0 < len(own) < len(name):
        return False
    same_places = len(name) == len(other) and all(other[at] == character for at, character in own)
    return same_places or "".join(character for _, character in own) == other
