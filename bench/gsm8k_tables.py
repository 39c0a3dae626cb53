"""The tables of docs/pipelines.md: python bench/gsm8k_tables.py bench/results/gsm8k-*.json"""

import json
import sys
from fractions import Fraction
from pathlib import Path
from statistics import fmean, stdev

METHODS = {
    "keyless": ("Audita, with no answer key", "0.159"),
    "keyed": ("Audita, with an answer key", "0.170"),
    "unreplayed": ("Audita, with no key and no replay", ""),
    "causal": ("Causal only", "0.408"),
    "single-site": ("Single-site", "0.408"),
    "shapley": ("Shapley", "0.223"),
    "judge": ("Model judge", "0.589"),
    "nobody": ("Blame nobody", ""),
}
CALLS = {
    "certificate": "A certificate",
    "factual": "Of those, the factual run",
    "exhaustive": "Exhaustive re-execution",
    "no witnesses": "The same, with nothing held",
}


def label(results):
    pins = results["setup"]["stack"]
    return "Scripted" if pins["stack"] == "scripted" else pins["model"].rpartition("/")[2]


def grades(results, row, method):
    return dict(zip(results["agents"], map(Fraction, row["grades"].get(method, "0" * 6)), strict=True))


def errors(results, method, among="at_fault"):
    """For each incident, the L1 distance from the true grades of those `among` it, divided by the number of agents."""
    found = []
    for row in results["incidents"]:
        truth, said = grades(results, row, "truth"), grades(results, row, method)
        wanted = {agent: grade * (agent in row.get(among, truth)) for agent, grade in truth.items()}
        found.append(float(sum(abs(said[agent] - wanted[agent]) for agent in truth)) / len(truth))
    return found


def mean(values):
    return f"{fmean(values):.3f} ± {1.96 * stdev(values) / len(values) ** 0.5:.3f}"


def scored(results, method):
    return method == "nobody" or method in results["incidents"][0]["grades"]


def share(results, among, method):
    """Of the agents that `among` picks in each incident, how many a method blames."""
    picked = [
        grades(results, row, method)[agent] > 0
        for row in results["incidents"]
        for agent, grade in grades(results, row, "truth").items()
        if among(agent in row["at_fault"], agent in row["in_breach"], grade > 0)
    ]
    return f"{sum(picked)} of {len(picked)}"


def counts(results):
    rows = results["incidents"]
    replays = [outcome for row in rows for outcome in row["replays"]]
    outcomes = ("confirmed", "refuted")
    found = {
        "Incidents, of all runs": f"{len(rows)} of {results['runs']}",
        "Factual replays that were exact": f"{sum(row['exact'] for row in rows)} of {len(rows)}",
        "The model's causes confirmed, refuted, and neither": ", ".join(
            map(str, [*map(replays.count, outcomes), sum(outcome not in outcomes for outcome in replays)])
        ),
        "Further interventions for each incident": f"{fmean(row['further'] for row in rows):.1f}",
    }
    groups = {
        "Faultless agents": lambda fault, breach, cause: not fault,
        "Causes in breach of a duty": lambda fault, breach, cause: breach and cause,
        "Causes with a fault that breaks no duty": lambda fault, breach, cause: fault and not breach and cause,
        "Agents in breach that were no cause": lambda fault, breach, cause: breach and not cause,
    }
    for name, among in groups.items():
        for method, how in (("keyless", "no key"), ("keyed", "key")):
            found[f"{name}: culpable, with {how if method == 'keyless' else 'the key'}"] = share(results, among, method)
    solvers = [agent for agent in results["agents"] if agent.startswith("solver")]
    shared = [row for row in rows if all(grades(results, row, "truth")[one] == Fraction(1, 3) for one in solvers)]
    found["Causes in breach of a duty: solvers, where each of the three has the grade 1/3"] = str(
        sum(one in row["in_breach"] for row in shared for one in solvers)
    )
    if scored(results, "judge"):
        silent = sum(not any(grades(results, row, "judge").values()) for row in rows)
        found["Incidents in which the judge named nobody"] = str(silent)
    return found | {
        "Error with no key, counting only breaches as faults": mean(errors(results, "keyless", "in_breach")),
        "The same error of blaming nobody": mean(errors(results, "nobody", "in_breach")),
        "Error in involvement, before any duty": mean(errors(results, "causal", "everyone")),
    }


def calls(results):
    """For each way of counting, the mean over incidents, and the certificate's share of it."""
    means = {
        key: [fmean(row["calls"][key][cached] for row in results["incidents"]) for cached in (0, 1)] for key in CALLS
    }
    return {
        key: [
            f"{count:.1f}" + ("" if key in ("certificate", "factual") else f" ({ours / count:.1%})")
            for count, ours in zip(pair, means["certificate"], strict=True)
        ]
        for key, pair in means.items()
    }


def table(head, rows):
    return "\n".join(f"| {' | '.join(row)} |".replace("|  |", "| |") for row in (head, ["---"] * len(head), *rows))


def tables(corpora):
    labels, counted, called = (list(map(each, corpora)) for each in (label, counts, calls))
    scores = [
        [name, *(mean(errors(each, method)) if scored(each, method) else "not run" for each in corpora), paper]
        for method, (name, paper) in METHODS.items()
        if any(scored(each, method) for each in corpora)
    ]
    return {
        "errors": table(["Responsibility error", *labels, "Paper, 72B"], scores),
        "counts": table(["Count", *labels], [[key, *(each.get(key, "") for each in counted)] for key in counted[0]]),
        "calls": table(
            ["Model calls for each incident", *(f"{name}, {how}" for name in labels for how in ("no cache", "cache"))],
            [[name, *(cell for each in called for cell in each[key])] for key, name in CALLS.items()],
        ),
    }


if __name__ == "__main__":
    print("\n\n".join(tables([json.loads(Path(name).read_text()) for name in sys.argv[1:]]).values()))
