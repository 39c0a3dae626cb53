"""The sealed replays of an incident, and what came of each."""

from collections.abc import Iterator

from audita_check.encoding import Json
from audita_check.errors import quoted
from audita_check.output.wording import MOST, bullets, party

ANOTHER_KEY = "It is signed with a key that the operator chose, and may not be the replayer's. It confirms nothing."
ANOTHER_REPORT = "It is for another report of this harm. It confirms nothing here, and can take a finding away."
OUTSIDE_THE_MODEL = "It also flips or holds acts that have no place in this model, and that are not listed here."
_REPLAYS = {
    "attested": "A replayer ran the incident again to test them. The results are its word.",
    "refuted": "A replayer ran the incident again, and what came of it is not what the model says.",
    "not replayed": "They follow from the registry and the record, and no replay shown here bears them all out.",
}


def runs_in_words(plan: Json, result: Json) -> str:
    (harm, _, silent), (still, _, lost), (agreed, aligned) = result["factual"], result["flipped"], result["matched"]
    if plan.get("message"):
        return _call_in_words(plan, result)
    first = "with a part restored" if plan["partial"] else "as recorded"
    if plan["test"] is not None:
        return (
            f"Of {plan['runs']} runs in each arm, {harm} had the harm {first} and {still} when flipped; "
            f"{silent} and {lost} gave no output. "
            f"Alpha {plan['test'][0]}, delta {plan['test'][1]}{f', action match {agreed}/{aligned}' * bool(aligned)}."
        )
    if result["differs"] is not None or not (harm or plan["partial"]):
        return "The factual run did not reproduce the record."
    ending = "still had the harm" if still else "gave no output" if lost else "had no harm"
    if plan["partial"]:
        back = "had the harm" if harm else "gave no output" if silent else "had no harm"
        return f"The flipped run {ending}, and with a part restored it {back}."
    return f"The factual run reproduced the record, and the flipped run {ending}."


def _call_in_words(plan: Json, result: Json) -> str:
    (sent, _, silent), (still, unsent, lost), runs = result["factual"], result["flipped"], plan["runs"]
    these, them = ("this input", "it") if len(plan["flipped"]) == 1 else ("these inputs", "them")
    who, what = party(plan["message"]["author"] or "somebody"), quoted(plan["message"]["name"])
    did = f"still sent {what} in {still}" if still > unsent else f"did not send {what} in {unsent}"
    return (
        f"Without {these}, {who} {did} of {runs} run{'s' * (runs > 1)}. "
        f"With {'those restored' if plan['restored'] else them}, it did in {sent}."
        + f" {lost} and {silent} gave no output." * bool(lost + silent)
        + (f" The test was for {quoted(plan['pins']['condition'], 200)}." if "condition" in plan["pins"] else "")
    )


def _plan_lines(plan: Json) -> Iterator[str]:
    who = f"planned by {party(plan['replayer'])} in entry {plan['position']}, in the world {quoted(plan['world'])}"
    yield f"  {plan['outcome'].upper()}: {who}."
    if plan["another_key"]:
        yield f"    {ANOTHER_KEY}"
    if plan["another_report"]:
        yield f"    {ANOTHER_REPORT}"
    if plan["outside_the_model"]:
        yield f"    {OUTSIDE_THE_MODEL}"
    yield from bullets(plan["flipped"], lambda name: f"{'left out' if plan['message'] else 'flipped'}: {name}", "    ")
    yield from bullets(plan["restored"], lambda name: f"then restored: {name}", "    ")
    yield from bullets(
        plan["results"], lambda result: f"{runs_in_words(plan, result)} Signed by {party(result['replayer'])}.", "    "
    )


def replay_lines(verdict: Json) -> Iterator[str]:
    """Y11. The list may be cut short, so refuted plans come first, and the steps of a search last."""
    order = ["refuted", "no result", "confirmed", "inconclusive", "not a cause"]
    plans = sorted(verdict["plans"], key=lambda plan: (order.index(plan["outcome"]), len(plan["flipped"])))
    yield f"Causes: {verdict['replay']}. {_REPLAYS[verdict['replay']]}"
    if verdict["replay_required"]:
        yield "  For this harm, nobody is culpable unless a replay confirms the cause."
    if plans:
        yield "  A factual run repeats what happened. A flipped run undoes the listed acts, or supplies those omitted."
    yield from (line for plan in plans[:MOST] for line in _plan_lines(plan))
    if len(plans) > MOST:
        yield f"  And {len(plans) - MOST} more plans, which --json lists."
    if read := verdict["replays_read_to"]:
        when = "" if verdict["log"]["untimed"] else f", at {read['time']}"
        yield f"  Replays are shown up to entry {read['position']}{when}. There may be later ones."
    else:
        yield "  The certificate does not show that it holds every replay."
