"""No checker keeps the rules of format 1. Its certificates are refused with the remedy, and the remedy works."""

import json
from pathlib import Path

import pytest

from audita_check import InputError, check
from audita_check.files import load_trust
from tests.compat.changes import REISSUED, changed
from tests.compat.freeze import generations, thawed
from tests.compat.program import Failed, audita, audita_check
from tests.compat.reading import trust_of

STANDING = ("model", "equivocation")


@pytest.fixture(autouse=True)
def first_generation():
    with thawed(generations()[0]):
        yield


def read(path):
    return json.loads(Path(path).read_bytes())


@pytest.mark.parametrize("name", [*(name for name in REISSUED if name not in STANDING), "blame-shift"])
def test_whatever_reads_one_names_the_remedy(name):
    path = f"{name}.cert.json"
    given = f"{path} --trust {trust_of(path)}"
    for run, line in (
        (audita_check, given),
        (audita_check, f"model.cert.json {given}"),
        (audita_check, f"{given} --trust imported.record.trust"),
        (audita_check, path),
        (audita, f"report {given} --out report.html"),
        (audita, f"replay {given}"),
    ):
        with pytest.raises(Failed, match=r"(?s)exit status 2.*`audita reissue"):
            run(line)
    with pytest.raises(InputError) as refusal:
        check(Path(path).read_bytes(), load_trust(Path(trust_of(path))))
    assert "`audita reissue" in refusal.value.help


@pytest.mark.parametrize("name", STANDING)
def test_one_whose_rules_stand_is_checked_as_it_is(name):
    assert audita_check(f"{name}.cert.json --trust site.trust")["valid"]
    assert audita(f"report {name}.cert.json --trust site.trust --out report.html")["valid"]


@pytest.mark.parametrize("name", REISSUED)
def test_a_reissued_claim_differs_only_as_stated(name):
    path, change = f"{name}.cert.json", REISSUED[name]
    result = audita(f"reissue {path} --trust {trust_of(path)} --out new.json")
    assert audita_check(f"new.json --trust {trust_of(path)}")["kind"] == read(path)["kind"]
    assert read("new.json")["format"] == "audita-certificate/2"
    assert read("new.json").get("claim") == changed(read(path).get("claim"), change)
    stated = dict(change.now) if change else {}
    parts = {None: stated} | stated.pop("principals", {})
    listed = {(each["principal"], each["key"]): each["now"] for each in result["changes"]}
    assert listed == {(principal, key): now for principal, part in parts.items() for key, now in part.items()}


def test_a_blame_shift_that_rested_on_silence_is_not_reissued():
    result = audita("reissue blame-shift.cert.json --trust site.trust --out new.json", [1])
    assert ("the verdict is open" in result["reason"], Path("new.json").exists()) == (True, False)
