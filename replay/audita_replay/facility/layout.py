"""The state from which a simulation starts. Lengths are millimetres, speeds mm/s, and times ticks of 0.1 s."""

from typing import NamedTuple

from audita_check.encoding import Json, canonical, parse
from audita_check.errors import Rejected
from audita_replay.protocol import CannotReplay

FORMAT = "audita-facility/1"
TICK = 100_000_000
"""In nanoseconds."""
LARGEST = 100_000
MAX_TICKS = 3000
MAX_AISLES = 100


class Robot(NamedTuple):
    """It starts at rest, and runs along the centre line of its aisle."""

    name: str
    position: int
    acceleration: int
    braking: int
    """Both are the change of speed in one tick."""
    field: int
    """How far ahead its protective field reaches, or 0 if it has none."""
    obeys: list[str]


class Body(NamedTuple):
    """A person, or a batch on a trolley. From `departs` it crosses towards the centre line, and stays at `rests`."""

    person: bool
    position: int
    offset: int
    rests: int
    speed: int
    departs: int


class Aisle(NamedTuple):
    zone: str
    sensor: str
    tells: list[str]
    """Whom the sensor tells that the zone is occupied."""
    robot: Robot
    body: Body | None


class Layout(NamedTuple):
    ticks: int
    aisles: list[Aisle]

    def text(self) -> str:
        return canonical([FORMAT, *self])


def read_layout(text: str) -> Layout:
    try:
        format, ticks, rows = parse(text)
        aisles = [
            Aisle(zone, sensor, tells, Robot(*robot), body and Body(*body)) for zone, sensor, tells, robot, body in rows
        ]
        layout = Layout(ticks, aisles)
        if format == FORMAT and _sound(layout):
            return layout
    except (Rejected, TypeError, ValueError):
        pass
    raise CannotReplay(f"the layout is not in the format {FORMAT}")


def _sound(layout: Layout) -> bool:
    numbers: list[Json] = [layout.ticks]
    names: list[Json] = []
    for zone, sensor, tells, robot, body in layout.aisles:
        numbers += [*robot[1:5], *(() if body is None else body[1:])]
        names += [zone, sensor, robot.name, *tells, *robot.obeys]
    return (
        all(type(number) is int and 0 <= number <= LARGEST for number in numbers)
        and all(type(name) is str for name in names)
        and 0 < layout.ticks <= MAX_TICKS
        and len({aisle.robot.name for aisle in layout.aisles}) == len(layout.aisles) <= MAX_AISLES
    )
