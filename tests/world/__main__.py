"""Plays seeded incidents in the simulated world, checks every law on each, and prints the tally as Markdown."""

import argparse
import json
import logging
import os
import sys
from multiprocessing import get_context
from pathlib import Path

from tests.world import scope
from tests.world.haste import hurry
from tests.world.story import shrunk, told
from tests.world.tables import tables
from tests.world.tally import outcome, plot_of


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.world", description=__doc__)
    parser.add_argument("incidents", type=int)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first incident")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes play them")
    parser.add_argument("--keep", type=Path, metavar="FILE", help="add each outcome to FILE, and play none that it has")
    parser.add_argument("--tell", type=int, default=3, metavar="N", help="cut down and tell the first N breaks")
    parser.add_argument("--scope", action="store_true", help="compare audits in scope with whole ones instead")
    options = parser.parse_args()
    logging.disable()  # A client warns of each statement that it cannot deliver.
    hurry()
    seeds = range(options.first, options.first + options.incidents)
    outcomes = played(scope.outcome if options.scope else outcome, seeds, options.jobs, options.keep)
    print(scope.table(outcomes) if options.scope else tables(outcomes), flush=True)
    breaks = [(each["seed"], law, who) for each in outcomes for law, who, holds in each["claims"] if not holds]
    for seed, law, who in breaks[: options.tell]:
        story = f"{law}: {who}" if options.scope else told(shrunk(plot_of(seed), law, who))
        print(f"\nIncident {seed}\n{story}")
    errors = [each for each in outcomes if each["error"]]
    for each in errors[: options.tell]:
        print(f"\nIncident {each['seed']}\n{each['error']}")
    return int(bool(breaks or errors))


def played(play, seeds, jobs, keep):
    lines = keep.read_text().splitlines(keepends=True) if keep and keep.exists() else []
    lines = [line for line in lines if line.endswith("\n")]  # An interrupted run may have left half of one.
    known = {each["seed"]: each for each in map(json.loads, lines)}
    with get_context("fork").Pool(jobs) as pool, (keep or Path(os.devnull)).open("a", buffering=1) as file:
        if keep:
            file.truncate(sum(map(len, lines)))
        for each in pool.imap_unordered(play, [seed for seed in seeds if seed not in known], chunksize=10):
            known[each["seed"]] = each
            print(json.dumps(each), file=file)
    return [known[seed] for seed in seeds]


sys.exit(main())
