"""A stand-in for a model, with which to try the pipeline. It looks the answers up, and errs by chance."""

import hashlib
import random
from collections.abc import Mapping
from pathlib import Path

from problems import read_problems
from solving import NUMBER

from audita_replay.llm import Reply, Request, Stack

SOLVER_RIGHT = 0.7
GARBLING_MATTERS = 0.8
AGGREGATOR_RIGHT = 0.9
VERIFIER_REJECTS = {"right": 0.05, "wrong": 0.3}


class Scripted(Stack):
    """Its `model` is the path of the GSM8K file."""

    pinned = True

    def __init__(self, model: str, options: Mapping[str, str]) -> None:
        problems = read_problems(Path(model))
        self.known = {NUMBER.sub("", problem.text): problem for problem in problems}
        self.pins = {"stack": "scripted", "weights": hashlib.sha256(repr(problems).encode()).hexdigest()}

    def generate(self, request: Request) -> Reply:
        role = {"Name": self.plan, "Solve": self.solve, "Give": self.aggregate, "Say": self.verify}
        prompt = request.turns[-1].content
        text = role[request.turns[0].content.split()[0]](prompt, random.Random(f"{request.seed} {prompt}"))
        return self.reply(request, text, "stop", (prompt.encode(), text.encode()))

    def plan(self, prompt: str, chance: random.Random) -> str:
        return "List the quantities."

    def solve(self, prompt: str, chance: random.Random) -> str:
        """Solvers that err often err alike, and all are misled alike by a changed problem."""
        text = prompt.partition("\n")[2]
        problem = self.known[NUMBER.sub("", text)]
        misled = text != problem.text and random.Random(text).random() < GARBLING_MATTERS
        error = 0 if chance.random() < SOLVER_RIGHT else chance.choice((1, 1, 2, 10))
        return f"The total is {abs(int(problem.correct)) + 20 * misled + error}"

    def aggregate(self, prompt: str, chance: random.Random) -> str:
        values = prompt.split(", ")
        return max(values, key=values.count) if chance.random() < AGGREGATOR_RIGHT else chance.choice(values)

    def verify(self, prompt: str, chance: random.Random) -> str:
        text, _, claim = prompt.rpartition("\n")
        right = NUMBER.findall(claim) == [self.known[NUMBER.sub("", text)].correct]
        return "no" if chance.random() < VERIFIER_REJECTS["right" if right else "wrong"] else "yes"
