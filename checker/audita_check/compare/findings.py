"""How valid certificates bear on each other (spec/comparison.md). No verdict depends on this file."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property

from audita_check.certificates.check import Verified
from audita_check.compare.histories import History, compare_histories
from audita_check.encoding import Json, canonical
from audita_check.record.trust import Checkpoint, Trust
from audita_check.slice.window import waited_out
from audita_check.verdict.analysis import Analysis
from audita_check.verdict.results import Obstacle

COMPARISON_FORMAT = "audita-comparison/1"


class Side:
    """A valid certificate and its verdict, as one of a pair."""

    def __init__(
        self, verified: Verified, verdict: Json, trust: Trust | None, others: Sequence[Checkpoint] = ()
    ) -> None:
        self.certificate, self.verdict, self.analysis = verified.certificate, verdict, verified.analysis
        self.history, self.log = None, None
        if trust and (evidence := verified.evidence):
            self.history = History(self.certificate, evidence, trust, others)
            self.log = (evidence.checkpoint.origin, trust)

    @cached_property
    def results(self) -> dict[str, Json]:
        """K6. What it says of each party."""
        verdict = self.verdict
        if verdict["kind"] == "model":
            grades = {owner: [grade, grade] for owner, grade in verdict["grades"].items()} | verdict["bounds"]
            return {owner: {"involvement": bounds} for owner, bounds in grades.items()}
        if verdict["kind"] == "blame-shift":
            return {verdict["victim"]: {"finding": "compliant", "involvement": verdict["involvement"], "breaches": []}}
        return dict(verdict["principals"])

    def admits(self, party: str, key: str, value: Json) -> bool:
        """K7. Whether this value, from the other side, can be true together with what this side proves."""
        result = self.results[party]
        if key == "finding":
            return "undetermined" in (value, result[key])
        if key == "breaches":
            possible = {case["duty"] for case in result.get("occasions", ())}
            return bool(self.verdict["incomplete"]) or possible >= set(value)
        return Fraction(value[0]) <= Fraction(result[key][1])


def _fills_in(mine: Analysis, theirs: Analysis) -> bool:
    """K8. Whether one knows a field that the other asked for in vain. Any other field changes nothing there."""
    for message, names in theirs.unknown.items():
        if (same := mine.evidence.messages.get(message.id)) and any(field.name in names for field in same.fields):
            return True
    return False


def _replays(verdict: Json) -> set[tuple[int, int]]:
    return {(plan["position"], n) for plan in verdict["plans"] for n in range(len(plan["results"]) + 1)}


def _beyond_the_range(mine: Analysis, theirs: Analysis) -> Iterator[str]:
    """K8. The log fixes the range. What lies outside it may have been recorded since, or left out by an auditor."""
    here, there = mine.evidence, theirs.evidence
    late = (said.stamp.position for statements in here.said.values() for said in statements)
    if any(position > here.last and position not in there.times for position in late):
        yield "answers"
    if any(here.messages[id].position < here.first for id in there.unrecorded.keys() & here.messages.keys()):
        yield "citations"
    if there.scope is not None and any(there.first < at < there.last and at not in there.times for at in here.times):
        yield "scope"


def _opposed(one: Side, other: Side, party: str, key: str, *, same_statements: bool) -> bool:
    """K7. A statement that only one side holds can move any figure. To convict and to clear is a conflict even so."""
    here, there = (side.results[party][key] for side in (one, other))
    if any(side.results[party].get("reason") == Obstacle.NOT_EXAMINED for side in (one, other)):
        return key == "finding" and "culpable" in (here, there)  # S16 says that such a party could not be.
    if one.admits(party, key, there) and other.admits(party, key, here):
        return False
    return same_statements or (key == "finding" and "culpable" in (here, there))


def _advantages(one: Side, other: Side) -> Iterator[str]:
    """K8. In what the first shows more than the second."""
    if (mine := one.analysis) and (theirs := other.analysis):
        here, there = mine.evidence, theirs.evidence
        if _fills_in(mine, theirs):
            yield "fields"
        if set(there.lost) - set(here.lost):
            yield "entries"
        if here.last > there.last and not waited_out(there, theirs.report):
            yield "range"
        yield from _beyond_the_range(mine, theirs)
        struck = [{name for name, result in side.results.items() if result.get("own_act")} for side in (one, other)]
        if (struck[0] - struck[1]) & other.results.keys():
            yield "own-acts"
        if _replays(one.verdict) - _replays(other.verdict) or (mine.sequel and not theirs.sequel):
            yield "refutation" if one.verdict["replay"] == "refuted" != other.verdict["replay"] else "replays"
    if not other.verdict.get("tight", True) and one.verdict.get("tight", True):
        yield "proof"


def _findings(one: Side, other: Side, forked: bool) -> Json:
    """K6 to K8."""
    parties = sorted(one.results.keys() & other.results.keys())
    one_standard = canonical(one.certificate.get("standard")) == canonical(other.certificate.get("standard"))
    more: list[list[str]] = [[], []]
    if one_standard and not forked:
        more = [list(_advantages(one, other)), list(_advantages(other, one))]
    same_statements = {"answers", "citations", "scope"}.isdisjoint(more[0] + more[1])
    differences = []
    for party in parties:
        for key in ("finding", "involvement", "by_party", "breaches"):
            here, there = (side.results[party].get(key) for side in (one, other))
            if here != there and None not in (here, there):
                opposed = one_standard and _opposed(one, other, party, key, same_statements=same_statements)
                differences.append({"party": party, "key": key, "values": [here, there], "opposed": opposed})
    ahead = [index for index in (0, 1) if more[index]]
    if one_standard and not forked and one.history and other.history and one.history.size != other.history.size:
        more[later := int(one.history.size < other.history.size)].append("checkpoint")
        ahead = ahead if ahead or differences else [later]
    return {
        "relation": _relation(differences, parties) if one_standard else "other-standard",
        "differences": differences,
        "shows_more": more,
        "knows_more": ahead[0] if len(ahead) == 1 else None,
    }


def _retell(one: Analysis, other: Analysis) -> bool:
    """K2. Nothing signed ties two logs together. These are the signs that they tell of one harm all the same."""
    if one.window and other.window and one.window.end == other.window.end:
        return True
    if one.report.times.signed == other.report.times.signed:
        return True
    here, there = (_origin(side.evidence.governance.imported or {}) for side in (one, other))
    return bool(here) and here == there and one.report.name == other.report.name


def _origin(imported: dict[str, str]) -> str | None:
    """A salted digest differs with each import. Only a mapping can move a file's times, so there its name must do."""
    return imported.get("source") if "mapping" in imported and "1.file" in imported else imported.get("sha256")


def _retold(one: Side, other: Side) -> Json:
    """K10. Each log has its own duties and messages, so only the findings can be laid side by side."""
    parties = sorted(one.results.keys() & other.results.keys())
    binding = not (one.verdict["advisory"] or other.verdict["advisory"])
    differences = []
    for party in parties:
        values = [side.results[party]["finding"] for side in (one, other)]
        if values[0] != values[1]:
            opposed = binding and "culpable" in values and "undetermined" not in values
            differences.append({"party": party, "key": "finding", "values": values, "opposed": opposed})
    relation = _relation(differences, parties) if binding else "other-standard"
    return {"relation": relation, "differences": differences, "shows_more": [[], []], "knows_more": None}


def _relation(differences: list[Json], parties: list[str]) -> str:
    if not parties:
        return "other-parties"
    return "contradictory" if any(each["opposed"] for each in differences) else "compatible" if differences else "same"


def compare(one: Side, other: Side) -> Json:
    """K2. `history` and `findings` are None where they cannot be compared."""
    history = findings = None
    subject = "unrelated"
    if one.history and other.history:
        subject = "other-logs"
        if one.log == other.log:
            subject, history = "log", compare_histories(one.history, other.history)
            about = [side.analysis and (side.analysis.report.id, side.analysis.harm.name) for side in (one, other)]
            if about[0] and about[0] == about[1]:
                subject, findings = "incident", _findings(one, other, history["relation"] == "forked")
        elif one.analysis and other.analysis and _retell(one.analysis, other.analysis):
            subject, findings = "retold", _retold(one, other)
    elif one.verdict["kind"] == other.verdict["kind"] == "model" and one.verdict["model"] == other.verdict["model"]:
        subject, findings = "model", _findings(one, other, False)
    forked = history and (history["relation"] == "forked" or history["authors"])
    conflict = bool(forked or (findings and findings["relation"] == "contradictory"))
    return {"subject": subject, "conflict": conflict, "history": history, "findings": findings}
