"""`audita import` with no mapping names the format, and drafts one that imports the file."""

import json
from pathlib import Path

import pytest

from tests import fleet
from tests.engine.importers.mapped import test_tables as tables
from tests.engine.importers.mapped.bags import write_bag


def sample(name):
    if name == "bag":
        write_bag(Path(name), [(0, 1), (1, 0)])
    elif name == "alarms.txt":
        Path(name).write_bytes(f'A "title"\n{tables.GERMAN}'.replace("Halt", 'Halt "\\x').encode("cp1252"))
    else:
        Path(name).write_text("".join(fleet.capture(fleet.incident("master", period=2))))


@pytest.mark.parametrize(
    ("name", "format", "messages"), [("bag", "ROS bag", 2), ("alarms.txt", "CSV", 9), ("saved", "mosquitto_sub", 16)]
)
def test_a_draft_imports_its_file_once_what_it_asks_for_is_given(audita, name, format, messages):
    sample(name)
    drafted = audita("import", name)
    assert (drafted.status, format in drafted.err) == (0, True)
    lines = drafted.out.splitlines()
    Path("site.toml").write_text("\n".join(line[2:] if "NEEDED" in line else line for line in lines))
    Path("site.duty").write_text("\n".join(["registry site", *(line[1:] for line in lines if line.startswith("#   "))]))
    ran = audita("import", name, "--mapping", "site.toml", "--registry", "site.duty", "--out", "x", "--json")
    assert ran.status == 0, ran.err
    assert [json.loads(ran.out)[key] for key in ("messages", "lost", "unmapped")] == [messages, 0, 0]


def test_a_draft_takes_its_names_from_the_registry_and_makes_no_record(audita):
    sample("saved")
    ran = audita("import", "saved", "--registry", fleet.REGISTRY, "--out", "x")
    assert (ran.status, "--mapping" in ran.err, Path("x").exists()) == (2, True, False)
    assert 'kind = "presence"\nauthor = "scanner"' in ran.out
