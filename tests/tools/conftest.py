from typing import NamedTuple

import pytest

from audita_cert.cli import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def audita(capsys, tmp_path, monkeypatch):
    """The `audita` command in an empty folder, in this process so that the parser and Z3 load once."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return run
