import json
import subprocess
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).resolve().parent.parent / ".lake" / "build" / "bin"
ORACLE, PROGRAM = PROGRAMS / "oracle", PROGRAMS / "verified-check"


@pytest.fixture
def second_checker(tmp_path):
    """What `verified-check --json` says of each certificate, as bytes or as a JSON value, under one trust file."""
    if not PROGRAM.exists():
        pytest.fail("the Lean programs are not built: run `make proofs`")

    def answers(certificates, trust=None, *flags):
        names = [str(number) for number in range(len(certificates))]
        for name, each in zip(names, certificates, strict=True):
            (tmp_path / name).write_bytes(each if type(each) is bytes else json.dumps(each).encode())
        (tmp_path / "trust").write_bytes(trust or b"")
        command = [PROGRAM, "--json", *flags, *names, *(["--trust", "trust"] if trust is not None else [])]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=False)
        if "this trust file cannot be used" in result.stderr:
            found = [{"valid": None}] * len(names)
        else:
            found = [json.loads(line) for line in result.stdout.split("\n")[:-1]]
        assert len(found) == len(names), result.stderr
        assert result.returncode == max({True: 0, False: 1, None: 2}[each["valid"]] for each in found)
        return found

    return answers


@pytest.fixture(scope="session")
def lean():
    """Puts a question to the compiled Lean definitions (Audita/Oracle/Main.lean)."""
    if not ORACLE.exists():
        pytest.fail("the Lean programs are not built: run `make proofs`")
    with subprocess.Popen([ORACLE], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as oracle:

        def ask(question, **parts):
            print(json.dumps({"ask": question, **parts}), file=oracle.stdin, flush=True)
            return json.loads(oracle.stdout.readline())

        yield ask
