"""Batched against serial calls on one stack: python -m tests.gpu.batches STACK MODEL [KEY=VALUE ...]."""

import json
import sys
import time

from audita_replay.llm import Request, Turn, open_stack

BATCH = 16


def request(number):
    """As in a replay, the prompts are of unequal lengths and each has its own seed."""
    story = f"A van takes {number + 3} crates on each trip. " * (1 + number % 5)
    return Request((Turn("user", story + "How many in all?"),), number, max_tokens=24, temperature=number % 2 * 0.8)


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def measure(name, model, options):
    requests = list(map(request, range(BATCH)))
    with open_stack(name, model, options | {"batch": str(BATCH)}) as stack:  # Its probe warms the engine up too.
        serial, slow = timed(lambda: [stack._run([each], scored=True)[0] for each in requests])
        batched, fast = timed(lambda: stack._run(requests, scored=True))  # Whatever the probe said.
        in_use = stack.generate_all(requests)
        alike = [(one, other) for one, other in zip(serial, batched, strict=True) if one.outcome == other.outcome]
        gaps = (abs(a - b) for one, other in alike for a, b in zip(one.scores, other.scores, strict=True))
        return {
            "device": stack.pins["device"],
            "requests": BATCH,
            "distinct_replies": len({each.outcome.text for each in serial}),
            "speed_up": round(slow / fast, 1),
            "same_tokens": len(alike),
            "most_log_probability_gap": max(gaps, default=None),
            "probe_allows_batches": stack.batch > 1,
            "stack_agrees_with_serial": in_use == [each.outcome for each in serial],
        }


if __name__ == "__main__":
    print(json.dumps(measure(sys.argv[1], sys.argv[2], dict(pair.split("=", 1) for pair in sys.argv[3:]))))
