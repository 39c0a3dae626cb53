"""A small fleet that speaks VDA 5050, for the tests and the benchmark. A person enters, and amr-1 hits them."""

import json
from collections import Counter
from datetime import UTC, datetime
from importlib.resources import files

STARTERS = files("audita_dsl") / "starters"
MAPPING, REGISTRY = STARTERS / "vda5050.toml", STARTERS / "vda5050.duty"
START = 1_772_445_600
"""2026-03-02T10:00:00Z."""


def stamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def state(order, driving, paused=False, x=0.0):
    return {
        "orderId": order,
        "orderUpdateId": 0,
        "lastNodeId": "n1" * bool(order),
        "lastNodeSequenceId": 0,
        "nodeStates": [],
        "edgeStates": [],
        "actionStates": [],
        "errors": [],
        "operatingMode": "AUTOMATIC",
        "driving": driving,
        "paused": paused,
        "velocity": {"vx": 1.0 * driving, "vy": 0.0, "omega": 0.0},
        "agvPosition": {"x": round(x, 2), "y": 0.0, "theta": 0.0, "mapId": "hall", "positionInitialized": True},
        "batteryState": {"batteryCharge": 80.0, "charging": False},
        "safetyState": {"eStop": "NONE", "fieldViolation": False},
    }


def order(name):
    nodes = [{"nodeId": f"n{n}", "sequenceId": 2 * n - 2, "released": True, "actions": []} for n in (1, 2)]
    edge = {"edgeId": "e1", "sequenceId": 1, "released": True, "startNodeId": "n1", "endNodeId": "n2"}
    return {"orderId": name, "orderUpdateId": 0, "nodes": nodes, "edges": [edge | {"maxSpeed": 1.2, "actions": []}]}


def actions(*types):
    return {"actions": [{"actionType": type, "actionId": f"a-{type}", "blockingType": "HARD"} for type in types]}


def incident(culprit, robots=2, period=0.25):
    """Each message as its second, its robot or None, the last level of its topic, and its body.

    The `culprit` is "amr-1", which ignores the pause, or "master", which sends none.
    """
    names, messages = [f"amr-{n}" for n in range(1, robots + 1)], []
    for name in names:
        messages += [(0, name, "connection", {"connectionState": "ONLINE"}), (0.4, name, "order", order(f"o-{name}"))]
        if culprit != "master":
            messages.append((1.3, name, "instantActions", actions("stateRequest", "startPause")))
        for at in (round(0.05 + tick * period, 3) for tick in range(round(5.6 / period))):
            paused = culprit not in ("master", name) and at > 1.6
            driving = at > 0.5 and not paused and not (name == "amr-1" and at > 5)
            messages.append((at, name, "state", state(f"o-{name}" * (at > 0.5), driving, paused, min(at, 5) * driving)))
    messages += [(at, None, "presence", {"zone": "hall", "occupied": at > 0.9}) for at in (0.2, 0.6, 1.0, 2.0, 3.0)]
    return sorted([*messages, (5.0, None, "contact", {"robot": "amr-1"})], key=lambda message: message[0])


class Headers:
    """Gives a message its topic, and the header that the standard asks for."""

    def __init__(self):
        self.sent = Counter()

    def __call__(self, time, robot, name, body):
        if robot is None:
            return f"site/gate/{name}", body
        topic = f"uagv/v2/acme/{robot}/{name}"
        header = {"headerId": self.sent[topic], "timestamp": stamp(time), "version": "2.1.0", "manufacturer": "acme"}
        self.sent[topic] += 1
        return topic, header | {"serialNumber": robot} | body


def saved(time, topic, payload):
    """A line as `mosquitto_sub -F %J` writes it."""
    tst = datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ+0000")
    line = {
        "tst": tst,
        "topic": topic,
        "qos": 0,
        "retain": 0,
        "payloadlen": len(json.dumps(payload)),
        "payload": payload,
    }
    return json.dumps(line, separators=(",", ":")) + "\n"


def capture(messages):
    headers = Headers()
    return [saved(START + at + 0.004, *headers(START + at, *rest)) for at, *rest in messages]
