"""What stands in for a user's own program, both when a generation is frozen and when it is read."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout

from audita_cert import InputError, PrivateKey
from audita_cert.cli import main
from audita_check.cli import main as check_main
from audita_replay.llm import Pipeline, Request, Stack, Turn
from tests.vectors.signing import seed

ORIGIN = "test.invalid/cell"
WITNESS = "test.invalid/witness"
START = 1772445600 * 10**9
REQUEST = Request((Turn("system", "Be brief."), Turn("user", "2 + 2 \u2248 ?")), 7, temperature=0.5, stop=("\n",))
WORLD = f"{__name__}:pipeline.world"


def key(name):
    """A test key, which anyone can derive from its name."""
    return PrivateKey(seed(name))


def key_file(name):
    return f"TEST-ONLY-{name}.private"


class Failed(InputError):
    """A command did not end as it should."""


def _run(command, line, statuses=(0,)):
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as errors:
        status = command([*line.split(), "--json"])
    if status == 70:
        raise RuntimeError(errors.getvalue())
    if status not in statuses:
        raise Failed(f"exit status {status}: {errors.getvalue()}{out.getvalue()}", "")
    return json.loads(out.getvalue())


def audita(line, statuses=(0,)):
    return _run(main, line, statuses)


def audita_check(line):
    return _run(check_main, line)


class Parrot(Stack):
    """Gives one text to every request. The cache is what is tested, so no model is needed."""

    pinned = True

    def __init__(self, text):
        self.text, self.pins = text, {"stack": "parrot"}

    def generate(self, request):
        return self.reply(request, self.text, "stop", ([1, 2], [3]))


pipeline = Pipeline("doubling")
pipeline.given("question", by="user")


@pipeline.tool("answer", by="solver", needs=["question"])
def answer(inputs):
    return {"value": 2 * int(inputs["question"]["value"])}


@pipeline.harm("too_much", report="complaint")
def too_much(sent, report):
    return "answer" in sent and int(sent["answer"]["value"]) > 10


PIPELINE_DUTIES = """\
registry doubling

roles user, solver

message question by user { value: number }
message answer by solver { value: number }
message complaint by user

harm too_much "An answer above 10 went out." {
  reported by c: complaint
  window 60 s
  when exists a: answer where a.value > 10
}
"""
