"""A trace's figures as keyed digests, so that a certificate can show where one came from and not what it was.

Each figure becomes a number of 40 digits, made with a key that is then thrown away. Only those that tell the story of
a figure from nowhere stay as they are, in every message alike. The checker needs no rule for this: it compares numbers.
"""

import hmac
import re
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import cast

from audita_cert.importers.events import Event, MessageEvent, ReceiptEvent
from audita_cert.importers.traces.content import leaves
from audita_cert.importers.traces.figures.spellings import numerals
from audita_cert.importers.traces.tools.kinds import STOCK
from audita_check.encoding import Json, spell
from audita_check.registry.keyed import only_matches

FIELDS = ("calculated", "figures", "stated")
SMALLEST = 10**39
"""No figure is this large, and two of a trace's million would share a digest less than once in 10**27 traces."""
NEAR = 10
"""A received figure is taken to tell the story only within this factor of the one that was stated."""
_IDENTIFIER = re.compile(r"\d(?:[ ().-]{0,2}\d){8,}")
"""Nine digits in a row are more likely the number of a card, an account or a telephone than a quantity."""


def keyed(events: Sequence[Event], core: Json) -> list[Event] | None:
    """None if there are no figures, or if a rule does more than match them."""
    holders = {kind for kind, declared in core["kinds"].items() if declared["fields"].keys() & {*FIELDS}}
    if not holders or not holders <= {*STOCK} or not only_matches(core, FIELDS):
        return None
    key, plain = secrets.token_bytes(32), set(_telling(events))

    def digest(figure: Fraction) -> Fraction | int:
        if figure in plain:
            return figure
        return SMALLEST + int.from_bytes(hmac.digest(key, str(figure).encode(), "sha256")) % (9 * SMALLEST)

    def hidden(event: MessageEvent) -> MessageEvent:
        # They are sorted afresh, since the old order would say between which figures a digest lies.
        lists = {name: sorted(map(digest, each)) for name in FIELDS if (each := _figures(event, name)) is not None}
        return replace(event, fields={**event.fields, **lists})

    return [hidden(event) if isinstance(event, MessageEvent) else event for event in events]


def _figures(message: MessageEvent, name: str) -> list[Fraction] | None:
    return cast(list[Fraction] | None, message.fields.get(name))


def _telling(events: Sequence[Event]) -> Iterator[Fraction]:
    """Each figure that a reply certainly took from nowhere, and the closest one that its agent had been given."""
    sent: dict[str | None, MessageEvent] = {}
    inbox: dict[str, list[MessageEvent]] = defaultdict(list)
    for event in events:
        if isinstance(event, ReceiptEvent) and "figures" in sent[event.message].fields:
            inbox[event.by].append(sent[event.message])
        elif isinstance(event, MessageEvent):
            sent[event.id] = event
            for figure in _from_nowhere(event, inbox[event.author]):
                yield figure
                yield from _closest(figure, inbox[event.author])


def _from_nowhere(reply: MessageEvent, received: list[MessageEvent]) -> set[Fraction]:
    """A long number stays hidden even so: it may be a card's, with one digit wrong."""
    if not (stated := _figures(reply, "stated")):
        return set()
    sources = [_figures(reply, "calculated"), *(_figures(message, "figures") for message in received)]
    if None in sources:
        return set()
    unmatched = set(stated).difference(*filter(None, sources))
    return {figure for figure in unmatched if not _IDENTIFIER.search(spell(figure).strip("0."))}


def _closest(figure: Fraction, received: list[MessageEvent]) -> list[Fraction]:
    """Never one of the user's own: three digits there may be a card's security code."""
    texts = (str(message.fields.get("text") or "") for message in received if message.kind != "request")
    written = {each for text in texts for leaf in leaves(text) for each in numerals(_IDENTIFIER.sub(" ", leaf))}
    near = (each for each in written if figure / NEAR <= each <= figure * NEAR and each > 0)
    return sorted(near, key=lambda each: (max(each / figure, figure / each), each))[:1]
