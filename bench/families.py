"""Families of causal models whose grades are known, as (model file, grade of each owner)."""

import random
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import Any

Family = tuple[dict[str, Any], dict[str, str]]


def _root(name: str, owner: str | None = None) -> dict[str, Any]:
    return {"name": name, "equation": True, "owner": owner or name}


def _model(variables: list[dict[str, Any]], harm: Any) -> dict[str, Any]:
    return {
        "format": "audita-model/1",
        "variables": [*variables, {"name": "harm", "equation": harm}],
        "outcome": "harm",
    }


def _grade(cost: int) -> str:
    return str(Fraction(1, cost))


def redundancy(size: int) -> Family:
    """Any one of the causes is enough."""
    names = [f"x{n}" for n in range(size)]
    return _model([*map(_root, names)], ["or", *names]), dict.fromkeys(names, _grade(size))


def vote(size: int) -> Family:
    """A unanimous vote that needed a simple majority."""
    names = [f"x{n}" for n in range(size)]
    model = _model([*map(_root, names)], ["atleast", size // 2 + 1, *names])
    return model, dict.fromkeys(names, _grade(size - size // 2))


def chain(size: int) -> Family:
    """Each variable copies the one before."""
    variables = [{"name": f"x{n}", "equation": f"x{n - 1}" if n else True, "owner": f"x{n}"} for n in range(size)]
    return _model(variables, f"x{size - 1}"), {f"x{n}": "1" for n in range(size)}


def backups(size: int) -> Family:
    """A thrower hits only if no earlier one did."""
    throws, hits = [f"throw{n}" for n in range(size)], [f"hit{n}" for n in range(size)]
    variables = [*map(_root, throws)]
    for n in range(size):
        variables.append({"name": hits[n], "equation": ["and", throws[n], *(["not", hit] for hit in hits[:n])]})
    return _model(variables, ["or", *hits]), dict.fromkeys(throws, "0") | {throws[0]: _grade(size)}


def tree(size: int, owners: int = 50, seed: int = 0) -> Family:
    """Alternating `or` and `and`, with 2 to 4 inputs each, over leaves that are listed in shuffled order."""
    chance = random.Random(seed)
    gates: list[dict[str, Any]] = []

    def grow(first: int, last: int, operator: str) -> tuple[str, dict[int, int]]:
        """The subtree over these leaves, and for each leaf the fewest flips that need it and undo the subtree."""
        if last - first == 1:
            return f"x{first}", {first: 1}
        count = min(chance.randint(2, 4), last - first)
        cuts = [first + (last - first) * n // count for n in range(count + 1)]
        parts = [grow(cuts[n], cuts[n + 1], "and" if operator == "or" else "or") for n in range(count)]
        least = [min(costs.values()) for _, costs in parts]
        rest = [sum(least) - each if operator == "or" else 0 for each in least]
        gates.append({"name": f"g{len(gates)}", "equation": [operator, *(name for name, _ in parts)]})
        return gates[-1]["name"], {leaf: cost + rest[n] for n in range(count) for leaf, cost in parts[n][1].items()}

    top, costs = grow(0, size, "or")
    leaves = chance.sample(range(size), size)
    best: dict[str, int] = {}
    for place, leaf in enumerate(leaves):
        best[f"p{place % owners}"] = min(best.get(f"p{place % owners}", size), costs[leaf])
    variables = [_root(f"x{leaf}", f"p{place % owners}") for place, leaf in enumerate(leaves)]
    return _model(variables + gates, top), {owner: _grade(cost) for owner, cost in best.items()}


def relays(size: int, owners: int = 50, seed: int = 0) -> Family:
    """Messages fan out from ten orders, each citing an earlier one. The harm needs any message that nobody cites."""
    chance, orders = random.Random(seed), min(10, size)
    cites = {n: chance.randrange(n) if chance.random() < 0.3 else n - orders for n in range(orders, size)}
    citers = Counter(cites.values())
    # A cause cuts each line from an order once. Cutting below a message takes one more flip for each other branch.
    costs = dict.fromkeys(range(orders), orders)
    for n, cited in cites.items():
        costs[n] = costs[cited] + citers[cited] - 1
    owner = [f"p{chance.randrange(owners)}" for _ in range(size)]
    variables = [
        {"name": f"m{n}", "equation": f"m{cites[n]}" if n in cites else True, "owner": owner[n]} for n in costs
    ]
    best = {owner[n]: _grade(costs[n]) for n in sorted(costs, key=costs.__getitem__, reverse=True)}
    return _model(variables, ["or", *(f"m{n}" for n in costs if n not in citers)]), best


FAMILIES: dict[str, Callable[[int], Family]] = {
    family.__name__: family for family in (redundancy, vote, chain, backups, tree, relays)
}
