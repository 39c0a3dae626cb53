"""Run the pipeline on one GSM8K problem, with each agent signing its own messages, and report a wrong answer.

python record.py test.jsonl --line 3 --out q3.record --stack transformers --model HuggingFaceTB/SmolLM2-135M-Instruct
"""

import argparse
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from problems import Problem, read_problems
from scripted import Scripted
from solving import draw_faults, pipeline, wrong_answer

from audita_cert import Agent, InputError, Operator, PrivateKey, Recorder
from audita_dsl import compile_registry
from audita_replay.llm import Stack, Transcript, open_stack

DUTIES = Path(__file__).with_name("gsm8k.duty")
ROLES = {name: name for name in ("user", "planner", "aggregator", "verifier", "grader")}
ROLES |= {f"solver-{number}": "solver" for number in (1, 2, 3)}
SECOND = 10**9


def record(out: Path, problem: Problem, stack: Stack, seed: int, faults: Mapping[str, str]) -> Transcript:
    """Write a record, its trust file, and the keys of its recorder and its replayer."""
    for path in (Path(f"{out}{suffix}") for suffix in ("", ".trust", ".recorder.key", ".replayer.key")):
        if path.exists():
            raise InputError("the file already exists", "choose another name for the record", str(path))
    # An audit needs the verifier's deadline to pass before the complaint, and the log's grace period after it. In
    # place of waiting, this example starts its clock slow and moves it on twice. In service, pass no clock.
    slow = 120 * SECOND

    def clock() -> int:
        return time.time_ns() - slow

    keys = {name: PrivateKey() for name in ("recorder", "operator", "replayer", *ROLES)}
    with Recorder.create(out, "gsm8k.example", keys["recorder"], keys["operator"], clock=clock) as log:
        log.write_trust(f"{out}.trust")
        for name in ("recorder", "replayer"):
            keys[name].save(f"{out}.{name}.key")
        operator = Operator(log, keys["operator"], clock=clock)
        revision = operator.revise(compile_registry(DUTIES.read_text(encoding="utf-8"), DUTIES.name))
        operator.enroll("replayer", "@replayer", keys["replayer"].public)
        for name, role in ROLES.items():
            operator.enroll(name, role, keys[name].public)
        # Each accepts once all are enrolled, and so signs that it knows of the others. Their journals go beside the
        # record, and each signs a heartbeat at the complaint and at the seal.
        agents = {name: Agent(log, name, keys[name], clock=clock) for name in ROLES}
        for agent in agents.values():
            agent.accept(revision)

        id = f"q{problem.line}"
        question = {"id": id, "problem": problem.text}
        run = pipeline.record(agents, stack, {"question": question}, name=id, seed=seed, faults=faults)

        slow = 20 * SECOND
        complaint = {"id": id, "correct": problem.correct}
        if wrong_answer(run.fields, complaint):
            agents["grader"].send("complaint", complaint, cites=[run.sent["final"]], pins=run.pins)
        slow = 0
        log.seal()
    return run


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("problems", type=Path, help="a file of GSM8K")
    parser.add_argument("--line", type=int, default=1, help="which problem (default: 1)")
    parser.add_argument("--out", type=Path, required=True, help="the new record")
    parser.add_argument("--stack", help="transformers, vllm, vllm-server or openai (default: a script, and no model)")
    parser.add_argument("--model", default="")
    parser.add_argument("--option", metavar="KEY=VALUE", action="append", default=[], help="for the stack")
    parser.add_argument("--seed", type=int, default=0, help="for the models and the faults (default: 0)")
    faults = parser.add_mutually_exclusive_group()
    faults.add_argument("--fault", metavar="STEP=FAULT", action="append", default=[], help="inject this fault")
    faults.add_argument("--draw-faults", action="store_true", help="inject the faults that the seed draws")
    arguments = parser.parse_args()
    if any("=" not in pair for pair in arguments.option + arguments.fault):
        parser.error("each --option and --fault needs its =")
    options, chosen = (dict(pair.split("=", 1) for pair in pairs) for pairs in (arguments.option, arguments.fault))

    problem = next((one for one in read_problems(arguments.problems) if one.line == arguments.line), None)
    if problem is None:
        parser.error(f"there is no problem on line {arguments.line}")
    injected = draw_faults(arguments.seed) if arguments.draw_faults else chosen
    name, model = arguments.stack, arguments.model
    with open_stack(name, model, options) if name else Scripted(str(arguments.problems), options) as stack:
        run = record(arguments.out, problem, stack, arguments.seed, injected)
    for step, fields in run.fields.items():
        print(f"{step}: { {key: value for key, value in fields.items() if key not in ('id', 'problem')}!r}")
    for step, reason in run.failed.items():
        print(f"{step} gave no output: {reason}")
    wrong = wrong_answer(run.fields, {"correct": problem.correct})
    print(f"Faults: {injected or 'none'}. The answer is {problem.correct}.")
    print("A wrong one went out, and the grader complained." if wrong else "No wrong one went out: nothing to audit.")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except InputError as error:
        print(error.describe(), file=sys.stderr)
        sys.exit(2)
