"""`audita duty diff`: what changed between two registries, in the checker's words."""

import argparse
import json
from dataclasses import asdict

from audita_cert.authoring.sources import pick, revisions
from audita_cert.commands.framework.output import counted
from audita_check.errors import InputError, printable
from audita_dsl.evaluation.diff import changes


def run(arguments: argparse.Namespace) -> int:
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
