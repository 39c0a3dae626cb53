"""The page in headless Chromium: what it loads, what it shows first, whether it fits, and how it prints."""

import shutil
import subprocess

import pytest

from tests.engine.report import cases
from tests.engine.report.browser import LAPTOP, PHONE

pytestmark = pytest.mark.system

SPILLS = """() => {
  const found = [], edge = document.documentElement.clientWidth;
  if (document.documentElement.scrollWidth > edge) found.push("the page");
  for (const each of document.querySelectorAll("main :is(p, li, dd, td, th, h1, h3):not(details *)"))
    if (each.scrollWidth > each.clientWidth + 1 && each.clientWidth) found.push(each.textContent);
  for (const text of document.querySelectorAll("figure text:not(.number)")) {
    const own = text.getBBox(), frame = text.ownerSVGElement;
    const room = frame.viewBox.baseVal.width || frame.width.baseVal.value;
    if (own.x < -1 || own.x + own.width > room + 1) found.push(text.textContent);
  }
  return found;
}"""
BOTTOM = "selector => document.querySelector(selector).getBoundingClientRect().bottom"


@pytest.fixture(scope="module")
def visit(browser, case, tmp_path_factory):
    """Open a report from its file, with scripts allowed. It must load nothing else, and cause no complaint."""
    folder, tab, events = tmp_path_factory.mktemp("pages"), browser.new_page(), []
    tab.on("request", lambda request: events.append(request.url))
    for event in ("console", "dialog", "pageerror"):
        tab.on(event, lambda each: events.append(each))

    def open(name):
        (path := folder / f"{name}.html").write_bytes(case(name).html.encode())
        events.clear()
        tab.set_viewport_size(LAPTOP)
        tab.goto(path.as_uri())
        assert events == [path.as_uri()]
        return tab

    return open


@pytest.mark.parametrize("name", cases.CASES)
def test_the_first_screen_holds_the_answer_and_nothing_spills(visit, name):
    tab, incident = visit(name), name in cases.INCIDENTS
    assert tab.evaluate("getComputedStyle(document.body).maxWidth") == "960px", "the policy admits the style"
    first = next(each for each in ("#why", "#undetermined p", "#answer", ".checker") if tab.locator(each).count())
    assert tab.evaluate(BOTTOM, first) <= LAPTOP["height"]
    assert tab.evaluate(SPILLS) == []
    tab.set_viewport_size(PHONE)
    assert tab.evaluate(BOTTOM, "#answer" if incident else "h1") <= PHONE["height"]
    assert tab.evaluate(SPILLS) == []


def test_hostile_text_is_text_and_cannot_turn_the_pages_words_around(visit):
    tab = visit("hostile")
    assert tab.title() == "Audita report: Seven parties are culpable"
    assert tab.locator("script, img").count() == 0
    assert "<script>alert(1)</script>" in tab.locator("#summary").inner_text()
    styles = "all => all.map(getComputedStyle).map(style => [style.unicodeBidi, style.fontWeight].join())"
    assert set(tab.locator("bdi").evaluate_all(styles)) == {"isolate,400"}


def test_the_policy_stops_markup_that_is_put_in_afterwards(browser, case):
    tab = browser.new_page()
    added = '<script>document.title = "ran"</script><style>h1 { display: none }</style></main>'
    tab.set_content(case("omission").html.replace("</main>", added))
    assert tab.title() != "ran" and tab.locator("h1").is_visible()


@pytest.mark.parametrize(
    ("name", "most", "banner"), [("shredded", 9, "IMPORTED LOG"), ("advisory", 9, "ADVISORY"), ("thousand", 16, "")]
)
def test_it_prints_whole_and_each_sheet_carries_the_warning(visit, tmp_path, name, most, banner):
    if not shutil.which("pdftotext"):
        pytest.skip("it needs `pdftotext` on the PATH")
    tab = visit(name)
    tab.pdf(path=tmp_path / "report.pdf", format="A4")
    printed = subprocess.run(["pdftotext", tmp_path / "report.pdf", "-"], capture_output=True, text=True, check=True)
    sheets = [" ".join(sheet.split()) for sheet in printed.stdout.split("\f")[:-1]]
    assert 3 < len(sheets) <= most
    assert "the harm would not have occurred" in sheets[0]
    for number, sheet in enumerate(sheets, 1):
        assert banner in sheet and f"Page {number} of {len(sheets)}" in sheet
    for words in (*tab.locator("h2").all_inner_texts(), "CULPABLE BREACH", "THE HARM"):
        assert any(words in sheet for sheet in sheets), words
