"""`audita duty try`, `show` and `diff`: a registry beside a record, or beside another registry."""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from audita_cert.commands.duty_checking import counted
from audita_check.errors import InputError, printable

if TYPE_CHECKING:
    from audita_dsl.tally import Tally

LISTED_BREACHES = 3


def run_try(arguments: argparse.Namespace) -> int:
    from audita_cert.authoring.sources import compile_file, open_log
    from audita_cert.authoring.trial import try_draft
    from audita_dsl.diagnostics import suggest

    draft = compile_file(arguments.file).require()
    duty, colon, number = (arguments.why or "").partition(":")
    if arguments.why is not None and duty not in draft.core["duties"]:
        raise InputError(f"the draft has no duty `{duty}`", suggest(duty, draft.core["duties"], "add it"))
    evidence = open_log(arguments.record, arguments.trust, whole=True)
    tally, warnings = try_draft(draft, evidence, str(arguments.record))
    for warning in warnings:
        print(warning.render(), end="\n\n", file=sys.stderr)
    if suspects := len(evidence.suspects):
        print(f"warning: {counted(suspects, 'suspect item')} left out: see `audita verify`", file=sys.stderr)
    if arguments.why is None:
        _print_counts(tally, arguments.json)
    else:
        _print_reasons(tally, duty, number if colon else "1", arguments.json)
    return 0


def _print_counts(tally: "Tally", as_json: bool) -> None:
    from audita_dsl.explain import headline
    from audita_dsl.tally import OUTCOMES

    columns, messages = ["triggered", *OUTCOMES], len(tally.evidence.messages)
    counts = {name: tally.counts(name) for name in tally.cases}
    rows = {name: [count.total(), *(count[outcome] for outcome in OUTCOMES)] for name, count in counts.items()}
    if as_json:
        duties = {
            name: {**dict(zip(columns, row, strict=True)), "breaches": list(map(headline, tally.breaches(name)))}
            for name, row in rows.items()
        }
        print(json.dumps({"messages": messages, "duties": duties}))
        return
    width = max(map(len, ["duty", *map(printable, rows)]))
    print(f"{'duty':{width}}", *(f"{column:>9}" for column in columns))
    for name, row in rows.items():
        print(f"{printable(name):{width}}", *(f"{cell:>9}" for cell in row))
    print(f"\n{counted(messages, 'message')}. This is a trial of a draft, and no verdict on anyone.")
    for name in rows:
        for number, case in enumerate(tally.breaches(name)[:LISTED_BREACHES], 1):
            print(f"  --why {printable(name)}:{number}  {headline(case)}")


def _print_reasons(tally: "Tally", duty: str, number: str, as_json: bool) -> None:
    from audita_dsl.explain import explain

    breaches = tally.breaches(duty)
    if not (number.isdecimal() and len(number) < 20 and 1 <= int(number) <= len(breaches)):
        help = f"give a number from 1 to {len(breaches)}" if breaches else "run it without --why to see the counts"
        raise InputError(f"`{duty}` has no breach `{number}` in this log", help)
    lines = explain(tally, breaches[int(number) - 1])
    print(json.dumps({"duty": duty, "breach": int(number), "why": lines}) if as_json else "\n".join(lines))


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
        olds = olds[: olds.index(new)]
    if not olds:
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
    print(f"\n{counted(len(found), 'difference')}" if found else "\nno difference in what is sealed")
    return int(bool(found))
