"""R6 and R11, case by case as spec/record.md words them."""

from types import SimpleNamespace

import pytest

from audita_check.errors import Rejected
from audita_check.record.order import Cursor, Flaw, Step, check_order, citation_flaw, cursor_after, receipt_flaw, step

LAST = cursor_after({"seq": 4, "clock": "100"}, "last")


class Log:
    """Alice sent a halt, which Bob has acknowledged and Carol has not."""

    def message(self, id):
        return SimpleNamespace(author="alice", kind="halt") if id == "sent" else None

    def acknowledged(self, author, id):
        return (author, id) == ("bob", "sent")


def receipt(**changes):
    place = {"seq": 5, "prev": "last", "clock": "100"}
    return {"type": "receipt", "author": "carol", "kind": "halt", "message": "sent"} | place | changes


def rejects(statement, cursor=LAST):
    try:
        check_order(statement, cursor, Log())
    except Rejected as fault:
        return fault.rule
    return None


@pytest.mark.parametrize(
    ("cursor", "seq", "prev", "clock", "expected"),
    [
        (Cursor(), 0, None, 0, Step.FOLLOWS),
        (Cursor(), 0, "other", 0, Step.GAP),
        (Cursor(), 1, None, 0, Step.GAP),
        (LAST, 5, "last", 100, Step.FOLLOWS),
        (LAST, 5, "last", 101, Step.FOLLOWS),
        (LAST, 5, "other", 100, Step.GAP),
        (LAST, 6, "last", 100, Step.GAP),
        (LAST, 4, "last", 101, Step.GOES_BACK),
        (LAST, 5, "last", 99, Step.GOES_BACK),
        (LAST, 6, "other", 99, Step.GOES_BACK),
    ],
)
def test_a_statement_follows_leaves_a_gap_or_goes_back(cursor, seq, prev, clock, expected):
    statement = receipt(seq=seq, prev=prev, clock=str(clock))
    assert step(cursor, statement) is expected
    assert rejects(statement, cursor) == ("R6" if expected is Step.GOES_BACK else None)


@pytest.mark.parametrize(
    ("changes", "flaw", "rule"),
    [
        ({}, None, None),
        ({"message": "other"}, Flaw.NO_MESSAGE, None),
        ({"author": "alice"}, Flaw.OWN_MESSAGE, "R6"),
        ({"kind": "drive"}, Flaw.WRONG_KIND, "R6"),
    ],
)
def test_a_receipt_is_for_anothers_message_and_gives_its_kind(changes, flaw, rule):
    assert receipt_flaw(receipt(**changes), Log()) is flaw
    assert rejects(receipt(**changes)) == rule


@pytest.mark.parametrize(
    ("author", "cited", "flaw"),
    [
        ("alice", "sent", None),
        ("bob", "sent", None),
        ("carol", "sent", Flaw.NO_RECEIPT),
        ("bob", "other", Flaw.NO_MESSAGE),
    ],
)
def test_a_citation_needs_the_message_and_a_receipt_unless_it_is_ones_own(author, cited, flaw):
    assert citation_flaw(author, cited, Log()) is flaw
