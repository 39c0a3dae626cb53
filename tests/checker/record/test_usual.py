"""The quick reading of a usual statement, against the rule that it stands in for."""

import random

import pytest

from audita_check.errors import Rejected
from audita_check.record.entries import read_any_statement
from audita_check.record.usual import read_usual
from tests.vectors.signing import canonical
from tests.vectors.yard import Yard, registry

LOG = (
    Yard(registry(), "ann gus sam")
    .alarm(1, "ann")
    .go(cites="alarm", to="gus sam", header={"pins": {"a": "", "b": "c"}})
)
MESSAGE, RECEIPT = (canonical(LOG[name].statement) for name in ("go", "ann has alarm"))
CITED = canonical(LOG["alarm"].id)
PIECES = [*'"\\{}[],:@ -.019Aae=+/\x7f\n\u00e9', "", "null", "true", '"a"', '"a":"",', "9" * 15, "x" * 126, "x" * 198]


def agrees(text):
    """Whether the quick reading takes the text. If so, the rule must give the same statement."""
    if (statement := read_usual(text)) is None:
        return False
    assert statement == read_any_statement(text)
    return True


@pytest.mark.parametrize("text", [MESSAGE, RECEIPT], ids=["message", "receipt"])
def test_it_takes_no_changed_statement_that_the_rule_refuses(text):
    assert agrees(text)
    chance, taken = random.Random(1), 0
    for place in range(len(text) + 1):
        for piece in PIECES:
            taken += agrees(text[:place] + piece + text[place + chance.randrange(2) :])
    assert taken > 1000


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"a":"","b":"c"', '"b":"c","a":""'),
        ('"a":"","b":"c"', '"a":"","a":"c"'),
        ('"latest":{', '"latest":{"z":[0,"0"],'),
        ('"latest":{', '"latest":{"@governance":[0,"0"],'),
        ('"latest":{', '"latest":{"@a":[0,"0"],'),
        ('["gus","sam"]', '["gus","gus"]'),
        (CITED, f"{CITED},{CITED}"),
        ('"waited":"0"', '"waited":"9000000000000000000"'),
        ('"seq":2', f'"seq":{2**53}'),
    ],
)
def test_it_leaves_a_faulty_statement_to_be_refused(old, new):
    text = MESSAGE.replace(old, new)
    assert read_usual(text) is None
    with pytest.raises(Rejected):
        read_any_statement(text)
