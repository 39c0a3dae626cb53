"""`audita batch`: a certificate for every incident in several records."""

import argparse
import os
from pathlib import Path
from typing import Any

from audita_cert.commands.framework.output import note, show
from audita_cert.commands.framework.replaying import settings_of, show_cost
from audita_cert.common.files import check_output, write_certificate
from audita_cert.replays.batches import Task, audit_all, tasks_of
from audita_cert.replays.plan import Settings
from audita_cert.replays.run import Replay, load_keys
from audita_check.errors import InputError, Rejected, quoted
from audita_replay.batch import Mapper, workers


def run(arguments: argparse.Namespace) -> int:
    settings = settings_of(arguments)
    tasks = [task for record in dict.fromkeys(arguments.records) for task in tasks_of(record)]
    if len({task.file for task in tasks}) < len(tasks):
        raise InputError("two records have the same file name", "rename one: certificates are named after records")
    try:
        arguments.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder: {error.strerror}", "check the path", str(arguments.out)) from None
    for task in tasks:
        check_output(arguments.out / task.file)
    with workers(min(arguments.jobs or os.cpu_count() or 1, len(tasks)), arguments.ray) as mapper:
        failed = {task: _replay(task, settings, mapper) for task in tasks if arguments.replay}
        rows = [
            _finish(task, failed.get(task) or issued, arguments.out)
            for task, issued in zip(tasks, audit_all(tasks, mapper), strict=True)
        ]
    lines = [_line(row) for row in rows if "error" not in row] if rows else ["These records hold no report of a harm."]
    show(arguments, {"incidents": rows}, lines)
    return 2 if any("error" in row for row in rows) else 0


def _replay(task: Task, settings: Settings, mapper: Mapper) -> str | None:
    """Why the incident could not be replayed, if it could not. That must not stop the others."""
    try:
        show_cost(job := Replay(task.record, settings, task.incident, task.harm))
        job.run(load_keys(task.record), mapper)
    except (InputError, Rejected) as error:
        return str(error)
    return None


def _finish(task: Task, issued: tuple[Any, Any] | str, folder: Path) -> dict[str, Any]:
    row: dict[str, Any] = {"record": str(task.record), "report": task.report, "harm": task.harm}
    if isinstance(issued, str):
        note(f"error: {task.record} {task.incident}: {issued}")
        return row | {"error": issued}
    certificate, verdict = issued
    write_certificate(file := folder / task.file, certificate)
    culpable = [name for name, result in verdict["principals"].items() if result["finding"] == "culpable"]
    return row | {"certificate": str(file), "culpable": culpable} | {key: verdict[key] for key in ("status", "replay")}


def _line(row: dict[str, Any]) -> str:
    names = ", ".join(map(quoted, row["culpable"])) or "nobody"
    return f"{row['certificate']}: {row['status']}, {row['replay']}; culpable: {names}"
