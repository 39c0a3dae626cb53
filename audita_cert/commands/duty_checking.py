"""`audita duty check` and `audita duty test`: what a registry must pass before it is sealed."""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audita_check.errors import InputError, describe, printable

if TYPE_CHECKING:
    from audita_cert.authoring.scenarios import Result
    from audita_dsl import Compilation

Report = dict[str, Any]
"""What `--json` says of one file."""


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _compile(paths: list[Path]) -> tuple[list["Compilation"], list[Report]]:
    """A file that cannot be read is reported, and does not keep the others from being looked at."""
    from audita_cert.authoring.sources import compile_file

    compilations, unusable = [], []
    for path in paths:
        try:
            compilations.append(compile_file(path))
        except InputError as error:
            print(describe(error), file=sys.stderr)
            unusable.append({"file": str(path), "message": error.message, "help": error.help})
    return compilations, unusable


def _finish(arguments: argparse.Namespace, files: list[Report], unusable: list[Report], **more: Any) -> int:
    status = 2 if unusable else 0 if all(file["ok"] for file in files) else 1
    if arguments.json:
        print(json.dumps({"ok": status == 0, **more, "files": files, "unusable": unusable}))
    return status


def run_check(arguments: argparse.Namespace) -> int:
    compilations, unusable = _compile(arguments.files)
    files = [_check(compilation, arguments) for compilation in compilations]
    examples, conflicts = arguments.bound, arguments.conflict_bound
    if not arguments.json and any(file["analysed"] for file in files):
        print(f"Bounds: {examples} messages of each kind for examples, {conflicts} for conflicts, none for a `never`.")
    return _finish(arguments, files, unusable, bounds={"examples": examples, "conflicts": conflicts})


def _check(compilation: "Compilation", arguments: argparse.Namespace) -> Report:
    from audita_cert.progress import progress_bar
    from audita_dsl import Diagnostic
    from audita_dsl.analysis import Bounds, Example, Finding, analyse

    analysed, bounds = compilation.core is not None, Bounds(arguments.bound, arguments.conflict_bound)
    with progress_bar("analysing") as progress:
        answers = list(analyse(compilation, bounds, progress)) if analysed else []
    problems: list[Diagnostic | Finding] = [*compilation.diagnostics]
    problems += [answer for answer in answers if isinstance(answer, Finding)]
    examples = [answer for answer in answers if isinstance(answer, Example) and arguments.examples]
    counts = Counter(problem.severity for problem in problems)
    if not arguments.json:
        for example in examples:
            print(f"{printable(example.shows)}:", *example.steps, sep="\n   ", end="\n\n")
        for problem in problems:
            print(problem.render(), end="\n\n")
        totals = [counted(counts["error"], "error"), counted(counts["warning"], "warning")]
        totals.append(f"{counts['unknown']} unknown" if analysed else "not analysed")
        print(f"{printable(compilation.source.name)}: {', '.join(totals)}")
    return {
        "file": compilation.source.name,
        "ok": analysed and not (problems if arguments.strict else counts["error"]),
        "analysed": analysed,
        "problems": [problem.json() for problem in problems],
        "examples": [example._asdict() for example in examples],
    }


def run_test(arguments: argparse.Namespace) -> int:
    from audita_dsl.diagnostics import suggest

    compilations, unusable = _compile(arguments.files)
    for error in (found for each in compilations for found in each.diagnostics if found.severity == "error"):
        print(error.render(), end="\n\n", file=sys.stderr)
        unusable.append(error.json())
    names = [scenario.name for compilation in compilations for scenario in compilation.scenarios]
    if arguments.scenario not in (None, *names) and not unusable:
        raise InputError(f"there is no scenario `{arguments.scenario}`", suggest(arguments.scenario, names, "write it"))
    return _finish(arguments, [_test(each, arguments) for each in compilations if each.core is not None], unusable)


def _test(compilation: "Compilation", arguments: argparse.Namespace) -> Report:
    from audita_cert.authoring.scenarios import run_scenario

    def say(text: str) -> None:
        if not arguments.json:
            print(text)

    results = []
    for scenario in (each for each in compilation.scenarios if arguments.scenario in (None, each.name)):
        results.append(result := run_scenario(compilation, scenario))
        say(f"{'FAIL' if result.failures else 'ok  '} {printable(scenario.name)}")
        for failure in result.failures:
            say(f"\n{failure.render()}\n")
    gaps = _gaps([] if arguments.scenario else sorted(compilation.core["duties"]), results)
    for gap in filter(gaps.get, gaps):
        say(f"{gap.replace('_', ' ')} in any scenario: {printable(', '.join(gaps[gap]))}")
    failed = sum(bool(result.failures) for result in results)
    say(f"{printable(compilation.source.name)}: {counted(len(results) - failed, 'scenario')} passed, {failed} failed")
    scenarios = [
        {
            "name": result.scenario.name,
            "failures": [{**failure.diagnostic.json(), "reasons": failure.reasons} for failure in result.failures],
        }
        for result in results
    ]
    ok = not failed and not (arguments.strict and any(gaps.values()))
    return {"file": compilation.source.name, "ok": ok, "scenarios": scenarios, **gaps}


def _gaps(duties: list[str], results: list["Result"]) -> dict[str, list[str]]:
    seen = {duty: set[str]().union(*(result.outcomes.get(duty, ()) for result in results)) for duty in duties}
    return {
        "not_triggered": [duty for duty in duties if not seen[duty]],
        "not_kept": [duty for duty in duties if seen[duty] and "kept" not in seen[duty]],
        "not_breached": [duty for duty in duties if seen[duty] and "breached" not in seen[duty]],
    }
