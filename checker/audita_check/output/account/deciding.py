"""Which parts of a condition gave it its value. Every value here is the evaluator's own."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from audita_check.duties.evaluate import Env, Evaluator, Now, Pick, in_view
from audita_check.duties.own_word import OwnWord
from audita_check.record.statements import Message
from audita_check.registry.declarations import Prohibition
from audita_check.registry.expressions import HISTORY, NOW, Binder, Field, Node


def judging(history: OwnWord, duty: Prohibition, message: Message) -> Env | None:
    """What a prohibition is read in. None if this history lacks the message, or knows nothing of what it says."""
    sent = history.event_of("sent", message) if message.recorded else None
    evidence = history.evidence
    return {duty.var: sent, NOW: Now(sent, evidence.cited(message), evidence.seen(message))} if sent else None


def deciding_parts(scope: Evaluator, node: Node, env: Env) -> list[Node]:
    """Of an `and`, an `or` or an `if`. Where one part is enough, it is the first."""
    if node.op == "if":
        test = scope.value(node.args[0], env)
        return [node.args[0]] if test is None else [node.args[0], node.args[1 if test else 2]]
    value = scope.value(node, env)
    alike = [part for part in node.args if scope.value(part, env) is value]
    return alike[:1] if value is (node.op == "or") else alike


def viewed(scope: Evaluator, binder: Binder, env: Env) -> Iterator[Any]:
    """What a search had to choose from, the latest first."""
    for item in reversed(scope.items(binder, env)):
        scope.budget.spend(1)
        if binder.source not in HISTORY or in_view(binder, item, env) is not False:
            yield item


def deciding_picks(scope: Evaluator, node: Node, env: Env) -> list[Pick]:
    """The items that a search's value comes from. One that is sure is enough to show that some exists."""
    if node.op == "last":
        return list(scope.last_picks(node, env))
    picks = []
    for pick in scope.picks(node.data, viewed(scope, node.data, env), env):
        if pick.sure and node.op == "exists":
            return [pick]
        picks.append(pick)
    return picks


def keys_of(scope: Evaluator, binder: Binder, env: Env) -> tuple[dict[Field, Any], list[Node]]:
    """The value that a search demands of each of some fields, and the rest of its condition."""
    keys, rest = {}, []
    for part in _conjuncts(binder.where):
        for own, other in (part.args, part.args[::-1]) if part.op == "==" else ():
            is_key = own.op == "field" and own.args[0].data == binder.var and binder.var not in other.free
            if is_key and own.data not in keys and isinstance(value := scope.value(other, env), str | Fraction | bool):
                keys[own.data] = value
                break
        else:
            rest += [part] * (part.op != "const" or not part.data)
    return keys, rest


def _conjuncts(node: Node) -> list[Node]:
    return [each for part in node.args for each in _conjuncts(part)] if node.op == "and" else [node]
