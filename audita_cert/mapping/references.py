"""The keys by which one message refers to another."""

import re
import secrets
from collections import OrderedDict

from audita_cert.mapping.facts import Key
from audita_cert.mapping.routes import SourceMapping
from audita_cert.record.signing.protocol import Sent
from audita_cert.record.signing.voice import Noted
from audita_check.encoding import b64

UNKNOWN_AUTHOR = "(unknown)"


class References:
    """For each of the `most` latest keys, the latest message that had it. After a gap that is not known."""

    def __init__(self, mapping: SourceMapping, most: float) -> None:
        self.mapping, self.most = mapping, most
        self._heard: OrderedDict[Key, Noted] = OrderedDict()
        self._unheard: OrderedDict[Key, list[Noted]] = OrderedDict()

    def remember(self, key: Key, message: Noted) -> None:
        self._unheard.pop(key, None)
        self._heard[key] = message
        self._heard.move_to_end(key)
        if len(self._heard) > self.most:
            self._heard.popitem(last=False)

    def forget(self, pattern: re.Pattern[str]) -> None:
        for known in (self._heard, self._unheard):
            for key in [key for key in known if pattern.fullmatch(key.text)]:
                del known[key]

    def forget_all(self) -> None:
        self._heard.clear()
        self._unheard.clear()

    def heard(self, key: Key) -> Noted | None:
        return self._heard.get(key)

    def unheard(self, key: Key) -> list[Noted]:
        """Stand-ins for a message that the source lacks, one for each kind that it could be of.

        No recorded message has their ids, so a rule finds unknown whatever it asks of them. To leave the reference
        out would show a robot that obeys an earlier order as acting on none.
        """
        if key not in self._unheard:
            authors: dict[str, set[str]] = {}
            for route in self.mapping.routes:
                if route.kind and route.could_have_key(key.text):
                    authors.setdefault(route.kind, set()).add(route.author)
            self._unheard[key] = [self._stand_in(kind, names) for kind, names in authors.items()]
            if len(self._unheard) > self.most:
                self._unheard.popitem(last=False)
        return self._unheard[key]

    def _stand_in(self, kind: str, authors: set[str]) -> Noted:
        known = len(authors) == 1 and authors <= self.mapping.principals.keys()
        return Noted(Sent(b64(secrets.token_bytes(32)), kind, min(authors) if known else UNKNOWN_AUTHOR), earliest=0)
