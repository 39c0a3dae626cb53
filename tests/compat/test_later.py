"""A file from a later Audita is refused, with a message that says so, and is left as it was."""

import gzip
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from audita_cert import InputError
from audita_cert.record.signing.acknowledgements import kept_line
from audita_cert.record.signing.keys import sign_note
from audita_check import Rejected
from tests.compat.freeze import generations, thawed
from tests.compat.program import ORIGIN, key, key_file
from tests.compat.reading import result

SAYS_SO = re.compile(r"upgrade|later (Audita|checker|version|format)|newer|has version 9", re.IGNORECASE)


def marked(old):
    def change(path):
        data = path.read_bytes()
        assert old in data
        path.write_bytes(data.replace(old, old[:-1] + b"9"))

    return change


def database(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 9")


def archive(path):
    path.write_bytes(gzip.decompress(path.read_bytes()))
    marked(b"audita-archive/1")(path)
    path.write_bytes(gzip.compress(path.read_bytes()))


def acknowledgement(path):
    text, _ = json.loads(path.read_text().split("\n")[1]).split("\n\n")
    later = text.replace("audita acknowledgement 1", "audita acknowledgement 9")
    path.write_bytes(kept_line(sign_note(f"{later}\n", ORIGIN, key("recorder"))))


LATER = {
    "record": ("go_on live.record", database),
    "witness's state": ("witness witness.state", database),
    "call cache": ("cache calls.cache", database),
    "archive": ("archives first.archive", archive),
    "vault": ("vault TEST-ONLY.vault", marked(b"audita-vault/1")),
    "private key": (f"private_key {key_file('keygen')}", marked(b"audita-private-key/1")),
    "trust file": ("trust site.trust", marked(b"audita-trust/1")),
    "acknowledgement": ("acknowledgements live.acknowledgements", acknowledgement),
    "core registry": ("registry registry.json", marked(b"audita-registry/1")),
    "model file": ("model model.json", marked(b"audita-model/1")),
    "tap mapping": ("tap tap.toml", marked(b"audita-tap/1")),
    "certificate": ("certificate attribution.cert.json", marked(b"audita-certificate/1")),
}


@pytest.mark.parametrize("format", LATER)
def test_a_later_version_is_refused(format):
    reading, change = LATER[format]
    with thawed(generations()[-1]):
        change(path := Path(reading.split()[1]))
        before = path.read_bytes()
        with pytest.raises((InputError, Rejected)) as refusal:
            result(reading)
        assert path.read_bytes() == before
    error = refusal.value
    assert SAYS_SO.search(error.describe() if isinstance(error, InputError) else str(error))
