"""What an agent does between its calls when the recorder is behind a network: deliver, and sign heartbeats."""

import atexit
import logging
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress

from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.signing.protocol import Attendant, Party, Submission
from audita_check.errors import InputError, quoted

BEAT_SECONDS = 1.0
OFFER_SECONDS = 2.0
EXIT_SECONDS = 1.0
"""How long a program that did not close its client waits, as it ends, to deliver what is left."""

log = logging.getLogger("audita")


class Background(Attendant):
    """One thread signs and another talks, so that the journal's latest heartbeat is fresh however the network hangs."""

    def __init__(
        self,
        party: Party,
        add_key: Callable[[PrivateKey], None],
        patience: Callable[[float], AbstractContextManager[None]],
    ) -> None:
        self._party, self._add_key, self._patience = party, add_key, patience
        self._work, self._dismissed = threading.Event(), threading.Event()
        self._heartbeats: list[Submission] = []
        """The latest, if it has not been offered."""
        self._work.set()  # An earlier run may have left something.
        for job in (self._beat, self._talk):
            threading.Thread(target=job, name=f"audita-{party.name}", daemon=True).start()
        atexit.register(self._last_try)

    def wake(self) -> None:
        self._work.set()

    def add_key(self, key: PrivateKey) -> None:
        self._add_key(key)

    def dismiss(self) -> None:
        atexit.unregister(self._last_try)
        self._dismissed.set()
        self._work.set()

    def _beat(self) -> None:
        failing = False
        while not self._dismissed.wait(BEAT_SECONDS):
            try:
                if self._party.beats and (heartbeat := self._party.sign_heartbeat()):
                    self._heartbeats[:] = [heartbeat]
                failing = False
            except InputError as error:
                if not failing:
                    log.warning("%s signs no heartbeats: %s", quoted(self._party.name), error)
                failing = True
            self._work.set()

    def _talk(self) -> None:
        while self._work.wait() and not self._dismissed.is_set():
            self._work.clear()
            self._party.deliver()
            if self._heartbeats and not self._dismissed.is_set():
                with suppress(InputError), self._patience(OFFER_SECONDS):  # There will be a later one.
                    self._party.courier.offer(self._heartbeats.pop())

    def _last_try(self) -> None:
        self._dismissed.set()
        with self._patience(EXIT_SECONDS):
            self._party.deliver()
