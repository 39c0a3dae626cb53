"""How the operator of a live log reaches it with its key."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from audita_cert.client.remote_log import RemoteLog
from audita_cert.record.signing.operator import Operator
from audita_check.errors import InputError


@contextmanager
def connect(arguments: argparse.Namespace) -> Iterator[RemoteLog]:
    with RemoteLog(arguments.url, arguments.key, arguments.trust, ca=arguments.ca) as log:
        if all(log.key.public != each.public for each in log.trust.operators):
            help = "give the key of the trust file's `operator` line"
            raise InputError("this is not the operator's key", help, str(arguments.key))
        yield log


@contextmanager
def operator_of(arguments: argparse.Namespace) -> Iterator[Operator]:
    with connect(arguments) as log:
        yield Operator(log, log.key)
