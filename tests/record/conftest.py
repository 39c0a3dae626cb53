import shutil

import pytest

from tests.record.forger import World, accident


@pytest.fixture
def world(tmp_path):
    world = World(tmp_path / "log.record")
    yield world
    world.log.close()


@pytest.fixture
def sent(world):
    """The messages of an accident, sealed in `world`."""
    return accident(world)


@pytest.fixture
def copy(world):
    """Makes a copy of the record as it stands."""
    return lambda name="copy.record": shutil.copy(world.path, world.path.with_name(name))


@pytest.fixture
def audita(capsys):
    """Runs the `audita` command in this process, and returns its exit status, stdout and stderr."""
    from audita_cert.cli import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
