"""Counts for Prometheus, in its text format. They name no principal and no kind, so they need no credential."""

import time
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0)


@dataclass
class Metrics:
    entries: int = 0
    sealed: int = 0
    cosigned: int = 0
    sealed_at: float = 0.0
    waiting: int = 0
    appended: int = 0
    repeated: int = 0
    commits: int = 0
    storage_failures: int = 0
    witness_failures: int = 0
    responses: Counter[tuple[str, int]] = field(default_factory=Counter)
    _latencies: list[int] = field(default_factory=lambda: [0] * (len(BUCKETS) + 1))
    _seconds: float = 0.0

    def observe_append(self, seconds: float) -> None:
        self._latencies[bisect_left(BUCKETS, seconds)] += 1
        self._seconds += seconds

    def text(self) -> str:
        return "".join(f"{line}\n" for line in self._lines())

    def _lines(self) -> Iterator[str]:
        for name, help, value in (
            ("audita_entries", "Entries in the log, when this process last looked.", self.entries),
            ("audita_sealed_entries", "Entries under this process's latest checkpoint.", self.sealed),
            ("audita_cosigned_entries", "Entries under its latest checkpoint with a quorum.", self.cosigned),
            ("audita_last_seal_timestamp_seconds", "When it last sealed.", self.sealed_at),
            ("audita_waiting_requests", "Requests that are not yet answered.", self.waiting),
            ("audita_appended_total", "Statements made durable.", self.appended),
            ("audita_repeated_total", "Statements that were retried and already recorded.", self.repeated),
            ("audita_commits_total", "Groups of requests committed.", self.commits),
            ("audita_storage_failures_total", "Writes that the storage failed.", self.storage_failures),
            ("audita_witness_failures_total", "Checkpoints that a witness did not cosign.", self.witness_failures),
            ("process_cpu_seconds_total", "CPU time used.", time.process_time()),
        ):
            yield from _heading(name, help, "counter" if name.endswith("_total") else "gauge")
            yield f"{name} {value}"
        yield from _heading(name := "audita_responses_total", "Responses, by route and status.", "counter")
        for (route, status), count in sorted(self.responses.items()):
            yield f'{name}{{route="{route}",status="{status}"}} {count}'
        yield from _heading(name := "audita_append_seconds", "From a request to its acknowledgement.", "histogram")
        for bound, count in zip((*BUCKETS, "+Inf"), accumulate(self._latencies), strict=True):
            yield f'{name}_bucket{{le="{bound}"}} {count}'
        yield f"{name}_sum {self._seconds}"
        yield f"{name}_count {sum(self._latencies)}"


def _heading(name: str, help: str, type: str) -> tuple[str, str]:
    return f"# HELP {name} {help}", f"# TYPE {name} {type}"
