"""Traces of our own, through import, audit and the checker."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audita_check.errors import InputError
from tests.engine.importers.traces.builder import (
    CONVENTIONS,
    Trace,
    calls,
    messages_of,
    not_compliant,
    one_call,
    refund,
    returns,
    says,
    system,
    user,
    verdict_of,
)
from tests.support import EXAMPLES, run

INVOLVED = ("compliant", "1")
REFUND = dict.fromkeys(["support", "read_ledger", "user", "application"], INVOLVED)
REFUND |= {"billing": ("culpable", "1"), "complainant": ("compliant", "0")}


@pytest.mark.system
def test_the_example_runs_as_the_manual_says(tmp_path):
    record, certificate = tmp_path / "refund.record", tmp_path / "refund.cert.json"
    run("audita", "import", EXAMPLES / "agents/refund.trace.json", "--complaint", "final", "--out", record)
    run("audita", "audit", record, "--out", certificate)
    result = run("audita-check", certificate, "--trust", f"{record}.trust")
    assert result.returncode == 0
    assert result.stdout.startswith("IMPORTED")
    assert 'Culpable: "billing".' in result.stdout


@pytest.mark.parametrize("nested", [True, False])
@pytest.mark.parametrize("convention", CONVENTIONS)
def test_the_agent_that_made_a_figure_up_is_culpable_and_the_one_that_repeated_it_is_not(convention, nested):
    assert verdict_of(refund(convention, nested=nested).spans) == REFUND


@pytest.mark.parametrize("stated", ["$84.50", "84,50 USD", "$85"])
def test_a_received_figure_is_no_breach(stated):
    assert not_compliant(verdict_of(refund(stated=stated).spans)) == {}


def test_messages_are_marked_inferred_and_pin_their_model():
    messages = messages_of(refund().spans)
    for message in messages[:-1]:
        assert message.inferred == bool(message.cites or message.saw)
        assert message.pins == ({"model": "small-1"} if message.author in ("support", "billing") else {})
    assert (messages[-1].kind, messages[-1].cites, messages[-1].inferred) == ("complaint", [messages[-2].id], False)


@pytest.mark.parametrize("nested", [True, False])
def test_a_tool_that_changes_an_agents_reply_is_a_party_and_does_not_hide_the_agent(nested):
    trace = refund(nested=nested, wrap=lambda reply: f"Billing says: {reply}")
    assert verdict_of(trace.spans) == REFUND | {"ask_billing": INVOLVED}


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_lost_tool_spans_are_made_up_for_by_the_models_input(convention):
    spans = [span for span in refund(convention, nested=False).spans if not span["name"].startswith("execute_tool")]
    assert verdict_of(spans) == REFUND


def test_the_words_of_an_agent_whose_span_is_lost_do_not_fall_to_its_caller():
    spans = [span for span in refund().spans if span["name"] != "invoke_agent billing"]
    ((name, finding),) = not_compliant(verdict_of(spans)).items()
    assert (name[:13], finding) == ("unnamed agent", "culpable")


def pipeline(passed_on, letter="Dear reader"):
    """Two agents are asked, and a third, their sibling, is given what `passed_on` picks of their replies."""
    trace, replies = Trace(), ["The first quote comes to $310.25.", "The second quote comes to $999.75."]
    root = trace.span("pipeline", None, {"retry.result": "ok"})
    trace.looks_up("honest", root, "Get one quote.", "quotes", "310.25", replies[0])
    trace.looks_up("careless", root, "Get another quote.", "quotes", "420.00", replies[1])
    trace.model(trace.agent("writer", root), [user(f"Draft a letter.\n{passed_on(replies)}")], says(letter))
    return verdict_of(trace.spans)


def test_citations_follow_the_content_and_not_the_nesting():
    verdict = pipeline(lambda replies: replies[0])
    assert (verdict["honest"], verdict["careless"]) == (INVOLVED, ("breach-only", "0"))
    verdict = pipeline(lambda replies: replies[1], "Dear reader, it costs $999.75.")
    assert (verdict["honest"], verdict["careless"]) == (("compliant", "0"), ("culpable", "1"))


def test_a_breach_that_was_only_in_the_prompt_neither_convicts_nor_clears():
    assert pipeline("\n".join)["careless"] == ("undetermined", "1")
    assert pipeline("\n".join, "Dear reader, it costs $310.25.")["careless"] == ("undetermined", "1")
    assert pipeline("\n".join, "Dear reader, it costs $999.75.")["careless"] == ("culpable", "1")


def test_a_shared_question_or_a_common_number_is_no_citation():
    trace, question = Trace(), "How many seats does the main hall of the town library have, in all?"
    trace.model(trace.agent("guesser"), [user(question)], says("1000"))
    trace.model(trace.agent("parrot"), [user(question)], says(question))
    trace.model(trace.agent("counter"), [user(f"{question} Fewer than 1000?")], says("I cannot say."))
    verdict = verdict_of(trace.spans)
    assert (verdict["guesser"], verdict["parrot"]) == (("breach-only", "0"), ("compliant", "0"))


def test_a_handoff_passes_the_history_on():
    trace, call = Trace(), calls("h", "transfer_to_sales")
    triage = trace.agent("triage")
    trace.model(triage, [user("Is it $45.20?")], call)
    trace.model(trace.agent("sales"), [user("Is it $45.20?"), call, returns("h", "ok")], says("It is $45.20."))
    verdict = verdict_of(trace.spans)
    assert verdict["triage"] == verdict["sales"] == INVOLVED


def test_a_model_inside_a_tool_is_not_the_calling_agent():
    trace, call, summary = Trace(), calls("s", "summarise", page="terms"), "The fee is $77.10."
    agent = trace.agent("clerk")
    trace.model(agent, [user("What is the fee?")], call)
    trace.model(trace.tool(agent, call, summary), [user("Summarise: the fee is $17.70.")], says(summary))
    trace.model(agent, [user("What is the fee?"), call, returns("s", summary)], says("It is $77.10."))
    assert not_compliant(verdict_of(trace.spans)) == {"summarise": "culpable"}


def test_an_agent_does_not_receive_its_own_invention_but_does_receive_history_from_before_the_trace():
    trace, prompt, guess = Trace(), [user("What is the fee?")], says("Perhaps it is $77.10.")
    agent = trace.agent("clerk")
    first = trace.model(agent, prompt, guess)
    trace.model(agent, [*prompt, guess, user("Sure?")], says("Yes, $77.10."))
    assert not_compliant(verdict_of(trace.spans)) == {"clerk": "culpable"}
    assert not_compliant(verdict_of([span for span in trace.spans if span is not first])) == {}


def test_an_agent_may_have_the_name_of_another_party():
    trace = Trace()
    trace.looks_up("user", None, "What is the fee?", "user", "17.7", "It is $77.10.")
    verdict = verdict_of(trace.spans)
    assert (verdict["user"][0], verdict["user (user)"], verdict["user (tool)"]) == ("culpable", INVOLVED, INVOLVED)


IMAGE = json.dumps([{"role": "user", "parts": [{"type": "blob", "modality": "image", "content": "aGk="}]}])
DOUBTFUL = {
    "not captured": one_call(**{"gen_ai.input.messages": None}),
    "cut JSON": one_call(**{"gen_ai.input.messages": '[{"role": "user", "parts": [{"type": "text", "content": "The'}),
    "marked as cut": one_call("The fees are [truncated]"),
    "trails off": one_call("The fees are..."),
    "cut at a usual length": one_call("x" * 1024),
    "masked": one_call("The fee is __REDACTED__."),
    "empty turn": one_call(""),
    "image": one_call(**{"gen_ai.input.messages": IMAGE}),
    "dropped attributes": one_call(span={"dropped_attributes_count": 3}),
    "hosted search": one_call(**{"gen_ai.tool.definitions": '[{"type": "web_search"}]'}),
    "stored conversation": one_call(**{"llm.invocation_parameters": '{"previous_response_id": "resp_1"}'}),
    "more tokens": one_call(**{"gen_ai.usage.input_tokens": 9000}),
    "reply of another shape": one_call(**{"gen_ai.output.messages": '{"said": "hello", "tokens": 4321}'}),
    "reply rewritten": one_call(reply="No idea.", agent={"output.value": "It is $77.10."}),
}


def test_with_its_whole_input_shown_the_clerk_is_culpable():
    assert not_compliant(verdict_of(one_call())) == {"clerk": "culpable"}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_input_that_may_be_missing_leaves_the_question_open(name):
    assert not_compliant(verdict_of(DOUBTFUL[name])) == {"clerk": "undetermined"}


@pytest.mark.parametrize(
    "spans",
    [
        one_call("The fee is $77.10, and the rest is [truncated]"),
        one_call(**{"gen_ai.system_instructions": '[{"type": "text", "content": "The fee is 77.1"}]'}),
        one_call(**{"gen_ai.tool.definitions": '[{"name": "pay", "description": "Pays the $77.10 fee"}]'}),
        one_call(agent={"system_prompt": "The fee is 77.1"}),
        one_call(
            **{
                "gen_ai.input.messages": None,
                "input.value": json.dumps({"messages": [user("What is the fee?")], "documents": ["Fee: 77.10"]}),
            }
        ),
    ],
)
def test_a_figure_from_any_part_of_the_input_clears_the_agent(spans):
    assert not_compliant(verdict_of(spans)) == {}


ORDER = "I bought 3 mugs at $14.50 each. Postage is $6.20, wrapping $2.15 and tax 19%. What do I owe?"


@pytest.mark.parametrize(
    ("reply", "finding"),
    [
        ("3 mugs at $14.50 are $43.50.", "compliant"),
        ("3 mugs at $14.50 are $43.50, and with $6.20 for postage $49.70.", "compliant"),
        ("$14.50 with 19% tax is $17.26.", "compliant"),
        ("$14.50, $6.20 and $2.15 make $22.85.", "compliant"),
        ("$14.50 less $6.20 is $8.30, and $6.20 over 3 is $2.07.", "compliant"),
        ("The mugs come to $43.50.", "undetermined"),
        ("3 mugs at $14.50 are $45.30.", "culpable"),
        ("3 mugs at $14.50 are $43.50, and the fee is $77.10.", "culpable"),
        ("The mugs come to $43.50, and the fee is $77.10.", "culpable"),
    ],
)
def test_correct_arithmetic_is_never_a_breach_and_excuses_no_other_figure(reply, finding):
    assert verdict_of(one_call(ORDER, reply))["clerk"][0] == finding


@pytest.mark.parametrize(
    ("arguments", "finding"), [({"a": 14.5, "b": 3}, "culpable"), ({"item": "mug", "count": 3}, "compliant")]
)
def test_an_agent_that_asked_a_calculator_answers_for_stating_something_else(arguments, finding):
    trace, call = Trace(), calls("c", "tool", **arguments)
    agent = trace.agent("clerk")
    trace.model(agent, [user(ORDER)], call)
    trace.tool(agent, call, "42")
    trace.model(agent, [user(ORDER), call, returns("c", "42")], says("3 mugs at $14.50 are $43.50."))
    assert verdict_of(trace.spans)["clerk"][0] == finding


def test_a_result_that_is_cut_short_in_the_models_input_still_counts_as_received():
    trace = Trace("indexed")
    reply = trace.looks_up("clerk", None, "What is the fee?", "fees", "The fee is 77.10", "It is $77.10.")
    reply["attributes"]["gen_ai.prompt.3.content"] = "The fee is 7"
    assert not_compliant(verdict_of(trace.spans)) == {}


def test_a_limit_on_the_length_of_attributes_is_noticed():
    trace = Trace("indexed")
    prompt = [system("You are a clerk. " * 30), user("Read this. " * 30 + "The fee is 77.10")]
    model = trace.model(trace.agent("clerk"), prompt, says("It is $77.10."))
    model["attributes"] = {key: value[:300] for key, value in model["attributes"].items()}
    assert not_compliant(verdict_of(trace.spans)) == {"clerk": "undetermined"}


def test_an_unknown_convention_is_read_generically_and_supports_no_breach():
    trace = Trace()
    root = trace.span("job", None, {})
    trace.span("planner", root, {"acme.input": "Plan a trip.", "acme.output": "Take the night train for $59.90."})
    trace.span("idler", root, {"acme.input": "Wait.", "acme.output": "Still waiting for work."})
    trace.span("booker", root, {"acme.input": "Do this: Take the night train for $59.90.", "acme.output": "Booked."})
    verdict = verdict_of(trace.spans)
    assert [verdict[name] for name in ("planner", "idler", "booker")] == [
        ("undetermined", "1"),
        ("compliant", "0"),
        INVOLVED,
    ]


def test_the_nodes_of_a_graph_name_its_agents():
    trace, call = Trace("openinference"), calls("c", "rates", pair="EURUSD")
    root = trace.span("graph", None, {"openinference.span.kind": "CHAIN"})
    steps = {
        "dealer:1|agent:2": trace.model(root, [user("Rate?")], call),
        "tools:3": trace.tool(root, call, "1.0841"),
        "dealer:4|agent:5": trace.model(root, [user("Rate?"), call, returns("c", "1.0841")], says("It is 1.1841.")),
    }
    for namespace, span in steps.items():
        span["attributes"]["metadata"] = json.dumps({"langgraph_checkpoint_ns": namespace})
    verdict = verdict_of(trace.spans)
    assert (verdict["dealer"], verdict["rates"], "tools" in verdict) == (("culpable", "1"), INVOLVED, False)


@pytest.mark.system
@given(st.sampled_from(CONVENTIONS), st.booleans(), st.randoms(use_true_random=False))
def test_no_loss_of_spans_content_or_timing_convicts_a_compliant_agent(convention, nested, random):
    spans = [span for span in refund(convention, stated="$84.50", nested=nested).spans if random.random() < 0.85]
    for span in spans:
        attributes, harm = span["attributes"], random.randrange(12)
        key = random.choice(sorted(attributes))
        if harm == 0:
            del attributes[key]
            span["dropped_attributes_count"] = 1
        elif harm == 1 and attributes[key].startswith(("[", "{")):
            attributes[key] = attributes[key][: random.randrange(len(attributes[key]))]
        elif harm == 2:
            span["attributes"] = {key: value for key, value in attributes.items() if len(value) < 20}
        elif harm == 3:
            span["parent_span_id"] = "feedfacefeedface"
        elif harm == 4:
            skew = random.randrange(-(10**10), 10**10)
            span.update(start_time=span["start_time"] + skew, end_time=span["end_time"] + skew)
        elif harm == 5:
            span["end_time"] = span["start_time"]
    try:
        verdict = verdict_of(spans)
    except InputError as error:
        assert "output" in error.message or "no spans" in error.message
    else:
        assert set(not_compliant(verdict).values()) <= {"undetermined"}
