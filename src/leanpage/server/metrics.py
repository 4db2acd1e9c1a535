"""What /metrics shows. No label holds a key's name or anything that a client wrote."""

from collections.abc import Callable

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from leanpage.document.model import Status
from leanpage.vlm.cost import CACHED, OVER_BUDGET, Spend

_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)
_STAGES = ("queue", "convert", "extract", "estimate", "render", "downscale", "model")


class _Registered:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"leanpage_{name}", meaning, labels, registry=self.registry)


class Metrics(_Registered):
    """How the server as a whole is doing."""

    def __init__(self) -> None:
        super().__init__()
        ProcessCollector(registry=self.registry)
        self.pages = self._counter("pages", "Pages converted.", "status")
        self.jobs = self._counter("jobs", "Jobs that have ended.", "status")
        self._requests = self._counter("http_requests", "Requests answered.", "route", "status")
        self.stages = self._histogram("stage_seconds", "Time in each stage.", "stage")
        self._latency = self._histogram("http_request_seconds", "Time to a response's last byte.", "route")
        self._waiting = Gauge("leanpage_queue_waiting", "Work that waits.", ["queue"], registry=self.registry)
        self._running = Gauge("leanpage_queue_running", "Work under way.", ["queue"], registry=self.registry)
        # A series that starts at zero lets a rate see its first event.
        for metric, labels in ((self.pages, Status), (self.stages, _STAGES)):
            for label in labels:
                metric.labels(label)

    def watch_queue(self, name: str, waiting: Callable[[], int], running: Callable[[], int]) -> None:
        self._waiting.labels(name).set_function(waiting)
        self._running.labels(name).set_function(running)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._latency.labels(route).observe(seconds)

    def time_call(self, outcome: str, _spend: Spend, _saved: Spend, seconds: float) -> None:
        if outcome not in (CACHED, OVER_BUDGET):
            self.stages.labels("model").observe(seconds)

    def _histogram(self, name: str, meaning: str, label: str) -> Histogram:
        return Histogram(f"leanpage_{name}", meaning, [label], registry=self.registry, buckets=_SECONDS)


class Spending(_Registered):
    """Of one key, or of all."""

    def __init__(self, currency: str) -> None:
        super().__init__()
        self._currency = currency
        self._calls = self._counter("model_calls", "Attempts at a model call, and those a budget refused.", "outcome")
        self._tokens = self._counter("tokens", "Model tokens spent.", "direction")
        self._cost = self._counter("cost", "Money spent.", "currency")
        self._hits = self._counter("cache_hits", "Answers that came from the cache.")
        self._saved_tokens = self._counter("saved_tokens", "Model tokens not spent.", "by")
        self._saved_cost = self._counter("saved_cost", "Money not spent.", "by", "currency")
        self._add(Spend())

    def count_call(self, outcome: str, spend: Spend, saved: Spend, _seconds: float) -> None:
        if outcome == CACHED:
            self._hits.inc()
            self.count_saving("cache", saved)
        else:
            self._calls.labels(outcome).inc()
            self._add(spend)

    def count_saving(self, by: str, saved: Spend) -> None:
        self._saved_tokens.labels(by).inc(saved.tokens)
        self._saved_cost.labels(by, self._currency).inc(float(saved.cost))

    def _add(self, spend: Spend) -> None:
        self._tokens.labels("input").inc(spend.input_tokens)
        self._tokens.labels("output").inc(spend.output_tokens)
        self._cost.labels(self._currency).inc(float(spend.cost))
