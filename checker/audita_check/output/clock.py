"""Who vouches for the times in a verdict (V9).

Whoever holds the recorder's key can write a log today and date it March. A witness does not check the dates of what it
cosigns: it shows only that the log existed by the time on its own clock.
"""

from bisect import bisect_right

from audita_check.encoding import SECOND, Json, timestamp
from audita_check.errors import quoted
from audita_check.output.wording import Style, span_in_words
from audita_check.record.evidence import Evidence
from audita_check.record.trust import Checkpoint

LONG = 3600 * SECOND
"""A longer gap between a harm and the first cosignature is told before the findings."""


def vouched(checkpoint: Checkpoint, time: int) -> Json:
    """The earliest trusted cosignature, and by how many whole seconds it follows a time in the log."""
    if not checkpoint.cosigned:
        return None
    witness, second = min(checkpoint.cosigned.items(), key=lambda item: (item[1], item[0].name))
    return {"witness": witness.name, "time": timestamp(second * SECOND), "gap": second - time // SECOND}


def is_untimed(evidence: Evidence) -> bool:
    """V9. A chat log has only an order. Its record counts from 1970, which is no date of anything."""
    return "untimed" in (evidence.governance.imported or {})


def suited(style: Style, evidence: Evidence) -> Style:
    """Where a time is only a place in the order, it is told as a numbered step."""
    if not is_untimed(evidence):
        return style
    times = sorted({message.times.recorded for message in evidence.messages.values()})
    return style._replace(time=lambda time: f"step {max(1, bisect_right(times, time))}")


def is_far(vouching: Json) -> bool:
    return bool(vouching) and abs(vouching["gap"]) * SECOND > LONG


def clock_in_words(vouching: Json, keeper: str, event: str) -> str:
    """`keeper` dated the entries, and `event` is what the gap was measured from."""
    claim = f"The times are the {keeper}'s word."
    if not vouching:
        return f"{claim} No trusted witness shows when the log was really written."
    cosigned = f"The witness {quoted(vouching['witness'])} cosigned the log at {vouching['time']}"
    if (gap := vouching["gap"]) < 0:
        return f"{claim} {cosigned}, {span_in_words(-gap)} BEFORE the time of {event} in it, so a clock is wrong."
    after = f"{span_in_words(gap)} after" if gap else "within a second of"
    return f"{claim} {cosigned}, {after} {event}. That shows only that the log existed by then."
