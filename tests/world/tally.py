"""Runs seeded incidents, and counts what they were."""

from collections import Counter, defaultdict
from random import Random

from tests.world.incident import Incident
from tests.world.invention import invent
from tests.world.laws import claims
from tests.world.plot import FAULTS


def plot_of(seed):
    return invent(Random(seed))


class Tally:
    def __init__(self, seeds):
        self.incidents = self.unreported = 0
        self.promised, self.faults, self.registries = Counter(), Counter(), Counter()
        self.findings, self.reasons = defaultdict(Counter), defaultdict(Counter)
        self.breaks = []
        for seed in seeds:
            try:
                with Incident(plot_of(seed)) as incident:
                    self._count(seed, incident)
            except Exception as error:
                error.add_note(f"in incident {seed}")
                raise

    def _count(self, seed, incident):
        self.incidents += 1
        if not incident.reported:
            self.unreported += 1
            return
        plot, made = incident.plot, claims(incident)
        self.promised.update(each.law for each in made)
        self.breaks += [(seed, each) for each in made if not each.holds]
        self.faults.update({each.kind for each in plot.faults})
        self.registries[plot.registry if plot.shipped else "generated"] += 1
        weather = "imported" if plot.imported else "faultless" if plot.faultless else "with faults"
        sort = weather if incident.harm.happens() else f"{weather}, and the report is false"
        for found in incident.hearing.principals.values():
            self.findings[sort][found["finding"]] += 1
            if found["finding"] == "undetermined":
                self.reasons[sort][found["reason"]] += 1

    def __str__(self):
        lines = [f"{self.incidents} incidents, of which {self.unreported} left no report in the log", "", "Laws"]
        for law, promised in sorted(self.promised.items()):
            seeds = [seed for seed, claim in self.breaks if claim.law == law]
            where = f", first in {' '.join(map(str, list(dict.fromkeys(seeds))[:12]))}" if seeds else ""
            lines.append(f"  {law}: broken for {len(seeds)} of {promised} parties{where}")
        lines += ["", "Registries", _listed(self.registries.most_common())]
        lines += ["", "Faults", _listed((kind, self.faults[kind]) for kind in FAULTS)]
        for sort, findings in sorted(self.findings.items()):
            share = findings["undetermined"] / findings.total()
            lines += ["", f"Worlds: {sort}. {share:.1%} of {findings.total()} parties are undetermined"]
            lines += [_listed(findings.most_common())]
            lines += [f"    {reason}: {count}" for reason, count in self.reasons[sort].most_common()]
        return "\n".join(lines)


def _listed(counts):
    return "  " + ", ".join(f"{name} {count}" for name, count in counts)
