"""Simulated time. A task runs until it sleeps, so a blocking call into the product can take time that costs none."""

import heapq
from itertools import count

from greenlet import getcurrent, greenlet

EPOCH = 1_772_445_600 * 10**9


def nanoseconds(milliseconds):
    return EPOCH + milliseconds * 10**6


class Timeline:
    def __init__(self):
        self.now, self._agenda, self._order = 0, [], count()
        self._scheduler = getcurrent()

    def clock(self):
        return nanoseconds(self.now)

    def at(self, time, task, *arguments):
        self._plan(time, greenlet(lambda: task(*arguments), self._scheduler))

    def next(self, task, *arguments):
        """Run a task that does not sleep, as soon as the present one sleeps or ends, and before any other."""
        heapq.heappush(
            self._agenda, (self.now, -next(self._order), greenlet(lambda: task(*arguments), self._scheduler))
        )

    def sleep(self, duration):
        self._plan(self.now + duration, getcurrent())
        self._scheduler.switch()

    def _plan(self, time, task):
        heapq.heappush(self._agenda, (max(time, self.now), next(self._order), task))

    def run_until(self, end):
        """`end` is a function, since what happens may move it."""
        while self._agenda and self._agenda[0][0] <= end():
            self.now, _, task = heapq.heappop(self._agenda)
            task.switch()
        self.now = end()

    def abandon(self):
        """Unwind the tasks that are still asleep."""
        while self._agenda:
            self._agenda.pop()[-1].throw()
