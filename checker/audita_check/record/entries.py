"""The bytes of a log entry, of the signed statement in it, and of a message's fields (spec/record.md).

An entry is one line, in which the recorder's part comes before the author's:

    audita-entry/2 INDEX TIME GOVERNANCE CHAIN LINK HEADS SIGNATURE STATEMENT
"""

import hashlib
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from audita_check.encoding import (
    NAME,
    Json,
    b64,
    canonical,
    digest,
    expect,
    members,
    natural,
    parse,
    unb64,
)
from audita_check.errors import Rejected, quoted
from audita_check.record.usual import read_usual

ENTRY_FORMAT = "audita-entry/2"
ENTRY_FORMATS = ("audita-entry/1", ENTRY_FORMAT)
"""A log that was begun in the first goes on in the second."""
STATEMENT_FORMAT = "audita-statement/1"
GOVERNANCE, SEALS, OUTAGES, REPLAYS = "@governance", "@seal", "@outage", "@replay"
HEARTBEATS, TALLIES = "@heartbeat", "@tally"
HOLE = "@hole"
"""In a statement's `latest`: a number that its author skipped, where anything may have been said."""
DEAF = "@deaf"
"""The same, for a stretch in which a custodian's party may have been out of reach of what was sent to it."""
REPLAYER = "@replayer"
SEAL, OUTAGE = '{"type":"seal"}', '{"type":"outage"}'
MAX_ENTRY_CHARACTERS = 2**20
MAX_RUNS = 1_000_000
SALT_BYTES = 16

LABEL = re.compile(r"[^\x00-\x1f\x7f-\x9f]{1,200}")
"""Names of principals and of messages."""
PROBABILITY = re.compile(r"0\.[0-9]{0,5}[1-9]")
_HASH = re.compile(r"[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=")


class Entry(NamedTuple):
    position: int
    time: int
    """The recorder's clock, in nanoseconds since 1970."""
    governance: int | None
    """The latest governance entry before this one."""
    chain: str
    link: int | None
    """The latest entry of the same chain before this one."""
    heads: str
    """The digest of the latest position in every chain, this entry included."""
    signature: str
    statement: str
    format: str = ENTRY_FORMAT

    def __str__(self) -> str:
        position, time, governance, chain, link, heads, signature, statement, format = self
        in_force, earlier = "-" if governance is None else governance, "-" if link is None else link
        return f"{format} {position} {time} {in_force} {chain} {earlier} {heads} {signature} {statement}"

    @property
    def is_mark(self) -> bool:
        """R1. The recorder's own entry, which nobody signs."""
        if self.signature != "-":
            return False
        return self.chain == TALLIES or (self.chain, self.statement) in ((SEALS, SEAL), (OUTAGES, OUTAGE))


def read_entry(text: str) -> Entry:
    """R1. Read the recorder's part. The author's part stays text, as it was signed."""
    parts = text.split(" ", 8)
    if len(parts) != 9 or parts[0] not in ENTRY_FORMATS or len(text) > MAX_ENTRY_CHARACTERS:
        raise Rejected("R1", f"{quoted(text, 40)} is not an entry of a known format and an allowed length")
    format, position, time, governance, chain, link, heads, signature, statement = parts
    in_force, earlier = None if governance == "-" else natural(governance), None if link == "-" else natural(link)
    return Entry(natural(position), natural(time), in_force, chain, earlier, heads, signature, statement, format)


def heads_digest(heads: Mapping[str, int]) -> str:
    return digest(canonical(heads))


def signed_bytes(statement: str, format: str = STATEMENT_FORMAT) -> bytes:
    """The DSSE encoding: a signature on a statement can pass for no other kind of signature."""
    body = statement.encode()
    return f"DSSEv1 {len(format)} {format} {len(body)} ".encode() + body


def statement_id(statement: str) -> str:
    """What citations and receipts name. It covers the signed bytes and not the signature."""
    return b64(hashlib.sha256(signed_bytes(statement)).digest())


Test = Callable[[Json], object]


def _matches(pattern: re.Pattern[str]) -> Test:
    return lambda value: type(value) is str and pattern.fullmatch(value)


def _optional(test: Test) -> Test:
    return lambda value: value is None or test(value)


def _distinct(test: Test) -> Test:
    return lambda value: type(value) is list and all(map(test, value)) and len(set(value)) == len(value)


def _each(test: Test, length: int | None = None) -> Test:
    return lambda value: type(value) is list and all(map(test, value)) and length in (None, len(value))


def _count(value: Json) -> bool:
    return type(value) is int and value >= 0


def _reference(value: Json) -> object:
    match value:
        case ["message", id]:
            return _hash(id)
        case ["state", name]:
            return _name(name)
        case ["omission" | "assumed", duty, holder, trigger, period]:
            return _name(duty) and _label(holder) and _optional(_hash)(trigger) and _count(period)
    return False


def _texts(value: Json) -> bool:
    return type(value) is dict and all(type(item) is str for item in value.values())


def _object(key: Test, item: Test) -> Test:
    return lambda value: type(value) is dict and all(map(key, value)) and all(map(item, value.values()))


def _chain(value: Json) -> object:
    return value in (GOVERNANCE, HOLE, DEAF) or _name(value)


def _number_and_clock(value: Json) -> object:
    return type(value) is list and len(value) == 2 and _count(value[0]) and _digits(value[1])


def _boolean(value: Json) -> bool:
    return type(value) is bool


_hash, _name, _label = _matches(_HASH), _matches(NAME), _matches(LABEL)
_digits = _matches(re.compile(r"0|[1-9][0-9]{0,17}|[1-8][0-9]{18}"))
_COMMON: dict[str, Test] = {"type": _name, "log": _label, "clock": _digits}
_CHAINED = _COMMON | {"seq": _count, "prev": _optional(_hash)}
_AUTHORED = _CHAINED | {"author": _label, "registry": _hash, "kind": _name}
_REPLAYED = _AUTHORED | {"kind": lambda value: value == REPLAYS}
_SHAPES: dict[str, dict[str, Test]] = {
    "genesis": _CHAINED | {"grace": _digits, "imported": _optional(_texts)},
    "registry": _CHAINED | {"registry": lambda value: type(value) is dict},
    "enrol": _CHAINED
    | {
        "principal": _label,
        "roles": lambda roles: roles == [REPLAYER] or _distinct(_name)(roles),
        "key": _optional(_hash),
    },
    "rotate": _CHAINED | {"principal": _label, "key": _hash},
    "revoke": _CHAINED | {"principal": _label},
    "accept": _COMMON | {"author": _label, "enrolment": _hash, "registry": _hash},
    "receipt": _AUTHORED | {"message": _hash},
    "message": _AUTHORED
    | {
        "name": _optional(_label),
        "to": _distinct(_label),
        "cites": _distinct(_hash),
        "inferred": _boolean,
        "pins": _texts,
        "fields": _hash,
    },
    "plan": _REPLAYED
    | {
        "report": _hash,
        "harm": _name,
        "cause": _each(_reference),
        "held": _each(_reference),
        "world": _label,
        "pins": _texts,
        "reads": _distinct(_name),
        "runs": lambda value: _count(value) and 0 < value <= MAX_RUNS,
        "test": _optional(_each(_matches(PROBABILITY), 2)),
    },
    "result": _REPLAYED
    | {
        "plan": _hash,
        "factual": _each(_count, 3),
        "flipped": _each(_count, 3),
        "matched": _each(_count, 2),
        "differs": _optional(_count),
        "trace": _hash,
    },
}
_SECOND: dict[str, Test] = {"format": lambda value: type(value) is int and value == 2}
_IN_WORD = (_CHAINED | _SECOND) | {
    "author": _label,
    "journal": _label,
    "latest": _object(_chain, _number_and_clock),
    "attempts": _distinct(_count),
    "waited": _digits,
    "earliest": _optional(_digits),
}
_SECOND_SHAPES: dict[str, dict[str, Test]] = {
    "genesis": _SHAPES["genesis"] | _SECOND | {"latency": _digits},
    "accept": _SHAPES["accept"] | _IN_WORD | {"holders": _object(_name, _distinct(_label))},
    "message": _SHAPES["message"] | _IN_WORD,
    "receipt": _SHAPES["receipt"] | _IN_WORD | {"sender": _label},
    "handover": _IN_WORD | {"key": _hash},
    "heartbeat": _IN_WORD | {"registry": _hash, "closed": _boolean},
}
"""Those with `"format": 2`."""
_OPTIONAL: dict[str, dict[str, Test]] = {
    "enrol": {"organisation": _label},
    "plan": {"restored": _each(_reference), "message": _hash},
}


def read_statement(text: str) -> Json:
    return read_usual(text) or read_any_statement(text)


def read_any_statement(text: str) -> Json:
    """R2. A statement is canonical JSON with exactly the members of its type."""
    statement = expect(parse(text), dict, "R2", "a statement")
    shapes = _SECOND_SHAPES if "format" in statement else _SHAPES
    shape = shapes.get(expect(statement.get("type"), str, "R2", "the type of a statement"))
    if shape is None or canonical(statement) != text:
        raise Rejected("R2", "the statement is of an unknown type or is not canonical JSON")
    if "saw" in statement and shape is _SECOND_SHAPES["message"]:  # It is left out when it is empty.
        shape = shape | {"saw": lambda ids: ids and _distinct(_hash)(ids) and set(ids).isdisjoint(statement["cites"])}
    optional = _OPTIONAL.get(statement["type"], {})
    members(statement, shape, "R2", "the statement", optional=optional)
    for key, test in (shape | optional).items():
        if key in statement and not test(statement[key]):
            raise Rejected("R2", f"the statement's {quoted(key)} is malformed")
    return statement


def chain_of(statement: Json) -> str:
    """A receipt shares the chain of the message that it acknowledges."""
    return HEARTBEATS if statement["type"] == "heartbeat" else str(statement.get("kind", GOVERNANCE))


def field_digest(name: str, salt: str, value: Json) -> str:
    return digest(canonical([salt, name, value]))


def commitment(opening: Json) -> str:
    """R9. In an opening each field is `[salt, value]` if it is shown, and its digest if it is not."""
    digests = {}
    for name, part in expect(opening, dict, "R9", "an opening").items():
        if type(part) is list and len(part) == 2:
            unb64(part[0], SALT_BYTES)
            digests[name] = field_digest(name, *part)
        else:
            digests[name] = expect(part, str, "R9", "a hidden field of an opening")
    return digest(canonical(digests))
