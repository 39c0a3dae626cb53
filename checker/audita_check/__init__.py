"""The offline checker: all that a reader of a certificate must trust. Rule numbers refer to `spec/`.

verdict = check(certificate_bytes, read_trust(trust_file_bytes))
"""

from importlib import import_module
from typing import TYPE_CHECKING

from audita_check.errors import InputError, Rejected

__version__ = "0.1.0"
__all__ = ["InputError", "Rejected", "check", "read_trust"]

if TYPE_CHECKING:
    from audita_check.api import check
    from audita_check.record.trust import read_trust
else:

    def __getattr__(name: str) -> object:
        """Load the checker when it is first used, so that a program which needs only the errors starts fast."""
        if (home := {"check": ".api", "read_trust": ".record.trust"}.get(name)) is None:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(home, __name__), name)
