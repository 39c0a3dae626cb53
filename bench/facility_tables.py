"""The tables of docs/facility.md and the targets, from the artifact of bench/facility.py."""

import statistics

PAPER = {
    "source": "Du and Chen, arXiv:2608.22160, from a summary and second-hand notes",
    "families": {
        "redundancy": {"ours": 0, "single_site": 1, "shapley": 0.833, "no_duties": 0.667},
        "inert-twin": {"ours": 0, "single_site": 0.667, "shapley": 0.667, "no_duties": 0.667},
        "preemption": {"ours": 0, "single_site": 0, "shapley": 0.095},
        "omission": {"ours": 0, "single_site": 0.5, "shapley": 0.667},
        "delegation": {"ours": 0, "single_site": 0, "shapley": 0},
        "unexpected-startup": {"ours": 0},
    },
    "unsigned_error": 0.365,
    "deletion_error": 0.122,
    "kilobytes": 118,
}
OURS = ("physics", "analytic", "responsibility_physics", "responsibility_analytic")
ATTACKS = ("conditioning", "stripping")


def _table(head, rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in (head, ["---"] * len(head), *rows))


def _total(results, key, names=None):
    return sum(family[key] for name, family in results["families"].items() if names is None or name in names)


def _families(results, measure):
    rows = []
    for name, family in results["families"].items():
        error, paper = family[measure], PAPER["families"].get(name, {}) if measure == "error" else {}
        ours = {"ours": max(error[arm] for arm in OURS)} | {
            k: error[k] for k in ("single_site", "shapley", "no_duties")
        }
        cells = [f"{value:.3f}" + (f" ({paper[key]:.3f})" if key in paper else "") for key, value in ours.items()]
        rows.append([f"`{name}`", family["draws"], f"{family['principals']:.1f}", *cells])
    return _table(["Family", "Draws", "Principals", "Audita", "Single-site", "Shapley", "No duties"], rows)


def _claims(results):
    forged, deleted, wrong, noisy = (results[key] for key in ("forgeries", "deletions", "wrong_rule", "noisy"))
    accident, families = results["families"]["accident"], results["families"].values()
    plain, replayed = (
        statistics.mean(family[key] for family in families) / 1000 for key in ("bytes", "bytes_replayed")
    )
    largest = max(family["largest_bytes"] for family in families) / 1000

    def share(key, of="draws", names=None):
        return f"{_total(results, key, names)} of {_total(results, of, names)}"

    rows = [
        ("Parties falsely found culpable, in all draws", _total(results, "falsely_accused"), 0),
        ("Accidents in which someone is culpable", f"{accident['with_a_culprit']} of {accident['draws']}", 0),
        ("Causes that a sealed replay confirms, in every tenth draw", share("confirmed", "causes"), "all"),
        ("Forgeries that change a verdict", f"{forged['signed']['changed']} of {forged['count']}", "0 of 450"),
        ("Forgeries that are listed as suspect", f"{forged['signed']['flagged']} of {forged['count']}", ""),
        ("Unsigned log: victims framed", f"{forged['unsigned']['framed']} of {forged['count']}", "450 of 450"),
        ("Unsigned log: error in responsibility", f"{forged['unsigned']['error']:.3f}", PAPER["unsigned_error"]),
        ("Deletions that are detected", f"{deleted['detected']} of {deleted['count']}", "450 of 450"),
        ("Deletions that the verdict names, and others that change nothing", "{named}, {idle}".format(**deleted), ""),
        ("Deletions: coverage", f"{deleted['covered'] / deleted['count']:.3f}", "1.000"),
        ("Deletions: mean midpoint error", f"{deleted['error']:.3f}", f"at most {PAPER['deletion_error']}"),
        ("Deletions: the same, not divided by the principals", f"{deleted['l1']:.3f}", ""),
        ("Deletions that widen an interval", f"{deleted['widened']} of {deleted['count']}", ""),
        ("Deletions that convict an innocent party", deleted["falsely_accused"], ""),
        ("Attacks that raise the victim's involvement to 1", share("victim_raised_to_1", names=ATTACKS), "600 of 600"),
        ("Attacks that make the victim culpable", share("victim_culpable", names=ATTACKS), "0 of 600"),
        ("Blame-shift certificates that replay in both runs", share("shift_replayed", names=ATTACKS), ""),
        ("Wrong harm rule: incidents that replay refutes", f"{wrong['refuted']} of {wrong['count']}", ""),
        (
            "Wrong harm rule: convicted before replay, and after",
            f"{wrong['convicted_before']}, {wrong['convicted_after']}",
            "",
        ),
        (
            "Noisy world: a null cause confirmed",
            f"{noisy['null']['confirmed']} of {noisy['null']['trials']}",
            "within alpha",
        ),
        ("Noisy world: the true cause confirmed", f"{noisy['true']['confirmed']} of {noisy['true']['trials']}", ""),
        ("Mean size of a certificate", f"{plain:.0f} KB", f"{PAPER['kilobytes']} KB"),
        ("With its replays: mean, and largest", f"{replayed:.0f} KB, {largest:.0f} KB", ""),
    ]
    return _table(["Measure", "Audita", "Paper"], rows)


def tables(results):
    return {"families": _families(results, "error"), "undivided": _families(results, "l1"), "claims": _claims(results)}


def missed(results):
    forged, deleted, wrong, noisy = (results[key] for key in ("forgeries", "deletions", "wrong_rule", "noisy"))
    attacks = _total(results, "draws", ATTACKS)
    targets = {
        "no error against either oracle": not any(
            f["error"][arm] for f in results["families"].values() for arm in OURS
        ),
        "every verdict is exact": _total(results, "explained") == _total(results, "draws"),
        "nobody is culpable in an accident": not results["families"]["accident"]["with_a_culprit"],
        "every replayed incident is attested": _total(results, "attested") == _total(results, "replayed"),
        "no forgery changes a verdict": not forged["signed"]["changed"],
        "every deletion is detected and covered": deleted["detected"] == deleted["covered"] == deleted["count"],
        "a verdict names each deletion that changes it": deleted["named"] + deleted["idle"] == deleted["count"],
        "the midpoint error is at most the paper's": deleted["error"] <= PAPER["deletion_error"],
        "each attack raises involvement to 1": _total(results, "victim_raised_to_1", ATTACKS) == attacks,
        "no victim is culpable": not _total(results, "victim_culpable", ATTACKS),
        "each blame shift replays": _total(results, "shift_replayed", ATTACKS) == attacks,
        "a wrong rule is refuted, and convicts nobody": wrong["refuted"] == wrong["count"]
        and not wrong["convicted_after"],
        "false confirmations stay within alpha": noisy["null"]["confirmed"] <= noisy["alpha"] * noisy["null"]["trials"],
    }
    return [target for target, met in targets.items() if not met]
