"""Headless Chromium, and the picture of a report that the README shows.

python -m tests.engine.report.browser    # makes docs/report.png again, from `audita demo`
"""

import io
import shutil
import tempfile
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from tests.engine.report.cases import build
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
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        html = build("demo", Path(folder)).html
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 960, "height": 720})
        page.set_content(html)
        contents = page.locator("nav").bounding_box()
        height = contents["y"] + contents["height"] + 20
        page.screenshot(path=ROOT / "docs/report.png", clip={"x": 0, "y": 0, "width": 960, "height": height})


if __name__ == "__main__":
    main()
