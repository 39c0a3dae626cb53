"""Auditing many incidents at once. A worker gets the evidence, and needs neither the record nor a key."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Gatherer, Request
from audita_cert.record.read.record import Record
from audita_check.encoding import Json
from audita_check.errors import InputError, Rejected
from audita_check.record.trust import Trust
from audita_replay.batch import Mapper


class Task(NamedTuple):
    record: Path
    report: int
    harm: str

    @property
    def incident(self) -> str:
        return f"#{self.report}"

    @property
    def file(self) -> str:
        """A harm's name comes from the record, so it must not be able to name a path."""
        plain = re.fullmatch(r"[a-z0-9_]{1,60}", self.harm)
        harm = self.harm if plain else hashlib.sha256(self.harm.encode()).hexdigest()[:16]
        return f"{self.record.name}.{self.report}.{harm}.cert.json"


def tasks_of(path: Path) -> list[Task]:
    """Each report in a record, with each harm that its kind reports."""
    with Record(path) as record:
        registries = Gatherer(record, Request()).registries
        harms = {(harm.kind, harm.name) for registry in registries for harm in registry.harms.values()}
        return sorted(Task(path, position, name) for kind, name in harms for position in record.messages(kind))


def audit_all(tasks: Sequence[Task], mapper: Mapper) -> Iterator[tuple[Json, Json] | str]:
    """For each task, its certificate and verdict, or why there is none."""
    yield from mapper(_certify, [_gather(task) for task in tasks])


def _gather(task: Task) -> tuple[Json, Trust] | str:
    try:
        with Record(task.record) as record:
            return Gatherer(record, Request(task.incident, task.harm)).gather()[0], record.trust
    except (InputError, Rejected) as error:
        return str(error)


def _certify(job: tuple[Json, Trust] | str) -> tuple[Json, Json] | str:
    try:
        return job if isinstance(job, str) else Auditor.of_evidence(*job).attribution()
    except (InputError, Rejected) as error:
        return str(error)
