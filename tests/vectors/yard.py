"""The small world of the vectors, as core registries.

Drivers send `go`, guards send `stop`, and a sensor sends `alarm` and reports a `crash`. Unless a case says otherwise,
the harm is a `go` with no `stop`, the window is 60 s, the grace is 5 s, and the crash is at 110 s.
"""

import copy

from tests.vectors.log import Log, listed


def num(value):
    return ["number", str(value)]


def text(value):
    return ["text", value]


def field(var, name):
    return ["field", var, name]


def each(source, of, where=True, var="x", **limits):
    return {"var": var, "from": source, "of": of, "where": where, **limits}


def exists(*binder, **limits):
    return ["exists", each(*binder, **limits)]


def count(*binder, **limits):
    return ["count", each(*binder, **limits)]


def sent_by(name):
    """The slice has a `go` by this driver."""
    return exists("slice", "go", ["==", ["author", "x"], text(name)])


def kind(by, fields=None, **members):
    fields = {name: type if isinstance(type, dict) else {"type": type} for name, type in (fields or {}).items()}
    plain = {"by": by.split(), "fields": fields, "safeguard": False, "needs": {}, "effect": None, "delivered": None}
    return plain | members


def table(columns, *rows):
    return {
        "columns": {name: {"type": type} for name, type in columns.items()},
        "rows": [dict(zip(columns, row, strict=True)) for row in rows],
    }


def prohibition(when, **members):
    duty = {"type": "prohibition", "text": "", "role": "driver", "guards": None, "var": "m", "kind": "go"}
    return duty | {"when": when, "instead": None} | members


def trigger(kind="alarm", where=True, source="received"):
    return {"var": "t", "from": source, "kind": kind, "where": where}


def obligation(**members):
    """A guard that receives an alarm must send a stop within 2 s."""
    duty = {"type": "obligation", "text": "", "role": "guard", "guards": None, "var": "m", "kind": "stop"}
    terms = {"trigger": trigger(), "fields": {}, "where": True, "to": None, "within": "2", "unless": False}
    return duty | terms | members


def go(**members):
    return kind("driver", {"speed": "number"}, **members)


def stop(fields=None, **members):
    return kind("guard", fields, safeguard=True, **members)


SPEED = field("m", "speed")
FAST = ["<", num(1), SPEED]
MOVING, STOPPED, WARNED = exists("slice", "go"), exists("slice", "stop"), exists("received", "alarm")
HARM = ["and", MOVING, ["not", STOPPED]]
SLOW = {"slow": prohibition(FAST)}
HEED = {"heed": prohibition(WARNED)}
HALT = {"halt": obligation()}
SAME_SPEED = {"source": "g", "var": "c", "kind": "crash", "where": ["==", field("g", "speed"), field("c", "speed")]}
EFFECT = {"go": go(effect=SAME_SPEED), "crash": kind("sensor", {"speed": "number"})}
"""Kinds under which a `go` had its effect only if the crash was at its speed."""


def harm(when=HARM, **members):
    return {"text": "", "var": "r", "kind": "crash", "window": "60", "at": None, "states": [], "when": when} | members


def registry(duties=SLOW, when=HARM, *, kinds=None, tables=None, harms=None, **members):
    """`kinds` and `harms` add to the usual ones, and `members` are those of the harm `crash`."""
    kinds = {"go": go(), "stop": stop(), "alarm": kind("sensor"), "crash": kind("sensor")} | (kinds or {})
    core = {
        "format": "audita-registry/1",
        "name": "yard",
        "roles": sorted({r for k in kinds.values() for r in k["by"]}),
    }
    core |= {"kinds": kinds, "tables": tables or {}, "duties": duties}
    return copy.deepcopy(core | {"harms": {"crash": harm(when, **members)} | (harms or {})})


class Yard(Log):
    def go(self, time=100, driver="ann", name="go", speed=1, **options):
        return self.send(time, driver, "go", name, speed=speed, **options)

    def alarm(self, time=101, told="gus", name="alarm", **options):
        """An alarm that is acknowledged at once."""
        return self.send(time, "sam", "alarm", name, to=told, **options).receive(time, told, name)

    def stop(self, time=102, guard="gus", name="stop", **options):
        return self.send(time, guard, "stop", name, **options)

    def report(self, time=110, cites="go", **options):
        return self.send(time, "sam", "crash", cites=cites, **options)

    def beat(self, time=111, silent=()):
        """Heartbeats, from those whose findings can turn on one: holders of obligations, and a custodian's parties."""
        obliged = {duty["role"] for duty in self.registry["duties"].values() if duty["type"] == "obligation"}
        for name in self.accepted if self.format == 2 else ():
            if name not in listed(silent) and (obliged & {*self.roles(name)} or self.keys[name] == self.keys[None]):
                self.heartbeat(time, name)
        return self

    def crash(self, time=110, cites="go", silent=(), **options):
        """The report, heartbeats 1 s later, and a seal that ends its grace."""
        return self.report(time, cites, **options).beat(time + 1, silent).seal(time + 10)


def speeding(core=None, staff="ann sam", **options):
    """Ann goes at speed 2, and the crash cites that."""
    return Yard(core or registry(), staff, **options).go(speed=2).crash()


def guarded(duty=None, staff="ann gus sam", when=HARM, **options):
    """Ann has gone lawfully, and Gus holds one obligation, named `halt`."""
    return Yard(registry({"halt": duty or obligation()}, when, **options), staff).go()
