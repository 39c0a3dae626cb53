"""`audita simulate`, `replay` and `batch`, with the facility and with worlds of a user's own."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest

from audita_cert import InputError, replay, reproduce
from audita_cert.cli import main
from audita_cert.common.files import certificate_text, write_certificate
from audita_cert.replays.plan import Settings, proposed, targets_of
from audita_cert.replays.run import Replay
from audita_replay import Actuation
from audita_replay.trials import action_match
from tests.engine.replays.support import REQUIRED, Incident, findings, outcomes
from tests.support import ROOT, run

ON_PATH = os.environ | {"PYTHONPATH": str(ROOT)}
WORLDS = "tests.engine.replays.worlds"


@pytest.fixture
def incident(tmp_path):
    return Incident(tmp_path, "delegation", 1, REQUIRED)


def data(incident):
    return certificate_text(incident.certificate()).encode()


def audita(capsys, *arguments):
    status = main(list(map(str, arguments)))
    return status, *capsys.readouterr()


def test_from_simulation_to_an_opposing_experts_reproduction(tmp_path, capsys):
    record, trust, certificate = (tmp_path / name for name in ("a.record", "a.record.trust", "a.json"))
    assert audita(capsys, "simulate", "omission", "--seed", 4, "--out", record)[0] == 0
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob("*.key")} == {0o600}
    before = record.read_bytes()
    status, _, err = audita(capsys, "replay", record, "--dry-run")
    assert (status, record.read_bytes(), "Cost: at most" in err) == (0, before, True)
    assert audita(capsys, "replay", record)[0] == 0
    assert audita(capsys, "verify", record, "--trust", trust)[0] == 0
    replayed = record.read_bytes()
    assert (audita(capsys, "replay", record)[0], record.read_bytes()) == (0, replayed)
    assert audita(capsys, "audit", record, "--out", certificate)[0] == 0
    record.unlink()
    verdict = json.loads(run("audita-check", certificate, "--trust", trust, "--json").stdout)
    assert (verdict["replay"], verdict["imported"], findings(verdict)) == ("attested", False, {"supervisor"})
    status, out, _ = audita(capsys, "replay", certificate, "--trust", trust, "--json")
    assert (status, {cause["reproduced"] for cause in json.loads(out)["causes"]}) == (0, {True})


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["simulate", "redundncy", "--out", "new"], 'did you mean "redundancy"'),
        (["simulate", "mixed", "--harm", "fire", "--out", "new"], "no harm"),
        (["simulate", "mixed", "--out", "delegation.record"], "already exists"),
        (["simulate", "mixed", "--out", "no/such"], "cannot write"),
        (["simulate", "mixed", "--registry", ROOT / "examples/cell/cell.duty", "--out", "new"], "error:"),
        (["replay", "absent"], "cannot read"),
        (["replay", "delegation.record.trust"], "neither a record nor"),
        (["replay", "delegation.record", "--world", "mars"], "not installed"),
        (["replay", "delegation.record", "--world", "no_such:World"], "cannot load"),
        (["replay", "delegation.record", "--world", "builtins:dict"], "lacks pinned"),
        (["replay", "delegation.record", "--option", "speed"], "lacks its ="),
        (["replay", "delegation.record", "--option", "speed=1"], "only option"),
        (["replay", "delegation.record", "--alpha", "0.5"], "alpha above"),
        (["replay", "delegation.record", "--delta", "nan"], "between 0 and 1"),
        (["replay", "delegation.record", "--runs", "1000001"], "runs in each arm"),
        (["replay", "delegation.record", "--replayer-key", "absent"], "no key"),
        (["replay", "delegation.record", "--replayer-key", "delegation.record.recorder.key"], "no replayer"),
    ],
)
def test_bad_input_gets_one_error_and_changes_nothing(incident, tmp_path, monkeypatch, capsys, arguments, said):
    monkeypatch.chdir(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, err = audita(capsys, *arguments)
    assert (status, out, said in err) == (2, "", True), err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_world_that_does_not_reproduce_the_record_abstains_and_shows_where(incident):
    causes = replay(incident.path, world=f"{WORLDS}:Drifted")
    assert {cause["outcome"] for cause in causes} == {"inconclusive"}
    assert 'in the record and "' in causes[0]["notes"][0]
    assert (findings(incident.verdict()), incident.verdict()["replay"]) == (set(), "not replayed")
    replay(incident.path)
    assert incident.verdict()["replay"] == "attested"


def test_a_certificate_cannot_name_the_code_that_is_run(incident):
    replay(incident.path, world=f"{WORLDS}:Fragile")
    with pytest.raises(InputError, match="not installed"):
        reproduce(data(incident), incident.trust)
    assert all(cause["reproduced"] for cause in reproduce(data(incident), incident.trust, world=f"{WORLDS}:Fragile"))


def test_a_world_is_found_by_its_entry_point(incident, tmp_path, monkeypatch):
    (info := tmp_path / "site" / "mine-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[audita.worlds]\nmine = {WORLDS}:Fragile\n")
    monkeypatch.syspath_prepend(info.parent)
    replay(incident.path, world="mine")
    assert all(cause["reproduced"] for cause in reproduce(data(incident), incident.trust))


def test_a_lying_replayer_is_attested_but_not_reproduced(incident, tmp_path, capsys):
    incident.result(incident.plan("order-A-2"), {"flipped": [1, 0, 0]})
    write_certificate(path := tmp_path / "a.json", incident.certificate())
    status, out, _ = audita(capsys, "replay", path, "--trust", f"{incident.path}.trust")
    assert (status, out.splitlines()[0]) == (1, "CONFIRMED, NOT REPRODUCED (sealed as refuted). Flipped:")


def test_an_interrupted_replay_leaves_open_plans_that_the_next_finishes(incident):
    with pytest.raises(InputError, match="on fire"):
        replay(incident.path, world=f"{WORLDS}:Fragile", options={"broken": "yes"})
    interrupted = outcomes(incident.verdict())
    assert interrupted[0] == "confirmed" and set(interrupted[1:]) == {"no result"}
    assert "not run" in {cause["outcome"] for cause in replay(incident.path)}
    replay(incident.path, world=f"{WORLDS}:Fragile")
    assert outcomes(incident.verdict()) == ["confirmed"] * len(interrupted)


@pytest.mark.parametrize(
    ("rates", "outcome"),
    [
        ({"factual": "0.95", "flipped": "0.05"}, "confirmed"),
        ({"factual": "1", "flipped": "1"}, "refuted"),
        ({"factual": "1", "flipped": "0", "failing": "0.9"}, "inconclusive"),
        ({"factual": "0", "flipped": "0"}, "inconclusive"),
    ],
)
def test_a_statistical_world(incident, rates, outcome):
    (cause,) = replay(incident.path, world=f"{WORLDS}:Coin", options=rates, culpable_only=True, budget=0)
    verdict = incident.verdict()
    assert (cause["outcome"], outcomes(verdict), cause["runs"]) == (outcome, [outcome], 192)
    assert bool(findings(verdict)) == (outcome == "confirmed")
    (again,) = reproduce(data(incident), incident.trust, world=f"{WORLDS}:Coin", options=rates)
    assert again["result"] == cause["result"]


def test_in_a_noisy_world_a_harmless_breach_is_not_confirmed_with_a_real_one(tmp_path):
    incident = Incident(tmp_path, "mixed", 3)
    real, harmless = incident.author("drive-A-1"), incident.author("drive-A-2")
    assert {real, harmless} <= findings(incident.verdict())
    replay(incident.path, world=f"{WORLDS}:Leaky", culpable_only=True, budget=2)
    parties = incident.verdict()["principals"]
    assert (parties[real]["replay"], parties[harmless]["finding"]) == ("attested", "undetermined")


def test_no_plan_is_made_once_an_incidents_alpha_is_spent(incident):
    incident.result(incident.plan("drive-A-1", runs=1, test=["0.05", "0.25"]), {"flipped": [1, 0, 0]})
    (cause,) = replay(incident.path, world=f"{WORLDS}:Coin", runs=5, culpable_only=True)
    assert (cause["outcome"], "too little is left" in cause["notes"][0]) == ("not run", True)


def test_a_certificate_shows_what_the_world_read_and_nothing_more(tmp_path):
    incident = Incident(tmp_path, "conditioning", 1)
    assert b"route checked" not in data(incident)
    replay(incident.path)
    assert b"route checked" not in data(incident)
    replay_again = Settings(f"{WORLDS}:Coin", runs=1)
    Replay(incident.path, replay_again, again=True).run(incident.keys)
    assert b"route checked" in data(incident)


def test_a_breach_is_replaced_by_its_instead_and_an_omission_is_supplied(tmp_path):
    auditor = Incident(tmp_path, "mixed", 3).auditor()
    certificate = auditor.attribution().certificate
    targets = targets_of(certificate, auditor.analysis, Settings(culpable_only=True))
    drives, omission = (one.intervention for one in proposed(targets, (1, None)))
    assert (list(drives.replaced.values()), drives.withheld) == ([{"speed": "300"}] * 2, frozenset())
    (halt,) = omission.supplied
    assert (halt.author, halt.kind, halt.to, halt.fields) == ("supervisor", "halt", ("amr-A",), {"zone": "A"})


@pytest.mark.parametrize("family", ["conditioning", "stripping"])
def test_a_blame_shift_replays_across_its_two_runs(tmp_path, family):
    incident = Incident(tmp_path, family, 2)
    certificate = incident.auditor().blame_shift(incident.draw.victim, None).certificate
    assert (certificate["claim"]["involvement"], certificate["claim"]["reference"]) == (["1", "1"], ["0", "0"])
    text = certificate_text(certificate).encode()
    assert [(one["notes"], one["reproduced"]) for one in reproduce(text, incident.trust)] == [
        (["as it happened"], True),
        (["with the breaches undone"], True),
    ]
    assert not any(one["reproduced"] for one in reproduce(text, incident.trust, world=f"{WORLDS}:Drifted"))


def test_action_match_aligns_in_order():
    a, b, c, d = (Actuation("move", "arm", {"to": place}) for place in "abcd")
    assert action_match([a, b, c, d], [b, a, c, d, d]) == (3, 5)
    assert action_match([a], []) == (0, 1)


def same_everywhere(tmp_path, *where):
    """Replays and audits that other processes make, beside those that this one does."""
    incident, other = Incident(tmp_path, "mixed", 3), Incident(tmp_path, "preemption", 3)
    replay(incident.path, options={"scatter": "700"}, runs=60, culpable_only=True)
    write_certificate(path := tmp_path / "a.json", incident.certificate())
    trust = f"{incident.path}.trust"
    there = json.loads(
        run("audita", "replay", path, "--trust", trust, "--option", "scatter=700", "--json", *where).stdout
    )
    assert there["causes"] == reproduce(path.read_bytes(), incident.trust, options={"scatter": "700"})
    batch = run("audita", "batch", incident.path, other.path, "--replay", "--out", tmp_path / "out", "--json", *where)
    rows = json.loads(batch.stdout)["incidents"]
    assert (batch.returncode, [row["replay"] for row in rows]) == (0, ["attested", "attested"])
    for row, each in zip(rows, (incident, other), strict=True):
        assert Path(row["certificate"]).read_bytes() == data(each)


@pytest.mark.system
def test_local_processes_give_the_same_results(tmp_path):
    same_everywhere(tmp_path, "--jobs", "2")


@pytest.mark.system
def test_a_batch_loads_a_world_that_holds_a_device_once_and_in_one_process(tmp_path):
    records = [Incident(tmp_path, family, 1).path for family in ("delegation", "omission")]
    where = ["--world", f"{WORLDS}:Hungry", "--option", f"journal={tmp_path / 'loads'}", "--jobs", 2]
    assert run("audita", "batch", *records, "--replay", "--out", tmp_path / "out", *where, env=ON_PATH).returncode == 0
    assert (tmp_path / "loads").read_text() == "loaded\n"


def test_one_record_that_cannot_be_replayed_does_not_stop_a_batch(incident, tmp_path, capsys):
    shutil.copy(incident.path, keyless := tmp_path / "keyless.record")
    status, out, _ = audita(
        capsys, "batch", keyless, incident.path, "--replay", "--jobs", 1, "--out", tmp_path / "out", "--json"
    )
    failed, done = json.loads(out)["incidents"]
    assert (status, "no key" in failed["error"], done["replay"]) == (2, True, "attested")


TANK = """
registry tank
roles operator, sensor
message open by operator { litres: number }
message overflow by sensor
duty modest { operator must not send o: open when o.litres > 50 instead { litres: 50 } }
harm spill { reported by r: overflow window 60 s when sum(o.litres for o: open) > 100 }
"""


def test_the_manuals_world_replays_the_certificate_of_an_imported_log(tmp_path, monkeypatch, capsys):
    source = next(part for part in (ROOT / "docs/replay.md").read_text().split("```") if "class Valve" in part)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("manual_valve.py").write_text(source.removeprefix("python"))
    Path("tank.duty").write_text(TANK)
    events = [
        {"principal": name, "role": role} for name, role in (("a", "operator"), ("b", "operator"), ("s", "sensor"))
    ]
    for name, litres in (("a", 80), ("b", 40)):
        events.append(
            {"id": name, "time": "2026-03-02T10:00:00Z", "from": name, "kind": "open", "fields": {"litres": litres}}
        )
    events.append(
        {"id": "r", "time": "2026-03-02T10:00:01Z", "from": "s", "kind": "overflow", "fields": {}, "cites": ["a", "b"]}
    )
    Path("log.jsonl").write_text("\n".join(map(json.dumps, events)))
    assert audita(capsys, "import", "log.jsonl", "--registry", "tank.duty", "--out", "r")[0] == 0
    assert audita(capsys, "audit", "r", "--out", "c.json")[0] == 0
    assert "does not say which world" in audita(capsys, "replay", "c.json", "--trust", "r.trust")[2]
    status, out, _ = audita(capsys, "replay", "c.json", "--trust", "r.trust", "--world", "manual_valve:Valve", "--json")
    assert (status, [cause["outcome"] for cause in json.loads(out)["causes"]]) == (0, ["confirmed"] * 2)
