"""A comparison of two certificates in plain words."""

from collections.abc import Iterator

from audita_check.encoding import Json
from audita_check.errors import quoted
from audita_check.output.wording import bullets, range_in_words

_SUBJECTS = {
    "incident": "are about one incident.",
    "model": "are about one model.",
    "log": "come from one log, and are not about one harm in one report. Their findings CANNOT BE COMPARED.",
    "retold": "come from different logs that seem to tell of ONE HARM, as two imports of one file do.",
    "other-logs": "come from different logs, so they CANNOT BE COMPARED, even if they tell of the same events.",
    "unrelated": "are not about one incident or one model, so they CANNOT BE COMPARED.",
}
_RELATIONS = {
    "same": "They AGREE on every party that both speak of.",
    "compatible": "They DIFFER, and do not contradict each other: each follows from the evidence that it holds.",
    "contradictory": "They CONTRADICT each other: they cannot both be true.",
    "other-standard": "They apply DIFFERENT STANDARDS, so neither contradicts the other. An advisory one binds nobody.",
    "other-parties": "They speak of different parties, so there is nothing to agree on.",
}
_MORE = {
    "fields": "shows the contents of messages where the other does not",
    "entries": "has no gap where the other lacks a whole entry",
    "answers": "holds statements that were recorded late, such as a party's answer, which the other does not",
    "citations": "holds an earlier message that is cited, which the other does not",
    "scope": "holds entries of the window that the other leaves out",
    "own-acts": "grades a breach as its author's own act, where the other does not",
    "range": "reads on after the report, where the other stops before late messages could arrive",
    "replays": "shows replays that the other does not, or that there are no more",
    "refutation": "holds a sealed replay that REFUTES a cause, which the other does not show",
    "proof": "proves its grades exactly, where the other's search stopped early",
    "checkpoint": "was made when the log was longer",
}
_KEYS = {"finding": "finding", "involvement": "involvement", "by_party": "involvement by party", "breaches": "breaches"}


def _history_lines(history: Json, numbers: list[int]) -> Iterator[str]:
    agreed, small = history["agreed"], min(history["sizes"])
    if history["relation"] == "one":
        yield f"ONE HISTORY: they agree on the log's first {small} entries, which is all that both cover."
    elif history["relation"] == "unknown":
        yield f"They agree on the log's first {agreed} entries. Whether they agree up to {small} CANNOT BE TOLD from"
        yield "these files. That is no sign of a fork."
    else:
        within = history["differs_within"]
        yield f"FORKED: they agree on the log's first {agreed} entries, and not on its first {within}."
        if key := history["recorder_key"]:
            yield f"Proved: the recorder's key {key} signed both histories."
        else:
            yield "A different recorder key signed each, so neither key is shown to be at fault."
    for each in history["authors"]:
        here, there = (f"entry {at} in certificate {n}" for at, n in zip(each["positions"], numbers, strict=True))
        yield f"Party {quoted(each['author'], 200)} signed two different statements as its number {each['seq']}:"
        yield f"  {here}, and {there}. Proved: its key {each['key']} signed both."
    if history["recorder_key"] or history["authors"]:
        yield "Assumed: nobody else has held a key named here. This does not show which history is true, or any intent."


def _difference(each: Json, numbers: list[int]) -> str:
    def value(one: Json) -> str:
        if each["key"] == "breaches":
            return ", ".join(map(quoted, one)) or "none proved"
        return str(one) if each["key"] == "finding" else range_in_words(one)

    here, there = (f"{value(one)} in certificate {n}" for one, n in zip(each["values"], numbers, strict=True))
    return f"{'OPPOSED: ' * each['opposed']}the {_KEYS[each['key']]} of {quoted(each['party'], 200)}: {here}; {there}"


def pair_lines(pair: Json) -> Iterator[str]:
    numbers, findings = [index + 1 for index in pair["certificates"]], pair["findings"]
    yield f"Certificates {numbers[0]} and {numbers[1]} {_SUBJECTS[pair['subject']]}"
    if pair["history"]:
        yield from (f"  {line}" for line in _history_lines(pair["history"], numbers))
    if not findings:
        return
    forked = pair["history"] and pair["history"]["relation"] == "forked"
    yield f"  {_RELATIONS[findings['relation']]}"
    # The list may be cut short, so what is opposed comes first, and then the findings.
    differences = sorted(findings["differences"], key=lambda each: (not each["opposed"], each["key"] != "finding"))
    plain = {each["party"]: each["values"] for each in differences if each["key"] == "involvement"}
    differences = [d for d in differences if d["key"] != "by_party" or d["values"] != plain.get(d["party"])]
    yield from bullets(differences, lambda each: _difference(each, numbers), "    ")
    if pair["subject"] == "retold":
        yield "  Parties are matched by name alone. Each log has its own duties and messages, and nothing shows which"
        yield "  is right. Where they differ, rely on neither: compare their sources, and their duties."
        return
    for number, advantages in zip(numbers, findings["shows_more"], strict=True):
        yield from (f"  Certificate {number} {_MORE[each]}." for each in advantages)
    if findings["knows_more"] is not None:
        yield f"  So certificate {numbers[findings['knows_more']]} knows more."
    elif all(set(advantages) - {"checkpoint"} for advantages in findings["shows_more"]):
        yield "  So each knows something that the other does not. Ask for one certificate that shows it all."
    elif findings["relation"] == "compatible" and not forked:
        yield "  Neither shows more contents, entries or replays. Their proofs may differ in strength."
    if findings["relation"] == "contradictory" and not forked:
        yield "  No fork is shown, and this accuses nobody. Where they are opposed, rely on neither alone: audit again,"
        yield "  with all that either holds."
