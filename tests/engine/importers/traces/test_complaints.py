import base64

import pytest

from audita_check.errors import InputError
from tests.engine.importers.traces.builder import Trace, messages_of, refund, says, user

SPANS = refund().spans
SUPPORT, ASKS, WRAPPER, BILLING, _, LEDGER, BILLING_REPLY, FINAL = (span["span_id"] for span in SPANS)


def cited(complaint, spans=SPANS):
    return messages_of(spans, complaint)[-1].cites


@pytest.mark.parametrize(
    "complaint",
    [
        FINAL,
        FINAL[:5],
        f" 0x{FINAL.upper()} ",
        str(int(FINAL, 16)),
        base64.b64encode(bytes.fromhex(FINAL)).decode(),
        SUPPORT,
        "Support",
        "final",
        SPANS[0]["trace_id"],
    ],
)
def test_ways_to_name_the_final_answer(complaint):
    assert cited(complaint) == [FINAL]


def test_other_spans_stand_for_their_own_output():
    assert cited(WRAPPER) == cited(BILLING) == cited("billing") == [BILLING_REPLY]
    assert cited(LEDGER) == [LEDGER]
    assert cited(ASKS) == [f"{ASKS}.call"]


@pytest.mark.parametrize(("complaint", "message"), [(None, "needs --complaint"), ("nobody", "no span, trace or agent")])
def test_a_missing_or_wrong_complaint_lists_the_spans(complaint, message):
    with pytest.raises(InputError, match=message) as caught:
        cited(complaint)
    assert f'{FINAL} (reply of "support": "You will get $148.50' in caught.value.help
    assert BILLING_REPLY in caught.value.help


def test_only_the_trace_complained_of_is_read_and_final_does_not_choose_between_traces():
    other = Trace(id="f" * 32)
    reply = other.model(other.agent("greeter"), [user("Hello")], says("Good day"))["span_id"]
    spans = SPANS + other.spans
    assert {message.author for message in messages_of(spans, reply)} == {"user", "greeter", "complainant"}
    assert cited("ffff", spans) == [reply]
    with pytest.raises(InputError, match="more than one span") as caught:
        cited("final", spans)
    assert FINAL in caught.value.help
    assert reply in caught.value.help


def test_a_prefix_must_be_unique_and_a_span_must_have_an_output():
    spans = [*SPANS, SPANS[0] | {"span_id": FINAL[:4] + "0" * 12, "name": "idle", "attributes": {}}]
    with pytest.raises(InputError, match="more than one span"):
        cited(FINAL[:4], spans)
    with pytest.raises(InputError, match="shows no output"):
        cited(spans[-1]["span_id"], spans)
