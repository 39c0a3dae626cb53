"""`audita audit`: each principal's involvement, breaches and finding."""

import argparse

from audita_cert.commands.framework.certifying import certify


def run(arguments: argparse.Namespace) -> int:
    return certify(arguments, lambda auditor: auditor.attribution())
