"""What the MCP proxy records, with no transport."""

import json
from importlib.resources import files

import pytest

from audita_cert import Record
from audita_cert.adapters.mcp import ledger
from audita_cert.adapters.mcp.logs import Names, in_own_record
from audita_cert.gate import Denied, conformance
from audita_check.record.entries import statement_id
from audita_dsl import compile_registry
from tests.engine.adapters.shop import DUTIES


@pytest.fixture
def session(tmp_path):
    """Under the starter for agents, as it is shipped."""
    core = compile_registry((files("audita_dsl") / "starters/agents.duty").read_text("utf-8"))
    with in_own_record(tmp_path / "run.record", core, Names("bot", "shop"), gated=True) as parties:
        yield ledger.Ledger(parties)


def text(value):
    return {"content": [{"type": "text", "text": value}]}


def test_the_starter_gates_calls_and_warns_of_what_the_proxy_cannot_see(session, tmp_path):
    def refused(tool, **arguments):
        with pytest.raises(Denied) as denied:
            session.call(tool, arguments)
        return denied.value.decision.reason, denied.value.decision.rule

    passing, refusing = session.parties.cautions()
    assert "confirm_writes is not enforced" in passing and "confirm_deletions" in refusing
    session.call("create_ticket", {"title": "The user may well have said yes."})
    order = {"structuredContent": {"result": [{"id": "A-7", "paid": 84.5}]}}
    session.result(session.call("lookup_order", {"id": "A-7"}), text("One order.") | order)
    assert refused("refund", id="A-7", amount=845) == ("prohibited", "refund_at_most_paid")
    assert refused("refund", id="A-7", amount=1, Amount=845) == ("unknown", "refund_at_most_paid")
    session.result(session.call("refund", {"id": "A-7", "amount": 80}), text('{"id": "A-7", "refunded": 80}'))
    assert refused("refund", id="A-7", amount=80) == ("prohibited", "refund_at_most_paid")
    assert refused("delete_user", id="7") == ("unknown", "confirm_deletions")
    session.result(session.call("lookup_order", {"id": "B-1"}), text('{"id": "B-1", "paid": "a lot"}'))
    assert refused("refund", id="B-1", amount=1) == ("unknown", "refund_at_most_paid")
    session.call("run_sql", {"query": "SELECT 1"})
    claim = conformance(tmp_path / "run.record")["claim"]
    assert (claim["actions"], claim["refused"]) == (2, 5)


ASK_FIRST = "duty ask_first { agent must not send r: refund when not exists q: request received }"


def test_a_duty_that_the_proxy_cannot_decide_refuses_nothing_and_leaves_the_others_on_its_tool_in_force(tmp_path):
    with in_own_record(
        tmp_path / "r", compile_registry(DUTIES + ASK_FIRST), Names("bot", "shop"), gated=True
    ) as parties:
        session = ledger.Ledger(parties)
        session.result(session.call("lookup_order", {"id": "A-7"}), text('{"id": "A-7", "paid": 84.5}'))
        with pytest.raises(Denied, match="at_most_paid"):
            session.call("refund", {"id": "A-7", "amount": 845})
        assert [sent.kind for sent in session.call("refund", {"id": "A-7", "amount": 8}).sent] == [
            "refund",
            "refund_",
            "call",
        ]


def test_a_proxy_that_is_started_again_leaves_no_hole_among_its_calls(tmp_path):
    core = compile_registry(DUTIES + ASK_FIRST)
    for _ in range(2):
        with in_own_record(tmp_path / "r", core, Names("bot", "shop"), gated=True) as parties:
            ledger.Ledger(parties).call("run_sql", {"query": "SELECT 1"})
    assert conformance(tmp_path / "r")["claim"]["actions"] == 2


def test_a_duty_that_is_to_refuse_in_doubt_does_so_and_the_model_is_told_not_to_ask(tmp_path):
    core = compile_registry(DUTIES + ASK_FIRST + 'table refuse_in_doubt { duty: text } row "ask_first"')
    with in_own_record(tmp_path / "r", core, Names("bot", "shop"), gated=True) as parties:
        session = ledger.Ledger(parties)
        session.result(session.call("lookup_order", {"id": "A-7"}), text('{"id": "A-7", "paid": 84.5}'))
        with pytest.raises(Denied, match="ask_first") as denied:
            session.call("refund", {"id": "A-7", "amount": 8})
        assert "cannot see the conversation" in parties.refusal(denied.value)


def test_a_call_has_a_path_to_every_earlier_result_though_it_names_few(session, tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "RECENT", 2)
    for call in [session.call("ping", {}) for _ in range(4)]:  # Side by side, so that none saw another's result.
        session.result(call, text("pong"))
    for _ in range(3):
        session.result(session.call("ping", {}), text("pong"))
    last = session.call("ping", {})
    with Record(tmp_path / "run.record") as record:
        texts = [record.entry(n).statement for kind in ("call", "result") for n in record.messages(kind)]
    named = {statement_id(each): [*json.loads(each)["cites"], *json.loads(each).get("saw", ())] for each in texts}

    def reached(id):
        return {id}.union(*map(reached, named[id]))

    assert (len(last.saw), reached(last.sent[-1].id)) == (2, set(named))
