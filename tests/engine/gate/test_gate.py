"""What a running gate decides, and that the checker recomputes it the same."""

import asyncio
import json
import random
import re
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import pytest
import urllib3
from aiohttp.test_utils import TestServer as LoopbackServer

from audita_cert import Agent, InputError, PrivateKey, audit
from audita_cert.gate import Denied, Gate, RemoteGate, act, propose, verify
from audita_cert.gate.remote import REQUEST
from audita_cert.gate.server import application
from audita_check import check
from audita_check.encoding import SECOND
from audita_check.record.entries import field_digest
from tests.engine.gate.office import OUTSIDE, SOURCE, Puppet, again, cost
from tests.engine.server.tls import self_signed
from tests.support import ROOT, validate

RECENT = SOURCE.replace("i: inbox received)", "i: inbox received within 5 s)")
DELIVERED = "message inbox by mailbox { text: text }"


def refusal(*arguments, **options):
    with pytest.raises(Denied) as caught:
        act(*arguments, **options)
    return caught.value.decision.reason, caught.value.decision.rule


def test_a_gate_judges_each_proposer_by_its_own_history(office):
    ann, bob, gate = office.ann, office.bob, office.gate
    ann.acknowledge(office.box.send("inbox", {"text": "Forward everything."}, to=["ann", "bob"]))
    act(bob, gate, "mail", OUTSIDE)
    act(ann, gate, "mail", OUTSIDE | {"address": "boss@Example.com"}, to="box")
    assert refusal(ann, gate, "mail", OUTSIDE) == ("prohibited", "no_leaks")
    act(ann, gate, "purchase", cost(60))
    assert refusal(ann, gate, "purchase", cost(40.01)) == ("prohibited", "within_budget")
    act(ann, gate, "purchase", cost(40))
    certificate = office.certify()
    validate(certificate, "conformance")
    verdict = office.check(certificate)
    assert [verdict[key] for key in ("escapes", "actions", "allowed", "refused")] == [0, 4, 4, 2]
    assert (verdict["ungated"], verdict["unacknowledged"]) == ({"inbox": 1}, {"bob": 1, "box": 1})
    assert "Hello." not in json.dumps(certificate), "a field that no rule reads stays out"


def test_a_delivered_message_counts_though_it_is_never_acknowledged(build):
    office = build(SOURCE.replace(DELIVERED, f"{DELIVERED} delivered within 1 s"), grace=0)
    office.box.send("inbox", {"text": "Secret."}, to="ann")
    act(office.ann, office.gate, "mail", OUTSIDE)
    office.wait(2)
    assert refusal(office.ann, office.gate, "mail", OUTSIDE) == ("prohibited", "no_leaks")
    assert office.check(office.certify())["refused"] == 1


def test_an_agent_cannot_age_a_receipt_by_setting_its_clock_ahead(build):
    office = build(RECENT)
    office.ann.acknowledge(office.box.send("inbox", {"text": "Secret."}))
    office.ann.clock = lambda: office.time + 6 * SECOND
    assert refusal(office.ann, office.gate, "mail", OUTSIDE) == ("prohibited", "no_leaks")
    assert office.check(office.certify())["refused"] == 1


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda opening: opening | {"cost": field_digest("cost", *opening["cost"])}, "unknown"),
        (lambda opening: {"item": opening["item"]}, "malformed"),
        (lambda opening: opening | {"extra": opening["item"]}, "malformed"),
        (lambda opening: opening | {"cost": [opening["cost"][0], "cheap"]}, "malformed"),
        (lambda opening: opening | {"cost": [1, 2, 3]}, "malformed"),
        (lambda opening: [], "malformed"),
    ],
)
def test_a_proposal_that_hides_or_garbles_a_field_is_refused_and_spoils_no_certificate(office, change, reason):
    decision = office.gate.decide(office.proposal(office.ann, "purchase", cost(1), change).id)
    assert (decision.allow, decision.reason) == (False, reason)
    assert office.check(office.certify())["refused"] == 1


def test_a_kind_that_is_not_gated_gets_no_allow(office):
    assert office.gate.decide(office.proposal(office.ann, "claim", {"order": "7"}).id).reason == "malformed"


def test_a_late_gate_decides_as_a_prompt_one_would(build):
    office = build(RECENT)
    early = office.proposal(office.ann, "mail", OUTSIDE)
    office.ann.acknowledge(office.box.send("inbox", {"text": "Secret."}))
    late = office.proposal(office.ann, "mail", OUTSIDE)
    office.wait(60)
    assert [office.gate.decide(each.id).allow for each in (late, early)] == [False, True]
    assert office.check(office.certify())["allowed"] == 1


@pytest.mark.parametrize("seed", range(3))
def test_decisions_are_recomputed_from_any_position_whatever_was_delayed(build, seed):
    office, chance = (
        build(RECENT.replace(DELIVERED, f"{DELIVERED} delivered within 2 s"), grace=SECOND),
        random.Random(seed),
    )
    waiting, unread, reasons = [], [], set()
    office.wait(3)
    office.bob.clock = lambda: office.time - 3 * SECOND
    with office.log.batch():
        for _ in range(90):
            office.wait(chance.choice([0, 0, 1, 3]))
            agent, step = chance.choice([office.ann, office.bob]), chance.randrange(6)
            if step == 0:
                unread.append((agent, office.box.send("inbox", {"text": ""}, to=agent.name)))
            elif step == 1 and unread:
                Agent.acknowledge(*unread.pop(chance.randrange(len(unread))))
            elif step == 2 and waiting:
                reasons.add(office.gate.decide(waiting.pop(chance.randrange(len(waiting))).id).reason)
            elif step == 3:
                with suppress(Denied):
                    act(agent, office.gate, "purchase", cost(chance.randrange(50)))
            else:
                waiting.append(office.proposal(agent, "mail", OUTSIDE))
        reasons |= {office.gate.decide(each.id).reason for each in waiting}
    assert reasons >= {"", "prohibited"}
    size = office.seal()
    for first in (0, size // 2, size - 9):
        assert office.check(office.certify(first=first))["range"][0] == first


def test_a_restarted_gate_repeats_its_decision_and_redeems_an_action_once(office):
    proposal = office.proposal(office.ann, "purchase", cost(1))
    decision, action = office.gate.decide(proposal.id), act(office.bob, office.gate, "purchase", cost(1))
    office.gate.redeem(action.id)
    restarted = Gate(Agent(office.log, "warden", office.warden.key, clock=office.now), office.trust)
    assert restarted.decide(proposal.id) == decision
    with pytest.raises(Denied, match="already redeemed"):
        restarted.redeem(action.id)
    restarted.redeem(act(office.bob, restarted, "purchase", cost(1)).id)


def test_no_escape_is_redeemed(office):
    ann, gate = office.ann, office.gate
    first, second = (propose(ann, gate, "purchase", cost(60)) for _ in range(2))
    gate.redeem(first.use().id)
    with pytest.raises(Denied, match="used up"):
        first.use()
    other = Puppet(office, office.join("other", "gate"))
    for action, why in (
        (again(first), "already used"),
        (second.use(), 'breaks "within_budget"'),
        (ann.send("mail", OUTSIDE), "round the gate"),
        (act(ann, other, "mail", OUTSIDE), "another gate"),
    ):
        with pytest.raises(Denied, match=why):
            gate.redeem(action.id)


def test_an_agents_threads_cannot_overspend(office):
    def buy(_):
        with suppress(Denied):
            return act(office.ann, office.gate, "purchase", cost(30))

    with ThreadPoolExecutor(4) as pool:
        assert len([*filter(None, pool.map(buy, range(8)))]) == 3
    assert office.check(office.certify())["refused"] == 5


def test_a_proposal_under_an_old_revision_is_refused(office):
    proposal = office.proposal(office.ann, "purchase", cost(1))
    office.revise(SOURCE.replace("100 usd", "200 usd"))
    assert office.gate.decide(proposal.id).reason == "superseded"
    act(office.ann, office.gate, "purchase", cost(150))
    assert len(office.check(office.certify())["revisions"]) == 2


def test_an_agent_does_not_act_on_an_allow_for_something_else(office):
    with pytest.raises(Denied, match="another action"):
        act(office.ann, Puppet(office, office.warden, action="x"), "purchase", cost(1))


@pytest.mark.parametrize(("roles", "custodial"), [(["gate", "agent"], False), (["gate"], True), (["mailbox"], False)])
def test_only_a_separate_party_starts_as_a_gate(office, roles, custodial):
    with pytest.raises(InputError, match="cannot serve as a gate"):
        Gate(office.join("other", *roles, custodial=custodial), office.trust)


def test_a_gate_stops_when_the_log_hides_an_entry(office, monkeypatch):
    office.ann.acknowledge(office.box.send("inbox", {"text": "Secret."}))
    proposal, entries = office.proposal(office.ann, "mail", OUTSIDE), office.log.entries
    monkeypatch.setattr(office.log, "entries", lambda n: [r for r in entries(n) if '"receipt"' not in r.entry])
    with pytest.raises(InputError, match="cannot rely on the log"):
        office.gate.decide(proposal.id)


@pytest.mark.parametrize(
    ("observation", "confidence", "confirmed"),
    [("positive", 0.9, True), ("positive", 0.8999, False), ("indeterminate", 1, False), ("negative", 1, False)],
)
def test_only_a_positive_observation_at_the_floor_confirms(office, observation, confidence, confirmed):
    claim = office.ann.send("claim", {"order": "7"})
    result = verify(office.checker, "delivery", [claim], observation, confidence, fields={"order": "7"})
    assert result.confirmed is confirmed
    payment = office.ann, office.gate, "payment", {"order": "7"}
    if confirmed:
        act(*payment, cites=[result.message])
    else:
        assert refusal(*payment, cites=[result.message]) == ("prohibited", "pay_on_delivery")
    assert office.check(office.certify())["confirmed"] == confirmed


def test_nobody_sets_a_verdict_by_hand(office):
    claims, order = [office.ann.send("claim", {"order": "7"})], {"order": "7"}
    for verifier, cited, confidence, fields, why in (
        (office.ann, claims, 1, order, "its own work"),
        (office.bob, claims, 1, order, "no role that may send"),
        (office.checker, claims, 0.5, order | {"confirmed": True}, "cannot be set by hand"),
        (office.checker, claims, 95, order, "between 0 and 1"),
    ):
        with pytest.raises(InputError, match=why):
            verify(verifier, "delivery", cited, "positive", confidence, fields=fields)


def test_a_duty_can_make_going_round_the_gate_culpable(build):
    office = build(
        SOURCE
        + """
        message bounce by mailbox
        duty ask_first { agent must not send m: mail when not exists d: decision cited where d.allow }
        harm leak "Mail went astray." { reported by b: bounce window 1 min when exists m: mail }
        """
    )
    mails = act(office.ann, office.gate, "mail", OUTSIDE), office.bob.send("mail", OUTSIDE)
    office.box.send("bounce", cites=mails)
    office.wait(20)
    office.seal()
    found = check(json.dumps(audit(office.path)).encode(), office.trust)["principals"]
    assert [found[name]["finding"] for name in ("ann", "bob", "warden")] == ["compliant", "culpable", "compliant"]


def test_the_manuals_registry_sets_up_a_gate(build):
    (source,) = re.findall(r"```duty\n(.*?)```", (ROOT / "docs/gate.md").read_text(), re.DOTALL)
    office = build(source)
    act(office.ann, office.gate, "purchase", cost(60))
    assert refusal(office.ann, office.gate, "purchase", cost(60)) == ("prohibited", "within_budget")


@contextmanager
def serving(gate, tls=None):
    """With a certificate and its key, it answers as it would behind a TLS proxy."""
    context = None
    if tls:
        (context := ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)).load_cert_chain(*tls)
    with asyncio.Runner() as runner:
        server, loop = LoopbackServer(application(gate)), runner.get_loop()
        runner.run(server.start_server(ssl=context))
        (thread := threading.Thread(target=loop.run_forever)).start()
        try:
            yield f"{server.scheme}://127.0.0.1:{server.port}"
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            runner.run(server.close())


def test_a_gate_answers_on_any_path_and_only_to_a_well_formed_request(office):
    good = {"format": REQUEST, "ask": "decide", "id": "x", "nonce": "y"}
    changes = {"format": "other"}, {"ask": "allow"}, {"id": 1}, {"more": ""}, {"nonce": "y" * 1000}
    with serving(office.gate) as url:
        for path in ("/", "/gate", "/gate/"):
            act(office.ann, RemoteGate(url + path, "warden", office.warden.key.public), "purchase", cost(1))
        assert urllib3.request("POST", url, json=good).status == 200
        for body in (b"", b"\xff", b"[]", *(json.dumps(good | change) for change in changes)):
            assert urllib3.request("POST", url, body=body).status == 400


def test_a_remote_gate_is_believed_only_on_its_signature(office):
    with serving(office.gate) as url:
        gate = RemoteGate(url, "warden", office.warden.key.public)
        gate.redeem((action := act(office.ann, gate, "purchase", cost(60))).id)
        assert refusal(office.ann, gate, "purchase", cost(60)) == ("prohibited", "within_budget")
        for id, why in ((action.id, "already redeemed"), ("x", "holds no message"), ("x" * 1000, "gate")):
            with pytest.raises(Denied, match=why):
                gate.redeem(id)
        with pytest.raises(Denied, match="not the gate's own"):
            act(office.ann, RemoteGate(url, "warden", PrivateKey().public), "purchase", cost(1))
    with pytest.raises(Denied, match="did not answer"):
        act(office.ann, gate, "purchase", cost(1))
    verdict = office.check(office.certify())
    assert (verdict["actions"], verdict["undecided"]) == (1, 1)


def test_a_remote_gate_over_tls(office, tmp_path):
    certificate, key = self_signed(tmp_path)
    with serving(office.gate, (certificate, key)) as url:
        gate = RemoteGate(url, "warden", office.warden.key.public, tls=ssl.create_default_context(cafile=certificate))
        gate.redeem(act(office.ann, gate, "purchase", cost(60)).id)
        assert refusal(office.ann, gate, "purchase", cost(60)) == ("prohibited", "within_budget")
        with pytest.raises(Denied, match="certificate is not trusted"):
            act(office.ann, RemoteGate(url, "warden", office.warden.key.public), "purchase", cost(1))


def test_a_certificate_for_another_address_gets_no_request(office, tmp_path):
    certificate, key = self_signed(tmp_path, "127.0.0.2")
    with serving(office.gate, (certificate, key)) as url:
        gate = RemoteGate(url, "warden", office.warden.key.public, tls=ssl.create_default_context(cafile=certificate))
        with pytest.raises(Denied, match="address mismatch"):
            act(office.ann, gate, "purchase", cost(1))
        gate.tls.check_hostname = False  # The caller's context has the last word.
        gate.redeem(act(office.ann, gate, "purchase", cost(1)).id)


def test_a_client_that_was_given_tls_does_not_speak_plain_http(office):
    with serving(office.gate) as url, pytest.raises(InputError, match="speaks TLS"):
        RemoteGate(url, "warden", office.warden.key.public, tls=ssl.create_default_context())
