"""An action may have been lost while the recorder was down."""

import pytest

from audita_cert import NotProvable
from audita_check import Rejected


def test_no_range_with_an_outage_in_it_has_zero_escapes(office):
    office.seal()
    office.wait(3600)
    office.log.mark_outage()
    forged = office.forged()
    with pytest.raises(Rejected, match=r"G3.*not listening"):
        office.check(forged)
    with pytest.raises(NotProvable, match="not listening"):
        office.certify()
    [mark] = [n for n, item in enumerate(forged["evidence"]["entries"]) if '"outage"' in item]
    assert office.check(office.certify(first=mark))["escapes"] == 0
    assert office.check(office.certify(last=mark - 1))["escapes"] == 0
