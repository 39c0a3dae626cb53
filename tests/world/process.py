"""What a party's program runs on: a real `Agent` with its key, journal and clock, in a process that can die."""

from collections import deque
from itertools import count

from audita_cert import Agent, PrivateKey, Refused, Unavailable
from audita_cert.record.signing.journal import Journal
from tests.world.network import Link
from tests.world.timeline import nanoseconds


class Process:
    """One thread does the jobs, one at a time. Another listens, and a third delivers and signs heartbeats."""

    def __init__(self, world, name):
        self.world, self.name, self.key = world, name, PrivateKey()
        self.skew = skew.amount if (skew := world.fault_ever("skew", name)) else 0
        self.pretended = None
        """A time that it signs just now, in place of its clock's."""
        self.agent = self._link = None
        self._journals = count()
        self.journal = self._new_journal()
        self._jobs, self._worker = deque(), None
        self._waited, self._waiting_since = 0, None

    def fault(self, kind):
        return self.world.fault(kind, self.name)

    def _new_journal(self):
        """A file is slower, and is needed only by a party that starts again or is asked for it."""
        if any(self.world.fault_ever(kind, self.name) for kind in ("crash", "restart", "late answer")):
            return self.world.path.with_name(f"{self.name}-{next(self._journals)}.journal")
        return Journal()

    def time(self):
        if self.pretended is not None:
            return self.pretended
        if stopped := self.fault("stopped clock"):
            return stopped.at + self.skew
        false = self.fault("false clock")
        return self.world.now + self.skew + (false.amount if false else 0)

    # Life and death

    @property
    def running(self):
        return self._link is not None and not self._link.killed

    @property
    def silent(self):
        return self.world.fault_so_far("silence", self.name)

    def start(self):
        self._link = Link(self.world, self.name)
        self.agent = Agent(
            self._link, self.name, self.key, clock=lambda: nanoseconds(self.time()), journal=self.journal
        )

    def kill(self, *, losing_its_journal=False):
        if self.running:
            self._stop_waiting()
            self._link.killed, self._worker = True, None
        if losing_its_journal:
            self.journal = self._new_journal()

    def heartbeat(self):
        if self.running and not self.silent and not self.fault("no heartbeats"):
            self.agent.heartbeat()

    def hand_over(self):
        key = PrivateKey()
        self.key, old = key, self.key  # It saves the new key first.
        if not self.call(self.agent.hand_over, key) and self.agent.key is old:
            self.key = old
        else:
            self.world.occurred.add("handover")

    # Work

    def do(self, job, *arguments):
        """A job that finds the process down waits for it to start again."""
        self._jobs.append((job, arguments))
        if self._worker is None:
            self._worker = me = object()
            while self._jobs and self.running and self._worker is me:
                job, arguments = self._jobs.popleft()
                job(*arguments)
            if self._worker is me:
                self._worker = None

    def later(self, delay, job, *arguments):
        self.world.timeline.at(self.world.now + delay, self.do, job, *arguments)

    def call(self, method, *arguments, **options):
        """Make a call that waits for the recorder. Return something false if it fails."""
        self._waiting_since = self.world.now
        try:
            result = method(*arguments, **options) or True
        except (Refused, Unavailable):
            result = None
        self._stop_waiting()
        return result

    @property
    def waited(self):
        return self._waited + (0 if self._waiting_since is None else self.world.now - self._waiting_since)

    def _stop_waiting(self):
        if self.waited - self._waited > 1000:
            self.world.occurred.add("waiting")
        self._waited, self._waiting_since = self.waited, None
