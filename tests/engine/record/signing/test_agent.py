"""Nothing signed is given up, and the word says truly what was only attempted, and how long its author waited."""

import threading
import time

import pytest

from audita_cert import Agent, InputError, Journal, Mismatch, PrivateKey, Refused, Secret, Sent, Unavailable
from audita_cert.record.signing import clock
from audita_check.encoding import SECOND, digest
from tests.engine.record.forger import warehouse
from tests.engine.record.signing.link import HALT, holes, linked, recorded, restarted, word

PERSON = {"zone": "A", "occupied": True}


def attempts(world, name):
    """For each of its messages, whether the checker takes it for an attempt."""
    own = word(world, name)
    return [own.is_attempt(said) for said in own.statements if said.type == "message"]


def test_a_send_that_raised_is_delivered_later_as_an_attempt(world):
    agent = linked(world)
    agent.log.up = False
    with pytest.raises(Unavailable):
        agent.send("halt", HALT)
    assert (agent.deliver(), recorded(world.log, "remote", "message")) == (False, [])
    agent.log.up = True
    assert agent.deliver()
    assert attempts(world, "remote") == [True]
    agent.send("halt", HALT)
    agent.send("halt", HALT)
    assert [each["attempts"] for each in recorded(world.log, "remote", "message")] == [[], [1], []]
    assert (attempts(world, "remote"), holes(world, "remote")) == ([True, False, False], [])


@pytest.mark.parametrize("slip", ["recipient", "superseded", "already holds"])
def test_what_only_the_recorder_refuses_is_recorded_as_an_attempt(world, slip):
    agent = world["supervisor"]
    agent.send("halt", HALT, name="first")
    if slip == "superseded":
        world.operator.revise(warehouse() | {"name": "second"})
    options = {"recipient": {"to": "nobody"}, "already holds": {"name": "first"}}.get(slip, {})
    with pytest.raises(Refused, match=slip):
        agent.send("halt", HALT, **options)
    assert len(recorded(world.log, "supervisor", "message")) == 2
    agent.send("halt", HALT, wait=False, **options)  # Its caller has acted on this one.
    assert (attempts(world, "supervisor"), holes(world, "supervisor")) == ([False, True, False], [])


@pytest.mark.parametrize(
    ("kind", "fields", "options"),
    [
        ("hlat", HALT, {}),
        ("halt", {"zoen": "A"}, {}),
        ("halt", {"zone": None}, {}),
        ("contact", HALT, {}),
        ("halt", HALT, {"name": "#3"}),
        ("halt", HALT, {"name": ""}),
        ("halt", HALT, {"to": "a\nb"}),
        ("halt", HALT, {"pins": {"model": 1}}),
        ("halt", HALT, {"pins": {"model": "x" * 2**20}}),
        ("halt", HALT, {"annotations": {"why": 1}}),
    ],
)
def test_a_slip_that_the_agent_can_see_raises_before_anything_is_signed(world, kind, fields, options):
    agent, person = world["supervisor"], world["scanner"].send("presence", PERSON)
    before = agent.journal.read().statements
    with pytest.raises(InputError):
        agent.send(kind, fields, cites=[person], **options)
    assert agent.journal.read().statements == before


def test_a_receipt_and_a_stop_need_no_recorder(world):
    agent, person = linked(world), world["scanner"].send("presence", PERSON)
    agent.log.up, agent.log.delay, start = False, 8, world.clock()
    agent.acknowledge(person)
    agent.acknowledge(person)
    agent.send("halt", HALT, cites=[person], wait=False)
    assert world.clock() == start
    agent.log.up = True
    agent.deliver()
    _, receipt, halt = recorded(world.log, "remote")
    assert (receipt["sender"], receipt["clock"], halt["clock"], halt["waited"]) == ("scanner", *[str(start)] * 2, "0")
    assert attempts(world, "remote") == [False]


def test_waited_counts_callers_and_not_the_background(world):
    agent = linked(world)
    agent.log.delay = 2
    agent.send("halt", HALT)
    agent.send("halt", HALT, wait=False)
    agent.deliver()
    world.clock.advance(30)
    agent = restarted(world, agent)
    agent.send("halt", HALT)
    assert [int(each["waited"]) for each in recorded(world.log, "remote", "message")] == [0, 2 * SECOND, 2 * SECOND]


def test_no_call_waits_behind_another_threads(world):
    agent, person = linked(world), world["scanner"].send("presence", PERSON)
    entered, release = threading.Event(), threading.Event()

    def stall(*submissions):
        del agent.log.append
        entered.set()
        release.wait(60)
        return world.log.append(*submissions)

    agent.log.append = stall
    (stalled := threading.Thread(target=agent.send, args=("halt", HALT))).start()
    entered.wait(60)
    world.clock.advance(3)
    agent.acknowledge(person)
    agent.send("halt", HALT)
    assert stalled.is_alive()
    release.set()
    stalled.join()
    waits = [(each["type"], int(each["waited"])) for each in recorded(world.log, "remote")[1:]]
    assert waits == [("message", 0), ("receipt", 3 * SECOND), ("message", 3 * SECOND)]


def test_a_stop_goes_ahead_of_a_thread_that_holds_the_lock(world):
    agent = linked(world)
    with agent.lock:
        (stop := threading.Thread(target=agent.send, args=("halt", HALT), kwargs={"wait": False})).start()
        stop.join(60)
        assert not stop.is_alive()


def test_what_is_only_signed_waits_for_its_caller_or_for_resync(world):
    agent = world["supervisor"]
    first, _ = agent.sign_message("halt", HALT), agent.sign_message("halt", HALT)
    world.log.seal()
    assert recorded(world.log, "supervisor", "message") == []
    world.log.append(*first.submissions)
    agent.resync()
    assert (attempts(world, "supervisor"), holes(world, "supervisor")) == ([False, True], [])


def test_a_statement_that_cannot_be_taken_holds_up_no_other_and_is_tried_again(world):
    agent = world["supervisor"]
    agent.clock = lambda: world.clock() + 100 * SECOND
    with pytest.raises(Refused, match="ahead"):
        agent.send("halt", HALT)
    agent.clock = world.clock
    agent.send("halt", HALT)
    assert [each["seq"] for each in recorded(world.log, "supervisor", "message")] == [2]
    world.clock.advance(100)
    world.log.seal()
    assert [each["seq"] for each in recorded(world.log, "supervisor", "message")] == [2, 1]


def test_an_acceptance_that_was_refused_can_be_signed_again(world):
    agent, revision = world["supervisor"], world.operator.revise(warehouse() | {"name": "second"})
    agent.clock = lambda: world.clock() + 10**6 * SECOND
    with pytest.raises(Refused, match="ahead"):
        agent.accept(revision)
    agent.clock = world.clock
    agent.accept(revision)
    assert agent.send("halt", HALT)


def test_a_restart_leaves_a_hole_only_without_the_journal(world):
    agent = Agent(world.log, "supervisor", world["supervisor"].key, clock=world.clock)
    agent.send("halt", HALT)
    before = len(holes(world, "supervisor"))
    restarted(world, agent).send("halt", HALT)
    assert len(holes(world, "supervisor")) == before
    world.clock.advance(5)
    restarted(world, agent, journal=Journal()).send("halt", HALT)
    *_, one, other = recorded(world.log, "supervisor", "message")
    assert (other["seq"], other["latest"]) == (one["seq"] + 2, {"@hole": [one["seq"] + 1, other["clock"]]})
    assert len(holes(world, "supervisor")) == before + 1


def test_a_handover_keeps_the_word_whole(world):
    agent, new = linked(world), PrivateKey()
    old = restarted(world, agent)
    with pytest.raises(Refused, match="another party"):
        agent.hand_over(world["scanner"].key)
    agent.send("halt", HALT)
    agent.log.up = False
    with pytest.raises(Unavailable):
        agent.hand_over(new)
    agent.send("halt", HALT, wait=False)
    with pytest.raises(InputError, match="handed this key over"):
        old.send("halt", HALT)
    agent.log.up = True
    agent.deliver()
    own = word(world, "remote")
    assert [said.type for said in own.statements if own.owns(said)] == ["accept", "message", "handover", "message"]
    assert (own.principal.own_keys, own.lost_its_key) == ([old.key.public, new.public], False)


def test_holders_are_those_that_the_acceptance_lists(world):
    agent = linked(world)
    world.join("amr-8", "robot")
    assert agent.holders("robot") == ["amr-7"]
    world.operator.revoke("amr-7")
    assert agent.holders("robot", refresh=True) == agent.holders("robot", refresh=True) == ["amr-8"]
    agent.deliver()
    assert [each["holders"]["robot"] for each in recorded(world.log, "remote")] == [["amr-7"], ["amr-8"]]
    for role in ("robto", "dispatcher"):
        with pytest.raises(InputError, match=role):
            agent.holders(role)


def test_a_receiver_checks_a_message_against_its_id(world):
    scanner, boss = world["scanner"], world["supervisor"]
    person, other = scanner.send("presence", PERSON, to="supervisor"), scanner.send("presence", PERSON)
    proof = scanner.proof(person)
    assert boss.check(person, PERSON, proof) == (("supervisor",), (), world.clock())
    for message, fields, given in (
        (person, PERSON | {"zone": "B"}, proof),
        (person, PERSON | {"zone": Secret("A")}, proof),
        (person, {"zone": "A"}, proof),
        (person._replace(author="amr-7"), PERSON, proof),
        (person._replace(kind="contact"), HALT, proof),
        (other, PERSON, proof),
        *((person, PERSON, junk) for junk in (None, "", "[]", proof[:-3], proof.replace("==", ""))),
    ):
        with pytest.raises(Mismatch):
            boss.check(message, fields, given)
    with pytest.raises(InputError, match="not among"):
        scanner.proof(Sent(digest("nothing"), "presence", "scanner"))


@pytest.mark.parametrize("step", [3600 * SECOND, -3600 * SECOND])
def test_the_default_clock_slews_and_never_steps(monkeypatch, step):
    now = {"system": 10**18, "elapsed": 5}
    monkeypatch.setattr(time, "time_ns", lambda: now["system"])
    monkeypatch.setattr(clock, "_elapsed", lambda: now["elapsed"])
    slewing = clock.SlewingClock()
    assert slewing() == 10**18
    now["system"], now["elapsed"] = 10**18 + step + SECOND, 5 + SECOND
    assert slewing() - 10**18 == SECOND + (SECOND // 1000 if step > 0 else -SECOND // 1000)
    now["system"], now["elapsed"] = now["system"] + 4_000_000 * SECOND, now["elapsed"] + 4_000_000 * SECOND
    assert slewing() == now["system"]


def test_a_default_clock_that_the_system_left_far_behind_starts_again_after_a_hole(world, monkeypatch):
    error = [0]
    monkeypatch.setattr(time, "time_ns", lambda: world.clock() + error[0])
    error[0] = 3600 * SECOND
    agent = Agent(world.log, "supervisor", world["supervisor"].key)
    error[0] = 0
    with pytest.raises(Refused, match="ahead"):
        agent.send("halt", HALT)
    agent.send("halt", HALT)
    assert "@hole" in recorded(world.log, "supervisor", "message")[0]["latest"]


def test_an_agent_warns_if_its_key_is_not_of_its_word(world, caplog):
    agent = linked(world)
    agent.hand_over(PrivateKey())
    restarted(world, agent)
    assert caplog.text == ""
    world.operator.rotate("remote", (key := PrivateKey()).public)
    Agent(agent.log, "remote", key, clock=world.clock)
    assert 'not of the word of "remote"' in caplog.text
