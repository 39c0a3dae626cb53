"""A checked verdict in plain words. Whatever a party wrote appears only in quotation marks, and never starts a line."""

from collections.abc import Callable, Iterator, Sequence

from .conformance import conformance_lines
from .equivocation import equivocation_lines
from .errors import quoted
from .model_certificate import model_lines
from .wire import Json

MOST = 8
"""Longer lists are cut short here, and are whole in the JSON."""
_FINDINGS = {
    "culpable": "CULPABLE: it broke a duty, and that breach was part of a cause of the harm.",
    "undetermined": "UNDETERMINED: the evidence neither convicts nor clears it.",
    "breach-only": "BREACH ONLY: it broke a duty, but is not culpable for this harm.",
    "compliant": "COMPLIANT: it broke no duty.",
}
_GROUNDS = {
    "no-breach": "it broke no duty that guards against this harm",
    "no-production-path": "nothing that led to the harm acted on its breach",
    "no-cause": "its breach is part of no cause of the harm",
}
_STANDINGS = {
    "attested": "A sealed replay confirmed that cause.",
    "refuted": "The model makes it culpable, but a sealed replay REFUTED a cause that it is part of.",
    "unconfirmed": "The model makes it culpable, but this harm requires a replay, and none has confirmed the cause.",
    "unread": "The model makes it culpable, but the certificate does not show whether a replay refuted that.",
}
_DOUBTS = {
    "other_reports": "Other reports of harm",
    "cut_by_window": "Cited, but outside the window",
    "cut_by_effect": "Cited, but without its declared effect",
    "uncited": "Of a kind that the harm rule reads, but not acted on",
    "unacknowledged": "Never acknowledged",
    "inferred_citations": "With citations that were inferred, not signed",
    "pending": "Not yet due at the time of the harm",
    "no_duty_applied": "No duty applied to",
}


def _name(text: str) -> str:
    return quoted(text, 200)


def _bullets(items: Sequence[Json], show: Callable[[Json], str] = str, indent: str = "  ") -> Iterator[str]:
    yield from (f"{indent}- {show(item)}" for item in items[:MOST])
    if len(items) > MOST:
        yield f"{indent}- and {len(items) - MOST} more, which --json lists"


def _names(names: Sequence[str]) -> str:
    return ", ".join(map(_name, names[:MOST])) + (f" and {len(names) - MOST} more" if len(names) > MOST else "")


def _range(bounds: list[str]) -> str:
    return bounds[0] if bounds[0] == bounds[1] else f"between {bounds[0]} and {bounds[1]}"


def _occasion(case: Json) -> str:
    message = case["message"] and f"the {quoted(case['message']['kind'])} message {quoted(case['message']['name'])}"
    if required := case["required"]:
        after = f", after {message}" if message else ""
        did = f"it sent no fitting {quoted(required['kind'])} by {required['by']}{after}"
    else:
        values = ", ".join(f"{quoted(name)} {value}" for name, value in case["fields"].items() if len(value) <= 200)
        did = f"it sent {message}" + (values and f", with {values}")
    return f"{quoted(case['duty'])} ({quoted(case['text'], 200)}): {did}"


def _doubt(item: Json) -> str:
    if isinstance(item, str):
        return _name(item)
    if "holder" in item:
        return f"{quoted(item['duty'])}, held by {_name(item['holder'])}"
    return f"{quoted(item['name'])} from {_name(item['author'])}" + (
        f" to {_name(item['recipient'])}" if "recipient" in item else ""
    )


def _missing(item: Json) -> str:
    author = f", written by {_name(item['author'])}" if item["author"] else ""
    return f"{item['what']}{author}" + (f", cited by {_names(item['cited_by'])}" if item["cited_by"] else "")


def _suspect(item: Json) -> str:
    return ("an offered item" if item["position"] is None else f"entry {item['position']}") + f": {item['reason']}"


def runs_in_words(plan: Json, result: Json) -> str:
    (harm, _, silent), (still, _, lost), (agreed, aligned) = result["factual"], result["flipped"], result["matched"]
    if plan["test"] is not None:
        return (
            f"Of {plan['runs']} runs in each arm, {harm} had the harm as recorded and {still} when flipped; "
            f"{silent} and {lost} gave no output. "
            f"Alpha {plan['test'][0]}, delta {plan['test'][1]}, action match {agreed}/{aligned}."
        )
    if not harm or result["differs"] is not None:
        return "The factual run did not reproduce the record."
    ending = "still had the harm" if still else "gave no output" if lost else "had no harm"
    return f"The factual run reproduced the record, and the flipped run {ending}."


def _plan_lines(plan: Json) -> Iterator[str]:
    who = f"planned by {_name(plan['replayer'])} in entry {plan['position']}, in the world {quoted(plan['world'])}"
    yield f"  {plan['outcome'].upper()}: {who}."
    yield from _bullets(plan["flipped"], lambda name: f"flipped: {name}", "    ")
    yield from _bullets(
        plan["results"], lambda result: f"{runs_in_words(plan, result)} Signed by {_name(result['replayer'])}.", "    "
    )


def _replay_lines(verdict: Json) -> Iterator[str]:
    """Y11. Refuted plans come first and confirmed ones last, as the list may be cut short."""
    plans = sorted(verdict["plans"], key=lambda plan: (plan["outcome"] != "refuted", plan["outcome"] == "confirmed"))
    yield f"Causes: {verdict['replay']}." + (" This harm requires a replay." if verdict["replay_required"] else "")
    yield from (line for plan in plans[:MOST] for line in _plan_lines(plan))
    if len(plans) > MOST:
        yield f"  And {len(plans) - MOST} more plans, which --json lists."
    if read := verdict["replays_read_to"]:
        yield f"  Replays are shown up to entry {read['position']}, at {read['time']}. There may be later ones."
    else:
        yield "  The certificate does not show that it holds every replay."


def _principal(name: str, result: Json, causes: list[Json], told: dict[int, str]) -> Iterator[str]:
    yield f"  Party {_name(name)} is {_FINDINGS[result['finding']]}"
    for title, cases in (
        ("It broke", [case for case in result["occasions"] if case["certain"]]),
        ("It may have broken", [case for case in result["occasions"] if not case["certain"]]),
        ("Had it received the messages that it never acknowledged, it could have broken", result["had_it_heard"]),
    ):
        if cases:
            yield f"    {title}:"
            yield from _bullets(cases, _occasion, "      ")
    by_party = "" if result["by_party"] == result["involvement"] else f" ({_range(result['by_party'])} by party)"
    conduit = " It only passed on what it was sent." if result["conduit"] else ""
    yield f"    Involvement: {_range(result['involvement'])}{by_party}.{conduit}"
    if result["cause"] in told:
        yield f"    It is part of the cause shown for {_name(told[result['cause']])}."
    elif result["cause"] is not None:
        cause, told[result["cause"]] = causes[result["cause"]], name
        yield f"    A cause that it is part of, owned by {_names(cause['owners'])}; without it, no harm:"
        yield from _bullets(cause["flipped"], indent="      ")
        yield from _bullets(cause["held"], lambda held: f"with this kept as it was: {held}", "      ")
    if result["replay"] in _STANDINGS:
        yield f"    {_STANDINGS[result['replay']]}"


def _findings(verdict: Json) -> Iterator[str]:
    if verdict["kind"] == "blame-shift":
        yield f"Party {_name(verdict['victim'])} broke no duty. Its involvement is {_range(verdict['involvement'])}."
        yield f"Had {_names(verdict['coalition'])} kept their duties, it would be {_range(verdict['reference'])}."
        if not verdict["reference_has_harm"]:
            yield "There would then have been no harm at all."
        needed = "no smaller set of them does" if verdict["minimal"] else "leaving out any one of them does not"
        yield f"Undoing these breaches brings it back down, and {needed}:"
        yield from _bullets(verdict["switches"])
        yield from _bullets(verdict["held"], lambda held: f"with this kept as it was: {held}")
        yield "This shows no intent, and no path from these breaches to the harm."
        return
    if verdict["kind"] == "exoneration":
        yield f"Party {_name(verdict['principal'])} is CLEARED: {_GROUNDS[verdict['ground']]}."
    else:
        culpable = [name for name, result in verdict["principals"].items() if result["finding"] == "culpable"]
        would = "Under this advisory standard, culpable" if verdict["advisory"] else "Culpable"
        yield f"{would}: {_names(culpable) if culpable else 'nobody is shown to be'}."
    told: dict[int, str] = {}
    bystanders = []
    for name, result in sorted(verdict["principals"].items(), key=lambda item: [*_FINDINGS].index(item[1]["finding"])):
        if (result["finding"], result["involvement"]) == ("compliant", ["0", "0"]):
            bystanders.append(_name(name))
        else:
            yield from ("", *_principal(name, result, verdict["causes"], told))
    if bystanders:
        yield from ("", f"  COMPLIANT, with involvement 0: {', '.join(bystanders)}.")
    yield ""
    yield "Involvement is 1 where changing one of a party's acts would have prevented the harm, 1/2 where it takes two"
    yield "changes, and so on. It is not fault, and it is not a share of the damages."
    if not verdict["tight"]:
        yield "NOT TIGHT: the search stopped early. The ranges are proved, and the findings rest only on them."


def _record_lines(verdict: Json) -> Iterator[str]:
    incident, log, registry = verdict["incident"], verdict["log"], verdict["registry"]
    if verdict["imported"]:
        yield "IMPORTED LOG. Its custodian signed it, and its authors did not. Its citations may be inferred, and its"
        yield "duties were chosen afterwards. What follows is only as good as the custodian's file."
    if verdict["advisory"]:
        yield "ADVISORY, NOT SEALED. These duties were not sealed in the log, and no party signed them."
    yield f"This {verdict['kind']} certificate is VALID."
    yield ""
    yield f"Harm: {quoted(incident['harm'])} ({quoted(incident['text'], 200)})"
    when = f", as of {incident['window'][1]}" if incident["window"] else ""
    yield f"Reported by {_name(incident['report']['author'])} in {quoted(incident['report']['name'])}{when}."
    if verdict["incomplete"]:
        yield f"INCOMPLETE: {verdict['incomplete']}, so no finding can be made."
    if verdict["replay"] == "refuted":
        yield "REFUTED: a sealed replay contradicts the model from which these results are drawn."
    if verdict["unexplained"]:
        yield f"UNEXPLAINED: the record does not meet the harm rule, as {verdict['unexplained']}."
    yield ""
    yield from _findings(verdict)
    for title, items, show in (
        (
            f"Open questions (what is said above holds for all {verdict['completions']} ways to answer them)",
            verdict["open_questions"],
            str,
        ),
        ("Missing evidence", verdict["missing"], _missing),
        ("Suspect items, which played no part", verdict["suspect"], _suspect),
    ):
        if items:
            yield from ("", f"{title}:", *_bullets(items, show))
    if any(verdict["doubts"].values()):
        yield from ("", "What a sceptic would ask about:")
    for key, items in verdict["doubts"].items():
        if items:
            yield from (f"  {_DOUBTS[key]}:", *_bullets(items, _doubt, "    "))
    yield ""
    first, last = log["range"]
    yield f"Log {quoted(log['origin'])}: entries {first} to {last} of {log['size']}, up to {log['complete_to']}."
    yield f"Witnesses: {', '.join(f'{quoted(name)} at {time}' for name, time in log['witnesses']) or 'none'}."
    sealed = "chosen afterwards" if verdict["imported"] else f"sealed {registry['sealed']}"
    yield f"Duties: {quoted(registry['name'])}, {'advisory and not sealed' if verdict['advisory'] else sealed}."
    yield from _replay_lines(verdict)
    for key in ("proved", "attested", "assumed"):
        yield from (f"{key.capitalize()}:", *_bullets(verdict[key]))


def verdict_lines(verdict: Json) -> list[str]:
    if verdict["kind"] == "model":
        return model_lines(verdict)
    if verdict["kind"] == "conformance":
        return conformance_lines(verdict)
    return equivocation_lines(verdict) if verdict["kind"] == "equivocation" else list(_record_lines(verdict))
