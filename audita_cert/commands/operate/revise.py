"""`audita revise`: seal a revision of the registry."""

import argparse

from audita_cert.authoring.sources import compile_file
from audita_cert.commands.framework.governing import operator_of
from audita_cert.commands.framework.output import show
from audita_cert.record.signing.governing import put_in_force
from audita_check.encoding import SECOND


def run(arguments: argparse.Namespace) -> int:
    core = compile_file(arguments.registry).require().core
    grace, latency = (None if each is None else round(each * SECOND) for each in (arguments.grace, arguments.latency))
    with operator_of(arguments) as operator:
        revision, new = put_in_force(operator, core, grace, latency)
    if new:
        headline = "The registry is in force. Each agent must accept the revision"
    else:
        headline = "This registry is in force already, as the revision"
    show(arguments, {"revision": revision, "new": new}, [headline, revision])
    return 0
