"""`audita duty check`: the compiler's errors, and the rules that cannot do their job."""

import argparse
from collections import Counter
from typing import TYPE_CHECKING

from audita_cert.commands.output import counted
from audita_cert.commands.parsing import Commands, command
from audita_cert.commands.registries import Report, add_registries, compile_all, finish
from audita_check.errors import printable

if TYPE_CHECKING:
    from audita_dsl.compilation import Compilation


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "check",
        _run,
        "find errors, dead rules and conflicts",
        examples=["audita duty check --strict site.duty"],
        no="there is an error",
    )
    add_registries(parser)
    parser.add_argument("--strict", action="store_true", help="also exit 1 on a warning or an unknown")
    parser.add_argument("--examples", action="store_true", help="show a run in which each rule does its job")
    for flag, default, what in (("--bound", 12, "an example"), ("--conflict-bound", 3, "a conflict")):
        help = f"the most messages of each kind in the search for {what} (default: {default})"
        parser.add_argument(flag, metavar="N", type=_bound, default=default, help=help)


def _bound(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1000:
        raise argparse.ArgumentTypeError("give a whole number from 1 to 1000")
    return int(text)


def _run(arguments: argparse.Namespace) -> int:
    compilations, unusable = compile_all(arguments.files)
    files = [_check(compilation, arguments) for compilation in compilations]
    examples, conflicts = arguments.bound, arguments.conflict_bound
    if not arguments.json and any(file["analysed"] for file in files):
        print(f"Bounds: {examples} messages of each kind for examples, {conflicts} for conflicts, none for a `never`.")
    return finish(arguments, files, unusable, bounds={"examples": examples, "conflicts": conflicts})


def _check(compilation: "Compilation", arguments: argparse.Namespace) -> Report:
    from audita_cert.common.progress import progress_bar
    from audita_dsl.analysis import Bounds, Example, Finding, analyse
    from audita_dsl.diagnostics import Diagnostic

    analysed, bounds = compilation.core is not None, Bounds(arguments.bound, arguments.conflict_bound)
    with progress_bar("Analysing") as progress:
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
