"""The network between one party and the recorder."""

from contextlib import suppress

from audita_cert import Unavailable

HOP = 2
"""How long a statement takes to reach the recorder when all is well, and the answer to come back."""


class Forget(Exception):
    """Rolls back what the recorder has just taken."""


class Link:
    """A `Log` that delays, loses and refuses as the plot says. Questions about the log are answered at once."""

    def __init__(self, world, history):
        self._world, self._history = world, history

    def __getattr__(self, name):
        return getattr(self._world.recorder, name)

    def append(self, *submissions):
        if not submissions:
            return []
        if cut := self._fault("partition") or self._world.fault("outage"):
            patience, left = cut.amount or 8000, cut.at + cut.span - self._world.now
            self._wait(min(patience, left))
            if left > patience:
                raise Unavailable("the recorder does not answer", "try again")
        self._travel()
        try:
            entries = self._record(submissions)
        finally:
            self._travel()
        if lost := self._fault("lost reply"):
            self._wait(lost.amount)
            raise Unavailable("the recorder's answer was lost", "try again")
        return entries

    def _record(self, submissions):
        recorder = self._world.recorder
        if not self._fault("drop"):
            entries = recorder.append(*submissions)
            self._world.recorded.update(each.id for each in submissions)
            return entries
        with suppress(Forget), recorder.batch():
            entries = recorder.append(*submissions)
            raise Forget
        return entries

    def _fault(self, kind):
        return self._world.fault(kind, self._history.holder)

    def _travel(self):
        slow = self._fault("slow link")
        self._wait(slow.amount if slow else HOP)

    def _wait(self, duration):
        self._history.waited += duration
        self._world.timeline.sleep(duration)
