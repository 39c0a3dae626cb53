"""A witness (C2SP tlog-witness): it cosigns a checkpoint only if that extends the last one that it cosigned."""

import asyncio
import hashlib
import logging
import sqlite3
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from aiohttp import web

from audita_cert.common.durable import SQLITE_FULL_SYNC
from audita_cert.record.signing.keys import PrivateKey
from audita_cert.record.storage.tree import EMPTY_ROOT
from audita_cert.server.hosting import Listener
from audita_check.encoding import b64, natural, unb64
from audita_check.errors import InputError, Rejected, quoted
from audita_check.record.merkle import check_consistency
from audita_check.record.notes import COSIGNER, SIGNER, NoteKey, open_note, read_key
from audita_check.record.trust import Trust

APPLICATION_ID = int.from_bytes(b"AUDW")
VERSION = 1
MAX_BODY_BYTES = 2**17
MAX_PROOF = 63
MAX_CONFLICTS = 100

_SCHEMA = f"""
    BEGIN IMMEDIATE;
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {VERSION};
    CREATE TABLE latest (origin TEXT PRIMARY KEY, size INTEGER NOT NULL, root BLOB NOT NULL, note TEXT NOT NULL);
    CREATE TABLE conflicts (origin TEXT, cosigned TEXT, refused TEXT, PRIMARY KEY (origin, refused));
    COMMIT;
"""

log = logging.getLogger("audita")


class Reply(NamedTuple):
    status: int
    text: str


class _Request(NamedTuple):
    old: int
    proof: list[bytes]
    note: str
    origin: str
    size: int
    root: bytes


class Witness:
    """`logs` are the keys that it follows, each named for its origin."""

    def __init__(self, path: Path, name: str, key: PrivateKey, logs: Sequence[NoteKey]) -> None:
        self.verifier, self._key, self._logs = NoteKey(name, COSIGNER, key.public), key, logs
        try:
            self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            self._db.execute(SQLITE_FULL_SYNC)
            self._db.execute("PRAGMA synchronous = EXTRA")
            if not self._db.execute("SELECT 1 FROM sqlite_master").fetchall():
                self._db.executescript(_SCHEMA)
            marks = [self._db.execute(f"PRAGMA {mark}").fetchone()[0] for mark in ("application_id", "user_version")]
        except sqlite3.Error as error:
            raise InputError(f"cannot use the witness's state: {error}", "check the path", str(path)) from None
        if marks != [APPLICATION_ID, VERSION]:
            self._db.close()
            if marks[0] == APPLICATION_ID:  # A witness that started afresh could cosign a fork.
                message = f"the state is in version {marks[1]}, and this program reads {VERSION}"
                raise InputError(message, "upgrade Audita, and keep the file as it is", str(path))
            raise InputError("the file is not the state of a witness", "give its own file, or a new name", str(path))

    def close(self) -> None:
        self._db.close()

    def add_checkpoint(self, body: bytes) -> Reply:
        try:
            request = _read_request(body)
        except (Rejected, ValueError):
            return Reply(400, "the request is malformed\n")
        if not (keys := [key for key in self._logs if key.name == request.origin]):
            return Reply(404, "this witness does not follow that log\n")
        try:
            text, signers = open_note(request.note, keys)
        except Rejected:
            text, signers = "", {}
        if not signers:
            return Reply(403, "the log's key did not sign this checkpoint\n")
        if request.old > request.size:
            return Reply(400, "the old size is larger than the checkpoint's\n")
        own = tuple(f"\u2014 {key.name} {b64(key.id)[:5]}" for key in signers)
        lines = (line for line in request.note[len(text) :].split("\n") if line.startswith(own))
        request = request._replace(note=f"{text}\n" + "".join(f"{line}\n" for line in dict.fromkeys(lines)))
        try:
            with self._db:  # The comparison and the update are one step, and durable before the answer.
                self._db.execute("BEGIN IMMEDIATE")
                return self._advance(request, text)
        except sqlite3.Error as error:
            log.error("cannot store a checkpoint: %s", error)
            return Reply(503, "the witness cannot store its state\n")

    def _advance(self, request: _Request, text: str) -> Reply:
        found = self._db.execute("SELECT size, root, note FROM latest WHERE origin = ?", (request.origin,))
        size, root, cosigned = found.fetchone() or (0, EMPTY_ROOT, "")
        if request.old != size:
            return Reply(409, f"{size}\n")
        if not _extends(request, root):
            self._keep_conflict(request, cosigned)
            return Reply(422, "the checkpoint is not shown to extend the last one that this witness cosigned\n")
        now = int(time.time())
        signature = self._key.sign(f"cosignature/v1\ntime {now}\n{text}".encode())
        line = f"\u2014 {self.verifier.name} {b64(self.verifier.id + now.to_bytes(8) + signature)}\n"
        row = request.origin, request.size, request.root, request.note + line
        self._db.execute("REPLACE INTO latest VALUES (?, ?, ?, ?)", row)
        return Reply(200, line)

    def _keep_conflict(self, request: _Request, cosigned: str) -> None:
        """Anyone can send a wrong proof with a true checkpoint, so this is something to look into, and no finding."""
        (count,) = self._db.execute("SELECT count(*) FROM conflicts WHERE origin = ?", (request.origin,)).fetchone()
        if count < MAX_CONFLICTS:
            self._db.execute("REPLACE INTO conflicts VALUES (?, ?, ?)", (request.origin, cosigned, request.note))
            log.warning("refused a checkpoint of %d entries of %s", request.size, quoted(request.origin))

    def latest(self, origin_hash: str) -> Reply:
        for origin, note in self._db.execute("SELECT origin, note FROM latest").fetchall():
            if hashlib.sha256(origin.encode()).hexdigest() == origin_hash:
                return Reply(200, note)
        return Reply(404, "this witness has cosigned no checkpoint of that log\n")

    async def run(self, listener: Listener) -> None:
        loop = asyncio.get_running_loop()

        def respond(reply: Reply) -> web.Response:
            type = "text/x.tlog.size" if reply.status == 409 else "text/plain; charset=utf-8"
            return web.Response(status=reply.status, body=reply.text.encode(), headers={"Content-Type": type})

        async def add(request: web.Request) -> web.Response:
            return respond(await loop.run_in_executor(thread, self.add_checkpoint, await request.read()))

        async def latest(request: web.Request) -> web.Response:
            return respond(await loop.run_in_executor(thread, self.latest, request.match_info["origin"]))

        async def health(_: web.Request) -> web.Response:
            return web.json_response({"status": "ok", "key": str(self.verifier)})

        app = web.Application(client_max_size=MAX_BODY_BYTES)
        app.add_routes([web.post("/add-checkpoint", add), web.get("/{origin}/checkpoint", latest)])
        app.router.add_get("/health", health)
        with ThreadPoolExecutor(1, "witness") as thread:
            await listener.serve(app)


def _read_request(body: bytes) -> _Request:
    head, _, note = body.decode().partition("\n\n")
    first, *proof = head.split("\n")
    origin, size, root, *extensions = note.rpartition("\n\n")[0].split("\n")
    if not first.startswith("old ") or len(proof) > MAX_PROOF or not all([origin, *extensions]):
        raise ValueError(first)
    hashes = [unb64(line, 32) for line in proof]
    return _Request(natural(first.removeprefix("old ")), hashes, note, origin, natural(size), unb64(root, 32))


def _extends(request: _Request, old_root: bytes) -> bool:
    if request.old == 0:
        return not request.proof and (request.size > 0 or request.root == EMPTY_ROOT)
    try:
        check_consistency(request.old, old_root, request.size, request.root, request.proof)
    except Rejected:
        return False
    return True


def logs_to_follow(own: NoteKey, trusts: Mapping[str, Trust], verifier_keys: Sequence[str]) -> list[NoteKey]:
    """The recorders' keys, from trust files by name and from C2SP verifier keys, for the witness that is `own`."""
    for file, trust in trusts.items():
        for other in trust.witnesses:
            # Its cosignatures would not count for a reader of that file.
            if (other.name == own.name) != (other.public == own.public):
                message = f"the name and the key do not go together as they do for the witness {quoted(other.name)}"
                raise InputError(message, "check --name and --key", file)
    try:
        logs = [*map(read_key, verifier_keys), *(each for trust in trusts.values() for each in trust.recorders)]
    except Rejected as fault:
        raise InputError(fault.reason, "copy it from the log's `recorder` line") from None
    if not logs or any(each.type != SIGNER for each in logs):
        raise InputError("the witness needs the key of a log to follow", "give --trust FILE or --log VKEY")
    return logs
