"""`audita duty show` and `diff`: a registry in the checker's words."""

import argparse
import json

from audita_cert.commands.options import OWN_KEYS, path, shared, whole
from audita_cert.commands.output import counted
from audita_cert.commands.parsing import Commands, command
from audita_check.errors import InputError, printable


def register(commands: Commands) -> None:
    either = "a file in the duty language, or a record"
    revision = "revision, counted from 1 (default: the latest)"
    parser = command(
        commands,
        "show",
        _show,
        "print a registry in plain words, as the checker reads it",
        examples=["audita duty show site.duty", "audita duty show may.record --revision 1"],
    )
    parser.add_argument("file", metavar="REGISTRY|RECORD", type=path, help=either)
    parser.add_argument("--revision", metavar="N", type=whole, help=f"a record's {revision}")
    shared(parser, "--trust", help=OWN_KEYS)

    parser = command(
        commands,
        "diff",
        _diff,
        "compare two registries in plain words",
        examples=["audita duty diff may.record site.duty", "audita duty diff may.record"],
        no="they differ",
    )
    parser.add_argument("old", metavar="OLD", type=path, help=either)
    parser.add_argument(
        "new", metavar="NEW", nargs="?", type=path, help="the same; without it, OLD's last two revisions"
    )
    for side in ("old", "new"):
        parser.add_argument(f"--{side}-revision", metavar="N", type=whole, help=f"{side.upper()}'s {revision}")
    shared(parser, "--trust", help=OWN_KEYS)


def _show(arguments: argparse.Namespace) -> int:
    from audita_cert.authoring.sources import pick, revisions
    from audita_check.output.registry_text import registry_lines

    registry, label = pick(revisions(arguments.file, arguments.trust), arguments.revision, arguments.file)
    lines = registry_lines(registry)
    if arguments.json:
        print(json.dumps({"from": label, "words": lines, "core": registry.core}))
    else:
        print(f"From {label}", "", *lines, sep="\n")
    return 0


def _diff(arguments: argparse.Namespace) -> int:
    from dataclasses import asdict

    from audita_cert.authoring.sources import pick, revisions
    from audita_dsl.evaluation.diff import changes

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
