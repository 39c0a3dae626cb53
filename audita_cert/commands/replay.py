"""`audita replay`: testing each cause against the world."""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from audita_cert.commands.options import count, path, shared
from audita_cert.commands.output import note, show
from audita_cert.commands.parsing import Commands, Parser, command
from audita_check.errors import InputError, Rejected, quoted

if TYPE_CHECKING:
    from audita_cert.replays.plan import Settings
    from audita_cert.replays.rerun import Reproduction
    from audita_cert.replays.run import Replay


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "replay",
        _run,
        "re-execute the world to confirm or refute each cause",
        "Given a record, it plans a replay of each cause, runs it, and seals the plans and results in the record. "
        "Given a certificate, it checks it and makes its replays again. The cost is shown first.",
        examples=["audita replay aisle.record", "audita replay aisle.cert.json --trust aisle.record.trust"],
        no="a cause is not confirmed, or a sealed result is not reproduced",
    )
    parser.add_argument("file", metavar="RECORD|CERT", type=path, help="a record, or a certificate to reproduce")
    shared(parser, "--trust", help="the keys that you trust; needed with a certificate")
    shared(parser, "--incident", "--harm")
    parser.add_argument("--again", action="store_true", help="also replay the causes that are already settled")
    parser.add_argument("--dry-run", action="store_true", help="show the causes and the cost, and stop")
    for party in ("replayer", "recorder"):
        help = f"the {party}'s private key (default: RECORD.{party}.key)"
        parser.add_argument(f"--{party}-key", metavar="FILE", type=path, help=help)
    add_settings(parser, "1")
    parser.set_defaults(jobs=1)


def add_settings(parser: Parser, jobs: str) -> None:
    """The flags that `settings_of` reads, and those that say where to run."""
    world = parser.add_argument_group("the world")
    world.add_argument("--world", metavar="NAME", help="an installed world, or MODULE:FACTORY (default: the report's)")
    world.add_argument("--option", metavar="KEY=VALUE", action="append", default=[], help="for the world; repeatable")
    world.add_argument("--culpable", action="store_true", help="replay only the causes that contain a breach")
    test = parser.add_argument_group("the test, for a world that is not pinned")
    test.add_argument("--runs", metavar="N", type=count, help="in each arm (default: enough for either conclusion)")
    test.add_argument("--alpha", metavar="P", help="the most that a false confirmation may be likely (default: 0.01)")
    test.add_argument("--delta", metavar="P", help="the least fall in the harm's rate that counts (default: 0.25)")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--jobs", metavar="N", type=count, help=f"local processes (default: {jobs})")
    where.add_argument("--ray", metavar="ADDRESS", help="run on this Ray cluster")


def settings_of(arguments: argparse.Namespace) -> "Settings":
    from audita_cert.replays.plan import Settings

    if (arguments.jobs or 1) > 1024:
        raise InputError("--jobs is a number of processes, from 1 to 1024", "leave it out for the default")
    if any("=" not in option for option in arguments.option):
        raise InputError("an option for the world lacks its =", "write it like --option device=cpu")
    options = dict(option.split("=", 1) for option in arguments.option)
    given = {key: value for key in ("alpha", "delta") if (value := getattr(arguments, key)) is not None}
    return Settings(arguments.world, options, arguments.runs, culpable_only=arguments.culpable, **given)


def _prepare(arguments: argparse.Namespace) -> "Replay | Reproduction":
    from audita_cert.replays.rerun import Reproduction
    from audita_cert.replays.run import Replay
    from audita_check.files import load_trust, read_file

    if _is_record(arguments):
        if arguments.trust:
            raise InputError("--trust goes with a certificate", "leave it out, or give a certificate of this record")
        return Replay(arguments.file, settings_of(arguments), arguments.incident, arguments.harm, arguments.again)
    data = read_file(arguments.file)
    for option in ("incident", "harm", "again", "replayer_key", "recorder_key"):
        if getattr(arguments, option):
            raise InputError(f"--{option.replace('_', '-')} goes with a record", "leave it out, or give the record")
    try:
        return Reproduction(data, arguments.trust and load_trust(arguments.trust), settings_of(arguments))
    except Rejected as fault:
        message = f"this is neither a record nor a valid certificate ({fault})"
        raise InputError(message, "check the file and the trust file", str(arguments.file)) from None


def _is_record(arguments: argparse.Namespace) -> bool:
    """A record may be far larger than any certificate, so only its start is read. A pipe is never a record."""
    try:
        if not arguments.file.is_file():
            return False
        with arguments.file.open("rb") as file:
            return bool(file.read(6) == b"SQLite")
    except OSError:
        return False  # Reading it as a certificate then says what is wrong.


def show_cost(job: "Replay | Reproduction") -> dict[str, int]:
    from audita_cert.replays.plan import cost

    total, causes = cost(job.stage, job.experiments), sum(one.intervention is not None for one in job.experiments)
    spent = ", ".join(f"{amount} {unit}" for unit, amount in total.items())
    world = f"{'pinned' if job.stage.world.pinned else 'statistical'} world {quoted(job.stage.choice.name)}"
    note(f"Causes to replay in the {world}: {causes}. Cost: at most {spent}.")
    return total


def _run(arguments: argparse.Namespace) -> int:
    from audita_cert.common.progress import progress_bar
    from audita_cert.replays.run import Replay, load_keys
    from audita_replay.batch import workers

    job = _prepare(arguments)
    total = show_cost(job)
    if isinstance(job, Replay) and total["runs"] and job.stage.world.reads:
        kinds = ", ".join(map(quoted, sorted(job.stage.world.reads)))
        note(f"Certificates of this incident will then show every field of: {kinds}.")
    if arguments.dry_run:
        reports = [one.report() for one in job.experiments]
    elif isinstance(job, Replay):
        keys = load_keys(arguments.file, arguments.replayer_key, arguments.recorder_key)
        with workers(arguments.jobs, arguments.ray) as mapper, progress_bar("Replaying") as progress:
            reports = job.run(keys, mapper, progress)
    else:
        with workers(arguments.jobs, arguments.ray) as mapper, progress_bar("Replaying") as progress:
            reports = job.run(mapper, progress)
    lines = [line for report in reports for line in _lines(report)] or ["There is no cause to replay."]
    show(arguments, {"world": job.stage.choice.name, "cost": total, "causes": reports}, lines)
    if isinstance(job, Replay) and total["runs"] and not arguments.dry_run:
        note("The plans and results are sealed. The next `audita audit` carries them.")
    agreed = (r["outcome"] == "confirmed" if r.get("reproduced") is None else r["reproduced"] for r in reports)
    return 0 if arguments.dry_run or all(agreed) else 1


def _lines(report: dict[str, Any]) -> Iterator[str]:
    from audita_check.output.text import runs_in_words

    again = {True: ", reproduced", False: ", NOT REPRODUCED", None: ""}[report.get("reproduced")]
    sealed = f" (sealed as {report['sealed']})" if report.get("sealed") and report["reproduced"] is not True else ""
    yield f"{report['outcome'].upper()}{again}{sealed}. Flipped:"
    yield from (f"  - {name}" for name in report["flipped"])
    if report["result"]:
        yield f"  {runs_in_words(report, report['result'])}"
    yield from (f"  Note: {text}" for text in report["notes"])
