"""The network between one run of a party's program and the recorder."""

from contextlib import suppress

from audita_cert import Unavailable
from audita_cert.record.signing.protocol import Attendant

HOP = 2
"""How long a statement takes to reach the recorder when all is well, and the answer to come back."""
FOR_EVER = 10**9


class Forget(Exception):
    """Rolls back what the recorder has just taken."""


class Link(Attendant):
    """A `Log` that delays, loses and refuses as the plot says. Questions about the log are answered at once."""

    def __init__(self, world, name):
        self._world, self._name, self._recorder = world, name, world.recorder
        self.origin, self.revision, self.standing = (
            world.recorder.origin,
            world.recorder.revision,
            world.recorder.standing,
        )
        self.killed = False
        """Once the process is killed, no call of it returns."""
        self._delivering = self._more = False

    def append(self, *submissions):
        return self._exchange(self._recorder.append, *submissions)

    def offer(self, heartbeat):
        self._exchange(self._recorder.offer, heartbeat)

    def attend(self, agent):
        self._agent = agent
        self.wake()
        return self

    def wake(self):
        """As a client's background thread does, deliver until there is nothing new."""
        self._more = True
        if not self._delivering:
            self._delivering = True
            self._world.timeline.at(self._world.now, self._deliver)

    def _deliver(self):
        while self._more and not self.killed:
            self._more = False
            self._agent.deliver()
        self._delivering = False

    def _exchange(self, call, *submissions):
        if cut := self._fault("partition") or self._world.fault("outage"):
            patience, left = cut.amount or 8000, cut.at + cut.span - self._world.now
            self._wait(min(patience, left))
            if left > patience:
                raise Unavailable("the recorder does not answer", "try again")
        self._world.timeline.sleep(self._hop())
        try:
            answer = self._dropped(call, submissions) if self._fault("drop") else call(*submissions)
        finally:
            self._wait(self._hop())
        if lost := self._fault("lost reply"):
            self._wait(lost.amount)
            raise Unavailable("the recorder's answer was lost", "try again")
        return answer

    def _dropped(self, call, submissions):
        with suppress(Forget), self._recorder.batch():
            answer = call(*submissions)
            raise Forget
        return answer

    def _fault(self, kind):
        return self._world.fault(kind, self._name)

    def _hop(self):
        slow = self._fault("slow link")
        return slow.amount if slow else HOP

    def _wait(self, duration):
        self._world.timeline.sleep(duration)
        if self.killed:
            self._world.timeline.sleep(FOR_EVER)
