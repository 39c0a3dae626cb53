"""Fetch what the tests with a model need, and run llama.cpp on loopback. `make test-llm` runs this file first.

Everything but the hub's own download is kept inside the Python environment, and goes when that does.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from audita_check.errors import InputError
from audita_replay.llm.stacks.weights import locate

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ALIAS = "smollm2-135m-q8"
HOME = Path(sys.prefix) / "share" / "audita-tests"
LLAMA_CPP = "llama.cpp=9222=cpu*"


def model_folder() -> Path:
    link = HOME / "SmolLM2-135M-Instruct"
    if not (link / "model.safetensors").exists():
        HOME.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(locate(MODEL, None, "transformers"))
    return link


def gguf_file() -> Path:
    target = HOME / f"{ALIAS}.gguf"
    if not target.exists():
        subprocess.run([sys.executable, Path(__file__).with_name("to_gguf.py"), model_folder(), target], check=True)
    return target


def llama_program() -> str:
    """The program that LLAMA_SERVER names, or one on the PATH, or conda-forge's."""
    remedy = "install micromamba, or install llama.cpp and put llama-server on the PATH or name it in LLAMA_SERVER"
    if named := os.environ.get("LLAMA_SERVER"):
        if found := shutil.which(named):
            return found
        raise InputError("LLAMA_SERVER does not name a program", remedy, named)
    prefix = HOME / "llama.cpp"
    if found := shutil.which("llama-server") or shutil.which(prefix / "bin" / "llama-server"):
        return str(found)
    if not (installer := shutil.which("micromamba")):
        raise InputError("the tests need llama.cpp's server, and found neither it nor micromamba", remedy)
    if subprocess.run([installer, "create", "-qy", "-p", prefix, "-c", "conda-forge", LLAMA_CPP]).returncode:
        shutil.rmtree(prefix, ignore_errors=True)
        raise InputError(f"micromamba could not install {LLAMA_CPP}", remedy.removeprefix("install micromamba, or "))
    return str(prefix / "bin" / "llama-server")


@contextmanager
def serving(command: list[str], environment: Mapping[str, str] | None = None, patience: float = 120) -> Iterator[str]:
    """Start a model server on a free port of loopback, and give its base URL once it is healthy."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port)],
            env={**os.environ, **(environment or {})},
            stdout=log,
            stderr=log,
        )
        try:
            deadline = time.monotonic() + patience
            while not _healthy(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read()[-4000:].decode(errors='replace')}")
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.terminate()
            try:
                server.wait(30)
            except subprocess.TimeoutExpired:
                server.kill()
                server.wait()


@contextmanager
def llama_server(*flags: str, threads: int = 1) -> Iterator[dict[str, str]]:
    """Serve the model as ALIAS, and give the options with which the stack `openai` reaches it."""
    command = [llama_program(), "-m", str(gguf_file()), "--alias", ALIAS, "-c", "2048", "-np", "1", "-t", str(threads)]
    with serving([*command, *flags]) as url:
        yield {"url": url, "dialect": "llama.cpp"}


def _healthy(port: int) -> bool:
    connection = HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()


if __name__ == "__main__":
    try:
        print(llama_program(), model_folder(), gguf_file(), sep="\n")
    except InputError as error:
        sys.exit(error.describe())
