"""What a reissued certificate proves, beside what the old one claimed. The old claim may be false or malformed."""

from collections.abc import Iterator
from typing import NamedTuple

from audita_cert.attribution.certify import Issued
from audita_check.encoding import Json, canonical
from audita_check.errors import quoted


class Change(NamedTuple):
    principal: str | None
    """None for a part of the claim that is about no one party."""
    key: str
    was: Json
    now: Json
    reason: str | None = None
    """Why a finding is now `undetermined`."""


def changes(old: Json, issued: Issued) -> list[Change]:
    claimed, proved = _object(old.get("claim")), issued.certificate.get("claim", {})
    found = list(_differences(None, claimed | {"principals": None}, proved | {"principals": None}))
    before, after = _object(claimed.get("principals")), proved.get("principals", {})
    for name in sorted(before.keys() | after.keys()):
        for change in _differences(name, _object(before.get(name)), after.get(name, {})):
            explained = change.key == "finding" and name in after
            found.append(change._replace(reason=issued.verdict["principals"][name]["reason"]) if explained else change)
    return found


def _object(value: Json) -> dict[str, Json]:
    return value if type(value) is dict else {}


def _differences(principal: str | None, claimed: dict[str, Json], proved: dict[str, Json]) -> Iterator[Change]:
    for key in sorted(claimed.keys() | proved.keys(), key=lambda key: (key != "finding", key)):
        if canonical(claimed.get(key)) != canonical(proved.get(key)):
            yield Change(principal, key, claimed.get(key), proved.get(key))


def change_lines(found: list[Change]) -> list[str]:
    if not found:
        return ["No finding changed."]
    return ["Changed from what the old certificate claimed", *map(_line, found)]


def _line(change: Change) -> str:
    subject = "" if change.principal is None else f"{quoted(change.principal)}: "
    reason = f" ({change.reason})" if change.reason else ""
    return f"  {subject}{quoted(change.key)[1:-1]} was {_words(change.was)}, and is now {_words(change.now)}{reason}."


def _words(value: Json) -> str:
    """Text is quoted, since whoever wrote the old claim chose it."""
    if value is None or value == []:
        return "none"
    return quoted(value) if type(value) is str else canonical(value)[:200]
