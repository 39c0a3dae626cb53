"""`audita hand-over`: have a principal's key sign that another takes its place."""

import argparse

from audita_cert.client.client import hand_over
from audita_cert.client.remote_log import RemoteLog
from audita_cert.commands.framework.output import show
from audita_cert.record.signing.keys import PrivateKey
from audita_check.errors import quoted


def run(arguments: argparse.Namespace) -> int:
    new = PrivateKey.load(arguments.new_key)
    with RemoteLog(arguments.url, arguments.key, arguments.trust, ca=arguments.ca) as log:
        hand_over(log, arguments.principal, new, arguments.journal)
    words = f"From now on, only the new key signs for {quoted(arguments.principal)}, and it belongs to its word."
    show(arguments, {"principal": arguments.principal}, [words])
    return 0
