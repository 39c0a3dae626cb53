"""Messages that may have arrived at any of several times, or not yet have reached the log."""

import pytest

from audita_cert.record.protocol import Submission
from audita_check.entries import OUTAGE, SEALS

from .site import Site, summary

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


def breaches(folder, duty, story, flow=110, signed=None):
    """What is held against the pump, with a grace of 1 s."""
    site = Site(folder, PLANT % duty, STAFF, grace=1)
    for time, kind, *litres in story:
        if kind == "receipt":
            site.receive(time, "pump", "alarm")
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

    def outage():
        site.forger().append(Submission(OUTAGE, "-"), chain=SEALS)

    steps = {100: lambda: site.moving().person(), 104: lambda: site.contact(seal=None), back: outage}
    for time, step in sorted(steps.items()):
        site.at(time)
        step()
    verdict = site.seal(300).verdict()
    assert summary(verdict, "supervisor")[0] == finding
    assert verdict["suspect"] == []
