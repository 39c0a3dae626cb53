"""Reporting a harm in a record that a proxy made. Its parties sign nothing, so the custodian signs this too."""

import json
import time
from contextlib import closing
from pathlib import Path

from audita_cert.adapters.mcp.logs import GRACE, key_of
from audita_cert.record.read.record import Record
from audita_cert.record.signing.agent import Agent
from audita_cert.record.signing.operator import Operator
from audita_cert.record.signing.protocol import Sent
from audita_cert.record.write.recorder import Recorder
from audita_check.encoding import SECOND
from audita_check.errors import InputError
from audita_check.record.entries import statement_id

COMPLAINANT = "complainant"


def complain(path: Path, position: int) -> Sent:
    """Record a complaint that cites the message at this position, and seal the record so that it can be audited."""
    with Record(path) as record:
        entry = record.entry(position) if position < record.size else None
        text = entry.statement if entry else "{}"
        statement = json.loads(text)
        if statement.get("kind") not in ("call", "result") or statement["type"] != "message":
            raise InputError(f"entry {position} is no `call` or `result`", "`audita log` lists them", str(path))
        about = Sent(statement_id(text), statement["kind"], statement["author"])
        given = {"span": str(position), "conversation": record.fields(position).get("conversation")}
    operator = key_of(path, "operator")
    with Recorder(path, key_of(path, "recorder")) as log:
        if log.standing(COMPLAINANT).enrolment is None:
            Operator(log, operator).enroll(COMPLAINANT, COMPLAINANT, None)
        revision = log.revision()
        assert revision is not None  # The message was signed under one.
        with closing(Agent(log, COMPLAINANT, operator)) as complainant:
            complainant.accept(revision.id)
            fields = {name: given.get(name) for name in revision.registry.kind("complaint").fields}
            complaint = complainant.send("complaint", fields, cites=[about])
        time.sleep(GRACE / SECOND)
        log.seal()
    return complaint
