"""Short `saw` lists. Were each output to list its whole prompt, a record would grow with the square of a conversation.

An output may leave out what its author's previous one had, since it lists that one, and so still has a path to it.
"""

from collections.abc import Collection, Hashable, Sequence
from typing import TypeVar

from audita_cert.importers.traces.flow.messages import Message

RECENT = 32
"""So many of the latest messages are listed in any case."""

Item = TypeVar("Item", bound=Hashable)


def shortened(saw: Sequence[Item], reached: Collection[Item]) -> list[Item]:
    """`saw` is in order of time, and `reached` is all that the previous output had."""
    return [each for each in saw[:-RECENT] if each not in reached] + list(saw[-RECENT:])


def shorten(messages: Sequence[Message]) -> None:
    """`messages` end with the complaint. An output that could be replayed for it keeps its whole list."""
    complaint = messages[-1]
    upstream, latest = {complaint}, dict[str, Message]()
    for message in reversed(messages):
        if message in upstream:
            upstream.update(message.cites, message.saw)
            if message.author.role == "agent":
                latest.setdefault(message.tool, message)
    whole = {*complaint.cites, *latest.values()}
    for message in reversed(messages):  # So the previous output's list is still whole.
        own = [each for each in (*message.saw, *message.cites) if each.author == message.author]
        if own and len(message.saw) > RECENT and message not in whole:
            previous = max(own, key=lambda each: each.time)
            message.saw = shortened(sorted(message.saw, key=lambda each: each.time), {*previous.saw, *previous.cites})
