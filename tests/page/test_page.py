"""The offline page, used as a clerk would: from files to a printed verdict."""

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from audita_cert import PrivateKey
from audita_cert.bundle.pack import Declarant, pack, zipped
from audita_cert.record.signing.keys import trust_text
from audita_check import case as cases
from audita_check.output.keys import fingerprint, trust_fingerprint
from audita_check.reading import read
from checker.build import archive
from page import build
from tests.engine.report.browser import PHONE
from tests.page.desk import payload
from tests.support import ROOT

pytestmark = pytest.mark.system

AUDITOR = Declarant(PrivateKey(), "Example Audits <b>Ltd</b>", "I audited the record.")
DROP = """files => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
  document.querySelector("h1").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


def keys(made):
    return trust_text(made.trust).encode()


def packed(made):
    return pack(read(made.data, [made.trust]), declarant=AUDITOR)


def test_another_build_gives_the_same_bytes_and_holds_the_checker_as_it_is_built(built, tmp_path):
    for folder in ("page", "checker", "audita_cert/report", "build/page"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "LICENSE", tmp_path)
    for path in [*tmp_path.glob("page/*.*"), *tmp_path.glob("audita_cert/report/templates/*")]:
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    settings = os.environ | {"TZ": "XXX-14", "LC_ALL": "C", "PYTHONHASHSEED": "7"}
    subprocess.run([sys.executable, "-S", "-m", "page.build"], cwd=tmp_path, env=settings, check=True)
    assert (tmp_path / "dist/audita-check.html").read_bytes() == built.read_bytes()
    assert base64.b64decode(re.search(r'data-part="checker">([^<]*)', built.read_text())[1]) == archive()


def test_a_package_with_another_digest_is_refused(built, monkeypatch, tmp_path):
    monkeypatch.setattr(build, "DOWNLOADS", tmp_path)
    (tmp_path / (wrong := "0" * 64)).write_bytes(b"kept, and changed since")
    with pytest.raises(OSError, match="is not the one in"):
        build.download({"npm": "@noble/ed25519@3.2.0", "sha256": wrong})


def test_its_template_engine_is_the_commands():
    pinned = re.findall(r'pip = "(.+)"', (ROOT / "page/packages.toml").read_text())
    assert len(pinned) == 2 and set(pinned) <= set((ROOT / "requirements.lock").read_text().split())


def test_a_case_goes_from_files_to_a_printed_verdict_by_keyboard(desk, case, tmp_path):
    made, tab = case("trace"), desk.tab
    tab.locator("#choose").focus()
    for name, data, expected in (
        ("case.zip", packed(made), "Add the trust file."),
        ("keys", keys(made), "it is sound"),
    ):
        assert tab.locator("#report h1").count() == 0
        with tab.expect_file_chooser() as chooser:
            tab.keyboard.press("Enter")
        chooser.value.set_files(payload(name, data))
        assert expected in desk.answer()
    said = desk.said("#outcomes")
    assert trust_fingerprint(made.trust) in said and fingerprint(AUDITOR.key.public) in said
    assert AUDITOR.name in said and "the same as the report that is drawn here" in said
    assert "The closest found is 84.5" in desk.said("#why")
    tab.evaluate("() => { window.print = () => { document.body.dataset.printed = 'yes'; }; }")
    tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    assert tab.get_attribute("body", "data-printed") == "yes"
    with tab.expect_download() as saved:
        tab.keyboard.press("Tab")
        tab.keyboard.press("Enter")
    assert saved.value.path().read_bytes() == made.html.encode()
    with tab.expect_download() as saved:
        tab.keyboard.press("Tab")
        tab.keyboard.press("Enter")
    assert json.loads(saved.value.path().read_bytes())["principals"]["billing"]["finding"] == "culpable"
    tab.pdf(path=tmp_path / "verdict.pdf", format="A4")
    printed = subprocess.run(["pdftotext", tmp_path / "verdict.pdf", "-"], capture_output=True, text=True, check=True)
    sheets = [" ".join(sheet.split()) for sheet in printed.stdout.split("\f")[:-1]]
    for words in ("is a copy", "Yes, it is sound", "one party is culpable", "84.5", trust_fingerprint(made.trust)):
        assert words in sheets[0]
    assert all("IMPORTED LOG" in sheet for sheet in sheets) and "Start again" not in printed.stdout


def test_a_tampered_certificate_is_plainly_refused_and_no_earlier_report_stays(desk, case):
    made = case("omission")
    desk.give(sound=made.data, keys=keys(made))
    desk.tab.get_by_label("Remove sound").click()
    certificate = json.loads(made.data)
    certificate["claim"]["principals"]["planner-a"]["finding"] = "culpable"
    said = desk.give(tampered=json.dumps(certificate).encode())
    assert "No. It is REFUSED." in said and "rule C3" in said and "it is sound" not in said
    assert (desk.said("#report"), desk.tab.get_by_text("Print the report").count()) == ("", 0)


def test_a_case_with_an_edited_report_is_refused_or_found_out(desk, case):
    made = case("omission")
    files = cases.unpack(packed(made)) | {cases.REPORT: made.html.replace("supervisor", "planner-a").encode()}
    assert "No. It is REFUSED." in desk.give(case=zipped(files), keys=keys(made))
    del files[cases.DECLARATION], files[cases.SUMS]
    said = desk.cleared().give(case=zipped(files | {cases.SUMS: cases.sums(files).encode()}), keys=keys(made))
    assert "That copy is NOT the report that is drawn here" in said and "Nobody has signed" in said
    assert desk.said("#answer").startswith("supervisor is culpable")


def test_a_slip_is_not_a_refusal(desk, case):
    made, other = case("omission"), case("trace")
    for files, words in (
        ({"report": made.html.encode(), "keys": keys(made)}, "such as a report"),
        ({"cert": made.data, "keys": keys(other)}, "the trust file is for"),
        ({"cert": made.data, "keys": keys(made)[:-9]}, "get a fresh copy"),
    ):
        said = desk.cleared().give(**files)
        assert "It could not be checked." in said and words in said and "REFUSED" not in said


def test_two_certificates_stand_side_by_side(desk, case):
    one, other = case("example-redundancy"), case("shredded")
    desk.give(ours=one.data, theirs=other.data, one=keys(one), other=keys(other).decode().encode("utf-16"))
    assert re.match("planner-. CULPABLE .* UNDETERMINED", desk.said("#comparison tbody tr >> nth=0"))
    assert "ONE HARM" in desk.said("#comparison") and desk.said("#report") == ""
    desk.tab.get_by_text("Read its report").nth(1).click()
    assert hashlib.sha256(other.data).hexdigest() in desk.said("#report")


def test_dropped_files_fit_a_phone_and_hostile_text_stays_text(desk, case):
    made, name = case("hostile"), "<img src=x onerror=alert(1)>" * 6
    desk.tab.set_viewport_size(PHONE)
    desk.tab.evaluate(DROP, {name: made.data.decode(), "keys": keys(made).decode()})
    assert name in desk.answer() and "<script>alert(1)</script>" in desk.said("#summary")
    assert desk.tab.locator("img, #desk script, #report script").count() == 0
    assert desk.tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_long_check_shows_progress_and_can_be_given_up(desk, case):
    long, short = case("thousand"), case("omission")
    desk.tab.set_input_files("#picker", [payload("long", long.data), payload("keys", keys(long))])
    desk.tab.get_by_text("signatures so far").wait_for()
    desk.cleared().give(short=short.data, keys=keys(short))
    assert hashlib.sha256(short.data).hexdigest() in desk.said("#report")


def test_a_browser_without_webassembly_is_told_so(browser, built):
    context = browser.new_context()
    context.add_init_script("delete window.WebAssembly")
    (tab := context.new_page()).goto(built.as_uri())
    assert "WebAssembly is switched off" in tab.inner_text("#status") and not tab.locator("#choose").is_visible()
