"""`audita duty show`: a registry in the checker's words."""

import argparse
import json

from audita_cert.authoring.sources import pick, revisions
from audita_check.output.registry_text import registry_lines


def run(arguments: argparse.Namespace) -> int:
    registry, label = pick(revisions(arguments.file, arguments.trust), arguments.revision, arguments.file)
    lines = registry_lines(registry)
    if arguments.json:
        print(json.dumps({"from": label, "words": lines, "core": registry.core}))
    else:
        print(f"From {label}", "", *lines, sep="\n")
    return 0
