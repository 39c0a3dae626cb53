"""Obligations that answer each other deny nobody a verdict, and clear nobody (S14)."""

import pytest

from audita_cert import audit
from audita_cert.common.files import certificate_text
from audita_cert.report.page import make_report
from audita_check.slice import echoes
from tests.checker.site import Site, summary

GOSSIP = """registry gossip
    roles peer, robot, sensor
    message alarm by sensor, peer
    message stop by peer
    message go by robot { speed: number }
    message crash by sensor
    duty spread { when peer receives a: alarm must send alarm to peer within 100 ms }
    duty halt { when peer receives a: alarm where a.author != "eye" must send stop to robot within 1 s }
    duty heed { robot must not send g: go when exists s: stop received }
    duty slow { robot must not send g: go when g.speed > 1 }
    harm hit { reported by c: crash window 1 min when WHEN }"""
STAFF = {"eye": "sensor", "amr": "robot"} | {f"peer-{n}": "peer" for n in range(6)}


def silent_peer(folder, speed=1, when="exists g: go", registry=GOSSIP):
    site = Site(folder, registry.replace("WHEN", when), STAFF)
    site.send(1, "eye", "alarm", to=["peer-0"])
    site.receive(1, "peer-0", "alarm")
    site.send(30, "amr", "go", speed=speed)
    site.send(31, "eye", "crash", cites="go")
    return site.seal(32).seal(60)


def test_the_party_that_started_no_relay_is_culpable(tmp_path):
    verdict = silent_peer(tmp_path).verdict()
    assert summary(verdict, "peer-0") == ("culpable", "1")
    assert {summary(verdict, name)[0] for name in STAFF if name != "peer-0"} == {"compliant"}


def test_a_culprit_whom_the_relay_does_not_concern_is_still_convicted(tmp_path):
    assert summary(silent_peer(tmp_path, speed=2).verdict(), "amr") == ("culpable", "1")


@pytest.mark.parametrize("limit", ["MAX_ECHOES", "MAX_RECIPIENTS"])
def test_what_only_a_response_that_is_left_out_would_do_neither_clears_nor_convicts(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(echoes, limit, 0)
    only_the_last = GOSSIP.replace('a.author != "eye"', 'a.author == "peer-5"')
    site = silent_peer(tmp_path, registry=only_the_last)
    certificate = audit(site.path)
    assert summary(site.check(certificate), "peer-0")[0] == "undetermined"
    assert "would have been owed" in make_report(certificate_text(certificate).encode(), site.trust).html


def test_a_sequel_counts_as_any_number_of_messages(tmp_path):
    site = silent_peer(tmp_path, speed=2, when="(exists g: go) and count(a: alarm) < 5000")
    verdict = site.verdict()
    assert verdict["unsplit"]
    assert summary(verdict, "peer-0")[0] == "undetermined"
