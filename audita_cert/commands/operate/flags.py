"""The help and the flags of the commands for operating a live log."""

from audita_cert.client.limits import DEFAULT_RATE, DEFAULT_WAITING
from audita_cert.commands.framework.options import (
    READER,
    STORED,
    add_source,
    count,
    location,
    path,
    period,
    shared,
    whole,
)
from audita_cert.commands.framework.parser import Commands, Parser, command

RECORDER_PORT, WITNESS_PORT, GATE_PORT = 8740, 8741, 8742


def declare(commands: Commands) -> None:
    _keygen(commands)
    _trust(commands)
    _serve(commands)
    _revise(commands)
    _enroll(commands)
    _hand_over(commands)
    _rotate(commands)
    _revoke(commands)
    _outage(commands)
    _witness(commands)
    _mirror(commands)
    _gate(commands)
    _conformance(commands)
    _tap(commands)
    _mcp(commands)


def _keygen(commands: Commands) -> None:
    parser = command(
        commands,
        "keygen",
        "make a key",
        "Only its owner can read the private key. The public key goes in FILE.pub.",
        examples=["audita keygen planner.key"],
    )
    parser.add_argument("file", metavar="FILE", type=path, help="a new file for the private key")


def _trust(commands: Commands) -> None:
    parser = command(
        commands,
        "trust",
        "write the trust file of a log",
        "It holds only public keys. Every client and reader needs it.",
        examples=[
            "audita trust --origin plant.example/line-3 --recorder recorder.key.pub --operator operator.key.pub"
            " --out line.trust"
        ],
    )
    option = parser.add_argument
    option("--origin", metavar="NAME", required=True, help="the name of the log, such as plant.example/line-3")
    for party in ("recorder", "operator"):
        help = f"the {party}'s .pub file, or the public key itself; may be repeated"
        option(f"--{party}", metavar="KEY", type=location, action="append", required=True, help=help)
    witness = "a witness's name and .pub file, or its C2SP verifier key; may be repeated"
    option("--witness", metavar="NAME=KEY", action="append", default=[], help=witness)
    option("--quorum", metavar="N", type=whole, help="how many witnesses must cosign (default: more than half)")
    shared(parser, "--out")


def _serve(commands: Commands) -> None:
    parser = command(
        commands,
        "serve",
        "run the recorder of a log, over HTTP",
        "It alone holds the log's key, and acknowledges only what is durable.",
        examples=["audita serve line.record --new --key recorder.key --trust line.trust --readers readers.txt"],
        result=False,
    )
    option = parser.add_argument
    option("record", metavar="RECORD", type=location, help=STORED)
    shared(parser, "--key", required=True, help="the recorder's private key")
    shared(parser, "--trust", help="the log's public keys: needed with --new, and to change them")
    option("--new", action="store_true", help="start the log; give this only the first time")
    option("--readers", metavar="FILE", type=path, help="public keys that may read, one on each line (default: none)")
    option(
        "--witness-url",
        metavar="URL",
        action="append",
        default=[],
        help="a witness to ask; may be repeated",
    )
    shared(parser, "--ca", help="the certificates that vouch for the witnesses' TLS")
    shared(
        parser,
        "--vault",
        help="encrypt fields with the keys in this file, which --new makes "
        "(default: none for a file, and beside --key for PostgreSQL)",
    )
    often = "how often to seal new entries (default: 5); a quiet log is sealed once in 60 of these"
    option("--seal-every", metavar="SECONDS", type=period, default=5.0, help=often)
    rate = f"statements a second for each key (default: {DEFAULT_RATE})"
    option("--rate", metavar="N", type=count, default=DEFAULT_RATE, help=rate)
    waiting = f"requests held at once (default: {DEFAULT_WAITING})"
    option("--waiting", metavar="N", type=count, default=DEFAULT_WAITING, help=waiting)
    spans = parser.add_argument_group("taking spans at /v1/traces, from an OTLP exporter")
    spans.add_argument("--otlp-key", metavar="FILE", type=path, help="the private key of the principal that signs them")
    spans.add_argument(
        "--otlp-token-file", metavar="FILE", type=path, help="the bearer token that an exporter must show"
    )
    _add_address(parser, RECORDER_PORT)


def _revise(commands: Commands) -> None:
    more = "The first one begins the log. Agents are refused until their owners accept the new one."
    parser = _governing(commands, "revise", "seal a revision of the registry in a live log", more, "warehouse.duty")
    parser.add_argument("registry", metavar="REGISTRY", type=path, help="a file in the duty language")
    grace = "for a new log: how far a clock may run ahead, and how long an audit waits after a report (default: 10)"
    parser.add_argument("--grace", metavar="SECONDS", type=period, help=grace)
    latency = "for a new log: a statement that is recorded within this is taken at its signed time (default: 0.25)"
    parser.add_argument("--latency", metavar="SECONDS", type=period, help=latency)


def _enroll(commands: Commands) -> None:
    more, example = "Its duties begin when it accepts the registry.", "amr-7 --role robot --public amr-7.key.pub"
    parser = _governing(commands, "enroll", "admit a principal to a live log", more, example)
    parser.add_argument("principal", metavar="PRINCIPAL", help="its name")
    role = "a role in the registry, or @replayer. None can be added later; may be repeated"
    parser.add_argument("--role", metavar="ROLE", action="append", required=True, help=role)
    shared(parser, "--public")
    parser.add_argument("--custodian", action="store_true", help="it has no key, and the operator signs in its name")
    parser.add_argument("--organisation", metavar="NAME", help="who answers for it. Verdicts gather findings by this")


def _hand_over(commands: Commands) -> None:
    parser = command(
        commands,
        "hand-over",
        "have a principal's key sign that a new one takes its place",
        "The principal's owner runs this, with the agent stopped. It needs no operator, and also follows a rotation.",
        examples=[
            "audita hand-over amr-7 --new-key amr-7-new.key --url http://127.0.0.1:8740 --key amr-7.key"
            " --trust line.trust"
        ],
    )
    parser.add_argument("principal", metavar="PRINCIPAL", help="its name")
    parser.add_argument("--new-key", metavar="FILE", type=path, required=True, help="the new private key")
    journal = "the agent's journal (default: the one that a client keeps in this user's state folder)"
    parser.add_argument("--journal", metavar="FILE", type=path, help=journal)
    shared(parser, "--url", "--trust", required=True)
    shared(parser, "--key", required=True, help="the principal's present private key")
    shared(parser, "--ca")


def _rotate(commands: Commands) -> None:
    more = (
        "What it signed before stands. What the new key signs can neither convict nor clear it, until its old key "
        "agrees with `audita hand-over`. This also ends a revocation."
    )
    parser = _governing(commands, "rotate", "give a principal a new key", more, "amr-7 --public amr-7-new.key.pub")
    parser.add_argument("principal", metavar="PRINCIPAL", help="its name")
    shared(parser, "--public", required=True)


def _revoke(commands: Commands) -> None:
    parser = _governing(commands, "revoke", "withdraw a principal's key", "What it signed before stands.", "amr-7")
    parser.add_argument("principal", metavar="PRINCIPAL", help="its name")


def _outage(commands: Commands) -> None:
    more = "The mark is a note for whoever reads the log. No finding depends on it."
    _governing(commands, "outage", "mark that statements may have been held up until now", more, "")


def _witness(commands: Commands) -> None:
    parser = command(
        commands,
        "witness",
        "cosign a log's checkpoints, so that it cannot fork unseen",
        "It speaks C2SP tlog-witness, and cosigns a checkpoint only if that extends the last one that it cosigned.",
        examples=["audita witness witness.state --name insurer.example --key witness.key --trust line.trust"],
        result=False,
    )
    option = parser.add_argument
    option("state", metavar="STATE", type=path, help="the file that holds what it last cosigned; made if absent")
    option("--name", metavar="NAME", required=True, help="its name in trust files")
    shared(parser, "--key", required=True, help="its private key")
    shared(parser, "--trust", action="append", default=[], help="follow this file's logs; may be repeated")
    follow = "follow the log with this C2SP verifier key; may be repeated"
    option("--log", metavar="VKEY", action="append", default=[], help=follow)
    _add_address(parser, WITNESS_PORT)


def _mirror(commands: Commands) -> None:
    parser = command(
        commands,
        "mirror",
        "keep a verified replica of a log, and prove any fork",
        "It runs until it is stopped, or meets a fork. With --json, each report is an object on a line of its own.",
        examples=[f"audita mirror https://recorder.example:8740 --out replica.record {READER}"],
        no="the recorder broke its rules or forked",
    )
    add_source(parser, "a recorder's URL, or a postgresql:// URL")
    parser.add_argument("--every", metavar="SECONDS", type=period, default=5.0, help="how often to look (default: 5)")
    parser.set_defaults(seal=False)


def _gate(commands: Commands) -> None:
    parser = command(
        commands,
        "gate",
        "run a gate, which allows or refuses proposed actions",
        "It rules on each by the sealed prohibitions, and records the ruling. "
        "Its key must be enrolled, and be among the recorder's readers.",
        examples=["audita gate warden --url http://127.0.0.1:8740 --key warden.key --trust line.trust --accept ID"],
        result=False,
    )
    parser.add_argument("name", metavar="NAME", help="the name under which the gate is enrolled")
    shared(parser, "--url", "--trust", required=True)
    shared(parser, "--key", required=True, help="the gate's private key")
    shared(parser, "--accept", required=True, help="the registry revision that you agree to enforce")
    parser.add_argument(
        "--journal", metavar="FILE", type=path, help="its journal (default: in this user's state folder)"
    )
    shared(parser, "--ca", "--host")
    shared(parser, "--port", default=GATE_PORT)


def _conformance(commands: Commands) -> None:
    parser = command(
        commands,
        "conformance",
        "certify that no action went round the gate",
        "Every action must have had its own allow, and every decision must be the one that the rules give.",
        examples=["audita conformance office.record --out conformance.json"],
        no="that is not so. It then names each fault, and writes nothing",
    )
    parser.add_argument("record", metavar="RECORD", type=location, help="a record, which is only read")
    shared(parser, "--out", metavar="CERT", help="where to write the certificate")
    shared(parser, "--from", "--to")


def _tap(commands: Commands) -> None:
    parser = command(
        commands,
        "tap",
        "record an MQTT broker's traffic, without touching it",
        "It runs until it is stopped, and never publishes. "
        "The custodian signs in the publishers' names, and each verdict says so.",
        examples=[
            "audita tap fleet.toml --broker mqtt://127.0.0.1:1883 --registry fleet.duty --out fleet.record",
            "audita tap fleet.toml --broker mqtts://broker.example --url http://127.0.0.1:8740"
            " --key operator.key --trust line.trust --accept ID",
        ],
        no="a message was lost",
    )
    option = parser.add_argument
    option("mapping", metavar="MAPPING", type=path, help="a TOML file that says which topics are which kinds")
    option("--broker", metavar="URL", required=True, help="mqtt://HOST:PORT, or mqtts:// for TLS")
    option("--broker-ca", metavar="FILE", type=path, help="the certificates that vouch for the broker's TLS")
    option("--user", metavar="NAME", help="the tap's account at the broker")
    option("--password-file", metavar="FILE", type=path, help="its password, on the first line")
    option("--session", metavar="NAME", help="have the broker keep messages while the tap is away")
    option(
        "--broker-queue", metavar="N", type=whole, help="how many it queues (default: Mosquitto 2, 1000; others, 100)"
    )
    option("--count", metavar="N", type=whole, help="stop after this many messages")
    own = parser.add_argument_group("into a new record")
    shared(own, "--registry")
    shared(own, "--out", metavar="RECORD", required=False, help="a new file; it also writes RECORD.trust")
    live = parser.add_argument_group("or into a running recorder")
    shared(live, "--url", "--trust", "--ca")
    shared(live, "--key", help="the operator's private key")
    shared(live, "--accept", help="the registry revision to accept in the publishers' names")


def _mcp(commands: Commands) -> None:
    parser = command(
        commands,
        "mcp",
        "record and gate an agent's calls to an MCP server",
        "The agent takes this for its server. A call that a duty forbids comes back to the model as a tool error. "
        "The custodian signs in the names of the agent and the server, and each verdict says so.",
        examples=[
            "audita mcp --registry shop.duty --out shop.record --port 8743 --server-url https://shop.example/mcp",
            "audita mcp --registry shop.duty --out shop.record -- python shop_server.py",
        ],
        result=False,
    )
    option = parser.add_argument
    option("server_command", metavar="COMMAND", nargs="*", help="after `--`, the command that starts the server")
    option("--server-url", metavar="URL", help="or the address of a server that speaks streamable HTTP")
    option("--server-token-file", metavar="FILE", type=path, help="its bearer token, on the first line")
    shared(parser, "--port", help="serve streamable HTTP on this port of 127.0.0.1, and not stdio; 0 picks a free one")
    option("--agent", metavar="NAME", default="agent", help="the agent's name in the log (default: agent)")
    option("--server", metavar="NAME", default="server", help="the server's name in the log (default: server)")
    option("--no-gate", action="store_true", help="record every call, and refuse none")
    own = parser.add_argument_group("into a record of its own")
    shared(own, "--registry")
    kept = "a new file, or one that it made before; its trust file and its keys lie beside it"
    shared(own, "--out", metavar="RECORD", required=False, help=kept)
    live = parser.add_argument_group("or into a running recorder")
    shared(live, "--url", "--trust", "--ca")
    shared(live, "--key", help="the operator's private key")
    shared(live, "--accept", help="the registry revision to accept in the names of the agent and the server")
    live.add_argument("--gate-url", metavar="URL", help="a running `audita gate`")
    live.add_argument("--gate", metavar="NAME", help="the name under which that is enrolled")
    live.add_argument("--gate-key", metavar="KEY", type=location, help="its .pub file, or the public key itself")


def _governing(commands: Commands, name: str, summary: str, more: str, example: str) -> Parser:
    """A command that the operator of a live log runs with its key."""
    log = "--url http://127.0.0.1:8740 --key operator.key --trust line.trust"
    parser = command(commands, name, summary, more, examples=[" ".join(filter(None, ["audita", name, example, log]))])
    group = parser.add_argument_group("the log")
    shared(group, "--url", "--trust", required=True)
    shared(group, "--key", required=True, help="the operator's private key")
    shared(group, "--ca")
    return parser


def _add_address(parser: Parser, port: int) -> None:
    group = parser.add_argument_group("listening")
    shared(group, "--host")
    shared(group, "--port", default=port)
    group.add_argument("--tls-cert", metavar="FILE", type=path, help="serve HTTPS with this PEM certificate chain")
    group.add_argument("--tls-key", metavar="FILE", type=path, help="the certificate's private key")
    group.add_argument("--plain-http", action="store_true", help="allow an address beyond loopback without TLS")
