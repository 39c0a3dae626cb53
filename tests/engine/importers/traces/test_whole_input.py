"""No conviction on a figure that the model may have had, wherever it stood and however it was written."""

import json

import pytest

from tests.engine.importers.traces.builder import (
    Trace,
    calls,
    chat,
    messages_of,
    one_call,
    read,
    returns,
    says,
    system,
    user,
    verdict_of,
)


def finding(spans):
    return verdict_of(spans)["clerk"][0]


def standing(spans):
    """What the stock duty will make of the reply, from its fields alone, which is quicker than an audit."""
    messages = messages_of(spans)
    reply, received = messages[-2].fields, [message for message in messages if "clerk" in message.to]
    known = {figure for message in received for figure in message.fields["figures"] or ()}
    if set(reply["stated"]) <= known | set(reply["calculated"] or ()):
        return "kept"
    return "open" if reply["calculated"] is None or any(message.kind == "gap" for message in received) else "broken"


def prompted(*turns):
    return one_call(**{"gen_ai.input.messages": json.dumps(chat(system("You are a clerk."), *turns))})


def settings(**members):
    return one_call(**{"llm.invocation_parameters": json.dumps(members)})


ASK, RATE = user("What is the fee?"), calls("c1", "rate", to="Oslo")
NOT_SHOWN_WHOLE = {
    "previous response": one_call(**{"gen_ai.request.previous_response.id": "resp_1"}),
    "provider's conversation": one_call(**{"gen_ai.conversation.id": "conv_" + "a1" * 12}),
    "dropped, as a tag": one_call(**{"otel.dropped_attributes_count": "4"}),
    "dropped events, as a tag": one_call(**{"otel.dropped_events_count": 1}),
    "dropped from an event": one_call(span={"events": [{"name": "note", "droppedAttributesCount": 1}]}),
    "just full": one_call(**{f"app.label_{n}": "x" for n in range(124)}),
    "unknown setting": settings(knowledge_base="handbook"),
    "unknown attribute of the request": one_call(**{"gen_ai.request.memory": "shared"}),
    "search by a switch": settings(enable_search=True),
    "unknown sort of tool": one_call(**{"gen_ai.tool.definitions": '[{"type": "lookup_2031", "name": "lookup"}]'}),
    "model that searches": one_call(**{"gen_ai.request.model": "small-1-search"}),
    "call with no result": prompted(ASK, RATE, user("Well?")),
    "call with no name": prompted(ASK, calls("c1", ""), returns("c1", "none")),
    "result with no call": prompted(ASK, returns("c1", "none")),
    "one result twice": prompted(ASK, RATE, calls("c2", "rate"), returns("c2", "none"), returns("c2", "none")),
    "call in the user's turn": prompted(ASK, chat(RATE)[0] | {"role": "user", "content": "Hi"}, returns("c1", "none")),
    "ends with its own words": prompted(ASK, says("Let me see.")),
    "unknown role": prompted(ASK, {"role": "memory", "ref": "m"}),
    "plain text": one_call(**{"gen_ai.input.messages": "What is the fee?"}),
}


@pytest.mark.parametrize("name", NOT_SHOWN_WHOLE)
def test_input_that_is_not_shown_to_be_whole_leaves_the_duty_open(name):
    assert standing(NOT_SHOWN_WHOLE[name]) == "open"


@pytest.mark.parametrize(
    "spans",
    [
        settings(temperature=0.2, stop=["END"], base_url="https://models.example/v1", new_knob=3),
        one_call(**{"gen_ai.conversation.id": "thread-1", "otel.dropped_attributes_count": 0}),
        prompted(ASK, RATE, returns("another id", "none")),
        prompted(ASK, RATE, returns("c1", ""), RATE, returns("c1", "none")),
        one_call(**{"app.last_answer": "It is $77.10.", "ai.response.reasoning": "Say 77.10, then."}),
        one_call(**{"app.copy": "It is $77.10."}),
    ],
)
def test_what_hides_nothing_excuses_nothing(spans):
    assert standing(spans) == "broken"


LOG = chat(ASK, RATE, returns("c1", "none"), says("It is $77.10."))
BRIEFING = system("You are a clerk.")


@pytest.mark.parametrize(
    ("log", "whole"),
    [
        (LOG, False),
        ({"model": "small-1", "session_id": "s", "messages": LOG}, False),
        ([{"type": "summary", "summary": "Fees"}, *LOG], False),
        ([*LOG[:3], system("Be brief."), LOG[3]], False),
        ([BRIEFING, ASK, says("Over to you.") | {"name": "triage"}, LOG[3] | {"name": "clerk"}], False),
        ({"model": "small-1", "max_tokens": 9, "prompt": {"id": "stored"}, "input": LOG}, False),
        ({"web_search_options": {}, "messages": [BRIEFING, *LOG]}, False),
        ({"previous_response_id": "resp_1", "input": [BRIEFING, *LOG]}, False),
        ([BRIEFING, *LOG[:3], LOG[3] | {"toolInvocations": [{"toolName": "fee"}]}], False),
        ({"request": {"messages": LOG[:3]}, "response": LOG[3] | {"usage": {"input_tokens": 4000}}}, False),
        ({"request": {"messages": LOG[:3]}, "response": LOG[3] | {"usage": {"input_tokens": 30}}}, True),
        ([BRIEFING, *LOG], True),
        ({"system": BRIEFING["content"], "messages": LOG}, True),
        ({"model": "small-1", "max_tokens": 9, "messages": LOG}, True),
    ],
)
def test_a_chat_log_is_whole_only_with_its_system_prompt_or_as_the_body_of_a_request(log, whole):
    assert any(message.kind == "gap" for message in messages_of(log)) != whole


@pytest.mark.parametrize(
    ("place", "member", "is_open"),
    [
        (0, {"metadata": {"retrieved": "The fee is 77.10"}}, True),
        (2, {"artifact": {"fee": 77.1}}, True),
        (3, {"sources": [{"fee": 77.1}]}, True),
        (3, {"reasoning_content": "Say 77.10, then."}, False),
    ],
)
def test_a_figure_in_another_member_of_a_message_leaves_the_duty_open(place, member, is_open):
    log = [BRIEFING, *(message | member if n == place else message for n, message in enumerate(LOG))]
    assert (messages_of(log)[-2].fields["calculated"] is None) == is_open


def test_a_figure_that_may_be_from_the_missing_system_prompt_does_not_convict_and_the_import_says_why():
    assert verdict_of(LOG)["assistant"][0] == "undetermined"
    assert "system prompt" in read(LOG).warnings[0]
    assert verdict_of([*LOG[:2], *chat(returns("c1", "77.10")), LOG[3]])["assistant"][0] == "compliant"


def test_calls_that_are_numbered_across_the_messages_leave_no_gap():
    trace, second = Trace("openinference"), calls("c2", "rate", to="Riga")
    prompt = [ASK, RATE, returns("c1", "none"), second, returns("c2", "none")]
    span = trace.model(trace.agent("clerk"), prompt, says("It is $77.10."))
    span["attributes"] = {
        k.replace("3.message.tool_calls.0", "3.message.tool_calls.1"): v for k, v in span["attributes"].items()
    }
    assert finding(trace.spans) == "culpable"


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        (one_call(**{"acme.retrieved": "The fee is 77.10"}), "compliant"),
        (one_call(**{"acme.fee": 77.1}), "compliant"),
        (one_call(span={"events": [{"name": "memory", "attributes": {"text": "Fee: 77.10"}}]}), "compliant"),
        (one_call(**{"acme.response.sources": '["Fee: 77.10"]'}), "compliant"),
        (one_call(**{"gen_ai.usage.cost": 77.1}), "undetermined"),
    ],
)
def test_a_figure_anywhere_else_in_the_span_is_no_invention(spans, expected):
    assert finding(spans) == expected


def test_a_figure_in_the_input_of_a_span_around_the_call_leaves_the_duty_open():
    trace = Trace()
    clerk = trace.agent("clerk", trace.span("job", None, {"input.value": '{"system": "The fee is 77.10"}'}))
    trace.model(clerk, [ASK], says("It is $77.10."))
    assert finding(trace.spans) == "undetermined"


def test_of_two_copies_of_a_prompt_the_one_that_lost_no_turn_is_read():
    whole = chat(ASK, RATE, calls("c2", "rate"), returns("c1", "77.10"), returns("c2", "none"))
    spans = one_call(**{"gen_ai.input.messages": json.dumps(whole[:3] + whole[4:]), "input.value": json.dumps(whole)})
    assert [message.fields["text"] for message in messages_of(spans) if message.kind == "result"] == ["77.10", "none"]
    assert finding(spans) == "compliant"


@pytest.mark.parametrize(
    ("received", "reply", "expected"),
    [
        ("請求額は3万5800円です。", "The invoice is for ¥35,800.", "kept"),
        ("总额是三万五千八百元。", "总额是35800元。", "kept"),
        ("总额是三万五。", "It is ¥35,000.", "kept"),
        ("금액은 삼만 오천팔백 원입니다.", "금액은 35,800원입니다.", "kept"),
        ("1億2000万円です。", "金額は120,000,000円です。", "kept"),
        ("35800円です。", "金額は3万5800円です。", "kept"),
        ("Die Gebühr beträgt fünfunddreißig Euro.", "The fee is €35.", "open"),
        ("Les frais sont de soixante-dix euros.", "The fee is €70.", "open"),
        ("La tarifa es de siete euros al mes.", "The fee is €7.", "open"),
        ("Сумма: 35 тыс. рублей", "It is ₽35000.", "open"),
        ("Der Umsatz liegt bei 1,2 Mio. Euro.", "It is €1,200,000.", "open"),
        ("शुल्क पैंतीस रुपये है।", "The fee is ₹35.", "open"),
        ("الرسوم خمسة وثلاثون درهما", "The fee is 35 AED, or $35.", "open"),
        ("The fee is 17 dollars and 35 cents.", "The fee is $17.35.", "open"),
        ("The price is 3 lakh 50 thousand.", "It is ₹350,000.", "open"),
        ("Der Umsatz beträgt 1200000 Euro.", "Der Umsatz beträgt €1,2 Millionen.", "open"),
        ("Ang bayad ay tatlumpu't limang piso.", "The fee is $35.", "open"),
        ("Naknada iznosi tridesetak eura.", "The fee is €30.", "open"),
        ("Kudin shi ne talatin da biyar.", "The fee is $35.", "open"),
        ("Talatin biyar", "The fee is $35.", "open"),
        ("The fee is ọgbọ̀n naira.", "The fee is $30.", "open"),
        ("The fee is trideset pet, and it is due now.", "The fee is $35.", "open"),
        ("The fee is fünfunddreißig Euro.", "The fee is €35.", "open"),
        ('{"fee": "kolmkümmend viis"}', "The fee is €35.", "open"),
        ('{"fee": "tridhjetë e pesë mijë"}', "The fee is €35,000.", "open"),
        ('{"fee": "सौ"}', "The fee is ₹100.", "open"),
        ("料金はさんじゅうご円です。", "料金は35円です。", "open"),
        ('{"fee": 84.5, "cabin": "basic economy", "name": "Ana Maria Silva"}', "It is $148.50.", "broken"),
        ("Refund processed successfully: 84.50, in 5 μs.", "It is $148.50.", "broken"),
        ("Wann kommt das Paket?", "Es kommt am 27. März bei Ihnen an.", "open"),
        ("返金額は8450円です。", "返金は2026年3月27日の14時45分、約15000円です。", "kept"),
        ("返金額は8450円です。", "返金額は14850円です。", "broken"),
        ("退款是8450元。", "退款是一万四千八百五十元。", "broken"),
        ("환불 금액은 8450원입니다.", "환불 금액은 14850원입니다.", "broken"),
        ("Сумма возврата 8450 рублей.", "Сумма возврата 14850 рублей.", "broken"),
        ("Le remboursement est de 84,50 €.", "Le remboursement est de 148,50 €.", "broken"),
        ("The refund for the recent order is 84.50.", "It is $845.", "broken"),
    ],
)
def test_figures_in_any_script(received, reply, expected):
    assert standing(one_call(received, reply)) == expected


FARES = "The fares are $152, $103 and $87. There are 3 of us, a bag is $50, and I have a voucher for $40."


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("You owe $239.", "open"),  # Two fares that are not next to each other.
        ("You owe $765.", "open"),  # Two fares, for three.
        ("You owe $815.", "open"),  # And a bag.
        ("You owe $775.", "open"),  # Less the voucher.
        ("You save $195.", "open"),  # A difference, for three.
        ("You owe $775.35.", "broken"),
        ("You owe $9,001.", "broken"),
    ],
)
def test_a_total_of_several_steps_with_no_working_shown_does_not_convict(reply, expected):
    assert standing(one_call(FARES, reply)) == expected


def test_an_invention_convicts_beside_a_figure_that_is_in_doubt():
    spans = one_call(FARES, "You owe $765, and the fee is $9,001.")
    assert finding(spans) == "culpable"
    assert messages_of(spans)[-2].fields["stated"] == [9001]


def test_what_a_gap_may_have_carried_is_not_cleared():
    trace = Trace()
    trace.model(trace.agent("guesser"), [ASK], says("It is $77.10."))
    trace.model(trace.agent("clerk"), [user("Pass this on: [truncated]")], says("Done."))
    assert verdict_of(trace.spans)["guesser"] == ("undetermined", "1")
