"""The full run: `python -m tests.world 20000` plays that many seeded incidents, and checks every law on each."""

import argparse
import sys
import time

from tests.world.story import shrunk, told
from tests.world.tally import Tally, plot_of


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.world", description=__doc__)
    parser.add_argument("incidents", type=int)
    parser.add_argument("--first", type=int, default=0, help="the seed of the first incident")
    parser.add_argument("--tell", type=int, default=3, metavar="N", help="cut down and tell the first N breaks")
    options = parser.parse_args()
    tally = Tally(range(options.first, options.first + options.incidents))
    print(tally)
    print(f"\n{time.process_time() / options.incidents * 1000:.0f} ms of CPU an incident", flush=True)
    for seed, claim in tally.breaks[: options.tell]:
        print(f"\nIncident {seed}, cut down\n{told(shrunk(plot_of(seed), claim))}")
    return int(bool(tally.breaks))


sys.exit(main())
