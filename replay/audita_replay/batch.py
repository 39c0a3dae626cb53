"""Running many jobs: in this process, on local processes, or on a Ray cluster. The results are the same."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from audita_check.errors import InputError, quoted

A = TypeVar("A")
B = TypeVar("B")


class Mapper(Protocol):
    def __call__(self, function: Callable[[A], B], jobs: Sequence[A], /) -> Iterator[B]:
        """The results, in the order of the jobs. The function must be importable, and the jobs picklable."""


def serial(function: Callable[[A], B], jobs: Sequence[A], /) -> Iterator[B]:
    return map(function, jobs)


@contextmanager
def workers(processes: int = 1, ray: str | None = None) -> Iterator[Mapper]:
    """With the address of a Ray cluster, its workers; otherwise that many processes on this machine."""
    if ray is not None:
        with _cluster(ray) as mapper:
            yield mapper
    elif processes <= 1:
        yield serial
    else:
        from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
        from multiprocessing import get_context

        # A forked child would share its parent's open database and solver threads.
        pool = ProcessPoolExecutor(processes, mp_context=get_context("spawn"))
        try:
            yield pool.map
        except BrokenProcessPool:
            raise InputError("a worker process died", "run it again with fewer --jobs; it may lack memory") from None
        finally:
            pool.shutdown(cancel_futures=True)


def _caught(function: Callable[[A], B], job: A) -> B | InputError:
    """Ray would wrap the error in a traceback."""
    try:
        return function(job)
    except InputError as error:
        return error


@contextmanager
def _cluster(address: str) -> Iterator[Mapper]:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise InputError("Ray is not installed", "install the extra: pip install 'audita-cert[ray]'") from None
    pending: list[Any] = []

    def mapper(function: Callable[[A], B], jobs: Sequence[A], /) -> Iterator[B]:
        task: Any = ray.remote(_caught)
        pending[:] = [task.remote(function, job) for job in jobs]
        for reference in list(pending):
            if isinstance(result := ray.get(reference), InputError):
                raise result
            yield result

    try:
        ray.init(address=address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError, ImportError) as error:
        message = f"cannot join the Ray cluster at {quoted(address)}: {str(error)[:200]}"
        raise InputError(message, "give the address that `ray start --head` printed") from None
    try:
        yield mapper
    except ray.exceptions.RayError as error:
        message = f"a job failed on the Ray cluster: {str(error).strip().splitlines()[-1][:200]}"
        raise InputError(message, "install the same Audita and the same world on each node") from None
    finally:
        ray.shutdown()
