import gc
import os
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from audita_cert.cli import main

# Property tests are seeded. AUDITA_CASES=10000 turns the quick slice into a full run.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("AUDITA_CASES", "60")),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Hundreds of tests start a program. Where this is set, each would compile all of the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# Left alone, the garbage collector takes a fifth of the time, mostly in looking again at modules and tests, which last.
gc.set_threshold(50_000)


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def state_folder(tmp_path_factory):
    """Clients keep their journals in the user's state folder. Those of the tests, and of their programs, go here."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(folder := tmp_path_factory.mktemp("state")))
        yield folder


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
