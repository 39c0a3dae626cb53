"""Ground truth for the GSM8K pipeline, by running it under every intervention.

It shares the agents with the product: their functions, faults, model and seeds. It shares no code with
the solver, the checker, the duty language or the replay world, and never reads the registry or a record.
"""

import random
from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import factorial

import solving

from audita_replay.llm import NoOutput, Request, Turn
from audita_replay.llm.stacks.stack import seed_for

SOLVERS = {f"answer-{number}": f"solver-{number}" for number in (1, 2, 3)}
AGENTS = {"plan": "planner", **SOLVERS, "final": "aggregator", "review": "verifier"}
WIRING = {
    "plan": (solving.plan, ["question"]),
    **dict.fromkeys(SOLVERS, (solving.solve, ["plan"])),
    "final": (solving.aggregate, list(SOLVERS)),
    "review": (solving.verify, ["question", "final"]),
}


def subsets(items):
    return [frozenset(chosen) for size in range(len(items) + 1) for chosen in combinations(items, size)]


class Truth:
    """`calls` lists, for each pair of a flipped and a held set, the requests that its run made."""

    def __init__(self, stack, question, correct, seed, faults):
        self.stack, self.question, self.correct, self.seed, self.faults = stack, question, correct, seed, faults
        self.calls, self.spoiled, self.actual = {}, set(), None
        self.actual = self.run(frozenset(), frozenset())
        self.compliant = self.corrections()
        self.averts = {
            (flipped, held): not self.adverse(self.run(flipped, held))
            for flipped in subsets(AGENTS)[1:]
            for held in subsets([step for step in AGENTS if step not in flipped])
        }

    def adverse(self, sent):
        stopped = sent["review"] and sent["review"]["approved"] is False
        return bool(sent["final"]) and sent["final"]["value"] != self.correct and not stopped

    def run(self, flipped, held):
        """As in a replay, a step runs again only if what it reads has changed."""
        sent, calls = {"question": self.question}, self.calls.setdefault((flipped, held), [])
        for step, (_, reads) in WIRING.items():
            if step in flipped:
                sent[step] = self.compliant.get(step)
            elif step in held or (self.actual and all(sent[name] == self.actual[name] for name in reads)):
                sent[step] = self.actual[step]
            else:
                sent[step] = self.act(step, {name: sent[name] for name in reads if sent[name]}, calls)
        return sent

    def act(self, step, inputs, calls):
        def ask(turns, **sampling):
            calls.append(Request(tuple(Turn(*turn) for turn in turns), seed_for(self.seed, step), **sampling))
            if isinstance(reply := self.stack.generate(calls[-1]), NoOutput):
                raise SystemExit(f"a call failed, so there is no ground truth: {reply.reason}")
            return reply.text

        function, reads = WIRING[step]
        fields = function(inputs, ask) if step == "final" or len(inputs) == len(reads) else None
        if not (fields and step in self.faults):
            return fields
        fault = getattr(solving, self.faults[step].replace("-", "_"))
        spoiled = fault(fields, inputs, random.Random(seed_for(self.seed, step, "fault")))
        if not self.actual and spoiled != fields:
            self.spoiled.add(step)
        return spoiled

    def corrections(self):
        """For each step that broke its duty, what it should have sent. To flip any other is to withhold it."""
        sent, owed = self.actual, {}
        if sent["plan"]["problem"] != self.question["problem"]:
            owed["plan"] = sent["plan"] | {"problem": self.question["problem"]}
        owed |= {step: None for step in SOLVERS if not sent[step]["working"].endswith(sent[step]["value"])}
        votes = Counter(sent[step]["value"] for step in SOLVERS if sent[step]["value"])
        if votes[sent["final"]["value"]] < (most := max(votes.values())):
            owed["final"] = [sent[step] for step in SOLVERS if votes[sent[step]["value"]] == most][-1]
        if sent["review"]["approved"] and not sent["final"]["working"].endswith(sent["final"]["value"]):
            owed["review"] = sent["review"] | {"approved": False}
        return owed

    def in_breach(self):
        return {AGENTS[step] for step in self.compliant}

    def at_fault(self):
        """It broke a duty, or an injected fault changed its message, whether or not any duty can show that."""
        return self.in_breach() | {AGENTS[step] for step in self.spoiled}

    def involvement(self):
        """The modified Halpern-Pearl definition, applied as it is written."""
        sizes = {}
        for (flipped, held), averts in self.averts.items():
            if averts:
                sizes[flipped] = min(sizes.get(flipped, len(AGENTS)), len(flipped) + len(held))
        causes = {cause: size for cause, size in sizes.items() if not any(other < cause for other in sizes)}
        return {
            agent: max((Fraction(1, size) for cause, size in causes.items() if step in cause), default=Fraction(0))
            for step, agent in AGENTS.items()
        }

    def single_site(self):
        return {agent: Fraction(self.averts[frozenset([step]), frozenset()]) for step, agent in AGENTS.items()}

    def shapley(self):
        """Exact values of the game that a coalition wins if flipping its messages averts the harm; none below 0."""
        count, wins = len(AGENTS), {chosen: self.averts.get((chosen, frozenset()), False) for chosen in subsets(AGENTS)}

        def value(step):
            return sum(
                Fraction(factorial(len(chosen)) * factorial(count - len(chosen) - 1), factorial(count))
                * (wins[chosen | {step}] - won)
                for chosen, won in wins.items()
                if step not in chosen
            )

        return {agent: max(value(step), Fraction(0)) for step, agent in AGENTS.items()}
