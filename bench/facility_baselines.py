"""What an analyst without causal sets or duties would compute. Each re-executes the facility with messages withheld."""

from fractions import Fraction
from itertools import combinations
from math import factorial

from audita_replay.facility.plant import Changes, execute


def _averter(draw, sent):
    """Aisles do not affect each other, so only the one with the harm is run."""
    zone = sent[-1].fields["zone"]
    layout = draw.layout._replace(aisles=[aisle for aisle in draw.layout.aisles if aisle.zone == zone])
    script = [step for step in draw.script if step.fields["zone"] == zone]
    acts = [step for step in sent[:-1] if step.fields["zone"] == zone]
    return acts, lambda steps: execute(layout, script, Changes(frozenset(step.name for step in steps))).report is None


def single_site(draw, sent):
    """1 for a principal if withholding one of its messages averts the harm."""
    acts, averts = _averter(draw, sent)
    blamed = {step.author for step in acts if averts([step])}
    return {name: Fraction(name in blamed) for name in draw.roles}


def shapley(draw, sent):
    """Exact values of the game that a coalition wins if its silence averts the harm.

    They are scaled so that the largest is 1. Unscaled they sum to 1, and would be wrong even on a plain chain.
    """
    acts, averts = _averter(draw, sent)
    players = sorted({step.author for step in acts})
    count = len(players)
    coalitions = (frozenset(chosen) for size in range(count + 1) for chosen in combinations(players, size))
    wins = {chosen: averts([step for step in acts if step.author in chosen]) for chosen in coalitions}
    values = {
        name: sum(
            factorial(len(chosen)) * factorial(count - len(chosen) - 1) * (wins[chosen | {name}] - won)
            for chosen, won in wins.items()
            if name not in chosen
        )
        for name in players
    }
    return {name: Fraction(max(values.get(name, 0), 0), max(*values.values(), 1)) for name in draw.roles}
