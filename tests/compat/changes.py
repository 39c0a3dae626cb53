"""Each result that today's product gives otherwise than the one that froze it, and why that is right."""

from typing import NamedTuple


class Change(NamedTuple):
    reason: str
    now: dict
    """Replaces these parts of the frozen result."""


SILENT_SUPERVISOR = Change(
    "The supervisor's word ends with its receipt. Format 1 has no heartbeats, so only the recorder's silence says that "
    "it sent no halt, and a halt that was lost on its way would look the same.",
    {
        "status": "open",
        "principals": {
            "supervisor": {"finding": "undetermined", "breaches": [], "involvement": ["0", "1"], "by_party": ["0", "1"]}
        },
    },
)

NEW_JOURNAL = "The party signed before, and had no journal then. So its first statement in format 2 declares a hole."
ONE_GAP = {"verified": {"counts": {"gaps": 1}}}

CHANGES = {
    "generation-1": {
        "audit live.record": SILENT_SUPERVISOR,
        "audit simulated.record": SILENT_SUPERVISOR,
        "go_on live.record": Change(NEW_JOURNAL, ONE_GAP),
        "vault TEST-ONLY.vault": Change(NEW_JOURNAL, {"goes on": ONE_GAP}),
        "certificate blame-shift.cert.json": Change(
            "It rested on the supervisor's omission, which is no longer certain, so it cannot be reissued.",
            {"valid": False, "kind": None, "imported": None, "replay": None},
        ),
    },
}
"""By generation, and by the name of the result."""

REISSUED = {
    "attribution": SILENT_SUPERVISOR,
    "advisory": SILENT_SUPERVISOR,
    "simulated": SILENT_SUPERVISOR,
    "exoneration": Change(
        "The arm is still cleared. Whether the supervisor omitted a halt is an open question.", {"status": "open"}
    ),
    "pipeline": None,
    "conformance": None,
    "model": None,
    "equivocation": None,
}
"""How the claim of each certificate of generation 1 changes when it is reissued."""


def changed(frozen, change):
    return _merged(frozen, change.now) if change else frozen


def _merged(old, new):
    if type(old) is type(new) is dict:
        return old | {key: _merged(old[key], value) for key, value in new.items()}
    return new
