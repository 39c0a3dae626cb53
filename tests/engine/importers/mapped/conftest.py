import json
from functools import cache
from typing import NamedTuple

import pytest

from audita_cert import Record, audit
from audita_cert.importers.mapped.merge import import_sources
from audita_cert.mapping.reading import read_mapping
from audita_check import check
from audita_dsl import compile_registry

compiled = cache(lambda text: compile_registry(text, "site.duty"))


class Made(NamedTuple):
    path: object
    imported: object
    warnings: list

    def messages(self):
        """Each as its author, kind, fields and recipients, and its interval in seconds of its hour."""
        with Record(self.path) as record:
            statements = [(json.loads(record.entry(at).statement), record.fields(at)) for at in range(record.size)]
        return [
            (each["author"], each["kind"], fields, each["to"], [int(each[end]) % (3600 * 10**9) / 1e9 for end in ENDS])
            for each, fields in statements
            if each["type"] == "message"
        ]

    def verdict(self):
        return check(json.dumps(audit(self.path)).encode(), self.imported.trust)

    def findings(self):
        return {name: each["finding"] for name, each in self.verdict()["principals"].items()}


ENDS = "earliest", "clock"


@pytest.fixture
def load(tmp_path_factory):
    """Imports paths, and files that are given by name with their text or bytes."""

    def run(registry, mapping, files=None, paths=()):
        folder, warnings = tmp_path_factory.mktemp("site"), []
        for name, content in {"site.toml": mapping, **(files or {})}.items():
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        given, out = [*paths, *(folder / name for name in files or ())], folder / "site.record"
        imported = import_sources(given, read_mapping(folder / "site.toml"), compiled(registry), out, warnings.append)
        return Made(out, imported, warnings)

    return run
