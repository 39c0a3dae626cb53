import pytest

from tests.engine.gate.office import SOURCE, Office


@pytest.fixture
def build(tmp_path):
    made = []

    def build(source=SOURCE, **terms):
        made.append(Office(tmp_path, source, **terms))
        return made[-1]

    yield build
    for office in made:
        office.log.close()


@pytest.fixture
def office(build):
    return build()
