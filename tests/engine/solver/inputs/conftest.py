import json

import pytest

from audita_cert.cli import main


@pytest.fixture
def solve(tmp_path, capsys, monkeypatch):
    """Run `audita solve` on these definitions, or on files that are there. Returns the grades, or the error."""
    monkeypatch.chdir(tmp_path)

    def solve(definitions, *words):
        if definitions is not None:
            (tmp_path / "model.xml").write_text(f"<opsa-mef>{definitions}</opsa-mef>", encoding="utf-8")
            words = ("model.xml", *words)
        status = main(["solve", *words, "--out", "cert.json", "--json"])
        output = capsys.readouterr()
        assert status == 0 or (status, output.out, "help: " in output.err) == (2, "", True)
        return output.err if status else json.loads(output.out)["grades"]

    return solve
