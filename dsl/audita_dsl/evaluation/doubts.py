"""Words for what a log leaves in doubt, for the author of a duty."""

from collections.abc import Callable

from audita_check.duties.events import LONG_AGO, NEVER, Doubt
from audita_check.errors import quoted
from audita_check.output.registry_text import word
from audita_check.record.statements import Message

Clock = Callable[[int], str]
"""Writes a time that is given in nanoseconds."""

WHY_OPEN = {
    Doubt.SILENT: "the holder's word has a hole, or ends, where the duty reads it",
    Doubt.OTHER_KEY: "a key that the holder never handed over to signed in its name",
    Doubt.UNRECORDED: "the duty reads a message that is acknowledged or cited, but is unrecorded or suspect",
    Doubt.LEFT_OUT: "the evidence leaves out entries that the duty reads",
    Doubt.NOT_CARRIED: "the evidence does not carry the earlier messages that the duty reads",
    Doubt.ATTEMPT: "the duty reads a message that the holder signed and then could not send",
    Doubt.UNACKNOWLEDGED: "a message to the holder has no receipt, so it may have arrived at any later time or never",
    Doubt.TIME: "it turns on when something was sent or received, which the log does not settle",
    Doubt.UNCITED: "the duty reads what the message cites, and that is only seen or given by a link",
    Doubt.RECIPIENT: "the holder left out a recipient, and its word does not show that it knew of that one",
    Doubt.REVISED: "before the deadline, the holder accepted a revision that drops or changes the duty",
    Doubt.PHASE: "the last message under this recurring duty is too old to count its deadlines from",
    Doubt.FIELDS: "a field, or another value that the duty reads, is unknown",
}


def named(message: Message | None) -> str:
    if message is None:
        return "no message"
    if not message.id:
        return f"a {word(message.kind)} message in a hole of the holder's word"
    kind = f"{word(message.kind)} " if message.kind else ""
    return f"the {kind}message {quoted(message.name)}" if message.recorded else f"an unrecorded {kind}message"


def during(earliest: int, latest: int, clock: Clock) -> str:
    if earliest == latest:
        return f"at {clock(latest)}"
    if earliest <= LONG_AGO:
        return "at an unknown time" if latest >= NEVER else f"by {clock(latest)}"
    return f"at {clock(earliest)} or later" if latest >= NEVER else f"between {clock(earliest)} and {clock(latest)}"
