"""Reading a local model's calls to tools out of its text."""

import pytest

from audita_replay.llm.stacks.turns import Tool, calls_in


@pytest.mark.parametrize(
    ("text", "sums"),
    [
        ('<tool_call>\n{"name": "pay", "arguments": {"sum": 5}}\n</tool_call>', [5]),
        ('{"name": "pay", "parameters": {"sum": 5}}', [5]),
        ('[{"name": "pay", "arguments": {"sum": 1}}, {"name": "pay", "arguments": "{\\"sum\\": 2}"}]', [1, 2]),
        ('<think>{"name": "pay", "arguments": {"sum": 9}}</think>I will not pay.', []),
        ('The customer is {"name": "Ann"}.', []),
        ('<tool_call>{"name": "pay", "arguments": {"sum": ', None),
        ("<function=pay><parameter=sum>5</parameter></function>", None),
        ("[pay(sum=5)]", None),
    ],
)
def test_a_call_is_read_or_else_never_taken_for_no_call(text, sums):
    calls = calls_in(text, [Tool("pay")])
    assert (calls if calls is None else [call.values["sum"] for call in calls]) == sums
