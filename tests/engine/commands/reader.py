"""A reader who follows a page of the manual from top to bottom, with one shell and one Python interpreter."""

import json
import os
import re
import select
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from audita_cert.cli import build_parser
from tests.engine.commands.pages import Block, Step, pattern
from tests.support import EXAMPLES, THIRD_PARTY

SECONDS = 600
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"], "/usr/sbin"])

INTERPRETER = """
import json, os, sys, traceback, types
answers, main = os.fdopen(os.dup(1), "w"), types.ModuleType("__main__")
driver, sys.modules["__main__"] = sys.modules["__main__"], main
for line in sys.stdin:
    code, where, output, environment = json.loads(line)
    os.environ.update(environment)
    os.chdir(environment["PWD"])
    with open(output, "w") as file:
        os.dup2(file.fileno(), 1), os.dup2(file.fileno(), 2)
    try:
        exec(compile(code, where, "exec"), vars(main))
        print(0, file=answers, flush=True)
    except BaseException:
        traceback.print_exc()
        print(1, file=answers, flush=True)
"""


class Reader(ExitStack):
    def __init__(self, folder: Path, blocks: list[Block]) -> None:
        super().__init__()
        self.folder, self.outputs = folder / "work", folder / "outputs"
        shutil.copytree(EXAMPLES, self.folder / "examples")
        self.outputs.mkdir()
        self.ports = _free_ports({port for block in blocks for port in re.findall(r"127\.0\.0\.1:(\d+)", block.text)})
        self.parts: dict[str, str] = {}
        self.printed, self.count = "", 0
        self.shell = self._start("bash", "--norc", "-o", "pipefail")
        self.python: subprocess.Popen[str] | None = None

    def follow(self, block: Block) -> None:
        block = block._replace(text=re.sub(r"\b\d{4,5}\b", lambda port: self.ports.get(port[0], port[0]), block.text))
        if "file" in block.marks:
            (self._here() / block.marks["file"]).write_text(block.text, encoding="utf-8")
        elif "part" in block.marks:
            self._edit(block.marks["part"], block.text)
        elif "output" in block.marks:
            assert pattern(block.text).search(self.printed), f"{block.where} is not in:\n{self.printed}"
        elif block.is_run and block.language == "python":
            self.printed = self._interpret(block)
        elif block.is_run:
            self.printed = "".join(self._type(step, block.where) for step in block.steps() if not step.is_elsewhere)

    def _edit(self, part: str, text: str) -> None:
        """A part is added to the end of its file. A later part of the same name takes its place."""
        path = self._here() / part.split()[0]
        before = path.read_text(encoding="utf-8")
        after = before.replace(self.parts[part], text) if part in self.parts else f"{before}\n{text}"
        path.write_text(after, encoding="utf-8")
        self.parts[part] = text

    def _type(self, step: Step, where: str) -> str:
        is_server = step.command.endswith(" &")
        status, output = self._shell(self._on_its_port(step.command) if is_server else step.command)
        if is_server:
            ready, deadline = pattern(step.shown or "...listening..."), time.monotonic() + 120
            while not ready.search(printed := output.read_text()):
                assert time.monotonic() < deadline and self._shell("kill -0 $!")[0] == 0, f"{where}\n{printed}"
                time.sleep(0.05)
            return printed
        printed = output.read_text(encoding="utf-8")
        assert status == step.status, f"{where}: `{step.command}` exited {status}\n{printed}"
        if step.shown.strip():
            assert pattern(step.shown).fullmatch(printed), f"{where}: `{step.command}` printed\n{printed}"
        return printed

    def _on_its_port(self, command: str) -> str:
        """A page may leave a server on its default port, which something else on this machine could be using."""
        program, name, *words = shlex.split(command)
        port = build_parser().commands[name].get_default("port") if program == "audita" else None
        if port is None or "--port" in words:
            return command
        return f"{command[:-1]}--port {self.ports.get(str(port), 0)} &"

    def _interpret(self, block: Block) -> str:
        self.python = self.python or self._start(sys.executable, "-c", INTERPRETER)
        variables = self._shell("env -0")[1].read_text().split("\0")[:-1]
        environment, output = dict(each.split("=", 1) for each in variables), self._output()
        status = _ask(self.python, json.dumps([block.text, block.where, str(output), environment]))
        assert status == 0, f"{block.where}\n{output.read_text()}"
        return output.read_text(encoding="utf-8")

    def _here(self) -> Path:
        return Path(self._shell("pwd")[1].read_text().rstrip("\n"))

    def _output(self) -> Path:
        self.count += 1
        return self.outputs / str(self.count)

    def _shell(self, command: str) -> tuple[int, Path]:
        output = self._output()
        line = f"eval {shlex.quote(command)} >{shlex.quote(str(output))} 2>&1 </dev/null; echo $?"
        return _ask(self.shell, line), output

    def _start(self, *command: str) -> "subprocess.Popen[str]":
        environment = os.environ | {"PATH": PATH, "PYTHONUNBUFFERED": "1", "AUDITA_DATA": str(THIRD_PARTY)}
        environment["TMPDIR"] = str(self.outputs)
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        process = subprocess.Popen(command, cwd=self.folder, env=environment, start_new_session=True, **pipes)
        self.enter_context(process)
        self.callback(_end, process)
        return process


def _ask(process: "subprocess.Popen[str]", line: str) -> int:
    print(line, file=process.stdin, flush=True)
    assert select.select([process.stdout], [], [], SECONDS)[0], f"no end to {line}"
    return int(process.stdout.readline())


def _end(process: "subprocess.Popen[str]") -> None:
    """End the process, and every server that the page started from it."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def _free_ports(ports: set[str]) -> dict[str, str]:
    with ExitStack() as stack:
        held = {port: stack.enter_context(socket.create_server(("127.0.0.1", 0))) for port in ports}
        return {port: str(probe.getsockname()[1]) for port, probe in held.items()}
