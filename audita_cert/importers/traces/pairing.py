"""Which call each result in a conversation answers."""

from typing import NamedTuple

from audita_cert.importers.traces.chat import Call, Turn


class Place(NamedTuple):
    turn: int
    call: int


def pair(turns: list[Turn]) -> dict[int, Place]:
    """For the position of each result that has a call, the place of that call.

    Ids decide, where they can. Some sources have none, use one twice, or give a call and its result different ones.
    There a result answers the oldest call that is waiting, and that no later result names.
    """
    found: dict[int, Place] = {}
    waiting: dict[Place, Call] = {}
    last_named = {turn.answers.id: n for n, turn in enumerate(turns) if turn.answers and turn.answers.id}
    answered: set[str] = set()
    for n, turn in enumerate(turns):
        waiting |= {Place(n, m): call for m, call in enumerate(turn.calls) if turn.role == "assistant"}
        answered = set() if turn.calls else answered
        if turn.role == "tool":
            id, tool, _ = turn.answers or Call("", "", "")
            fits = [place for place, call in waiting.items() if id and call.id == id]
            if not fits and id not in answered:
                unnamed = (place for place, call in waiting.items() if last_named.get(call.id, 0) < n)
                fits = [place for place in unnamed if tool in ("", waiting[place].tool)]
            if fits:
                found[n] = fits[0]
                del waiting[fits[0]]
            answered |= {id} - {""}
    return found


def is_paired(turns: list[Turn]) -> bool:
    """Whether each call has its result, and each result its call. An agent may also write a call in its text."""
    pairs, spoken = pair(turns), False
    for n, turn in enumerate(turns):
        spoken |= turn.role == "assistant" and not turn.calls
        if turn.role == "tool" and n not in pairs and (not spoken or (turn.answers and turn.answers.id)):
            return False
    return len(pairs) == sum(len(turn.calls) for turn in turns)
