"""Counts of calls, for Prometheus. Labels come from fixed sets, and never from a client or a page."""

from collections.abc import Callable
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, disable_created_metrics, generate_latest

from tabwarden.runtime.audit import Entry

BUCKETS_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)

disable_created_metrics()  # type: ignore[no-untyped-call]


class Metrics:
    def __init__(self) -> None:
        self.calls = 0
        own = self._registry = CollectorRegistry()
        self._calls = Counter(
            "tabwarden_calls", "Calls and batch steps that have ended.", ["tool", "verdict"], registry=own
        )
        self._count_of = cache(self._calls.labels)
        self._refusals = Counter("tabwarden_refusals", "Refusals, by the check that failed.", ["check"], registry=own)
        self._durations = Histogram(
            "tabwarden_call_duration_seconds",
            "Time from a call's start to its result.",
            buckets=BUCKETS_S,
            registry=own,
        )

    def watch(self, name: str, summary: str, read: Callable[[], float]) -> None:
        Gauge(f"tabwarden_{name}", summary, registry=self._registry).set_function(read)

    def record(self, entry: Entry) -> None:
        self.calls += 1
        self._count_of(entry.tool, entry.verdict).inc()
        self._durations.observe(entry.seconds)
        if entry.check:
            self._refusals.labels(entry.check).inc()

    def render(self) -> bytes:
        return generate_latest(self._registry)
