"""The architecture page lists every folder of the source, and nothing that is not there."""

import re

import pytest

from tests.support import ROOT

PAGE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
PACKAGES = ["checker/audita_check", "audita_cert", "dsl/audita_dsl", "replay/audita_replay"]


def listed(package):
    """The paths in the first column of a package's table."""
    table = PAGE.split(f"### In `{package}/`")[1].split("\n#")[0]
    cells = re.findall(r"^\| (`[^|]+) \|", table, re.MULTILINE)
    return {path for cell in cells for path in re.findall(r"`([^`]+)`", cell)}


@pytest.mark.parametrize("package", PACKAGES)
def test_the_table_has_each_folder_and_each_path_in_it_exists(package):
    root = ROOT / package
    folders = {f"{path.parent.relative_to(root).as_posix()}/" for path in root.glob("*/**/__init__.py")}
    assert {path for path in listed(package) if path.endswith("/")} == folders
    assert [path for path in listed(package) if not (root / path).exists()] == []


def test_each_step_of_the_walk_through_names_a_file_of_the_checker():
    walk = PAGE.split("| Step |")[1].split("\n\n")[0]
    paths = re.findall(r"`([\w/]+\.py)`", walk)
    assert len(paths) > 10
    assert [path for path in paths if not (ROOT / "checker/audita_check" / path).exists()] == []
