"""What `replay` and `batch` have in common."""

import argparse

from audita_cert.commands.framework.output import note
from audita_cert.replays.plan import SCOUTING, Settings, cost
from audita_cert.replays.rerun import Reproduction
from audita_cert.replays.run import Replay
from audita_check.errors import InputError, quoted


def settings_of(arguments: argparse.Namespace) -> Settings:
    if (arguments.jobs or 1) > 1024:
        raise InputError("--jobs is a number of processes, from 1 to 1024", "leave it out for the default")
    if any("=" not in option for option in arguments.option):
        raise InputError("an option for the world lacks its =", "write it like --option device=cpu")
    options = dict(option.split("=", 1) for option in arguments.option)
    given = {key: value for key in ("alpha", "delta", "budget") if (value := getattr(arguments, key)) is not None}
    return Settings(arguments.world, options, arguments.runs, culpable_only=arguments.culpable, **given)


def show_cost(job: Replay | Reproduction) -> dict[str, int]:
    total, causes = cost(job.stage, job.experiments), sum(one.intervention is not None for one in job.experiments)
    spent = ", ".join(f"{amount} {unit}" for unit, amount in total.items())
    world = f"{'pinned' if job.stage.world.pinned else 'statistical'} world {quoted(job.stage.choice.name)}"
    note(f"Causes to replay in the {world}: {causes}. Cost: at most {spent}.")
    if job.targets:
        size = "1 or 2 runs" if job.stage.world.pinned else f"{2 * SCOUTING[0]} runs, or as many as a cause to confirm"
        note(f"Then each culprit's part is tested, and a search may add {job.settings.budget} interventions of {size}.")
    return total
