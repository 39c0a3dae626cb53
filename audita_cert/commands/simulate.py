"""`audita simulate`: a record of one incident in the simulated facility."""

import argparse

from audita_cert.commands.options import shared, whole
from audita_cert.commands.output import note, show, typed
from audita_cert.commands.parsing import Commands, command
from audita_cert.common.files import read_text


def register(commands: Commands) -> None:
    parser = command(
        commands,
        "simulate",
        _run,
        "record an incident in a simulated facility",
        "Beside RECORD it writes RECORD.trust, and the private keys RECORD.recorder.key and RECORD.replayer.key, "
        "which `audita replay` uses.\n\n"
        "The families are redundancy, inert-twin, preemption, omission, delegation, unexpected-startup, "
        "defeated-protection, mixed, accident (nobody breaches), and the blame-shift attacks conditioning and "
        "stripping.",
        examples=["audita simulate redundancy --seed 7 --out aisle.record"],
    )
    parser.add_argument("family", metavar="FAMILY", help="the pattern of the incident")
    parser.add_argument("--seed", metavar="N", type=whole, default=0, help="which draw of the family (default: 0)")
    shared(parser, "--out", metavar="RECORD", help="where to write the new record")
    shared(parser, "--harm", help="collision, near_miss or ruined_batch (default: by the seed)")
    shared(parser, "--registry", help="other duties over the facility's kinds")


def _run(arguments: argparse.Namespace) -> int:
    from audita_cert.replays.simulate import simulate
    from audita_dsl import compile_registry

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
