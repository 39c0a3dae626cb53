"""A recorder checks less of what its own process signed. It still stores only what it would take from a stranger."""

import json
from contextlib import suppress
from decimal import Decimal
from enum import Enum
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audita_cert import Agent, PrivateKey, Refused
from audita_cert.common.values import encode_field, is_signed_number, salted
from audita_cert.record.signing.statements import commit, spelled
from audita_cert.record.signing.voice import Voice
from audita_cert.record.verify.run import verify_record
from audita_check.duties.timing import Interval
from audita_check.encoding import canonical, number
from audita_check.errors import InputError, Rejected
from audita_check.record.entries import commitment, read_entry
from audita_check.registry.expressions import Field

DRIVE = {"zone": "A", "speed": 1}
TEXT = st.text(st.characters(max_codepoint=127)) | st.text(st.sampled_from('a"\\\x7f\uffff\U0001f916'))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**53), 2**53) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(TEXT, JSON, max_size=3))
def test_the_quick_spelling_and_commitment_are_the_checkers(values):
    assert spelled(values) == canonical(values)
    assert commit(opening := salted(values)) == commitment(opening)


def test_every_ascii_character_has_the_checkers_spelling():
    text = "".join(map(chr, range(128)))
    assert spelled({text: text}) == canonical({text: text})


def reads(text):
    with suppress(Rejected):
        return number(text)


@pytest.mark.parametrize("sort", [Decimal, float])
def test_a_number_is_signed_in_its_shortest_form(sort):
    wholes, parts = ["0", "1", "10", "100", "9" * 40, "1" + "0" * 40], ["", ".0", ".50", ".05", ".000", "." + "1" * 41]
    for text in (sign + whole + part for sign in ("", "-") for whole in wholes for part in [*parts, "e2", "e-9"]):
        exact = Fraction(str(value := sort(text)))
        assert is_signed_number(text) == (reads(text) is not None)
        field = Field("x", "number", "")
        if abs(exact) < 10**40 and 10**40 % exact.denominator == 0:
            assert number(encode_field("k", field, value)) == exact
        else:
            with pytest.raises(InputError, match="at most 40 digits"):
                encode_field("k", field, value)


def test_a_changed_copy_of_an_own_statement_is_checked_in_full(world):
    [own], [other] = (world["planner-a"].sign_message("drive", DRIVE).submissions for _ in range(2))
    changes = {"signature": other.signature}, {"statement": other.statement}, {"opening": other.opening}
    with world.log.batch():
        for change in changes:
            with pytest.raises(Refused):
                world.log.append(own._replace(**change).insist())
        assert world.log.append(own) == world.log.append(own)


def test_own_statements_under_a_wrong_key_or_with_wrong_fields_are_refused(world):
    impostor = Agent(world.log, "planner-b", PrivateKey(), clock=world.clock, journal=world.path.with_name("j"))
    with pytest.raises(Refused, match="not signed by the key"):
        world.log.append(*impostor.sign_message("drive", DRIVE).submissions)
    with pytest.raises(Refused, match="ill-typed"):
        world["planner-a"].send("drive", opening=salted({"zone": "A", "speed": "fast"}))


def test_a_kind_may_be_a_member_of_an_enum(world):
    kind = Enum("Kind", {"DRIVE": "drive"}, type=str).DRIVE
    for _ in range(2):
        world["planner-a"].send(kind, DRIVE)
    entry = read_entry(world.log.entries(0)[-1].entry)
    assert (entry.chain, sorted(json.loads(entry.statement)["latest"])) == ("drive", ["@governance", "drive"])


def test_a_custodians_malformed_statement_is_refused(world):
    world.operator.enroll("tapped", "planner", None)
    voice, now = Voice(world.log, "tapped", world.operator_key, world.log.revision()), Interval(*[world.clock()] * 2)
    world.log.append(voice.accept(now.latest, {"tapped": ["planner"]}))
    good = {"to": [], "cites": [], "name": None, "pins": {}, "inferred": False}
    for bad in ({"name": "a\n"}, {"name": ""}, {"pins": {"a": 1}}, {"pins": {"a": "x" * 2**20}}, {"inferred": 1}):
        with pytest.raises(Refused):
            world.log.append(*voice.message("drive", salted({"zone": "A", "speed": "1"}), now, **good | bad)[1])


def test_what_a_batch_has_not_yet_stored_is_seen_and_outlasts_a_refusal(world):
    planner, before = world["planner-a"], len(world.log.entries(0))
    with world.log.batch():
        first = planner.send("drive", DRIVE, name="first", to="amr-7")
        with pytest.raises(Refused, match="not enrolled"):
            world.log.append(*planner.sign_message("drive", DRIVE, to="nobody").submissions * 2)
        assert len(world.log.entries(before)) == 1
        world["amr-7"].acknowledge(first)
        assert world.log.acknowledged("amr-7", first.id)
        world["planner-b"].send("drive", DRIVE)
        with pytest.raises(KeyError), world.log.inspect():
            raise KeyError
    assert len(world.log.entries(before)) == 3
    world.log.seal()
    assert verify_record(world.path).intact
