"""Bringing a replica up to date with its source: once, or for as long as the source grows."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from audita_cert.common.files import StrPath
from audita_cert.record.copies.replica import Copied, Unproven, open_replica
from audita_cert.record.copies.sources import Source
from audita_check.errors import InputError
from audita_check.record.trust import Trust


class Fetched(NamedTuple):
    copied: Copied
    behind: bool
    """Whether later entries are sealed, and were left out because they are not yet cosigned."""


def fetch(source: Source, copy: StrPath, trust: Trust, *, unwitnessed: bool, fields: bool) -> Fetched:
    """Copy up to the latest cosigned checkpoint, or with `unwitnessed` the latest of all. It may raise `Forked`."""
    latest, witnessed = source.checkpoints()
    if latest is None:
        help = "check the trust file; a new log begins with `audita revise`, and --seal seals it at once"
        raise InputError("there is no checkpoint that a trusted recorder signed", help, source.where)
    chosen = latest if unwitnessed else witnessed or latest
    with open_replica(copy, trust) as replica:
        replica.compare(source, latest)  # A fork may show only in a checkpoint that no witness would cosign.
        if len(replica.open(source, chosen).cosigned) < trust.quorum and not unwitnessed:
            message = f"no checkpoint has the {trust.quorum} cosignature(s) that your trust file asks for"
            raise InputError(message, "wait for the witnesses, or give --unwitnessed", source.where)
        copied = replica.advance(source, chosen, fields=fields)
    return Fetched(copied, behind=_body(chosen) != _body(latest))


def _body(note: str) -> str:
    """A checkpoint without its signatures."""
    return note.partition("\n\n")[0]


def mirror(
    source: Source,
    copy: StrPath,
    trust: Trust,
    *,
    fields: bool,
    every: float,
    stop: threading.Event,
    on_growth: Callable[[Copied], None],
    on_trouble: Callable[[InputError], None],
) -> bool:
    """Follow a source until `stop` is set, and say whether its recorder kept its rules. It may raise `Forked`.

    A source that fails is waited for. The same trouble is not reported twice in a row.
    """
    with open_replica(copy, trust):
        pass  # A new copy comes to exist only when its first block ends, and others read it while it grows.
    with open_replica(copy, trust) as replica:
        seen, trouble, sound = set[str | None](), "", True
        while not stop.is_set():
            try:
                latest, witnessed = source.checkpoints()
                if latest and latest not in seen:
                    replica.compare(source, latest)
                for note in dict.fromkeys([witnessed, latest]):
                    if not note or note in seen:
                        continue
                    copied = replica.advance(source, note, fields=fields)
                    if copied.added:
                        sound = sound and not copied.faulty
                        on_growth(copied)
                seen, trouble = {latest, witnessed}, ""
            except InputError as error:
                sound = sound and not isinstance(error, Unproven)
                if str(error) != trouble:
                    on_trouble(error)
                trouble = str(error)
            stop.wait(every)
    return sound
