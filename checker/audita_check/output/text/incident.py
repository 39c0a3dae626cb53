"""A verdict on an incident, from its first warning to its assumptions."""

from collections.abc import Iterator

from audita_check.encoding import Json
from audita_check.errors import quoted
from audita_check.output.text.evidence import (
    DOUBTS,
    cautions,
    doubt_in_words,
    missing_in_words,
    other_key_in_words,
    source_in_words,
    suspect_in_words,
    unrecorded_in_words,
    whose_times,
    witnesses_in_words,
)
from audita_check.output.text.findings import finding_lines
from audita_check.output.text.replays import replay_lines
from audita_check.output.wording import bullets, party

SUPERSEDED = (
    "A later revision was sealed before the report. Its harm rule does not apply, "
    "since this one was in force at the earliest message that the report cites."
)
_FOOTINGS = {
    "proved": "Proved, by this check:",
    "attested": "Attested, on the word of whoever signed it:",
    "assumed": "Assumed, and not checked:",
}


def incident_lines(verdict: Json) -> Iterator[str]:
    incident, log, registry = verdict["incident"], verdict["log"], verdict["registry"]
    warnings, before = cautions(verdict), verdict["imported"] + verdict["advisory"]  # V9, C9: these come first.
    yield from warnings[:before]
    yield f"This {verdict['kind']} certificate is VALID."
    yield "What it claims follows from the evidence that it carries, on the assumptions listed at the end."
    yield from warnings[before:]
    yield ""
    yield f"Harm: {quoted(incident['harm'])} ({quoted(incident['text'], 200)})"
    when = f" Time of the harm: {incident['window'][1]}." if incident["window"] and not log["untimed"] else ""
    yield f"Reported by {party(incident['report']['author'])} in message {quoted(incident['report']['name'])}.{when}"
    yield ""
    yield from finding_lines(verdict)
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
    (first, last), until = log["range"], "" if log["untimed"] else f", up to {log['complete_to']}"
    yield f"Log {quoted(log['origin'])}, when it had {log['size']} entries."
    yield f"The evidence runs from entry {first} to entry {last}{until}."
    yield from ["Of those entries, it carries only what concerns the parties that were examined."] * log["scoped"]
    yield witnesses_in_words(log["witnesses"])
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
    yield from ("", *replay_lines(verdict), "")
    for key, title in _FOOTINGS.items():
        yield from (title, *(f"  - {line}" for line in verdict[key]))
