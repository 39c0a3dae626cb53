"""`audita duty check`: the compiler's errors, and the rules that cannot do their job."""

import argparse
from collections import Counter

from audita_cert.commands.framework.output import counted
from audita_cert.commands.framework.registries import Report, compile_all, finish
from audita_cert.common.progress import progress_bar
from audita_check.errors import printable
from audita_dsl.analysis import Bounds, Example, Finding, analyse
from audita_dsl.compilation import Compilation
from audita_dsl.diagnostics import Diagnostic


def run(arguments: argparse.Namespace) -> int:
    compilations, unusable = compile_all(arguments.files)
    files = [_check(compilation, arguments) for compilation in compilations]
    examples, conflicts = arguments.bound, arguments.conflict_bound
    if not arguments.json and any(file["analysed"] for file in files):
        print(f"Bounds: {examples} messages of each kind for examples, {conflicts} for conflicts, none for a `never`.")
    return finish(arguments, files, unusable, bounds={"examples": examples, "conflicts": conflicts})


def _check(compilation: Compilation, arguments: argparse.Namespace) -> Report:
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
