"""How long a recorder may fail to record before it must say so with an outage mark (spec/record.md, R1)."""

from typing import NamedTuple

from audita_check.encoding import SECOND

LEAST_GRACE = SECOND
"""No timer could keep to a shorter grace, so it counts as this."""
MOST_GRACE = 10 * SECOND
"""So does a longer one: by default a client gives a statement up after 7.5 to 8 s, whatever the grace."""


class Tolerance(NamedTuple):
    """In nanoseconds. `silence` and `stopping` together leave a client time for one more try."""

    pace: int
    """The longest time between seals that a healthy recorder may take."""
    silence: int
    """Any longer time without an entry is an outage."""
    stopping: int
    """The time that a recorder may take from its last request to its last seal."""


def tolerance(grace: int) -> Tolerance:
    grace = min(max(grace, LEAST_GRACE), MOST_GRACE)
    return Tolerance(grace // 2, grace * 7 // 10, grace // 20)
