"""Random incidents, with every sort of fault that a recorder, a party or an auditor can put in the evidence.

The logs are signed by the code that writes the vectors, which shares nothing with either checker.
"""

from tests.vectors.cases.scope import Tallied
from tests.vectors.claims import FORMAT
from tests.vectors.log import ROLES, START, ns
from tests.vectors.signing import digest

from .rules import ACTS, SENDERS, random_registry

PARTIES = ["ann", "bob", "gus", "gwen", "sam"]


class Incident(Tallied):
    def __init__(self, rng):
        self.rng, self.time, self.sent, self.unruly = rng, rng.choice([80, 95]), [], rng.choice([0, 0, 0.1, 0.25])
        imported = {"source": "a file"} if rng.random() < 0.3 else None
        replayers = ["rex"] if imported is None else []
        super().__init__(random_registry(rng), PARTIES + replayers, imported=imported, format=rng.choice([2] * 7 + [1]))
        self.scoped = self.format == 2 and rng.random() < 0.15
        self.act("go")
        for _ in range(rng.randrange(2, 11)):
            self.time += rng.choice([0, 0, 0.5, 1, 2, 4])
            self.mishap() if self.odd() else self.act(rng.choice(ACTS))
        self.time += rng.choice([0, 1, 3, 6])
        self.happened = self.time - rng.choice([0, 1, 4])
        self.act("crash")
        self.aftermath()

    def odd(self):
        return self.rng.random() < self.unruly

    def some(self, items, *counts):
        return self.rng.sample(items, min(len(items), self.rng.choice(counts)))

    def act(self, kind, author=None):
        rng, report = self.rng, kind == "crash"
        author = author or rng.choice([name for name in PARTIES if ROLES[name] in SENDERS[kind]])
        name = kind if report else f"m{len(self.sent)}"
        linked = "links" in self.registry["kinds"][kind]
        cites = self.some(self.sent, *([0, 0, 0, 1] if linked else [1, 2, 2, 3] if report else [0, 0, 1, 2]))
        goes = [each for each in self.sent if self[each].statement["kind"] == "go" and each not in cites]
        cites += self.some(goes, 0, 1, 1, 2) if report and not linked else []
        saw = self.some([each for each in self.sent if each not in cites], *[0] * 6, 1, 2) if self.format == 2 else []
        header = {"saw": [self[each].id for each in saw]} if saw else {}
        if self.imported and self.format == 2 and rng.random() < 0.3:
            header["earliest"] = str(ns(self.time - rng.choice([0.5, 2])))
        to = self.some([each for each in PARTIES if each != author], 0, 1, 1, 2)
        fields = {"speed": rng.choice([1, 2, 2]), "marks": ["1", "2"][: rng.randrange(3)]}
        fields["happened"] = START + getattr(self, "happened", 0)
        dropped = not report and self.odd()
        signed = self.time + rng.choice([-3, -1, -0.125, 1]) if self.odd() else None
        self.send(
            self.time, author, kind, name, to=to, cites=cites, signed=signed, header=header, dropped=dropped, **fields
        )
        self.sent.append(name)
        if not dropped and self.odd():
            self.withhold(name, *self.some(["speed", "marks", "happened"], 1, 2))
        for holder in to:
            if not report and rng.random() < 0.75:
                self.time += rng.choice([0, 0, 0, 1])
                self.receive(self.time, holder, name, self.time - 2 if self.odd() else None, dropped=self.odd())

    def mishap(self):
        rng, time, name = self.rng, self.time, self.rng.choice(PARTIES)
        mishaps = [
            lambda: self.revise(time, self.revised(), self.some(PARTIES, 0, 2, 5)),
            lambda: self.outage(time),
            lambda: self.join(time, "cat") if "cat" not in self.enrolments else None,
            lambda: self.revoke(time, name) if name != "sam" else None,
            lambda: self.act("go", "gus"),
            lambda: self.record(time, next(iter(self.unrecorded))) if self.unrecorded else None,
            lambda: self.rotate(time, name, f"key {len(self.entries)}"),
        ]
        in_format_2 = [
            lambda: self.hand_over(time, name, f"key {len(self.entries)}"),
            lambda: self.skip(time - 1, name, rng.choice(["@hole", "@deaf", *ACTS])),
            lambda: self.restart(time, name, declared=rng.random() < 0.7),
            lambda: self.fail(self.sent[-1]) if self.sent else None,
            lambda: self.wait(name, 2).heartbeat(time, name),
            lambda: self.tally(time, "opening") if self.scoped else None,
            self.ask_the_gate,
        ]
        rng.choice(mishaps + (in_format_2 if self.format == 2 else [lambda: self.upgrade(time)]))()

    def revised(self):
        other = random_registry(self.rng)
        return self.registry | {part: other[part] for part in self.some(["kinds", "duties", "harms"], 1, 2)}

    def ask_the_gate(self):
        self.act("proposal", "ann")
        self.time += 3
        self.act("alarm")
        self.act("decision")
        self.wait("ann", self.rng.choice([1, 3]))
        self.send(self.time, "ann", "go", f"m{len(self.sent)}", cites=[self.sent[-1]], speed=1)
        self.sent.append(f"m{len(self.sent)}")

    def aftermath(self):
        self.time += 1
        if self.odd():
            self.act(self.rng.choice(ACTS))
        for name in PARTIES if self.format == 2 else ():
            if not self.odd():
                self.heartbeat(self.time, name)
        for _ in range(self.rng.choice([0, 0, 0, 1, 2, 4]) if "rex" in self.enrolments else 0):
            self.replay()
        if self.scoped:
            self.tally(self.time)
        self.seal(self.time + (1 if self.odd() else 10))

    def replay(self):
        rng, (harm, harmless) = self.rng, ([1, 0, 0], [0, 1, 0])
        names = {self[name].id: name for name in self.sent}
        message = rng.choice([None, "crash", *self.sent]) if rng.random() < 0.3 else None
        statement = self[message or "crash"].statement
        acts = [["message", id] for id in [*statement["cites"], *statement.get("saw", [])]]
        others = [["message", id] for id in names] + [["omission", "halt", "gus", id, 1] for id in names]
        cause = self.some(acts if acts and rng.random() < 0.8 else others, 1, 1, 2)
        plan = {"kind": "@replay", "report": self["crash"].id, "harm": "crash", "cause": cause}
        plan |= {"held": self.some([["state", "state"], *acts], *[0] * 6, 1), "world": "yard", "pins": {}, "reads": []}
        plan |= {"restored": self.some(cause, 1)} if rng.random() < 0.4 else {}
        plan |= {"message": self[message].id} if message else {}
        runs, test = (100, [rng.choice(["0.03", "0.05"]), "0.2"]) if rng.random() < 0.2 else (1, None)
        self.add(self.statement("plan", "rex", **plan, runs=runs, test=test), "plan")
        arms = [[runs * n for n in rng.choice(ends)] for ends in ([harm] * 5 + [harmless], [harm, harmless, harmless])]
        result = {"kind": "@replay", "plan": self["plan"].id, "factual": arms[0], "flipped": arms[1]}
        result |= {"matched": [1, 1], "differs": None, "trace": digest("")}
        if rng.random() < 0.9:
            self.add(self.statement("result", "rex", **result), "result", dropped=self.odd())

    def windows(self):
        """Where the window may start. That turns on which revision gives the harm rule, so a caller tries each."""
        report = self["crash"].statement
        signed, leeway = int(report["clock"]), int(report["clock"]) - int(report.get("earliest") or report["clock"])
        times = signed - leeway, ns(self.happened) - leeway // 2
        return [min(time, self.times[self["crash"].position]) - window * 10**9 for time in times for window in (60, 12)]

    def bases(self):
        """A certificate with no claim and no proofs, for each range that the report may fix."""
        rng, report = self.rng, self["crash"].position
        hidden, thinned, short = self.some(PARTIES[:-1], 1, 1, 2), rng.random() < 0.3, rng.random() < 0.5
        lost = [rng.randrange(report - 1, len(self.entries))] if rng.random() < 0.02 else []
        for first, last in dict.fromkeys(self.bounds(report, start) for start in self.windows()):
            members, options = {}, {}
            plain = [
                at for at, entry in enumerate(self.entries) if entry.split(" ")[4] not in ("@governance", "@tally")
            ]
            without = [at for at in plain if at < first] if thinned else []
            if self.scoped:
                opening = self.tallies.get("opening")
                options["tallies"] = [opening, self.tallies["closing"]]
                members["scope"] = sorted(set(PARTIES) - set(hidden))
                theirs = (at for at in plain if any(f'"author":"{name}"' in self.entries[at] for name in hidden))
                without = [
                    at for at in theirs if max(first + 1, opening or 0) < at < min(last - 1, self.tallies["closing"])
                ]
            elif without and short:
                members["short"] = {"kinds": sorted({self.entries[at].split(" ")[4] for at in without}), "end": False}
            evidence = self.excerpt(first, last, without=without, lost=lost, **options)
            yield {"format": FORMAT, "report": report, "harm": "crash", "evidence": evidence, **members}
