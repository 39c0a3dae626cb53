import json
import subprocess
from pathlib import Path

import pytest

ORACLE = Path(__file__).resolve().parent.parent / ".lake" / "build" / "bin" / "oracle"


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
