"""A log in memory that seals whatever it is given, written from spec/ with none of the product's code."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from tests.vectors.signing import (
    ORIGIN,
    b64,
    canonical,
    digest,
    dsse,
    inclusion,
    leaf,
    private,
    public,
    root,
    sha256,
    signature,
)

START = 1772445600
LATENCY = 250_000_000
REPLAYED = ("plan", "result")
ROLES = {"ann": "driver", "bob": "driver", "cat": "driver", "gus": "guard", "gwen": "guard", "sam": "sensor"}
ROLES |= {"gil": "gate", "vic": "verifier", "rex": "@replayer", "roy": "@replayer"}


def ns(seconds):
    """Times are given in seconds after the log opens."""
    return START * 10**9 + int(Decimal(str(seconds)) * 10**9)


def listed(names):
    return names.split() if isinstance(names, str) else list(names)


def opening(name, fields):
    """R9. A Python number stands for its decimal."""
    values = {key: str(value) if type(value) in (int, float) else value for key, value in fields.items()}
    return {key: [b64(sha256(f"salt {name} {key}")[:16]), value] for key, value in values.items()}


def hidden(opened, *names):
    """The opening with these fields, or all of them, replaced by their digests."""
    return opened | {key: digest(canonical([opened[key][0], key, opened[key][1]])) for key in names or opened}


def commitment(opened):
    return digest(canonical(hidden(opened)))


def chain_of(statement):
    """R1."""
    return "@heartbeat" if statement["type"] == "heartbeat" else statement.get("kind", "@governance")


class Sealed(NamedTuple):
    id: str
    position: int | None
    """None if it was dropped."""
    statement: dict


@dataclass
class Journal:
    """R15. What a signer's next statement says of its earlier ones."""

    label: str = "first"
    seq: int = 0
    prev: str | None = None
    latest: dict = field(default_factory=dict)
    attempts: list = field(default_factory=list)
    waited: int = 0


class Log:
    """`log[name]` is a signed statement. Without a registry the log starts empty."""

    def __init__(
        self, registry=None, staff="ann sam", *, grace=5, imported=None, origin=ORIGIN, operator="operator", format=2
    ):
        self.origin, self.grace, self.imported, self.format = origin, grace * 10**9, imported, format
        self.entries, self.times, self.heads, self.openings = [], [], [], {}
        self.named, self.journals, self.enrolments, self.acknowledged = {}, {}, {}, set()
        self.accepted, self.unrecorded = {}, {}
        self.keys = {None: operator}
        """The name of each signer's key. The operator is None."""
        self.at(0)
        if registry:
            self.genesis()
            self.revise(0, registry)
            for name in listed(staff):
                self.join(0, name)

    def __getitem__(self, name):
        return self.named[name]

    def at(self, time, signed=None):
        self.now, self.signed = ns(time), ns(time if signed is None else signed)
        return self

    def append(self, text, signed, chain, **lies):
        """R1. `lies` replace parts of the entry."""
        position, before = len(self.entries), self.heads[-1] if self.heads else {}
        self.heads.append(before | {chain: position})
        parts = {"format": f"audita-entry/{self.format}", "position": position, "time": self.now}
        parts |= {"governance": before.get("@governance", "-"), "chain": chain, "link": before.get(chain, "-")}
        parts |= {"heads": digest(canonical(self.heads[-1])), "signature": signed, "statement": text}
        self.entries.append(" ".join(str(part) for part in (parts | lies).values() if part is not None))
        self.times.append(self.now)
        return position

    def seal(self, moment, **lies):
        self.at(moment).append('{"type":"seal"}', "-", "@seal", **lies)
        return self

    def outage(self, time):
        self.at(time).append('{"type":"outage"}', "-", "@outage")
        return self

    def journal(self, author, type=None):
        """Y1. Plans and results have a sequence of their own."""
        return self.journals.setdefault((author, type in REPLAYED), Journal())

    def statement(self, type, author=None, **members):
        """R2. The next statement of a principal, or of the operator."""
        journal = self.journal(author, type)
        statement = {"type": type, "log": self.origin, "clock": str(self.signed)}
        if type != "accept" or self.format == 2:
            statement |= {"seq": journal.seq, "prev": journal.prev}
        if author:
            statement["author"] = author
        if author and type != "handover":
            statement["registry"] = self.accepted.get(author, self.revision)
        if author and self.format == 2 and type not in REPLAYED:
            statement |= {"format": 2, "journal": journal.label, "latest": dict(journal.latest), "earliest": None}
            statement |= {"attempts": list(journal.attempts), "waited": str(journal.waited)}
        return statement | members

    def put(self, statement, *, key=None, text=None, signed=None, chain=None, **lies):
        """Seal a statement, and leave its signer's sequence as it was: so a recorder seals what it should refuse."""
        text = text or canonical(statement)
        signed = signed or private(key or self.keys[statement.get("author")]).sign(dsse(text))
        position = self.append(text, b64(signed), chain or chain_of(statement), **lies)
        return Sealed(digest(dsse(text)), position, statement)

    def count(self, statement):
        """The signer counts this statement, whether or not it is sealed."""
        journal, id = self.journal(statement.get("author"), statement["type"]), digest(dsse(canonical(statement)))
        if "seq" in statement:
            journal.seq, journal.prev = statement["seq"] + 1, id
            journal.latest[chain_of(statement)] = [statement["seq"], statement["clock"]]
        return id

    def add(self, statement, name=None, *, dropped=False, **lies):
        id = self.count(statement)
        self.named[name] = Sealed(id, None, statement) if dropped else self.put(statement, **lies)
        return self.named[name]

    def record(self, time, name):
        """Seal, late, a message that was dropped."""
        self.named[name] = self.at(time).put(self[name].statement)
        self.openings[self[name].position] = self.unrecorded.pop(name)
        return self

    def govern(self, time, type, **members):
        return self.add(self.at(time).statement(type, **members))

    def genesis(self):
        second = {"format": 2, "latency": str(LATENCY)} if self.format == 2 else {}
        self.govern(0, "genesis", grace=str(self.grace), imported=self.imported, **second)

    def revise(self, time, registry, accepted_by=()):
        self.registry, self.revision = registry, self.govern(time, "registry", registry=registry).id
        for name in listed(accepted_by):
            self.accept(time, name)
        return self

    def enrol(self, time, name, roles=None, *, custodian=False, **members):
        custodian = custodian or self.imported is not None
        self.keys[name] = self.keys[None] if custodian else name
        key = None if custodian else b64(public(name))
        roles = listed(ROLES[name] if roles is None else roles)
        self.enrolments[name] = self.govern(time, "enrol", principal=name, roles=roles, key=key, **members)
        return self

    def acceptance(self, name, **members):
        """It lists those who now hold each role to which some duty is owed."""
        owed = (duty.get("to") for duty in self.registry["duties"].values())
        roles = {to[1] for to in owed if to and to[0] == "role"}
        holders = {role: [each for each in self.enrolments if role in self.roles(each)] for role in roles}
        usual = {"enrolment": self.enrolments[name].id, "registry": self.revision}
        return self.statement("accept", name, **usual | ({"holders": holders} if self.format == 2 else {}) | members)

    def roles(self, name):
        return self.enrolments[name].statement["roles"]

    def accept(self, time, name, **options):
        self.add(self.at(time).acceptance(name), f"{name} accepts", **options)
        self.accepted[name] = self.revision
        return self

    def join(self, time, name, roles=None, **options):
        return self.enrol(time, name, roles, **options).accept(time, name)

    def rotate(self, time, name, key=None):
        self.keys[name] = key or f"{name} again"
        self.govern(time, "rotate", principal=name, key=b64(public(self.keys[name])))
        return self

    def hand_over(self, time, name, key, by=None):
        """R14. Both keys are given by name. Unless `by` is, the current key signs."""
        self.add(self.at(time).statement("handover", name, key=b64(public(key))), "handover", key=by)
        self.keys[name] = key
        return self

    def revoke(self, time, name):
        self.govern(time, "revoke", principal=name)
        return self

    def heartbeat(self, time, name, signed=None, **members):
        self.put(self.at(time, signed).statement("heartbeat", name, **{"closed": False} | members))
        return self

    def skip(self, time, name, chain="@hole"):
        """R15. The signer declares a hole that ended at this time."""
        journal = self.journal(name)
        journal.latest[chain] = [journal.seq, str(ns(time))]
        journal.seq, journal.prev = journal.seq + 1, None
        return self

    def restart(self, time, name, *, declared=True):
        """It goes on without its journal."""
        self.journals[name, False] = Journal(f"from {time}", self.journal(name).seq)
        return self.skip(time, name) if declared else self

    def upgrade(self, time):
        """The log goes on in format 2, and each party starts its first journal."""
        self.format = 2
        for name in self.enrolments:
            self.restart(time, name)
        return self

    def fail(self, name):
        """R17. From now on, the author of this message lists it as an attempt."""
        self.journal(self[name].statement["author"]).attempts.append(self[name].statement["seq"])
        return self

    def wait(self, name, seconds):
        """B7. The signer has been blocked on the recorder for so much longer."""
        self.journal(name).waited += ns(seconds) - ns(0)
        return self

    def receipt(self, holder, name):
        message = self[name].statement
        sender = {"sender": message["author"]} if self.format == 2 else {}
        return self.statement("receipt", holder, message=self[name].id, kind=message["kind"], **sender)

    def receive(self, time, holder, name, signed=None, header=None, **options):
        self.add(self.at(time, signed).receipt(holder, name) | (header or {}), f"{holder} has {name}", **options)
        self.acknowledged.add((holder, name))
        return self

    def message(self, author, kind, name, opened, to=(), cites=()):
        header = {"kind": kind, "name": name, "to": listed(to), "cites": [self[each].id for each in listed(cites)]}
        return self.statement("message", author, **header, inferred=False, pins={}, fields=commitment(opened))

    def send(self, time, author, kind, name=None, /, *, to=(), cites=(), signed=None, header=None, **fields):
        """Acknowledge what is cited, then send. The message is named for its kind unless it is given a name.

        With `dropped=True` it is signed, and does not reach the log.
        """
        name, dropped = name or kind, fields.pop("dropped", False)
        for each in listed(cites):
            if self[each].statement["author"] != author and (author, each) not in self.acknowledged:
                self.receive(time, author, each, signed)
        opened = opening(name, fields)
        statement = self.at(time, signed).message(author, kind, name, opened, to, cites) | (header or {})
        position = self.add(statement, name, dropped=dropped).position
        if dropped:
            self.unrecorded[name] = opened
        else:
            self.openings[position] = opened
        return self

    def withhold(self, name, *fields):
        position = self[name].position
        self.openings[position] = hidden(self.openings[position], *fields)
        return self

    def leaves(self):
        return [leaf(entry) for entry in self.entries]

    def head(self, size=None):
        """T5: the text of a checkpoint."""
        leaves = self.leaves()[:size]
        return f"{self.origin}\n{len(leaves)}\n{b64(root(leaves))}\n"

    def checkpoint(self, size=None, key="recorder"):
        return f"{self.head(size)}\n{signature(self.head(size), key, self.origin)}"

    def positions(self, items):
        items = items.split() if isinstance(items, str) else items
        return {self[item].position if isinstance(item, str) else item for item in items}

    def excerpt(self, first=0, last=None, *, without=(), lost=(), offered=(), beyond=(), tallies=None):
        """R7. It carries every entry up to `last` but those in `without`, and those in `beyond`."""
        last = len(self.entries) - 1 if last is None else last
        carried = sorted({*range(last + 1), *self.positions(beyond)} - self.positions(without))
        lost = self.positions(lost)
        return {
            "checkpoint": self.checkpoint(),
            "range": [first, last],
            "entries": [[at, b64(leaf(self.entries[at]))] if at in lost else self.entries[at] for at in carried],
            "proof": inclusion(self.leaves(), carried),
            "heads": self.heads[first],
            "fields": {str(at): self.openings[at] for at in carried if at in self.openings and at not in lost},
            "offered": list(offered),
            **({"tallies": tallies} if tallies else {}),
        }

    def bounds(self, report, start):
        """S2: the range for a window that starts at a time in nanoseconds."""
        first = max((at for at, time in enumerate(self.times) if time < start), default=0)
        ends = (at for at in range(report, len(self.times)) if self.times[at] > self.times[report] + self.grace)
        return first, next(ends, len(self.times) - 1)
