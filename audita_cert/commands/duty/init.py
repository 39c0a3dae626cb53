"""`audita init`: start a project from a registry that already passes its checks."""

import argparse

from audita_cert.authoring.starters import write_starter
from audita_cert.commands.framework.output import note, show, typed


def run(arguments: argparse.Namespace) -> int:
    registry, events, mapping = starter = write_starter(arguments.starter, arguments.folder)
    record, certificate = (arguments.folder / f"{arguments.starter}{suffix}" for suffix in (".record", ".cert.json"))
    written = {name: str(path) for name, path in starter._asdict().items() if path}
    *some, last = written.values()
    show(arguments, written, [f"Wrote {', '.join(some)} and {last}."])
    steps = (
        ("duty", "check", registry),
        ("duty", "test", registry),
        ("import", events, *(["--mapping", mapping] if mapping else []), "--registry", registry, "--out", record),
        ("audit", record, "--out", certificate),
    )
    note("Next:", *(f"  {typed('audita', *step)}" for step in steps))
    return 0
