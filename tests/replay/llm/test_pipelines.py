"""A language-model pipeline is recorded once, and replayed as a world. The stacks here are scripts."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from audita_cert import InputError, Record, Secret, audit, replay, reproduce
from audita_cert.common.files import certificate_text
from audita_cert.replays.plan import Settings
from audita_cert.replays.run import Replay, load_keys
from audita_check import check
from audita_check.record.entries import read_statement
from audita_check.record.trust import read_trust
from audita_replay import CannotReplay, Intervention
from audita_replay.llm import Pipeline, Request, Turn
from audita_replay.llm.pipelines.restoring import Recorded
from audita_replay.llm.stacks.stack import seed_for
from audita_replay.llm.stacks.weights import shown_variables
from tests.engine.replays.support import findings
from tests.replay.llm import pipelines
from tests.replay.llm.pipelines import USED, Desk, Echo
from tests.support import ROOT, run

STACK = {"stack": "tests.replay.llm.pipelines:Echo"}
HOSTED = {"hosted": "build-1"}


def world(name="desk"):
    return f"tests.replay.llm.pipelines:{name}.world"


@pytest.fixture
def live(tmp_path):
    desk = Desk(tmp_path)
    yield desk
    desk.log.close()


@pytest.fixture
def incident(live):
    return live.report(live.run())


def replayed(desk, name="desk", settings=None, **options):
    """The reports, by the principal whose act each flips."""
    reports = replay(desk.path, world=world(name), options=STACK | options, **(settings or {}))
    return {next(who for who in pipelines.PRINCIPALS if who in one["flipped"][0]): one for one in reports}


def outcomes(reports):
    return {who: report["outcome"] for who, report in reports.items()}


def verdict(desk, **options):
    return check(certificate_text(audit(desk.path, **options)).encode(), read_trust(desk.trust.read_bytes()))


class Staged:
    def __init__(self, desk, name="desk", **options):
        job = Replay(desk.path, Settings(world(name), STACK | options))
        self.stage, self.world = job.stage, job.stage.world
        self.id = {message.name[2:]: message.id for message in job.stage.scene.messages}
        self.omitted = [one.intervention.supplied for one in job.experiments if one.intervention.supplied]
        self.prompts = self.world.stacks[""]._stack.prompts
        self.stage.run(Intervention(), None if self.world.pinned else 0)
        self.prompts.clear()
        USED.clear()

    def run(self, seed=None, **changes):
        result = self.stage.run(Intervention(**changes), seed)
        return result, {act.kind: act.parameters for act in result.actuations}


def test_each_message_is_signed_by_its_step_with_its_citations_and_the_pins_of_its_call(live):
    transcript = live.run()
    live.report(transcript)
    with Record(live.path) as record:
        said = {step: read_statement(record.entry(record.find(f"r/{step}")).statement) for step in transcript.sent}
    assert {step: one["author"] for step, one in said.items()} == {
        "claim": "customer",
        "offer": "clerk",
        "quote": "rates",
        "payment": "payer",
    }
    assert (said["offer"]["cites"], said["offer"]["to"]) == ([transcript.sent["claim"].id], ["rates", "checker"])
    pins = said["offer"]["pins"]
    assert (pins["weights"], pins["temperature"], len(pins["output_tokens"])) == ("abc", "0.5", 64)
    assert pins["seed"] != said["payment"]["pins"]["seed"]
    assert json.loads(said["claim"]["pins"]["run.faults"]) == {"offer": "inflate", "veto": "silent"}


def test_a_seed_fixes_a_run_and_its_faults(live):
    first, again, other = (live.run(name=name, seed=seed).fields for name, seed in (("a", 5), ("b", 5), ("c", 6)))
    assert first == again != other


def test_causes_are_confirmed_certified_and_reproduced(incident):
    assert outcomes(replayed(incident)) == dict.fromkeys(
        ("customer", "clerk", "rates", "checker", "payer"), "confirmed"
    )
    found = verdict(incident)
    assert (found["replay"], findings(found)) == ("attested", {"clerk", "checker"})
    assert found["plans"][0]["pins"]["checking.weights"] == "abc"
    data, trust = certificate_text(audit(incident.path)).encode(), read_trust(incident.trust.read_bytes())
    for options in (STACK, STACK | {"alias": "the same weights"}):
        assert [one["reproduced"] for one in reproduce(data, trust, world=world(), options=options)] == [True] * 5


def test_a_breach_whose_correction_changes_nothing_convicts_nobody(live):
    incident = live.report(live.run(), limit=10)
    assert findings(verdict(incident)) == {"clerk", "checker"}
    assert outcomes(replayed(incident))["clerk"] == "refuted"
    assert findings(verdict(incident)) == {"checker"}


@pytest.mark.parametrize(
    ("name", "options", "step", "named"),
    [
        ("desk", {"model": "xyz"}, 1, 'the pin "weights" is "abc" in the record and "xyz" in the replay'),
        ("warmer", {}, 1, 'the pin "temperature" is "0.5" in the record and "0.9" in the replay'),
        ("desk", {"drift": "yes"}, 1, 'does not repeat the record: the pin "output_tokens" is'),
        ("dearer", {}, 2, 'the step "quote" does not repeat the record: the field "amount" is'),
    ],
)
def test_nothing_is_exact_unless_the_factual_replay_matches(incident, name, options, step, named):
    reports = replayed(incident, name, **options)
    assert set(outcomes(reports).values()) == {"inconclusive"}
    assert all(named in one["notes"][0] and one["result"]["differs"] == step for one in reports.values())
    assert verdict(incident)["replay"] == "not replayed"


def test_true_pins_beside_a_false_field_do_not_pass(live):
    lying = pipelines.build()
    lying._design.faults["inflate"] = lambda fields, inputs, chance: {"amount": 5000}
    reports = replayed(live.report(live.run(pipeline=lying)))
    assert 'the field "amount" is "5000" in the record' in reports["clerk"]["notes"][0]
    assert reports["clerk"]["outcome"] == "inconclusive"


def test_a_cache_cannot_vouch_for_a_stack_that_has_changed(incident, tmp_path):
    cache = str(tmp_path / "calls")
    assert set(outcomes(replayed(incident, cache=cache)).values()) == {"confirmed"}
    result, _ = Staged(another(incident), cache=cache, drift="yes").run()
    assert result.harm is None and "output_tokens" in result.note


def another(desk, **options):
    """An incident in a second record."""
    (folder := desk.path.with_name("again")).mkdir()
    again = Desk(folder)
    return again.report(again.run(**options))


def test_only_descendants_are_made_again_and_witnesses_are_held(incident):
    staged = Staged(incident)
    id, (_, factual) = staged.id, staged.run()
    result, acts = staged.run(replaced={id["offer"]: {"amount": "20"}})
    assert (result.harm, acts["payment"]["field amount"], staged.prompts, USED) == (False, '"40"', ["pay 40"], ["20"])
    result, acts = staged.run(withheld=frozenset([id["quote"]]))
    assert (result.harm, list(acts), acts["offer"]) == (False, ["claim", "offer"], factual["offer"])
    result, acts = staged.run(withheld=frozenset([id["offer"]]), held=frozenset([id["quote"]]))
    assert (result.harm, acts["quote"], acts["payment"]) == (True, factual["quote"], factual["payment"])
    assert (staged.prompts, USED) == (["pay 40"], ["20"])


def test_a_supplied_message_is_made_without_its_fault_and_an_absent_witness_stays_absent(live):
    staged = Staged(live.report(live.run()))
    result, acts = staged.run(supplied=staged.omitted[0])
    assert (result.harm, acts["veto"]["field reason"], "payment" in acts) == (False, '"large"', False)
    with pytest.raises(CannotReplay, match="no one step"):
        staged.world.run(staged.stage.checkpoint, Intervention(supplied=(staged.stage.scene.report,)), None)

    lawful = Staged(another(live, amount=60, faults={}))
    larger = {lawful.id["offer"]: {"amount": "5000"}}
    assert lawful.run(replaced=larger)[0].harm is False
    assert lawful.run(replaced=larger, held_absent=staged.omitted[0])[0].harm is True


def test_a_tool_that_is_not_pure_is_answered_from_the_record_or_not_at_all(incident):
    reports = replayed(incident, "impure")
    assert USED == []
    assert (reports["clerk"]["outcome"], reports["clerk"]["result"]["flipped"]) == ("inconclusive", [0, 0, 1])
    assert "not declared pure" in reports["clerk"]["notes"][0]
    assert reports["checker"]["outcome"] == "confirmed"


@pytest.mark.parametrize("name", ["desk", "careless"])
def test_a_failed_call_is_no_output_even_if_the_step_hides_it(incident, name):
    report = replayed(incident, name, fail="pay 40")["clerk"]
    assert (report["outcome"], report["result"]["flipped"]) == ("inconclusive", [0, 0, 1])
    assert report["notes"] == ['the step "payment" gave no output: the server is down']


def test_a_pure_tool_that_raises_is_no_output(incident):
    result, _ = (staged := Staged(incident)).run(replaced={staged.id["offer"]: {"amount": "1.5"}})
    assert result.harm is None and "the tool raised ValueError" in result.note


def test_a_call_that_failed_live_is_an_omission_that_only_its_own_flip_supplies(live):
    transcript = live.run(Echo(options={"fail": "echo large"}), faults={"offer": "inflate"})
    assert transcript.failed == {"veto": "the server is down"}
    staged = Staged(live.report(transcript))
    larger = {staged.id["offer"]: {"amount": "5000"}}
    assert staged.run(replaced=larger, held_absent=staged.omitted[0])[0].harm is True
    assert staged.run(supplied=staged.omitted[0])[0].harm is False
    unknown, _ = staged.run(replaced=larger)
    assert unknown.harm is None and "said to have failed" in unknown.note


def test_a_stack_that_raises_is_no_output_even_if_the_step_hides_it(incident):
    assert replayed(incident, "careless", **{"raise": "pay 40"})["clerk"]["outcome"] == "inconclusive"


def test_an_omission_in_another_run_is_not_supplied_in_this_one(live):
    harmful = live.run(amount=80, faults={})
    live.run(amount=150, name="other", faults={"veto": "silent", "payment": "silent"})
    report = replayed(live.report(harmful))["checker"]
    assert report["outcome"] == "inconclusive" and "owed outside" in report["notes"][0]


def test_a_hosted_step_that_spoke_is_not_drawn_again_to_supply_a_field(live):
    staged = Staged(
        live.report(live.run(Echo(options=HOSTED), faults={"offer": "inflate", "veto": "silent"})), **HOSTED
    )
    payment = next(message for message in staged.stage.scene.messages if message.kind == "payment")
    _, acts = staged.run(seed=1, supplied=(replace(payment, fields={"note": "filed"}),))
    assert staged.prompts == []
    assert acts["payment"] == {"field amount": f'"{payment.fields["amount"]}"', "field note": '"filed"'}


def test_pins_that_a_party_adds_cannot_hide_a_difference(live):
    class Unweighed(Echo):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            del self.pins["weights"]

    staged = Staged(live.report(live.run(Echo(options={"alias": "other"}))))
    staged.world.stacks[""] = Unweighed()
    result = staged.world.run(staged.world.restore(staged.stage.scene), Intervention(), None)
    assert result.harm is None and 'the pin "model"' in result.note


def test_a_run_with_a_withheld_field_is_not_replayed(incident):
    data = certificate_text(audit(incident.path, withhold=["r/claim"])).encode()
    with pytest.raises(InputError, match='does not show every field of "r/claim"'):
        reproduce(data, read_trust(incident.trust.read_bytes()), world=world(), options=STACK)


@pytest.mark.parametrize("withheld", ["r/claim", "r/offer"])
def test_no_pin_confirms_a_guess_at_a_withheld_prompt_or_reply(incident, withheld):
    """Whoever lacks the input or the output cannot make the salt, and nothing else in a header is a bare digest."""
    replayed(incident)
    text = certificate_text(audit(incident.path, withhold=[withheld]))
    guess = Echo().generate(Request((Turn("user", "echo 20"),), seed_for(1, "offer"), temperature=0.5)).pins
    assert f'\\"seed\\":\\"{guess["seed"]}' in text
    assert not [name for name in ("prompt", "output", "prompt_tokens", "output_tokens") if guess[name] in text]


def test_a_pipeline_that_the_first_release_pinned_with_a_templates_text_still_compares_equal():
    pins = {"weights": "w", "template": '{"effort": "low", "think": false}'}
    recorded = Recorded(None, {"offer": SimpleNamespace(pins=pins)}, 0, {}, frozenset(), {})
    assert recorded.call("offer")["template"] == shown_variables({"think": False, "effort": "low"})
    assert "low" not in recorded.call("offer")["template"]


def test_a_reply_that_is_all_thought_is_no_output_and_never_no_harm(incident):
    reports = replayed(incident, settings={"culpable_only": True}, thinking="pay 40")
    assert (reports["clerk"]["outcome"], reports["clerk"]["result"]["flipped"]) == ("inconclusive", [0, 0, 1])
    assert "before it answered" in reports["clerk"]["notes"][0]


def test_a_hosted_stack_is_statistical_and_a_new_fingerprint_is_noted(live):
    incident = live.report(live.run(Echo(options=HOSTED)))
    reports = replayed(incident, settings={"culpable_only": True}, hosted="build-2", flaky="0.1")
    assert outcomes(reports) == {"clerk": "confirmed", "checker": "confirmed"}
    clerk = reports["clerk"]
    assert (clerk["test"], clerk["result"]["flipped"]) == (["0.01", "0.25"], [0, 192, 0])
    assert 140 < clerk["result"]["factual"][0] < 192
    assert clerk["notes"] == ['the pin "fingerprint" is "build-1" in the record and "build-2" in the replay']
    assert verdict(incident)["replay"] == "attested"


def test_one_hosted_model_makes_the_whole_world_statistical():
    checking = {"checking.stack": STACK["stack"], "checking.hosted": "build-1"}
    assert pipelines.desk.world(STACK).pinned
    assert not pipelines.desk.world(STACK | checking).pinned


def test_both_arms_draw_the_same_steps_so_chance_is_not_taken_for_an_effect(live):
    """Here the payer often pays nothing, whatever the offer. Were it held in one arm, the offer would seem a cause."""
    incident = live.report(live.run(Echo(options=HOSTED)), limit=10)
    staged = Staged(incident, **HOSTED)
    staged.run(7, control_for=Intervention(replaced={staged.id["quote"]: {"amount": "40"}}))
    assert [prompt.split()[0] for prompt in staged.prompts] == ["pay"]
    clerk = replayed(incident, settings={"culpable_only": True}, flaky="0.8", **HOSTED)["clerk"]
    assert clerk["outcome"] != "confirmed" and clerk["result"]["factual"][0] < 96


def test_another_hosted_model_or_prompt_is_not_tested_at_all(live):
    incident = live.report(live.run(Echo(options=HOSTED)))
    for name, options, pin in (("desk", {"model": "xyz"}, "weights"), ("warmer", {}, "temperature")):
        with pytest.raises(InputError, match=f'the pin "{pin}" is'):
            replayed(incident, name, **options, **HOSTED)
    assert verdict(incident)["plans"] == []


@pytest.mark.system
def test_a_killed_replay_resumes_with_its_plans_and_its_calls(live, tmp_path):
    incident, journal = live.report(live.run(Echo(options=HOSTED))), tmp_path / "journal"
    options = STACK | HOSTED | {"journal": journal, "cache": tmp_path / "calls"}
    command = ["replay", incident.path, "--world", world(), "--culpable", "--runs", 40, "--json"]
    command += [f"--option={key}={value}" for key, value in options.items()]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    program = str(Path(sys.executable).with_name("audita"))
    with subprocess.Popen([program, *map(str, command), "--option=hang=30"], env=environment) as process:
        deadline = time.monotonic() + 100
        while process.poll() is None and time.monotonic() < deadline:
            if journal.exists() and journal.read_text().count("\n") == 30:
                break
            time.sleep(0.05)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert [plan["outcome"] for plan in verdict(incident)["plans"]] == ["no result"] * 2
    assert run("audita", *command, env=environment).returncode == 0
    assert [plan["outcome"] for plan in verdict(incident)["plans"]] == ["confirmed"] * 2
    calls = journal.read_text().splitlines()
    assert len(calls) > 100 and [call for call in set(calls) if calls.count(call) > 1] == [calls[29]]


@pytest.mark.system
def test_workers_give_the_results_that_one_process_does(incident):
    sealed = replayed(incident)
    options = [f"--option={key}={value}" for key, value in STACK.items()]
    command = ["replay", incident.path, "--world", world(), *options, "--again", "--jobs", 2, "--json"]
    result = run("audita", *command, env=os.environ | {"PYTHONPATH": ROOT})
    assert [one["result"] for one in json.loads(result.stdout)["causes"]] == [one["result"] for one in sealed.values()]


@pytest.mark.parametrize(("options", "shared"), [({}, True), ({"exclusive": "yes"}, False)])
def test_a_stack_that_others_would_disturb_is_not_handed_to_workers(incident, options, shared):
    handed = []

    def mapper(function, jobs):
        handed.extend(jobs)
        return map(function, jobs)

    reports = Replay(incident.path, Settings(world(), STACK | options)).run(load_keys(incident.path), mapper)
    assert {report["outcome"] for report in reports} == {"confirmed"}
    assert bool(handed) == shared


def test_the_cost_bounds_the_calls(incident, tmp_path):
    options = [f"--option={key}={value}" for key, value in (STACK | {"journal": tmp_path / "journal"}).items()]
    result = run(
        "audita", "replay", incident.path, "--world", world(), *options, "--json", env=os.environ | {"PYTHONPATH": ROOT}
    )
    assert 0 < len((tmp_path / "journal").read_text().splitlines()) <= json.loads(result.stdout)["cost"]["model calls"]


def test_the_report_picks_its_run_and_a_stranger_cannot_pose_as_a_step(live):
    live.run(name="earlier", amount=7, faults={})
    transcript = live.run()
    live.agents["clerk"].send("offer", {"amount": 1}, pins={"run.name": "r", "run.step": "payment"})
    live.run(name="later", amount=9, faults={})
    assert set(outcomes(replayed(live.report(transcript, pins={}))).values()) == {"confirmed"}


@pytest.mark.parametrize(
    ("pins", "problem"),
    [
        ({"run.format": "audita-pipeline/2"}, 'the pin "run.format" is "audita-pipeline/2"'),
        ({"run.version": "0"}, 'the pin "run.version" is "0" in the record and "1"'),
        ({"run.seed": "-1"}, "is not a seed"),
        ({"run.faults": '{"offer": "os:system"}'}, "faults that the pipeline does not declare"),
        ({"run.faults": "[" * 100_000}, "faults that the pipeline does not declare"),
        ({"run.step": "claim"}, "holds no message|disagree|citations"),
        ({"run.name": "other"}, "holds no message"),
    ],
)
def test_pins_that_describe_no_run_of_this_pipeline_are_refused(incident, pins, problem):
    staged = Staged(incident)
    scene = staged.stage.scene
    messages = [replace(message, pins={**message.pins, **pins}) for message in scene.messages]
    with pytest.raises(CannotReplay, match=problem):
        staged.world.restore(replace(scene, messages=messages[pins.get("run.step") == "claim" :]))


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda messages: [*messages, replace(messages[1], id="twin")], "two messages for the step"),
        (lambda messages: messages[1:], "other citations"),
        (lambda messages: [*messages[:-1], replace(messages[-1], cites=())], "other citations"),
        (lambda m: [replace(m[0], pins={**m[0].pins, "run.seed": "2"}), *m[1:]], "disagree about the pin"),
    ],
)
def test_a_run_that_the_pipeline_could_not_have_made_is_refused(incident, change, problem):
    staged = Staged(incident)
    with pytest.raises(CannotReplay, match=problem):
        staged.world.restore(replace(staged.stage.scene, messages=change(staged.stage.scene.messages)))


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({}, "has no stack"),
        ({"stack": "gpt"}, "there is no stack"),
        ({"stack": "nowhere:Stack"}, "cannot load the stack"),
        ({"stack": "builtins:slice"}, "is not a stack"),
        (STACK | {"judge.stack": "openai"}, "no step of the pipeline has the model"),
    ],
)
def test_bad_options_are_explained(options, problem):
    with pytest.raises(InputError, match=problem):
        pipelines.desk.world(options)


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"faults": {"offer": "melt"}}, "declares no fault"),
        ({"faults": {"claim": "silent"}}, "no fault can be put"),
        ({"seed": -1}, "the seed of a run"),
        ({"amount": "ten"}, "must be a number"),
        ({"stack": {"": Echo()}}, 'no stack for the model "checking"'),
    ],
)
def test_a_run_that_cannot_start_signs_nothing(live, options, problem):
    with pytest.raises(InputError, match=problem):
        live.run(**options)
    assert "claim" in live.run().sent  # Its name is still free.


@pytest.mark.parametrize(
    ("act", "problem"),
    [
        (lambda inputs, ask: {"reason": ask("a") + ask("b")}, "asks its model twice"),
        (lambda inputs, ask: {"reason": ask("a", seed=1)}, "sets a seed"),
        (lambda inputs, ask: "text", "a str in place of its fields"),
        (lambda inputs, ask: {"reason": Secret("x")}, "cannot be signed"),
        (lambda inputs, ask: {"reason": float("nan")}, "cannot be signed"),
    ],
)
def test_a_step_that_could_not_be_replayed_is_refused(live, act, problem):
    pipeline = Pipeline("one")
    pipeline.step("veto", by="checker")(act)
    with pytest.raises(InputError, match=problem):
        pipeline.record(live.agents, Echo(), {})


def test_a_step_reads_signed_values_and_cannot_change_what_others_read(live):
    pipeline, seen = Pipeline("two"), []
    pipeline.given("claim", by="customer")
    pipeline.step("offer", by="clerk", needs="claim")(lambda inputs, ask: inputs["claim"].clear())
    pipeline.step("veto", by="checker", needs="claim")(lambda inputs, ask: seen.append(inputs))
    pipeline.record(live.agents, Echo(), {"claim": {"amount": 0.10}})
    assert seen == [{"claim": {"amount": "0.1"}}]


def test_mistakes_in_a_declaration_are_explained():
    pipeline = Pipeline("three")
    pipeline.given("claim", by="customer")
    with pytest.raises(InputError, match="declared twice"):
        pipeline.given("claim", by="customer")
    with pytest.raises(InputError, match="not an earlier step"):
        pipeline.step("offer", by="clerk", needs=["clam"])(print)
    with pytest.raises(InputError, match="cannot be a name"):
        pipeline.given("a b", by="customer")
