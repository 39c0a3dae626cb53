"""`audita batch`: a certificate for every incident in several records."""

import argparse
from contextlib import closing
from pathlib import Path
from typing import Any

from audita_cert.commands.framework.output import note, show
from audita_cert.commands.framework.replaying import settings_of, show_cost
from audita_cert.replays.batches import Outcome, audit_records
from audita_check.errors import quoted


def run(arguments: argparse.Namespace) -> int:
    settings = settings_of(arguments)
    replay = settings if arguments.replay else None
    outcomes = audit_records(
        arguments.records, arguments.out, replay=replay, jobs=arguments.jobs, ray=arguments.ray, on_replay=show_cost
    )
    with closing(outcomes):
        rows = [_row(outcome, arguments.out) for outcome in outcomes]
    lines = [_line(row) for row in rows if "error" not in row] if rows else ["These records hold no report of a harm."]
    show(arguments, {"incidents": rows}, lines)
    return 2 if any("error" in row for row in rows) else 0


def _row(outcome: Outcome, folder: Path) -> dict[str, Any]:
    task, verdict, file = outcome.task, outcome.verdict, folder / outcome.task.file
    row: dict[str, Any] = {"record": str(task.record), "report": task.report, "harm": task.harm}
    if outcome.error is not None:
        note(f"error: {task.record} {task.incident}: {outcome.error}")
        return row | {"error": outcome.error}
    culpable = [name for name, result in verdict["principals"].items() if result["finding"] == "culpable"]
    return row | {"certificate": str(file), "culpable": culpable} | {key: verdict[key] for key in ("status", "replay")}


def _line(row: dict[str, Any]) -> str:
    names = ", ".join(map(quoted, row["culpable"])) or "nobody"
    return f"{row['certificate']}: {row['status']}, {row['replay']}; culpable: {names}"
