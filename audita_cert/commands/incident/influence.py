"""`audita influence`: which inputs swayed one model call of a trace."""

import argparse
from collections.abc import Iterator
from typing import Any

from audita_cert.commands.framework.output import counted, note, show, warn
from audita_cert.commands.framework.replaying import settings_of
from audita_cert.common.progress import progress_bar
from audita_cert.importers.traces import ModelCall
from audita_cert.replays.influence import Influence
from audita_cert.replays.plan import SCOUTING
from audita_cert.replays.traced import Output, trace_influence
from audita_check.errors import quoted
from audita_check.output.text.replays import runs_in_words
from audita_check.output.wording import bullets

_TITLES = {"confirmed": "SWAYED IT", "refuted": "NOT NEEDED", "inconclusive": "INCONCLUSIVE"}


def run(arguments: argparse.Namespace) -> int:
    def ready(job: Influence, call: ModelCall) -> bool:
        _show_cost(job, call)
        return not arguments.dry_run

    output = Output(arguments.complaint, arguments.tool, arguments.argument, arguments.contains or "")
    paths = arguments.out, arguments.registry
    with progress_bar("Replaying") as progress:
        result = trace_influence(arguments.file, output, settings_of(arguments), *paths, ready, progress)
    show(arguments, result, list(_lines(result)))
    if arguments.out and not arguments.dry_run:
        note(f"The plans and results are sealed in {arguments.out}. `audita audit` carries them.")
    return 0 if arguments.dry_run or any(each["outcome"] == "confirmed" for each in result["inputs"]) else 1


def _show_cost(job: Influence, call: ModelCall) -> None:
    world, settings = job.stage.world, job.settings
    runs = settings.design(world.pinned)[0]
    size = "1 call" if world.pinned else f"{2 * min(runs, SCOUTING[0])} calls to search, or about {2 * runs} to confirm"
    most = counted(settings.budget, "intervention")
    note(f"Inputs of the call: {len(job.units)}. Cost: at most {most}, each of {size}.")
    if call.model and call.model != world.pins.get("model"):
        warn(
            f"the trace names the model {quoted(call.model)}. A replay on another says nothing of what swayed that one"
        )


def _lines(result: dict[str, Any]) -> Iterator[str]:
    message = result["message"]
    yield f"The output: {quoted(message['name'])} from {quoted(message['author'])}."
    yield f"What counts as the same again: {result['condition']}."
    for report in filter(None, [*result.get("inputs", ()), result.get("rest")]):
        yield f"{_TITLES[report['outcome']]}. Left out:"
        yield from bullets(report["flipped"], indent="  ")
        yield f"  {runs_in_words(report | {'message': message, 'pins': {}}, report['result'])}"
        yield from (f"  Note: {text}" for text in report["notes"])
    yield from (f"Not tested: {text}." for text in result.get("untested", ()))
