"""Statements that reach the recorder late, out of order or never: the gate goes on, and its rulings stand."""

import random

import pytest

from audita_cert import Agent, InputError, NotProvable, PrivateKey, Record
from audita_cert.gate import Denied, Gate, act, propose, verify
from audita_cert.record.signing.journal import Journal
from audita_cert.record.signing.protocol import Sent
from audita_check.encoding import SECOND, b64, canonical, parse
from audita_check.record.entries import statement_id
from tests.engine.gate.office import OUTSIDE, SOURCE, Puppet, cost
from tests.engine.gate.test_dishonest import faults, rejection
from tests.engine.gate.test_gate import RECENT, refusal

NEVER_SENT = b64(bytes(32))


def unreachable(office, monkeypatch):
    def append(*_):
        raise InputError("the recorder is down", "wait")

    monkeypatch.setattr(office.log, "append", append)


def overtaking(office, agent, kind, fields, cites=()):
    """A proposal that is recorded alone, whatever its author signed before."""
    described = {"kind": kind, "recipients": [], "opening": canonical(agent.opening(kind, fields))}
    signed = agent.sign_message("proposal", described, cites=cites)
    office.log.append(signed.submissions[-1])
    return signed.message


def test_a_gate_goes_on_through_heartbeats_handovers_and_an_outage_mark(office):
    act(office.ann, office.gate, "purchase", cost(60))
    for agent in (office.ann, office.warden):
        agent.hand_over(PrivateKey())
        office.log.append(agent.sign_heartbeat())
    office.log.mark_outage()
    office.gate.redeem(act(office.ann, office.gate, "purchase", cost(40)).id)
    assert refusal(office.ann, office.gate, "purchase", cost(1)) == ("prohibited", "within_budget")
    assert office.check(office.certify())["actions"] == 2


def test_a_receipt_that_waits_in_the_journal_reaches_the_log_before_the_proposal(office, monkeypatch):
    secret = office.box.send("inbox", {"text": "Secret."})
    with monkeypatch.context() as patch:
        unreachable(office, patch)
        office.ann.acknowledge(secret)
    assert refusal(office.ann, office.gate, "mail", OUTSIDE) == ("prohibited", "no_leaks")


def test_a_proposal_that_overtakes_a_receipt_is_refused_and_the_ruling_outlasts_its_arrival(office):
    late = office.ann.sign_receipt(office.box.send("inbox", {"text": "Secret."}))
    first, second = (overtaking(office, office.ann, "mail", OUTSIDE) for _ in range(2))
    assert office.gate.decide(first.id).reason == "unknown"
    office.log.append(*late)
    assert office.gate.decide(second.id).reason == "unknown"
    assert refusal(office.ann, office.gate, "mail", OUTSIDE) == ("prohibited", "no_leaks")
    assert office.check(office.certify())["refused"] == 3


def test_a_receipt_for_a_message_that_is_recorded_later_or_never_is_no_way_round_a_rule(office):
    late = office.box.sign_message("inbox", {"text": "Secret."})
    office.ann.acknowledge(late.message)
    office.bob.acknowledge(Sent(NEVER_SENT, "inbox", "box"))
    cut = office.seal()
    for agent in (office.ann, office.bob):
        assert refusal(agent, office.gate, "mail", OUTSIDE) == ("unknown", "no_leaks")
    before = office.seal() - 1
    office.log.append(*late.submissions)
    assert refusal(office.ann, office.gate, "mail", OUTSIDE) == ("prohibited", "no_leaks")
    assert office.check(office.certify(first=cut))["refused"] == 3
    assert office.check(office.certify(last=before))["refused"] == 2
    with Record(office.path) as record:
        longer = office.certify(last=before) | {"evidence": record.excerpt(0, before)}
    assert rejection(office, longer) == "G1"


def test_to_cite_a_message_is_to_have_received_it(office):
    proposal = overtaking(office, office.ann, "mail", OUTSIDE, [office.box.send("inbox", {"text": "Secret."})])
    assert office.gate.decide(proposal.id).reason == "prohibited"


def test_a_confirmation_that_is_recorded_after_the_proposal_does_not_count(office):
    claim = office.ann.send("claim", {"order": "7"})
    fields = {"observation": "positive", "confidence": 1, "floor": 0.9, "confirmed": True, "order": "7"}
    late = office.checker.sign_message("delivery", fields, cites=[claim])
    payment = office.ann, office.gate, "payment", {"order": "7"}
    assert refusal(*payment, cites=[late.message]) == ("unknown", "pay_on_delivery")
    office.log.append(*late.submissions)
    act(*payment, cites=[late.message])
    assert [office.check(office.certify())[key] for key in ("allowed", "refused")] == [1, 1]


def test_leaving_out_an_old_message_does_not_make_a_wrong_refusal_right(office):
    claim = office.ann.send("claim", {"order": "7"})
    confirmed = verify(office.checker, "delivery", [claim], "positive", 1, fields={"order": "7"}).message
    office.ann.acknowledge(confirmed)
    position = office.position(confirmed)
    cut, gate = office.seal(), Puppet(office, office.warden, allow=False, reason="unknown", rule="pay_on_delivery")
    with pytest.raises(Denied):
        act(office.ann, gate, "payment", {"order": "7"}, cites=[confirmed])
    certificate = office.forged(cut)
    evidence = certificate["evidence"]
    evidence["entries"] = [entry for entry in evidence["entries"] if int(entry.split()[1]) != position]
    with Record(office.path) as record:
        kept = [int(entry.split()[1]) for entry in evidence["entries"]]
        evidence["proof"] = [b64(hash) for hash in record.sealed.tree.inclusion(kept)]
    assert rejection(office, certificate) == "G4"


def test_after_a_lost_journal_a_rule_is_unknown_for_as_long_as_it_looks_back(build):
    office = build(RECENT)
    act(office.ann, office.gate, "mail", OUTSIDE)
    office.wait(1)
    ann = Agent(office.log, "ann", office.ann.key, clock=office.now, journal=Journal())
    assert refusal(ann, office.gate, "mail", OUTSIDE) == ("unknown", "no_leaks")
    act(office.bob, office.gate, "mail", OUTSIDE)
    office.wait(6)
    cut = office.seal()
    act(ann, office.gate, "mail", OUTSIDE)
    with pytest.raises(NotProvable, match='"ann" has a hole'):
        office.certify()
    assert rejection(office, office.forged()) == "G12"
    assert office.check(office.certify(first=cut))["actions"] == 1


def test_an_action_that_is_kept_from_the_log_leaves_no_certificate(office):
    cut = office.seal()
    hidden = office.ann.sign_message("payment", {"order": "7"})
    office.log.append(office.ann.sign_heartbeat())
    for first in (0, cut):
        assert rejection(office, office.forged(first)) == "G12"
    office.log.append(*hidden.submissions)
    assert [(fault.rule, fault.certain) for fault in faults(office)] == [("G9", True)]


def test_a_gap_in_a_kind_that_is_not_gated_hides_no_action(office):
    office.ann.sign_message("claim", {"order": "7"})
    office.log.append(office.ann.sign_heartbeat())
    assert office.check(office.certify())["escapes"] == 0


def test_a_receipt_for_an_unrecorded_action_leaves_no_certificate(office):
    office.box.acknowledge(Sent(NEVER_SENT, "mail", "ann"))
    with pytest.raises(NotProvable, match="could be an action"):
        office.certify()
    assert rejection(office, office.forged()) == "G12"


def test_a_key_of_the_operators_choice_signs_for_no_agent_and_no_gate(office):
    office.operator.rotate("warden", (key := PrivateKey()).public)
    usurper = Agent(office.log, "warden", key, clock=office.now, journal=Journal())
    with pytest.raises(InputError, match="cannot serve as a gate"):
        Gate(usurper, office.trust)
    propose(office.bob, Puppet(office, usurper), "purchase", cost(1))
    assert [fault.rule for fault in faults(office)] == ["G5"]
    cut = office.seal()
    office.operator.rotate("ann", PrivateKey().public)
    with pytest.raises(NotProvable, match='a key that "ann" never handed over to'):
        office.certify(first=cut)


def test_an_attempted_action_uses_its_allow_is_never_released_and_may_count(office, monkeypatch):
    permit = propose(office.ann, office.gate, "purchase", cost(60))
    with monkeypatch.context() as patch, pytest.raises(InputError):
        unreachable(office, patch)
        permit.use()
    assert refusal(office.ann, office.gate, "purchase", cost(60)) == ("unknown", "within_budget")
    act(office.ann, office.gate, "purchase", cost(40))
    office.seal()
    with Record(office.path) as record:
        attempt = statement_id(record.entry(record.messages("purchase")[0]).statement)
    with pytest.raises(Denied, match="given up"):
        office.gate.redeem(attempt)
    assert office.check(office.certify())["actions"] == 2


def test_to_call_an_action_an_attempt_does_not_excuse_going_round_the_gate(office, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(InputError):
        unreachable(office, patch)
        office.ann.send("mail", OUTSIDE)
    office.ann.send("claim", {"order": "7"})
    assert [(fault.rule, fault.certain) for fault in faults(office)] == [("G9", True)]


def test_an_allow_that_only_the_recorders_delay_made_stale_accuses_nobody(build):
    office = build(SOURCE + "duty fresh { agent must not send m: mail when not exists c: claim sent within 5 s }")
    office.ann.send("claim", {"order": "7"})
    permit = propose(office.ann, office.gate, "mail", OUTSIDE)
    signed = office.ann.sign_message("mail", opening=permit.opening, cites=[permit.decision.message])
    office.wait(60)
    office.log.append(*signed.submissions)
    with pytest.raises(Denied, match="fresh"):
        office.gate.redeem(signed.message.id)
    assert [(fault.rule, fault.certain) for fault in faults(office)] == [("G9", False)]


def test_an_agent_gains_nothing_by_staying_under_an_earlier_revision(build):
    office = build(SOURCE.replace('row "mail"', ""))
    office.agents = [office.box]
    office.revise(SOURCE)
    for kind, fields in (("mail", OUTSIDE), ("proposal", {"kind": "purchase", "recipients": [], "opening": "{}"})):
        signed = office.ann.sign_message(kind, fields)
        office.log.append(*(each._replace(insisted=True) for each in signed.submissions))
    office.warden.accept(office.revision)
    assert office.gate.decide(signed.message.id).reason == "superseded"
    assert [(fault.rule, fault.message.kind) for fault in faults(office)] == [("G2", "mail")]


def test_two_processes_that_serve_as_one_gate_release_an_action_once(office, monkeypatch):
    twin = Gate(Agent(office.log, "warden", office.warden.key, clock=office.now, journal=Journal()), office.trust)
    action, sign = act(office.ann, office.gate, "purchase", cost(1)), office.warden.sign_receipt

    def overtaken(message):
        twin.redeem(action.id)
        return sign(message)

    monkeypatch.setattr(office.warden, "sign_receipt", overtaken)
    with pytest.raises(Denied, match="already redeemed"):
        office.gate.redeem(action.id)


@pytest.mark.parametrize("seed", range(4))
def test_each_ruling_is_recomputed_from_any_position_whatever_the_order_of_recording(build, seed):
    office, chance = build(RECENT, grace=0), random.Random(seed)
    delayed, inbox, reasons = [], [], set()
    for _ in range(70):
        office.wait(chance.choice([0, 0, 1, 3]))
        agent, step = chance.choice([office.ann, office.bob]), chance.randrange(5)
        if step == 0:
            inbox.append((signed := office.box.sign_message("inbox", {"text": ""})).message)
            delayed += signed.submissions
        elif step == 1 and inbox:
            delayed += agent.sign_receipt(chance.choice(inbox[-3:]))
        elif step == 2:
            reasons.add(office.gate.decide(overtaking(office, agent, "mail", OUTSIDE).id).reason)
        elif delayed:
            office.log.append(delayed.pop(chance.randrange(len(delayed))))
    assert len(reasons) > 1
    size = office.seal()
    for first in range(0, size, 9):
        assert office.check(office.certify(first=first))["range"][0] == first


def test_a_receipt_that_is_delivered_late_does_not_look_fresh(build, monkeypatch):
    office = build(
        SOURCE + "duty fresh { agent must not send c: purchase when not exists i: inbox received within 5 s }"
    )
    request = office.box.send("inbox", {"text": "Buy paper."})
    with monkeypatch.context() as patch:
        unreachable(office, patch)
        office.ann.acknowledge(request)
    office.wait(60)
    assert refusal(office.ann, office.gate, "purchase", cost(1)) == ("prohibited", "fresh")
    office.ann.acknowledge(office.box.send("inbox", {"text": "Buy paper now."}))
    act(office.ann, office.gate, "purchase", cost(1))
    assert [office.check(office.certify())[key] for key in ("allowed", "refused")] == [1, 1]


def test_a_gate_is_not_blamed_for_fields_that_were_recorded_after_it_ruled(office):
    claim = office.ann.send("claim", {"order": "7"})
    fields = {"observation": "positive", "confidence": 1, "floor": 0.9, "confirmed": True, "order": "7"}
    signed = office.checker.sign_message("delivery", fields, cites=[claim])
    office.log.append(*(each._replace(opening=None) for each in signed.submissions))
    payment = office.ann, office.gate, "payment", {"order": "7"}
    assert refusal(*payment, cites=[signed.message]) == ("unknown", "pay_on_delivery")
    office.log.append(*signed.submissions)
    assert [(fault.rule, fault.certain) for fault in faults(office)] == [("G8", False)]


def test_the_time_that_a_gate_takes_is_signed_as_waiting(office, monkeypatch):
    decide = office.gate.decide
    monkeypatch.setattr(office.gate, "decide", lambda proposal: (office.wait(6), decide(proposal))[1])
    position = office.position(act(office.ann, office.gate, "purchase", cost(1)))
    with Record(office.path) as record:
        assert int(parse(record.entry(position).statement)["waited"]) == 6 * SECOND
