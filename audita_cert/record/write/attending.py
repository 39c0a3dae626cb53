"""The agents that sign in a recorder's own process. They need no thread: the recorder calls on them."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple
from weakref import WeakSet

from audita_cert.record.signing.protocol import Attendant, Party
from audita_check.errors import InputError
from audita_check.record.entries import Entry

MOST_AGENTS = 8
"""So many agents of one party hear what became of their statements. Any other resends them."""


class Taken(NamedTuple):
    author: str
    entry: Entry


class Present:
    def __init__(self) -> None:
        self._parties: dict[str, list[Party]] = {}
        self._dismissed: WeakSet[Party] = WeakSet()
        self._taken: list[Taken] = []
        """Their statements in the open transaction."""
        self._writer: int | None = None
        """The thread that has it open."""

    def attend(self, party: Party) -> Attendant:
        """Only a party's latest agent is asked for heartbeats. One from before a restart would deny what it missed."""
        self._parties[party.name] = [*self._parties.get(party.name, [])[1 - MOST_AGENTS :], party]
        self._dismissed.discard(party)
        return _Attendant(self, party)

    def dismiss(self, party: Party) -> None:
        self._dismissed.add(party)

    def in_batch(self) -> bool:
        return self._writer == threading.get_ident()

    def ask_for_heartbeats(self) -> None:
        for parties in list(self._parties.values()):
            if parties[-1].beats and parties[-1] not in self._dismissed:
                with suppress(InputError):  # One party's full disk must not stop a seal. Its silence is a hole.
                    parties[-1].heartbeat()

    def note(self, author: str | None, entry: Entry) -> None:
        if author in self._parties:
            self._taken.append(Taken(author, entry))

    @contextmanager
    def transaction(self, done: list[Taken]) -> Iterator[None]:
        """Use it inside the storage's. If it is the outermost, `done` gets what is about to be committed."""
        outer, first = self._writer, len(self._taken)
        self._writer = threading.get_ident()
        try:
            yield
            if outer is None:
                for party, _ in self._by_party(self._taken):
                    party.courier.before_commit()
                done += self._taken
                self._taken = []
        except BaseException:
            undone, self._taken = self._taken[first:], self._taken[:first]
            self.undo(undone)
            raise
        finally:
            self._writer = outer

    def confirm(self, taken: Sequence[Taken]) -> None:
        for party, entries in self._by_party(taken):
            with suppress(InputError):  # They stay pending, and are resent.
                party.courier.confirm(entries)

    def undo(self, taken: Sequence[Taken]) -> None:
        for party, entries in self._by_party(taken):
            with suppress(InputError):
                party.courier.undo(entries)

    def _by_party(self, taken: Sequence[Taken]) -> list[tuple[Party, list[Entry]]]:
        entries = defaultdict(list)
        for author, entry in taken:
            entries[author].append(entry)
        return [(party, its) for author, its in entries.items() for party in self._parties[author]]


class _Attendant(Attendant):
    def __init__(self, present: Present, party: Party) -> None:
        self._present, self._party = present, party

    def wake(self) -> None:
        with suppress(InputError):  # It is in the journal, and the next seal tries again.
            self._party.flush()

    def in_batch(self) -> bool:
        return self._present.in_batch()

    def dismiss(self) -> None:
        self._present.dismiss(self._party)
