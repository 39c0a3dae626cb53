"""A throwaway PostgreSQL server on loopback, from the programs that the system has."""

import itertools
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path


def programs():
    """The folder that holds initdb, or None. Debian keeps it off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
    return Path(found[0]).parent if found[0] else None


class Cluster:
    def __init__(self):
        self.folder, self._numbers = Path(tempfile.mkdtemp(prefix="audita-postgres-")), itertools.count()
        self._user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
        self._password = secrets.token_hex(8)
        (self.folder / "password").write_text(self._password)
        if self._user:
            shutil.chown(self.folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._run("initdb", "-U", "audita", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8", "--no-sync")
        self.start()

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", "data", *arguments]
        environment = os.environ | {"LC_ALL": "C"}
        subprocess.run(command, cwd=self.folder, user=self._user, env=environment, check=True, capture_output=True)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "-w", "-l", "server.log", "-o", options)

    def crash(self):
        self._run("pg_ctl", "stop", "-w", "-m", "immediate")

    def close(self):
        self.crash()
        shutil.rmtree(self.folder)

    def url(self, name):
        return f"postgresql://audita:{self._password}@127.0.0.1:{self.port}/{name}"

    def database(self):
        """The URL of a new, empty database."""
        import psycopg

        name = f"log{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)
