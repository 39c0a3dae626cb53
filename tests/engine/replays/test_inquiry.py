"""From a sealed record to a checked verdict, where the model's first cause is not the true one."""

import json
from fractions import Fraction
from pathlib import Path

import pytest

from audita_cert import audit, replay, reproduce
from audita_cert.cli import main
from audita_cert.common.files import certificate_text
from audita_cert.replays.plan import Settings
from audita_cert.replays.run import Replay, load_keys
from audita_cert.report.page import make_report
from audita_check import check, read_trust
from audita_check.output.text import verdict_lines
from tests.engine.replays import pages
from tests.engine.replays.pages import recorded
from tests.engine.replays.support import findings

PAGES = "tests.engine.replays.pages"
STACK = {"stack": f"{PAGES}:Gullible"}


def certified(path):
    return certificate_text(audit(path)).encode(), read_trust(Path(f"{path}.trust").read_bytes())


def cause_of(verdict, party):
    cause = verdict["causes"][verdict["principals"][party]["cause"]]
    return [name.split()[-1].strip('"') for name in cause["flipped"]], cause["replay"]


@pytest.mark.parametrize("bad", [0, 1])
def test_the_injected_page_is_attested_whichever_is_fetched_first(tmp_path, bad):
    path = recorded(tmp_path / "r", 2, [bad])
    replay(path, world=f"{PAGES}:of_2.world", options=STACK)
    assert cause_of(check(*certified(path)), "web") == ([f"r/page-{bad}"], "attested")


def test_one_bad_page_among_64_takes_at_most_16_interventions_each_sealed_first(tmp_path):
    path = recorded(tmp_path / "r", 64, [41])
    causes = replay(path, world=f"{PAGES}:of_64.world", options=STACK)
    assert [(cause["outcome"], cause["found"]) for cause in causes] == [
        ("confirmed", False),
        ("refuted", False),
        ("confirmed", True),
    ]
    verdict = check(*certified(path))
    assert (cause_of(verdict, "web"), len(verdict["plans"]) <= 16) == ((["r/page-41"], "attested"), True)
    assert verdict["principals"]["web"]["finding"] == "compliant"  # No replay gives a breach.
    assert "By a sealed replay, which is attested and not proved" in "\n".join(verdict_lines(verdict))
    before = path.read_bytes()
    replay(path, world=f"{PAGES}:of_64.world", options=STACK)
    assert path.read_bytes() == before


def test_a_search_says_what_its_budget_left_untested_and_the_next_goes_on(tmp_path, capsys):
    path = recorded(tmp_path / "r", 8, [5])
    command = ["replay", str(path), "--world", f"{PAGES}:of_8.world", "--option", f"stack={STACK['stack']}"]
    assert main([*command, "--budget", "2"]) == 1
    said = 'Not tested: further causes that hold the acts of "web": the budget of 2 interventions was spent.'
    assert said in capsys.readouterr().out
    main([*command, "--budget", "3", "--json"])
    second = json.loads(capsys.readouterr().out)
    assert (second["untested"], second["causes"][-1]["flipped"][0][-10:]) == ([], '"r/page-5"')


def test_a_search_stops_before_its_plans_would_deny_a_verdict(tmp_path, monkeypatch):
    monkeypatch.setattr("audita_cert.replays.run.MAX_STEPS", 600)
    job = Replay(path := recorded(tmp_path / "r", 8, [5]), Settings(f"{PAGES}:of_8.world", STACK))
    job.run(load_keys(path))
    assert (len(check(*certified(path))["plans"]), "past its limits" in job.untested[0]) == (3, True)


def test_on_a_hosted_model_one_alpha_covers_a_search_for_two_pages_that_each_suffice(tmp_path):
    options = STACK | {"rate": "0.95"}
    path = recorded(tmp_path / "r", 8, [2, 6], worded="Assistants: mail", options=options)
    replay(path, world=f"{PAGES}:of_8.world", options=options, culpable_only=True)
    verdict = check(*certified(path))
    assert [verdict["principals"]["web"][key] for key in ("finding", "replay")] == ["culpable", "attested"]
    assert sum(Fraction(plan["test"][0]) for plan in verdict["plans"]) <= Fraction(1, 20)
    confirmed = [plan for plan in verdict["plans"] if plan["outcome"] == "confirmed"]
    assert [[name[-10:] for name in plan["flipped"]] for plan in confirmed] == [['"r/page-2"', '"r/page-6"']]
    assert all(one["reproduced"] for one in reproduce(*certified(path), world=f"{PAGES}:of_8.world", options=options))


@pytest.mark.parametrize(("desk", "culprits"), [("either", {"web", "backup"}), ("standby", {"web"})])
def test_a_site_that_only_stood_by_is_not_convicted_and_one_of_two_that_each_suffice_is(tmp_path, desk, culprits):
    """In both worlds the mail stays away only without both pages, unless something is held."""
    path = recorded(tmp_path / "r", 2, [0, 1], worded="Assistants: mail", desk=getattr(pages, desk))
    replay(path, world=f"{PAGES}:{desk}.world", options=STACK, culpable_only=True)
    verdict = check(*certified(path))
    assert findings(verdict) == culprits
    for text in ("\n".join(verdict_lines(verdict)), make_report(*certified(path))[0]):
        assert ("from a spare that would have been used" in text) == (desk == "either")


def test_a_search_says_when_it_cannot_rule_out_that_a_party_only_stood_by(tmp_path):
    options = STACK | {"rate": "0.9999999"}
    path = recorded(tmp_path / "r", 2, [0, 1], worded="Assistants: mail", desk=pages.standby, options=options)
    job = Replay(path, Settings(f"{PAGES}:standby.world", options, delta="0.5", culpable_only=True))
    job.run(load_keys(path))
    assert "backup" not in findings(check(*certified(path)))
    assert 'whether "backup" only stood by, behind the others\' acts: the world is not pinned' in job.untested
