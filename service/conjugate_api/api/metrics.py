"""Prometheus metrics. Labels come from the route table, never from a request's text, so they are bounded."""

import os
from functools import cache

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

REQUESTS = Counter("conjugate_api_requests", "Requests answered.", ["family", "operation", "status"])
DROPPED_LINES = Counter("conjugate_api_dropped_log_lines", "Log lines lost because standard output was not read.")
SECONDS = Histogram(
    "conjugate_api_request_duration_seconds",
    "Time from a request's first byte to its reply's last.",
    ["operation"],
    buckets=[0.0005, 0.002, 0.01, 0.05, 0.25, 1, 5, 30],
)


@cache
def _series(family: str, operation: str, status: int) -> tuple[Counter, Histogram]:
    return REQUESTS.labels(family, operation, status), SECONDS.labels(operation)


def record(family: str, operation: str, status: int, seconds: float) -> None:
    counter, histogram = _series(family, operation, status)
    counter.inc()
    histogram.observe(seconds)


def exposition() -> bytes:
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
