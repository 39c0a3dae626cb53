"""The language server, as an editor meets it: a child process that speaks JSON-RPC on its pipes."""

import json
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path

import pytest

from audita_dsl.lsp.queries import Document
from tests.dsl.registries import PRELUDE, forbidding

pytest.importorskip("pygls")
FILE = {"uri": "file:///nowhere/a.duty"}


class Editor:
    def __init__(self, process):
        self.process, self.ids = process, count(1)

    def tell(self, method, params, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def hear(self):
        headers = {}
        while line := self.process.stdout.readline().strip():
            name, _, value = line.partition(b": ")
            headers[name] = value
        return json.loads(self.process.stdout.read(int(headers[b"Content-Length"])))

    def ask(self, method, params):
        self.tell(method, params, id=next(self.ids))
        return self.hear()["result"]

    def type(self, text):
        """Replace the document, and return its diagnostics."""
        changes = {"textDocument": {**FILE, "version": next(self.ids)}, "contentChanges": [{"text": text}]}
        self.tell("textDocument/didChange", changes)
        return self.hear()["params"]["diagnostics"]

    def at(self, method, text):
        """Ask about the place that `|` marks."""
        before, _, after = text.partition("|")
        self.type(before + after)
        position = {"line": before.count("\n"), "character": len(before.rpartition("\n")[2].encode("utf-16-le")) // 2}
        return self.ask(f"textDocument/{method}", {"textDocument": FILE, "position": position})


@pytest.fixture(scope="module")
def editor():
    command = [str(Path(sys.executable).with_name("audita")), "duty", "lsp"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        try:
            editor = Editor(process)
            editor.ask("initialize", {"processId": None, "rootUri": None, "capabilities": {}})
            editor.tell("initialized", {})
            document = {**FILE, "languageId": "duty", "version": 0, "text": PRELUDE}
            editor.tell("textDocument/didOpen", {"textDocument": document})
            assert editor.hear()["params"]["diagnostics"] == []
            yield editor
            editor.ask("shutdown", None)
            editor.tell("exit", None)
            assert process.wait() == 0
        finally:
            watchdog.cancel()
            process.kill()


def span(line, start, end):
    return {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}


def test_diagnostics_come_and_go_and_count_columns_in_utf16(editor):
    text = forbidding('m.zone == "\U0001f916" and m.sped > 0 or m.speed == 0').replace("\n", "\r\n")
    error, warning = editor.type(text)
    assert (error["range"], error["severity"], warning["severity"]) == (span(7, 28, 32), 1, 2)
    assert "did you mean `speed`" in error["message"]
    assert editor.type(forbidding("m.ok")) == []


@pytest.mark.parametrize(
    ("marked", "says"),
    [
        ('m.zone == "\U0001f916\U0001f916\U0001f916" and m.|speed > 0', "m.speed: m/s"),
        ("exists o: order cited where o.spe|ed > ", "o.speed: km/h"),
        ("m.se|en < now", "When the holder received"),
        ("|m.ok", "m: act"),
        ("m.speed > cre|ep", "let creep = 0.3 m/s"),
        ("m.speed > 1 m|m/s", "1 mm is 0.001 m"),
        ("exists o: or|der cited", "message order by boss"),
        ("exists o: order received wit|hin 1 s", "bounds included"),
    ],
)
def test_hover(editor, marked, says):
    assert says in editor.at("hover", forbidding(marked, "let creep = 0.3 m/s"))["contents"]["value"]


@pytest.mark.parametrize(
    ("text", "offered", "withheld"),
    [
        (forbidding("m.|"), {"speed", "tags", "author"}, {"exists"}),
        (forbidding("exists u: undo received where u.zo|"), {"zone", "n"}, {"speed"}),
        (forbidding("exists o: |"), {"order", "undo"}, {"robot", "exists"}),
        (forbidding("exists o: order |"), {"received", "cited"}, {"order"}),
        (forbidding("m.ok and |", "let creep = 1"), {"m", "creep", "exists", "holder", "abs"}, {"must"}),
        (forbidding("m.speed > 3 |"), {"mph", "and"}, {"text"}),
        (forbidding("m.ok instead { |"), {"speed"}, {"author"}),
        (PRELUDE + "duty d { when robot receives o: order must send act { n: 1, |", {"speed"}, {"order"}),
        (PRELUDE + "message k by boss, |", {"robot"}, {"act"}),
        (PRELUDE + "message k by boss { a: |", {"text", "list", "kg"}, {"act"}),
        (PRELUDE + "du|", {"duty", "harm"}, {"act"}),
        ("|", {"registry"}, {"when"}),
        (PRELUDE + "# a |", set(), {"duty"}),
    ],
)
def test_completion(editor, text, offered, withheld):
    labels = {item["label"] for item in editor.at("completion", text)}
    assert offered <= labels
    assert not withheld & labels


def test_definition(editor):
    assert editor.at("definition", forbidding("exists o: or|der cited"))["range"] == span(3, 8, 13)
    assert editor.at("definition", forbidding("|m.ok"))["range"] == span(6, 22, 23)


def test_formatting(editor):
    request = {"textDocument": FILE, "options": {"tabSize": 8, "insertSpaces": False}}
    editor.type("registry   r\nroles a,b")
    (edit,) = editor.ask("textDocument/formatting", request)
    assert edit["newText"] == "registry r\nroles a, b\n"
    assert edit["range"] == {"start": {"line": 0, "character": 0}, "end": {"line": 1, "character": 9}}
    editor.type("roles a,")
    assert editor.ask("textDocument/formatting", request) is None


def test_every_place_in_a_half_typed_file_has_an_answer():
    text = 'duty d { robot must not send m: act when m.zone == "A" instead { n: 1 } }\n. { , : send'
    for end in range(len(text) + 1):
        document, offset = Document(PRELUDE + text[:end], ""), len(PRELUDE) + end
        assert all(completion.label for completion in document.completions(offset))
        hover, definition = document.hover(offset), document.definition(offset)
        assert all(span.end <= offset for span in (hover and hover[0], definition) if span)
