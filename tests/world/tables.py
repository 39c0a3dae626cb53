"""What a run found, as Markdown."""

from collections import Counter

from tests.world.plot import FAULTS, MISHAPS
from tests.world.tally import SORTS

FINDINGS = "compliant", "breach-only", "culpable", "undetermined"


def tables(outcomes):
    heard = [each for each in outcomes if each["findings"]]
    errors = [each["seed"] for each in outcomes if each["error"]]
    cost = sum(each["seconds"] for each in outcomes) / len(outcomes)
    unreported = len(outcomes) - len(heard) - len(errors)
    parts = [
        f"{len(outcomes):,} incidents, at {cost * 1000:.0f} ms of CPU each. {unreported:,} left no report in the log, "
        f"and {len(errors):,} raised an error{_first(errors)}.",
        _laws(heard),
        "Findings, where the harm rule holds of what really happened:",
        _findings([each for each in heard if each["harmful"]]),
        "Findings, where it does not, so that the report is false or the registry cannot explain it:",
        _findings([each for each in heard if not each["harmful"]]),
        "Incidents by registry: " + _listed(Counter(each["registry"] for each in heard).most_common()),
        "Incidents in which each of these took effect: " + _listed(occurrences(heard).items()),
    ]
    return "\n\n".join(parts)


def occurrences(outcomes):
    counts = Counter(kind for each in outcomes for kind in each["occurred"])
    return {kind: counts[kind] for kind in (*FAULTS, *MISHAPS)}


def _laws(outcomes):
    rows = []
    for law in sorted({law for each in outcomes for law, _, _ in each["claims"]}):
        made = [(each["seed"], holds) for each in outcomes for its, _, holds in each["claims"] if its == law]
        broken = [seed for seed, holds in made if not holds]
        rows.append([law, f"{len(made):,}", f"{len(broken):,}{_first(broken)}"])
    return _table(["Law", "Parties to which it applied", "Broken"], rows)


def _findings(outcomes):
    columns = [[each for each in outcomes if each["sort"] == sort] for sort in SORTS]
    parties = [[found for each in column for found in each["findings"]] for column in columns]
    reasons = Counter(reason for column in parties for _, _, reason in column if reason)
    rows = [
        ["incidents", *(f"{len(each):,}" for each in columns)],
        ["parties", *(f"{len(each):,}" for each in parties)],
    ]
    for finding in FINDINGS:
        counts = [sum(its == finding for _, its, _ in column) for column in parties]
        shares = (f"{n:,} ({n / max(1, len(column)):.1%})" for n, column in zip(counts, parties, strict=True))
        rows.append([f"`{finding}`", *shares])
    for reason, _ in reasons.most_common():
        rows.append([f"… {reason}", *(f"{sum(its == reason for _, _, its in column):,}" for column in parties)])
    return _table(["", *SORTS], rows)


def _table(head, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows))


def _listed(counts):
    return ", ".join(f"{name} {count:,}" for name, count in counts) + "."


def _first(seeds):
    return f", first in {' '.join(map(str, list(dict.fromkeys(seeds))[:20]))}" if seeds else ""
