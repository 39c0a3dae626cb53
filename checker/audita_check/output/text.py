"""A checked verdict in plain words. Whatever a party wrote appears only in quotation marks, and never starts a line."""

from collections.abc import Iterator
from fractions import Fraction

from audita_check.encoding import Json
from audita_check.errors import quoted
from audita_check.output.clock import clock_in_words, is_far
from audita_check.output.wording import MOST, bullets, parties, party, range_in_words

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
ANOTHER_KEY = "It is signed with a key that the operator chose, and may not be the replayer's. It confirms nothing."
ATTESTED = "This finding is attested, not proved: that the breach was part of a cause rests on the replayer's word."
SUPERSEDED = (
    "A later revision was sealed before the report. Its harm rule does not apply, "
    "since this one was in force at the earliest message that the report cites."
)
_REPLAYS = {
    "attested": "A replayer ran the incident again to test them. The results are its word.",
    "refuted": "A replayer ran the incident again, and what came of it is not what the model says.",
    "not replayed": "They follow from the registry and the record, and no replay shown here bears them all out.",
}
_FOOTINGS = {
    "proved": "Proved, by this check:",
    "attested": "Attested, on the word of whoever signed it:",
    "assumed": "Assumed, and not checked:",
}
_INNOCENT_CAUSES = {
    "E1": "A copy that was cut short, or saved again by an editor, has this result too: get a fresh one.",
    "T5": "An out-of-date trust file has this result too: make sure of yours.",
}
DOUBTS = {
    "other_reports": "Other reports of harm",
    "cut_by_window": "Acted on, but outside what the harm rule covers",
    "cut_by_effect": "Acted on, but not shown to have had the effect that the registry declares",
    "uncited": "Of a kind that the harm rule reads, but not acted on",
    "unacknowledged": "Sent, but never acknowledged by its recipient",
    "inferred_citations": "With citations that were inferred, not signed",
    "linked": "Tied by a link that the registry declares, and not by a signed citation",
    "only_seen": "Only seen, with nothing to show that it was used",
    "pending": "Not yet due when the report was recorded",
    "no_duty_applied": "No duty applied to",
}


def _message(message: Json) -> str:
    kind = f"{quoted(message['kind'])} " if message["kind"] else ""
    if message["recorded"]:
        return f"the {kind}message {quoted(message['name'])}"
    return f"a {kind}message that {'is not in the evidence' if message['id'] else 'a hole in its word may hide'}"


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


def unrecorded_in_words(item: Json) -> str:
    kind = f"the {quoted(item['kind'])} message" if item["kind"] else "the message"
    author = f", said to be from {party(item['author'])}" if item["author"] else ""
    trail = ". The report descends from it" * item["on_trail"]
    return f"{kind} with the id {quoted(item['id'])}{author}, named by {parties(item['named_by'])}{trail}"


def other_key_in_words(item: Json) -> str:
    count, first = len(item["positions"]), item["positions"][0]
    return f"for {party(item['party'])}: " + (
        f"entry {first}" if count == 1 else f"{count} entries, from entry {first}"
    )


def period_in_words(verdict: Json) -> str:
    start, end = verdict["incident"]["period"]
    return f"from {start} to {end}"


def doubt_in_words(item: Json) -> str:
    if isinstance(item, str):
        return party(item)
    if "holder" in item:
        return f"{quoted(item['duty'])}, held by {party(item['holder'])}"
    if "rests_on" in item:
        verb = "follows" if item["certain"] else "may rest on"
        return f"{doubt_in_words(item['message'])} {verb} {doubt_in_words(item['rests_on'])}"
    return f"{quoted(item['name'])} from {party(item['author'])}" + (
        f" to {party(item['recipient'])}" if "recipient" in item else ""
    )


def missing_in_words(item: Json) -> str:
    author = f", written by {party(item['author'])}" if item["author"] else ""
    cited = f", cited by {parties(item['cited_by'])}" if item["cited_by"] else ""
    why = {
        "withheld": ": withheld, unless the auditor never had them",
        "shredded": ": shredded, on the auditor's word alone",
        "no value": ": signed with no value that the rules can read",
    }
    return f"{item['what']}{author}{cited}{why.get(item['why'], '')}"


def suspect_in_words(item: Json) -> str:
    return ("an offered item" if item["position"] is None else f"entry {item['position']}") + f": {item['reason']}"


def runs_in_words(plan: Json, result: Json) -> str:
    (harm, _, silent), (still, _, lost), (agreed, aligned) = result["factual"], result["flipped"], result["matched"]
    if plan.get("message"):
        return _call_in_words(plan, result)
    first = "with a part restored" if plan["restored"] else "as recorded"
    if plan["test"] is not None:
        return (
            f"Of {plan['runs']} runs in each arm, {harm} had the harm {first} and {still} when flipped; "
            f"{silent} and {lost} gave no output. "
            f"Alpha {plan['test'][0]}, delta {plan['test'][1]}{f', action match {agreed}/{aligned}' * bool(aligned)}."
        )
    if result["differs"] is not None or not (harm or plan["restored"]):
        return "The factual run did not reproduce the record."
    ending = "still had the harm" if still else "gave no output" if lost else "had no harm"
    if plan["restored"]:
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
    yield from bullets(plan["flipped"], lambda name: f"{'left out' if plan['message'] else 'flipped'}: {name}", "    ")
    yield from bullets(plan["restored"], lambda name: f"then restored: {name}", "    ")
    yield from bullets(
        plan["results"], lambda result: f"{runs_in_words(plan, result)} Signed by {party(result['replayer'])}.", "    "
    )


def _replay_lines(verdict: Json) -> Iterator[str]:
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
        yield f"  Replays are shown up to entry {read['position']}, at {read['time']}. There may be later ones."
    else:
        yield "  The certificate does not show that it holds every replay."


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
    conduit = " It only passed on what it was sent." if result["conduit"] and not result["own_act"] else ""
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
    if result["replay"] in STANDINGS:
        yield f"    {STANDINGS[result['replay']]}"


def _silence(result: Json) -> Json:
    return result["dispute"] and result["dispute"]["silence"]


def _gravity(result: Json) -> tuple[int, bool]:
    return [*FINDINGS].index(result["finding"]), not _silence(result)


def _organisation(item: Json) -> str:
    name, findings = item
    return f"{quoted(name)}: {'; '.join(f'{finding}: {parties(names)}' for finding, names in findings.items())}"


def _findings(verdict: Json) -> Iterator[str]:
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
        if verdict["organisations"]:
            yield "By organisation, as the log's operator names them:"
            yield from bullets(list(verdict["organisations"].items()), _organisation, "  ")
    if not verdict["incomplete"]:
        yield f"The period that is judged: {period_in_words(verdict)}, when the report was recorded."
        yield "An older message is judged too, if the report descends from it."
    told: dict[int, str] = {}
    bystanders = []
    for name, result in sorted(verdict["principals"].items(), key=lambda item: _gravity(item[1])):
        if (result["finding"], result["involvement"]) == ("compliant", ["0", "0"]):
            bystanders.append(party(name))
        else:
            yield from ("", *_principal(name, result, verdict, told))
    if bystanders:
        yield from ("", f"  COMPLIANT in that period, with involvement 0: {', '.join(bystanders)}.")
    yield ""
    yield "Involvement is 1 where changing one of a party's acts would have prevented the harm, 1/2 where it takes two"
    yield "changes, and so on. It is not fault, and it is not a share of the damages."
    if any(result["by_party"] != result["involvement"] for result in verdict["principals"].values()):
        yield "By party, all the acts of one party count as one change."


def whose_times(verdict: Json) -> str:
    event = "the harm" if verdict["incident"]["window"] else "the report"
    return clock_in_words(verdict["log"]["vouched"], "custodian" if verdict["imported"] else "recorder", event)


def cautions(verdict: Json) -> list[str]:
    """What must be read before the findings of a verdict on an incident."""
    limits = (
        "Its citations may be inferred. Its duties were sealed first, and no party signed them. What follows is only "
        "as good as what the custodian heard."
        if verdict["log"]["rules_came_first"]
        else "Its citations may be inferred, and its duties were chosen afterwards. What follows is only as good as "
        "the custodian's file."
    )
    warnings = {
        f"IMPORTED LOG. Its custodian signed it, and its authors did not. {limits}": verdict["imported"],
        "ADVISORY, NOT SEALED. These duties were not sealed in the log, and no party signed them.": verdict["advisory"],
        f"INCOMPLETE: {verdict['incomplete']}, so no finding can be made.": verdict["incomplete"],
        f"WITNESSED AT ANOTHER TIME. {whose_times(verdict)}": is_far(verdict["log"]["vouched"]),
        "REFUTED: a sealed replay contradicts the model from which these results are drawn.": (
            verdict["replay"] == "refuted"
        ),
        f"UNEXPLAINED: the record does not meet the harm rule, as {verdict['unexplained']}.": verdict["unexplained"],
        "NOT TIGHT: the search stopped early. The ranges are proved, and the findings rest only on them.": (
            not verdict.get("tight", True) and not verdict["unsplit"]
        ),
        "UNSPLIT: there are too many open questions to try every answer. A cause counts only if it is one whatever "
        "the answers, so a culprit may be left undetermined, and the ranges are wide.": verdict["unsplit"],
        "BROKEN TRAIL: the report descends from a message that is not in the evidence. Anything may lie behind it, "
        "so nobody can be exonerated.": verdict["trail_broken"],
        f"ANOTHER KEY signed for {parties([each['party'] for each in verdict['other_keys']])}. A key that a party was "
        "neither enrolled with nor handed over to cannot convict it.": verdict["other_keys"],
    }
    return [warning for warning, applies in warnings.items() if applies]


def source_in_words(source: Json) -> str:
    file, sha256, salted, custodian, offset, tolerance = (quoted(source[key] or "", 200) for key in source)
    kept = f", kept by {custodian}" if source["custodian"] else ""
    clock = f" Its clock: offset {offset} s, tolerance {tolerance} s." if source["offset"] else ""
    if not source["salted"]:
        return f"Source: {file}{kept}, with the SHA-256 {sha256}.{clock}"
    how = "Whoever produces the file must give its salt: `echo SALT SHA256-OF-THE-FILE | sha256sum` then prints this."
    return f"Source: {file}{kept}, with the salted digest {salted}. {how}{clock}"


def _witnesses(cosigned: list[list[str]]) -> str:
    names = ", ".join(f"{quoted(name)} at {time}" for name, time in cosigned)
    return f"Trusted witnesses that cosigned the log: {names or 'none, so a second history is not ruled out'}."


def _record_lines(verdict: Json) -> Iterator[str]:
    incident, log, registry = verdict["incident"], verdict["log"], verdict["registry"]
    warnings, before = cautions(verdict), verdict["imported"] + verdict["advisory"]  # V9, C9: these come first.
    yield from warnings[:before]
    yield f"This {verdict['kind']} certificate is VALID."
    yield "What it claims follows from the evidence that it carries, on the assumptions listed at the end."
    yield from warnings[before:]
    yield ""
    yield f"Harm: {quoted(incident['harm'])} ({quoted(incident['text'], 200)})"
    when = f" Time of the harm: {incident['window'][1]}." if incident["window"] else ""
    yield f"Reported by {party(incident['report']['author'])} in message {quoted(incident['report']['name'])}.{when}"
    yield ""
    yield from _findings(verdict)
    ways = "all ways" if verdict["unsplit"] else f"all {verdict['completions']} ways"
    for title, items, show in (
        (f"Open questions (the findings and ranges hold for {ways} to answer them)", verdict["open_questions"], str),
        ("Cited or acknowledged, and not in the evidence", verdict["unrecorded"], unrecorded_in_words),
        ("Signed by another key than the party's own", verdict["other_keys"], other_key_in_words),
        ("Missing evidence", verdict["missing"], missing_in_words),
        ("Suspect items, which played no part", verdict["suspect"], suspect_in_words),
    ):
        if items:
            yield from ("", f"{title}:", *bullets(items, show))
    if any(verdict["doubts"].values()):
        yield from ("", "What a sceptic would ask about:")
    for key, items in verdict["doubts"].items():
        if items:
            yield from (f"  {DOUBTS[key]}:", *bullets(items, doubt_in_words, "    "))
    yield ""
    first, last = log["range"]
    yield f"Log {quoted(log['origin'])}, when it had {log['size']} entries."
    yield f"The evidence runs from entry {first} to entry {last}, up to {log['complete_to']}."
    yield _witnesses(log["witnesses"])
    yield whose_times(verdict)
    yield from map(source_in_words, log["sources"])
    sealed = (
        "chosen afterwards"
        if not log["rules_came_first"]
        else f"sealed in entry {registry['position']}, which the recorder dates {registry['sealed']}"
    )
    sealed = "advisory and not sealed" if verdict["advisory"] else sealed
    yield f"Harm rule: that of the registry {quoted(registry['name'])}, {sealed}."
    if not verdict["advisory"]:
        yield from [SUPERSEDED] * registry["superseded"]
        yield "Duties: for each party, those of the revision that was last accepted in its name."
    yield from ("", *_replay_lines(verdict), "")
    for key, title in _FOOTINGS.items():
        yield from (title, *(f"  - {line}" for line in verdict[key]))


def _model_lines(result: Json) -> list[str]:
    lines = [
        f"This certificate is valid. It grades who caused {quoted(result['outcome'])}, in a model of "
        f"{result['variables']} variables.",
        "It rests on no record, so it does not show that the model describes what happened.",
        "A party has grade 1/n if the smallest way to avoid the outcome that needs a change of its own has n parts:",
        "things changed, and things kept as they were. Grades are not shares of damages, and need not add up to 1.",
    ]
    if not result["tight"]:
        lines += ["", "NOT TIGHT: the search was cut short, so for some parties only a range is proved."]
    causes = {owner: cause for cause in result["causes"] for owner in cause["owners"]}
    ranges: dict[tuple[str, str], list[str]] = {}
    for owner, (low, high) in ({owner: (g, g) for owner, g in result["grades"].items()} | result["bounds"]).items():
        ranges.setdefault((low, high), []).append(owner)
    for (low, high), names in sorted(ranges.items(), key=lambda item: [-Fraction(end) for end in item[0]]):
        lines += ["", f"Grade {low if low == high else f'between {low} and {high}'}: {parties(names)}"]
        if low == "0":
            lines.append("  Part of no cause." if high == "0" else "  No cause was found, and none is ruled out.")
        for cause in {id(causes[name]): causes[name] for name in names[:MOST] if name in causes}.values():
            held = f", with {parties(cause['witnesses'])} kept unchanged," if cause["witnesses"] else ""
            each = " Each of those changes is needed." if len(cause["cause"]) > 1 else ""
            lines.append(f"  Changing {parties(cause['cause'])}{held} avoids the outcome.{each}")
    return [*lines, "", f"The model's digest is {result['model']}. Add --json to see every name."]


def _conformance_lines(result: Json) -> list[str]:
    def names(items: Json) -> str:
        counted = isinstance(items, dict)
        return ", ".join(quoted(name) + (f" ({items[name]})" if counted else "") for name in sorted(items)) or "none"

    (first, last), size = result["range"], result["size"]
    lines = ["CUSTODIAN-SIGNED. The operator signs for some principals, though not for a gate."] * result["imported"]
    lines += [
        "This conformance certificate is VALID.",
        "",
        f"ZERO ESCAPES in entries {first} to {last} of the log {quoted(result['origin'])}, "
        f"from {result['times'][0]} to {result['times'][1]}.",
        "That is the whole log, up to its checkpoint. It says nothing about later entries."
        if (first, last) == (0, size - 1)
        else f"ONLY PART OF THE LOG: the auditor chose these of its {size} entries. It says nothing about the others.",
        f"  Actions: {result['actions']}. Each had its own earlier allow, and broke no prohibition when it was sent.",
        f"  Decisions: {result['allowed']} to allow and {result['refused']} to refuse. Each replays the same.",
        f"  Verifications: {result['confirmed']} confirmed and {result['unconfirmed']} not, each by the sealed floor.",
        f"  Gates: {names(result['gates'])}.",
    ]
    for each in result["revisions"]:
        lines.append(f"Registry {quoted(each['name'])}, sealed in entry {each['position']}:")
        lines += [f"  Gated kinds: {names(each['actions'])}.", f"  Floors: {names(each['floors'])}."]
    return [
        *lines,
        "",
        "What a sceptic would ask about:",
        f"  Messages of kinds that are not gated: {names(result['ungated'])}.",
        f"  Messages that a recipient never acknowledged: {names(result['unacknowledged'])}.",
        f"  Proposals with no decision: {result['undecided']}.",
        _witnesses(result["witnesses"]),
        clock_in_words(result["vouched"], "recorder", "the last of these entries"),
        "Attested: the recorder gave each entry its time, and its link to the last of its kind.",
        "Assumed: each key was held only by its party; everything sent was recorded; nobody acted or learnt anything",
        "outside the record; each verifier observed what it signed; and the prohibitions say what must not happen.",
    ]


def _equivocation_lines(result: Json) -> list[str]:
    log = quoted(result["log"])
    if "acknowledged" in result:
        found = [
            f"The recorder of the log {log} signed two histories that cannot both be true.",
            f"It acknowledged an entry as stored at position {result['acknowledged']}, "
            f"and its checkpoint of {result['sizes'][1]} entries seals another there.",
        ]
    elif result["party"] == "recorder":
        small, large = result["sizes"]
        found = [
            f"The recorder of the log {log} signed two histories that cannot both be true.",
            f"Its checkpoints of {small} and of {large} entries disagree about the first {small}.",
        ]
    else:
        here, there = result["positions"]
        found = [
            f"{quoted(result['author'])} signed two histories in the log {log}.",
            f"Two different statements, sealed at positions {here} and {there}, are each its number {result['seq']}.",
        ]
    return [
        *found,
        f"Proved: the key {result['key']} signed both.",
        "Assumed: nobody else has held that key. This does not show which history is true, or any intent.",
    ]


def _rejection_lines(verdict: Json) -> list[str]:
    lines = [
        "This case is INVALID: it was changed or wrongly made. Ask its auditor for the certificate alone."
        if verdict["rule"].startswith("Z")
        else "This certificate is INVALID, and proves nothing.",
        f"It breaks rule {verdict['rule']}: {verdict['reason']}.",
    ]
    return lines + [_INNOCENT_CAUSES[rule] for rule in _INNOCENT_CAUSES if rule == verdict["rule"]]


def verdict_lines(verdict: Json) -> list[str]:
    if verdict.get("valid") is False:
        return _rejection_lines(verdict)
    kinds = {"model": _model_lines, "conformance": _conformance_lines, "equivocation": _equivocation_lines}
    return list(kinds.get(verdict["kind"], _record_lines)(verdict))
