"""Audita: sealed records of what agents told each other, and certificates of who caused a harm.

docs/api.md lists what is public.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from audita_check import __version__

if TYPE_CHECKING:
    from audita_cert.attribution.certify import NotProvable, audit, blame_shift, exonerate
    from audita_cert.client.client import AsyncClient, Client
    from audita_cert.client.remote_log import RemoteLog, Unavailable
    from audita_cert.common.files import write_certificate
    from audita_cert.record.read.record import Record
    from audita_cert.record.signing.keys import PrivateKey
    from audita_cert.record.signing.protocol import Refused, Sent
    from audita_cert.record.signing.secret import Secret
    from audita_cert.record.signing.signers import Agent, Operator
    from audita_cert.record.write.recorder import Recorder
    from audita_cert.replays.rerun import reproduce
    from audita_cert.replays.run import replay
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
    "Agent": "audita_cert.record.signing.signers",
    "AsyncClient": "audita_cert.client.client",
    "Client": "audita_cert.client.client",
    "InputError": "audita_check.errors",
    "NotProvable": "audita_cert.attribution.certify",
    "Operator": "audita_cert.record.signing.signers",
    "PrivateKey": "audita_cert.record.signing.keys",
    "Record": "audita_cert.record.read.record",
    "Recorder": "audita_cert.record.write.recorder",
    "Refused": "audita_cert.record.signing.protocol",
    "RemoteLog": "audita_cert.client.remote_log",
    "Secret": "audita_cert.record.signing.secret",
    "Sent": "audita_cert.record.signing.protocol",
    "Unavailable": "audita_cert.client.remote_log",
    "audit": "audita_cert.attribution.certify",
    "blame_shift": "audita_cert.attribution.certify",
    "exonerate": "audita_cert.attribution.certify",
    "replay": "audita_cert.replays.run",
    "reproduce": "audita_cert.replays.rerun",
    "write_certificate": "audita_cert.common.files",
}

if not TYPE_CHECKING:  # Hidden from type checkers, which would otherwise accept any misspelt name.

    def __getattr__(name: str) -> object:
        """Import a public name when it is first used, so that the `audita` command starts fast."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return __all__
