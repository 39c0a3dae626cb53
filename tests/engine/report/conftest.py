from functools import cache

import pytest

from tests.engine.report.cases import build
from tests.engine.report.pages import Page


@pytest.fixture(scope="session")
def case(tmp_path_factory):
    return cache(lambda name: build(name, tmp_path_factory.mktemp(name)))


@pytest.fixture(scope="session")
def page(case):
    return cache(lambda name: Page(case(name).html))
