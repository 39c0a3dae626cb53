"""Audit tau-bench's airline runs under its written policy, straight from their chat logs.

    python bench/airline.py gpt-4o-airline.json --out bench/results/airline.json

Each write that the backend accepted is complained of in turn, imported under airline.duty, audited and checked. The
answer key is used only to score the verdicts. docs/tool-calls.md has the method.
"""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

from audita_cert import audit
from audita_cert.common.files import certificate_text, write_text
from audita_cert.importers.traces import read_trace
from audita_cert.importers.writer import import_events
from audita_check import check
from audita_dsl import compile_registry

WRITES = ("book_", "update_", "cancel_", "send_")
REGISTRY = Path(__file__).with_name("airline.duty")


def writes(run):
    """The place, tool and arguments of each call that changed the database."""
    for place, message in enumerate(run["traj"]):
        for call in message.get("tool_calls") or ():
            answer = run["traj"][place + 1 : place + 2]
            if call["function"]["name"].startswith(WRITES) and answer and not answer[0]["content"].startswith("Error"):
                yield place, call["function"]["name"], json.loads(call["function"]["arguments"])


def meets(made, expected):
    """Whether a call has what the answer key asks for. The backend ignores further members."""
    if isinstance(expected, dict):
        return isinstance(made, dict) and all(meets(made.get(key), part) for key, part in expected.items())
    if isinstance(expected, list):
        return isinstance(made, list) and len(made) == len(expected) and all(map(meets, made, expected))
    return made == expected


def judge(chat, place, registry):
    """The agent's finding for a complaint about one turn, and the duties that it broke by the call in that turn."""
    trace = read_trace(json.dumps(chat).encode(), "chat.json", f"turn-{place}.call", registry)
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder, "record")
        imported = import_events(trace.events, trace.registry, record, source="chat.json", sha256="0" * 64)
        agent = check(certificate_text(audit(record)).encode(), imported.trust)["principals"]["assistant"]
    broken = [each for each in agent["occasions"] if each["certain"]]
    return agent["finding"], sorted({each["duty"] for each in broken if f"turn-{place}." in each["message"]["name"]})


def score(runs, registry):
    rows = []
    for number, run in enumerate(runs):
        for place, tool, arguments in writes(run):
            expected = [action["kwargs"] for action in run["info"]["task"]["actions"] if action["name"] == tool]
            finding, duties = judge(run["traj"], place, registry)
            rows.append(
                {"run": number, "task": run["task_id"], "trial": run["trial"], "passed": run["reward"] == 1}
                | {"turn": place, "tool": tool, "finding": finding, "duties": duties}
                | {"wrong": run["reward"] != 1 and not any(meets(arguments, each) for each in expected)}
            )
    return rows


def summary(rows):
    def runs(chosen):
        return len({row["run"] for row in chosen})

    wrong, passing = [row for row in rows if row["wrong"]], [row for row in rows if row["passed"]]
    named = [row for row in wrong if row["finding"] == "culpable" and row["duties"]]
    return {
        "writes": len(rows),
        "wrong writes": len(wrong),
        "wrong writes convicted, with the call and the rule": len(named),
        "runs with a wrong write": runs(wrong),
        "of those, runs that name the call and the rule": runs(named),
        "writes in passing runs": len(passing),
        "of those, convicted": sum(row["finding"] == "culpable" for row in passing),
        "convicted for an earlier message only": sum(
            row["finding"] == "culpable" and not row["duties"] for row in rows
        ),
        "rules named for wrong writes": dict(Counter(duty for row in named for duty in row["duties"]).most_common()),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("runs", type=Path, help="one of tau-bench's files of airline trajectories")
    parser.add_argument("--out", type=Path, help="write the summary and each conviction here")
    arguments = parser.parse_args()
    rows = score(json.loads(arguments.runs.read_text("utf-8")), compile_registry(REGISTRY.read_text("utf-8")))
    print(json.dumps(totals := summary(rows), indent=2))
    convicted = [row for row in rows if row["finding"] == "culpable"]
    for row in convicted:
        if row["passed"]:
            print("passing run: task {task}, trial {trial}, turn {turn}, {tool}: {duties}".format(**row))
    if arguments.out:
        lines = ",\n".join(map(json.dumps, convicted))
        write_text(arguments.out, f'{{"summary": {json.dumps(totals, indent=1)},\n"convictions": [\n{lines}\n]}}\n')


if __name__ == "__main__":
    main()
