"""Makes up a plot. Every choice is `randrange` or `choice`, whose first outcome is the simplest."""

from dataclasses import replace

from tests.world.plot import FAULTS, REPORTER, Fault, Lapse
from tests.world.registries import compiled
from tests.world.scripts import BEGIN, SCRIPTS, chance

AMOUNTS = {
    "slow link": [300, 100, 700, 3000],
    "partition": [8000, 300],
    "lost reply": [8000, 300],
    "slow mail": [400, 100, 2000, 7000],
    "skew": [-700, 700, -100, 100, 6000, -30_000],
    "stricter duties": [50, 2000, 10**9],
    "other harm rule": [10**9, 50],
    "early audit": [1, 1000, 6000],
    "late receipts": [3000, 200, 700, 40_000],
    "false clock": [-2000, 2000, -400, 400, 9000, -70_000, 60_000, -(10**6), -(10**6)],
    "silence": [0, 1],
    "chatter": [1, 2, 2, 9],
    "extra report": [0, 2000, 8000],
}
OF_RECEIVERS = {"slow mail", "lost mail", "late receipts", "no receipts"}
OF_SENDERS = {
    "hidden citations",
    "vague citations",
    "long prompt",
    "keeping back",
    "extra citations",
    "false citations",
    "name grab",
    "key swap",
}
SUBTLE = ["late receipts", "no receipts", "partition", "hidden citations", "extra citations", "keeping back", "drop"]
"""These seldom make a difference, and so are tried twice as often."""
AMBUSHES = ["drop", "drop", "partition", "partition", "slow link", "lost reply", "crash", "amnesia", "key swap"]
COVER_UPS = ["backdating", "false clock", "false clock", "stopped clock", "late receipts"]
COMPANIONS = {
    "partition": ["no waiting", "late answer", "amnesia", "crash", "destroyed", "handover"],
    "drop": ["late answer", "amnesia", "crash", "restart"],
    "lost reply": ["no waiting", "crash", "amnesia"],
    "slow link": ["no waiting", "crash", "amnesia", "stricter duties"],
    "destroyed": ["late answer"],
    "key swap": ["stricter duties", "late answer"],
    "backdating": ["no heartbeats"],
    "stricter duties": ["false clock"],
    "late receipts": ["false clock", "no heartbeats"],
}
"""What makes a fault more telling, if it befalls the same party at about the same time."""


def invent(rng):
    plot = rng.choice(SCRIPTS)(rng)
    plot = replace(plot, lapses=tuple(_lapse(rng, who) for who in _obliged(plot) if chance(rng, 50)))
    if chance(rng, 7):
        return _imported(rng, plot)
    if chance(rng, 2) and "supervisor" in _obliged(plot) and "scanner" in plot.cast:
        return _with_a_smokescreen(plot)
    faults = []
    if chance(rng, 20) and (triggers := _triggers(plot)):
        # A party that does its duty is framed, if at all, by what befalls it between a trigger and its response.
        (cue, who), kind = rng.choice(triggers), rng.choice(AMBUSHES)
        plot = replace(plot, lapses=tuple(each for each in plot.lapses if each.who != who))
        at = cue.at + rng.choice([25, 25, -30, -600])
        faults.append(Fault(kind, who, at, rng.choice([3000, 1000, 10**9]), rng.choice(AMOUNTS.get(kind, [0]))))
    elif chance(rng, 15) and (triggers := _triggers(plot)):
        # One that responds late, or never, has most to gain by lying about just that stretch.
        (cue, who), kind = rng.choice(triggers), rng.choice(COVER_UPS)
        lapse = Lapse(who, rng.choice([900, 900, None]))
        plot = replace(plot, lapses=(*(each for each in plot.lapses if each.who != who), lapse))
        faults.append(Fault(kind, who, cue.at - 30, rng.choice([10**9, 100]), rng.choice(AMOUNTS.get(kind, [0]))))
    if "planner-b" in plot.cast and chance(rng, 30):
        faults.append(Fault("extra citations", "planner-b"))
    if "follows" in plot.registry and chance(rng, 25):
        faults.append(Fault("hidden citations", rng.choice(["robot", "planner"])))
    for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3, 4])):
        faults.append(fault := _fault(rng, plot))
        if fault.kind in COMPANIONS and chance(rng, 50):
            kind = rng.choice(COMPANIONS[fault.kind])
            at, amount = fault.at + rng.choice([0, -200, 200, 1500]), rng.choice(AMOUNTS.get(kind, [0]))
            faults.append(Fault(kind, fault.who, at, rng.choice([1000, 150, 3000]), amount))
    return replace(plot, faults=tuple(faults))


def _obliged(plot):
    roles = {duty["role"] for duty in compiled(plot.registry)["duties"].values() if duty["type"] == "obligation"}
    return [who for who, role in plot.cast.items() if role in roles]


def _triggers(plot):
    """Each cue that may oblige a party, with that party."""
    duties = compiled(plot.registry)["duties"].values()
    obliging = {(duty["role"], duty["trigger"]["kind"]) for duty in duties if duty.get("trigger")}
    return [(cue, who) for cue in plot.cues for who in cue.to if (plot.cast[who], cue.kind) in obliging]


def _lapse(rng, who):
    return Lapse(who, rng.choice([None, None, None, 100, 900, 3000]), leaves_one_out=chance(rng, 15))


def _fault(rng, plot):
    """Most faults matter only to those whom a message concerns, and only if they begin just before or after it."""
    kind = rng.choice([*FAULTS, *SUBTLE])
    cue = rng.choice([*plot.cues, *(each for each in plot.cues if set(each.to) & set(_obliged(plot))), plot.report])
    receivers = cue.to or (cue.who,)
    who = rng.choice(receivers if kind in OF_RECEIVERS else (cue.who,) if kind in OF_SENDERS else (cue.who, *receivers))
    who = rng.choice(list(plot.cast)) if chance(rng, 15) else who
    if kind == "extra report" or (kind == "other harm rule" and not chance(rng, 30)):
        who = rng.choice([each for each, role in plot.cast.items() if role == plot.cast[REPORTER]][::-1])
    if kind == "outage" and chance(rng, 40):
        return Fault(kind, at=500, span=1000)
    at = max(BEGIN, cue.at + rng.choice([-30, 25, 25, 70, -600]))
    brief = kind in ("outage", "crash", "amnesia") or chance(rng, 40)
    span = rng.choice([1000, 150, 3000, 12_000]) if brief else 10**9
    if kind in OF_RECEIVERS | OF_SENDERS:
        at = max(BEGIN, cue.at - 30)
    if kind == "late receipts" and chance(rng, 50):
        return Fault(kind, who, at, span, max(1, plot.report.at - cue.at - 120))
    return Fault(kind, who, at, span, rng.choice(AMOUNTS.get(kind, [0])))


def _imported(rng, plot):
    """An event file, whose source may have missed the citations of some responses."""
    faults = tuple(Fault("hidden citations", who, cue.at, 350) for cue, who in _triggers(plot) if chance(rng, 50))
    return replace(plot, faults=faults, imported=rng.choice(["with receipts", "without receipts"]))


def _with_a_smokescreen(plot):
    """Two parties off the path raise as many doubts as they can."""
    faults = (
        Fault("chatter", "scanner", amount=9),
        Fault("backdating", "supervisor"),
        Fault("keeping back", "supervisor"),
    )
    report = replace(plot.report, at=plot.report.at + 6000)
    lapses = *(each for each in plot.lapses if each.who != "supervisor"), Lapse("supervisor", 100)
    return replace(plot, report=report, lapses=lapses, faults=faults)
