"""The offline page in a browser's tab, opened from its file."""

from tests.engine.report.browser import LAPTOP

PATIENCE = 150_000


class Desk:
    def __init__(self, browser, path):
        context = browser.new_context(viewport=LAPTOP, offline=True)
        context.set_default_timeout(PATIENCE)
        self.tab, self.events = context.new_page(), []
        own = ("blob:", path.as_uri())
        context.on("request", lambda request: request.url.startswith(own) or self.events.append(request.url))
        for event in ("console", "dialog", "pageerror"):
            self.tab.on(event, lambda each: self.events.append(each))
        self.tab.on("filechooser", lambda _: None)  # Asked for at the last moment, this can miss a key press.
        self.tab.goto(path.as_uri())

    def cleared(self):
        self.tab.set_viewport_size(LAPTOP)
        if self.tab.locator("#reset").is_visible():
            self.tab.click("#reset")
        return self

    def give(self, **files):
        self.tab.set_input_files("#picker", [payload(name, data) for name, data in files.items()])
        return self.answer()

    def answer(self):
        self.tab.locator(".outcome, #status.caution").first.wait_for()
        return self.said("#desk")

    def said(self, selector):
        return " ".join(self.tab.inner_text(selector).split())


def payload(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}
