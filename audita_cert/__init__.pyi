# Read by type checkers, and at run time by lazy-loader, which takes `from` only for this package's own modules.

import audita_check.errors

from .attribution.certify import NotProvable as NotProvable
from .attribution.certify import audit as audit
from .attribution.certify import blame_shift as blame_shift
from .attribution.certify import exonerate as exonerate
from .client.client import AsyncClient as AsyncClient
from .client.client import Client as Client
from .client.remote_log import RemoteLog as RemoteLog
from .client.remote_log import Unavailable as Unavailable
from .common.files import write_certificate as write_certificate
from .record.read.record import Record as Record
from .record.signing.agent import Agent as Agent
from .record.signing.journal import Journal as Journal
from .record.signing.keys import PrivateKey as PrivateKey
from .record.signing.operator import Operator as Operator
from .record.signing.proofs import Mismatch as Mismatch
from .record.signing.protocol import Refused as Refused
from .record.signing.protocol import Sent as Sent
from .record.signing.secret import Secret as Secret
from .record.write.recorder import Recorder as Recorder
from .replays.rerun import reproduce as reproduce
from .replays.run import replay as replay
from .replays.traced import influence as influence

__version__: str
InputError = audita_check.errors.InputError
