"""Families of causal models whose grades are known, as (model file, grade of each owner)."""

import random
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


FAMILIES: dict[str, Callable[[int], Family]] = {
    family.__name__: family for family in (redundancy, vote, chain, backups, tree)
}
