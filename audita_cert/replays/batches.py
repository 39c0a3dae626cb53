"""Auditing many incidents at once. A worker gets the evidence, and needs neither the record nor a key."""

import hashlib
import os
import re
from collections.abc import Callable, Generator, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from audita_cert.attribution.certify import Auditor
from audita_cert.attribution.evidence import Gatherer, Request
from audita_cert.common.files import check_output, write_certificate
from audita_cert.record.read.record import Record
from audita_cert.replays.plan import Settings
from audita_cert.replays.run import Replay, load_keys
from audita_check.encoding import Json
from audita_check.errors import InputError, Rejected
from audita_check.record.trust import Trust
from audita_replay import World
from audita_replay.batch import Mapper, workers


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


class Outcome(NamedTuple):
    task: Task
    verdict: Json
    """Of the certificate that was written. None if there is an `error`."""
    error: str | None = None


def audit_records(
    records: Sequence[Path],
    folder: Path,
    *,
    replay: Settings | None,
    jobs: int | None,
    ray: str | None,
    on_replay: Callable[[Replay], object],
) -> Generator[Outcome, None, None]:
    """Write a certificate of each incident in `folder`. An incident that fails does not stop the others.

    With settings for a `replay`, each incident is replayed first, and `on_replay` hears of it before it runs.
    """
    tasks = [task for record in dict.fromkeys(records) for task in tasks_of(record)]
    _make_room(tasks, folder)
    with workers(min(jobs or os.cpu_count() or 1, len(tasks)), ray) as mapper:
        failed = {} if replay is None else dict(_replay(tasks, replay, mapper, on_replay))
        for task, audited in zip(tasks, audit_all(tasks, mapper), strict=True):
            issued = failed.get(task) or audited
            if isinstance(issued, str):
                yield Outcome(task, None, error=issued)
            else:
                certificate, verdict = issued
                write_certificate(folder / task.file, certificate)
                yield Outcome(task, verdict)


def _make_room(tasks: Sequence[Task], folder: Path) -> None:
    """Find out before any work is done that a certificate could not be written."""
    if len({task.file for task in tasks}) < len(tasks):
        raise InputError("two records have the same file name", "rename one: certificates are named after records")
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder: {error.strerror}", "check the path", str(folder)) from None
    for task in tasks:
        check_output(folder / task.file)


def _replay(
    tasks: Sequence[Task], settings: Settings, mapper: Mapper, on_replay: Callable[[Replay], object]
) -> Iterator[tuple[Task, str]]:
    """Each incident that could not be replayed, and why."""
    loaded: dict[str, World] = {}
    for task in tasks:
        try:
            on_replay(job := Replay(task.record, settings, task.incident, task.harm, loaded=loaded))
            job.run(load_keys(task.record), mapper)
        except (InputError, Rejected) as error:
            yield task, str(error)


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
