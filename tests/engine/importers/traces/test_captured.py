"""Traces that other projects captured. Each expected verdict is model-labelled, from a reading of the trace."""

import pytest

from tests.engine.importers.traces.builder import messages_of, not_compliant, principals_of, verdict_of
from tests.support import third_party

TRACES = third_party("traces")
GENAI = TRACES / "openai_agents_genai.flat.json"
CREW = TRACES / "crewai_openinference.otlp.jsonl"


@pytest.mark.parametrize("complaint", ["6ccbe4bda1df4166", "d72488b1a2d28f70"])
def test_only_the_maths_specialist_is_in_breach(complaint):
    parties = principals_of(GENAI, complaint)
    for name in ("coordinator", "research_specialist", "math_specialist"):
        assert parties[name]["involvement"] == ["1", "1"]
    breaches = {name: party["breaches"] for name, party in parties.items() if party["finding"] != "compliant"}
    assert breaches == {"math_specialist": ["figures_received"]}
    assert parties["math_specialist"]["finding"] == "culpable"


def test_its_tool_returned_0_and_it_stated_980():
    messages = messages_of(GENAI)
    received = {figure for m in messages if "math_specialist" in m.to for figure in m.fields["figures"]}
    (reply,) = (m for m in messages if (m.author, m.kind) == ("math_specialist", "reply"))
    assert 0 in received
    assert 980 in set(reply.fields["stated"]) - received
    assert reply.pins == {"model": "gpt-4o-mini-2024-07-18"}


def test_a_complaint_about_the_price_does_not_involve_the_maths_specialist():
    verdict = verdict_of(GENAI, "research_specialist")
    assert (verdict["research_specialist"], verdict["math_specialist"]) == (("compliant", "1"), ("breach-only", "0"))


@pytest.mark.parametrize(
    ("name", "complaint", "involved", "findings"),
    [
        # 714 and 238 came from the tools.
        (
            "openai_agents_openinference.flat.json",
            "25060f453384d2ff",
            {"coordinator", "math_specialist", "multiply_numbers", "divide_numbers"},
            {},
        ),
        # Three nested spans record each call to the model, and a gateway's span calls the agent `helm-agent`.
        ("kagent_adk.tempo.json", "79f1c6b28f13ea1c", {"helm_agent", "helm_list_releases"}, {}),
        ("kagent_adk.tempo.json", "c8186a2f55581ff1", {"helm_agent", "helm_list_releases"}, {}),
        # The artist's paths reach the critic only as text in its prompt.
        (CREW.name, "783dc5671a71eb99", {"AI Artist", "Art Critic", "generate_image"}, {}),
        # No tool returned 1440 or 72 DPI, but no span shows what the model was sent.
        (
            CREW.name,
            "668521d75a5d9a85",
            {"File Analyzer", "analyze_image_metadata", "read_file_contents"},
            {"File Analyzer": "undetermined"},
        ),
    ],
)
def test_the_other_producers(name, complaint, involved, findings):
    verdict = verdict_of(TRACES / name, complaint)
    assert verdict.pop("complainant") == ("compliant", "0")
    assert {name: grade for name, (_, grade) in verdict.items()} == dict.fromkeys(
        {*involved, "user", "application"}, "1"
    )
    assert not_compliant(verdict) == findings


def test_a_repeated_span_is_one_message():
    assert sum(message.kind == "result" for message in messages_of(CREW, "Art Critic")) == 3
