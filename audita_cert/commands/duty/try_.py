"""`audita duty try`: what draft duties would have made of an existing log."""

import argparse
import json
import sys
from collections import Counter

from audita_cert.authoring.sources import compile_file, open_log
from audita_cert.authoring.trial import try_draft
from audita_cert.commands.framework.output import counted, warn
from audita_check.duties.breaches import Case
from audita_check.errors import InputError, printable
from audita_dsl.diagnostics import suggest
from audita_dsl.evaluation.doubts import WHY_OPEN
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
            name: {
                **dict(zip(columns, row, strict=True)),
                "breaches": list(map(headline, tally.breaches(name))),
                "doubts": Counter(case.doubt for case in tally.open(name)),
            }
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
        breaches = tally.breaches(name)
        for number, case in enumerate(breaches[:LISTED_BREACHES], 1):
            print(f"  --why {printable(name)}:{number}  {headline(case)}")
        _print_doubts(name, tally.open(name), len(breaches) + 1)


def _print_doubts(duty: str, cases: list[Case], first: int) -> None:
    """One line for each reason why occasions are open, with the number of the first such occasion."""
    doubts = [case.doubt for case in cases]
    for doubt, count in Counter(doubts).items():
        why = f" because {WHY_OPEN[doubt]}" if doubt else ""
        print(f"  --why {printable(duty)}:{first + doubts.index(doubt)}  {count} open{why}")


def _print_reasons(tally: Tally, duty: str, number: str, as_json: bool) -> None:
    """The breaches are numbered first, and then the open occasions."""
    cases = [*tally.breaches(duty), *tally.open(duty)]
    if not (number.isdecimal() and len(number) < 20 and 1 <= int(number) <= len(cases)):
        help = f"give a number from 1 to {len(cases)}" if cases else "run it without --why to see the counts"
        raise InputError(f"`{duty}` has no breach or open occasion `{number}` in this log", help)
    case = cases[int(number) - 1]
    lines = explain(tally, case)
    found = {"duty": duty, "breach": int(number), "doubt": case.doubt, "why": lines}
    print(json.dumps(found) if as_json else "\n".join(lines))
