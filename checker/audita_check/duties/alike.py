"""When a prohibition need not be read twice: where nothing is in dispute, the two histories show it the same events.

This changes no value. It only spares the second reading of a condition that is false in the first.
"""

from operator import attrgetter

from audita_check.duties.events import Event
from audita_check.duties.everybodys_word import EverybodysWord
from audita_check.duties.own_word import OwnWord
from audita_check.registry.expressions import HISTORY, Node, binders

_all_that_is_read = attrgetter("message.id", "message.position", "earliest", "latest", "places", "sent", "sure", "many")


class Alike:
    def __init__(self, own: OwnWord, wide: EverybodysWord) -> None:
        self.own, self.wide = own, wide
        kinds = (kind for each in own.evidence.governance.revisions for kind in each.registry.kinds.values())
        self._has_links = any(kind.links for kind in kinds)
        """S12. Only everybody's word is read with links."""
        self._conditions: dict[Node, bool] = {}

    def at(self, condition: Node, own: Event, wide: Event) -> bool:
        """Whether a condition reads the same in both histories, at a message that the holder's own word has."""
        if self._has_links or _all_that_is_read(own) != _all_that_is_read(wide):
            return False
        if condition not in self._conditions:
            searched = ((each.source, each.of) for each in binders([condition]) if each.source in HISTORY)
            self._conditions[condition] = all(
                self._in_sight(self.own.events(*pair)) == self._in_sight(self.wide.events(*pair)) for pair in searched
            )
        return self._conditions[condition]

    def _in_sight(self, events: list[Event]) -> list[object]:
        """All but the hole after the word's end. A search sees only what came before now, and that comes after."""
        end = self.own.place_of_end
        return [_all_that_is_read(each) for each in events if not (each.many and each.places.first > end)]
