"""Cases on which a law once failed, cut down to what matters."""

from decimal import Decimal
from random import Random

import pytest

from tests.properties import forgery, product
from tests.properties.incidents import Incident, Message, Receipt
from tests.properties.rules import TANK, WAREHOUSE
from tests.properties.trial import Trial


def pump_with_a_fast_clock(drained):
    """Its clock is 300 ms ahead, and the network holds its statements up. It gets the alarm within 50 ms."""
    flow = Message("flow", "pump", "flow", {"tank": "A", "litres": 2}, (-3000, -2700))
    alarm = Message("alarm", "marshal", "alarm", {"tank": "A"}, (-2000, -2000), ("pump",))
    drain = Message("drain", "pump", "drain", {"tank": "A", "litres": 1}, (-1400, -1550))
    spill = Message("spill", "gauge", "spill", {"tank": "A", "ago": 0}, (0, 0), (), (flow,))
    events = [
        flow,
        alarm,
        Receipt("pump", alarm, (-1400, -1650)),
        *[drain] * drained,
        Receipt("gauge", flow, (0, 0)),
        spill,
    ]
    roles = {name: name for name in ("pump", "marshal", "gauge")}
    return Trial(Incident(TANK, roles, events, spill, -4000, 2000, live=True, grace=500))


def test_a_fast_clock_does_not_make_a_timely_delivery_look_late():
    assert pump_with_a_fast_clock(drained=True).whole.findings["pump"]["breaches"] == []
    assert pump_with_a_fast_clock(drained=False).whole.findings["pump"]["breaches"] == ["drain_on_alarm"]


@pytest.mark.parametrize("sent", [-60_001, -3_600_000])
def test_a_replay_from_before_the_window_is_suspect(sent):
    """The drive is too old to be judged, and the recorder must not be able to bring it into the window."""
    order = Message("order", "dispatcher", "order", {"zone": "A", "limit": Decimal("0.3")}, (sent, sent))
    drive = Message("drive", "planner", "drive", {"zone": "A", "speed": 1}, (sent, sent), ("robot",), (order,))
    motion = Message("motion", "robot", "motion", {"zone": "A", "speed": 1}, (-500, -500), (), (drive,))
    contact = Message("contact", "sensor", "contact", {"zone": "A"}, (0, 0), (), (motion,))
    events = [order, Receipt("planner", order, order.times), drive]
    events += [
        Message("later", "dispatcher", "order", order.fields, order.times),
        Receipt("robot", drive, motion.times),
    ]
    events += [motion, Receipt("sensor", motion, contact.times), contact]
    roles = {name: name for name in ("dispatcher", "planner", "robot", "sensor")}
    trial = Trial(Incident(WAREHOUSE, roles, events, contact, sent, 2000, live=True, grace=500))
    assert trial.whole.findings["planner"]["finding"] == "compliant"

    items = forgery.signed_by_hand(trial.incident, Random(0))
    original = next(item for item in items if '"name":"drive"' in item.submission.statement)
    items.insert(-5, original._replace(time=product.nanoseconds(-1000), indexed=False))
    forgery.seal(items, path := trial.scratch())
    after = product.audited(path, forgery.TRUST, trial.incident)
    assert after.findings == trial.whole.findings
    assert [each["position"] for each in after.verdict["suspect"]] == [len(items) - 6]


def test_the_entry_that_closes_the_range_has_no_say():
    """A backdated halt is sealed after the grace. Junk sealed just before it pushes it out of the range."""
    person = Message("person", "sensor", "presence", {"zone": "A", "occupied": True}, (-2000, -2000), ("supervisor",))
    contact = Message("contact", "sensor", "contact", {"zone": "A"}, (0, 0))
    halt = Message("halt", "supervisor", "halt", {"zone": "A"}, (900, -1900))
    events = [person, Receipt("supervisor", person, person.times), contact, halt]
    roles = {name: name for name in ("supervisor", "sensor")}
    trial = Trial(Incident(WAREHOUSE, roles, events, contact, -3000, 2000, live=True, grace=500))
    items = forgery.signed_by_hand(trial.incident, Random(0))
    items.insert(-2, items[-2]._replace(submission=items[-2].submission._replace(statement="{}"), indexed=False))
    forgery.seal(items, path := trial.scratch())
    assert product.audited(path, forgery.TRUST, trial.incident).findings == trial.whole.findings
