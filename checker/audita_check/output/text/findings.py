"""Each party's finding, with its breaches, its dispute and its cause."""

from collections.abc import Iterator

from audita_check.encoding import Json
from audita_check.errors import quoted
from audita_check.output.wording import bullets, parties, party, range_in_words, unseen

FINDINGS = {
    "culpable": "CULPABLE: it broke a duty, and that breach was part of a cause of the harm.",
    "undetermined": "UNDETERMINED: the evidence neither convicts nor clears it.",
    "breach-only": "BREACH ONLY: it broke a duty, but is not culpable for this harm.",
    "compliant": "COMPLIANT: it broke no duty in the period that is judged.",
}
GROUNDS = {
    "no-breach": "in the period that is judged, it broke no duty that guards against this harm",
    "no-production-path": "nothing that led to the harm acted on its breach",
    "no-cause": "its breach is part of no cause of the harm",
}
STANDINGS = {
    "attested": "A sealed replay confirmed that its breach was needed for the harm.",
    "refuted": "The model makes it culpable, but a sealed replay REFUTED a cause that it is part of.",
    "unconfirmed": "The model makes it culpable, but this harm requires a replay, and none has confirmed the cause.",
    "unread": "The model makes it culpable, but the certificate does not show whether a replay refuted that.",
}
NOT_EXAMINED = "not examined"
CONDUIT = "It only passed on what it was sent."
ATTESTED = "This finding is attested, not proved: that the breach was part of a cause rests on the replayer's word."
SPARE = (
    "The runs show only that the harm needed its act once the other acts of that cause were undone. They cannot tell "
    "an act that helped to bring the harm about from a spare that would have been used only in the others' place."
)


def _message(message: Json) -> str:
    kind = message["kind"] and quoted(message["kind"])
    return f"the {kind} message {quoted(message['name'])}" if message["recorded"] else unseen(kind, message["id"])


def _citation(item: Json) -> str:
    return f"that of {_message(item['cited'])} in {_message(item['citing'])}"


def _is_brief(value: str) -> bool:
    """A list or a long text is mostly what decided nothing."""
    return len(value) <= 40 and not value.startswith("[")


def _occasion(case: Json) -> str:
    message = case["message"] and _message(case["message"])
    if required := case["required"]:
        kind, after = quoted(required["kind"]), f", after {message}" if message else ""
        to = f" to {parties(required['to'])}" if required["to"] else ""
        if case["certain"]:
            did = f"it sent no fitting {kind}{to} by {required['by']}{after}"
        else:
            exact = required["earliest"] == required["by"]
            due = f"by {required['by']}" if exact else f"no sooner than {required['earliest']}"
            did = f"it may have omitted a {kind}{to}, due {due}{after}"
    else:
        values = ", ".join(f"{quoted(name)} {value}" for name, value in case["fields"].items() if _is_brief(value))
        surely = case["message"]["recorded"] and case["reason"] != "another key"
        did = f"it {'sent' if surely else 'may have sent'} {message}" + (values and f", with {values}")
    doubt = f" ({case['reason']})" if case["reason"] else ""
    if case["account"]:
        return f"{quoted(case['duty'])} ({quoted(case['text'], 200)}): {case['account']}"
    return f"{quoted(case['duty'])} ({quoted(case['text'], 200)}): {did}{doubt}"


def period_in_words(verdict: Json) -> str:
    start, end = verdict["incident"]["period"]
    return "from the log's start to the report" if verdict["log"]["untimed"] else f"from {start} to {end}"


def _principal(name: str, result: Json, verdict: Json, told: dict[int, str]) -> Iterator[str]:
    yield f"  Party {party(name)} is {FINDINGS[result['finding']]}"
    for title, cases in (
        ("It broke", [case for case in result["occasions"] if case["certain"]]),
        ("It may have broken", [case for case in result["occasions"] if not case["certain"]]),
    ):
        if cases:
            yield f"    {title}:"
            yield from bullets(cases, _occasion, "      ")
    pins = {
        f"{quoted(key)} {quoted(value)}": None for case in result["occasions"] for key, value in case["pinned"].items()
    }
    if pins:
        yield f"    By its own pins, it was then running: {', '.join(pins)}."
    if dispute := result["dispute"]:
        yield f"    Reason: {result['reason']}. {dispute['what']}"
        yield f"    What would follow: {dispute['follows']}"
        yield f"    What can settle it: {dispute['settled_by']}"
    by_party = (
        "" if result["by_party"] == result["involvement"] else f" ({range_in_words(result['by_party'])} by party)"
    )
    conduit = f" {CONDUIT}" if result["conduit"] and not result["own_act"] else ""
    lawful = " That is not fault." if result["finding"] == "compliant" else ""
    yield f"    Involvement: {range_in_words(result['involvement'])}{by_party}.{lawful}{conduit}"
    if result["own_act"]:
        yield f"    As its own act: {range_in_words(result['own_act'])}, with these citations of its own struck out:"
        yield from bullets(result["struck"], _citation, "      ")
    # A cause is drawn from one completion, and need not be a cause in the others.
    it = "It" if verdict["completions"] == 1 else "On one way of answering the open questions, it"
    if result["cause"] in told:
        yield f"    {it} is part of the cause shown for {party(told[result['cause']])}."
    elif result["cause"] is not None:
        cause, told[result["cause"]] = verdict["causes"][result["cause"]], name
        these = "all of these" if len(cause["flipped"]) > 1 else "this"
        rule = "By the harm rule" + ", and without those citations" * bool(cause["struck"])
        if cause["found"]:
            rule = "By a sealed replay, which is attested and not proved"
        yield f"    {it} is part of a cause{' with those citations struck out' * bool(cause['struck'])}."
        yield f"    {rule}, there would have been no harm had {these} been otherwise:"
        yield from bullets(cause["flipped"], indent="      ")
        yield from bullets(cause["held"], lambda held: f"with this kept as it was: {held}", "      ")
    if result["needs_replay"]:
        yield f"    {ATTESTED}"
    if may_be_a_spare(verdict, result):
        yield f"    {SPARE}"
    if result["replay"] in STANDINGS:
        yield f"    {STANDINGS[result['replay']]}"


def may_be_a_spare(verdict: Json, result: Json) -> bool:
    """Y13. Whether it is culpable for a cause that a replay found, and that it shares with another party."""
    cause = verdict["causes"][result["cause"]] if result["needs_replay"] else None
    return bool(cause and cause["found"] and len(cause["owners"]) > 1)


def _silence(result: Json) -> Json:
    return result["dispute"] and result["dispute"]["silence"]


def _gravity(result: Json) -> tuple[int, bool]:
    return [*FINDINGS].index(result["finding"]), not _silence(result)


def unexamined(verdict: Json) -> list[str]:
    """In a large fleet these are most of the parties, and there is one thing to say of them all."""
    return [name for name, result in verdict.get("principals", {}).items() if result["reason"] == NOT_EXAMINED]


def organisations(verdict: Json) -> list[tuple[str, dict[str, list[str]]]]:
    """With only the parties that were examined. The list may be cut short, so the gravest findings come first."""
    left_out, found = set(unexamined(verdict)), []
    for name, findings in verdict["organisations"].items():
        examined = {finding: [each for each in names if each not in left_out] for finding, names in findings.items()}
        if groups := {finding: names for finding, names in examined.items() if names}:
            found.append((name, groups))
    return sorted(found, key=lambda item: min(map([*FINDINGS].index, item[1])))


def _unexamined_lines(verdict: Json) -> Iterator[str]:
    if names := unexamined(verdict):
        dispute = verdict["principals"][names[0]]["dispute"]
        yield from ("", f"  NOT EXAMINED, and so neither convicted nor cleared: {parties(names)}.")
        yield f"    {'For each: ' * (len(names) > 1)}{dispute['what']}"
        yield f"    What can settle it: {dispute['settled_by']}"


def _organisation(item: Json) -> str:
    name, findings = item
    return f"{quoted(name)}: {'; '.join(f'{finding}: {parties(names)}' for finding, names in findings.items())}"


def finding_lines(verdict: Json) -> Iterator[str]:
    if verdict["kind"] == "blame-shift":
        actual, reference = range_in_words(verdict["involvement"]), range_in_words(verdict["reference"])
        yield f"Party {party(verdict['victim'])} broke no duty {period_in_words(verdict)}."
        yield f"Its involvement is {actual}."
        yield f"Had {parties(verdict['coalition'])} kept their duties, it would be {reference}."
        if not verdict["reference_has_harm"]:
            yield "There would then have been no harm at all."
        needed = "no smaller set of them does" if verdict["minimal"] else "leaving out any one of them does not"
        yield f"Undoing these breaches brings it back down, and {needed}:"
        yield from bullets(verdict["switches"])
        yield from bullets(verdict["held"], lambda held: f"with this kept as it was: {held}")
        yield "This shows no intent, and no path from these breaches to the harm."
        return
    if verdict["kind"] == "exoneration":
        yield f"Party {party(verdict['principal'])} is CLEARED: {GROUNDS[verdict['ground']]}."
    else:
        culpable = [name for name, result in verdict["principals"].items() if result["finding"] == "culpable"]
        would = "Under this advisory standard, culpable" if verdict["advisory"] else "Culpable"
        yield f"{would}: {parties(culpable) if culpable else 'nobody is shown to be'}."
        yield from bullets([line for result in verdict["principals"].values() if (line := _silence(result))], indent="")
        if named := organisations(verdict):
            yield "By organisation, as the log's operator names them:"
            yield from bullets(named, _organisation, "  ")
    if not verdict["incomplete"]:
        ending = "" if verdict["log"]["untimed"] else ", when the report was recorded"
        yield f"The period that is judged: {period_in_words(verdict)}{ending}."
        yield "An older message is judged too, if the report descends from it."
    told: dict[int, str] = {}
    bystanders = []
    for name, result in sorted(verdict["principals"].items(), key=lambda item: _gravity(item[1])):
        if (result["finding"], result["involvement"]) == ("compliant", ["0", "0"]):
            bystanders.append(party(name))
        elif result["reason"] != NOT_EXAMINED:
            yield from ("", *_principal(name, result, verdict, told))
    if bystanders:
        yield from ("", f"  COMPLIANT in that period, with involvement 0: {', '.join(bystanders)}.")
    yield from _unexamined_lines(verdict)
    yield ""
    yield "Involvement is 1 where changing one of a party's acts would have prevented the harm, 1/2 where it takes two"
    yield "changes, and so on. It is not fault, and it is not a share of the damages."
    if any(result["by_party"] != result["involvement"] for result in verdict["principals"].values()):
        yield "By party, all the acts of one party count as one change."
