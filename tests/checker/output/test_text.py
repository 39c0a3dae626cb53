"""What the command says in words, beyond the findings."""

from audita_cert import write_certificate
from audita_check.output.text import verdict_lines
from tests.engine.gate.office import Office
from tests.engine.replays.support import Incident
from tests.support import call


def test_a_cause_from_one_completion_is_not_stated_as_a_fact(tmp_path):
    incident = Incident(tmp_path, "redundancy", 1)
    assert "    It is part of a cause." in verdict_lines(incident.verdict())
    verdict = incident.verdict(withhold=["drive-A-1"])
    assert verdict["principals"]["planner-a"]["involvement"] == ["0", "1/3"]
    causes = [line for line in verdict_lines(verdict) if " is part of " in line]
    assert causes and all("On one way of answering the open questions" in line for line in causes)


def test_the_duties_behind_a_conformance_certificate_are_printed(tmp_path):
    office = Office(tmp_path)
    office.log.write_trust(tmp_path / "trust")
    write_certificate(tmp_path / "cert", office.certify())
    check = "audita-check", tmp_path / "cert", "--trust", tmp_path / "trust"
    assert [call(*check, *flag).stdout.count("\nRegistry office\n") for flag in ([], ["--duties"])] == [0, 1]
