"""The offline checker: all that a reader of a certificate must trust. Rule numbers refer to `spec/`.

verdict = check(certificate_bytes, read_trust(trust_file_bytes))
"""

from .certificate import check
from .errors import InputError, Rejected
from .trust import read_trust

__all__ = ["InputError", "Rejected", "check", "read_trust"]
