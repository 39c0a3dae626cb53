"""`audita duty try`: what draft duties would have made of an existing log."""

import argparse
import json
import sys

from audita_cert.authoring.sources import compile_file, open_log
from audita_cert.authoring.trial import try_draft
from audita_cert.commands.framework.output import counted, warn
from audita_check.errors import InputError, printable
from audita_dsl.diagnostics import suggest
from audita_dsl.evaluation.explain import explain, headline
from audita_dsl.evaluation.occasions import OUTCOMES, Tally

LISTED_BREACHES = 3


def run(arguments: argparse.Namespace) -> int:
    draft = compile_file(arguments.file).require()
    duty, colon, number = (arguments.why or "").partition(":")
    if arguments.why is not None and duty not in draft.core["duties"]:
        raise InputError(f"the draft has no duty `{duty}`", suggest(duty, draft.core["duties"], "add it"))
    evidence = open_log(arguments.record, arguments.trust, whole=True)
    tally, warnings = try_draft(draft, evidence, str(arguments.record))
    for warning in warnings:
        print(warning.render(), end="\n\n", file=sys.stderr)
    if suspects := len(evidence.suspects):
        warn(f"{counted(suspects, 'suspect item')} left out: see `audita verify`")
    if arguments.why is None:
        _print_counts(tally, arguments.json)
    else:
        _print_reasons(tally, duty, number if colon else "1", arguments.json)
    return 0


def _print_counts(tally: Tally, as_json: bool) -> None:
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


def _print_reasons(tally: Tally, duty: str, number: str, as_json: bool) -> None:
    breaches = tally.breaches(duty)
    if not (number.isdecimal() and len(number) < 20 and 1 <= int(number) <= len(breaches)):
        help = f"give a number from 1 to {len(breaches)}" if breaches else "run it without --why to see the counts"
        raise InputError(f"`{duty}` has no breach `{number}` in this log", help)
    lines = explain(tally, breaches[int(number) - 1])
    print(json.dumps({"duty": duty, "breach": int(number), "why": lines}) if as_json else "\n".join(lines))
