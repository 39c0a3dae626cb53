"""The help and the flags of the commands for looking after a record."""

from audita_cert.commands.framework.options import OWN_KEYS, READER, STORED, add_source, location, path, shared, whole
from audita_cert.commands.framework.parser import Commands, Parser, command


def declare(commands: Commands) -> None:
    _log(commands)
    _verify(commands)
    _checkpoint(commands)
    _answer(commands)
    _shred(commands)
    _merge(commands)
    _fetch(commands)
    _archive(commands)


def _log(commands: Commands) -> None:
    parser = command(
        commands,
        "log",
        "list a record's sealed entries",
        "It checks them against the checkpoint. `audita verify` also checks their signatures.",
        examples=["audita log line.record", "audita log line.record --kind halt --last 500"],
    )
    parser.add_argument("record", metavar="RECORD", type=location, help=STORED)
    shared(parser, "--from", "--to")
    parser.add_argument("--last", metavar="N", type=whole, help="look only at the last N entries of those")
    parser.add_argument("--kind", metavar="KIND", help="only messages of this kind, and their receipts")
    parser.add_argument("--author", metavar="PRINCIPAL", help="only what this principal signed")
    shared(parser, "--vault")


def _verify(commands: Commands) -> None:
    parser = command(
        commands,
        "verify",
        "sort a record's entries into certified, suspect and missing",
        "It also checks an archive.",
        examples=["audita verify line.record --trust line.trust --checkpoint monday.checkpoint"],
        no="the record is not intact",
    )
    parser.add_argument("record", metavar="RECORD", type=location, help=f"{STORED}, or an archive")
    shared(parser, "--trust", help=OWN_KEYS)
    held = "a checkpoint that you hold, to show a fork or a cut tail; may be repeated"
    parser.add_argument("--checkpoint", metavar="FILE", type=path, action="append", default=[], help=held)
    _add_acknowledgements(parser)
    shared(parser, "--proof", help="where to write the proof of an equivocation, if there is one")
    shared(parser, "--vault")


def _checkpoint(commands: Commands) -> None:
    parser = command(
        commands,
        "checkpoint",
        "print a record's latest signed checkpoint",
        "Whoever keeps one can later show, with `audita verify`, that a copy was cut short or rewritten.",
        examples=["audita checkpoint line.record --out monday.checkpoint"],
    )
    parser.add_argument("record", metavar="RECORD", type=location, help=STORED)
    shared(parser, "--out", required=False, help="write it to a new file")


def _answer(commands: Commands) -> None:
    parser = command(
        commands,
        "answer",
        "record a party's journal late, so that it can settle its case",
        "It adds what the log lacks, and seals. If the recorder acknowledged an entry and sealed another in its "
        "place, it writes the proof.",
        examples=[
            "audita answer line.record supervisor.journal",
            "audita answer https://recorder.example:8740 supervisor.journal --key supervisor.key --trust line.trust",
        ],
        no="a statement was refused, or the recorder broke its word",
    )
    parser.add_argument("record", metavar="RECORD", type=location, help=f"{STORED}, or a recorder's URL")
    parser.add_argument("journal", metavar="JOURNAL", type=path, help="the party's journal, which is only read")
    shared(parser, "--trust", help=f"{OWN_KEYS}; needed with a recorder's URL")
    _add_acknowledgements(parser)
    shared(parser, "--proof")
    stored, served = map(parser.add_argument_group, ("for a record", "for a recorder's URL"))
    recorder = "the recorder's private key (default: RECORD.recorder.key)"
    stored.add_argument("--recorder-key", metavar="FILE", type=path, help=recorder)
    shared(stored, "--vault")
    shared(served, "--key", help="the party's private key, or the operator's")
    reader = "a reader's private key, to seal and to check acknowledgements (default: --key)"
    served.add_argument("--reader-key", metavar="FILE", type=path, help=reader)
    shared(served, "--ca")


def _add_acknowledgements(parser: Parser) -> None:
    kept = "a client's file of acknowledgements, to show a lost or rewritten entry; may be repeated"
    parser.add_argument("--acknowledgements", metavar="FILE", type=path, action="append", default=[], help=kept)


def _shred(commands: Commands) -> None:
    parser = command(
        commands,
        "shred",
        "destroy one message's fields for good",
        "Its signed header stays, and so does the seal. Other copies and earlier certificates are not touched.",
        examples=["audita shred line.record drive-b"],
        no="the fields are deleted, but a database that once stored them unencrypted may still hold them",
    )
    parser.add_argument("record", metavar="RECORD", type=location, help=STORED)
    parser.add_argument("id", metavar="ID", help="the message's name, AUTHOR:NAME, its id, or '#POSITION'")
    shared(parser, "--vault")


def _merge(commands: Commands) -> None:
    parser = command(
        commands,
        "merge",
        "fill a record's gaps from another party's copy",
        "Only what verifies is taken.",
        examples=["audita merge line.record insurer.record"],
        no="the copies are two histories. It then changes nothing, and writes the proof",
    )
    parser.add_argument("record", metavar="RECORD", type=location, help=STORED)
    parser.add_argument("other", metavar="COPY", type=location, help="another copy of the same log, which is only read")
    shared(parser, "--trust", help=OWN_KEYS)
    parser.add_argument("--restore-shredded", action="store_true", help="also bring back fields shredded in RECORD")
    shared(parser, "--proof", "--vault")


def _fetch(commands: Commands) -> None:
    parser = command(
        commands,
        "fetch",
        "make a verified copy of a log, or restore an archive",
        "It copies up to the latest cosigned checkpoint. Run it again to bring the copy up to date.",
        examples=[
            f"audita fetch https://recorder.example:8740 --seal --out copy.record {READER}",
            "audita fetch march.archive --out restored.record --trust line.trust",
        ],
        no="the recorder broke its rules or forked",
    )
    add_source(parser, "a recorder's URL, a postgresql:// URL, a record file or an archive")
    parser.add_argument("--seal", action="store_true", help="have the recorder seal first")
    parser.add_argument("--unwitnessed", action="store_true", help="go up to the latest checkpoint, cosigned or not")


def _archive(commands: Commands) -> None:
    parser = command(
        commands,
        "archive",
        "write part of a log to a file that verifies alone",
        "`audita verify` checks an archive, and `audita fetch` restores a record from them, in order.",
        examples=["audita archive line.record --after march.archive --out april.archive"],
        no="the recorder broke its rules in that part",
    )
    parser.add_argument("record", metavar="RECORD", type=location, help=STORED)
    shared(parser, "--out")
    parser.add_argument(
        "--after", metavar="ARCHIVE", type=path, help="start where this archive ends (default: at entry 0)"
    )
    shared(parser, "--to", help="end at the last cosigned checkpoint that seals no entry after this one")
