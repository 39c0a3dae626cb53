"""The help and the flags of the commands for auditing an incident."""

from audita_cert.commands.framework.options import OWN_KEYS, STORED, count, location, path, shared, whole
from audita_cert.commands.framework.parser import Commands, Parser, command


def declare(commands: Commands) -> None:
    _import(commands)
    _spans(commands)
    _complain(commands)
    _audit(commands)
    _exonerate(commands)
    _blame_shift(commands)
    _replay(commands)
    _influence(commands)
    _batch(commands)
    _solve(commands)
    _simulate(commands)


def _import(commands: Commands) -> None:
    parser = command(
        commands,
        "import",
        "turn logs, bags, an agent trace or a chat into a sealed record",
        "It also writes RECORD.trust. The importer signs in everyone's name, "
        "so each verdict on the record says that it was imported. "
        "CSV, MCAP, ROS bags and saved MQTT traffic are read through a mapping. Without one, it prints a draft.",
        examples=[
            "audita import accident.jsonl --registry warehouse.duty --out accident.record",
            "audita import trace.json --complaint final --out trace.record",
            "audita import alarms.csv > site.toml",
            "audita import robot.mcap alarms.csv --mapping site.toml --registry site.duty --out site.record",
        ],
    )
    what = "an event file, a trace, a chat log, CSV, a bag or saved MQTT traffic; several are merged into one incident"
    parser.add_argument("files", metavar="FILE", nargs="+", type=path, help=what)
    shared(parser, "--out", metavar="RECORD", required=False)
    parser.add_argument("--mapping", metavar="MAPPING", type=path, help="a TOML file that says how to read the files")
    shared(parser, "--registry", help="the duties, in the duty language; a trace has stock ones")
    parser.add_argument("--complaint", metavar="SPAN", help="in a trace or a chat, the output that is complained of")


def _spans(commands: Commands) -> None:
    parser = command(
        commands,
        "spans",
        "take one trace out of the spans that a recorder has kept",
        "It checks them against the sealed entries, and writes a file for `audita import`.",
        examples=["audita spans agents.record 4bf92f3577b34da6a3ce929d0e0e4736 --out trace.jsonl"],
    )
    parser.add_argument("record", metavar="RECORD", type=location, help=STORED)
    parser.add_argument("id", metavar="ID", help="the id of the trace, or of a span in it")
    shared(parser, "--out", "--vault")
    shared(parser, "--trust", help=OWN_KEYS)


def _complain(commands: Commands) -> None:
    parser = command(
        commands,
        "complain",
        "report a harmful call in a record that `audita mcp` made",
        "It signs with the keys beside the record, as custodian, and seals the record for an audit.",
        examples=["audita complain shop.record 42"],
    )
    parser.add_argument("record", metavar="RECORD", type=path, help="the file that --out named")
    entry = "the entry of the `call` or its `result`, as `audita log` lists it"
    parser.add_argument("position", metavar="POSITION", type=whole, help=entry)


def _audit(commands: Commands) -> None:
    parser = command(
        commands,
        "audit",
        "certify each principal's involvement, breaches and finding",
        "It exits 0 whoever is culpable: the findings are in the verdict.",
        examples=[
            "audita audit line.record --out incident.cert.json",
            "audita audit line.record --withhold drive-b --out partial.cert.json",
        ],
    )
    _add_incident(parser)
    other = "judge by the duties in this file; the result is advisory"
    parser.add_argument("--standard", metavar="REGISTRY", type=path, help=other)
    shared(parser, "--smtlib")
    parser.add_argument("--slice", metavar="FILE", type=path, help="also write the model of each completion as JSON")


def _exonerate(commands: Commands) -> None:
    parser = command(
        commands,
        "exonerate",
        "certify that one principal is not culpable",
        examples=["audita exonerate line.record amr-7 --out cleared.cert.json"],
        no="the record does not clear it",
    )
    _add_incident(parser)
    parser.add_argument("principal", metavar="PRINCIPAL", help="the party to clear")


def _blame_shift(commands: Commands) -> None:
    parser = command(
        commands,
        "blame-shift",
        "certify that others' breaches raised a victim's involvement",
        examples=["audita blame-shift line.record dispatch --out shifted.cert.json"],
        no="they did not, or the victim broke a duty itself",
    )
    _add_incident(parser)
    parser.add_argument("victim", metavar="VICTIM", help="a party that kept its duties")
    member = "consider this party's breaches (default: all others'); may be repeated"
    parser.add_argument("--coalition", metavar="NAME", action="append", help=member)


def _replay(commands: Commands) -> None:
    parser = command(
        commands,
        "replay",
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
    _add_settings(parser, "1")
    parser.set_defaults(jobs=1)


def _influence(commands: Commands) -> None:
    parser = command(
        commands,
        "influence",
        "find which inputs swayed a model",
        "It makes one model call of a trace or a chat log again, with some of its turns left out, and calls no tool. "
        "With --out it imports the trace and seals each plan and result there. Run again, it goes on from there.",
        examples=[
            "audita influence chat.json --complaint final --tool send_mail --option stack=transformers "
            "--option model=./model --out chat.record"
        ],
        no="no input is confirmed to have swayed the model",
    )
    parser.set_defaults(world=None, culpable=False, jobs=None)
    parser.add_argument("file", metavar="FILE", type=path, help="a trace or a chat log")
    parser.add_argument("--complaint", metavar="SPAN", help="the span whose output is complained of, or `final`")
    shared(parser, "--out", metavar="RECORD", required=False, help="the record to make or go on with (default: none)")
    shared(parser, "--registry", help="the duties for that record (default: the stock ones)")
    parser.add_argument("--dry-run", action="store_true", help="show the output that is tested and the cost, and stop")
    output = parser.add_argument_group("the output")
    output.add_argument("--tool", metavar="NAME", help="the last call to this tool (default: the last output)")
    help = "an argument that must be as recorded; repeatable (default: all but free text)"
    output.add_argument("--argument", metavar="NAME", action="append", default=[], help=help)
    output.add_argument("--contains", metavar="TEXT", help="words that it must hold; they are sealed openly")
    stack = parser.add_argument_group("the model")
    help = "stack, model, temperature, top_p, max_tokens, cache, or one of the stack's; repeatable"
    stack.add_argument("--option", metavar="KEY=VALUE", action="append", default=[], help=help)
    _add_test(parser, "the most interventions (default: 64)")


def _batch(commands: Commands) -> None:
    parser = command(
        commands,
        "batch",
        "audit every incident in several records, in parallel",
        "It writes a certificate for each, on local processes or a Ray cluster. An incident that fails does not stop "
        "the others, and the command then exits 2.",
        examples=["audita batch monday.record tuesday.record --replay --out certificates"],
    )
    parser.add_argument("records", metavar="RECORD", type=path, nargs="+", help="the records to audit")
    shared(parser, "--out", metavar="DIR", help="the folder for the certificates")
    parser.add_argument("--replay", action="store_true", help="first replay each incident, with the keys beside it")
    _add_settings(parser, "one for each core")


def _solve(commands: Commands) -> None:
    parser = command(
        commands,
        "solve",
        "grade the causes in a model file or a fault tree",
        "It needs no record. The certificate proves each owner's grade.",
        examples=[
            "audita solve rock-throwing.json --out rocks.cert.json",
            "audita solve cooling.xml --failed grid,diesel-a,pump-b --out cooling.cert.json",
        ],
    )
    model = "a model file (JSON), or the files of an Open-PSA fault tree (XML)"
    parser.add_argument("model", metavar="MODEL", type=path, nargs="+", help=model)
    shared(parser, "--out", metavar="CERT", help="where to write the certificate")
    shared(parser, "--timeout", "--search", "--smtlib")
    option = parser.add_argument_group("fault trees").add_argument
    failed = "the basic events or common causes that occurred, with commas; may be repeated"
    option("--failed", metavar="EVENTS", action="append", default=[], help=failed)
    house = "set a house event to true or false; may be repeated"
    option("--house", metavar="EVENT=VALUE", action="append", default=[], help=house)
    option("--top", metavar="GATE", help="the gate to explain, if there are several at the top")


def _simulate(commands: Commands) -> None:
    parser = command(
        commands,
        "simulate",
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


def _add_incident(parser: Parser) -> None:
    parser.add_argument("record", metavar="RECORD", type=location, help="a record, which is only read")
    shared(parser, "--out", metavar="CERT", help="where to write the certificate")
    shared(parser, "--incident", "--harm", "--timeout", "--search")
    withhold = "leave out this message's fields; may be repeated"
    parser.add_argument("--withhold", metavar="ID", action="append", default=[], help=withhold)
    field = "leave out one field, as KIND.FIELD or ID.FIELD; may be repeated"
    parser.add_argument("--withhold-field", metavar="FIELD", action="append", default=[], help=field)
    parser.add_argument("--all-fields", action="store_true", help="also show the fields that the verdict does not need")
    also = "in a large window, also examine this party, though the harm does not concern it; may be repeated"
    parser.add_argument("--examine", metavar="NAME", action="append", default=[], help=also)
    parser.add_argument("--examine-all", action="store_true", help="examine every party, however large the window")
    parser.set_defaults(standard=None, smtlib=None, slice=None)


def _add_settings(parser: Parser, jobs: str) -> None:
    """The flags that `settings_of` reads, and those that say where to run."""
    world = parser.add_argument_group("the world")
    world.add_argument("--world", metavar="NAME", help="an installed world, or MODULE:FACTORY (default: the report's)")
    world.add_argument("--option", metavar="KEY=VALUE", action="append", default=[], help="for the world; repeatable")
    world.add_argument("--culpable", action="store_true", help="replay only the causes that contain a breach")
    _add_test(parser, "the most interventions in the search for other causes (default: 64; 0 for no search)")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--jobs", metavar="N", type=count, help=f"local processes (default: {jobs})")
    where.add_argument("--ray", metavar="ADDRESS", help="run on this Ray cluster")


def _add_test(parser: Parser, budget: str) -> None:
    parser.add_argument("--budget", metavar="N", type=whole, help=budget)
    test = parser.add_argument_group("the test, for a world that is not pinned")
    test.add_argument("--runs", metavar="N", type=count, help="in each arm (default: enough for either conclusion)")
    test.add_argument("--alpha", metavar="P", help="the most that one plan spends of the 0.05 in all (default: 0.01)")
    test.add_argument("--delta", metavar="P", help="the least fall in the harm's rate that counts (default: 0.25)")
