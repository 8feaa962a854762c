"""What Prometheus reads. A label has a few fixed values, never a question, file or person."""

from collections.abc import Mapping

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    Metric,
    ProcessCollector,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily as Gauge

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600)
_OUTCOMES = ("sure", "likely", "none", "failed")
_KINDS = ("question", "reading", "change")


class Metrics:
    """One server's counters, in a registry of their own, since a process may hold several."""

    def __init__(self) -> None:
        self._registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self._requests = Counter(
            "rag_requests", "Requests answered", ["method", "route", "status"], registry=own
        )
        self._durations = Histogram(
            "rag_request_seconds",
            "Time to reply",
            ["route"],
            buckets=_SECONDS,
            registry=own,
        )
        self._questions = Counter("rag_questions", "Questions asked", ["outcome"], registry=own)
        for outcome in _OUTCOMES:
            self._questions.labels(outcome)

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        self._requests.labels(method, route, status).inc()
        self._durations.labels(route).observe(seconds)

    def count_question(self, outcome: str) -> None:
        """An answer's certainty, or "failed" if a model did."""
        self._questions.labels(outcome).inc()

    def text(
        self,
        in_flight: Mapping[str, int],
        is_store_up: bool,
        passages: int | None,  # None: unknown, or not for this reader
        jobs: Mapping[str, int],
    ) -> bytes:
        under_way = Gauge("rag_requests_in_flight", "Requests under way", labels=["kind"])
        for kind in _KINDS:
            under_way.add_metric([kind], in_flight.get(kind, 0))
        up = Gauge("rag_store_up", "1 if the index answers", int(is_store_up))
        now: list[Metric] = [under_way, up]
        if passages is not None:
            now.append(Gauge("rag_passages", "Passages in the index", passages))
        if jobs:
            now.append(queue := Gauge("rag_jobs", "Jobs in the indexing queue", labels=["state"]))
            for state in ("waiting", "running"):
                queue.add_metric([state], jobs[state])
            now.append(Gauge("rag_workers", "Workers that are alive", jobs["workers"]))
        return generate_latest(self._registry) + generate_latest(_Readings(now))


class _Readings:
    """Gauges of one moment, as a collector."""

    def __init__(self, gauges: list[Metric]) -> None:
        self._gauges = gauges

    def collect(self) -> list[Metric]:
        return self._gauges
