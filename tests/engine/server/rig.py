"""A deployment for tests and benchmarks: real recorder and witness processes on loopback, and their keys."""

import json
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

from audita_cert import Agent, Operator, PrivateKey
from audita_cert.client.client import Client
from audita_cert.client.remote_log import RemoteLog
from audita_cert.record.signing.keys import new_trust, trust_text, witness_key
from audita_check.encoding import SECOND, b64
from audita_dsl import compile_registry

ORIGIN = "test.example/live"
PATIENCE = 60
"""Seconds that a client waits, which allows for a busy machine."""
REGISTRY = """registry live
roles planner, robot
message drive by planner { zone: text, speed: m/s }
message motion by robot { zone: text, speed: m/s }
message login by planner { user: text, token: text }
message contact by robot { zone: text }
duty slow "A planner commands at most 1 m/s." { planner must not send d: drive when d.speed > 1 m/s }
harm collision "A robot hit something at speed." {
  reported by c: contact
  window 60 s
  when exists m: motion where m.zone == c.zone and m.speed > 1 m/s
}
"""
DRIVE = {"zone": "A", "speed": 1}
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Server:
    """One `audita serve` or `audita witness`, ready when this returns."""

    def __init__(self, arguments, errors, port=0, **options):
        self.errors = errors
        command = [sys.executable, "-c", "import sys, audita_cert.cli as c; sys.exit(c.main())", *map(str, arguments)]
        with errors.open("ab") as file:
            self.process = subprocess.Popen(
                [*command, "--port", str(port)], stdout=subprocess.PIPE, stderr=file, text=True, **options
            )
        with self.process.stdout as output:
            line = output.readline()
        if not line.startswith("listening on "):
            raise RuntimeError(f"exit {self.process.wait()}: {errors.read_text()}")
        self.url = line.split()[-1]
        self.port = int(self.url.rpartition(":")[2])

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def request(self, path, body=None, headers=None):
        """The status, the body as text, and the headers."""
        try:
            response = _DIRECT.open(urllib.request.Request(self.url + path, body, headers or {}), timeout=PATIENCE)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.read().decode(), response.headers

    def health(self):
        return json.loads(self.request("/health")[1])

    def metrics(self):
        lines = (line.rpartition(" ") for line in self.request("/metrics")[1].splitlines() if line[0] != "#")
        return {name: float(value) for name, _, value in lines}


class Rig:
    """Keys and files for one log. `start` brings it up with a registry in force. Use it in a `with` block."""

    def __init__(self, folder, *, witnesses=0, quorum=None, location=None):
        self.folder, self.location = Path(folder), str(location or Path(folder) / "live.record")
        self.servers, self.logs, self.keys = [], [], {}
        names = [f"witness-{number}" for number in range(witnesses)]
        recorder, operator, reader = (self.key(name).public for name in ("recorder", "operator", "reader"))
        cosigners = [witness_key(name, self.key(name).public) for name in names]
        self.trust = new_trust(ORIGIN, [recorder], [operator], cosigners, witnesses if quorum is None else quorum)
        self.trust_file, self.readers_file = self.folder / "trust", self.folder / "readers"
        self.trust_file.write_text(trust_text(self.trust))
        self.readers_file.write_text(f"{b64(reader)} the auditor\n")
        self.witnesses = [self.witness(name) for name in names]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for log in self.logs:
            log.close()
        for server in self.servers:
            server.kill()
        for server in self.servers:
            assert "Traceback" not in server.errors.read_text(), server.errors.read_text()

    def key(self, name):
        """Made on first use, and saved as NAME.key."""
        if name not in self.keys:
            self.keys[name] = PrivateKey()
            self.keys[name].save(self.folder / f"{name}.key")
        return self.keys[name]

    def _run(self, *arguments, **options):
        errors = self.folder / f"{arguments[0]}-{len(self.servers)}.log"
        self.servers.append(Server([*arguments, "--trust", self.trust_file], errors, **options))
        return self.servers[-1]

    def witness(self, name, **options):
        state, key = self.folder / f"{name}.state", self.folder / f"{name}.key"
        return self._run("witness", state, "--name", name, "--key", key, **options)

    def serve(self, *more, location=None, witnessed=True, **options):
        """A further recorder process."""
        witnesses = [word for witness in self.witnesses for word in ("--witness-url", witness.url) if witnessed]
        files = "--key", self.folder / "recorder.key", "--readers", self.readers_file
        return self._run("serve", location or self.location, *files, *witnesses, *more, **options)

    def start(self, *more, registry=REGISTRY, grace=10 * SECOND, **options):
        self.server = self.serve("--new", *more, **options)
        self.operator = Operator(self.log("operator"), self.key("operator"))
        self.operator.begin(grace)
        self.revision = self.operator.revise(compile_registry(registry, "live.duty"))
        self.reader = self.log("reader")
        return self

    def restart(self, *more, **options):
        """After the recorder was stopped or killed, start it again at the same URL."""
        self.server = self.serve(*more, port=self.server.port, **options)

    def log(self, name, server=None, **options):
        url = (server or self.server).url
        self.logs.append(RemoteLog(url, self.key(name), self.trust, **{"timeout": PATIENCE} | options))
        return self.logs[-1]

    def client(self, name, server=None, **options):
        options = {"timeout": PATIENCE, "accept": self.revision, "journal": self.folder / f"{name}.journal"} | options
        client = Client((server or self.server).url, name, self.key(name), self.trust, **options)
        self.logs.append(client.log)
        return client

    def agent(self, name, key=None):
        """A plain `Agent` over a connection of its own."""
        return Agent(self.log(key or name), name, self.key(key or name), journal=self.folder / f"{name}.journal")

    def join(self, name, roles, server=None, **options):
        self.operator.enroll(name, roles, self.key(name).public)
        return self.client(name, server, **options)
