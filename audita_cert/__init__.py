"""Audita: sealed records of what agents told each other, and certificates of who caused a harm.

docs/api.md lists what is public.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from audita_check import __version__

if TYPE_CHECKING:
    from audita_cert.auditing import NotProvable, audit, blame_shift, exonerate
    from audita_cert.files import write_certificate
    from audita_cert.record.clients import Agent, Operator
    from audita_cert.record.keys import PrivateKey
    from audita_cert.record.protocol import Refused, Sent
    from audita_cert.record.reading import Record
    from audita_cert.record.recorder import Recorder
    from audita_cert.record.secret import Secret
    from audita_cert.replaying.reproducing import reproduce
    from audita_cert.replaying.sealing import replay
    from audita_cert.service.client import AsyncClient, Client
    from audita_cert.service.remote import RemoteLog, Unavailable
    from audita_check.errors import InputError

__all__ = [
    "Agent",
    "AsyncClient",
    "Client",
    "InputError",
    "NotProvable",
    "Operator",
    "PrivateKey",
    "Record",
    "Recorder",
    "Refused",
    "RemoteLog",
    "Secret",
    "Sent",
    "Unavailable",
    "__version__",
    "audit",
    "blame_shift",
    "exonerate",
    "replay",
    "reproduce",
    "write_certificate",
]

_HOMES = {
    "Agent": "audita_cert.record.clients",
    "AsyncClient": "audita_cert.service.client",
    "Client": "audita_cert.service.client",
    "InputError": "audita_check.errors",
    "NotProvable": "audita_cert.auditing",
    "Operator": "audita_cert.record.clients",
    "PrivateKey": "audita_cert.record.keys",
    "Record": "audita_cert.record.reading",
    "Recorder": "audita_cert.record.recorder",
    "Refused": "audita_cert.record.protocol",
    "RemoteLog": "audita_cert.service.remote",
    "Secret": "audita_cert.record.secret",
    "Sent": "audita_cert.record.protocol",
    "Unavailable": "audita_cert.service.remote",
    "audit": "audita_cert.auditing",
    "blame_shift": "audita_cert.auditing",
    "exonerate": "audita_cert.auditing",
    "replay": "audita_cert.replaying.sealing",
    "reproduce": "audita_cert.replaying.reproducing",
    "write_certificate": "audita_cert.files",
}

if not TYPE_CHECKING:  # Hidden from type checkers, which would otherwise accept any misspelt name.

    def __getattr__(name: str) -> object:
        """Import a public name when it is first used, so that the `audita` command starts fast."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
