"""Random incidents in a quiet yard, with many plans and results of every sort."""

from tests.vectors.cases.replay import Replayed
from tests.vectors.claims import FORMAT
from tests.vectors.signing import digest
from tests.vectors.yard import MOVING, count, field, num, registry, sent_by

DRIVERS = ["ann", "bob", "cat"]
HARMS = [
    MOVING,
    sent_by("ann"),
    ["and", sent_by("ann"), sent_by("bob")],
    ["or", sent_by("ann"), ["and", sent_by("bob"), sent_by("cat")]],
    ["<", num(1), count("slice", "go")],
    ["<", num(2), ["sum", count("slice", "go")[1], field("x", "speed")]],
]


class Replays(Replayed):
    def __init__(self, rng):
        required = {"replay": True} if rng.random() < 0.3 else {}
        super().__init__(registry(when=rng.choice(HARMS), **required), [*DRIVERS, "sam", "rex"])
        self.rng, self.goes = rng, []
        for time, author in enumerate(rng.sample(DRIVERS, 3) + self.some(DRIVERS, 0, 0, 1), 95):
            self.go(time, author, f"go{time}", rng.choice([1, 2, 2]), cites=self.some(self.goes, 0, 0, 1, 1, 2))
            self.goes.append(f"go{time}")
        self.report(cites=self.some(self.goes, 2, 3, 3, 4))
        if rng.random() < 0.15:
            self.withhold(rng.choice(self.goes), "speed")
        for number in range(rng.choice([1, 2, 2, 3, 5])):
            self.replay(f"plan{number}")
        self.seal(120)

    def some(self, items, *counts):
        return self.rng.sample(items, min(len(items), self.rng.choice(counts)))

    def replay(self, name):
        rng, cause = self.rng, self.some(self.goes, 1, 1, 2, 2, 3)
        members = {"held": self.references(" ".join(self.some(sorted({*self.goes} - {*cause}), 0, 0, 1)))}
        members["held"] += [[rng.choice(["omission", "assumed"]), "halt", "ann", None, 0]] * (rng.random() < 0.05)
        members["world"] = rng.choice(["yard", "yard", "yard", "copy"])
        members |= {"report": digest("another report")} if rng.random() < 0.25 else {}
        members |= {"test": [rng.choice(["0.01", "0.05"]), rng.choice(["0.2", "0.8"])]} if rng.random() < 0.25 else {}
        restored = " ".join(self.some(cause, 1, 1, 2)) if rng.random() < 0.5 else None
        self.plan(name, " ".join(cause), restored=restored, **members)
        for _ in range(rng.choice([0, *[1] * 8, 2])):
            runs, differs = self[name].statement["runs"], 0 if rng.random() < 0.05 else None
            self.result(self.arm(runs, 0.3), self.arm(runs, 0.85), plan=name, differs=differs)

    def arm(self, runs, chance_of_harm):
        """Most runs end in one way. The others are as many as the rules' nine tenths allow, or about that."""
        rng, counts = self.rng, [0, 0, 0]
        others = rng.choice([0, 0, 10, 11, 40]) if runs > 1 else int(rng.random() < 0.05)
        counts[rng.random() >= chance_of_harm] += runs - others
        counts[rng.randrange(3)] += others + (rng.random() < 0.03)
        return counts

    def base(self):
        """A certificate with no claim and no proofs."""
        report = self["crash"].position
        evidence = self.excerpt(*self.bounds(report, self.times[report] - 60 * 10**9))
        return {"format": FORMAT, "report": report, "harm": "crash", "evidence": evidence}
