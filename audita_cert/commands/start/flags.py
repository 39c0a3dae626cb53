"""The help and the flags of the commands for a first look, and for reading a certificate."""

from audita_cert.commands.framework.options import location, path, shared
from audita_cert.commands.framework.parser import Commands, command

SHELLS = ("bash", "zsh", "fish")


def declare(commands: Commands) -> None:
    _demo(commands)
    _completion(commands)
    _report(commands)
    _bundle(commands)
    _reissue(commands)


def _demo(commands: Commands) -> None:
    parser = command(
        commands,
        "demo",
        "simulate an incident, certify it, check it and write a report",
        "It also replays the incident, and shows the checker rejecting a tampered copy of the certificate. "
        "A folder that holds an earlier run keeps it, and gets a subfolder for this one.",
        examples=["audita demo --out tour"],
        no="the checker rejects the certificate, or accepts the tampered copy",
    )
    shared(parser, "--out", metavar="DIR", required=False, help="where to leave the files (default: a new folder)")


def _completion(commands: Commands) -> None:
    parser = command(
        commands,
        "completion",
        "print the script that makes Tab work in your shell",
        "It covers `audita` and `audita-check`. Put the line for your shell in its start-up file: "
        "~/.bashrc, ~/.zshrc (after `compinit`) or ~/.config/fish/config.fish.",
        examples=[
            'eval "$(audita completion bash)"',
            'eval "$(audita completion zsh)"',
            "audita completion fish | source",
        ],
        result=False,
    )
    parser.add_argument("shell", metavar="SHELL", choices=SHELLS, help=", ".join(SHELLS))


def _report(commands: Commands) -> None:
    parser = command(
        commands,
        "report",
        "check a certificate, and write a report that people can read",
        "The report is one HTML file, with no scripts and no outside requests, and it can be printed. It says only "
        "what the checker verified. The same certificate and trust file always give the same bytes.",
        examples=["audita report incident.cert.json --trust incident.record.trust --out report.html"],
        no="the certificate is invalid, and then writes nothing",
    )
    parser.add_argument("certificate", metavar="CERT", type=path, help="a certificate of any kind, or a case")
    shared(parser, "--trust", help="the keys that you trust; needed unless the certificate is of a bare model")
    shared(parser, "--out", help="where to write the page; it replaces no file but another report")


def _bundle(commands: Commands) -> None:
    parser = command(
        commands,
        "bundle",
        "pack a certificate and your declaration into one case",
        "The case is a zip file, which `audita-check` and the offline page read. It holds a copy of the trust file, "
        "which they never trust: the reader needs their own. Only --tsa makes a request, and sends only a digest.",
        examples=[
            "audita bundle incident.cert.json --trust line.trust --out case.zip",
            "audita bundle incident.cert.json --trust line.trust --record line.record --out case.zip",
        ],
        no="the certificate is invalid, and then writes nothing",
    )
    add = parser.add_argument
    add("certificate", metavar="CERT", type=path, help="a certificate of any kind")
    shared(parser, "--trust", help="the keys that you trust; needed unless the certificate is of a bare model")
    shared(parser, "--out", help="a new zip file")
    shared(parser, "--key", help="your private key, to sign a declaration")
    add("--name", metavar="NAME", help="who you are, for the declaration")
    add("--statement", metavar="FILE", type=path, help="what you did, as plain text, for the declaration")
    add("--record", metavar="RECORD", type=location, help="prove that its latest checkpoint is of the same history")
    saved = "prove the same of a checkpoint that you saved, earlier or later; may be repeated"
    add("--checkpoint", metavar="FILE", type=path, action="append", default=[], help=saved)
    shared(parser, "--vault")
    add("--tsa", metavar="URL", help="get an RFC 3161 time stamp from this authority")
    add("--tsa-root", metavar="FILE", type=path, help="that authority's root certificate, as PEM")


def _reissue(commands: Commands) -> None:
    parser = command(
        commands,
        "reissue",
        "judge a format-1 certificate's evidence by today's rules",
        "It needs no record. It verifies the evidence, makes a certificate of the same kind, and lists each finding "
        "that differs from the old claim.",
        examples=["audita reissue old.cert.json --trust line.trust --out new.cert.json"],
        no="the evidence is invalid, or no longer bears out a certificate of that kind",
    )
    parser.add_argument("certificate", metavar="CERT", type=path, help="a format-1 certificate, which is only read")
    shared(parser, "--trust", help="the keys that you trust; needed unless the certificate is of a bare model")
    shared(parser, "--out", metavar="CERT", help="where to write the new certificate")
    shared(parser, "--timeout")
