"""Runs that other projects exported. Each expected verdict is model-labelled, from a reading of the run."""

import json

import pytest

from audita_check.errors import InputError
from tests.engine.importers.traces.builder import messages_of, not_compliant, principals_of, verdict_of
from tests.support import ROOT, third_party

RUNS = third_party("agent-runs")
AIRLINE = RUNS / "tau-bench/gpt-4o-airline-even-tasks.json"
pytestmark = pytest.mark.system


@pytest.mark.parametrize(
    ("name", "agents", "undetermined"),
    [
        # The spans of the later calls do not show what the model was sent.
        ("langfuse/claude-agent-2025-12-22.trace.json", {"agent"}, {"agent"}),
        ("langfuse/google-adk-2025-08-28.trace.json", {"hello_agent"}, set()),
        ("langfuse/langgraph-python-2025-08-22.trace.json", {"agent"}, set()),
        ("langfuse/microsoft-agent-2025-12-17.trace.json", {"171105b7-59dd-49c0-9677-0b95395aa46a"}, set()),
        ("langfuse/openai-agents-2025-09-30.trace.json", {"Hello world"}, set()),
        # The specialists' spans show no reply.
        (
            "spans/claude_live_spans.json",
            {"ClaudeAgentSDK.query", "research-specialist", "math-specialist"},
            {"research-specialist", "math-specialist"},
        ),
        ("spans/langchain_anyagent.intids.json", {"any_agent"}, set()),
        ("spans/langgraph_monocle.sdk.json", {"supervisor", "flight_assistant", "hotel_assistant"}, set()),
        (
            "spans/ms_agent_framework_monocle.sdk.json",
            {"MS_Travel_Supervisor", "MS_Flight_Booking_Agent", "MS_Hotel_Booking_Agent"},
            set(),
        ),
        ("spans/smolagents_openinference.flat.json", {"CodeAgent"}, set()),
    ],
)
def test_each_export_is_audited_with_its_agents_under_their_own_names(name, agents, undetermined):
    parties = principals_of(RUNS / name)
    assert {name for name, party in parties.items() if party["roles"] == ["agent"]} == agents
    findings = {name: party["finding"] for name, party in parties.items() if party["finding"] != "compliant"}
    assert findings == dict.fromkeys(undetermined, "undetermined")


def test_an_export_with_no_content_says_so():
    with pytest.raises(InputError, match="content capture seems to be off"):
        messages_of(RUNS / "spans/raw_otel_langchain_spans.json")


def test_the_airline_policy_names_the_call_that_charged_a_gold_member_for_a_free_bag():
    run, duties = json.loads(AIRLINE.read_text("utf-8"))[0], (ROOT / "bench/airline.duty").read_text("utf-8")
    agent = principals_of(run, "turn-28", duties)["assistant"]
    assert (agent["finding"], agent["breaches"]) == ("culpable", ["allowance_on_booking"])
    assert "turn-28.call.book_reservation" in [occasion["message"]["name"] for occasion in agent["occasions"]]
    assert not_compliant(verdict_of(run)) == {}
