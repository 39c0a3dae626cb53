"""A log in memory that seals whatever it is given, written from spec/record.md with none of the product's code."""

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


class Sealed(NamedTuple):
    id: str
    position: int
    statement: dict


class Log:
    """`log[name]` is a sealed statement. Without a registry the log starts empty."""

    def __init__(self, registry=None, staff="ann sam", *, grace=5, imported=None, origin=ORIGIN, operator="operator"):
        self.origin, self.grace, self.imported = origin, grace * 10**9, imported
        self.entries, self.times, self.heads, self.openings = [], [], [], {}
        self.named, self.latest, self.enrolments, self.acknowledged = {}, {}, {}, set()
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
        parts = {"format": "audita-entry/1", "position": position, "time": self.now}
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

    def statement(self, type, author=None, **members):
        """The next statement of a principal, or of the operator."""
        seq, prev = self.latest.get(author, (-1, None))
        statement = {"type": type, "log": self.origin, "clock": str(self.signed)}
        if type != "accept":
            statement |= {"seq": seq + 1, "prev": prev}
        return statement | ({"author": author, "registry": self.revision} if author else {}) | members

    def put(self, statement, *, key=None, text=None, signed=None, chain=None, **lies):
        """Seal a statement, and leave its signer's sequence as it was: so a recorder seals what it should refuse."""
        text = text or canonical(statement)
        signed = signed or private(key or self.keys[statement.get("author")]).sign(dsse(text))
        position = self.append(text, b64(signed), chain or statement.get("kind", "@governance"), **lies)
        return Sealed(digest(dsse(text)), position, statement)

    def skip(self, statement):
        """The signer counts this statement, whether or not it is sealed."""
        self.latest[statement.get("author")] = statement["seq"], digest(dsse(canonical(statement)))

    def add(self, statement, name=None, **lies):
        self.skip(statement)
        self.named[name] = self.put(statement, **lies)
        return self.named[name]

    def govern(self, time, type, **members):
        return self.add(self.at(time).statement(type, **members))

    def genesis(self):
        self.govern(0, "genesis", grace=str(self.grace), imported=self.imported)

    def revise(self, time, registry, accepted_by=()):
        self.registry, self.revision = registry, self.govern(time, "registry", registry=registry).id
        for name in listed(accepted_by):
            self.accept(time, name)
        return self

    def enrol(self, time, name, roles=None, *, custodian=False):
        custodian = custodian or self.imported is not None
        self.keys[name] = self.keys[None] if custodian else name
        key = None if custodian else b64(public(name))
        roles = listed(ROLES[name] if roles is None else roles)
        self.enrolments[name] = self.govern(time, "enrol", principal=name, roles=roles, key=key)
        return self

    def accept(self, time, name):
        self.put(self.at(time).statement("accept", name, enrolment=self.enrolments[name].id))
        return self

    def join(self, time, name, roles=None, **options):
        return self.enrol(time, name, roles, **options).accept(time, name)

    def rotate(self, time, name):
        self.keys[name] = f"{name} again"
        self.govern(time, "rotate", principal=name, key=b64(public(self.keys[name])))
        return self

    def revoke(self, time, name):
        self.govern(time, "revoke", principal=name)
        return self

    def receipt(self, holder, name):
        return self.statement("receipt", holder, message=self[name].id, kind=self[name].statement["kind"])

    def receive(self, time, holder, name, signed=None):
        self.add(self.at(time, signed).receipt(holder, name), f"{holder} has {name}")
        self.acknowledged.add((holder, name))
        return self

    def message(self, author, kind, name, opened, to=(), cites=()):
        header = {"kind": kind, "name": name, "to": listed(to), "cites": [self[each].id for each in listed(cites)]}
        return self.statement("message", author, **header, inferred=False, pins={}, fields=commitment(opened))

    def send(self, time, author, kind, name=None, /, *, to=(), cites=(), signed=None, header=None, **fields):
        """Acknowledge what is cited, then send. The message is named for its kind unless it is given a name."""
        name = name or kind
        for each in listed(cites):
            if self[each].statement["author"] != author and (author, each) not in self.acknowledged:
                self.receive(time, author, each, signed)
        opened = opening(name, fields)
        statement = self.at(time, signed).message(author, kind, name, opened, to, cites) | (header or {})
        self.openings[self.add(statement, name).position] = opened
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

    def excerpt(self, first=0, last=None, *, without=(), lost=(), offered=()):
        """R7. It carries every entry up to `last`, but for those that are named."""
        last = len(self.entries) - 1 if last is None else last
        carried, lost = sorted(set(range(last + 1)) - self.positions(without)), self.positions(lost)
        return {
            "checkpoint": self.checkpoint(),
            "range": [first, last],
            "entries": [[at, b64(leaf(self.entries[at]))] if at in lost else self.entries[at] for at in carried],
            "proof": inclusion(self.leaves(), carried),
            "heads": self.heads[first],
            "fields": {str(at): self.openings[at] for at in carried if at in self.openings and at not in lost},
            "offered": list(offered),
        }

    def bounds(self, report, start):
        """S2: the range for a window that starts at a time in nanoseconds."""
        first = max((at for at, time in enumerate(self.times) if time < start), default=0)
        ends = (at for at in range(report, len(self.times)) if self.times[at] >= self.times[report] + self.grace)
        return first, next(ends, len(self.times) - 1)
