"""What the offline page shows for the files that a reader has given it. It runs in the browser, and has no state."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

from audita_cert.report.page import draw, templates
from audita_cert.report.text import Names, fitted, unwrapped
from audita_check import case
from audita_check.compare.several import compare_all
from audita_check.compare.text import pair_lines
from audita_check.encoding import Json
from audita_check.errors import InputError, NeedsTrust, Rejected
from audita_check.files import own_trust
from audita_check.output.case_text import case_lines
from audita_check.output.keys import trust_fingerprint
from audita_check.output.text import verdict_lines
from audita_check.output.text.findings import NOT_EXAMINED
from audita_check.reading import Reading, read
from audita_check.record.trust import Trust
from audita_check.verdict.results import Finding

START = 4096
"""The bytes in which a trust file names its format, after any comments."""


class File(NamedTuple):
    name: str
    data: bytes


class Item(NamedTuple):
    """One certificate or case, or a file that was given as one."""

    name: str
    reading: Reading | None = None
    error: InputError | None = None
    awaits_keys: bool = False
    self_consistent: bool | None = None
    """Of a case that awaits keys: whether it passes under those that it encloses."""


class Shown(NamedTuple):
    html: str
    reports: list[str | None]
    """For each item, the report as `audita report` writes it."""
    verdicts: list[Json]
    """For each item, what `audita-check --json` prints, or None if it could not be checked."""


def checked(files: Sequence[File]) -> tuple[list[Item], dict[Trust, str]]:
    """What came of each certificate, and the name of each trust file."""
    trusts: dict[Trust, str] = {}
    faulty: list[Item] = []
    for file in filter(_is_trust_file, files):
        try:
            trusts.setdefault(own_trust(file.data, PurePath(file.name)), file.name)
        except InputError as error:
            faulty.append(Item(file.name, error=error))
    # As in the command, a faulty trust file stops every check: another might be used in its place.
    return faulty or [_check(file, [*trusts]) for file in files if not _is_trust_file(file)], trusts


def show(files: Sequence[File]) -> Shown:
    items, trusts = checked(files)
    readings = [item.reading for item in items]
    reports = [draw(each) if each and each.verified else None for each in readings]
    comparison = compare_all(readings) if sum(each is not None for each in readings) > 1 else None
    html = (
        templates()
        .get_template("desk.html")
        .render(
            items=items,
            trusts=trusts,
            comparison=comparison,
            table=_side_by_side(readings),
            enclosed=[_is_enclosed(each, report) for each, report in zip(readings, reports, strict=True)],
            words={"case": case_lines, "pair": _pair_paragraphs, "verdict": verdict_lines, "keys": trust_fingerprint},
            fitted=fitted,
        )
    )
    return Shown(html, reports, [each and each.verdict for each in readings])


def _is_trust_file(file: File) -> bool:
    lines = (
        line.split() for line in file.data[:START].lstrip(b"\xef\xbb\xbf\xff\xfe").replace(b"\0", b"").splitlines()
    )
    first = next((words for words in lines if words and not words[0].startswith(b"#")), [])
    return b" ".join(first).startswith(b"format audita-trust/")


def _check(file: File, trusts: list[Trust]) -> Item:
    try:
        return Item(file.name, read(file.data, trusts))
    except NeedsTrust:
        return Item(file.name, awaits_keys=True, self_consistent=_self_consistent(file.data))
    except InputError as error:
        return Item(file.name, error=error)


def _self_consistent(data: bytes) -> bool | None:
    """Z5. This gives no verdict, only an early word on whether the case is whole."""
    try:
        copy = case.enclosed_trust(case.unpack(data)) if data.startswith(case.ZIP_START) else None
        return read(data, [copy]).verified is not None if copy else None
    except (InputError, Rejected):
        return False


def _is_enclosed(reading: Reading | None, report: str | None) -> bool | None:
    """Whether the copy of the report in a case is the one that was drawn here."""
    if not (reading and reading.case and report and case.REPORT in reading.case.files):
        return None
    return reading.case.files[case.REPORT] == report.encode()


def _pair_paragraphs(pair: Json) -> list[str]:
    lines = (line.strip().removeprefix("- ") for line in unwrapped(pair_lines(pair)))
    return [line[0].upper() + line[1:] for line in lines]


def _side_by_side(readings: Sequence[Reading | None]) -> list[tuple[str, list[Json]]]:
    """Each party that some certificate examines, with what each finds of it. Those whose findings differ are first."""
    found: list[Json] = [each.verdict.get("principals", {}) if each else {} for each in readings]
    if sum(map(bool, found)) < 2:
        return []
    names = Names({name for each in found for name in each}, [])
    parties = sorted({name for each in found for name in each if each[name]["reason"] != NOT_EXAMINED})

    def urgency(name: str) -> tuple[bool, int]:
        findings = {each[name]["finding"] for each in found if name in each}
        return len(findings) == 1, min(map([*Finding].index, findings))

    return [(names.party(name), [each.get(name) for each in found]) for name in sorted(parties, key=urgency)]
