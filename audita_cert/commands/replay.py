"""`audita replay` and `audita batch`: testing causes against the world, and doing so for many records."""

import argparse
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from audita_cert.files import check_output, write_certificate
from audita_check.errors import InputError, Rejected, printable, quoted
from audita_check.wire import MAX_FILE_BYTES, Json

if TYPE_CHECKING:
    from audita_cert.replaying.batches import Task
    from audita_cert.replaying.planning import Settings
    from audita_cert.replaying.reproducing import Reproduction
    from audita_cert.replaying.sealing import Replay
    from audita_replay.batch import Mapper

_REPLAY = """\
examples:
  audita replay aisle.record
  audita replay aisle.cert.json --trust aisle.record.trust

exit status: 0 every cause is confirmed, or every sealed result reproduced; 1 otherwise; 2 it could not run
"""
_BATCH = """\
example:
  audita batch records/*.record --replay --out certificates

exit status: 0 every incident has its certificate, 2 otherwise
"""


def register(commands: Any) -> None:
    replay = commands.add_parser(
        "replay",
        help="re-execute the world to confirm or refute each cause",
        description="Given a record: plan a replay of each cause, run it, and seal plans and results in the record.\n"
        "Given a certificate: check it, and make its replays again. The cost is shown first.",
        epilog=_REPLAY,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    replay.add_argument("file", metavar="RECORD|CERT", type=Path)
    replay.add_argument("--trust", metavar="FILE", type=Path, help="the keys that you trust; needed with a certificate")
    replay.add_argument("--incident", metavar="ID", help="the report, where the record holds several")
    replay.add_argument("--harm", metavar="NAME", help="the harm rule, where one kind reports several")
    replay.add_argument("--again", action="store_true", help="also replay the causes that are already settled")
    replay.add_argument("--dry-run", action="store_true", help="show the causes and the cost, and stop")
    for party in ("replayer", "recorder"):
        replay.add_argument(f"--{party}-key", metavar="FILE", type=Path, help=f"default: RECORD.{party}.key")
    _shared(replay, 1)
    replay.set_defaults(run=_replay)
    batch = commands.add_parser(
        "batch",
        help="audit every incident in several records, on many processes or a Ray cluster",
        description="Audit every incident in several records, and write a certificate for each.",
        epilog=_BATCH,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    batch.add_argument("records", metavar="RECORD", type=Path, nargs="+")
    batch.add_argument("--out", metavar="DIR", type=Path, required=True, help="the folder for the certificates")
    batch.add_argument("--replay", action="store_true", help="first replay each incident, with the keys beside it")
    _shared(batch, os.cpu_count() or 1)
    batch.set_defaults(run=_batch)


def _shared(parser: argparse.ArgumentParser, jobs: int) -> None:
    world = parser.add_argument_group("the world")
    world.add_argument("--world", metavar="NAME", help="an installed world, or MODULE:FACTORY (default: the report's)")
    world.add_argument("--option", metavar="KEY=VALUE", action="append", default=[], help="for the world; repeatable")
    world.add_argument("--culpable", action="store_true", help="replay only the causes that contain a breach")
    test = parser.add_argument_group("the test, for a world that is not pinned")
    test.add_argument("--runs", metavar="N", type=int, help="in each arm (default: enough for either conclusion)")
    test.add_argument("--alpha", metavar="P", help="the most that a false confirmation may be likely (default: 0.01)")
    test.add_argument("--delta", metavar="P", help="the least fall in the harm's rate that counts (default: 0.25)")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--jobs", metavar="N", type=int, default=jobs, help=f"local processes (default: {jobs})")
    where.add_argument("--ray", metavar="ADDRESS", help="run on this Ray cluster")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def _settings(arguments: argparse.Namespace) -> "Settings":
    from audita_cert.replaying.planning import Settings

    if not 1 <= arguments.jobs <= 1024:
        raise InputError("--jobs is a number of processes, from 1 to 1024", "leave it out for the default")
    if any("=" not in option for option in arguments.option):
        raise InputError("an option for the world lacks its =", "write it like --option device=cpu")
    options = dict(option.split("=", 1) for option in arguments.option)
    given = {key: value for key in ("alpha", "delta") if (value := getattr(arguments, key)) is not None}
    return Settings(arguments.world, options, arguments.runs, culpable_only=arguments.culpable, **given)


def _read(path: Path, most: int = MAX_FILE_BYTES + 1) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", "check the path", str(path)) from None


def _prepare(arguments: argparse.Namespace) -> "Replay | Reproduction":
    from audita_cert.replaying.reproducing import Reproduction
    from audita_cert.replaying.sealing import Replay
    from audita_check.trust import read_trust

    if _read(arguments.file, 6) == b"SQLite":
        if arguments.trust:
            raise InputError("--trust goes with a certificate", "leave it out, or give a certificate of this record")
        return Replay(arguments.file, _settings(arguments), arguments.incident, arguments.harm, arguments.again)
    for option in ("incident", "harm", "again", "replayer_key", "recorder_key"):
        if getattr(arguments, option):
            raise InputError(f"--{option.replace('_', '-')} goes with a record", "leave it out, or give the record")
    trust = arguments.trust and read_trust(_read(arguments.trust), str(arguments.trust))
    try:
        return Reproduction(_read(arguments.file), trust, _settings(arguments))
    except Rejected as fault:
        message = f"this is neither a record nor a valid certificate ({fault})"
        raise InputError(message, "check the file and the trust file", str(arguments.file)) from None


def _show_cost(job: "Replay | Reproduction") -> dict[str, int]:
    from audita_cert.replaying.planning import cost

    total, count = cost(job.stage, job.experiments), sum(one.intervention is not None for one in job.experiments)
    spent = ", ".join(f"{amount} {unit}" for unit, amount in total.items())
    world = f"{'pinned' if job.stage.world.pinned else 'statistical'} world {quoted(job.stage.choice.name)}"
    print(printable(f"Causes to replay in the {world}: {count}. Cost: at most {spent}."), file=sys.stderr, flush=True)
    return total


def _replay(arguments: argparse.Namespace) -> int:
    from audita_cert.progress import progress_bar
    from audita_cert.replaying.sealing import Replay, load_keys
    from audita_replay.batch import workers

    job = _prepare(arguments)
    total = _show_cost(job)
    if isinstance(job, Replay) and total["runs"] and job.stage.world.reads:
        kinds = ", ".join(map(quoted, sorted(job.stage.world.reads)))
        print(f"Certificates of this incident will then show every field of: {kinds}.", file=sys.stderr)
    if arguments.dry_run:
        reports = [one.report() for one in job.experiments]
    elif isinstance(job, Replay):
        keys = load_keys(arguments.file, arguments.replayer_key, arguments.recorder_key)
        with workers(arguments.jobs, arguments.ray) as mapper, progress_bar("Replaying") as progress:
            reports = job.run(keys, mapper, progress)
    else:
        with workers(arguments.jobs, arguments.ray) as mapper, progress_bar("Replaying") as progress:
            reports = job.run(mapper, progress)
    if arguments.json:
        print(json.dumps({"world": job.stage.choice.name, "cost": total, "causes": reports}))
    else:
        lines = [line for report in reports for line in _lines(report)] or ["There is no cause to replay."]
        print("\n".join(map(printable, lines)))
    if isinstance(job, Replay) and total["runs"] and not arguments.dry_run:
        print("The plans and results are sealed. The next `audita audit` carries them.", file=sys.stderr)
    agreed = (r["outcome"] == "confirmed" if r.get("reproduced") is None else r["reproduced"] for r in reports)
    return 0 if arguments.dry_run or all(agreed) else 1


def _lines(report: Json) -> Iterator[str]:
    from audita_check.render import runs_in_words

    again = {True: ", reproduced", False: ", NOT REPRODUCED", None: ""}[report.get("reproduced")]
    sealed = f" (sealed as {report['sealed']})" if report.get("sealed") and report["reproduced"] is not True else ""
    yield f"{report['outcome'].upper()}{again}{sealed}. Flipped:"
    yield from (f"  - {name}" for name in report["flipped"])
    if report["result"]:
        yield f"  {runs_in_words(report, report['result'])}"
    yield from (f"  Note: {note}" for note in report["notes"])


def _batch(arguments: argparse.Namespace) -> int:
    from audita_cert.replaying.batches import audit_all, tasks_of
    from audita_replay.batch import workers

    settings = _settings(arguments)
    tasks = [task for record in dict.fromkeys(arguments.records) for task in tasks_of(record)]
    if len({task.file for task in tasks}) < len(tasks):
        raise InputError("two records have the same file name", "rename one: certificates are named after records")
    try:
        arguments.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder: {error.strerror}", "check the path", str(arguments.out)) from None
    for task in tasks:
        check_output(arguments.out / task.file)
    with workers(min(arguments.jobs, len(tasks)), arguments.ray) as mapper:
        failed = {task: _replay_task(task, settings, mapper) for task in tasks if arguments.replay}
        rows = [
            _finish(task, failed.get(task) or issued, arguments)
            for task, issued in zip(tasks, audit_all(tasks, mapper), strict=True)
        ]
    if arguments.json or not rows:
        print(json.dumps(rows) if arguments.json else "These records hold no report of a harm.")
    return 2 if any("error" in row for row in rows) else 0


def _replay_task(task: "Task", settings: "Settings", mapper: "Mapper") -> str | None:
    """Why the incident could not be replayed, if it could not. That must not stop the others."""
    from audita_cert.replaying.sealing import Replay, load_keys

    try:
        _show_cost(job := Replay(task.record, settings, task.incident, task.harm))
        job.run(load_keys(task.record), mapper)
    except (InputError, Rejected) as error:
        return str(error)
    return None


def _finish(task: "Task", issued: tuple[Json, Json] | str, arguments: argparse.Namespace) -> Json:
    row: Json = {"record": str(task.record), "report": task.report, "harm": task.harm}
    if isinstance(issued, str):
        print(printable(f"error: {task.record} {task.incident}: {issued}"), file=sys.stderr)
        return row | {"error": issued}
    certificate, verdict = issued
    write_certificate(path := arguments.out / task.file, certificate)
    culpable = [name for name, result in verdict["principals"].items() if result["finding"] == "culpable"]
    if not arguments.json:
        names = ", ".join(map(quoted, culpable)) or "nobody"
        print(printable(f"{path}: {verdict['status']}, {verdict['replay']}; culpable: {names}"), flush=True)
    return row | {"certificate": str(path), "culpable": culpable} | {key: verdict[key] for key in ("status", "replay")}
