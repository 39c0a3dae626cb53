import shutil

import pytest

from page import build
from tests.engine.report.conftest import browser, case  # noqa: F401
from tests.page.desk import Desk


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    if not shutil.which("npm"):
        pytest.skip("it needs `npm` on the PATH")
    (path := tmp_path_factory.mktemp("page") / "audita-check.html").write_bytes(build.page())
    return path


@pytest.fixture(scope="module")
def opened(browser, built):  # noqa: F811
    return Desk(browser, built)


@pytest.fixture
def desk(opened):
    """One tab serves a whole file of tests, since it takes seconds to start. It must never ask for anything."""
    yield opened.cleared()
    assert opened.events == []
