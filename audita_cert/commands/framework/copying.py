"""What `fetch` and `mirror` have in common."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from audita_cert.client.remote_log import RemoteLog
from audita_cert.commands.framework.forks import fork_path, proof_lines, write_proofs
from audita_cert.commands.framework.output import show
from audita_cert.common.addresses import is_web_url
from audita_cert.record.copies.archive import Archive, is_archive
from audita_cert.record.copies.replica import Copied, Forked
from audita_cert.record.copies.sources import Source, StoredSource
from audita_cert.record.copies.summaries import copied_json, copied_lines
from audita_cert.record.storage.open import open_storage
from audita_check.errors import InputError
from audita_check.record.trust import Trust

READ_SECONDS = 30


@contextmanager
def open_source(arguments: argparse.Namespace, trust: Trust) -> Iterator[Source]:
    place, seal = arguments.source, arguments.seal
    if is_web_url(place):
        if arguments.key is None:
            raise InputError("a recorder is read only with a reader's key", "give --key FILE")
        with RemoteLog(place, arguments.key, trust, ca=arguments.ca, timeout=READ_SECONDS) as log:
            if seal:
                log.seal()
            yield log
    elif seal:
        raise InputError("only a running recorder can seal", "give its URL, or leave out --seal")
    elif is_archive(place):
        with Archive(Path(place), trust, arguments.vault, locked_is_error=not arguments.without_fields) as archive:
            yield archive
    else:
        with open_storage(place, vault=arguments.vault) as store:
            yield StoredSource(store, trust, decrypt=not arguments.without_fields)


def show_fork(arguments: argparse.Namespace, fork: Forked) -> int:
    written = write_proofs(arguments.proof or fork_path(arguments.out), [fork.certificate])
    headline = "FORK: the recorder signed two histories of this log. The copy keeps the one that it had."
    show(arguments, {"forked": True, "proofs": written}, [headline, *proof_lines(written)])
    return 1


def show_copied(arguments: argparse.Namespace, headline: str, result: Copied) -> None:
    show(arguments, copied_json(result, result.size - result.added), [headline, *copied_lines(result)])
