"""Signing on a second core. No statement depends on the signature of an earlier one, so that can come later."""

from collections.abc import Generator, Iterable
from itertools import islice
from typing import TypeVar

from audita_cert.common.worker import Worker, serve
from audita_cert.record.signing.keys import PrivateKey, seed_of
from audita_cert.record.signing.protocol import Own, Submission
from audita_check.encoding import b64

BATCH = 500

T = TypeVar("T")


class Unsigned(PrivateKey):
    """Stands in for a key. What it is asked to sign gets its signature from `signed`."""

    def __init__(self, key: PrivateKey) -> None:
        super().__init__(seed_of(key))
        self._owed: list[bytes] = []

    def sign(self, data: bytes) -> bytes:
        self._owed.append(data)
        return b""

    def signed(self, groups: Iterable[tuple[T, list[Submission]]]) -> Generator[tuple[T, Submission], None, None]:
        """`groups` yields all that this signs, in that order. One batch is signed while the caller uses the last.

        Each comes back insisted.
        """
        groups, worker = iter(groups), Worker(__name__)
        batch: list[tuple[T, list[Submission]]] = []
        request: tuple[bytes, list[bytes]] = seed_of(self), []
        try:
            while (following := list(islice(groups, BATCH))) or batch:
                signatures = (worker.answer() if batch else None) or _sign_all(request)
                request, self._owed = (seed_of(self), self._owed), []
                if following:
                    worker.ask(request)
                unsigned = ((label, each) for label, submissions in batch for each in submissions)
                for (label, each), signature in zip(unsigned, signatures, strict=True):
                    own = Own(each.statement, signature, each.opening, each.annotations, True)
                    own.known = each.known
                    yield label, own
                batch = following
        finally:
            worker.stop()


def _sign_all(request: tuple[bytes, list[bytes]]) -> list[str]:
    key = PrivateKey(request[0])
    return [b64(key.sign(data)) for data in request[1]]


if __name__ == "__main__":
    serve(_sign_all)
