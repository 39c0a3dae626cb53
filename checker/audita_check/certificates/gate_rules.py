"""What a gate must decide, and what a verifier may confirm (spec/conformance.md). A running gate uses this too."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

from audita_check.certificates.gate_history import AsRecorded, recorded_before
from audita_check.encoding import canonical, digest, members, parse
from audita_check.errors import Rejected, quoted
from audita_check.record.entries import commitment
from audita_check.record.evidence import Evidence
from audita_check.record.governance import Governance, Revision
from audita_check.record.statements import DECISION, PROPOSAL, Message
from audita_check.registry.declarations import Prohibition, Registry, read_value
from audita_check.registry.expressions import Field

ACTIONS, FLOORS = "gate_actions", "gate_floors"
SHAPES = {
    PROPOSAL: {"kind": "text", "recipients": "texts", "opening": "text"},
    DECISION: {"allow": "bool", "reason": "text", "rule": "text", "action": "text"},
}
VERIFICATION = {"observation": "text", "confidence": "number", "floor": "number", "confirmed": "bool"}


class Policy(NamedTuple):
    actions: list[str]
    floors: dict[str, Fraction]
    """By kind of verification."""
    acting: set[str]
    """The roles that may propose or act."""


class Ruling(NamedTuple):
    """The fields of a decision."""

    allow: bool
    reason: str
    rule: str
    action: str


def read_policy(registry: Registry) -> Policy:
    """G2. What is gated, and each floor, come from the sealed registry alone."""
    actions = sorted({kind for (kind,) in _rows(registry, ACTIONS, {"kind": "text"})})
    floors = dict(rows := _rows(registry, FLOORS, {"kind": "text", "floor": "number"}))
    if not actions or any(kind in SHAPES or kind not in registry.kinds for kind in actions):
        raise Rejected("G2", f"the table {ACTIONS} must list declared kinds, other than {PROPOSAL} and {DECISION}")
    if len(floors) != len(rows) or not all(0 < floor <= 1 for floor in floors.values()):
        raise Rejected("G2", f"the table {FLOORS} must give each of its kinds one floor, above 0 and at most 1")
    for kind, shape in (*SHAPES.items(), *((kind, VERIFICATION) for kind in floors)):
        for name, type in shape.items():
            if registry.kind(kind).fields.get(name) != Field(name, type, ""):
                raise Rejected("G2", f"the registry must give {quoted(kind)} the {type} field {quoted(name)}")
    return Policy(actions, floors, {role for kind in (PROPOSAL, *actions) for role in registry.kinds[kind].by})


def _rows(registry: Registry, table: str, shape: dict[str, str]) -> list[Any]:
    if table not in registry.tables:
        return []
    columns = [Field(name, type, "") for name, type in shape.items()]
    if set(registry.tables[table].columns.values()) != set(columns):
        raise Rejected("G2", f"the table {table} must have exactly these columns, with no unit: {canonical(shape)}")
    return [[row[column] for column in columns] for row in registry.tables[table].rows]


def in_force(governance: Governance, position: int) -> Revision:
    """The latest revision sealed before a position. A party may go on signing under an earlier one."""
    return next(revision for revision in reversed(governance.revisions) if revision.sealed.position < position)


def separate(name: str, governance: Governance, policy: Policy) -> bool:
    """G5. Whoever decides or verifies can neither propose nor act, and nobody has ever signed in its name."""
    principal = governance.principals[name]
    return policy.acting.isdisjoint(principal.roles) and all(keys != governance.operators for _, keys in principal.keys)


def shown(message: Message, shape: dict[str, str]) -> list[Any] | None:
    """The values of these fields, if all of them are known."""
    values = [message.fields.get(Field(name, type, "")) for name, type in shape.items()]
    return None if None in values else values


def action_hash(author: str, revision: str, kind: str, to: tuple[str, ...], cites: tuple[str, ...], fields: str) -> str:
    """G6. `fields` is the commitment, so an allow binds even the fields that no rule reads."""
    return digest(canonical(["audita-action/1", author, revision, kind, to, cites, fields]))


def decide(proposal: Message, holder: AsRecorded, gate: str, revision: Revision, policy: Policy) -> Ruling | None:
    """G7. This reads nothing that comes after the proposal. None if the proposal's own fields are not shown."""
    if proposal.revision is not revision or revision is not in_force(holder.evidence.governance, proposal.position):
        return Ruling(False, "superseded", "", "")
    if (proposed := shown(proposal, SHAPES[PROPOSAL])) is None:
        return None
    kind, to, text = proposed
    declared, position = revision.registry.kind(kind), proposal.position
    holder.budget.spend(len(text) // 16 + len(to) + len(proposal.cites))  # One proposal may be decided many times.
    try:
        opening = members(parse(text), declared.fields, "G6", "the opening")
        hash = action_hash(proposal.author, revision.id, kind, to, proposal.cites, commitment(opening))
        parts = ((field, opening[name]) for name, field in declared.fields.items())
        fields = {field: read_value(field.type, part[1]) for field, part in parts if type(part) is list}
    except Rejected:
        return Ruling(False, "malformed", "", "")
    if kind not in policy.actions or not any(role in declared.by for role in holder.principal.roles):
        return Ruling(False, "malformed", "", "")
    # Suppose that the allow came at once, and that the action followed it at once.
    ruling = Ruling(True, "", "", hash)
    says = {revision.registry.kinds[DECISION].fields[name]: value for name, value in ruling._asdict().items()}
    allow = Message(
        "@allow", "", position, proposal.times, gate, DECISION, (proposal.author,), (proposal.id,), says, revision
    )
    action = replace(proposal, id="@action", kind=kind, to=to, cites=(*proposal.cites, allow.id), fields=fields)
    for duty in holder.prohibitions(action):
        breached = holder.would_forbid(duty, proposal, allow, action)
        if breached is not False:
            return Ruling(False, "prohibited" if breached else "unknown", duty.name, hash)
    return ruling


def allow_of(action: Message, fields: str, evidence: Evidence) -> tuple[Message | None, str]:
    """G9. The decision that an action cites last, and the hash for which that must have been given."""
    last = recorded_before(evidence, action.cites[-1], action.position) if action.cites else None
    hash = action_hash(action.author, action.revision.id, action.kind, action.to, action.cites[:-1], fields)
    return last if last and last.kind == DECISION else None, hash


def escapes(
    action: Message,
    decision: Message | None,
    hash: str,
    first: bool,
    holder: AsRecorded,
    convicts: Callable[[Prohibition, Message], bool] | None = None,
) -> list[tuple[str, bool]]:
    """G9. Why a decision does not cover an action, and whether that is certain. `first` is false for a second use.

    `convicts` says whether its author's own word shows a breach. For a certificate nothing else may accuse, since the
    recorder's delay can make an allow go stale. A running gate, which only refuses, does without it.
    """
    if action.cites and not recorded_before(holder.evidence, action.cites[-1], action.position):
        # That may be an allow which a gate handed out and kept from the log.
        return [("cites last a message that was not recorded before it", False)]
    if decision is None:
        return [("went round the gate: its last citation is not a decision", True)]
    if decision.revision is not action.revision:
        return [("cites a decision that was made under another revision of the registry", True)]
    if (given := shown(decision, SHAPES[DECISION])) is None:
        return [("cites a decision whose fields are missing", False)]
    if not Ruling(*given).allow:
        return [("went ahead although the gate refused it", True)]
    if Ruling(*given).action != hash:
        return [("cites an allow that was given for another action", True)]
    if not first:
        return [("uses an allow that was already used", True)]
    # An allow can go stale, so the action is judged again where it stands.
    reasons = []
    for duty in holder.prohibitions(action):
        truth = holder.forbids(duty, action)
        if convicts(duty, action) if convicts else truth:
            reasons.append((f"had an allow, but as sent it breaks {quoted(duty.name)}", True))
        elif truth is not False:
            reasons.append((f"had an allow, but as recorded it cannot be shown to keep {quoted(duty.name)}", False))
    return reasons


def confirms(observation: str, confidence: Fraction, floor: Fraction) -> bool:
    """G10. Anything short of a positive observation that reaches the floor is not confirmed."""
    return observation == "positive" and floor <= confidence <= 1
