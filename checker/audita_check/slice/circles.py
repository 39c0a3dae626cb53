"""Which messages lead to each other: the strongly connected parts of a graph (spec/slice.md, S12)."""

from collections.abc import Callable, Iterable

from audita_check.record.statements import Message


def circles(root: Message, behind: Callable[[Message], Iterable[Message]]) -> dict[Message, Message]:
    """For all that the root leads to, a name that two share only if each leads to the other. Gabow's algorithm."""
    circle: dict[Message, Message] = {}
    unplaced, depth, starts = [root], {root: 0}, [0]
    path = [(root, iter(behind(root)))]
    while path:
        message, rest = path[-1]
        if (other := next(rest, None)) is None:
            path.pop()
            if starts[-1] == depth[message]:  # Nothing that it leads to leads back to an earlier part of the path.
                circle |= dict.fromkeys(unplaced[starts.pop() :], message)
                del unplaced[depth[message] :]
        elif other not in depth:
            depth[other] = len(unplaced)
            starts.append(len(unplaced))
            unplaced.append(other)
            path.append((other, iter(behind(other))))
        elif other not in circle:  # It leads back, so all since then is one circle.
            while starts[-1] > depth[other]:
                starts.pop()
    return circle
