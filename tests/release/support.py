"""Copies of the source, and the Python interpreters that a release must work with."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

from tests.support import ROOT

SUPPORTED = ("3.11", "3.13")
GIT = ("git", "-c", "user.name=Release test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
ENVIRONMENT = {key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "GIT_", "VIRTUAL_ENV"))}


def call(*command, status=0, env=(), **options):
    """Run a program with none of this process's Python settings, and require its exit status."""
    result = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=ENVIRONMENT | dict(env), timeout=900, **options
    )
    assert result.returncode == status, result.stdout[-3000:] + result.stderr[-3000:]
    return result


@cache
def find_python(version):
    """On the PATH, or among pyenv's. A shim may be on the PATH and not run."""
    candidates = [Path(folder, f"python{version}") for folder in os.get_exec_path()]
    if shutil.which("pyenv"):
        candidates += Path(call("pyenv", "root").stdout.strip()).glob(f"versions/{version}.*/bin/python{version}")
    for candidate in filter(Path.is_file, candidates):
        found = subprocess.run([candidate, "-c", "import sys; print(sys.executable)"], capture_output=True, text=True)
        if found.returncode == 0:
            return found.stdout.strip()
    return None


def python(version):
    if not find_python(version):
        required = version in SUPPORTED and os.environ.get("AUDITA_REQUIRE_PYTHONS") == "1"
        (pytest.fail if required else pytest.skip)(f"Python {version} is neither on the PATH nor among pyenv's")
    return find_python(version)


def repository(folder, *paths):
    """A new git repository with the working tree's files under these paths, committed or not."""
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("this needs a git checkout")
    names = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", *paths, cwd=ROOT).stdout
    for name in names.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    for step in (["init"], ["add", "."], ["commit", "-m", "Source"]):
        call(*GIT, *step, cwd=folder)
    return folder
