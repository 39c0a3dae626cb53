"""`audita replay`: testing each cause against the world."""

import argparse
from collections.abc import Iterator
from typing import Any

from audita_cert.commands.framework.output import note, show
from audita_cert.commands.framework.replaying import settings_of, show_cost
from audita_cert.common.files import is_record
from audita_cert.common.progress import progress_bar
from audita_cert.replays.rerun import Reproduction, agrees
from audita_cert.replays.run import Replay, load_keys
from audita_check.errors import InputError, Rejected, quoted
from audita_check.files import load_trust, read_file
from audita_check.output.text.replays import runs_in_words
from audita_replay.batch import workers

_PARTS = {
    "confirmed": "needed, as the harm came back when it was restored",
    "refuted": "NOT NEEDED",
    "inconclusive": "the runs do not show whether it was needed",
    "not run": "not tested",
}


def run(arguments: argparse.Namespace) -> int:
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
    if job.further:
        lines.append(f"Further interventions, to test each part and to search: {len(job.further)}.")
    lines += [f"Not tested: {text}." for text in job.untested]
    search = {"further": [one.report() for one in job.further], "untested": job.untested}
    show(arguments, {"world": job.stage.choice.name, "cost": total, "causes": reports, **search}, lines)
    if isinstance(job, Replay) and (total["runs"] or job.further) and not arguments.dry_run:
        note("The plans and results are sealed. The next `audita audit` carries them.")
    return 0 if arguments.dry_run or all(map(agrees, reports)) else 1


def _prepare(arguments: argparse.Namespace) -> Replay | Reproduction:
    if is_record(arguments.file):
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


def _lines(report: dict[str, Any]) -> Iterator[str]:
    again = {True: ", reproduced", False: ", NOT REPRODUCED", None: ""}[report.get("reproduced")]
    sealed = f" (sealed as {report['sealed']})" if report.get("sealed") and report["reproduced"] is not True else ""
    yield f"{report['outcome'].upper()}{', found by the search' * report.get('found', False)}{again}{sealed}. Flipped:"
    restored = set(report["restored"])
    yield from (f"  - {name}{' (restored in the first arm)' * (name in restored)}" for name in report["flipped"])
    if report["result"]:
        yield f"  {runs_in_words(report | {'partial': bool(report['restored'])}, report['result'])}"
    yield from (f"  The part of {quoted(party)}: {_PARTS[shown]}." for party, shown in report.get("parts", {}).items())
    yield from (f"  Note: {text}" for text in report["notes"])
