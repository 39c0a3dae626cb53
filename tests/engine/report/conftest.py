from functools import cache

import pytest

from tests.engine.report.browser import chromium, find_chromium
from tests.engine.report.cases import build
from tests.engine.report.pages import Page


@pytest.fixture(scope="session")
def case(tmp_path_factory):
    return cache(lambda name: build(name, tmp_path_factory.mktemp(name)))


@pytest.fixture(scope="session")
def page(case):
    return cache(lambda name: Page(case(name).html))


@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright")
    if not find_chromium():
        pytest.skip("it needs `chromium` on the PATH")
    with chromium() as started:
        yield started
