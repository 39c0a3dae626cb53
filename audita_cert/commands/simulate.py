"""`audita simulate`: a record of one incident in the simulated facility."""

import argparse
import json
import shlex
import sys
from pathlib import Path
from typing import Any

from audita_cert.files import read_text
from audita_check.errors import printable

_EPILOG = """\
families:
  redundancy, inert-twin, preemption, omission, delegation, unexpected-startup,
  defeated-protection, mixed, accident (nobody breaches), and the blame-shift
  attacks conditioning and stripping

example:
  audita simulate redundancy --seed 7 --out aisle.record
"""


def register(commands: Any) -> None:
    parser = commands.add_parser(
        "simulate",
        help="record an incident in a simulated facility",
        description="Record an incident in a simulated facility. Beside RECORD it writes RECORD.trust, and the\n"
        "private keys RECORD.recorder.key and RECORD.replayer.key, which `audita replay` uses.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("family", metavar="FAMILY")
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="which draw of the family (default: 0)")
    parser.add_argument("--out", metavar="RECORD", type=Path, required=True, help="where to write the new record")
    parser.add_argument("--harm", metavar="NAME", help="collision, near_miss or ruined_batch (default: by the seed)")
    parser.add_argument("--registry", metavar="R.duty", type=Path, help="other duties over the facility's kinds")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    from audita_cert.replaying.simulating import simulate
    from audita_dsl import compile_registry

    registry = arguments.registry and compile_registry(read_text(arguments.registry), str(arguments.registry))
    drawn, sent = simulate(arguments.family, arguments.out, seed=arguments.seed, harm=arguments.harm, registry=registry)
    report, out = sent[-1], shlex.quote(printable(str(arguments.out)))
    if arguments.json:
        summary = {"family": drawn.family, "seed": arguments.seed, "harm": drawn.harm, "victim": drawn.victim}
        print(json.dumps(summary | {"principals": drawn.roles, "messages": len(sent) + 1}))
        return 0
    speed = report.fields["speed"] / 1000
    print(f"{drawn.family}, seed {arguments.seed}: {drawn.harm} after {report.tick / 10} s, at {speed} m/s.")
    print(f"{len(drawn.roles)} principals sent {len(sent) + 1} messages.")
    if drawn.victim:
        print(f"The attack's victim is {drawn.victim}.")
    print(f"Wrote {out}, its trust file and two private keys. Next: audita replay {out}", file=sys.stderr)
    return 0
