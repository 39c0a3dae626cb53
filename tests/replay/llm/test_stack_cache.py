"""The cache of calls, around a stack whose replies show which call made them."""

import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from audita_check.errors import InputError
from audita_replay.llm import Tool
from audita_replay.llm.stacks.cache import CachedStack
from audita_replay.llm.stacks.stack import NoOutput, Request, Stack, Turn


class Echo(Stack):
    def __init__(self, word="a", pinned=True, **pins):
        self.word, self.pinned, self.pins = word, pinned, {"stack": "echo", **pins}
        self.calls = 0

    def generate(self, request):
        self.calls += 1
        if self.word is None:
            return NoOutput("down")
        return self.reply(request, f"{self.word} {request.seed} é\0", "stop", ([1, 2], [request.seed]))


def ask(seed):
    return Request((Turn("user", "hi"),), seed)


@pytest.fixture
def path(tmp_path):
    """A cache that holds Echo's replies for the seeds 0 to 2."""
    with CachedStack(Echo(), tmp_path / "calls") as stack:
        stack.generate_all([ask(seed) for seed in range(3)])
    return tmp_path / "calls"


def sql(path, query):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(query).fetchall()


def test_a_later_process_gets_the_same_reply_without_a_call(path):
    model = Echo()
    with CachedStack(model, path) as stack:
        assert stack.generate_all([ask(3), ask(1), ask(3)]) == Echo().generate_all([ask(3), ask(1), ask(3)])
        assert (model.calls, stack.made, stack.reused) == (1, 1, 2)
    assert path.stat().st_mode & 0o077 == 0


def test_every_input_is_in_the_key(path):
    changes = {"seed": 9, "max_tokens": 9, "temperature": 0.1, "top_p": 0.5, "top_k": 3, "min_p": 0.1, "stop": ("x",)}
    changes |= {"repetition_penalty": 1.1, "presence_penalty": 1, "frequency_penalty": 1}
    changes |= {"turns": (Turn("system", "hi"),), "tools": (Tool("pay"),)}
    assert set(changes) == set(vars(ask(0)))
    with CachedStack(Echo(), path) as stack:
        stack.generate_all([replace(ask(0), **{name: value}) for name, value in changes.items()])
        assert stack.reused == 0
    with CachedStack(Echo("b", dtype="other"), path) as stack:
        assert stack.generate(ask(0)).text.startswith("b")


def test_a_failure_is_not_kept(path):
    model = Echo(None)
    with CachedStack(model, path) as stack:
        assert stack.generate(ask(5)) == NoOutput("down")
        assert len(sql(path, "SELECT * FROM calls")) == 3
        model.word = "a"
        assert stack.generate(ask(5)) == Echo().generate(ask(5))


def test_the_file_never_answers_a_factual_call(path):
    with CachedStack(Echo(None), path) as stack:
        assert stack.generate(ask(0)).text.startswith("a")
        assert stack.fresh(ask(0)) == NoOutput("down")
    model = Echo()
    with CachedStack(model, path) as stack:
        assert stack.fresh(ask(0)) == stack.fresh(ask(0))
        stack.generate(ask(1))
        assert (model.calls, stack.warnings) == (1, [])


@pytest.mark.parametrize(("pinned", "word", "warned"), [(True, "b", 1), (False, "a", 0)])
def test_a_pinned_stack_that_contradicts_the_file_discredits_the_rest_of_it(path, pinned, word, warned):
    with CachedStack(Echo("b", pinned), path) as stack:
        assert stack.fresh(ask(0)).text.startswith("b")
        assert (stack.generate(ask(1)).text[0], len(stack.warnings)) == (word, warned)


@pytest.mark.parametrize(
    "damage",
    [
        "reply = replace(reply, '\"a ', '\"b ')",
        "reply = x'00ff'",
        "reply = CAST(x'ff' AS TEXT)",
        "(reply, digest) = (SELECT reply, digest FROM calls AS other WHERE other.request != calls.request)",
    ],
)
def test_a_damaged_reply_is_made_again(path, damage):
    sql(path, f"UPDATE calls SET {damage}")
    requests = [ask(seed) for seed in range(3)]
    with CachedStack(Echo(), path) as stack:
        assert stack.generate_all(requests) == Echo().generate_all(requests)
        assert stack.made >= 2
        assert stack.warnings


def test_a_file_that_fails_midway_loses_no_reply(path):
    with CachedStack(Echo(), path) as stack:
        sql(path, "DROP TABLE calls")
        assert stack.generate(ask(5)) == Echo().generate(ask(5))
        assert "later calls are not saved" in stack.warnings[0]


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda path: path.write_text("my notes\n" * 99), "cannot use this file"),
        (lambda path: path.write_text("x"), "cannot use this file"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "cannot use this file"),
        (lambda path: sql(path, "PRAGMA application_id = 0"), "not a cache"),
        (lambda path: sql(path, "PRAGMA user_version = 2"), "version 2"),
    ],
)
def test_any_other_file_is_refused_and_left_alone(path, spoil, said):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(InputError, match=said):
        CachedStack(Echo(), path)
    assert path.read_bytes() == before


def test_a_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot open the cache"):
        CachedStack(Echo(), tmp_path)


def test_several_users_share_one_new_file(tmp_path):
    def fill(start):
        with CachedStack(Echo(), tmp_path / "calls") as stack:
            stack.generate_all([ask(seed) for seed in range(start, start + 10)])
            return stack.warnings

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(fill, (0, 5, 10, 15))) == [[]] * 4
    assert sql(tmp_path / "calls", "SELECT count(*) FROM calls") == [(25,)]


KILLED = """
import resource, signal, sys
from audita_replay.llm.stacks.cache import CachedStack
from tests.replay.llm.test_stack_cache import Echo, ask
# The system ends this process inside whichever write first passes the limit.
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]),) * 2)
stack = CachedStack(Echo("a" * 3000), sys.argv[1])
for seed in range(40):
    stack.generate(ask(seed))
    print(seed, flush=True)
"""


@pytest.mark.parametrize("limit", [300, 6000, 50_001])
def test_a_process_killed_inside_a_write_loses_only_that_reply(tmp_path, limit):
    command = [sys.executable, "-B", "-c", KILLED, tmp_path / "calls", str(limit)]
    killed = subprocess.run(command, cwd=Path(__file__).parents[3], capture_output=True, text=True)
    assert killed.returncode == -signal.SIGXFSZ, killed.stderr
    requests = [ask(seed) for seed in range(40)]
    with CachedStack(Echo("a" * 3000), tmp_path / "calls") as stack:
        assert stack.generate_all(requests) == Echo("a" * 3000).generate_all(requests)
        assert (stack.reused, stack.warnings) == (len(killed.stdout.split()), [])
        assert (stack.reused > 0) == (limit > 50_000)
