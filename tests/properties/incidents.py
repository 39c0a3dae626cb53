"""An incident as plain data. Times are whole milliseconds, and every event has one on each clock."""

from dataclasses import dataclass, field

RECORDER, SIGNED = CLOCKS = (0, 1)


@dataclass(eq=False)
class Message:
    id: str
    author: str
    kind: str
    fields: dict
    times: tuple
    to: tuple = ()
    cites: tuple = ()

    def __getitem__(self, name):
        return self.fields[name]

    def __repr__(self):
        cites = [cited.id for cited in self.cites]
        return f"{self.times} {self.author} sends {self.id}: {self.kind} {self.fields} to {self.to} citing {cites}"


@dataclass(eq=False)
class Receipt:
    author: str
    message: Message
    times: tuple

    def __repr__(self):
        return f"{self.times} {self.author} receives {self.message.id}"


@dataclass(eq=False)
class Upset:
    """The operator's `enrol`, `rotate` or `revoke` of a principal, or new `registry`; or a principal's `accept`."""

    type: str
    principal: str
    times: tuple


@dataclass(eq=False)
class Incident:
    rules: object
    roles: dict
    events: list  # in the order of the log, with a receipt before each citation that needs one
    report: Message
    begins: int  # when everyone accepted the registry
    ends: int  # when the log was sealed
    live: bool = False
    grace: int = 0
    dutiful: frozenset = field(default_factory=frozenset)  # who kept every duty, as it saw things at the time
    upsets: tuple = ()  # in order of time, each before the events of that time. The oracle knows nothing of them

    @property
    def messages(self):
        return [event for event in self.events if isinstance(event, Message)]

    def __repr__(self):
        source = f"live, grace {self.grace}" if self.live else "imported"
        head = f"{self.rules.name} ({source}) from {self.begins} to {self.ends}, reported by {self.report.id}"
        return "\n".join([head, f"dutiful: {sorted(self.dutiful)}", *map(repr, [*self.upsets, *self.events])])
