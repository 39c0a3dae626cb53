"""`duty check` on links. Audits confirm what it warns of."""

import pytest

from audita_cert.authoring.scenarios import run_scenario
from audita_dsl import compile_source
from audita_dsl.analysis import Bounds, Finding, analyse

SITE = """registry site
roles boss, robot, sensor
message order by boss {{ limit: m/s }}
message motion by robot {{ speed: m/s }} {motion}
message hit by sensor {{ robot: text }} {hit}
harm crash {{ reported by c: hit window 1 min when exists m: motion }}
{rules}
"""
ORDER, MOTION = "follows latest o: order", "follows latest m: motion where m.author == robot"
SLOW = "duty slow { boss must not send o: order when o.limit > 1 m/s }"
ORDERED = "duty ordered { robot must not send m: motion when not exists o: order cited where m.speed <= o.limit }"
ACCIDENT = """scenario accident {{
  principal b: boss
  principal r: robot
  principal s: sensor
  at 0 s: b delivers order {{ limit: 2 m/s }} to r
  at 1 s: r sends motion {{ speed: 3 m/s }}
  at 2 s: s sends hit {{ robot: "r" }}
  expect {}
}}"""


def compiled(motion="", hit="", rules=""):
    return compile_source(SITE.format(motion=motion, hit=hit, rules=rules)).require()


def codes(*parts):
    return [each.code for each in analyse(compiled(*parts), Bounds()) if isinstance(each, Finding)]


def audit_bears_out(motion, hit, rules, expected):
    compilation = compiled(motion, hit, rules + ACCIDENT.format(expected))
    return not run_scenario(compilation, compilation.scenarios[0]).failures


@pytest.mark.parametrize(
    "where", ["where o.limit > speed and o.limit < speed", "within 1 s where o.time > motion.time"]
)
def test_a_link_that_nothing_can_meet(where):
    assert codes(f"{ORDER} {where}") == ["never-follows"]


@pytest.mark.parametrize(("link", "found", "finding"), [("", ["unlinked"], "breach-only"), (ORDER, [], "culpable")])
def test_a_breach_to_which_no_link_leads_is_cleared(link, found, finding):
    assert codes(link, MOTION, SLOW) == found
    assert audit_bears_out(link, MOTION, SLOW, f"b is {finding}")


def test_a_harm_that_needs_a_kind_to_which_no_link_leads():
    assert codes("", ORDER) == ["unlinked"]


def test_a_registry_with_no_links_is_for_logs_that_cite():
    assert codes("", "", SLOW) == []


@pytest.mark.parametrize(("link", "found", "finding"), [(ORDER, ["shielded"], "undetermined"), ("", [], "culpable")])
def test_a_link_shields_a_party_that_must_cite(link, found, finding):
    assert codes(link, MOTION, ORDERED) == found
    assert audit_bears_out(link, MOTION, ORDERED, f"r is {finding}")
