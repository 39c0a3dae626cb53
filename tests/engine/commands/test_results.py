"""How real commands end: what goes to which stream, with which status, and what becomes of the user's files."""

import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from audita_cert.cli import build_parser, main
from audita_cert.commands.record import log
from tests.support import EXAMPLES, run

TRUST = "--trust aisle.record.trust"
OBEDIENT = "--option stack=examples.injection.obedient:Obedient --delta 0.5"
VERDICT = "valid kind status principals causes"

# Scripts read these keys. Add to them, and never take one away.
RESULTS = [
    ("init robots", 0, "registry events"),
    ("duty check site.duty", 0, "ok bounds files unusable"),
    ("duty check broken.duty", 1, "ok bounds files unusable"),
    ("duty test site.duty", 0, "ok files unusable"),
    ("duty try site.duty aisle.record", 0, "messages duties"),
    ("duty try site.duty aisle.record --why creep_near_people", 0, "duty breach why"),
    ("duty show aisle.record", 0, "from words core"),
    ("duty diff aisle.record examples/cell/cell.duty", 1, "old new changes"),
    ("duty draft examples/injection/chat.json", 0, "registry"),
    ("duty fmt site.duty", 0, "formatted failed"),
    ("duty compile site.duty", 0, "format kinds duties harms"),
    ("import examples/agents/refund.trace.json --complaint final --out new", 0, "record trust principals messages"),
    ("audit aisle.record --out new", 0, VERDICT),
    ("exonerate aisle.record amr-7 --out new", 0, "valid kind"),
    ("exonerate aisle.record planner-a --out new", 1, "certified reason"),
    ("blame-shift aisle.record dispatch --out new", 0, "valid kind"),
    ("blame-shift aisle.record planner-a --out new", 1, "certified reason"),
    ("solve examples/models/rock-throwing.json --out new", 0, "grades bounds tight causes"),
    ("simulate omission --out new", 0, "family seed harm principals messages"),
    ("replay simulated.record", 0, "world cost causes"),
    (f"influence examples/injection/chat.json --complaint turn-6 {OBEDIENT}", 0, "message inputs rest untested"),
    ("batch aisle.record --jobs 1 --out new", 0, "incidents"),
    (f"report aisle.cert.json {TRUST} --out new", 0, "valid"),
    (f"report cut.cert.json {TRUST} --out new", 1, "valid"),
    (f"bundle aisle.cert.json {TRUST} --record aisle.record --out new", 0, "valid file case"),
    (f"bundle cut.cert.json {TRUST} --out new", 1, "valid"),
    ("demo --out new", 0, "folder"),
    ("log aisle.record", 0, "log size entries"),
    ("log aisle.record --kind none", 0, "log size entries"),
    (f"verify aisle.record {TRUST}", 0, "intact equivocations proofs"),
    ("checkpoint aisle.record", 0, "log size checkpoint"),
    ("shred aisle.record drive-b", 0, "shredded destroyed remains"),
    ("merge aisle.record copy.record", 0, "forked size entries fields proofs"),
    (f"fetch aisle.record --out new {TRUST}", 0, "first size"),
    ("archive aisle.record --out new", 0, "first size"),
    ("keygen new", 0, "public"),
    ("trust --origin log --recorder one.key.pub --operator two.key.pub --out new", 0, "log witnesses quorum"),
]
ELSEWHERE = {"revise", "enroll", "rotate", "revoke", "outage", "mirror", "conformance", "tap"}
ELSEWHERE |= {"hand-over", "answer", "reissue", "spans", "complain"}
"""These need a server, a gate, a journal or an old certificate, and are tested beside those."""


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    shutil.copy(EXAMPLES / "warehouse/warehouse.duty", folder / "site.duty")
    shutil.copy(EXAMPLES / "warehouse/redundancy.jsonl", folder / "events.jsonl")
    (folder / "broken.duty").write_text("duty {")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for line in (
            "import events.jsonl --registry site.duty --out aisle.record",
            "audit aisle.record --out aisle.cert.json",
            "simulate omission --out simulated.record",
            "keygen one.key",
            "keygen two.key",
        ):
            assert main(line.split()) == 0
    shutil.copy(folder / "aisle.record", folder / "copy.record")
    (folder / "cut.cert.json").write_bytes((folder / "aisle.cert.json").read_bytes()[:500])
    return folder


@pytest.fixture
def desk(originals, audita, tmp_path):
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True)
    (tmp_path / "examples").symlink_to(EXAMPLES)
    return lambda line: audita(*shlex.split(line))


def files():
    return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def test_every_command_with_a_result_is_covered():
    parser = build_parser()
    covered = {parser.parse_args(shlex.split(line)).parser.prog for line, *_ in RESULTS}
    with_json = {each.prog for each in parser.walk() if any(action.dest == "json" for action in each.arguments)}
    assert with_json - covered == {f"audita {name}" for name in ELSEWHERE}


@pytest.mark.parametrize(("line", "status", "keys"), RESULTS, ids=[line for line, *_ in RESULTS])
def test_json_is_one_object_and_nothing_else(desk, line, status, keys):
    ran = desk(f"{line} --json")
    assert ran.status == status, ran.err
    assert set(keys.split()) <= json.loads(ran.out).keys()
    assert status == 0 or build_parser().parse_args(shlex.split(line)).parser.no, "its help must say what 1 means"


WRITERS = [line for line, status, _ in RESULTS if "--out new" in line and not status] + [
    "audit aisle.record --out other --smtlib new",
    "audit aisle.record --out other --slice new",
    "solve examples/models/rock-throwing.json --out other --smtlib new",
    "checkpoint aisle.record --out new",
    "keygen new",
]


@pytest.mark.parametrize("line", WRITERS)
def test_no_output_takes_the_place_of_another_sort_of_file(desk, line):
    before = files()
    for victim in ("aisle.record", "aisle.record.trust", "site.duty", "one.key", "simulated.record"):
        ran = desk(line.replace("new", victim))
        assert (ran.status, ran.out, ran.err.startswith("error: ")) == (2, "", True), ran
        assert files() == before


@pytest.mark.parametrize(
    "line",
    [
        f"report aisle.cert.json {TRUST} --out aisle.cert.json",
        f"report aisle.cert.json {TRUST} --out link",
        "solve aisle.cert.json --out ./aisle.cert.json",
        "audit aisle.record --out new --smtlib ./new",
        "verify aisle.record --proof aisle.record",
    ],
)
def test_an_output_is_no_other_argument_under_any_name(desk, line):
    Path("link").symlink_to("aisle.cert.json")
    before, ran = files(), desk(line)
    assert (ran.status, "must be different files" in ran.err, files()) == (2, True, before)


def test_a_certificate_replaces_an_earlier_one_but_no_pipe_and_no_proof_of_a_fork(desk):
    assert desk("exonerate aisle.record amr-7 --out aisle.cert.json").status == 0
    assert json.loads(Path("aisle.cert.json").read_text())["kind"] == "exoneration"
    os.mkfifo("pipe")
    assert "not an ordinary one" in desk("audit aisle.record --out pipe").err
    Path("fork").write_text(Path("aisle.cert.json").read_text().replace("exoneration", "equivocation", 1))
    assert "proof of an equivocation" in desk("audit aisle.record --out fork").err


def test_a_file_of_the_wrong_sort_is_named(desk):
    assert "this is a record" in desk("solve aisle.record --out new").err
    assert "this is a certificate" in desk("duty show aisle.cert.json").err


def test_an_incomplete_verdict_comes_with_a_remedy(desk):
    with closing(sqlite3.connect("aisle.record")) as database, database:
        database.execute("DELETE FROM entries WHERE position = (SELECT max(position) - 5 FROM entries)")
    ran = desk("audit aisle.record --out new --json")
    assert (json.loads(ran.out)["status"], "`audita merge`" in ran.err) == ("incomplete", True)


def test_a_range_includes_both_its_ends(desk):
    def positions(options):
        return [entry["position"] for entry in json.loads(desk(f"log aisle.record --json {options}").out)["entries"]]

    assert (positions("--from 3 --to 5"), positions("--to 5 --last 2")) == ([3, 4, 5], [4, 5])
    assert positions("--from 5 --to 3") == positions("--from 9999") == []
    last = positions("")[-1]
    assert desk(f"archive aisle.record --out short --to {last - 1}").status == 2
    assert desk(f"archive aisle.record --out whole --to {last}").status == 0


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (KeyError("\x1b[2J"), 70, "this is a bug"),
        (MemoryError(), 2, "not enough memory"),
        (PermissionError(13, "Permission denied", "aisle.record"), 2, "Permission denied"),
        (KeyboardInterrupt(), 130, "interrupted"),
    ],
)
def test_a_failure_never_looks_like_an_answer(audita, monkeypatch, error, status, words):
    def fail(_):
        raise error

    monkeypatch.setattr(log, "run", fail)
    ran = audita("log", "aisle.record")
    assert (ran.status, ran.out, words in ran.err, "\x1b" in ran.err) == (status, "", True, False)


@pytest.mark.parametrize("line", ["log aisle.record", "verify aisle.record --json", "duty show site.duty"])
def test_a_result_that_is_lost_is_no_success(originals, line):
    def ending(stdout):
        command = [sys.executable, "-m", "audita_cert", *line.split()]
        ran = subprocess.run(command, cwd=originals, stdout=stdout, stderr=subprocess.PIPE, text=True, check=False)
        return ran.returncode, ran.stderr

    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        assert ending(pipe) == (141, "")
    if Path("/dev/full").exists():
        with Path("/dev/full").open("wb") as full:
            status, err = ending(full)
        assert (status, "No space left" in err, "Traceback" in err) == (2, True, False)


def test_an_error_that_cannot_be_told_is_still_no_answer(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        command = [sys.executable, "-m", "audita_cert", "verify", tmp_path / "absent"]
        assert subprocess.run(command, stderr=pipe, check=False).returncode == 2


def test_text_that_the_terminal_cannot_show_is_escaped(originals, tmp_path):
    (tmp_path / "site.duty").write_text((originals / "site.duty").read_text().replace("planner", "плановик"), "utf-8")
    ran = run("audita", "duty", "show", tmp_path / "site.duty", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (ran.returncode, "\\u043f" in ran.stdout) == (0, True)
