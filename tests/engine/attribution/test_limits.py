"""Past a limit of the checker, the error names the rule or the gate, and its remedy works."""

import json
import re
import sys

import pytest

from audita_cert import solver
from audita_cert.attribution import searching
from audita_cert.cli import main
from audita_cert.common import files, progress
from audita_check import budget
from audita_check.grades import check
from audita_check.verdict import grading
from bench import sums

SLOW = """duty thrifty { agent must not send p: purchase when count(x: purchase sent where x.cost < p.cost) > 500 }\n"""


@pytest.fixture
def audita(tmp_path, monkeypatch, capsys):
    """Runs a command beside a record of 200 purchases."""

    def run(line):
        capsys.readouterr()
        return main(line.split()), *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    registry, events = sums.spending(200)
    (tmp_path / "spend.duty").write_text(registry + SLOW)
    (tmp_path / "spend.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))
    assert run("import spend.jsonl --registry spend.duty --out record")[0] == 0
    return run


def limit_work(monkeypatch, work):
    monkeypatch.setattr(solver, "MAX_WORK", work)
    for module in (solver, check, grading):
        monkeypatch.setattr(module, "proof_budget", lambda: budget.proof_budget(work))


def test_too_many_steps_names_the_duty_and_lighter_rules_give_a_verdict(audita, monkeypatch, tmp_path):
    monkeypatch.setattr(budget, "MAX_STEPS", 15_000)
    status, _, error = audita("audit record --out cert")
    assert status == 2
    assert 'the duty "thrifty" takes the most' in error
    assert "look less far back or take it out, and audit with --standard" in error
    (tmp_path / "lighter.duty").write_text((tmp_path / "spend.duty").read_text().replace("sent", "sent within 5 s"))
    assert audita("audit record --standard lighter.duty --out cert")[0] == 0


def test_a_model_too_large_to_check_names_its_widest_gate(audita, monkeypatch, tmp_path):
    limit_work(monkeypatch, 50_000)
    status, _, error = audita("audit record --out cert")
    assert status == 2
    assert 'The widest gate, with 200, is the harm "overspend"' in error
    assert not (tmp_path / "cert").exists()


def test_proofs_that_are_too_much_together_are_cut_down_to_bounds(audita, monkeypatch):
    limit_work(monkeypatch, 250_000)
    principals = json.loads(audita("audit record --out cert --json")[1])["principals"]
    assert any(each["involvement"][0] != each["involvement"][1] for each in principals.values())


def test_a_certificate_too_large_to_read_is_not_written(audita, monkeypatch, tmp_path):
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 1000)
    status, _, error = audita("audit record --out cert")
    assert (status, "--withhold-field" in error, (tmp_path / "cert").exists()) == (2, True, False)


def test_with_no_effort_at_all_every_finding_is_still_settled_and_a_terminal_shows_each_stage(audita, monkeypatch):
    monkeypatch.setattr(searching, "EFFORT", 0)
    monkeypatch.setattr(searching, "LEAST_EFFORT", 0)
    monkeypatch.setattr(progress, "REDRAW_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    _, out, error = audita("audit record --out cert --json")
    principals = json.loads(out)["principals"]
    assert {each["finding"] for each in principals.values() if each["breaches"]} == {"culpable"}
    for stage in ("Reading the record", "Checking entries", "Judging messages", "Grading"):
        assert re.search(rf"\r{stage} \[[#-]+\] \d+/\d+", error)
