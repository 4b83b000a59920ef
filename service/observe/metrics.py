"""Prometheus metrics. With several workers, each writes to files that a scrape adds up."""

import os
from collections.abc import Mapping
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.metrics_core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        requests = Counter(
            "oncoserve_requests",
            "Requests answered.",
            ["method", "route", "status"],
            registry=self._registry,
        )
        seconds = Histogram(
            "oncoserve_request_seconds",
            "From a request's first byte to its answer's last.",
            ["route"],
            buckets=_BUCKETS,
            registry=self._registry,
        )
        predictions = Counter(
            "oncoserve_predictions",
            "Predictions logged.",
            ["model", "status"],
            registry=self._registry,
        )
        # `labels` checks its arguments and takes a lock, each time.
        self._requests = cache(requests.labels)
        self._seconds = cache(seconds.labels)
        self._predictions = cache(predictions.labels)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests(method, route, status).inc()
        self._seconds(route).observe(seconds)

    def count_prediction(self, model: str, status: str) -> None:
        self._predictions(model, status).inc()

    def scrape(self, undelivered: Mapping[tuple[str, str], int]) -> bytes:
        """`undelivered` counts the outbox by destination and state."""
        registry = CollectorRegistry()
        if SHARED_FOLDER in os.environ:
            MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        else:
            registry.register(self._registry)
        registry.register(_Outbox(undelivered))
        return generate_latest(registry)


class _Outbox(Collector):
    def __init__(self, counts: Mapping[tuple[str, str], int]) -> None:
        self._counts = counts

    def collect(self) -> list[Metric]:
        gauge = GaugeMetricFamily(
            "oncoserve_undelivered", "Results in the outbox.", labels=["destination", "state"]
        )
        for labels, count in self._counts.items():
            gauge.add_metric(labels, count)
        return [gauge]
