"""Which kinds and fields a rule reads, from its text alone."""

from collections.abc import Iterable, Iterator

from audita_check.registry.declarations import Duty, Harm, Obligation, Prohibition, Registry
from audita_check.registry.expressions import Binder, Field, Node, binders, operands


def conditions(duty: Duty) -> list[Node]:
    if not isinstance(duty, Obligation):
        return [duty.when] if isinstance(duty, Prohibition) else []
    recipient = [duty.to] if isinstance(duty.to, Node) else []
    return [duty.where, duty.unless, *duty.fields.values(), *recipient, *([duty.trigger.where] if duty.trigger else [])]


def received_kinds(duty: Duty) -> set[str]:
    """The kinds that a duty reads as `received`."""
    kinds = _kinds(conditions(duty), "received")
    if isinstance(duty, Obligation) and duty.trigger and duty.trigger.source == "received":
        kinds.add(duty.trigger.kind)
    return kinds


def reaching_kinds(duties: list[Duty], harm: Harm) -> set[str]:
    """S15. The kinds that the harm rule reads, that can stop a message (S7), or that oblige one of these in turn."""
    kinds = _kinds([harm.when, *harm.states.values()], "slice")
    kinds |= _kinds([duty.when for duty in duties if isinstance(duty, Prohibition)], "received")
    triggered = [(duty.trigger, duty.kind) for duty in duties if isinstance(duty, Obligation) and duty.trigger]
    while more := {each.kind for each, kind in triggered if each.source == "received" and kind in kinds} - kinds:
        kinds |= more
    return kinds


def pre_empting_kinds(registries: list[Registry], harm: Harm) -> set[str]:
    """S3. The kinds of act that can do the harm in another's place, and the standing ones that can lead to such."""
    declared = [pair for registry in registries for pair in registry.kinds.items()]
    opposing = _working_against(harm) & {name for name, kind in declared if not kind.safeguard}
    return opposing and opposing | {name for name, kind in declared if kind.standing}


def _working_against(harm: Harm) -> set[str]:
    """The kinds whose presence works against the harm somewhere in its rule, if no weight is negative."""
    found, seen, waiting = set[str](), set[tuple[Node, bool]](), [(harm.when, False)]
    while waiting:
        node, opposed = place = waiting.pop()
        if place in seen or not node.gated:
            continue
        seen.add(place)
        if opposed and isinstance(node.data, Binder) and node.data.source == "slice":
            found.add(node.data.of)
        if node.op == "state":
            waiting.append((harm.states[node.data], opposed))
        for at, operand in enumerate(operands(node)):
            negated = (node.op, at) in (("not", 0), ("<", 0), ("<=", 0), ("-", 1))
            waiting += [(operand, way) for way in ((False, True) if node.op == "==" else (opposed != negated,))]
    return found


def fields_read(node: Node) -> Iterator[Field]:
    """The fields of messages that an expression names, whether or not a reading of it comes to them."""
    if node.op == "field":
        yield node.data
    for operand in operands(node):
        yield from fields_read(operand)


def _kinds(nodes: Iterable[Node], source: str) -> set[str]:
    return {binder.of for binder in binders(nodes) if binder.source == source}
