"""Puts a file's entries in order of time, unless that would hide a clock that was set back.

Rows that were sorted, shuffled or written a little late lose nothing by being sorted. After a reset every later row
bears a time that is too early, and sorting would put a response before its trigger. The two differ:

    10:00:01  10:00:03  10:00:02  10:00:04  10:00:05       one row is late
    10:00:01  10:00:02  10:00:03  09:00:04  09:00:05       the clock was set back
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, groupby, pairwise

from audita_cert.common.values import format_time
from audita_cert.importers.mapped.entries import Entry, Warn
from audita_cert.mapping.routes import Source
from audita_cert.mapping.times import MINUTE, PRESENT_AGE
from audita_cert.mapping.values import Row
from audita_check.encoding import SECOND
from audita_check.errors import InputError

SMALL_STEP = 5 * SECOND
"""A log with several writers goes back by so much all the time."""
LONGEST_DELAY = MINUTE
"""In a sparse log, one row that is later than this cannot be told from a reset."""


def in_true_order(entries: list[Entry], source: Source, warn: Warn) -> list[Entry]:
    # A row with two times is two entries, and it is the first that shows the order.
    rows = [next(its) for _, its in groupby(entries, key=lambda entry: entry.place)]
    slack = 2 * (source.tolerance or 0)
    steps = [after.at.time - before.at.time for before, after in pairwise(rows)]
    if sum(step < 0 for step in steps) > sum(step > 0 for step in steps):  # The newest comes first.
        entries, rows = entries[::-1], rows[::-1]
    falls = [index for index in range(1, len(rows)) if rows[index].at.time < rows[index - 1].at.time - slack]
    ordered = sorted(entries, key=lambda entry: entry.at.time)
    if source.unordered:
        return ordered
    _check_it_was_set(rows)
    if falls:
        _check_for_a_clean_break(rows, falls)
        if not (_is_shuffled(falls, sum(map(bool, steps))) or _is_grouped(rows, falls)):
            _widen(ordered, [fall for fall in falls if not _is_one_stray(rows, fall)], rows)
        if any(rows[fall - 1].at.time - rows[fall].at.time > SECOND // 10 for fall in falls):
            warn(f"time goes back at {rows[falls[0]].place}, and at {len(falls)} places in all, so the file is sorted")
    return ordered


def _reset(before: Entry, after: Entry) -> InputError:
    times = f"{format_time(after.at.time)} comes after {format_time(before.at.time)}"
    help = (
        "split the file here, and give each part its own [[source]], with the `offset` of its clock; "
        "if the clock was never reset and the rows are only out of order, add unordered = true under [source]"
    )
    return InputError(f"the clock seems to have been reset: {times}", help, after.place)


def _check_it_was_set(rows: Sequence[Entry]) -> None:
    """A device that has lost the time starts again in the last century, or at the turn of this one."""
    for before, after in pairwise(rows):
        early, late = sorted([before.at.time, after.at.time])
        if early < PRESENT_AGE.start + 400 * 24 * 60 * MINUTE < late - 400 * 24 * 60 * MINUTE:
            raise _reset(before, after)


def _check_for_a_clean_break(rows: Sequence[Entry], falls: Sequence[int]) -> None:
    """All the later rows lie well before all the earlier ones. No shuffle does that."""
    times = [row.at.time for row in rows]
    least, greatest = list(accumulate(times, min)), list(accumulate(reversed(times), max))[::-1]
    first, last = min(times), max(times)
    for fall in falls:
        gap = least[fall - 1] - greatest[fall]
        if gap > max(SMALL_STEP, last - least[fall - 1], greatest[fall] - first):
            raise _reset(rows[fall - 1], rows[fall])


def _is_shuffled(falls: Sequence[int], steps: int) -> bool:
    """Then time falls at about every second step."""
    return len(falls) > 1 and len(falls) >= steps / 3.5


def _is_grouped(rows: Sequence[Entry], falls: Sequence[int]) -> bool:
    """Whether a table is sorted by another column, such as the device, and by time only within each value of that."""
    cells = [row.raw for row in rows if isinstance(row.raw, Row)]
    for column in cells[0] if cells else ():
        values = [str(row.get(column, "")).casefold() for row in cells]
        groups = [value for value, _ in groupby(values)]
        few = len(groups) <= min(len(rows) / 2, 2 * len(falls) + 2)
        if few and groups in (sorted(set(groups)), sorted(set(groups), reverse=True)):
            changes = all(values[fall] != values[fall - 1] for fall in falls)
            if changes and len(groups) > 2:  # With two groups and one fall, a reset looks just the same.
                return True
    return False


def _is_one_stray(rows: Sequence[Entry], fall: int) -> bool:
    """Whether moving one row a short way mends it."""
    before, after = rows[fall - 1].at.time, rows[fall].at.time
    came_late = fall + 1 == len(rows) or rows[fall + 1].at.time >= before
    came_early = fall == 1 or rows[fall - 2].at.time <= after
    return (came_late or came_early) and before - after <= LONGEST_DELAY


def _widen(ordered: list[Entry], falls: Sequence[int], rows: Sequence[Entry]) -> None:
    """Where the clock may have been set back a little, the times that it passed twice are that much less sure."""
    times = [entry.at.time for entry in ordered]
    for fall in falls:
        before, after = rows[fall - 1], rows[fall]
        if (step := before.at.time - after.at.time) > SMALL_STEP:
            if before.at.repeat or after.at.repeat:  # Summer time ended, and those times are wide already.
                continue
            raise _reset(before, after)
        for index in range(bisect_left(times, after.at.time), bisect_right(times, before.at.time)):
            entry = ordered[index]
            wider = entry.at._replace(repeat=max(entry.at.repeat, step))
            ordered[index] = entry._replace(at=wider, early=max(entry.early, step))
