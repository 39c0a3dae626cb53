"""Messages that may have arrived at any of several times, or not yet have reached the log."""

import pytest

from tests.checker.site import Site, outcome, summary

PLANT = """
registry plant
roles marshal, pump, gauge
message alarm by marshal
  delivered within 100 ms
message all_clear by marshal
  delivered within 100 ms
message limit by marshal { litres: number }
  delivered within 100 ms
message flow by pump { litres: number }
message drain by pump
message spill by gauge
duty heed "A pump heeds what it is told." { %s }
harm overflow "A tank ran over." {
  reported by s: spill
  window 60 s
  when exists f: flow
}
"""
STAFF = {name: name for name in ("marshal", "pump", "gauge")}
RECENT = "pump must not send f: flow when exists a: alarm received within 5 s"
STANDING = "pump must not send f: flow when exists a: alarm received where not exists c: all_clear received after a"
LATEST = "pump must not send f: flow when f.litres > latest(l.litres for l: limit received else 9)"
ANSWER = "when pump receives a: alarm must send drain within 1 s"


BROKEN, KEPT = (["heed"], None), ([], None)
UNHEARD, LATE = ([], "unacknowledged message"), ([], "time in dispute")


def held_against_the_pump(folder, duty, story, flow=110, signed=None):
    """Its certain breaches, and what is in doubt. In a story, `got` acknowledges the last message of a kind."""
    site, last = Site(folder, PLANT % duty, STAFF, grace=1), {}
    for time, kind, *more in story:
        if kind == "got":
            site.receive(time, "pump", last[more[0]])
        elif kind == "outage":
            site.outage(time)
        elif kind == "drain":
            site.send(time, "pump", kind)
        else:
            last[kind] = f"{kind} {time}"
            site.send(time, "marshal", kind, last[kind], to="pump", **({"litres": more[0]} if more else {}))
    site.send(flow, "pump", "flow", signed=signed, litres=5)
    site.send(120, "gauge", "spill", cites="flow")
    pump = site.seal(130).verdict()["principals"]["pump"]
    return pump["breaches"], None if pump["breaches"] else pump["reason"]


def heard(time, kind, *litres):
    return [(time, kind, *litres), (time, "got", kind)]


@pytest.mark.parametrize(
    ("duty", "story", "expected"),
    [
        (RECENT, heard(106.5, "alarm"), BROKEN),
        (RECENT, heard(104, "alarm"), KEPT),
        # Its sender may have kept it back, or it may have come late, whatever `delivered` says.
        (RECENT, [(108, "alarm")], UNHEARD),
        (RECENT, [(50, "alarm")], UNHEARD),
        # Its own receipt convicts it, however late. A late one cannot clear it.
        (RECENT, [(90, "alarm"), (108, "got", "alarm")], BROKEN),
        (RECENT, [(108, "alarm"), (109.9, "got", "alarm")], BROKEN),
        (STANDING, [*heard(100, "all_clear"), *heard(105, "alarm")], BROKEN),
        (STANDING, [*heard(105, "alarm"), *heard(106, "all_clear")], KEPT),
        # The all-clear is `delivered`, so it may excuse the pump without a receipt.
        (STANDING, [*heard(105, "alarm"), (106, "all_clear")], UNHEARD),
        (LATEST, [*heard(100, "limit", 8), *heard(105, "limit", 2)], BROKEN),
        (LATEST, [*heard(100, "limit", 2), *heard(105, "limit", 8)], KEPT),
        (LATEST, [*heard(100, "limit", 8), (105, "limit", 2)], UNHEARD),
        (ANSWER, [(102, "drain"), *heard(105, "alarm")], BROKEN),
        (ANSWER, [*heard(105, "alarm"), (106, "drain")], KEPT),
        (ANSWER, [(105, "alarm"), (105.5, "drain")], UNHEARD),
        # It may have answered before it signed the receipt, or have had the alarm for longer than it says.
        (ANSWER, [(105, "alarm"), (105.5, "drain"), (106, "got", "alarm")], LATE),
        (ANSWER, [(102, "alarm"), (105, "got", "alarm"), (105.5, "drain")], LATE),
        # An outage decides nothing: the pump's own word is whole across it.
        (STANDING, [*heard(10, "alarm"), (50, "outage"), (55, "drain")], BROKEN),
        (ANSWER.replace("1 s", "60 s"), [*heard(10, "alarm"), (50, "outage")], BROKEN),
        (ANSWER, [(100, "outage"), *heard(105, "alarm"), (106, "drain")], KEPT),
    ],
)
def test_a_duty_is_broken_by_the_holders_word_and_kept_by_everybodys(tmp_path, duty, story, expected):
    assert held_against_the_pump(tmp_path, duty, story) == expected


def test_a_delay_to_the_holders_own_message_does_not_stretch_a_window(tmp_path):
    """The pump waited 5.05 s from an alarm that came at once, and its flow was recorded within the latency."""
    assert held_against_the_pump(tmp_path, RECENT, heard(105, "alarm"), flow=110.1, signed=110.05) == KEPT


def test_an_early_checkpoint_cannot_hide_a_stop_that_was_on_its_way(tmp_path):
    site = Site(tmp_path).person(told="planner-a")
    site.send(102.5, "planner-a", "drive", to="amr-7", zone="A", speed=1)
    site.send(103, "amr-7", "motion", cites="drive", zone="A", speed=1)
    verdict = site.silence("amr-7").contact(seal=105).verdict()
    assert "grace period" in verdict["incomplete"]
    assert summary(verdict, "planner-a") == ("undetermined", "0 to 1")
    assert outcome(verdict, "planner-a") == ("undetermined", "incomplete evidence")
    assert summary(site.seal(114).verdict(), "planner-a")[0] == "culpable"


def test_an_omission_has_only_the_fields_that_every_order_of_arrival_gives(tmp_path):
    registry = PLANT.replace("drain by pump", "drain by pump { litres: number }")
    registry = registry.replace("exists f: flow", "exists f: flow and not exists d: drain where d.litres > 5")
    duty = ANSWER.replace("drain", "drain { litres: latest(l.litres for l: limit received else 9) }")
    site = Site(tmp_path, registry % duty, STAFF, grace=1)
    site.send(100, "marshal", "limit", "low", to="pump", litres=2)
    site.send(100.05, "marshal", "limit", "high", to="pump", litres=8)
    site.send(105, "marshal", "alarm", to="pump")
    site.receive(105, "pump", "alarm")
    site.send(110, "pump", "flow", litres=5)
    site.send(120, "gauge", "spill", cites="flow")
    assert summary(site.seal(130).verdict(), "pump")[0] == "undetermined"


def test_not_acknowledging_does_not_move_an_omission_out_of_harms_way(tmp_path):
    """Sent within 1 s of the alarm's arrival, the limit would have stopped the flow. Sent when that was due, not."""
    registry = PLANT.replace("alarm by marshal\n  delivered within 100 ms", "alarm by gauge\n  delivered within 5 s")
    registry += (
        'duty relay "Relay." { when marshal receives a: alarm must send limit { litres: 0 } to pump within 1 s }'
    )
    site = Site(tmp_path, registry % LATEST, STAFF, grace=1)
    site.send(100, "gauge", "alarm", to="marshal")
    site.send(104, "pump", "flow", litres=5)
    site.send(120, "gauge", "spill", cites="flow")
    assert summary(site.seal(130).verdict(), "marshal")[0] == "undetermined"


def test_nor_does_it_make_the_omitted_message_harmless(tmp_path):
    registry = PLANT.replace("alarm by marshal", "alarm by gauge") + "message level by gauge { litres: number }"
    limit = "limit { litres: latest(v.litres for v: level received else 9) }"
    registry += f' duty relay "Relay." {{ when marshal receives a: alarm must send {limit} to pump within 1 s }}'
    site = Site(tmp_path, registry % LATEST, STAFF, grace=1)
    site.send(90, "gauge", "level", to="marshal", litres=0)
    site.send(100, "gauge", "alarm", to="marshal")
    site.receive(100, "marshal", "alarm")
    site.send(110, "pump", "flow", litres=5)
    site.send(120, "gauge", "spill", cites="flow")
    assert summary(site.seal(130).verdict(), "marshal")[0] == "undetermined"
