"""No password is printed, however the address of a database is written, and wherever it is given."""

import socket
import traceback
from functools import cache
from pathlib import Path

import pytest

from audita_cert import InputError, PrivateKey, Record, Recorder
from audita_cert.cli import build_parser, main
from tests.engine.record.forger import World, accident

pytest.importorskip("psycopg")

WELL_FORMED = {
    "postgresql://admin:sesame@{at}/log": "admin@{at}/log",
    "postgres://admin:se%40sesame%2F@{at}/log?sslmode=disable": "admin@{at}/log",
    "postgresql://admin:sesame?sesame@{at}/log": "admin@{at}/log",
    "postgresql://{at}/log?user=admin@host&password=sesame": "admin@host@{at}/log",
    "postgresql://{at}/log?password=sesame@sesame": "{at}/log",
    "postgresql://{at}/a%40b?sslpassword=sesame&pass%77ord=sesame": "{at}/a@b",
    "postgresql:///log?host=127.0.0.1&port={port}&password=sesame": "{at}/log",
}
MISTAKEN = [
    "postgresql://{at}?user=admin@127.0.0.1&password=sesame",
    "postgresql://admin:x@sesame@{at}/log",
    "postgresql://127.0.0.1:sesame/sesame@{at}/log",
    "postgresql://{at}/sesame@{at}/log",
    "postgresql://127.0.0.1:sesame/log",
    "postgresql://admin:sesame%@{at}/log",
    "postgresql://admin:sesame%ff@{at}/log",
    "postgresql://admin:sesame\udcff@{at}/log",
    "postgresql://admin:sesame@[::1/log",
    "postgresql://{at}/log&password=sesame",
    "postgresql://{at}/log?password=x&sesame",
    "postgresql://{at}/log?sslmode=require;password=sesame",
    "postgresql://{at}/log?user=admin%20password%3Dsesame",
    "POSTGRESQL://admin:sesame@{at}/log",
    " postgresql://admin:sesame@{at}/log",
    "postgresql:/admin:sesame@{at}/log",
    "postgresql+psycopg://admin:sesame@{at}/log",
    "jdbc:postgresql://{at}/log?password=sesame",
    "host=127.0.0.1 port={port} password = 'sesame'",
]


@pytest.fixture
def filled():
    """Points an address at a port of the test's own, where nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        port = held.getsockname()[1]
        yield lambda form: form.format(at=f"127.0.0.1:{port}", port=port)


@pytest.fixture
def printed(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        try:
            status = main(list(map(str, words)))
        except SystemExit as exit:
            status = exit.code
        return status, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(("form", "shown"), WELL_FORMED.items())
def test_an_error_names_the_database_as_the_driver_reads_it(form, shown, filled, printed):
    status, text = printed("verify", filled(form))
    assert (status, "sesame" in text) == (2, False), text
    assert text.startswith(f"error: postgresql://{filled(shown)}: cannot use the database")


@pytest.mark.parametrize("form", MISTAKEN, ids=ascii)
def test_a_mistaken_address_is_refused_and_not_repeated(form, filled, printed, tmp_path):
    address, key = filled(form), PrivateKey()
    status, text = printed("verify", address)
    assert (status, "sesame" in text, "write postgresql://USER" in text) == (2, False, True), text
    for call in (
        lambda: Record(address),
        lambda: Record(Path(address)),
        lambda: Recorder.create(address, "log", key, PrivateKey()),
    ):
        with pytest.raises(InputError) as error:
            call()
        assert "sesame" not in "".join(traceback.format_exception(error.value))
    assert list(tmp_path.iterdir()) == []


def test_no_argument_of_any_command_repeats_an_address(filled, printed, monkeypatch):
    monkeypatch.setattr("audita_cert.cli.build_parser", cache(build_parser))  # It would be built for every line.
    url = filled("postgresql://admin:sesame@{at}/log")
    lines = [[url], ["log", "record", url], ["log", "host=127.0.0.1", "password=sesame"]]
    for parser in (each for each in build_parser().walk() if not each.commands):
        arguments = [each for each in parser.arguments if each.nargs != 0]
        for chosen in arguments:
            line = parser.prog.split()[1:]
            for each in (each for each in arguments if each is chosen or each.required):
                line += [*each.option_strings[:1], url if each is chosen else next(iter(each.choices or ["absent"]))]
            lines.append(line)
    assert len(lines) > 100
    for line in lines:
        status, text = printed(*line)
        assert (status, "sesame" in text) == (2, False), (line, text)


@pytest.mark.system
def test_nothing_that_is_printed_about_a_real_database_shows_its_password(cluster, printed, tmp_path):
    password = cluster.url("").split(":")[2].partition("@")[0]
    url, copy = (f"{cluster.database()}?application_name=a@b&password={password}" for _ in range(2))
    for given, reason in ((url, "holds no record"), (url.replace(password, "wrong-one"), "authentication failed")):
        status, text = printed("verify", given)
        assert (status, reason in text, password in text or "wrong-one" in text) == (2, True, False), text
    world = World(url)
    accident(world)
    world.log.write_trust("trust")
    world.log.close()
    for line in (
        ("verify", url),
        ("log", url),
        ("checkpoint", url),
        ("audit", url, "--out", "certificate"),
        ("archive", url, "--out", "archive"),
        ("fetch", url, "--out", copy, "--trust", "trust"),
        ("merge", copy, url),
        ("shred", url, "drive"),
    ):
        status, text = printed(*line)
        assert (status, password in text) == (0, False), text
    assert password not in printed("conformance", url, "--out", "conformance")[1]
    assert password not in printed("shred", url, "absent")[1]
    assert not any(password.encode() in path.read_bytes() for path in tmp_path.iterdir())
