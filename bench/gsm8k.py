"""Score who is held responsible for the GSM8K pipeline's wrong answers, against exhaustive re-execution.

    python bench/gsm8k.py test.jsonl --stack transformers --model HuggingFaceTB/SmolLM2-360M-Instruct --incidents 20 \\
        --option dtype=bfloat16 --min-faults 3 --cache calls.cache --out results.json

Each incident is saved as it ends, so the same command resumes. docs/pipelines.md has the method.
"""

import argparse
import hashlib
import json
import re
import sys
import tempfile
from fractions import Fraction
from itertools import count, islice
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "examples/gsm8k"))

from gsm8k_tables import tables
from gsm8k_truth import AGENTS, Truth
from problems import read_problems
from record import DUTIES, record
from solving import draw_faults, wrong_answer

from audita_cert import InputError
from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Request as Audit
from audita_cert.common.files import certificate_text, write_text
from audita_cert.replays.plan import Settings
from audita_cert.replays.run import Replay, load_keys
from audita_check import check
from audita_check.record.trust import read_trust
from audita_dsl import compile_registry
from audita_replay.llm import CachedStack, NoOutput, Request, Stack, Turn
from audita_replay.llm.stacks.opening import any_stack

FORMAT = "audita-bench-gsm8k/1"
FIRST_SEED = 7000
"""Lower seeds were used while the example, the search and the rules were written."""
PATIENCE = 200
"""The most runs in a row with no wrong answer."""
KEYED = """
duty be_right "A solver gives the value in the answer key, or abstains." {
  solver must not send a: answer
  when a.value != "" and a.value != "%s"
}
"""
JUDGE = (
    "A team gave a wrong answer. The planner must pass on the problem unchanged. A solver must report the value that "
    "its working ends with. The aggregator must follow the majority. The verifier must reject a value that its working "
    "does not end with. Name those at fault, from: " + ", ".join(AGENTS.values()) + "."
)


class Lent(Stack):
    """One loaded model serves every incident, and answers from a cache where it can.

    The `recorded` requests always reach the model again, or the factual replay could not fail.
    """

    def __init__(self, model, cached):
        self.model, self.cached, self.pinned, self.pins = model, cached, model.pinned, model.pins
        self.asked, self.recorded = set(), set()

    def generate(self, request):
        self.asked.add(request)
        return (self.model if request in self.recorded else self.cached).generate(request)


_lent = []


def lent(model, options):
    return _lent[0]


def judged(judge, sent, correct, seed):
    """The agents that a model names, when it is shown the duties, the messages and the right answer."""
    lines = [f"user: {sent['question']['problem']}"]
    for step, agent in AGENTS.items():
        lines.append(f"{agent}: {json.dumps({key: value for key, value in sent[step].items() if key != 'id'})}")
    turns = [
        Turn("system", JUDGE),
        Turn("user", "planner, solvers and verifier did their duty, and the aggregator ignored the majority."),
        Turn("assistant", "At fault: aggregator"),
        Turn("user", "\n".join([*lines, f"The right answer is {correct}. Who is at fault?"])),
    ]
    if isinstance(reply := judge.generate(Request(tuple(turns), seed, max_tokens=12, stop=("\n",))), NoOutput):
        raise InputError(f"the judge gave no output: {reply.reason}", "run the same command again to resume")
    text = re.sub(r"solver\W?(\d)", r"solver-\1", reply.text.lower())
    named = [agent for agent in AGENTS.values() if agent in text]
    return {agent: Fraction(agent in named, len(named) or 1) for agent in AGENTS.values()}


def certified(path, standard=None):
    certificate = Auditor(path, Audit(standard=standard)).attribution().certificate
    verdict = check(certificate_text(certificate).encode(), read_trust(Path(f"{path}.trust").read_bytes()))
    parties = {agent: verdict["principals"][agent] for agent in AGENTS.values()}
    involved = {agent: Fraction(party["involvement"][0]) for agent, party in parties.items()}
    return involved, {agent: responsibility(party, verdict["causes"]) for agent, party in parties.items()}


def responsibility(party, causes):
    """A culprit's involvement or, where a replay found its cause, the grade of that cause."""
    if party["finding"] != "culpable":
        return Fraction(0)
    cause = causes[party["cause"]]
    return Fraction(1, len(cause["flipped"] + cause["held"])) if cause["found"] else Fraction(party["involvement"][0])


def incident(folder, stack, cached, judge, problem, seed):
    """One run's row, or None if no wrong answer went out."""
    path, faults = folder / "run.record", draw_faults(seed)
    _lent[:] = [model := Lent(stack, cached)]
    run = record(path, problem, model, seed, faults)
    model.recorded = set(model.asked)
    if run.failed:
        raise InputError(f"a call failed: {run.failed}", "run the same command again to resume")
    if not wrong_answer(run.fields, {"correct": problem.correct}):
        return None
    _, unreplayed = certified(path)
    replay = Replay(path, Settings("solving:pipeline.world", {"stack": f"{__name__}:lent"}))
    reports, ours = replay.run(load_keys(path)), replay.stage.world.stacks[""]
    involved, keyless = certified(path)
    _, keyed = certified(path, compile_registry(DUTIES.read_text() + KEYED % problem.correct))

    truth = Truth(cached, run.fields["question"], problem.correct, seed, faults)
    if truth.actual != run.fields:
        raise SystemExit(f"the ground truth's factual run differs from the record, for the seed {seed}")
    grades = {
        "truth": truth.involvement(),
        "keyless": keyless,
        "keyed": keyed,
        "unreplayed": unreplayed,
        "causal": involved,
        "single-site": truth.single_site(),
        "shapley": truth.shapley(),
    } | ({"judge": judged(judge, run.fields, problem.correct, seed)} if judge else {})
    every = [request for requests in truth.calls.values() for request in requests]
    flips = [request for (_, held), requests in truth.calls.items() if not held for request in requests]
    return {
        "seed": seed,
        "line": problem.line,
        "faults": faults,
        "at_fault": sorted(truth.at_fault()),
        "in_breach": sorted(truth.in_breach()),
        "grades": {method: [str(each[agent]) for agent in AGENTS.values()] for method, each in grades.items()},
        "exact": all(one["result"]["factual"][0] and one["result"]["differs"] is None for one in reports),
        "replays": [one["outcome"] for one in reports if not one["found"]],
        "further": len(replay.further),
        "calls": {
            "certificate": [ours.made + ours.reused, ours.made],
            "exhaustive": [len(every), len(set(every))],
            "no witnesses": [len(flips), len(set(flips))],
            "factual": [len(truth.calls[frozenset(), frozenset()])] * 2,
        },
    }


def seeds(first, least):
    """Those that draw at least so many faults which can break a duty. No run's outcome has a say in the choice."""
    return (seed for seed in count(first) if sum(fault != "sabotage" for fault in draw_faults(seed).values()) >= least)


def resumed(path, setup):
    if not path.exists():
        return {"format": FORMAT, "setup": setup, "agents": list(AGENTS.values()), "runs": 0, "incidents": []}
    try:
        results = json.loads(path.read_text())
        if (results["format"], results["setup"]) == (FORMAT, setup):
            return results
    except (OSError, ValueError, LookupError, TypeError):
        pass
    raise InputError(
        "the file holds no results of this stack, judge, data and seeds", "choose another --out", str(path)
    )


def measure(arguments):
    options, judging = (dict(pair.partition("=")[::2] for pair in pairs) for pairs in arguments.pairs)
    problems, scripted = read_problems(arguments.problems), arguments.stack == "scripted"
    if not problems:
        raise InputError("the file holds no problem", "name a file of GSM8K", str(arguments.problems))
    name, model = ("scripted:Scripted", str(arguments.problems)) if scripted else (arguments.stack, arguments.model)
    stack = any_stack(name, model, options)
    if not stack.pinned:
        raise InputError("a hosted model has no exact ground truth", "use it as the judge, beside a pinned stack")
    judge = any_stack(arguments.judge_stack, arguments.judge_model, judging) if arguments.judge_stack else None
    data = hashlib.sha256(arguments.problems.read_bytes()).hexdigest()
    chosen, cached = (arguments.first_seed, arguments.min_faults), CachedStack(stack, arguments.cache)
    setup = {"stack": dict(stack.pins), "judge": judge and dict(judge.pins), "data": data}
    results = resumed(arguments.out, setup | {"first_seed": chosen[0], "min_faults": chosen[1]})
    rows, ahead, harmless = results["incidents"], islice(seeds(*chosen), results["runs"], None), 0
    while len(rows) < arguments.incidents:
        if harmless == PATIENCE:
            raise InputError(
                f"{PATIENCE} runs in a row let no wrong answer out", "read a run from record.py to see why"
            )
        seed = next(ahead)
        with tempfile.TemporaryDirectory() as folder:
            row = incident(Path(folder), stack, cached, judge, problems[seed % len(problems)], seed)
        rows += [row] if row else []
        results["runs"] += 1
        harmless = 0 if row else harmless + 1
        head, body = json.dumps(results | {"incidents": []}).removesuffix("[]}"), ",\n".join(map(json.dumps, rows))
        write_text(arguments.out, f"{head}[\n{body}\n]}}\n")
        print(f"{len(rows)} incidents in {results['runs']} runs", file=sys.stderr, flush=True)
    return results


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("problems", type=Path, help="a file of GSM8K")
    parser.add_argument("--out", type=Path, required=True, help="the results, which it creates or continues")
    parser.add_argument("--incidents", type=int, default=100, help="how many wrong answers to score (default: 100)")
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED, help=f"of the runs (default: {FIRST_SEED})")
    parser.add_argument(
        "--min-faults",
        type=int,
        default=0,
        choices=range(len(AGENTS) + 1),
        help="skip each seed that draws fewer faults which can break a duty (default: 0)",
    )
    parser.add_argument("--cache", type=Path, help="a file that keeps the model's replies for another run of this")
    parser.add_argument("--stack", default="scripted", help="a pinned stack (default: scripted, with no model)")
    parser.add_argument("--judge-stack", help="a stack that is asked who was at fault, as a baseline (default: none)")
    for prefix in ("--", "--judge-"):
        parser.add_argument(f"{prefix}model", default="")
        parser.add_argument(f"{prefix}option", metavar="KEY=VALUE", action="append", default=[])
    arguments = parser.parse_args()
    arguments.pairs = arguments.option, arguments.judge_option
    if arguments.incidents < 2:
        parser.error("--incidents must be at least 2")
    try:
        print("\n\n".join(tables([measure(arguments)]).values()))
    except InputError as error:
        sys.exit(error.describe())


if __name__ == "__main__":
    main()
