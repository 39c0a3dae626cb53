"""What is public stays as it is, and the pages that list it are true."""

import inspect
import re
import subprocess
import sys
from importlib import import_module

import pytest

from tests.engine.commands import reference, surface
from tests.support import ROOT

UPDATE = "run `make surface`, and commit what it writes"
PUBLIC = surface.public_names()


@pytest.fixture(scope="module")
def current():
    return surface.current()


def test_no_program_that_worked_is_broken(current):
    assert surface.breaks(surface.read(surface.SNAPSHOT.read_text(encoding="utf-8")), current) == []


def test_nothing_becomes_public_unnoticed(current):
    assert surface.write(current) == surface.SNAPSHOT.read_text(encoding="utf-8"), UPDATE


def test_the_command_reference_is_up_to_date():
    assert reference.page() == reference.PAGE.read_text(encoding="utf-8"), UPDATE


OLD = "audita audit\n    1. RECORD, required\n    --harm NAME\n    --port N = 1\nm.f\n    1. a: int, required\n"


@pytest.mark.parametrize(
    ("old", "new", "is_break"),
    [
        ("    --harm NAME\n", "", True),
        ("--harm NAME", "--harm NAME, required", True),
        ("--port N = 1", "--port N = 2", True),
        ("m.f\n", "m.g\n", True),
        ("1. a: int", "2. a: int", True),
        ("m.f\n", "m.f\n    b: int, required\n", True),
        ("m.f\n", "m.f\n    b: int = 0\n", False),
        ("a: int, required", "a: int = 0", False),
        ("m.f\n", "audita new\n    1. FILE, required\nm.f\n", False),
    ],
)
def test_a_break_is_told_from_an_addition(old, new, is_break):
    assert bool(surface.breaks(surface.read(OLD), surface.read(OLD.replace(old, new)))) == is_break


@pytest.mark.parametrize("name", PUBLIC)
def test_a_module_exports_what_the_docs_list_and_no_more(name):
    module = import_module(name)
    assert set(module.__all__) == PUBLIC[name]
    things = [getattr(module, each) for each in module.__all__]
    assert [each for each in things if (inspect.isclass(each) or inspect.isfunction(each)) and not each.__doc__] == []
    assert (ROOT / inspect.getfile(import_module(name.partition(".")[0]))).with_name("py.typed").exists()


def test_the_public_names_need_no_extra():
    modules = [name for name in PUBLIC if ".adapters." not in name]
    script = "".join(f"from {name} import *\n" for name in modules) + "import sys; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    extras = {"aiohttp", "langgraph", "paho", "psycopg", "pygls", "ray", "torch", "transformers", "vllm"}
    assert extras & set(loaded) == set()


def test_the_docs_list_each_route(current):
    text = (ROOT / "docs/service.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"^\| `((?:GET|POST) /[^`?]*)", text, re.MULTILINE))
    assert listed == {*current["HTTP: the recorder"], *current["HTTP: the witness"]}
