"""Where things are at each tick. The arithmetic is on integers, so every machine gives the same bits."""

import numpy as np
from numpy.typing import NDArray

from audita_replay.facility.layout import Aisle, Body

CREEP = 300
"""A bumper makes a contact at or below this speed harmless."""
TOUCHING = 500
TOO_CLOSE = 1000
ZONE = 1200
"""These three are distances: between centres, from the robot's path, and from the centre line."""
NEVER = 10**9


def first(mask: NDArray[np.bool_], start: int = 0) -> int:
    """The first tick from `start` at which the mask is true."""
    if start >= len(mask):
        return NEVER
    tick = start + int(mask[start:].argmax())
    return tick if mask[tick] else NEVER


def offsets(body: Body, ticks: int) -> NDArray[np.int64]:
    """How far a body is from the centre line."""
    walked: NDArray[np.int64] = np.maximum(np.arange(ticks, dtype=np.int64) - body.departs, 0) * body.speed // 10
    return np.maximum(body.offset - walked, body.rests)


class Track:
    """One aisle to the end of the run, as it will go unless the robot is given another target speed."""

    def __init__(self, aisle: Aisle, ticks: int) -> None:
        self.robot, self.body = aisle.robot, aisle.body
        self.speed = np.zeros(ticks, dtype=np.int64)
        self.position = np.full(ticks, aisle.robot.position, dtype=np.int64)
        self.offset = offsets(aisle.body, ticks) if aisle.body else np.full(ticks, ZONE + 1, dtype=np.int64)
        self.entry = first(self.offset <= ZONE)
        self.contact = self.abreast = self.tripped = NEVER
        """When the robot touches the body, passes close to it, and has it in the protective field."""

    def aim(self, tick: int, target: int) -> None:
        """From this tick on, approach a speed as fast as the motors or the brakes allow."""
        now, elapsed = int(self.speed[tick]), np.arange(len(self.speed) - tick)
        if target >= now:
            self.speed[tick:] = np.minimum(now + self.robot.acceleration * elapsed, target)
        else:
            self.speed[tick:] = np.maximum(now - self.robot.braking * elapsed, target)
        self.position = self.robot.position + self.speed.cumsum() // 10
        if self.body is None:
            return
        ahead, near = self.body.position - self.position, self.offset <= TOO_CLOSE
        self.contact = first((ahead * ahead + self.offset * self.offset <= TOUCHING**2) & (self.speed > 0), tick + 1)
        level = first(ahead <= 0)
        self.abreast = level if tick < level < NEVER and near[level] else NEVER
        if self.robot.field:
            self.tripped = first(near & (ahead >= 0) & (ahead <= self.robot.field), tick + 1) if target else NEVER

    def block(self, tick: int) -> None:
        """The bumper stops the robot where it is."""
        self.speed[tick + 1 :] = 0
        self.position[tick + 1 :] = self.position[tick]
        self.contact = self.abreast = self.tripped = NEVER
