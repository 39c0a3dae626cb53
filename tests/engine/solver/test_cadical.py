"""A process that makes many provers keeps nothing of them."""

import ctypes
import gc
import platform
from pathlib import Path

import pytest

from audita_cert.solver import cadical, prove_grades
from audita_cert.solver.budget import Exhausted
from audita_check.grades.model import owners
from audita_check.grades.model_file import read_model

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="counts streams in glibc's list of them")

RING = read_model(
    {
        "variables": [{"name": name, "equation": True, "owner": name} for name in "abcde"],
        "outcome": ["or", *(["and", *pair] for pair in ["ab", "bc", "cd", "de", "ea"])],
    }
)


def in_use():
    libc = ctypes.CDLL(None)
    libc._IO_iter_begin.restype = libc._IO_iter_next.restype = ctypes.c_void_p
    streams, stream = 0, libc._IO_iter_begin()
    while stream:
        streams, stream = streams + 1, libc._IO_iter_next(ctypes.c_void_p(stream))
    return {"streams": streams, "descriptors": len(list(Path("/proc/self/fd").iterdir()))}


@pytest.mark.parametrize("cut_short", [False, True], ids=["finished", "out of time while it loads"])
def test_a_prover_leaves_no_stream_or_descriptor_open(monkeypatch, cut_short):
    start, seen = cadical.Prover.__init__, []

    def watched_start(*arguments):
        start(*arguments)
        seen.append(in_use())
        if cut_short:
            raise Exhausted

    monkeypatch.setattr(cadical.Prover, "__init__", watched_start)
    gc.collect()
    before = in_use()
    for _ in range(10):
        prove_grades(RING, list(owners(RING).values()))
    assert len(seen) >= 10
    assert seen[0]["streams"] == before["streams"] + 1
    assert in_use() == before
