"""A verifier's message. The verifier gives what it observed, and the sealed floor gives the verdict."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from audita_cert.common.spelling import suggest
from audita_cert.gate.decision import policy_of
from audita_cert.record.signing.agent import Agent
from audita_cert.record.signing.protocol import Sent
from audita_cert.record.signing.statements import Names
from audita_check.certificates.gate_rules import VERIFICATION, confirms
from audita_check.encoding import number
from audita_check.errors import InputError, quoted

OBSERVATIONS = ("positive", "negative", "indeterminate")


class Verification(NamedTuple):
    message: Sent
    confirmed: bool


def verify(
    verifier: Agent,
    kind: str,
    claims: Iterable[Sent],
    observation: str,
    confidence: float | Decimal | Fraction,
    *,
    fields: Mapping[str, object] | None = None,
    to: Names = (),
    name: str | None = None,
) -> Verification:
    """Record what was observed of others' claims. `fields` are the kind's further fields, if it has any."""
    floors, cited = policy_of(verifier.revision).floors, list(claims)
    if kind not in floors:
        raise InputError(f"the registry gives {quoted(kind)} no floor", suggest(kind, floors, "kinds with a floor"))
    if observation not in OBSERVATIONS:
        raise InputError(f"{quoted(observation)} is no observation", suggest(observation, OBSERVATIONS, "observations"))
    own = [message for message in cited if message.author == verifier.name]
    if len(own) == len(cited) or any(message.kind != kind for message in own):
        raise InputError("nobody verifies its own work", "cite another's claim, and at most a verification to correct")
    if taken := sorted(VERIFICATION.keys() & (fields or {})):
        raise InputError(f"the field {quoted(taken[0])} cannot be set by hand", "leave it out of `fields`")
    values = {**(fields or {}), "observation": observation, "confidence": confidence, "floor": floors[kind]}
    # The verdict must follow from the decimal that is signed, not from the float nearest to it.
    signed = verifier.opening(kind, values | {"confirmed": False})["confidence"][1]
    if signed is None or not 0 <= (exact := number(signed)) <= 1:
        raise InputError(f"the confidence {signed} is not between 0 and 1", "give a probability, not a percentage")
    confirmed = confirms(observation, exact, floors[kind])
    return Verification(
        verifier.send(kind, values | {"confirmed": confirmed}, to=to, cites=cited, name=name), confirmed
    )
