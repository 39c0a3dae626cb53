"""`audita duty test`: the scenarios that stand beside the duties."""

import argparse
import sys

from audita_cert.authoring.scenarios import coverage_gaps, run_scenario
from audita_cert.commands.framework.output import counted
from audita_cert.commands.framework.registries import Report, compile_all, finish
from audita_check.errors import InputError, printable
from audita_dsl.compilation import Compilation
from audita_dsl.diagnostics import suggest


def run(arguments: argparse.Namespace) -> int:
    compilations, unusable = compile_all(arguments.files)
    for error in (found for each in compilations for found in each.diagnostics if found.severity == "error"):
        print(error.render(), end="\n\n", file=sys.stderr)
        unusable.append(error.json())
    names = [scenario.name for compilation in compilations for scenario in compilation.scenarios]
    if arguments.scenario not in (None, *names) and not unusable:
        raise InputError(f"there is no scenario `{arguments.scenario}`", suggest(arguments.scenario, names, "write it"))
    return finish(arguments, [_test(each, arguments) for each in compilations if each.core is not None], unusable)


def _test(compilation: Compilation, arguments: argparse.Namespace) -> Report:
    def say(text: str) -> None:
        if not arguments.json:
            print(text)

    results = []
    for scenario in (each for each in compilation.scenarios if arguments.scenario in (None, each.name)):
        results.append(result := run_scenario(compilation, scenario))
        say(f"{'FAIL' if result.failures else 'ok  '} {printable(scenario.name)}")
        for failure in result.failures:
            say(f"\n{failure.render()}\n")
    gaps = coverage_gaps([] if arguments.scenario else sorted(compilation.core["duties"]), results)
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
