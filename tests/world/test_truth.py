"""The judge is independent of the product, and says what anyone would of a few plain incidents."""

import ast
from dataclasses import replace
from pathlib import Path

from tests.world.aisle import DRIVE, MOTION, TOLD_PLANNER, TOLD_SUPERVISOR, plot
from tests.world.incident import Incident
from tests.world.laws import MARGIN
from tests.world.plot import Fault, Lapse
from tests.world.truth.conduct import breaches, breaches_by_more_than, kept_its_duties


def test_the_truth_imports_nothing_from_the_product():
    for path in Path(__file__).with_name("truth").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]
                for module in modules:
                    assert not module.startswith("audita"), path
                    assert not module.startswith("tests") or module.startswith("tests.world.truth"), path


def causes(incident):
    found = [each for history in incident.histories.values() for each in breaches(history, incident.world.end)]
    return {(each.holder, each.name): incident.harm.caused_by(each) for each in found}


def test_a_forbidden_command_is_a_cause_and_so_is_its_twin():
    twin = replace(DRIVE, who="planner-b", at=DRIVE.at + 100)
    told = replace(TOLD_PLANNER, to=("planner", "planner-b"))
    with Incident(plot(told, DRIVE, twin, MOTION)) as incident:
        assert causes(incident) == {("planner", "creep"): True, ("planner-b", "creep"): True}


def test_a_command_that_nothing_followed_is_no_cause():
    elsewhere = replace(DRIVE, who="planner-b", to=())
    told = replace(TOLD_PLANNER, to=("planner-b",))
    with Incident(plot(told, DRIVE, elsewhere, MOTION)) as incident:
        assert causes(incident) == {("planner-b", "creep"): False}


def test_a_missing_halt_is_a_cause_only_if_the_robot_could_have_stopped():
    for before, cause in ((2000, True), (600, False)):
        incident_plot = plot(DRIVE, MOTION, TOLD_SUPERVISOR, Lapse("supervisor"), report=TOLD_SUPERVISOR.at + before)
        with Incident(incident_plot) as incident:
            assert causes(incident) == {("supervisor", "halt"): cause}


def test_a_timely_halt_leaves_no_harm_and_no_breach():
    with Incident(plot(DRIVE, MOTION, TOLD_SUPERVISOR)) as incident:
        assert not incident.harm.happens()
        assert all(kept_its_duties(each, incident.world.end) for each in incident.histories.values())


def test_a_breach_is_flagrant_only_past_the_margin():
    for delay, flagrant in ((100, False), (900, True)):
        with Incident(plot(TOLD_SUPERVISOR, Lapse("supervisor", delay))) as incident:
            history, end = incident.histories["supervisor"], incident.world.end
            assert not kept_its_duties(history, end)
            assert bool(breaches_by_more_than(MARGIN, history, end)) == flagrant


def test_a_party_that_never_got_a_message_owes_nothing_for_it():
    with Incident(plot(TOLD_SUPERVISOR, Lapse("supervisor"), Fault("lost mail", "supervisor"))) as incident:
        assert kept_its_duties(incident.histories["supervisor"], incident.world.end)
