"""Counts for Prometheus. They name no principal and no kind, so they need no credential."""

import time
from collections.abc import Iterator

import prometheus_client
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0)


class Metrics(Collector):
    def __init__(self) -> None:
        # The server reads these four too, so they are plain numbers, which `collect` reports.
        self.entries = self.sealed = self.cosigned = 0
        self.sealed_at = 0.0
        self.checked_at = 0.0
        """When it last found that no seal was due."""

        prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = registry = CollectorRegistry()
        registry.register(self)

        def counter(name: str, help: str, *labels: str) -> Counter:
            return Counter(name, help, labels, registry=registry)

        self.waiting = Gauge("audita_waiting_requests", "Requests that are not yet answered.", registry=registry)
        self.appended = counter("audita_appended_total", "Statements made durable.")
        self.repeated = counter("audita_repeated_total", "Statements that were retried and already recorded.")
        self.commits = counter("audita_commits_total", "Groups of requests committed.")
        self.storage_failures = counter("audita_storage_failures_total", "Writes that the storage failed.")
        self.witness_failures = counter("audita_witness_failures_total", "Checkpoints that a witness did not cosign.")
        self.responses = counter("audita_responses_total", "Responses, by route and status.", "route", "status")
        self.append_seconds = Histogram(
            "audita_append_seconds", "From a request to its acknowledgement.", buckets=BUCKETS, registry=registry
        )

    def collect(self) -> Iterator[Metric]:
        for name, help, value in (
            ("audita_entries", "Entries in the log, when this process last looked.", self.entries),
            ("audita_sealed_entries", "Entries under this process's latest checkpoint.", self.sealed),
            ("audita_cosigned_entries", "Entries under its latest checkpoint with a quorum.", self.cosigned),
            ("audita_last_seal_timestamp_seconds", "When it last sealed.", self.sealed_at),
        ):
            yield GaugeMetricFamily(name, help, value)
        # The library's own collector gives this only on Linux.
        yield CounterMetricFamily("process_cpu_seconds_total", "CPU time used.", time.process_time())

    def text(self) -> str:
        return prometheus_client.generate_latest(self._registry).decode()
