"""The keys by which one publication refers to another."""

import secrets
from collections import OrderedDict

from audita_cert.adapters.mqtt.mapping import TapMapping
from audita_cert.record.signing.protocol import Sent
from audita_cert.record.signing.voice import Noted
from audita_check.encoding import b64

MOST_KEYS = 100_000
UNKNOWN_AUTHOR = "(unknown)"


class References:
    """For each key, the latest message that had it. After a gap that is not known, so the key is forgotten."""

    def __init__(self, mapping: TapMapping) -> None:
        self.mapping = mapping
        self._heard: OrderedDict[str, Noted] = OrderedDict()
        self._unheard: OrderedDict[str, list[Noted]] = OrderedDict()

    def remember(self, key: str, message: Noted) -> None:
        self.forget(key)
        self._heard[key] = message
        if len(self._heard) > MOST_KEYS:
            self._heard.popitem(last=False)

    def forget(self, key: str) -> None:
        self._heard.pop(key, None)
        self._unheard.pop(key, None)

    def forget_kind(self, kind: str) -> None:
        for key in [key for key, message in self._heard.items() if message.sent.kind == kind]:
            del self._heard[key]

    def forget_all(self) -> None:
        self._heard.clear()
        self._unheard.clear()

    def heard(self, key: str) -> Noted | None:
        return self._heard.get(key)

    def unheard(self, key: str) -> list[Noted]:
        """Stand-ins for a message that the tap missed, one for each kind that it could be of.

        No recorded message has their ids, so a rule finds unknown whatever it asks of them. To leave the reference
        out would show a robot that obeys an earlier order as acting on none.
        """
        if key not in self._unheard:
            authors: dict[str, set[str]] = {}
            for route in self.mapping.routes:
                if route.kind and route.could_have_key(key):
                    authors.setdefault(route.kind, set()).add(route.author)
            self._unheard[key] = [self._stand_in(kind, names) for kind, names in authors.items()]
            if len(self._unheard) > MOST_KEYS:
                self._unheard.popitem(last=False)
        return self._unheard[key]

    def _stand_in(self, kind: str, authors: set[str]) -> Noted:
        known = len(authors) == 1 and authors <= self.mapping.principals.keys()
        return Noted(Sent(b64(secrets.token_bytes(32)), kind, min(authors) if known else UNKNOWN_AUTHOR), earliest=0)
