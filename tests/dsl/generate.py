"""Random core registries and random logs over a vocabulary that is small enough for conditions to collide."""

import os
from fractions import Fraction

from audita_check.encoding import SECOND
from audita_dsl import compile_registry
from audita_dsl.evaluation.memory_log import Sketch

CASES = int(os.environ.get("AUDITA_CASES", "60"))
SOURCE = """
registry tiny
roles actor
table limits { k: text, n: number }
  row "a", 1
  row "b", 2
message p by actor { k: text, n: number, f: bool, ks: list of text }
message q by actor { k: text, n: number, f: bool, ks: list of text }
"""
BASE = compile_registry(SOURCE)
TEXTS = ["a", "b", "ab", "B"]


class Conditions:
    """`scope` maps each variable to `held`, `cited`, `row` or `value`."""

    def __init__(self, random):
        self.random, self.fresh = random, 0

    def of(self, scope, *sorts):
        return self.random.choice([var for var, sort in scope.items() if sort in sorts][-3:])

    def binder(self, scope, depth):
        self.fresh += 1
        var, pick = f"v{self.fresh}", self.random.choice
        source = pick(["received", "received", "received", "sent", "sent", "cited", "table", "list"])
        binder = {"var": var, "from": source, "of": "limits" if source == "table" else pick("pq")}
        if source == "list":
            binder["of"] = ["field", self.of(scope, "held", "cited"), "ks"]
        if source in ("received", "sent"):
            binder |= pick([{}, {}, {}, {"within": pick("012")}, {"after": self.of(scope, "held")}])
        inner = scope | {var: {"table": "row", "list": "value", "cited": "cited"}.get(source, "held")}
        return binder | {"where": self.truth(inner, depth - 1)}, inner

    def text(self, scope):
        var = self.of(scope, "held", "cited", "row", "value")
        own = ["var", var] if scope[var] == "value" else ["field", var, "k"]
        return self.random.choice([own, own, own, ["text", self.random.choice(TEXTS)], ["lower", own]])

    def number(self, scope, depth):
        pick = self.random.choice
        op = pick(
            ["number", "field", "field", *(["count", "sum", "max", "last", "+", "-", "age"] if depth > 0 else [])]
        )
        if op == "number":
            return [op, pick(["0", "1", "2", "-1", "1.5"])]
        if op == "field":
            return [op, self.of(scope, "held", "cited", "row"), "n"]
        if op == "age":
            return ["-", ["now"], [pick(["seen", "time"]), self.of(scope, "held")]]
        if op in "+-":
            return [op, self.number(scope, depth - 1), self.number(scope, depth - 1)]
        binder, inner = self.binder(scope, depth)
        return [
            op,
            binder,
            *[self.number(inner, 0)] * (op != "count"),
            *[self.number(scope, 0)] * (op in ("max", "last")),
        ]

    def truth(self, scope, depth):
        pick = self.random.choice
        atoms = ["flag", "<", "<=", "==", "==", "affix", "in", "pair"]
        op = pick(
            atoms
            + ["not", "not", "and", "and", "and", "or", "exists", "exists", "exists", "last", "if"] * 2 * (depth > 0)
        )
        message = self.of(scope, "held", "cited")
        if op == "flag":
            return ["field", message, "f"]
        if op in ("<", "<="):
            return [op, self.number(scope, depth), self.number(scope, depth)]
        if op in ("==", "affix"):
            return [op if op == "==" else pick(["starts", "ends", "contains"]), self.text(scope), self.text(scope)]
        if op == "in":
            return [op, self.text(scope), pick([["field", message, "ks"], ["texts", ["text", "a"], self.text(scope)]])]
        if op == "pair":
            return [pick(["before", "same", "cites"]), self.of(scope, "held"), self.of(scope, "held")]
        if op in ("not", "and", "or", "if"):
            parts = {"not": 1, "if": 3}.get(op, 2)
            return [op, *(self.truth(scope, depth - (self.random.random() < 0.7)) for _ in range(parts))]
        binder, inner = self.binder(scope, depth)
        return [op, binder] if op == "exists" else [op, binder, self.truth(inner, 0), pick([True, False])]


def condition(random, depth=3):
    """A condition on the message `m` that a prohibition judges."""
    return Conditions(random).truth({"m": "held"}, depth)


def forbidding(when):
    duty = {"type": "prohibition", "text": "", "role": "actor", "guards": None, "var": "m", "kind": "p"}
    return {**BASE, "duties": {"rule": {**duty, "when": when, "instead": None}}}


def random_log(random, registry, length, unknown=0.0):
    """The evidence of a talk between `me` and `you`. A share `unknown` of the fields is left out."""
    sketch, time, pick = Sketch(registry, {"me": ["actor"], "you": ["actor"]}), 0, random.choice
    known, flying = {"me": [], "you": []}, []
    for _ in range(length):
        time += pick([0, 0, 1, 1, 2]) * SECOND
        author, other = pick([("me", "you"), ("you", "me")])
        fields = {"k": pick(TEXTS), "n": Fraction(pick([-1, 0, 1, 2, 3])), "f": pick([True, False])}
        fields["ks"] = tuple(random.sample(TEXTS, pick([0, 1, 2])))
        fields = {name: value for name, value in fields.items() if random.random() >= unknown}
        cites = random.sample(known[author], min(len(known[author]), pick([0, 1, 2])))
        known[author].append(message := sketch.send(time, author, pick("pq"), fields, [other], cites))
        flying.append((other, message))
        while flying and random.random() < 0.7:
            holder, message = flying.pop(random.randrange(len(flying)))
            sketch.receive(time, holder, message)
            known[holder].append(message)
    return sketch.evidence
