"""`audita duty diff`: what changed between two registries, in the checker's words."""

import argparse
import json
from dataclasses import asdict

from audita_cert.authoring.sources import pick_pair
from audita_cert.commands.framework.output import counted
from audita_check.errors import printable
from audita_dsl.evaluation.diff import changes


def run(arguments: argparse.Namespace) -> int:
    old, new = pick_pair(arguments.old, arguments.old_revision, arguments.new, arguments.new_revision, arguments.trust)
    found = changes(old.registry, new.registry)
    if arguments.json:
        print(json.dumps({"old": old.label, "new": new.label, "changes": list(map(asdict, found))}))
        return int(bool(found))
    print(f"- {old.label}\n+ {new.label}")
    for change in found:
        print(f"\n{change.change} {change.sort} {printable(change.name)}", *change.lines, sep="\n")
    print(f"\n{counted(len(found), 'difference')}" if found else "\nno difference in what is sealed")
    return int(bool(found))
