"""Secrets for digests that a signed header shows to all, so that withheld fields cannot be guessed from them.

Each field of a message has a random salt, which is shown only with its value. A digest that depends on several
messages is salted with all of theirs. Whoever can test a guess against it has then been shown the answer already.
"""

from collections.abc import Iterable

from audita_check.encoding import Json, canonical, digest


def salt_of(opening: Json) -> str | None:
    """The secret of one message, or None if a field of it is withheld."""
    if any(isinstance(part, str) for part in opening.values()):
        return None
    return digest(canonical({name: part[0] for name, part in opening.items()}))


def joint_salt(salts: Iterable[str | None]) -> str | None:
    each = list(salts)
    return None if None in each else digest(canonical(each))
