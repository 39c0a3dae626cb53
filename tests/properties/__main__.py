"""The full run: `python -m tests.properties 10000` tries that many cases of every law, and says what they were."""

import argparse
import gc
import signal
import sys
import time
import traceback
from collections import Counter
from functools import lru_cache
from random import Random

from audita_check.encoding import canonical, parse
from audita_check.record import entries, notes
from audita_check.registry import declarations as registry
from tests.properties import laws, stories, tampering
from tests.properties.trial import Trial

LAWS = {
    "oracle": laws.agrees_with_the_oracle,
    "dutiful": laws.never_accuses_the_dutiful,
    "injection": laws.ignores_what_is_injected,
    "deletion": laws.only_widens_on_deletion,
    "splitting": laws.keeps_grades_on_splitting,
    "tampering": tampering.accepts_no_other_verdict,
}
ROUNDS = 4


def remember_pure_functions():
    """Half of the time goes on reading the same statements, signatures and registries again. Keep their results."""
    read_text = lru_cache(16)(lambda text, read=registry.read_registry: read(parse(text)))
    quicker = {
        notes.verifies: lru_cache(2048)(notes.verifies),
        **{pure: lru_cache(2048)(pure) for pure in (entries.read_statement, entries.read_entry, entries.statement_id)},
        registry.read_registry: lambda core: read_text(canonical(core)),
    }
    for module in [module for name, module in sys.modules.items() if name.startswith("audita_")]:
        for function, quick in quicker.items():
            if vars(module).get(function.__name__) is function:
                setattr(module, function.__name__, quick)


def run(chosen, cases, first):
    """Laws share each incident. One that some incidents give no case has several tries at the others."""
    tried, failed, tags, seed = Counter(), Counter(), {name: Counter() for name in chosen}, first
    stopped = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stopped.append(True))
    while min(tried[name] for name in chosen) < cases and not stopped:
        trial = Trial(stories.incident(seed))
        for name in chosen:
            for round in range(1 if name == "oracle" else ROUNDS):
                # Deletions come in runs, so that one can follow another.
                if tried[name] >= min(cases, seed - first + 1 + (round if name == "deletion" and round < 2 else 0)):
                    break
                try:
                    found = LAWS[name](trial, Random(f"{seed} {name} {round}"))
                except Exception:
                    found, failed[name] = {"FAILED"}, failed[name] + 1
                    print(f"FAILED {name}, seed {seed}, round {round}\n{traceback.format_exc()}", flush=True)
                tried[name] += bool(found)
                tags[name].update(found)
        seed += 1
        if seed % 250 == 0:
            print(f"{dict(tried)} after {time.process_time():.0f} s of CPU", file=sys.stderr, flush=True)
    for name in chosen:
        print(f"{name}: {tried[name]} cases, {failed[name]} failed")
        print("   ", ", ".join(f"{tag} {count}" for tag, count in sorted(tags[name].items())))
    print(f"{seed - first} seeds, {time.process_time():.0f} s of CPU")
    return 1 if failed or stopped else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.properties", description=__doc__)
    parser.add_argument("cases", type=int)
    parser.add_argument("--law", action="append", choices=LAWS, help="only this one; may be repeated")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    arguments = parser.parse_args()
    remember_pure_functions()
    gc.set_threshold(50_000)
    sys.exit(run(arguments.law or list(LAWS), arguments.cases, arguments.first))
