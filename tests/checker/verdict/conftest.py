import json

import pytest

from audita_cert import audit
from audita_cert.cli import main
from audita_check import check, read_trust
from tests.checker.site import WAREHOUSE
from tests.engine.record.forger import STAFF


@pytest.fixture
def imported(tmp_path):
    """The verdict on an event file. Each event is its second, author, kind, fields and further members."""

    def verdict(*events):
        rows = [{"principal": name, "role": role} for name, role in STAFF.items()]
        for second, author, kind, fields, more in events:
            time = f"2026-03-02T10:00:{second:06.3f}Z"
            rows.append({"id": kind, "time": time, "from": author, "kind": kind, "fields": fields} | more)
        file, registry, record = (tmp_path / name for name in ("events.jsonl", "warehouse.duty", "record"))
        file.write_text("\n".join(map(json.dumps, rows)))
        registry.write_text(WAREHOUSE)
        assert main(["import", str(file), "--registry", str(registry), "--out", str(record)]) == 0
        return check(json.dumps(audit(record)).encode(), read_trust((tmp_path / "record.trust").read_bytes()))

    return verdict
