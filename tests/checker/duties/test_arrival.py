"""Messages that may have arrived at any of several times, or not yet have reached the log."""

import pytest

from audita_cert import Record, audit
from audita_cert.record.signing.protocol import Submission
from audita_check.encoding import timestamp
from audita_check.record.entries import OUTAGE, OUTAGES
from tests.checker.site import Site, ns, rule_broken, summary
from tests.support import run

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


def outage(site):
    site.forger().append(Submission(OUTAGE, "-"), chain=OUTAGES)


def breaches(folder, duty, story, flow=110, signed=None):
    """What is held against the pump, with a grace of 1 s."""
    site = Site(folder, PLANT % duty, STAFF, grace=1)
    for time, kind, *litres in story:
        if kind == "receipt":
            site.receive(time, "pump", "alarm")
        elif kind == "outage":
            site.at(time)
            outage(site)
        elif kind == "revision":
            site.revise(time, PLANT.replace("ran over", f"ran over at {time}") % duty, ["marshal", "gauge"])
        elif kind == "acceptance":
            site.at(time)
            site["pump"].accept(site.revision)
        elif kind == "drain":
            site.send(time, "pump", kind)
        elif kind == "limit":
            site.send(time, "marshal", kind, f"limit {time}", to="pump", litres=litres[0])
        else:
            site.send(time, "marshal", kind, to="pump")
    site.send(flow, "pump", "flow", signed=signed, litres=5)
    site.send(120, "gauge", "spill", cites="flow")
    return site.seal(130).verdict()["principals"]["pump"]["breaches"]


@pytest.mark.parametrize(
    ("duty", "story", "certain"),
    [
        (RECENT, [(108, "alarm")], True),
        # It may have arrived at 104.5 on the pump's clock, more than 5 s before.
        (RECENT, [(106.5, "alarm")], False),
        (RECENT, [(106.5, "alarm"), (106.5, "receipt")], True),
        (STANDING, [(100, "all_clear"), (105, "alarm")], True),
        # Both early and both late leave the alarm standing. One of each does not.
        (STANDING, [(105, "all_clear"), (105.05, "alarm")], False),
        (LATEST, [(100, "limit", 8), (105, "limit", 2)], True),
        (LATEST, [(105, "limit", 8), (105.05, "limit", 2)], False),
        (ANSWER, [(102, "drain"), (105, "alarm")], True),
        # The alarm may have reached the pump before it reached the log.
        (ANSWER, [(104.5, "drain"), (105, "alarm")], False),
        (ANSWER, [(104.5, "drain"), (105, "alarm"), (105, "receipt")], True),
        # The pump's acceptance may have been on its way, or the alarm may have reached it before it accepted.
        (STANDING, [(90, "alarm"), (100, "revision"), (103.5, "all_clear"), (103.8, "acceptance")], False),
        (STANDING, [(100, "revision"), (103.5, "alarm"), (103.8, "acceptance")], False),
        (
            STANDING,
            [(90, "alarm"), (100, "revision"), (101, "all_clear"), (102, "revision"), (103, "acceptance")],
            False,
        ),
        (ANSWER, [(100, "revision"), (105, "acceptance"), (105.5, "alarm")], False),
        (ANSWER, [(100, "revision"), (105, "acceptance"), (106.5, "alarm")], True),
        # An outage before the window may have lost an all-clear, a limit or a response, or held up an alarm.
        (STANDING, [(10, "alarm"), (10, "receipt"), (50, "outage"), (55, "drain")], False),
        (STANDING, [(10, "outage"), (50, "alarm")], True),
        (LATEST, [(10, "limit", 2), (50, "outage"), (55, "drain")], False),
        (LATEST, [(10, "outage"), (50, "limit", 2)], True),
        (ANSWER.replace("1 s", "60 s"), [(10, "alarm"), (10, "receipt"), (50, "outage")], False),
        (RECENT.replace("5 s", "60 s"), [(59.5, "outage"), (60.4, "alarm")], False),
        (RECENT.replace("5 s", "60 s"), [(58.5, "outage"), (60.4, "alarm")], True),
    ],
)
def test_a_breach_is_certain_only_if_it_is_one_whenever_the_messages_arrived(tmp_path, duty, story, certain):
    assert breaches(tmp_path, duty, story) == ["heed"] * certain


def test_a_delay_to_the_holders_own_message_does_not_stretch_a_window(tmp_path):
    """The pump waited 5.05 s from an alarm that came at once. Read at the latest, both clocks say that it did not."""
    assert breaches(tmp_path, RECENT, [(105, "alarm")], flow=110.1, signed=110.05) == []


def test_an_early_checkpoint_cannot_hide_a_stop_that_was_on_its_way(tmp_path):
    site = Site(tmp_path).person(told="planner-a")
    site.send(102.5, "planner-a", "drive", to="amr-7", zone="A", speed=1)
    site.send(103, "amr-7", "motion", cites="drive", zone="A", speed=1)
    verdict = site.contact(seal=105).verdict()
    assert "grace period" in verdict["incomplete"]
    assert summary(verdict, "planner-a") == ("undetermined", "0 to 1")
    assert summary(site.seal(114).verdict(), "planner-a")[0] == "culpable"


@pytest.mark.parametrize(("back", "finding"), [(40, "culpable"), (103.5, "undetermined"), (200, "undetermined")])
def test_silence_during_an_outage_convicts_nobody(tmp_path, back, finding):
    site = Site(tmp_path)
    steps = {100: lambda: site.moving().person(), 104: lambda: site.contact(seal=None), back: lambda: outage(site)}
    for time, step in sorted(steps.items()):
        site.at(time)
        step()
    verdict = site.seal(300).verdict()
    assert summary(verdict, "supervisor")[0] == finding
    assert verdict["suspect"] == []
    assert any("outage" in line for line in verdict["assumed"])


def test_a_certificate_cannot_leave_out_an_old_outage(tmp_path):
    site = Site(tmp_path)
    site.at(5)
    outage(site)
    certificate = audit(site.seal(20).moving().contact().path)
    first, last = certificate["evidence"]["range"]
    with Record(site.path) as record:
        since = dict.fromkeys(site.log.revision().registry.kinds, -1)
        evidence = record.excerpt(first, last, since=since)
    assert rule_broken(certificate | {"evidence": evidence}, site.trust) == "R12"


def test_an_omission_has_only_the_fields_that_every_order_of_arrival_gives(tmp_path):
    registry = PLANT.replace("drain by pump", "drain by pump { litres: number }")
    registry = registry.replace("exists f: flow", "exists f: flow and not exists d: drain where d.litres > 5")
    duty = ANSWER.replace("drain", "drain { litres: latest(l.litres for l: limit received else 9) }")
    site = Site(tmp_path, registry % duty, STAFF, grace=1)
    site.send(100, "marshal", "limit", "low", to="pump", litres=2)
    site.send(100.05, "marshal", "limit", "high", to="pump", litres=8)
    site.send(105, "marshal", "alarm", to="pump")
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


def test_an_auditor_is_told_of_the_next_outage_after_the_range(tmp_path):
    site = Site(tmp_path).moving().person().contact()
    assert "outage" not in run("audita", "audit", site.path, "--out", tmp_path / "cert.json").stderr
    for time in (140, 900):
        site.at(time)
        outage(site)
    site.seal(1000)
    assert (
        f"marked at {timestamp(ns(140))}" in run("audita", "audit", site.path, "--out", tmp_path / "cert.json").stderr
    )
