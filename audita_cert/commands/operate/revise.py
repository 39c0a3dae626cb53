"""`audita revise`: seal a revision of the registry."""

import argparse

from audita_cert.authoring.sources import compile_file
from audita_cert.commands.framework.governing import operator_of
from audita_cert.commands.framework.output import show
from audita_cert.record.write.recorder import DEFAULT_GRACE
from audita_check.encoding import SECOND
from audita_check.errors import InputError


def run(arguments: argparse.Namespace) -> int:
    core = compile_file(arguments.registry).require().core
    with operator_of(arguments) as operator:
        if operator.log.standing(None).cursor.seq == 0:
            operator.begin(DEFAULT_GRACE if arguments.grace is None else round(arguments.grace * SECOND))
        elif arguments.grace is not None:
            raise InputError("the grace was fixed when the log began", "leave out --grace")
        # Sealing the same rules again would only stop every agent.
        current = operator.log.revision()
        if current and current.registry.core == core:
            new, id, headline = False, current.id, "This registry is in force already, as the revision"
        else:
            new, id, headline = (
                True,
                operator.revise(core),
                "The registry is in force. Each agent must accept the revision",
            )
    show(arguments, {"revision": id, "new": new}, [headline, id])
    return 0
