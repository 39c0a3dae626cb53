"""What the evidence lacks, where it came from, and what must be read before any finding."""

from audita_check.encoding import Json
from audita_check.errors import quoted
from audita_check.output.clock import clock_in_words, is_far
from audita_check.output.wording import parties, party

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


def whose_times(verdict: Json) -> str:
    if verdict["log"]["untimed"]:
        return "The source has no times. It gives only the order of its messages, and that is the custodian's word."
    event = "the harm" if verdict["incident"]["window"] else "the report"
    return clock_in_words(verdict["log"]["vouched"], "custodian" if verdict["imported"] else "recorder", event)


def cautions(verdict: Json) -> list[str]:
    """What must be read before the findings of a verdict on an incident."""
    limits = (
        "What led to what may be inferred. Its duties were sealed first, and no party signed them. What follows is "
        "only as good as what the custodian heard."
        if verdict["log"]["rules_came_first"]
        else "What led to what may be inferred, and its duties were chosen afterwards. What follows is only as good as "
        "the custodian's file."
    )
    warnings = {
        f"IMPORTED LOG. Its custodian, who imported it, signed it, and its authors did not. {limits}": verdict[
            "imported"
        ],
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
        "UNSPLIT: the open questions are too many, or too entangled, to try every answer. A cause counts only if it is "
        "one whatever the answers, so a culprit may be left undetermined, and the ranges are wide.": verdict["unsplit"],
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


def witnesses_in_words(cosigned: list[list[str]]) -> str:
    names = ", ".join(f"{quoted(name)} at {time}" for name, time in cosigned)
    return f"Trusted witnesses that cosigned the log: {names or 'none, so a second history is not ruled out'}."
