"""A model may be spread over several files."""

from pathlib import Path

import pytest

from tests.engine.solver.inputs.mef import component, defined, event, gate, tag, tree

TOP = tree("Top", gate("dry", "or", event("pump"), event("Supply.out")))
SUPPLY = tree("Supply", gate("out", "and", event("pump"), "valve", role="private"))
DATA = tag("model-data", defined("pump"))
GRADES = {"pump": "1", "valve": "0"}


def include(href, xpointer="xpointer(/opsa-mef/*)", **attributes):
    return tag("xi:include", href=href, xpointer=xpointer, **attributes)


def save(name, *definitions):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(tag("opsa-mef", *definitions))
    return name


def test_files_are_given_in_any_order(solve):
    files = [save("top.xml", TOP), save("supply.xml", SUPPLY), save("data.xml", DATA)]
    for given in (files, files[::-1], [*files, "./top.xml"]):
        assert solve(None, *given, "--failed", "pump") == GRADES


@pytest.mark.parametrize(
    "line", [include("sub/a%20b.xml"), include("sub/a b.xml", None), tag("include", file="sub/a b.xml")]
)
def test_an_include_starts_from_the_folder_of_its_file(solve, line):
    save("sub/a b.xml", SUPPLY, include("data.xml"))
    save("sub/data.xml", DATA)
    assert solve(TOP + line, "--failed", "pump") == GRADES


def test_a_file_that_is_reached_twice_counts_once(solve):
    files = [
        save("data.xml", DATA),
        save("a.xml", TOP, include("data.xml")),
        save("b.xml", SUPPLY, include("data.xml")),
    ]
    for given in (files, files[::-1], files[1:]):
        assert solve(None, *given, "--failed", "pump") == GRADES


def test_an_included_definition_belongs_to_the_container_that_includes_it(solve):
    Path("pump.xml").write_text(defined("pump"))
    trains = [component(name, include("pump.xml", None), role="private") for name in "AB"]
    model = tree("T", gate("top", "or", "A.pump", "B.pump"), *trains)
    assert solve(model, "pump.xml", "--failed", "A.pump") == {"T.A.pump": "1", "T.B.pump": "0"}


@pytest.mark.parametrize(
    ("line", "error"),
    [
        (include("missing.xml"), 'no file "missing.xml"'),
        (include("."), "no file"),
        (include("a%00b"), "no file"),
        (include("loop.xml"), 'loop.xml:1: "model.xml" includes itself'),
        (include("file:///data.xml"), "is a URL"),
        (include("data.xml", "element(/1/1)"), "xpointer"),
        (include("data.xml", parse="text"), "as text"),
        (include("data.xml", **{"xml:base": "sub/"}), "xml:base"),
        (tree("T", include("fan.xml") * 40), "1000 includes"),
        (include("data.xml") + DATA, "the other is at data.xml:1"),
    ],
    ids=lambda value: value[:40],
)
def test_an_include_that_cannot_be_followed_is_refused(solve, line, error):
    save("data.xml", DATA)
    save("loop.xml", include("model.xml"))
    save("fan.xml", include("data.xml") * 40)
    assert error in solve(TOP + line)


def test_other_files_do_not_join_a_tree(solve):
    Path("model.json").write_text('{"variables": [], "outcome": true}')
    Path("page.xml").write_text("<html/>")
    assert "model.json: only a fault tree" in solve(TOP, "model.json")
    assert "page.xml:1: this is not an Open-PSA file" in solve(TOP, "page.xml")
    assert "missing.xml: cannot read" in solve(TOP, "missing.xml")


def test_an_entity_from_an_outside_dtd_does_not_vanish(solve):
    model = tag("opsa-mef", tree("T", gate("top", "or", "pump", event("pump") + "&more;")))
    Path("model.xml").write_text(f'<!DOCTYPE opsa-mef SYSTEM "mef.dtd">{model}')
    assert "entity" in solve(None, "model.xml", "--failed", "pump")
