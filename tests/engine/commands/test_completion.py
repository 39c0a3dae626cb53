"""Completion in real shells, set up as the help says, with a real press of Tab."""

import os
import pty
import re
import select
import shutil
import subprocess
import time
from contextlib import contextmanager

import pytest

from audita_cert.cli import build_parser
from tests.engine.commands.reader import PATH

SHELLS = {
    "bash": (["bash", "--norc", "-i"], ""),
    "zsh": (["zsh", "-f", "-i"], "autoload -U compinit; compinit -u -D; "),
    "fish": (["fish", "--no-config", "-i"], ""),
}
CASES = {
    "audita exon": "exonerate",
    "audita duty com": "duty compile",
    "audita audit aisle.record --with": "audit aisle.record --withhold",
    "audita audit ais": "audit aisle.record",
    "audita verify aisle.record --trust li": "verify aisle.record --trust line.trust",
    "audita duty check one.duty tw": "duty check one.duty two.duty",
    "audita init rob": "init robots",
    "audita-check --tru": "--trust",
    "audita-check ais": "aisle.record",
    "audita-check aisle.record --trust li": "aisle.record --trust line.trust",
}


@contextmanager
def terminal(command, folder):
    screen, device = pty.openpty()
    environment = {"PATH": PATH, "HOME": str(folder), "TERM": "dumb", "LANG": "C.UTF-8"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    with subprocess.Popen(command, cwd=folder, env=environment, preexec_fn=lambda: os.login_tty(0), **streams) as shell:

        def type(keys, until):
            os.write(screen, keys.encode())
            seen, deadline = "", time.monotonic() + 60
            while not (match := re.search(until, seen)):
                assert select.select([screen], [], [], max(0, deadline - time.monotonic()))[0], seen
                seen += os.read(screen, 65536).decode(errors="replace")
            return match

        try:
            yield type
        finally:
            shell.kill()
            os.close(screen)
            os.close(device)


@pytest.mark.parametrize("shell", ["bash", *(pytest.param(name, marks=pytest.mark.system) for name in ("zsh", "fish"))])
def test_tab_completes_commands_flags_choices_and_files(shell, tmp_path):
    if shutil.which(shell) is None:
        pytest.skip(f"{shell} is not installed")
    for name in ("aisle.record", "line.trust", "one.duty", "two.duty"):
        (tmp_path / name).touch()
    (folder := tmp_path / "bin").mkdir()
    for program in ("audita", "audita-check"):  # These say what they were given, once the shell is set up.
        (folder / program).write_text('#!/bin/sh\necho "GIVEN<$*>"\n')
        (folder / program).chmod(0o755)
    command, before = SHELLS[shell]
    (setup,) = (line for line in build_parser().commands["completion"].examples if shell in line)
    with terminal(command, tmp_path) as type:
        type(f"{before}{setup}; export PATH={folder}:/usr/bin:/bin; hash -r; audita ready\n", "GIVEN<ready>")
        assert {line: type(f"{line}\t\n", "GIVEN<(.*?)>")[1] for line in CASES} == CASES
