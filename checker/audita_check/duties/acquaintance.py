"""Whom a party's own word shows it to have known of (spec/duties.md, B8).

Each acceptance lists the holders of roles afresh. The operator can take a name off that list and put it back, so what
the party knew before an acceptance is not held against it afterwards.
"""

from bisect import bisect_right
from collections.abc import Mapping

from audita_check.duties.events import FIRST, LAST, LONG_AGO, NEVER, Event, Moment
from audita_check.record.entries import GOVERNANCE
from audita_check.record.statements import Said
from audita_check.record.word import Word

Known = dict[tuple[str, str | None], Moment]
"""Since when it knew of a principal: under a role that it listed, or under None if the two exchanged a message."""


class Acquaintance:
    def __init__(self, word: Word, places: Mapping[Said, int]) -> None:
        self.knows_everyone = word.is_old_import
        self.starts: list[Moment] = [Moment(LONG_AGO, FIRST)]
        self.stretches: list[Known] = [{}]
        governing: int | None = None
        for said in filter(word.owns, word.statements):
            moment, named = Moment(said.clock, places[said]), said.latest.get(GOVERNANCE)
            # A missing statement may be an acceptance, with any list.
            missing = named is not None and named.seq != governing
            if missing or (said.type == "accept" and said.journal is not None):
                self.starts.append(moment)
                self.stretches.append({})
            governing = said.seq if said.chain == GOVERNANCE else named.seq if named else None
            sent, received = (word.evidence.messages.get(id or "") for id in (said.id, said.acknowledges))
            met = [*(sent.to if sent else ()), *([received.author] if received else ())]
            listed = [(each, role) for role, names in said.holders.items() for each in names]
            for key in (*listed, *((each, None) for each in met)):
                self.stretches[-1].setdefault(key, moment)

    def knew_of(self, name: str, role: str, start: Event, due: Event) -> bool:
        """Whether it knew of a holder of a role at the start, and went on knowing until the message was due."""
        first, last = (bisect_right(self.starts, each.latest) - 1 for each in (start, due))
        return self.knows_everyone or all(
            min(self.stretches[index].get((name, key), Moment(NEVER, LAST)) for key in (role, None))
            <= max(start.latest, self.starts[index])
            for index in range(first, last + 1)
        )
