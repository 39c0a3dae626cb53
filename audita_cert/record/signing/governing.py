"""An operator's statements, signed only after a look at the log for a slip that could not be taken back."""

from collections.abc import Sequence
from typing import NamedTuple

from audita_cert.common.spelling import suggest
from audita_cert.record.signing.operator import Operator
from audita_cert.record.signing.protocol import DEFAULT_GRACE
from audita_check.encoding import Json
from audita_check.errors import InputError, quoted
from audita_check.record.entries import REPLAYER
from audita_check.record.governance import DEFAULT_LATENCY


class InForce(NamedTuple):
    revision: str
    new: bool


def put_in_force(operator: Operator, registry: Json, grace: int | None, latency: int | None = None) -> InForce:
    """Seal a core registry, and first begin the log if it is empty, with `grace` and `latency` in nanoseconds."""
    if operator.log.standing(None).cursor.seq == 0:
        operator.begin(DEFAULT_GRACE if grace is None else grace, None, DEFAULT_LATENCY if latency is None else latency)
    elif grace is not None:
        raise InputError("the grace was fixed when the log began", "leave out --grace")
    elif latency is not None:
        raise InputError("the latency was fixed when the log began", "leave out --latency")
    current = operator.log.revision()
    if current and current.registry.core == registry:  # Sealing the same rules again would only stop every agent.
        return InForce(current.id, new=False)
    return InForce(operator.revise(registry), new=True)


def enroll_in_known_roles(
    operator: Operator, principal: str, roles: Sequence[str], key: bytes | None, organisation: str | None
) -> str:
    """Return the revision that the principal must accept. A misspelt role would leave it without its duties."""
    if (revision := operator.log.revision()) is None:
        raise InputError("the log has no registry yet", "seal one with `audita revise`")
    for role in roles:
        if role not in (*revision.registry.roles, REPLAYER):
            help = suggest(role, revision.registry.roles, "roles")
            raise InputError(f"the registry in force has no role {quoted(role)}", help)
    operator.enroll(principal, roles, key, organisation=organisation)
    return revision.id
