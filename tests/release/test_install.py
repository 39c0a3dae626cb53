"""A release, as a new user meets it: install, run the demo elsewhere, and check its certificate with the one file."""

import json
import os
import re
import shutil
import sys
import tarfile
import zipfile
from functools import cache
from pathlib import Path

import pytest

from audita_check import __version__
from tests.release.support import SUPPORTED, call, python, repository

pytestmark = pytest.mark.system

PACKAGES = ("audita_cert", "checker/audita_check", "dsl/audita_dsl", "replay/audita_replay")
RELEASE = f"audita_cert-{__version__}"


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A checkout after some use, with files that no release may take in."""
    folder = repository(tmp_path_factory.mktemp("source"))
    for stray in ("audita_cert/__pycache__/cli.pyc", "examples/operator.key", "demo/incident.record", "notes.txt"):
        (folder / stray).parent.mkdir(exist_ok=True)
        (folder / stray).write_text("stray")
    return folder


@pytest.fixture(scope="module")
def environment(source, tmp_path_factory):
    """Makes a new virtual environment that holds a requirement and what it depends on, and returns its `bin`."""

    @cache
    def environment(version, requirement):
        folder = tmp_path_factory.mktemp("environment")
        call(python(version), "-m", "venv", "--without-pip", folder)
        pip = sys.executable, "-m", "pip", "--python", folder / "bin/python"
        call(*pip, "install", "--no-compile", "--constraint", source / "requirements.lock", requirement, cwd=folder)
        return folder / "bin"

    return environment


@pytest.fixture(scope="module")
def dist(source, environment):
    call(environment(SUPPORTED[0], "hatchling") / "hatchling", "build", cwd=source)
    call("make", "checker", f"PYTHON={sys.executable}", cwd=source)
    return source / "dist"


@pytest.fixture(scope="module")
def wheel(dist):
    return dist / f"{RELEASE}-py3-none-any.whl"


@pytest.fixture(scope="module")
def demo(source, wheel, environment, tmp_path_factory):
    """Installs Audita one way, runs its demo in an empty folder, and returns where the demo left its files."""

    @cache
    def demo(version, way):
        programs = environment(version, wheel if way == "wheel" else f"git+{source.as_uri()}")
        folder = tmp_path_factory.mktemp("elsewhere")
        assert __version__ in call(programs / "audita", "--version", cwd=folder).stdout
        assert str(programs.parent) in call(programs / "audita-check", "--version", cwd=folder).stdout
        call(programs / "audita", "demo", "--out", "demo", cwd=folder)
        return folder / "demo"

    return demo


def tracked(source, *paths):
    return set(call("git", "ls-files", *paths, cwd=source).stdout.splitlines())


@pytest.mark.parametrize("way", ["wheel", "git"])
@pytest.mark.parametrize("version", SUPPORTED)
def test_the_zipapp_accepts_the_demo_of_a_new_install(dist, demo, environment, tmp_path, version, way):
    files, court = demo(version, way), environment(version, "cryptography")
    assert list(files.glob("*.html"))
    for path in (dist / "audita-check.pyz", *files.glob("*.cert.json"), files / "incident.record.trust"):
        shutil.copy(path, tmp_path)
    before = {*tmp_path.iterdir(), *court.parent.rglob("*")}
    installed = {path.name.partition("-")[0] for path in before if path.suffix == ".dist-info"}
    assert installed - {"cffi", "pycparser"} == {"cryptography"}

    check = court / "python", "-I", "audita-check.pyz", "--trust", "incident.record.trust", "--json"
    verdict = json.loads(call(*check, "incident.cert.json", cwd=tmp_path).stdout)
    assert (verdict["valid"], verdict["replay"]) == (True, "attested")
    assert "culpable" in {result["finding"] for result in verdict["principals"].values()}
    assert json.loads(call(*check, "tampered.cert.json", cwd=tmp_path, status=1).stdout)["rule"] == "C3"
    assert {*tmp_path.iterdir(), *court.parent.rglob("*")} == before


def test_a_court_can_follow_the_guide(source, dist, tmp_path):
    [commands] = re.findall(r"```sh\n(sha256sum.*?)```", (source / "docs/checker.md").read_text(), re.DOTALL)
    shutil.copy(dist / "audita-check.pyz", tmp_path)
    path = os.pathsep.join([str(Path(python(SUPPORTED[0])).parent), *os.get_exec_path()])
    printed = call("bash", "-ec", commands, cwd=tmp_path, env={"PATH": path}).stdout
    assert f"SHA-256: {printed.split()[0]}\n" in printed


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_the_kernel_sees_no_socket_and_no_write(dist, demo, environment, tmp_path):
    def calls(*arguments):
        check = environment(SUPPORTED[-1], "cryptography") / "python", dist / "audita-check.pyz", "incident.cert.json"
        trace = "strace", "-f", "-qq", "-o", tmp_path / "trace", "-e", "trace=%network,%file"
        call(*trace, *check, "--trust", "incident.record.trust", *arguments, cwd=demo(SUPPORTED[-1], "wheel"))
        lines = (tmp_path / "trace").read_text().splitlines()
        reads = r"^\d+ +(execve|getcwd|\w*(stat|access|readlink)\w*|open(at)?(?=.*O_RDONLY)(?!.*O_CREAT))\("
        return {line.split()[1].partition("(")[0] for line in lines if not re.match(reads, line)}

    assert calls("--duties") == calls("incident.cert.json") == set()
    assert "openat" in calls("--export", tmp_path / "proofs")


def test_the_wheel_holds_the_packages_with_their_data_and_the_licence(source, wheel):
    expected = {re.sub("^(checker|dsl|replay)/", "", name) for name in tracked(source, *PACKAGES)}
    assert {f"{package.rpartition('/')[2]}/py.typed" for package in PACKAGES} <= expected
    assert {"audita_cert/__init__.pyi", "audita_dsl/syntax/grammar.lark"} <= expected
    about = ("METADATA", "RECORD", "WHEEL", "entry_points.txt", "licenses/LICENSE")
    with zipfile.ZipFile(wheel) as archive:
        assert set(archive.namelist()) == expected | {f"{RELEASE}.dist-info/{name}" for name in about}


def test_the_sdist_holds_what_rebuilds_the_wheel_and_the_zipapp(source, dist, wheel, environment, tmp_path):
    with tarfile.open(dist / f"{RELEASE}.tar.gz") as archive:
        names = {name.removeprefix(f"{RELEASE}/") for name in archive.getnames()}
        archive.extractall(tmp_path, filter="data")
    folders = tracked(source, "audita_cert", "checker", "dsl", "page", "replay", "spec", "docs", "examples")
    assert names == folders | {".gitignore", "LICENSE", "PKG-INFO", "README.md", "pyproject.toml", "requirements.lock"}
    call(environment(SUPPORTED[0], "hatchling") / "hatchling", "build", "--target", "wheel", cwd=tmp_path / RELEASE)
    call(sys.executable, "checker/build.py", cwd=tmp_path / RELEASE)
    for name in (wheel.name, "audita-check.pyz"):
        assert (tmp_path / RELEASE / "dist" / name).read_bytes() == (dist / name).read_bytes()
