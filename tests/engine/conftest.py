import shutil

import pytest

from tests.engine.record.forger import World, accident
from tests.engine.server import postgres
from tests.engine.server.rig import Rig

STORES = ["sqlite", pytest.param("postgresql", marks=pytest.mark.system)]


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    if postgres.programs() is None:
        pytest.skip("the PostgreSQL server is not installed: `apt-get install postgresql`")
    cluster = postgres.Cluster()
    with pytest.MonkeyPatch.context() as patch:  # Otherwise vaults would be left in the user's own folder.
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield cluster
    cluster.close()


def _location(request, folder):
    return request.getfixturevalue("cluster").database() if request.param == "postgresql" else folder / "live.record"


@pytest.fixture(params=STORES)
def location(request, tmp_path):
    """Somewhere for a new record, in each kind of storage."""
    return _location(request, tmp_path)


@pytest.fixture(scope="module", params=STORES)
def live(request, tmp_path_factory):
    """A running recorder that a module's tests share. It seals only when it is asked to."""
    folder = tmp_path_factory.mktemp("live")
    with Rig(folder, location=_location(request, folder)) as rig:
        yield rig.start("--seal-every", 3600)


@pytest.fixture
def join(live, request):
    """Enrols a principal that no other test uses."""
    return lambda role, **options: live.join(f"{role}-{len(live.keys)}", role, **options)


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
