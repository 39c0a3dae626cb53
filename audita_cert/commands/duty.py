"""`audita duty`: the tools for those who write a registry, and for those who must read one."""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audita_cert.commands import duty_source
from audita_check.errors import InputError, describe, printable

if TYPE_CHECKING:
    from audita_dsl import Compilation

Run = Callable[[argparse.Namespace], int]
LISTED_BREACHES = 3


def register(commands: Any) -> None:
    about = "check, test, try, read and format a registry of duties"
    group = commands.add_parser("duty", help=about, description=about.capitalize() + ".")
    duty_commands = group.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, run: Run, help: str, example: str) -> Any:
        description, epilog = help[0].upper() + help[1:] + ".", f"example: audita duty {name} {example}"
        parser = duty_commands.add_parser(name, help=help, description=description, epilog=epilog)
        parser.add_argument("--json", action="store_true", help="print the result as JSON")
        parser.set_defaults(run=run)
        return parser

    source = {"metavar": "FILE", "type": Path, "help": "a registry in the duty language"}
    either = {"type": Path, "help": "a registry in the duty language, or a record"}
    trust = {"metavar": "FILE", "type": Path, "help": "the keys to verify a record with (default: its own)"}
    revision = {"metavar": "N", "type": int, "help": "a record's revision, counted from 1 (default: the latest)"}

    parser = add("check", run_check, "find errors, dead rules and conflicts", "--strict site.duty")
    parser.add_argument("files", nargs="+", **source)
    parser.add_argument("--strict", action="store_true", help="also exit 1 on a warning or an unknown")
    parser.add_argument("--examples", action="store_true", help="show a run in which each rule does its job")
    for option, default, what in (("--bound", 12, "an example"), ("--conflict-bound", 3, "a conflict")):
        help = f"the most messages of each kind in the search for {what} (default: {default})"
        parser.add_argument(option, type=_bound, default=default, metavar="N", help=help)

    parser = add("test", run_test, "run the scenarios in registries", "--strict site.duty")
    parser.add_argument("files", nargs="+", **source)
    parser.add_argument("--strict", action="store_true", help="also exit 1 unless each duty is both kept and breached")
    parser.add_argument("--scenario", metavar="NAME", help="run only this scenario")

    parser = add("try", run_try, "run draft duties over an existing log", "draft.duty may.record --why stop_in_time:2")
    parser.add_argument("file", **source)
    parser.add_argument("record", metavar="RECORD", type=Path, help="a record, which is only read")
    parser.add_argument("--why", metavar="DUTY[:N]", help="explain the first breach of a duty, or the Nth")
    parser.add_argument("--trust", **trust)

    parser = add("show", run_show, "print a registry in plain words, as the checker reads it", "may.record")
    parser.add_argument("file", metavar="FILE|RECORD", **either)
    parser.add_argument("--revision", **revision)
    parser.add_argument("--trust", **trust)

    parser = add(
        "diff", run_diff, "compare two registries in plain words; exit 1 if they differ", "may.record site.duty"
    )
    parser.add_argument("old", metavar="OLD", **either)
    parser.add_argument(
        "new", metavar="NEW", nargs="?", type=Path, help="the same; without it, OLD's last two revisions"
    )
    parser.add_argument("--old-revision", **revision)
    parser.add_argument("--new-revision", **revision)
    parser.add_argument("--trust", **trust)

    duty_source.register(duty_commands)


def _bound(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1000:
        raise argparse.ArgumentTypeError("give a whole number from 1 to 1000")
    return int(text)


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _compiled(paths: list[Path], unusable: list[dict[str, Any]]) -> Iterator["Compilation"]:
    """A file that cannot be read is reported, and does not keep the others from being looked at."""
    from audita_cert.authoring.sources import compile_file

    for path in paths:
        try:
            yield compile_file(path)
        except InputError as error:
            print(describe(error), file=sys.stderr)
            unusable.append({"file": str(path), "message": error.message, "help": error.help})


def run_check(arguments: argparse.Namespace) -> int:
    from collections import Counter

    from audita_cert.progress import progress_bar
    from audita_dsl.analysis import Bounds, Example, Finding, analyse

    bounds, failed = Bounds(arguments.bound, arguments.conflict_bound), False
    files, unusable = [], list[dict[str, Any]]()
    for compilation in _compiled(arguments.files, unusable):
        name, analysed = compilation.source.name, compilation.core is not None
        with progress_bar("analysing") as progress:
            answers = list(analyse(compilation, bounds, progress)) if analysed else []
        problems: list[Any] = [*compilation.diagnostics, *(each for each in answers if isinstance(each, Finding))]
        examples = [each for each in answers if isinstance(each, Example) and arguments.examples]
        counts = Counter(problem.severity for problem in problems)
        failed |= bool(problems if arguments.strict else counts["error"])
        found = {"problems": [problem.json() for problem in problems], "examples": [e._asdict() for e in examples]}
        files.append({"file": name, "analysed": analysed, **found})
        if arguments.json:
            continue
        for example in examples:
            print(f"{printable(example.shows)}:", *example.steps, sep="\n   ", end="\n\n")
        for problem in problems:
            print(problem.render(), end="\n\n")
        tail = f"{counts['unknown']} unknown" if analysed else "not analysed"
        print(
            f"{printable(name)}: {_counted(counts['error'], 'error')}, {_counted(counts['warning'], 'warning')}, {tail}"
        )
    if arguments.json:
        print(
            json.dumps(
                {"ok": not (failed or unusable), "bounds": bounds._asdict(), "files": files, "unusable": unusable}
            )
        )
    elif any(file["analysed"] for file in files):
        print(
            f"Searched up to {bounds.examples} messages of each kind for examples, and {bounds.conflicts} for conflicts.",
            end=" ",
        )
        print('A "never" has no bound.')
    return 2 if unusable else int(failed)


def run_test(arguments: argparse.Namespace) -> int:
    from audita_cert.authoring.scenarios import run_scenario
    from audita_dsl.diagnostics import suggest

    files, unusable, failed = [], list[dict[str, Any]](), False
    say = (lambda *_: None) if arguments.json else print
    compilations = list(_compiled(arguments.files, unusable))
    names = [scenario.name for compilation in compilations for scenario in compilation.scenarios]
    if arguments.scenario not in (None, *names) and not unusable and all(each.core for each in compilations):
        raise InputError(f"there is no scenario `{arguments.scenario}`", suggest(arguments.scenario, names, "write it"))
    for compilation in compilations:
        name = compilation.source.name
        if compilation.core is None:
            errors = [each for each in compilation.diagnostics if each.severity == "error"]
            print("\n\n".join(error.render() for error in errors), file=sys.stderr)
            unusable += [error.json() for error in errors]
            continue
        results = []
        for scenario in (each for each in compilation.scenarios if arguments.scenario in (None, each.name)):
            results.append(result := run_scenario(compilation, scenario))
            say(f"{'FAIL' if result.failures else 'ok  '} {printable(scenario.name)}")
            for failure in result.failures:
                say(f"\n{failure.render()}\n")
        gaps = _coverage([] if arguments.scenario else sorted(compilation.core["duties"]), results)
        for gap, duties in gaps.items():
            if duties:
                say(f"{gap.replace('_', ' ')} in any scenario: {printable(', '.join(duties))}")
        bad = sum(bool(result.failures) for result in results)
        say(f"{printable(name)}: {_counted(len(results) - bad, 'scenario')} passed, {bad} failed")
        failed |= bad > 0 or (arguments.strict and any(gaps.values()))
        scenarios = {
            result.scenario.name: [{**each.diagnostic.json(), "reasons": each.reasons} for each in result.failures]
            for result in results
        }
        files.append({"file": name, "failures": scenarios, **gaps})
    if arguments.json:
        print(json.dumps({"ok": not (failed or unusable), "files": files, "unusable": unusable}))
    return 2 if unusable else int(failed)


def _coverage(duties: list[str], results: list[Any]) -> dict[str, list[str]]:
    seen = {duty: set[str]().union(*(result.outcomes.get(duty, ()) for result in results)) for duty in duties}
    return {
        "not_triggered": [duty for duty in duties if not seen[duty]],
        "not_kept": [duty for duty in duties if seen[duty] and "kept" not in seen[duty]],
        "not_breached": [duty for duty in duties if seen[duty] and "breached" not in seen[duty]],
    }


def run_try(arguments: argparse.Namespace) -> int:
    from audita_cert.authoring.sources import compile_file, open_log
    from audita_cert.authoring.trial import try_draft
    from audita_dsl.diagnostics import suggest
    from audita_dsl.explain import explain, headline
    from audita_dsl.tally import OUTCOMES

    draft = compile_file(arguments.file).require()
    duty, colon, number = (arguments.why or "").partition(":")
    if arguments.why is not None and duty not in draft.core["duties"]:
        raise InputError(f"the draft has no duty `{duty}`", suggest(duty, draft.core["duties"], "add it"))
    evidence = open_log(arguments.record, arguments.trust, whole=True)
    tally, warnings = try_draft(draft, evidence, str(arguments.record))
    for warning in warnings:
        print(warning.render(), end="\n\n", file=sys.stderr)
    if evidence.suspects:
        print(
            f"warning: {_counted(len(evidence.suspects), 'suspect item')} left out: see `audita verify`",
            file=sys.stderr,
        )
    if arguments.why is not None:
        breaches, wanted = tally.breaches(duty), number if colon else "1"
        if not (wanted.isdecimal() and len(wanted) < 20 and 1 <= int(wanted) <= len(breaches)):
            help = f"give a number from 1 to {len(breaches)}" if breaches else "run it without --why to see the counts"
            raise InputError(f"`{duty}` has no breach {wanted} in this log", help)
        lines = explain(tally, breaches[int(wanted) - 1])
        print(json.dumps({"duty": duty, "breach": int(wanted), "why": lines}) if arguments.json else "\n".join(lines))
        return 0
    rows = {
        name: {"triggered": len(cases)} | dict.fromkeys(OUTCOMES, 0) | dict(tally.counts(name))
        for name, cases in tally.cases.items()
    }
    if arguments.json:
        duties = {name: {**row, "breaches": list(map(headline, tally.breaches(name)))} for name, row in rows.items()}
        print(json.dumps({"messages": len(evidence.messages), "duties": duties}))
        return 0
    width = max(map(len, ["duty", *map(printable, rows)]))
    for name, cells in [
        ("duty", ["triggered", *OUTCOMES]),
        *((name, list(row.values())) for name, row in rows.items()),
    ]:
        print(f"{printable(name):{width}}", *(f"{cell:>9}" for cell in cells))
    print(f"\n{_counted(len(evidence.messages), 'message')}. This is a trial of a draft, and no verdict on anyone.")
    for name in rows:
        for position, case in enumerate(tally.breaches(name)[:LISTED_BREACHES], 1):
            print(f"  --why {printable(name)}:{position}  {headline(case)}")
    return 0


def run_show(arguments: argparse.Namespace) -> int:
    from audita_cert.authoring.sources import pick, revisions
    from audita_check.words import registry_lines

    registry, label = pick(revisions(arguments.file, arguments.trust), arguments.revision, arguments.file)
    lines = registry_lines(registry)
    if arguments.json:
        print(json.dumps({"from": label, "words": lines, "core": registry.core}))
    else:
        print(f"From {label}", "", *lines, sep="\n")
    return 0


def run_diff(arguments: argparse.Namespace) -> int:
    from dataclasses import asdict

    from audita_cert.authoring.sources import pick, revisions
    from audita_dsl.changes import changes

    olds = revisions(arguments.old, arguments.trust)
    news = olds if arguments.new is None else revisions(arguments.new, arguments.trust)
    new = pick(news, arguments.new_revision, arguments.new or arguments.old)
    if arguments.new is None and arguments.old_revision is None:
        if not (olds := olds[: olds.index(new)]):
            help = "name a second registry or record to compare it with"
            raise InputError("there is no earlier revision", help, str(arguments.old))
    old = pick(olds, arguments.old_revision, arguments.old)
    found = changes(old.registry, new.registry)
    if arguments.json:
        print(json.dumps({"old": old.label, "new": new.label, "changes": list(map(asdict, found))}))
        return int(bool(found))
    print(f"- {old.label}\n+ {new.label}")
    for change in found:
        print(f"\n{change.change} {change.sort} {printable(change.name)}", *change.lines, sep="\n")
    print(f"\n{_counted(len(found), 'difference')}" if found else "\nno difference in what is sealed")
    return int(bool(found))
