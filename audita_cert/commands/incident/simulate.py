"""`audita simulate`: a record of one incident in the simulated facility."""

import argparse

from audita_cert.commands.framework.output import note, show, typed
from audita_cert.common.files import read_text
from audita_cert.replays.simulate import simulate
from audita_dsl import compile_registry


def run(arguments: argparse.Namespace) -> int:
    registry = arguments.registry and compile_registry(read_text(arguments.registry), str(arguments.registry))
    drawn, sent = simulate(arguments.family, arguments.out, seed=arguments.seed, harm=arguments.harm, registry=registry)
    report, messages = sent[-1], len(sent) + 1
    speed = report.fields["speed"] / 1000
    lines = [
        f"{drawn.family}, seed {arguments.seed}: {drawn.harm} after {report.tick / 10} s, at {speed} m/s.",
        f"{len(drawn.roles)} principals sent {messages} messages.",
        *([f"The attack's victim is {drawn.victim}."] if drawn.victim else []),
    ]
    summary = {"family": drawn.family, "seed": arguments.seed, "harm": drawn.harm, "victim": drawn.victim}
    show(arguments, summary | {"principals": drawn.roles, "messages": messages}, lines)
    replay = typed("audita", "replay", arguments.out)
    note(f"Wrote {arguments.out}, its trust file and two private keys. Next: {replay}")
    return 0
