"""The part of docs/commands.md that is made from the parsers."""

import argparse
import html
import re
import textwrap
from collections.abc import Iterable, Iterator

from audita_cert.cli import GROUPS, STATUSES, build_parser
from audita_cert.commands.framework.parser import Parser
from audita_check.cli import build_parser as build_checker
from tests.engine.commands.surface import arguments_of
from tests.support import ROOT

PAGE = ROOT / "docs/commands.md"
START = "<!-- `make surface` writes the rest of this page from the commands themselves. -->\n"


def page() -> str:
    return PAGE.read_text(encoding="utf-8").partition(START)[0] + START + "\n" + "\n\n".join(_sections()) + "\n"


def _sections() -> Iterator[str]:
    audita, checker = build_parser(), build_checker()
    yield "## Exit status"
    checks = dict(re.findall(r"^  (\d)  (.*)", checker.epilog, re.MULTILINE))
    statuses = sorted({*STATUSES, *map(int, checks)})
    rows = [(str(status), STATUSES.get(status, ""), checks.get(str(status), "")) for status in statuses]
    yield _table(("Status", "`audita`", "`audita-check`"), rows)
    yield from ("## audita-check", _wrap(checker.description), _text(_usage(checker)), _arguments(checker))
    yield _examples(re.findall(r"^  (audita-check .*)", checker.epilog, re.MULTILINE))
    for title, names in GROUPS.items():
        yield f"## {title.partition(' (')[0]}"
        for parser in (each for name in names for each in audita.commands[name].walk() if not each.commands):
            yield from _command(parser)


def _command(parser: Parser) -> Iterator[str]:
    yield f"### {parser.prog}"
    yield _wrap(" ".join(parser.description.split()))
    yield _text(_usage(parser))
    if [each for each in arguments_of(parser) if each.dest != "json"]:
        yield _arguments(parser)
    yield _examples(parser.examples)


def _examples(examples: Iterable[str]) -> str:
    return _text("\n".join(f"$ {example}" for example in examples))


def _usage(parser: argparse.ArgumentParser) -> str:
    words, flags = [parser.prog], [each for each in arguments_of(parser) if each.option_strings]
    for each in (each for each in arguments_of(parser) if not each.option_strings):
        words.append({"?": "[{}]", "+": "{}...", "*": "{}..."}.get(each.nargs, "{}").format(each.metavar))
    words += [_name(each) for each in flags if each.required]
    words += ["[OPTIONS]"] * any(not each.required and each.dest != "json" for each in flags)
    return " ".join(words + ["[--json]"] * any(each.dest == "json" for each in flags))


def _name(action: argparse.Action) -> str:
    return " ".join([*action.option_strings, *([] if action.nargs == 0 else [action.metavar])])


def _arguments(parser: argparse.ArgumentParser) -> str:
    actions = sorted(arguments_of(parser), key=lambda each: (bool(each.option_strings), not each.required))
    rows = [(f"`{_name(each)}`", html.escape(each.help % vars(each), False)) for each in actions if each.dest != "json"]
    return _table(("Argument", "Meaning"), rows)


def _table(head: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    escaped = [[cell.replace("|", "\\|") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *escaped])


def _text(text: str) -> str:
    return f"```text\n{text}\n```"


def _wrap(text: str) -> str:
    return textwrap.fill(text, 120, break_on_hyphens=False)
