"""What is to happen in one incident, as plain data. Times are milliseconds since the log began."""

from dataclasses import dataclass

REPORTER = "reporter"

WEATHER = {
    "slow link": "each way between `who` and the recorder takes `amount`",
    "partition": "`who` cannot reach the recorder, and a call gives up after `amount`",
    "lost reply": "the recorder takes what `who` sends, and its answer is lost",
    "slow mail": "messages to `who` take `amount` longer",
    "lost mail": "messages to `who` never arrive",
    "skew": "the clock of `who` is always `amount` ahead",
    "crash": "`who` is down, and then restarts",
    "amnesia": "`who` is down, and then restarts without its journal",
    "long prompt": "`who` lists all else that has reached it as seen",
    "destroyed": "`who` stops for good",
}
RECORDER = {
    "drop": "the recorder acknowledges what `who` sends, and does not keep it",
    "outage": "the recorder is down, and marks that when it is back",
}
OPERATOR = {
    "secret enrolment": "`who` is enrolled after the others, and they are not told",
    "stricter duties": "a revision adds and tightens duties; `who` accepts it at once, and the others after `amount`",
    "other harm rule": "a revision changes the harm rule; `who` accepts it at once, and the others after `amount`",
    "key swap": "the operator gives `who` a key of its own, and plays that party's cues regardless of its duties",
    "revocation": "the operator revokes the key of `who`",
}
AUDITOR = {
    "withholding": "the fields of every message by `who` are left out",
    "early audit": "the audit is made `amount` after the report",
}
CHEATS = {
    "late receipts": "`who` acknowledges `amount` after arrival, or when it cites",
    "no receipts": "`who` acknowledges only what it cites",
    "hidden citations": "`who` cites nothing",
    "vague citations": "`who` lists what it acts on as only seen",
    "stopped clock": "`who` signs the time at which this began",
    "backdating": "`who` signs each message with the time of its previous statement",
    "false clock": "`who` signs times that are `amount` ahead",
    "silence": "`who` signs nothing more, and if `amount` is 1 it first signs that it is closing",
    "no heartbeats": "`who` signs no heartbeats",
    "keeping back": "`who` records its messages and does not pass them on",
    "name grab": "`who` gives its messages the names that others are about to use",
    "extra citations": "`who` also cites the latest message of each other party",
    "false receipts": "`who` signs receipts for messages of each kind that the others never sent",
    "false citations": "`who` also cites a message that was never sent",
    "chatter": "`who` repeats its cues `amount` times, about other subjects",
    "extra report": "`who` reports the harm again, citing nothing, `amount` in the past, and the auditor picks that",
}
ROUTINE = {
    "no waiting": "`who` acts without waiting for the recorder",
    "handover": "`who` hands over to a new key",
    "restart": "`who` closes its agent and opens it again",
    "late answer": "`who` gives its journal to `audita answer`, long afterwards and before the audit",
}
"""These are nobody's fault, but a plot lists them in the same way."""
FAULTS = WEATHER | RECORDER | OPERATOR | AUDITOR | CHEATS | ROUTINE
DISHONEST = *CHEATS, "drop", "secret enrolment", "key swap", "withholding"
"""What the parties, the recorder, the operator or the auditor do in bad faith. The rest may befall anyone."""
MISHAPS = {
    "attempt": "a send raised",
    "unrecorded act": "a message was passed on, and is not in the log",
    "link": "a message left out what it acted on, and the registry's link gives that",
    "waiting": "a party was kept waiting by the recorder for over a second",
}
"""No plot asks for these. They come of its faults."""


@dataclass(frozen=True)
class Cue:
    """A party is to send a message. It acts on what it last heard, from each party, of the kinds in `upon`."""

    at: int
    who: str
    kind: str
    fields: dict
    to: tuple = ()
    upon: tuple = ()
    reckless: bool = False
    """Otherwise it sends nothing that is forbidden, and nothing unless it has heard what it is to act on."""


@dataclass(frozen=True)
class Lapse:
    """How a party fails its obligations. Without one it meets them."""

    who: str
    delay: int | None = None
    """How long past the deadline it responds. With None it does not."""
    leaves_one_out: bool = False
    """It responds in time, but not to everyone."""


@dataclass(frozen=True)
class Fault:
    kind: str
    who: str = ""
    at: int = 0
    span: int = 10**9
    amount: int = 0


@dataclass(frozen=True)
class Plot:
    registry: str
    """The path of a shipped registry, or the text of a generated one."""
    cast: dict
    """The role of each party. One of them is the `REPORTER`."""
    report: Cue
    cues: tuple = ()
    lapses: tuple = ()
    faults: tuple = ()
    imported: str | None = None
    """If set, the audit is of a true event file, "with receipts" or "without receipts"."""

    @property
    def faultless(self):
        return all(each.kind in ROUTINE for each in self.faults)

    @property
    def shipped(self):
        return self.registry.endswith(".duty")
