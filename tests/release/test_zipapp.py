"""The one-file checker is the same wherever it is built, and keeps to itself when it runs."""

import hashlib
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from audita_cert import audit, write_certificate
from audita_check import __version__
from tests.checker.site import Site
from tests.release.support import GIT, SUPPORTED, call, python, repository
from tests.support import ROOT, run

WATCHED = """
import os, runpy, sys

def watch(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
    if writes or event.startswith(("socket.", "subprocess.", "os.mkdir", "os.rename", "os.remove", "os.system")):
        print("seen:", event, file=sys.stderr)

sys.argv.pop(0)
sys.addaudithook(watch)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return repository(tmp_path_factory.mktemp("source"), "checker", "LICENSE")


@pytest.fixture(scope="module")
def zipapp(source):
    call(sys.executable, source / "checker/build.py")
    return source / "dist/audita-check.pyz"


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    """The arguments that check a valid certificate."""
    folder = tmp_path_factory.mktemp("case")
    site = Site(folder).moving().person().contact()
    site.log.write_trust(folder / "trust")
    write_certificate(folder / "cert", audit(site.path))
    return folder / "cert", "--trust", folder / "trust"


@pytest.mark.parametrize("version", SUPPORTED)
def test_another_build_gives_the_same_bytes(source, zipapp, tmp_path, version):
    clone = tmp_path / "another pl\u00e4ce"
    call(*GIT, "-c", "core.autocrlf=true", "clone", source, clone, umask=0o077)
    assert b"\r\n" in (clone / "checker/audita_check/cli.py").read_bytes()
    os.utime(clone / "LICENSE", (10**9, 10**9))
    for stray in (".#cli.py", "cli copy.py", "cli.py.orig", "cli.pyc"):
        (clone / "checker/audita_check" / stray).write_text("stray")
    settings = {"TZ": "XXX-14", "LC_ALL": "C", "PYTHONHASHSEED": "7", "SOURCE_DATE_EPOCH": "1"}
    printed = call(python(version), clone / "checker/build.py", "out.pyz", cwd=tmp_path, umask=0o077, env=settings)
    assert (tmp_path / "out.pyz").read_bytes() == zipapp.read_bytes()
    assert printed.stdout == f"{hashlib.sha256(zipapp.read_bytes()).hexdigest()}  out.pyz\n"


def test_it_holds_the_source_as_written_and_nothing_else(source, zipapp):
    expected = {path.relative_to(source / "checker").as_posix(): path for path in source.glob("checker/*/**/*.py")}
    expected |= {"LICENSE": source / "LICENSE", "__main__.py": source / "checker/launcher.py"}
    with zipfile.ZipFile(zipapp) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {
            name: path.read_bytes() for name, path in expected.items()
        }


def test_it_prints_its_own_hash_and_an_installed_copy_claims_none(zipapp, case):
    lines = call(sys.executable, zipapp, "--version").stdout.splitlines()
    assert lines[:2] == [f"audita-check {__version__}", f"SHA-256: {hashlib.sha256(zipapp.read_bytes()).hexdigest()}"]
    assert json.loads(case[0].read_text())["format"] in lines[2] and "audita-trust/1" in lines[2]
    assert "SHA-256: none" in run("audita-check", "--version").stdout


def test_it_opens_no_socket_and_writes_only_when_asked(zipapp, case, tmp_path):
    def seen(*arguments):
        errors = call(sys.executable, "-c", WATCHED, zipapp, *arguments, cwd=tmp_path).stderr
        return {line.split()[1] for line in errors.splitlines() if line.startswith("seen:")}

    assert seen(*case, "--duties") == seen(*case, case[0], "--json") == seen("--version") == set()
    assert list(tmp_path.iterdir()) == []
    assert seen(*case, "--export", "proofs") == {"os.mkdir", "open"}


@pytest.mark.parametrize("settings", [{}, {"PYTHONPATH": os.pathsep}, {"PYTHONPATH": "."}], ids=str)
def test_it_imports_nothing_from_the_folder_that_it_runs_in(zipapp, case, tmp_path, settings):
    for name in ("json", "hashlib", "argparse", "fractions", "cryptography", "audita_check", "__main__"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('planted')")
    (tmp_path / zipapp.name).write_bytes(zipapp.read_bytes())
    assert "is VALID" in call(sys.executable, zipapp.name, *case, cwd=tmp_path, env=settings).stdout


def test_without_cryptography_it_says_what_to_install(zipapp, case):
    result = call(sys.executable, "-S", zipapp, *case, status=2)
    assert (result.stdout, "-m pip install cryptography" in result.stderr) == ("", True)


@pytest.mark.parametrize("version", ["2.7", "3.6", "3.10"])
def test_an_old_python_is_told_so(zipapp, case, version):
    result = call(python(version), zipapp, *case, status=2)
    assert f"needs Python 3.11 or later, and this is {version}" in result.stderr


def test_a_damaged_copy_gives_no_verdict(zipapp, case, tmp_path):
    (damaged := tmp_path / "damaged.pyz").write_bytes(zipapp.read_bytes().replace(b"def leaf_hash(", b"def leaf_hash["))
    assert "get a fresh copy" in call(sys.executable, damaged, *case, status=2).stderr


def test_arguments_that_check_nothing_never_exit_as_valid(case, tmp_path):
    for arguments, words in (
        ((), "no certificate is named"),
        ((*case, "--version"), "--version checks no certificate"),
        ((*case, case[0], "--export", tmp_path), "--export takes one certificate"),
    ):
        result = run("audita-check", *arguments)
        assert (result.returncode, result.stdout, words in result.stderr) == (2, "", True)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no /dev/full")
def test_a_result_that_cannot_be_written_is_no_verdict(zipapp, case):
    with Path("/dev/full").open("w") as full:
        result = subprocess.run([sys.executable, zipapp, *case], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr.startswith("error: cannot write the result")) == (2, True)


def test_importing_the_package_does_not_load_the_checker():
    code = "import sys, audita_check as a; print('cryptography' in sys.modules, a.check.__name__, hasattr(a, 'chek'))"
    assert call(sys.executable, "-c", code, cwd=ROOT).stdout.split() == ["False", "check", "False"]
