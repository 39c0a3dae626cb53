import json

import pytest

from audita_cert import Agent, Operator, PrivateKey, Record, Recorder, audit
from audita_check import check
from audita_check.record.entries import statement_id
from audita_dsl import compile_registry


class Site:
    """A log, with what it takes to read back who cited whom."""

    def __init__(self, folder, source, **terms):
        self.path, self.key = folder / "site.record", PrivateKey()
        self.log = Recorder.create(self.path, "site.example/log", PrivateKey(), self.key, grace=0, **terms)
        self.revision = Operator(self.log, self.key, clock=self.log.clock).revise(compile_registry(source, "site.duty"))

    def join(self, name, role):
        Operator(self.log, self.key).enroll(name, role, (key := PrivateKey()).public)
        (agent := Agent(self.log, name, key)).accept(self.revision)
        return agent

    def messages(self):
        """Each message's statement, with its `values`, and in `cites` the statements that it cites, if recorded."""
        self.log.seal()
        found = {}
        with Record(self.path) as record:
            for entry in map(record.entry, range(record.size)):
                if (statement := json.loads(entry.statement))["type"] == "message":
                    cites = [found.get(id) for id in statement["cites"]]
                    found[statement_id(entry.statement)] = statement | {
                        "cites": cites,
                        "saw": [found.get(id) for id in statement.get("saw", ())],
                        "values": record.fields(entry.position),
                    }
        return list(found.values())

    def verdict(self):
        self.log.seal()
        return check(json.dumps(audit(self.path)).encode(), self.log.trust)


@pytest.fixture
def build(tmp_path):
    made = []

    def build(source, **terms):
        made.append(Site(tmp_path, source, **terms))
        return made[-1]

    yield build
    for site in made:
        site.log.close()
