"""A trust file, as people save it."""

import pytest

from audita_check import InputError, read_trust
from tests.support import ROOT


def test_one_with_bare_carriage_returns_is_refused_for_that():
    plain = (ROOT / "spec/vectors/trust/plain.trust").read_bytes()
    with pytest.raises(InputError) as refusal:
        read_trust(plain.replace(b"\n", b"\r"))
    assert "carriage return" in refusal.value.help
