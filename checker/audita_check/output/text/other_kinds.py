"""The certificates that are about no incident: a model's grades, conformance and equivocation."""

from fractions import Fraction

from audita_check.encoding import Json
from audita_check.errors import quoted
from audita_check.output.clock import clock_in_words
from audita_check.output.text.evidence import witnesses_in_words
from audita_check.output.wording import MOST, parties


def model_lines(result: Json) -> list[str]:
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


def conformance_lines(result: Json) -> list[str]:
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
        witnesses_in_words(result["witnesses"]),
        clock_in_words(result["vouched"], "recorder", "the last of these entries"),
        "Attested: the recorder gave each entry its time, and its link to the last of its kind.",
        "Assumed: each key was held only by its party; everything sent was recorded; nobody acted or learnt anything",
        "outside the record; each verifier observed what it signed; and the prohibitions say what must not happen.",
    ]


def equivocation_lines(result: Json) -> list[str]:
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
