"""What the checker prints, and the files that the engine writes."""

import json

import pytest
import z3

from audita_cert import audit, blame_shift, exonerate, write_certificate
from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request
from audita_cert.attribution.export import slices_json, slices_smtlib
from audita_check.output.text import verdict_lines
from tests.checker.site import WAREHOUSE, Site, compiled
from tests.support import call, validate

FAKE = "This attribution certificate is VALID."


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return Site(tmp_path_factory.mktemp("output")).moving().person().contact()


def test_a_partys_text_stays_text(tmp_path):
    core = json.loads(json.dumps(compiled(WAREHOUSE)))
    core["duties"]["halt_on_entry"]["text"] = f'\x1b[2J\r\nCulpable: "nobody".\u2028{FAKE}'
    robot = f'\u202e" is CLEARED.{" " * 100}{FAKE}'
    site = Site(tmp_path, staff={"supervisor": "supervisor", robot: "robot", "scanner": "sensor"})
    site.revision = site.operator.revise(core)
    for agent in site.agents.values():
        agent.accept(site.revision)
    site.send(101, robot, "motion", f"\u2029{FAKE}", zone="A", speed=1)
    site.person().contact(cites=f"\u2029{FAKE}").log.write_trust(tmp_path / "trust")
    write_certificate(tmp_path / "cert", audit(site.path))
    output = call("audita-check", tmp_path / "cert", "--trust", tmp_path / "trust", "--duties").stdout
    lines = output.split("\n")
    assert all(line.isprintable() for line in lines)
    assert sum(line.lstrip().startswith(("This attribution", "Culpable:")) for line in lines) == 2
    assert " " * 20 not in output.partition("Involvement is 1")[0]


def test_a_live_log_is_not_called_imported_and_states_its_assumptions(site):
    lines = verdict_lines(site.verdict())
    assert lines[0] == FAKE
    assumed = "\n".join(lines[lines.index("Assumed, and not checked:") :])
    assert "alone held its key and its journal" in assumed and "within 0.25 s" in assumed
    assert "custodian" not in assumed


def test_each_kind_of_certificate_meets_the_schema_and_reads_as_words(site):
    advisory = Auditor(site.path, Request(standard=compiled(WAREHOUSE))).attribution().certificate
    for certificate, words in (
        (audit(site.path), 'Culpable: "supervisor".'),
        (advisory, "ADVISORY, NOT SEALED"),
        (exonerate(site.path, "amr-7"), '"amr-7" is CLEARED'),
        (blame_shift(site.path, "amr-7"), "no harm at all"),
    ):
        validate(certificate, "certificate")
        assert words in "\n".join(verdict_lines(site.check(certificate)))


def test_the_slice_is_written_as_json_and_as_smtlib(site):
    analysis = Auditor(site.path, Request()).analysis
    written = slices_json(analysis, advisory=False)
    validate(written, "slice")
    sorts = [variable["sort"] for variable in written["completions"][0]["variables"]]
    assert sorts == ["producer", "producer", "producer", "omission", "assumed", "harm"]
    assert len(z3.parse_smt2_string(slices_smtlib(analysis, advisory=False))) > 0
