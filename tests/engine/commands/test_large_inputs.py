"""Files past a limit of size or nesting, a full temporary folder, and the progress of a long import."""

import gzip
import json
import os
import resource
import sys
import tracemalloc
from pathlib import Path

import pytest

from audita_cert.cli import main
from audita_cert.common import files, progress
from audita_cert.common.sizes import Size
from audita_cert.importers import events
from audita_cert.importers.traces.formats.documents import documents
from audita_check.errors import InputError
from audita_dsl import compile_source
from tests.support import EXAMPLES, run

EVENTS, DUTIES = str(EXAMPLES / "warehouse/omission.jsonl"), str(EXAMPLES / "warehouse/warehouse.duty")
EVENT = '{"principal": "a", "role": "robot"}\n'
TRAFFIC = '{"tst": "2026-03-02T10:00:00Z", "topic": "a", "payload": ""}\n'
IMPORT, RULE = ["--registry", DUTIES, "--out", "out"], 'registry r\nroles a\nduty d "" { a must not send m: m when '


@pytest.mark.parametrize(
    ("start", "words", "limit"),
    [
        (EVENT, ["import", "big", *IMPORT], "a log"),
        (EVENT, ["import", EVENTS, "big", *IMPORT], "a log"),
        ("time,speed\n1,2\n", ["import", "big"], "a log"),
        (TRAFFIC, ["import", "big"], "a log"),
        ("{", ["import", "big", "--complaint", "final", "--out", "out"], "a log"),
        ("", ["import", EVENTS, "--registry", "big", "--out", "out"], "a registry"),
        ("", ["import", EVENTS, "--mapping", "big", *IMPORT], "a registry"),
        ("", ["duty", "check", "big"], "a registry"),
        ("", ["duty", "fmt", "big"], "a registry"),
        ("{", ["solve", "big", "--out", "out"], "a model"),
        ("<opsa-mef>", ["solve", "big", "--out", "out"], "a model"),
    ],
)
def test_a_file_of_7_gb_is_refused_unread(tmp_path, monkeypatch, capsys, start, words, limit):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "big").write_text(start * 100)
    os.truncate("big", 7 * 10**9)
    assert main(words) == 2
    assert f"MiB, the limit for {limit}" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["big"]


def test_a_pipe_is_read_up_to_its_limit_and_no_further():
    source, sink = os.pipe()
    os.write(sink, bytes(10))
    os.close(sink)
    assert files.read_bytes(Path(f"/dev/fd/{source}"), Size(10, "a test", "")) == bytes(10)
    os.close(source)
    with pytest.raises(InputError, match="the limit for a test"):
        files.read_bytes(Path("/dev/zero"), Size(10, "a test", ""))


def test_a_packed_trace_is_unpacked_only_up_to_its_limit(monkeypatch):
    monkeypatch.setattr(sys.modules[documents.__module__], "MOST_UNPACKED", Size(2**10, "a packed trace", ""))
    with pytest.raises(InputError, match="unpacks to more than"):
        list(documents(gzip.compress(b" " * 2**11), "t"))


def test_an_event_past_its_limit_is_refused_with_little_memory_and_one_within_it_is_read(monkeypatch):
    monkeypatch.setattr(events, "MOST_CHARACTERS", 2**16)
    head = '{"principal": "a", "role": ['
    [principal] = events.read_events(head + '"r",' * 2**13 + '"r"]}', "e")
    assert len(principal.roles) == 2**13 + 1
    text = EVENT + head + "0," * 2**20 + "0]}"
    tracemalloc.start()
    with pytest.raises(InputError, match="longer than") as error:
        list(events.read_events(text, "e"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (error.value.where, peak < len(text)) == ("e:2", True)


@pytest.mark.parametrize("text", ["[" * 10**5, '{"a":' * 10**5], ids=["lists", "objects"])
def test_deep_events(text):
    with pytest.raises(InputError, match="nests too deeply"):
        list(events.read_events(text, "e"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [("(" * 10**6, "nested too deeply"), ("-" * 10**6, "nested too deeply"), ("$ " * 10**6, "is not read")],
    ids=["brackets", "operators", "no registry"],
)
def test_a_registry_far_past_its_limits_is_not_read_to_its_end(text, cause):
    last = compile_source(RULE + text).diagnostics[-1]
    assert (cause in last.message, last.span.start < 10**5) == (True, True)


def test_a_mapping_with_a_deep_key(tmp_path, capsys):
    (tmp_path / "m.toml").write_text("a." * 10**5 + "a = 1")
    assert main(["import", EVENTS, "--mapping", str(tmp_path / "m.toml"), *IMPORT]) == 2
    assert "more than 200 parts" in capsys.readouterr().err


def test_running_out_of_memory_is_an_error_and_no_bug(monkeypatch, capsys):
    monkeypatch.setattr("audita_cert.importers.file.read_bytes", lambda _: bytes(2**60))
    assert main(["import", EVENTS, *IMPORT]) == 2
    assert "not enough memory" in capsys.readouterr().err


def test_a_full_temporary_folder_is_an_error_that_says_so(tmp_path):
    """A limit on the size of files makes a write fail as a full disk does."""
    pairs = [(a, b) for a in range(7) for b in range(a)]
    variables = [{"name": f"x{n}", "owner": f"p{n}", "equation": True} for n in range(7)]
    harm = ["or", *(["and", f"x{a}", f"x{b}"] for a, b in pairs)]
    model = {"format": "audita-model/1", "variables": [*variables, {"name": "h", "equation": harm}], "outcome": "h"}
    (tmp_path / "m.json").write_text(json.dumps(model))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

    environment = os.environ | {"TMPDIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    done = run("audita", "solve", "m.json", "--out", "c", cwd=tmp_path, preexec_fn=limit, env=environment)
    assert (done.returncode, f"{tmp_path}: the temporary folder is full" in done.stderr) == (2, True), done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["m.json"]


@pytest.mark.parametrize("terminal", [True, False])
def test_an_import_shows_its_progress_on_a_terminal_only(tmp_path, monkeypatch, capsys, terminal):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(progress, "REDRAW_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    assert main(["import", EVENTS, *IMPORT]) == 0
    frames = capsys.readouterr().err.split("\r")
    assert {frame.partition(" [")[0] for frame in frames[1:-1]} == {"Reading lines", "Recording events"} or not terminal
    assert frames[-1] == ("\x1b[K" if terminal else "")
    assert (len(set(frames)) > 10) == terminal
