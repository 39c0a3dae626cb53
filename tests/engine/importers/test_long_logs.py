"""A long event file is signed by a second process, and gives the same record as a short one would."""

import json

import pytest

from audita_cert import Record
from audita_cert.common.worker import Worker
from audita_cert.importers import writer
from audita_cert.importers.file import import_file
from audita_cert.record.signing import ahead
from audita_cert.record.verify.run import verify_record
from audita_check.errors import InputError
from tests.support import EXAMPLES

EVENTS, DUTIES = EXAMPLES / "warehouse/omission.jsonl", EXAMPLES / "warehouse/warehouse.duty"


def gist(path):
    """All that does not depend on a fresh key or salt."""
    with Record(path) as record:
        entries = [record.entry(position) for position in range(record.size)]
    keys = "type", "author", "seq", "clock", "earliest", "latest", "name", "to"
    return [(entry.time, entry.chain, [json.loads(entry.statement).get(key) for key in keys]) for entry in entries]


@pytest.mark.parametrize("worker", ["works", "dies"])
def test_the_record_is_the_same_and_every_signature_holds(tmp_path, monkeypatch, worker):
    import_file(EVENTS, tmp_path / "short", DUTIES, None)
    monkeypatch.setattr(writer, "MANY_EVENTS", 0)
    monkeypatch.setattr(ahead, "BATCH", 2)
    answers, answer = [], Worker.answer

    def noted(self):
        if worker == "dies" and not answers:
            self.stop()
        answers.append(answer(self))
        return answers[-1]

    monkeypatch.setattr(Worker, "answer", noted)
    import_file(EVENTS, tmp_path / "long", DUTIES, None)
    assert (answers[0] is None, None in answers[1:], len(answers) > 1) == (worker == "dies", False, True)
    assert gist(tmp_path / "long") == gist(tmp_path / "short")
    assert verify_record(tmp_path / "long").counts.keys() == {"certified"}


def test_a_refusal_names_its_own_line(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MANY_EVENTS", 0)
    order = {"time": "2026-03-02T10:00:00Z", "from": "d", "kind": "order", "fields": {"zone": "A", "limit": 1}}
    lines = [{"principal": "d", "role": "dispatcher"}, order | {"pins": {"a": "x" * 2**20}}, order]
    (tmp_path / "e").write_text("\n".join(map(json.dumps, lines)))
    with pytest.raises(InputError, match="e:2: the entry is longer"):
        import_file(tmp_path / "e", tmp_path / "out", DUTIES, None)
    assert [path.name for path in tmp_path.iterdir()] == ["e"]
