from tests.tools.conftest import audita  # noqa: F401
