"""Which values the report may print. A certificate opens more than its findings rest on, and some is a bystander's."""

from collections.abc import Iterator, Mapping

from audita_check.registry.declarations import Duty, Harm, Prohibition
from audita_check.registry.expressions import LISTS, Binder, Node, operands

Read = set[tuple[str, str]]
"""Fields, by the kind of their message and their name."""


def weighed_by_harm(harm: Harm) -> Read:
    nodes = [harm.when, *harm.states.values()]
    return {field for node in nodes for field in _weighed(node, {harm.var: harm.kind})}


def weighed_by_duty(duty: Duty) -> Read:
    return set(_weighed(duty.when, {duty.var: duty.kind})) if isinstance(duty, Prohibition) else set()


def _weighed(node: Node, kinds: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The single values that a rule reads whole. Of a list, or a text that it only searches, most decides nothing."""
    if node.op == "field":
        if node.type not in LISTS and node.args[0].data in kinds:
            yield kinds[node.args[0].data], node.data.name
    elif node.op not in ("contains", "starts", "ends"):
        if isinstance(node.data, Binder) and node.data.source not in ("list", "table"):
            kinds = {**kinds, node.data.var: node.data.of}
        for operand in operands(node):
            yield from _weighed(operand, kinds)
