"""Models and incidents whose harm is a count or a sum over acts that share their causes."""

import random
from datetime import UTC, datetime, timedelta
from typing import Any

START = datetime(2026, 3, 2, 10, tzinfo=UTC)
SPENDING = """registry spending

roles manager, agent, ledger
unit usd

message task by manager {{ cap: usd }}
message alarm by ledger
message purchase by agent {{ cost: usd }}
  needs any task

duty within_cap "No purchase costs more than its task allows." {{
  agent must not send p: purchase
  when exists t: task cited by p where p.cost > t.cap
}}

harm overspend "Spending passed the budget." {{
  reported by a: alarm
  window 24 h
  when sum(p.cost for p: purchase) > {budget} usd
}}
"""


def _model(variables: list[tuple[str, Any, str]], need: int, counted: list[str]) -> dict[str, Any]:
    listed = [{"name": name, "equation": equation, "owner": owner} for name, equation, owner in variables]
    return {"format": "audita-model/1", "variables": listed, "outcome": ["atleast", need, *counted]}


def count(size: int, seed: int = 1, *, approved: bool = False) -> dict[str, Any]:
    """Ten agents make purchases, each on one of a tenth as many orders. Half of them pass a limit.

    If `approved`, each also needs one of as many approvals, and the cheapest cause is a problem of covering.
    """
    chance, orders = random.Random(seed), range(max(2, size // 10))
    kinds = ["order", "approval"] if approved else ["order"]
    variables = [(f"{kind} {n}", True, f"{kind} desk {n % 3}") for kind in kinds for n in orders]
    purchases = [
        (
            f"purchase {n}",
            ["and", *(f"{kind} {chance.choice(orders)}" for kind in kinds)],
            f"agent {chance.randrange(10)}",
        )
        for n in range(size)
    ]
    return _model([*variables, *purchases], size // 2, [name for name, _, _ in purchases])


def debate(size: int) -> dict[str, Any]:
    """Agents speak in three rounds. Each follows the majority of the round before, and the last majority decides."""
    majority, variables, heard = size // 2 + 1, list[tuple[str, Any, str]](), list[str]()
    for turn in range(3):
        names = [f"round {turn}, agent {n}" for n in range(size)]
        equation = ["atleast", majority, *heard] if heard else True
        variables += [(name, equation, f"agent {n}") for n, name in enumerate(names)]
        heard = names
    return _model(variables, majority, heard)


def spending(size: int, seed: int = 1) -> tuple[str, list[dict[str, Any]]]:
    """A registry and its events: five agents' purchases come to a quarter more than the budget. A tenth break a cap."""
    chance, tasks = random.Random(seed), max(2, size // 10)
    agents = [f"agent-{n}" for n in range(5)]
    messages: list[dict[str, Any]] = [
        {"id": f"task-{n}", "from": "boss", "kind": "task", "fields": {"cap": 45}, "to": [agents[n % 5]]}
        for n in range(tasks)
    ]
    purchases = {f"purchase-{n}": (chance.randint(100, 5000), chance.randrange(tasks)) for n in range(size)}
    for id, (cents, task) in purchases.items():
        head = {"id": id, "from": agents[task % 5], "kind": "purchase"}
        messages.append(head | {"fields": {"cost": cents / 100}, "cites": [f"task-{task}"]})
    messages.append({"id": "alarm", "from": "books", "kind": "alarm", "cites": [*purchases]})
    roles = {"boss": "manager", "books": "ledger"} | dict.fromkeys(agents, "agent")
    events: list[dict[str, Any]] = [{"principal": name, "role": role} for name, role in roles.items()]
    events += [each | {"time": (START + timedelta(seconds=n)).isoformat()} for n, each in enumerate(messages)]
    return SPENDING.format(budget=sum(cents for cents, _ in purchases.values()) // 125), events
