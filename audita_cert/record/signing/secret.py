"""Secret fields. What is signed and recorded is a salted digest, so the value never leaves its author."""

import secrets
from collections.abc import Mapping

from audita_cert.common.values import is_text
from audita_check.encoding import b64, canonical, digest
from audita_check.errors import InputError, quoted
from audita_check.record.entries import SALT_BYTES
from audita_check.registry.declarations import Registry

PREFIX = "audita-secret/1 "


class Secret:
    """A text to record only as a digest. Whoever keeps `salt` can later show which text it was."""

    def __init__(self, value: str, salt: str | None = None) -> None:
        if not is_text(value):
            raise InputError("a secret must be text", "encode it, for instance in base64")
        self.salt = b64(secrets.token_bytes(SALT_BYTES)) if salt is None else salt
        self.recorded = PREFIX + digest(canonical([self.salt, value]))
        """What the field holds in the record."""

    def __repr__(self) -> str:
        return f"<Secret {self.recorded}>"


def conceal(registry: Registry, kind: str, fields: Mapping[str, object]) -> dict[str, object]:
    """The fields, with each secret in its recorded form."""
    for name, value in fields.items():
        if isinstance(value, Secret) and (field := registry.kinds[kind].fields.get(name)):
            what = f"the field {quoted(name)} of {quoted(kind)}"
            if field.type != "text":
                raise InputError(f"{what} is not text, so it cannot be secret", "declare it as text in the registry")
            if (kind, name) in registry.reads:  # The rule would judge the digest, and could find a false breach.
                raise InputError(f"a rule reads {what}, so it cannot be secret", "put the secret in a field of its own")
    return {name: value.recorded if isinstance(value, Secret) else value for name, value in fields.items()}
