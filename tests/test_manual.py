"""The commands in the README and the auditor's guide run, the demo does its job, and links lead somewhere."""

import json
import re
import shlex

import pytest

from tests.support import EXAMPLES, ROOT, run

PAGES = [ROOT / "README.md", ROOT / "proofs/README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("spec/*.md")]


@pytest.mark.parametrize("page", ["README.md", "docs/auditing.md"])
def test_the_commands_on_a_page_run(tmp_path, page):
    text = (ROOT / page).read_text()
    (tmp_path / "examples").symlink_to(EXAMPLES)
    results = [run(*shlex.split(line), cwd=tmp_path) for line in re.findall(r"^audita.*", text, re.MULTILINE)]
    assert {result.returncode for result in results} == {0}
    for shown in re.findall(r"```text\n(.*?)```", text, re.DOTALL):
        assert shown in results[-1].stdout


def test_the_demo_leaves_a_valid_certificate_and_a_rejected_one_and_never_overwrites(tmp_path):
    assert run("audita", "demo", "--out", tmp_path).returncode == 0
    trust, record = ("--trust", tmp_path / "incident.record.trust", "--json"), tmp_path / "incident.record"
    assert json.loads(run("audita-check", tmp_path / "incident.cert.json", *trust).stdout)["replay"] == "attested"
    assert run("audita-check", tmp_path / "tampered.cert.json", *trust).returncode == 1
    first = record.read_bytes()
    assert run("audita", "demo", "--out", tmp_path).returncode == 0
    assert record.read_bytes() == first


def test_links_lead_to_files():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^):#]+)[#)]", page.read_text())]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
