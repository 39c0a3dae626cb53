"""The conventions that docs/commands.md states, over every command that the parser has."""

import argparse
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from importlib.metadata import version

import pytest

from audita_cert.cli import GROUPS, build_parser, main
from audita_cert.commands.framework import options
from audita_cert.commands.framework.loading import load
from audita_check.cli import build_parser as build_checker
from tests.engine.commands.surface import arguments_of
from tests.support import ROOT, run

AUDITA, CHECKER = build_parser(), build_checker()
COMMANDS = [parser for parser in AUDITA.walk() if not parser.commands]
NO_RESULT = {"audita serve", "audita witness", "audita gate", "audita mcp", "audita duty lsp", "audita completion"}
FILE_NAMES = {"FILE", "DIR", "RECORD", "CERT", "REGISTRY", "MODEL", "ARCHIVE"}

each_command = pytest.mark.parametrize("parser", COMMANDS, ids=lambda parser: parser.prog)


def refusal(capsys, *words):
    with pytest.raises(SystemExit) as exit:
        AUDITA.parse_args(words)
    out, err = capsys.readouterr()
    assert (exit.value.code, out) == (2, "")
    return err


def words_of(example):
    return shlex.split(re.search(r"\baudita [^|)]*", example)[0], comments=True)[1:]


def test_the_help_lists_each_command_once_under_its_reader():
    assert sorted(name for names in GROUPS.values() for name in names) == sorted(AUDITA.commands)
    for family in (parser for parser in AUDITA.walk() if parser.commands):
        for name, parser in family.commands.items():
            (line,) = re.findall(rf"^  {name} .*", family.format_help(), re.MULTILINE)
            assert line.endswith(parser.summary) and len(line) < 80
            assert re.fullmatch(r"[a-z].*[^.]", parser.summary)


@each_command
def test_help_explains_every_argument_and_its_examples_parse(parser):
    assert parser.examples
    for example in parser.examples:
        assert example in parser.format_help()
        assert AUDITA.parse_args(words_of(example)).parser is parser
    for action in parser.arguments:
        assert action.help and action.help != argparse.SUPPRESS and not action.help.endswith("."), action
        assert action.nargs == 0 or re.fullmatch(r"[A-Z][A-Z|=:]*", action.metavar), action
        assert all(re.fullmatch(r"--[a-z]+(-[a-z]+)*", flag) for flag in action.option_strings), action
        assert len(action.option_strings) <= 1, action
        assert isinstance(action, argparse._AppendAction) == ("repeat" in action.help), action


@each_command
def test_files_and_numbers_have_the_shared_types(parser):
    for action in parser.arguments:
        assert action.type not in (int, float), action
        if FILE_NAMES & set((action.metavar or "").split("|")) or action.dest in options.OUTPUTS:
            assert action.type in (options.path, options.location), action


@each_command
def test_a_result_can_be_had_as_json(parser):
    assert any(action.dest == "json" for action in parser.arguments) == (parser.prog not in NO_RESULT)


@each_command
def test_no_flag_can_be_abbreviated(parser, capsys):
    flags = {flag for action in parser._actions for flag in action.option_strings if flag.startswith("--")}
    for short in {flag[:-1] for flag in flags} - flags:
        assert f"has no option `{short}`" in refusal(capsys, *words_of(parser.examples[0]), short)


def test_a_flag_takes_the_same_sort_of_value_everywhere():
    sorts = defaultdict(set)
    for parser in [*COMMANDS, CHECKER]:
        for action in arguments_of(parser):
            for flag in set(action.option_strings) - {"--out"}:
                sorts[flag].add((action.metavar, action.nargs, "file" if action.type in options.FILES else action.type))
    assert {flag: found for flag, found in sorts.items() if len(found) > 1} == {}
    outputs = {action.metavar for parser in COMMANDS for action in parser.arguments if action.dest == "out"}
    assert outputs <= {"CERT", "RECORD", "FILE", "DIR"}


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("", "Auditing an incident:"),
        ("duty", "compare two registries"),
        ("enrol", "did you mean `audita enroll`?"),
        ("check x", "did you mean `audita-check`?"),
        ("fmt x", "did you mean `audita duty fmt`?"),
        ("duty chek x", "did you mean `audita duty check`?"),
        ("--vers", "did you mean `--version`?"),
        ("--json audit r --out c", "`audita` has no option `--json`"),
        ("audit r --output c", "did you mean `--out`?"),
        ("audit r", "required: --out"),
        ("audit r other --out c", "unexpected argument `other`"),
        ("audit r --out c --timeout nan", 'expected a number of seconds, 0 or more, but got "nan"'),
        ("log r --last -1", "expected a whole number, 0 or more"),
        ("verify r --trust ''", "but got an empty one"),
        ("serve r --key k --port 70000", "expected a port"),
        ("log r '--\x1b[2J'", "no option `--\\x1b[2J`"),
        ("--", "audita --help"),
    ],
)
def test_a_mistake_gets_a_remedy(line, answer, capsys):
    assert answer in refusal(capsys, *shlex.split(line))


def test_a_file_may_have_a_name_like_a_flag():
    assert AUDITA.parse_args(["log", "--", "--odd"]).record == "--odd"


def test_both_programs_and_the_package_have_one_version(capsys):
    import audita_cert

    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"audita {audita_cert.__version__}\n"
    assert audita_cert.__version__ == version("audita-cert")
    assert run("audita-check", "--version").stdout.split()[1] == audita_cert.__version__
    assert run("python", "-m", "audita_cert", "--version").stdout.split()[1] == audita_cert.__version__


def test_each_command_has_a_file_of_its_own_and_no_other_file_is_in_a_group():
    folder = ROOT / "audita_cert/commands"
    files = [path for path in folder.glob("*/*.py") if path.stem not in ("__init__", "flags")]
    modules = [f"audita_cert.commands.{path.parent.name}.{path.stem}" for path in files]
    expected = sorted(module for module in modules if ".framework." not in module)
    assert sorted(parser.get_default("module") for parser in COMMANDS) == expected
    assert all(callable(load(module)) for module in expected)


@pytest.mark.parametrize(
    ("line", "library", "extra"),
    [
        ("serve r --key k", "aiohttp", "server"),
        ("serve r --key k", "prometheus_client", "server"),
        ("gate g --url u --key k --trust t --accept a", "aiohttp", "server"),
        ("witness s --name n --key k", "aiohttp", "server"),
        ("duty lsp", "pygls", "lsp"),
    ],
)
def test_a_missing_extra_is_named_and_help_does_not_need_it(line, library, extra):
    script = f"import sys, audita_cert.cli as cli; sys.modules[{library!r}] = None; sys.exit(cli.main())"
    command = [sys.executable, "-c", script, *line.split()]
    refused = subprocess.run(command, capture_output=True, text=True)
    assert refused.returncode == 2
    assert f"needs {library}".replace("_", "-") in refused.stderr
    assert f"pip install 'audita-cert[{extra}]'" in refused.stderr
    assert subprocess.run([*command, "--help"], capture_output=True).returncode == 0


def test_help_loads_nothing_heavy():
    script = "import sys, audita_cert.cli as cli; cli.build_parser().format_help(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    heavy = {"z3", "pysmt", "pysat", "lark", "numpy", "cryptography", "sqlite3", "asyncio", "ssl", "shtab", "jinja2"}
    assert (heavy | {"audita_dsl", "audita_replay"}) & set(loaded) == set()
