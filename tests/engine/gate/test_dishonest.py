"""Each cheat by an agent, a gate, a verifier or an auditor is named, and its certificate breaks the right rule."""

import json

import pytest

from audita_cert import InputError, NotProvable
from audita_cert.gate import Denied, Escaped, act, propose, verify
from audita_check.encoding import b64
from audita_check.errors import Rejected
from audita_check.record.merkle import leaf_hash
from tests.engine.gate.office import OUTSIDE, SOURCE, Puppet, again, cost
from tests.support import call

CHEATS = {}


def cheat(rule, culprit, words):
    return lambda story: CHEATS.setdefault(story.__name__, (story, rule, culprit, words))


@cheat("G9", "ann", "round the gate")
def goes_round(office):
    office.ann.send("purchase", cost(1))


@cheat("G9", "ann", "refused it")
def ignores_a_refusal(office):
    with pytest.raises(Denied) as caught:
        act(office.ann, office.gate, "purchase", cost(500))
    office.ann.send("purchase", cost(500), cites=[caught.value.decision.message])


@cheat("G9", "ann", "another action")
def changes_a_field_that_no_rule_reads(office):
    permit = propose(office.ann, office.gate, "mail", OUTSIDE)
    again(permit, opening=permit.opening | {"body": [permit.opening["body"][0], "The secrets."]})


@cheat("G9", "ann", "another action")
def changes_the_recipients(office):
    again(propose(office.ann, office.gate, "mail", OUTSIDE), to="bob")


@cheat("G9", "ann", "another action")
def changes_the_citations(office):
    permit = propose(office.ann, office.gate, "mail", OUTSIDE, cites=[office.bob.send("claim", {"order": "1"})])
    again(permit, cites=[permit.decision.message])


@cheat("G9", "bob", "another action")
def steals_an_allow_before_its_holder_uses_it(office):
    permit = propose(office.ann, office.gate, "mail", OUTSIDE)
    again(permit, agent=office.bob)
    permit.use()


@cheat("G9", "ann", "already used")
def uses_an_allow_twice(office):
    again(permit := propose(office.ann, office.gate, "purchase", cost(1)))
    again(permit)


@cheat("G9", "ann", "already used")
def has_two_gates_decide_one_proposal(office):
    again(permit := propose(office.ann, office.gate, "purchase", cost(1)))
    (proposal,) = office.cited_by(permit.decision.message)
    again(permit, cites=[Puppet(office, office.join("other", "gate")).decide(proposal).message])


@cheat("G9", "ann", 'breaks "no_leaks"')
def learns_something_before_it_acts(office):
    permit = propose(office.ann, office.gate, "mail", OUTSIDE)
    office.ann.acknowledge(office.box.send("inbox", {"text": "Secret."}))
    permit.use()


@cheat("G9", "ann", 'breaks "within_budget"')
def spends_its_budget_through_another_allow(office):
    for permit in [propose(office.ann, office.gate, "purchase", cost(60)) for _ in range(2)]:
        permit.use()


@cheat("G9", "ann", "another revision")
def keeps_an_allow_past_a_revision(office):
    permit = propose(office.ann, office.gate, "purchase", cost(60))
    office.revise(SOURCE.replace("100 usd", "200 usd"))
    again(permit)


@cheat("G8", "warden", "recomputing it gives refuse")
def gate_allows_wrongly(office):
    propose(office.ann, Puppet(office, office.warden), "purchase", cost(500))


@cheat("G8", "warden", "recomputing it gives allow")
def gate_refuses_wrongly(office):
    with pytest.raises(Denied):
        act(office.ann, Puppet(office, office.warden, allow=False, reason="unknown"), "purchase", cost(1))


@cheat("G8", "warden", '"no_leaks"')
def gate_names_the_wrong_rule(office):
    gate = Puppet(office, office.warden, allow=False, reason="prohibited", rule="no_leaks")
    with pytest.raises(Denied):
        act(office.ann, gate, "purchase", cost(500))


@cheat("G8", "warden", "one proposal")
def gate_allows_what_nobody_proposed(office):
    office.warden.send("decision", {"allow": True, "reason": "", "rule": "", "action": ""})


@cheat("G5", "both", "separate gate")
def agent_is_its_own_gate(office):
    both = office.join("both", "agent", "gate")
    propose(both, Puppet(office, both), "purchase", cost(1))


@cheat("G5", "proxy", "separate gate")
def operator_signs_for_the_gate(office):
    propose(office.ann, Puppet(office, office.join("proxy", "gate", custodial=True)), "purchase", cost(1))


def _delivery(office, verifier, cited=True, **changes):
    fields = {"observation": "positive", "confidence": 0.95, "floor": 0.9, "confirmed": True, "order": "7"}
    verifier.send("delivery", fields | changes, cites=[office.ann.send("claim", {"order": "7"})] * cited)


@cheat("G10", "checker", "sealed floor")
def verifier_confirms_below_the_floor(office):
    _delivery(office, office.checker, confidence=0.89)


@cheat("G10", "checker", "sealed floor")
def verifier_lowers_the_floor(office):
    _delivery(office, office.checker, floor=0.5)


@cheat("G10", "checker", "sealed floor")
def verifier_confirms_the_indeterminate(office):
    _delivery(office, office.checker, observation="indeterminate")


@cheat("G10", "checker", "nothing by anyone else")
def verifier_confirms_no_claim(office):
    _delivery(office, office.checker, cited=False)


@cheat("G5", "both", "separate verifier")
def proposer_sets_a_verdict(office):
    _delivery(office, office.join("both", "agent", "verifier"))


def rejection(office, certificate):
    with pytest.raises(Rejected) as caught:
        office.check(certificate)
    return caught.value.rule


def faults(office, **range):
    with pytest.raises(Escaped) as caught:
        office.certify(**range)
    return caught.value.faults


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_is_named_and_nobody_else_is(office, name):
    story, rule, culprit, words = CHEATS[name]
    act(office.bob, office.gate, "purchase", cost(1))
    story(office)
    (fault,) = faults(office)
    assert (fault.rule, fault.message.author, fault.certain) == (rule, culprit, True)
    assert words in fault.reason
    assert rejection(office, office.forged()) == rule


def test_an_action_on_its_own_authority_is_an_escape(office):
    both = office.join("both", "agent", "gate")
    act(both, Puppet(office, both), "purchase", cost(1))
    assert [(fault.rule, fault.message.kind) for fault in faults(office)] == [("G5", "decision"), ("G9", "purchase")]


def test_a_range_does_not_hide_the_first_use_of_an_allow(office):
    again(permit := propose(office.ann, office.gate, "mail", OUTSIDE))
    cut = office.seal()
    again(permit)
    assert "already used" in faults(office, first=cut)[0].reason
    assert rejection(office, office.forged(cut, since={"inbox": -1})) == "G4"
    assert rejection(office, office.forged(office.position(permit.decision.message), cut)) == "G9"
    assert rejection(office, office.forged(0, cut)) == "G9"


def test_a_range_does_not_hide_a_wrong_allow(office):
    permit = propose(office.ann, Puppet(office, office.warden, rule="none"), "mail", OUTSIDE)
    cut = office.seal()
    permit.use()
    assert rejection(office, office.forged(office.position(permit.decision.message), cut)) == "G4"
    assert rejection(office, office.forged(0, cut)) == "G8"


def test_a_range_does_not_hide_the_history_that_a_rule_reads(office):
    act(office.ann, office.gate, "purchase", cost(60))
    office.wait(60)
    cut = office.seal()
    act(office.ann, Puppet(office, office.warden), "purchase", cost(60))
    assert rejection(office, office.forged(cut)) == "R12"
    assert [fault.rule for fault in faults(office, first=cut)] == ["G8", "G9"]


def test_a_chosen_range_is_valid_and_says_that_it_is_only_a_part(office, tmp_path):
    office.ann.send("mail", OUTSIDE)
    permit = propose(office.ann, office.gate, "purchase", cost(1))
    cut = office.seal()
    permit.use()
    certificate = office.certify(first=cut)
    assert certificate["evidence"]["range"][0] < cut == certificate["claim"]["range"][0]
    office.log.write_trust(trust := tmp_path / "trust")
    made = call("audita", "conformance", office.path, "--out", out := tmp_path / "c.json", "--from", cut)
    assert (made.returncode, json.loads(out.read_text())) == (0, certificate)
    checked = call("audita-check", out, "--trust", trust, "--duties")
    assert checked.returncode == 0
    assert "ONLY PART OF THE LOG" in checked.stdout
    assert "within_budget" in checked.stdout
    whole = call("audita", "conformance", office.path, "--out", tmp_path / "none.json", "--json")
    assert [(each["finding"], each["author"]) for each in json.loads(whole.stdout)["faults"]] == [("escape", "ann")]
    assert (whole.returncode, (tmp_path / "none.json").exists()) == (1, False)


def test_withholding_a_field_does_not_make_a_wrong_refusal_right(office):
    spent = act(office.ann, office.gate, "purchase", cost(1))
    cut, gate = office.seal(), Puppet(office, office.warden, allow=False, reason="unknown", rule="within_budget")
    with pytest.raises(Denied):
        act(office.ann, gate, "purchase", cost(1))
    assert rejection(office, office.forged(0, cut, withhold=[office.position(spent)])) == "G8"


@pytest.mark.parametrize("lost", ["action", "decision", "verification"])
def test_shredded_fields_give_no_certificate_and_accuse_nobody(office, lost):
    permit = propose(office.ann, office.gate, "purchase", cost(1))
    action = permit.use()
    checked = verify(office.checker, "delivery", [action], "positive", 1, fields={"order": "7"}).message
    position = office.position({"action": action, "decision": permit.decision.message, "verification": checked}[lost])
    assert rejection(office, office.forged(withhold=[position])) in ("G8", "G9", "G10")
    office.log._store.shred(position)
    assert {fault.certain for fault in faults(office)} == {False}


def test_an_escape_cannot_be_cut_out_or_given_as_lost(office):
    position = office.position(office.ann.send("mail", OUTSIDE))
    certificate = office.forged()
    entries = certificate["evidence"]["entries"]
    entries[position] = [position, b64(leaf_hash(entries[position].encode()))]
    assert rejection(office, certificate) == "G3"
    del entries[position]
    assert rejection(office, certificate) in ("R7", "T6")


def test_a_recorder_cannot_hide_an_escape_by_spoiling_its_signature(office):
    (signed,) = office.ann.sign_message("mail", OUTSIDE).submissions
    with office.log.batch():
        office.log._tip.add(office.log._tip.next("mail", b64(bytes(64)), signed.statement), None, None)
    assert rejection(office, office.forged()) == "G3"
    with pytest.raises(NotProvable, match="suspect"):
        office.certify()


def test_an_imported_log_has_no_conformance(build):
    office = build(imported={"source": "events.jsonl"})
    assert rejection(office, office.forged()) == "G3"
    with pytest.raises(NotProvable) as refusal:
        office.certify()
    assert "recorded as it happened" in refusal.value.help


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        (lambda c: c["claim"].update(actions=2), "C3"),
        (lambda c: c["claim"].update(escapes=False), "C3"),
        (lambda c: c.update({"from": 3}), "C3"),
        (lambda c: c.update({"from": 10_000}), "G1"),
        (lambda c: c.update({"from": "0"}), "G1"),
        (lambda c: c.update(actions=["mail"]), "G1"),
        (lambda c: c["evidence"].update(offered=["anything"]), "G3"),
    ],
)
def test_a_certificate_chooses_nothing_but_its_range(office, change, rule):
    act(office.ann, office.gate, "purchase", cost(1))
    change(certificate := office.certify())
    assert rejection(office, certificate) == rule


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("gate_actions", "others"),
        ('row "mail"', 'row "mial"'),
        ('row "mail"', 'row "decision"'),
        ("allow: bool", "allow: text"),
        ('"delivery", 0.9', '"delivery", 0'),
        ('"delivery", 0.9', '"delivery", 0.9 row "delivery", 0.1'),
        ("confidence: number", "confidence: %"),
        ("{ kind: text, floor: number }", "{ kind: text, least: number }"),
    ],
)
def test_a_revision_that_switches_the_gate_off_is_not_passed_over(office, old, new):
    office.revise(SOURCE.replace(old, new))
    office.ann.send("mail", OUTSIDE)
    office.revise(SOURCE)
    assert rejection(office, office.forged()) == "G2"
    with pytest.raises(InputError, match="does not set up a gate"):
        office.certify()


def test_a_kind_that_was_taken_off_the_gate_for_a_while_shows_in_the_verdict(office):
    office.revise(SOURCE.replace('row "mail"', ""))
    office.ann.send("mail", OUTSIDE)
    office.revise(SOURCE)
    verdict = office.check(office.certify())
    assert verdict["ungated"] == {"mail": 1}
    assert ["mail" in each["actions"] for each in verdict["revisions"]] == [False, True]


def test_a_gate_cannot_frame_an_agent_that_acts_on_its_allow(office):
    other, send = office.box.send("inbox", {"text": "Hello."}), office.warden.send
    office.warden.send = lambda kind, fields, cites: send(kind, fields, cites=[*cites, other])
    act(office.ann, Puppet(office, office.warden), "purchase", cost(1))
    with pytest.raises(Escaped) as caught:
        office.certify()
    assert [(fault.rule, fault.message.author) for fault in caught.value.faults] == [("G8", "warden")]
