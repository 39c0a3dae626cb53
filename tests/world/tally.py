"""Plays one seeded incident, and keeps what a run counts of it, as plain data."""

import time
import traceback
from random import Random

from tests.world.incident import Incident
from tests.world.invention import invent
from tests.world.laws import claims
from tests.world.plot import DISHONEST

FAULTLESS, FAULTS, CHEATS, IMPORTED = SORTS = "no fault", "faults, no cheating", "cheating", "event file"


def plot_of(seed):
    return invent(Random(seed))


def outcome(seed):
    began = time.process_time()
    found = {"seed": seed, "claims": [], "findings": [], "occurred": [], "error": None}
    try:
        with Incident(plot_of(seed)) as incident:
            found |= _heard(incident) if incident.reported else {}
    except Exception:
        found["error"] = traceback.format_exc()
    return found | {"seconds": time.process_time() - began}


def _heard(incident):
    plot = incident.plot
    return {
        "claims": [(each.law, each.who, each.holds) for each in claims(incident)],
        "findings": [(who, each["finding"], each["reason"]) for who, each in incident.hearing.principals.items()],
        "occurred": sorted(incident.world.occurred),
        "registry": plot.registry if plot.shipped else "generated",
        "sort": _sort(incident),
        "harmful": incident.harm.happens(),
    }


def _sort(incident):
    if incident.plot.imported:
        return IMPORTED
    return FAULTLESS if incident.plot.faultless else CHEATS if incident.faults(*DISHONEST) else FAULTS
