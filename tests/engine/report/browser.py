"""Headless Chromium, and the picture of the page that the README shows.

python -m tests.engine.report.browser    # makes docs/report.png again, from `audita demo`
"""

import io
import shutil
import tempfile
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from audita_cert.cli import main as audita
from page.build import page
from tests.support import ROOT

LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 375, "height": 740}
FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync", "--disable-lcd-text"]


def find_chromium():
    return shutil.which("chromium") or shutil.which("chromium-browser")


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=FLAGS)
        try:
            yield browser
        finally:
            browser.close()


def main():
    with tempfile.TemporaryDirectory() as name, chromium() as browser, redirect_stdout(io.StringIO()):
        folder = Path(name)
        (folder / "page.html").write_bytes(page())
        audita(["demo", "--out", str(folder / "demo")])
        tab = browser.new_page(viewport={"width": 960, "height": 1200})
        tab.goto((folder / "page.html").as_uri())
        tab.set_input_files("#picker", [folder / "demo/incident.cert.json", folder / "demo/incident.record.trust"])
        last = tab.locator("#cause").bounding_box(timeout=300_000)
        clip = {"x": 0, "y": 0, "width": 960, "height": last["y"] + last["height"]}
        tab.screenshot(path=ROOT / "docs/report.png", clip=clip)


if __name__ == "__main__":
    main()
