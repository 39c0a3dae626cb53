"""A recorder behind a URL. Nothing that it says is believed unless a key in the trust file signed it."""

import json
import random
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self
from urllib.parse import urlencode

from audita_cert.client.background import Background
from audita_cert.client.credentials import LIFE_SECONDS, make_credential
from audita_cert.client.limits import MAX_BODY_BYTES
from audita_cert.common.durable import sync, sync_name
from audita_cert.common.files import StrPath
from audita_cert.common.http import Transport, Unreachable
from audita_cert.record.signing.acknowledgements import KEPT_START, acknowledges, kept_line
from audita_cert.record.signing.journal import state_folder
from audita_cert.record.signing.keys import PrivateKey, only_origin
from audita_cert.record.signing.protocol import (
    Attendant,
    Checkpoints,
    Cursor,
    Party,
    Refused,
    Row,
    Standing,
    Submission,
    read_row,
)
from audita_check.encoding import Json, b64, expect, expect_list, parse, unb64
from audita_check.errors import InputError, Rejected
from audita_check.files import load_trust
from audita_check.record.entries import Entry, read_entry, read_statement, statement_id
from audita_check.record.governance import Governance, Revision, Stamp, Times
from audita_check.record.trust import Trust
from audita_check.registry.declarations import read_registry

DEFAULT_TIMEOUT = 8.0
FIRST_PAUSE, LONGEST_PAUSE = 0.01, 0.5


class Unavailable(InputError):
    """No valid answer came in time, so do not act. What was signed stays in the journal, and is delivered later."""


class RemoteLog:
    """A `Log` for `Agent` and `Operator`, and a source for a reader. Any number of threads may use it.

    A call is retried for up to `timeout` seconds. Acknowledgements are added to the file `acknowledgements`.
    """

    is_live = True

    def __init__(
        self,
        url: str,
        key: PrivateKey | StrPath,
        trust: Trust | StrPath,
        *,
        timeout: float = DEFAULT_TIMEOUT,
        ca: StrPath | None = None,
        acknowledgements: StrPath | None = None,
    ) -> None:
        self.key = key if isinstance(key, PrivateKey) else PrivateKey.load(key)
        self.trust = trust if isinstance(trust, Trust) else load_trust(trust)
        self.origin, self.timeout = only_origin(self.trust), timeout
        self._transport = Transport(url, ca)
        self.where = self._transport.url
        self._kept = None if acknowledgements is None else Path(acknowledgements)
        self._keys, self._known_by = [self.key], self.key
        """Around a handover there are several, and the recorder knows only one."""
        self._credentials: dict[bytes, tuple[float, str]] = {}
        self._attended: dict[Party, Attendant] = {}
        self._thread = threading.local()
        self._governance = Governance(self.origin, self.trust)
        self._keep(None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for attendant in list(self._attended.values()):
            attendant.dismiss()
        self._transport.close()

    @contextmanager
    def patience(self, seconds: float) -> Iterator[None]:
        """In this block, this thread's calls give up sooner."""
        self._thread.timeout = min(seconds, self.timeout)
        try:
            yield
        finally:
            del self._thread.timeout

    # For those who sign

    def append(self, *submissions: Submission) -> list[Entry]:
        """Return only with the recorder's signed word that all of them are durable. A retry records nothing twice."""
        if not submissions:
            return []
        items = [(*each[:3], each.annotations and dict(each.annotations), each.insisted) for each in submissions]
        try:
            body = json.dumps({"statements": items}, ensure_ascii=False, separators=(",", ":")).encode()
        except (TypeError, ValueError):
            raise Refused("an annotation is not Unicode text", 'write them like {"reasoning": "..."}') from None
        if len(body) > MAX_BODY_BYTES:
            raise Refused(f"the request is larger than {MAX_BODY_BYTES} bytes", "record a digest of bulky content")
        with self._asking("POST", "append", body, format=2) as answer:
            pairs = zip(expect_list(answer["entries"], str, "R1", "the entries"), submissions, strict=True)
            texts = [f"{head} {each.signature} {each.statement}" for head, each in pairs]
            entries = list(map(read_entry, texts))
            note = expect(answer["acknowledgement"], str, "T3", "an acknowledgement")
            signed = [(entry.signature, entry.statement) for entry in entries] == [
                (each.signature, each.statement) for each in submissions
            ]
            if not (signed and acknowledges(note, self.origin, self.trust, texts)):
                raise Rejected("T3", "the recorder in the trust file did not sign an acknowledgement of these entries")
        self._keep(note)
        self._confirm(entries, note)
        return entries

    def _confirm(self, entries: Sequence[Entry], note: str) -> None:
        """Tell the agents, whose callers may have appended these themselves."""
        for party in list(self._attended):
            with suppress(InputError):  # They stay pending, and are resent.
                party.courier.confirm(entries, note)

    def offer(self, heartbeat: Submission) -> None:
        body = {"statement": heartbeat.statement, "signature": heartbeat.signature}
        self._exchange("POST", "/v1/heartbeat", json.dumps(body).encode())

    def attend(self, party: Party) -> Attendant:
        """Start the threads that deliver for an agent and sign its heartbeats. They end when either is closed."""
        self._attended[party] = Background(party, self.add_key, self.patience)
        return self._attended[party]

    def add_key(self, key: PrivateKey) -> None:
        """Ask with this key too, if the recorder does not know the others."""
        self._keys = [*self._keys, key]

    def journal_folder(self) -> Path:
        return state_folder(self.origin, b64(self.trust.operators[0].public))

    def revision(self) -> Revision | None:
        with self._asking("GET", "revision", format=2) as answer:
            return self._revision(answer["revision"])

    def standing(self, principal: str | None) -> Standing:
        # The recorder is not asked for the signer's last clock: a false one would make it sign late times.
        query = {} if principal is None else {"principal": principal}
        with self._asking("GET", "standing", None, format=2, **query) as answer:
            cursor = Cursor(expect(answer["seq"], int, "R2", "a sequence number"), answer["prev"])
            if "unused" not in answer:
                raise InputError("the recorder is older than this client", "upgrade the recorder first", self.where)
            holders = expect(answer["holders"], dict, "R2", "the holders")
            return Standing(
                cursor,
                _optional_text(answer["enrolment"]),
                self._revision(answer["accepted"]),
                self._governance.operators,
                expect(answer["unused"], int, "R2", "a sequence number"),
                expect_list(answer["roles"], str, "R2", "the roles"),
                {role: expect_list(names, str, "R2", "the holders") for role, names in holders.items()},
                [unb64(key, 32) for key in expect_list(answer["keys"], str, "R2", "the keys")],
            )

    def mark_outage(self) -> None:
        """As the operator, have the recorder note that statements may have been lost on their way to it."""
        self._exchange("POST", "/v1/outage", b"")

    # For readers

    def seal(self) -> str:
        """Have the recorder seal now, and return the checkpoint, with the cosignatures that it got."""
        with self._asking("POST", "seal", b"") as answer:
            if answer["checkpoint"] is None:
                raise InputError("the log has not begun", "seal a registry with `audita revise`", self.where)
            return expect(answer["checkpoint"], str, "T5", "a checkpoint")

    def checkpoints(self) -> Checkpoints:
        with self._asking("GET", "checkpoint") as answer:
            return Checkpoints(*(_optional_text(answer[name]) for name in Checkpoints._fields))

    def entries(self, first: int, stop: int = 2**62) -> list[Row]:
        """One page of the durable entries from `first` up to `stop`, sealed or not. They are not verified."""
        with self._asking("GET", "entries", first=first, stop=stop) as answer:
            return [read_row(item) for item in answer["rows"]]

    def consistency(self, old: int, size: int) -> tuple[bytes, list[bytes]]:
        with self._asking("GET", "consistency", old=old, size=size) as answer:
            return unb64(answer["prefix"], 32), [unb64(hash, 32) for hash in answer["proof"]]

    def size(self) -> int:
        """How many entries the recorder says that it holds, sealed or not. Anyone may ask."""
        try:
            return expect(parse(self._exchange("GET", "/health", None))["entries"], int, "E1", "a size")
        except (Rejected, KeyError, TypeError):
            raise Unavailable("the server does not answer as a recorder does", "check the URL", self.where) from None

    def audit_path(self, position: int, size: int) -> list[bytes]:
        with self._asking("GET", "inclusion", position=position, size=size) as answer:
            return [unb64(hash, 32) for hash in answer["proof"]]

    def _revision(self, text: Json) -> Revision | None:
        if text is None:
            return None
        entry = read_entry(expect(text, str, "R1", "an entry"))
        if (statement := read_statement(entry.statement))["type"] != "registry":
            raise Rejected("R4", "it offers a registry that is none")
        self._governance.check_signature(statement, entry.statement, entry.signature)
        stamp = Stamp(entry.position, Times(entry.time, int(statement["clock"])))
        return Revision(statement_id(entry.statement), read_registry(statement["registry"]), stamp)

    def _keep(self, note: str | None) -> None:
        if self._kept is None:
            return
        try:
            with self._kept.open("a+b") as file:
                if note is not None:
                    file.write(kept_line(note))
                    file.flush()
                    sync(file.fileno())
                elif file.seek(0) == 0 and not KEPT_START.startswith(
                    file.read(len(KEPT_START)).lstrip().split(b"\n")[0]
                ):
                    raise InputError("the file holds something else", "choose another name", str(self._kept))
            if note is None:  # The file may be new.
                sync_name(self._kept)
        except OSError as error:
            help = "check that the folder exists, is writable and has room"
            raise Unavailable(f"cannot keep acknowledgements: {error.strerror}", help, str(self._kept)) from None

    @contextmanager
    def _asking(self, method: str, route: str, body: bytes | None = None, **query: object) -> Iterator[Json]:
        """Yield the answer. Whatever shows it to be malformed, in the block too, counts as no answer."""
        data = self._exchange(method, f"/v1/{route}" + (f"?{urlencode(query)}" if query else ""), body)
        try:
            yield parse(data)
        except (Rejected, KeyError, TypeError, ValueError) as fault:
            cause = fault.reason if isinstance(fault, Rejected) else "it is malformed"
            help = "check that the URL is the recorder's, and that the trust file is this log's"
            raise Unavailable(f"the answer cannot be trusted: {cause}", help, self.where) from None

    def _exchange(self, method: str, path: str, body: bytes | None) -> bytes:
        deadline, pause, in_doubt, cause = (
            time.monotonic() + getattr(self._thread, "timeout", self.timeout),
            FIRST_PAUSE,
            False,
            "",
        )
        while True:
            try:
                left = max(deadline - time.monotonic(), FIRST_PAUSE)
                status, data = self._request(method, path, body, left)
            except Unreachable as failure:
                wait, in_doubt = 0.0, in_doubt or failure.sent
                if not cause or time.monotonic() < deadline:  # A last try that ran out of time says nothing new.
                    cause = f"the recorder does not answer: {failure}"
                    help = "check that the recorder is running; do not act until a call succeeds"
            else:
                if status == 200:
                    return data
                cause, help, wait = _complaint(status, data)
                if status < 500 and status not in (408, 429):
                    # Only on 422 has the recorder looked for what an earlier try may have left.
                    raise (Unavailable if in_doubt and status != 422 else Refused)(cause, help, self.where)
                in_doubt = in_doubt or status >= 500
            wait, pause = wait + random.uniform(pause / 2, pause), min(2 * pause, LONGEST_PAUSE)
            if time.monotonic() + wait >= deadline:
                raise Unavailable(cause, help, self.where)
            time.sleep(wait)

    def _request(self, method: str, path: str, body: bytes | None, timeout: float) -> tuple[int, bytes]:
        for key in dict.fromkeys([self._known_by, *reversed(self._keys)]):
            status, data, _ = self._transport.request(method, path, body, timeout, self._headers(key))
            if status != 403:
                self._known_by = key
                break
        return status, data

    def _headers(self, key: PrivateKey) -> dict[str, str]:
        made, credential = self._credentials.get(key.public, (0.0, ""))
        if not 0 <= (now := time.time()) - made < LIFE_SECONDS / 5:
            self._credentials[key.public] = now, (credential := make_credential(self.origin, key, now))
        return {"Authorization": f"Bearer {credential}", "Content-Type": "application/json"}


def _complaint(status: int, data: bytes) -> tuple[str, str, float]:
    """The cause, the remedy, and the seconds to wait."""
    try:
        body = parse(data)
        return str(body["error"]), str(body["help"]), max(0, int(body.get("wait_ms", 0))) / 1000
    except (Rejected, KeyError, TypeError, ValueError):
        return f"the server answers {status}, and not as a recorder does", "check the URL", 0.0


def _optional_text(value: Json) -> str | None:
    return None if value is None else expect(value, str, "E1", "a checkpoint")
