"""A name means the event that the format says, or is refused. It never makes a second event."""

import pytest

from tests.engine.solver.inputs.mef import basic, component, defined, event, gate, group, tag, tree

SHARED = {"pump": "1/2", "valve": "1/2"}
TRAINS = tree(
    "Plant",
    gate("dry", "and", event("A.out"), event("Plant.B.out")),
    component("A", gate("out", "or", "pump", "valve"), defined("pump"), defined("valve"), role="private"),
    component("B", gate("out", "or", "pump", "grid"), defined("pump"), role="private"),
)


def water(reference, definition="pump"):
    return tree("Water", gate("dry", "or", reference, "valve"), component("Well", defined(definition)))


@pytest.mark.parametrize("name", ["Water.Well.pump", "Well.pump", " pump ", "pump&#10;", "&#160;pump"])
@pytest.mark.parametrize("write", [basic, event])
def test_each_way_to_refer_to_an_event_means_that_event(solve, write, name):
    assert solve(water(write(name)), "--failed", "pump,valve") == SHARED


def test_padding_counts_in_no_attribute(solve):
    vote = tag("atleast", tag("event", name="pump", type=" basic-event "), basic("valve"), min=" 1 ")
    model = tree(" Water ", gate(" dry ", "and", vote, tag("constant", value=" true ")), defined(" pump", " private "))
    assert solve(model, "--failed", "Water.pump,valve", "--top", "dry") == SHARED


@pytest.mark.parametrize(
    "name",
    ["Pump", "water.well.pump", "Water.pump", "Other.pump", "Water. Well.pump", ".pump", "pu\u200bmp", "\uff50ump"],
)
def test_a_near_miss_is_refused(solve, name):
    assert 'refer to the basic event "pump"' in solve(water(name), "--failed", "pump,valve")


@pytest.mark.parametrize(
    ("one", "other"), [("pump", "PUMP"), ("pump", "X.pump"), ("X.pump", "pump"), ("caf\u00e9", "cafe\u0301")]
)
def test_two_undefined_events_that_look_alike_are_refused(solve, one, other):
    assert "give each of the two a definition" in solve(tree("T", gate("top", "or", one, other)), "--failed", one)


def test_defined_events_may_differ_in_case_alone(solve):
    model = tree("T", gate("top", "or", "pump", "Pump"), defined("pump"), defined("Pump"))
    assert solve(model, "--failed", "Pump") == {"pump": "0", "Pump": "1"}


def test_a_dot_in_a_name_need_not_be_a_path(solve):
    model = tree("T", gate("top", "and", "v1.2", "v3.2", "p.1"), defined("p.1"))
    assert solve(model, "--failed", "v1.2,v3.2,p.1") == {"v1.2": "1", "v3.2": "1", "p.1": "1"}


def test_private_events_of_one_name_are_told_apart(solve):
    grades = solve(TRAINS, "--failed", "A.pump, valve, Plant.B.pump")
    assert grades == {"Plant.A.pump": "1/2", "valve": "1/2", "Plant.B.pump": "1", "grid": "0"}
    assert solve(TRAINS, "--failed", "grid", "--top", " B.out ")["grid"] == "1"


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (["--failed", "pump"], '"Plant.A.pump", "Plant.B.pump"'),
        (["--failed", "GRID"], 'did you mean "grid"'),
        (["--failed", "plant.a.pump"], 'did you mean "Plant.A.pump"'),
        (["--failed", "Plant.B.valve"], "no basic event"),
        (["--top", "out"], "2 gates are named"),
        (["--top", "Dry"], 'did you mean "dry"'),
    ],
)
def test_a_users_name_must_fit_one_event(solve, words, error):
    assert error in solve(TRAINS, *words)


def test_a_house_event_is_set_by_its_path(solve):
    model = tree("T", gate("top", "and", "pump", event("on")), tag("define-house-event", name="on", role="private"))
    assert solve(model, "--failed", "pump", "--house", "T.on = true") == {"pump": "1"}


@pytest.mark.parametrize(("reference", "cause"), [(event("x"), "T.C.x"), (tag("gate", name="x"), "far")])
def test_a_private_event_hides_a_public_one_unless_the_type_says_otherwise(solve, reference, cause):
    inner = component("C", gate("top", "or", reference), defined("x"), role="private")
    grades = solve(tree("T", inner, gate("x", "or", "far")), "--failed", "T.C.x,far", "--top", "top")
    assert grades == {"T.C.x": "0", "far": "0"} | {cause: "1"}


def test_an_outer_private_event_is_seen_only_where_no_public_one_has_its_name(solve):
    model = tree("T", defined("x", "private"), component("C", gate("top", "or", "x")))
    assert solve(model, "--failed", "x") == {"x": "1"}
    assert solve(model + tag("model-data", defined("x")), "--failed", "x,T.x") == {"T.x": "0", "x": "1"}


@pytest.mark.parametrize(
    ("model", "error"),
    [
        (
            tree("T", gate("top", "or", "x"), component("C", defined("x"), role="private")),
            'private basic event "T.C.x"',
        ),
        (tree("T", gate("top", "or", "x", "T.y")), "leads to no basic event"),
        (tree("T", gate("top", "or", "x", event("y"))), "add the file"),
        (tree("T", gate("top", "or", "x", "G"), gate("g", "or", "x")), 'the gate "g"'),
        (tree("T", gate("top", "or", "x"), defined("x", "private"), defined("x")), "two events"),
        (tree("T", gate("top", "or", "x"), defined("x")) + tree("U", defined("x")), "two events"),
        (tree("T", gate("top", "or", "x")) + tree("T", defined("x", "private")), "two containers"),
        (tree("T", gate("top", "or", "x"), defined("x", "Private")), "private or public"),
        (tree("T", gate("top", "or", "x", "X"), defined("x"), group("g", "X", "y")), "a definition"),
    ],
)
def test_a_model_whose_names_are_in_doubt_is_refused(solve, model, error):
    assert error in solve(model, "--failed", "x")


@pytest.mark.parametrize("definitions", ["", defined("pump")])
def test_members_of_a_common_cause_group_are_basic_events(solve, definitions):
    model = tree("T", gate("dry", "or", event("pump"), event("valve")), definitions) + group("all", "pump", "valve")
    assert solve(model, "--failed", "pump,valve") == SHARED
    assert solve(model, "--failed", "all") == {"all": "1", "pump": "0", "valve": "0"}
    assert solve(model, "--failed", "all,pump") == {"all": "1/2", "pump": "1/2", "valve": "0"}


def test_members_take_the_container_and_role_of_their_group(solve):
    trains = [component(name, group("pumps", "one", "two"), role="private") for name in "AB"]
    model = tree("T", gate("top", "and", event("A.one"), event("B.one")), *trains)
    causes = {name for name, grade in solve(model, "--failed", "A.one,B.pumps").items() if grade == "1"}
    assert causes == {"T.A.one", "T.B.pumps (common cause)"}
    assert "2 common-cause groups" in solve(model, "--failed", "pumps")
