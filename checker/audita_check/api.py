"""The checker as one call: decide, and only then describe."""

from audita_check.certificates.check import examine
from audita_check.encoding import Json
from audita_check.output.verdict_json import verdict_json
from audita_check.record.trust import Trust


def check(data: bytes, trust: Trust | None = None) -> Json:
    """Return the verdict of a valid certificate. Raise `Rejected`, which names a rule, for any other."""
    return verdict_json(examine(data, trust).result)
