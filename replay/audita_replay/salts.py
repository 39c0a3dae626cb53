"""Secrets for digests that a signed header shows to all, so that withheld fields cannot be guessed from them.

Each field of a message has a random salt, which is shown only with its value. A digest that depends on several
messages is salted with all of theirs. Whoever can test a guess against it has then been shown the answer already.
"""

import hashlib
import json
import secrets
from collections.abc import Iterable, Mapping

from audita_check.encoding import Json, canonical, digest

PINS_FORMAT = "audita-llm/1"
"""The pin `format` of a model's reply, as a stack gives it."""
SALTED_FORMAT = f"{PINS_FORMAT}+salted"
CALL_PINS = ("prompt", "prompt_tokens", "output", "output_tokens", "finish")
"""The pins that say what one call was given and gave, in the order in which a difference spreads."""
SALT_LABEL = "salt of the pins"


def salt_of(opening: Json) -> str | None:
    """The secret of one message, or None if a field of it is withheld."""
    if any(isinstance(part, str) for part in opening.values()):
        return None
    return digest(canonical({name: part[0] for name, part in opening.items()}))


def joint_salt(salts: Iterable[str | None]) -> str | None:
    each = list(salts)
    return None if None in each else digest(canonical(each))


def digest_of(value: object) -> str:
    """The SHA-256, in hexadecimal, of a value as compact ASCII JSON with sorted keys."""
    return hashlib.sha256(json.dumps(value, separators=(",", ":"), sort_keys=True).encode()).hexdigest()


def salted(pins: Mapping[str, str], salt: str) -> dict[str, str]:
    """A call's pins, with each that follows from its prompt or its reply made so that no guess can be tested."""
    secret = {*CALL_PINS, "stop"}  # The texts at which a reply stops may be taken from the prompt.
    made = {name: digest_of([salt, value]) if name in secret else value for name, value in pins.items()}
    return made | {"format": SALTED_FORMAT} if made.get("format") == PINS_FORMAT else made


def safe_to_sign(
    pins: Mapping[str, str], annotations: Mapping[str, str] | None
) -> tuple[Mapping[str, str], Mapping[str, str] | None]:
    """Salt a reply's pins that come as the stack gave them. The salt is an annotation, which no certificate carries."""
    if pins.get("format") != PINS_FORMAT:
        return pins, annotations
    salt = secrets.token_hex(16)
    return salted(pins, salt), {**(annotations or {}), SALT_LABEL: salt}
