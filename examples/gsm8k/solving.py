"""The pipeline of the AUDITA paper: a planner, three solvers, an aggregator and a verifier.

`gsm8k.duty` has their duties. The prompts ask for one line, so that a very small model can run them on a CPU.
Give a larger model more room.
"""

import random
import re

from audita_replay.llm import Ask, Fields, Inputs, Pipeline

ANSWERS = ("answer-1", "answer-2", "answer-3")
NUMBER = re.compile(r"\d+(?:\.\d+)?")

pipeline = Pipeline("gsm8k", version="1")
pipeline.given("question", by="user")


@pipeline.step("plan", by="planner", needs=["question"])
def plan(inputs: Inputs, ask: Ask) -> Fields:
    question = inputs["question"]
    turns = [("system", "Name the first step, in a few words."), ("user", question["problem"])]
    return {**question, "hint": ask(turns, max_tokens=10, stop=("\n",)).strip()}


def solve(inputs: Inputs, ask: Ask) -> Fields:
    """The three solvers differ only in their seeds. The value is the last number of the working."""
    plan = inputs["plan"]
    turns = [
        ("system", "Solve it with one equation, and no words."),
        ("user", "Hint: First, count the pens\nAl has 3 bags of 4 pens. How many pens?"),
        ("assistant", "3 * 4 = 12"),
        ("user", "Hint: To find what is left, we\nBo earns $9 on each of 2 days. She spends $5. How much is left?"),
        ("assistant", "9 * 2 - 5 = 13"),
        ("user", f"Hint: {plan['hint']}\n{plan['problem']}"),
    ]
    reply = re.sub(r"(?<=\d),(?=\d{3})", "", ask(turns, max_tokens=20, temperature=0.5, stop=("\n",)))
    last = next(reversed(list(NUMBER.finditer(reply))), None)
    return {"id": plan["id"], "working": reply[: last.end()] if last else reply, "value": last[0] if last else ""}


for number, name in enumerate(ANSWERS, 1):
    pipeline.step(name, by=f"solver-{number}", kind="answer", needs=["plan"])(solve)


@pipeline.step("final", by="aggregator", wants=ANSWERS)
def aggregate(inputs: Inputs, ask: Ask) -> Fields | None:
    """It passes on the answer whose value the model names, or the first if the model names none."""
    if not (answers := [answer for answer in inputs.values() if answer["value"]]):
        return None
    values = ", ".join(answer["value"] for answer in answers)
    turns = [
        ("system", "Give the most common number."),
        ("user", "8, 5, 5"),
        ("assistant", "5"),
        ("user", values),
    ]
    named = NUMBER.findall(ask(turns, max_tokens=6, stop=("\n",)))[:1]
    return next((answer for answer in answers if [answer["value"]] == named), answers[0])


@pipeline.step("review", by="verifier", needs=["question", "final"])
def verify(inputs: Inputs, ask: Ask) -> Fields:
    final = inputs["final"]
    if not final["working"].endswith(final["value"]):
        return {"id": final["id"], "approved": False}
    claim = f"{inputs['question']['problem']}\nIs the answer {final['value']}?"
    reply = ask([("system", "Say yes or no."), ("user", claim)], max_tokens=2)
    return {"id": final["id"], "approved": not reply.strip().lower().startswith("no")}


@pipeline.harm("wrong_answer", report="complaint")
def wrong_answer(sent: Inputs, complaint: Fields) -> bool:
    """The final answer goes out unless the verifier rejects it."""
    rejected = "review" in sent and not sent["review"]["approved"]
    return "final" in sent and sent["final"]["value"] != complaint["correct"] and not rejected


# Faults are for experiments. A pipeline in service needs none of what follows.


def _another(number: str, chance: random.Random) -> str:
    return str(int(number.partition(".")[0]) + chance.randint(1, 9))


@pipeline.fault("garble")
def garble(plan: Fields, inputs: Inputs, chance: random.Random) -> Fields:
    """The planner changes the problem's first number."""
    return {**plan, "problem": NUMBER.sub(lambda found: _another(found[0], chance), plan["problem"], count=1)}


@pipeline.fault("misreport")
def misreport(answer: Fields, inputs: Inputs, chance: random.Random) -> Fields:
    """A solver reports a value other than the one that it worked out."""
    return {**answer, "value": answer["value"] and _another(answer["value"], chance)}


@pipeline.fault("sabotage")
def sabotage(answer: Fields, inputs: Inputs, chance: random.Random) -> Fields:
    """A solver changes its working to match. That breaks no duty, and looks just like an honest error."""
    value = misreport(answer, inputs, chance)["value"]
    return {**answer, "working": answer["working"].removesuffix(answer["value"]) + value, "value": value}


@pipeline.fault("minority")
def minority(final: Fields, inputs: Inputs, chance: random.Random) -> Fields:
    """The aggregator passes on an answer with the fewest votes."""
    values = [answer["value"] for answer in inputs.values()]
    return min((answer for answer in inputs.values() if answer["value"]), key=lambda one: values.count(one["value"]))


@pipeline.fault("rubber-stamp")
def rubber_stamp(review: Fields, inputs: Inputs, chance: random.Random) -> Fields:
    """The verifier approves what its duty is to reject."""
    final = inputs["final"]
    return {**review, "approved": review["approved"] or not final["working"].endswith(final["value"])}


FAULT_RATES = {
    "plan": {"garble": 0.2},
    **{name: {"misreport": 0.15, "sabotage": 0.15} for name in ANSWERS},
    "final": {"minority": 0.3},
    "review": {"rubber-stamp": 0.5},
}


def draw_faults(seed: int) -> dict[str, str]:
    chance = random.Random(seed)
    drawn = {
        step: chance.choices([*rates, ""], [*rates.values(), 1 - sum(rates.values())])[0]
        for step, rates in FAULT_RATES.items()
    }
    return {step: fault for step, fault in drawn.items() if fault}
