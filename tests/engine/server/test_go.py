"""Go's sumdb/note and sumdb/tlog, which share no code with Audita, check what a live recorder serves."""

import json
import os
import shutil
import subprocess
from itertools import combinations
from pathlib import Path

import pytest

from audita_check.encoding import b64
from tests.engine.server.rig import DRIVE, Rig

DEBIAN_GOPATH = Path("/usr/share/gocode")


@pytest.mark.system
def test_go_verifies_checkpoints_and_proofs(tmp_path):
    if not (shutil.which("go") and (DEBIAN_GOPATH / "src/golang.org/x/mod/sumdb").is_dir()):
        pytest.skip("Go's sumdb is not installed: `apt-get install golang-go golang-golang-x-mod-dev`")
    with Rig(tmp_path, witnesses=1) as rig:
        planner, notes = rig.start("--seal-every", 3600).join("plänner", "planner"), {}
        for count in (0, 0, 1, 0, 6, 0, 3, 10, 0):
            for _ in range(count):
                planner.send("drive", DRIVE)
            note = rig.reader.seal()
            notes[int(note.split("\n")[1])] = note
        assert {8, 16, 32} <= notes.keys()
        cases = [
            {"Note": note, "Entry": row.entry, "Position": position, "Proof": rig.reader.audit_path(position, size)}
            for size, note in notes.items()
            for position, row in enumerate(rig.reader.entries(0, size))
        ]
        for old, size in combinations(notes, 2):
            cases.append({"Note": notes[size], "Old": notes[old], "Proof": rig.reader.consistency(old, size)[1]})
    wrong = [case | {"Proof": [bytes(32), *case["Proof"][1:]]} for case in cases]
    wrong += [cases[0] | {"Entry": "another"}, cases[0] | {"Note": cases[0]["Note"].replace("live\n", "lime\n", 1)}]
    given = [
        case | {"Key": str(rig.trust.recorders[0]), "Proof": list(map(b64, case["Proof"]))} for case in cases + wrong
    ]
    offline = {"GO111MODULE": "off", "GOPATH": str(DEBIAN_GOPATH), "GOCACHE": str(tmp_path / "go"), "CGO_ENABLED": "0"}
    command = ["go", "run", Path(__file__).with_name("tlog_check.go")]
    result = subprocess.run(command, input=json.dumps(given), env=os.environ | offline, capture_output=True, text=True)
    assert result.stdout.split() == ["ok"] * len(cases) + ["bad"] * len(wrong), result.stderr
