"""What lets the receiver of a message check it against its id, with no word from the recorder.

A sender could otherwise record "a person is in zone A", pass on "zone B" under that id, and have the receiver blamed.
A proof is the statement and the salts of its fields, as JSON text. It holds no field's value.
"""

from collections.abc import Mapping
from typing import NamedTuple

from audita_cert.common.values import make_opening
from audita_cert.record.signing.protocol import Sent
from audita_cert.record.signing.secret import conceal
from audita_check.encoding import Json, canonical, expect, members, parse
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.entries import commitment, read_statement, statement_id
from audita_check.registry.declarations import Registry

RECENT_PROOFS = 1000


class Mismatch(InputError):
    """What arrived is not the message that its id names. Neither acknowledge it nor act on it."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the message is not what its id names: {cause}", "do not acknowledge it or act on it")


class Checked(NamedTuple):
    """What else the author signed, and a duty may read."""

    to: tuple[str, ...]
    cites: tuple[str, ...]
    time: int


class RecentProofs:
    """Those of the last messages that one agent signed."""

    def __init__(self) -> None:
        self._by_id: dict[str, Json] = {}

    def add(self, id: str, statement: str, opening: Json) -> None:
        salts = {name: part[0] for name, part in opening.items()}
        self._by_id[id] = {"statement": statement, "salts": salts}
        if len(self._by_id) > RECENT_PROOFS:
            del self._by_id[next(iter(self._by_id))]

    def of(self, message: Sent) -> str:
        if (proof := self._by_id.get(message.id)) is None:
            cause = f"this is not among the last {RECENT_PROOFS} messages that this agent sent"
            raise InputError(cause, "take the proof from the sender, right after `send`")
        return canonical(proof)


def check_message(origin: str, registry: Registry, message: Sent, fields: Mapping[str, object], proof: str) -> Checked:
    try:
        parts = members(parse(expect(proof, str, "E1", "it")), ("statement", "salts"), "E1", "it")
        statement = read_statement(text := expect(parts["statement"], str, "E1", "its statement"))
        if statement_id(text) != message.id or statement["type"] != "message" or statement["log"] != origin:
            raise Mismatch("the proof is that of another statement")
        if (statement["kind"], statement["author"]) != (message.kind, message.author):
            raise Mismatch(f"it is a {quoted(statement['kind'])} by {quoted(statement['author'])}")
        values = _signed_values(registry, message.kind, fields)
        salts = members(parts["salts"], values, "R9", "the set of salts")
        if commitment({name: [salts[name], value] for name, value in values.items()}) != statement["fields"]:
            raise Mismatch("its author signed other fields")
    except Rejected as fault:
        raise Mismatch(f"the proof is malformed: {fault.reason}") from None
    return Checked(tuple(statement["to"]), tuple(statement["cites"]), int(statement["clock"]))


def _signed_values(registry: Registry, kind: str, fields: Mapping[str, object]) -> dict[str, Json]:
    if kind not in registry.kinds:
        raise Mismatch(f"the revision that the receiver accepted has no kind {quoted(kind)}")
    try:
        opening = make_opening(kind, registry.kinds[kind], conceal(registry, kind, fields))
    except InputError as error:
        raise Mismatch(error.message) from None
    return {name: value for name, (_, value) in opening.items()}
