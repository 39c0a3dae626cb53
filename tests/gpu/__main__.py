"""Record, replay bit for bit, intervene, certify and check, on a GPU and with no network. `make test-gpu` runs this.

Without a GPU the same steps run on the CPU, at a tiny size. Each step has a process of its own, as it would in use.
"""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/gsm8k"
# Whatever the model says, the problem is changed, and a value goes out that its working does not end with.
FAULTS = ["plan=garble", *(f"answer-{number}=misreport" for number in (1, 2, 3)), "review=rubber-stamp"]
CHECK = "import sys; from audita_check.cli import main; sys.exit(main())"
HAS_GPU = "import torch; print(torch.cuda.is_available())"


def python(*arguments, allowed=(0,)):
    paths = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(EXAMPLE)]))
    environment = os.environ | {"PYTHONPATH": paths, "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, env=environment)
    require(done.returncode in allowed, f"{arguments[:3]} exited {done.returncode}:\n{done.stderr[-3000:]}")
    return done.stdout


def require(condition, fault):
    if not condition:
        sys.exit(f"FAILED: {fault}")


def incident(folder, stack, model, options):
    record, certificate, trust = (folder / f"{stack}-{model.name}.record{end}" for end in ("", ".json", ".trust"))
    given = [f"--option={option}" for option in options]
    faults = [f"--fault={fault}" for fault in FAULTS]
    problems = EXAMPLE / "sample.jsonl"
    said = python(EXAMPLE / "record.py", problems, "--out", record, "--stack", stack, "--model", model, *given, *faults)
    require("the grader complained" in said, f"the run let no wrong answer out:\n{said}")

    world = ["--world=solving:pipeline.world", f"--option=stack={stack}", f"--option=model={model}", *given, "--json"]
    causes = json.loads(python("-m", "audita_cert", "replay", record, *world, "--budget=4", allowed=(0, 1)))["causes"]
    for cause in causes:
        exact = cause["result"]["differs"] is None and cause["result"]["matched"] == [7, 7]
        require(exact and cause["outcome"] != "inconclusive", f"the replay was not exact: {cause['notes']}")

    python("-m", "audita_cert", "audit", record, "--out", certificate)
    verdict = json.loads(python("-c", CHECK, certificate, "--trust", trust, "--json"))
    verifier = verdict["principals"]["verifier"]
    require((verifier["finding"], verifier["replay"]) == ("culpable", "attested"), f"the verifier is {verifier}")

    again = json.loads(python("-m", "audita_cert", "replay", certificate, "--trust", trust, *world))["causes"]
    require(all(each["reproduced"] for each in again), "a sealed result was not reproduced")

    batches = json.loads(python("-m", "tests.gpu.batches", stack, model, *options).splitlines()[-1])
    require(batches["distinct_replies"] > batches["requests"] // 2, "the model says the same to every prompt")
    require(batches["stack_agrees_with_serial"], "the probe allowed batches that change the replies")
    return {"stack": stack, "model": model.name, "plans_reproduced": len(again)} | batches


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.gpu", description=__doc__)
    parser.add_argument("models", type=Path, nargs="*", help="folders of real weights to use as well")
    models = parser.parse_args().models
    gpu = python("-c", HAS_GPU).strip() == "True"
    stacks = {"transformers": ["device=cuda", "dtype=bfloat16"] if gpu else []}
    if gpu and importlib.util.find_spec("vllm"):
        stacks["vllm"] = ["context=2048", "memory=0.5"]
    print("On the GPU." if gpu else "There is NO GPU here, so this runs on the CPU, at a tiny size.", file=sys.stderr)
    with tempfile.TemporaryDirectory() as name:
        seeded = Path(name) / ("large" if gpu else "tiny")
        python("-m", "tests.gpu.seeded", seeded.name, seeded)
        for model in (seeded, *(each.absolute() for each in models)):
            for stack, options in stacks.items():
                print(json.dumps(incident(Path(name), stack, model, options)), flush=True)


if __name__ == "__main__":
    main()
