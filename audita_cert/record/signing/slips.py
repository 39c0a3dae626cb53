"""What an agent checks of a message before it signs it."""

from collections.abc import Mapping

from audita_cert.record.signing.pen import Pen, terms_of
from audita_cert.record.signing.protocol import Refused
from audita_cert.record.signing.statements import (
    annotations_text,
    check_name,
    opening_text,
    well_formed,
)
from audita_check.encoding import Json, canonical
from audita_check.errors import quoted
from audita_check.registry.declarations import Registry


def check_slips(
    pen: Pen, registry: Registry, members: Json, opening: Json, annotations: Mapping[str, str] | None
) -> Json:
    """Nothing signed can be taken back, so each slip that the agent can see is raised before it signs.

    Return the members as a recorder would read them, in JSON's own types.
    """
    kind = members["kind"]
    with pen.journal.locked() as ledger:
        terms = terms_of(ledger)
    if not set(terms.roles) & set(registry.kind(kind).by):
        cause = f"{quoted(terms.author)} has no role that may send {quoted(kind)}"
        raise Refused(cause, "check the author's roles, or allow one of them in the registry")
    for name, part in opening.items():
        if part[1] is None and not terms.custodial:
            raise Refused(f"the field {quoted(name)} is ill-typed: it is null", "give it a value")
    check_name(members["name"])
    opening_text(opening)
    if annotations:
        annotations_text(annotations)
    statement = well_formed(canonical(pen.draft("message", members)))
    return {name: statement[name] for name in members}
