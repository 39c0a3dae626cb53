"""A reader's slip is no verdict, and a log's dates are only as good as whoever vouches for them."""

import json
from dataclasses import replace

import pytest

from audita_cert import PrivateKey, audit
from audita_cert.common.files import certificate_text
from audita_cert.record.signing.keys import trust_text, witness_key
from audita_cert.report.page import make_report
from audita_check import reading
from audita_check.cli import main
from audita_check.encoding import b64
from audita_check.output.text import verdict_lines
from tests.checker.site import Site, ns
from tests.engine.record.forger import World
from tests.engine.report.pages import Page

HARM = ns(104) // 10**9


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site")).moving().person().contact()
    site.data = certificate_text(audit(site.path)).encode()
    return site


@pytest.fixture
def command(site, tmp_path, capsys):
    def run(data, *more, trust=site.trust):
        (tmp_path / "cert").write_bytes(data)
        (tmp_path / "trust").write_text(trust_text(trust))
        status = main([str(tmp_path / "cert"), "--trust", str(tmp_path / "trust"), *more])
        return status, *capsys.readouterr()

    return run


def test_a_file_that_is_no_certificate_is_not_called_invalid(site, command):
    for data, words in (
        (b"", "the file is empty"),
        (b"Dear Sir", "this is not a certificate"),
        (b"%PDF-1.7\n\xe2\xe3", "a PDF document"),
        (b'{"amount": 1.5}', "this is not a certificate"),
        (json.dumps(site.verdict()).encode(), "this is not a certificate"),
        (make_report(site.data, site.trust).html.encode(), "such as a report"),
        (trust_text(site.trust).encode("utf-16"), "a trust file"),
        (site.path.read_bytes(), "a record"),
    ):
        status, out, errors = command(data)
        assert (status, out, words in errors) == (2, "", True), words


def test_a_damaged_certificate_is_invalid_and_the_reader_is_told_what_else_does_that(site, command):
    for data in (site.data[:500], site.data.decode().encode("utf-16")):
        status, out, _ = command(data)
        assert (status, "INVALID" in out, "get a fresh one" in out) == (1, True, True)


def test_a_file_past_the_limit_is_not_checked(site, command, monkeypatch):
    monkeypatch.setattr(reading, "MAX_FILE_BYTES", len(site.data))
    assert command(site.data)[0] == 0
    status, out, errors = command(site.data + b" ")
    assert (status, out, "larger than" in errors) == (2, "", True)


def test_another_logs_trust_file_is_a_slip_and_a_log_that_borrows_a_name_is_not(site, command, tmp_path):
    other = World(tmp_path / "other.record", origin="plant.example/line-4")
    status, out, errors = command(site.data, trust=other.trust)
    assert (status, out, '"plant.example/line-4"' in errors) == (2, "", True)
    status, out, _ = command(site.data, trust=Site(tmp_path).trust)
    assert (status, "rule T5" in out) == (1, True)


@pytest.mark.parametrize("flag", ["--help", "-h", "-hh"])
def test_help_beside_a_certificate_does_not_pass_for_a_verdict(command, flag):
    status, out, _ = command(b"{}", flag)
    assert (status, out.startswith("usage:")) == (2, True)
    with pytest.raises(SystemExit) as stop:
        main([flag])
    assert stop.value.code == 0


def cosigned(site, **seconds):
    """The site's certificate with a cosignature from each named witness, and a trust file that names them."""
    certificate, witnesses = json.loads(site.data), []
    text = certificate["evidence"]["checkpoint"].partition("\n\n")[0]
    for name, second in seconds.items():
        witnesses.append(witness := witness_key(name, (key := PrivateKey()).public))
        signature = key.sign(f"cosignature/v1\ntime {second}\n{text}\n".encode())
        certificate["evidence"]["checkpoint"] += f"\u2014 {name} {b64(witness.id + second.to_bytes(8) + signature)}\n"
    return certificate_text(certificate).encode(), replace(site.trust, witnesses=tuple(witnesses), quorum=len(seconds))


@pytest.mark.parametrize(
    ("seconds", "words", "first"),
    [
        ({}, "No trusted witness shows when the log was really written", False),
        (
            {"late": HARM + 9000, "prompt": HARM + 17},
            "17 s after the harm. That shows only that the log existed",
            False,
        ),
        ({"late": HARM + 304 * 86400 + 5}, "304 days after the harm", True),
        ({"early": HARM - 3 * 86400}, "3 days BEFORE the time of the harm in it, so a clock is wrong", True),
    ],
)
def test_the_verdict_names_the_gap_between_the_harm_and_the_first_cosignature(site, seconds, words, first):
    html, verdict = make_report(*cosigned(site, **seconds))
    page, lines = Page(html), verdict_lines(verdict)
    assert words in page.said("duties") and words in page.said("footing") and words in "\n".join(lines)
    assert (words in page.said("summary"), words in lines[2]) == (first, first)
    assert "The recorder dates that" in page.said("duties")
