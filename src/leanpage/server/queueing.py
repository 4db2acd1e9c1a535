"""A bounded queue before a few threads. All heavy work waits here, so the event loop does none."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from leanpage.server.metrics import Metrics
from leanpage.server.refusals import busy, shutting_down

T = TypeVar("T")
LONGEST_RETRY_SECONDS = 60  # the SDKs pass over a longer Retry-After
MOST_SET_ASIDE = 16  # of one owner's work; its further work stays in the queue
_SMOOTHING = 0.2


@dataclass(slots=True, eq=False)
class _Work:
    owner: str
    run: Callable[[], Any]
    future: "Future[Any]"
    queued_at: float


class WorkQueue:
    """The oldest work of whoever has least under way goes first, so one key's backlog does not hold up the others."""

    def __init__(self, name: str, workers: int, size: int, metrics: Metrics) -> None:
        self._name, self._workers, self._size, self._metrics = name, workers, size, metrics
        self._waiting: list[_Work] = []
        self._running: Counter[str] = Counter()
        self._set_aside: Counter[str] = Counter()  # these count as running too
        self._own = threading.local()
        self._threads, self._usual_seconds, self._is_closed = 0, 1.0, False
        self._changed = threading.Condition()
        metrics.watch_queue(name, lambda: self.waiting, lambda: self.running)

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def running(self) -> int:
        with self._changed:
            return self._running.total()

    def submit(self, owner: str, run: Callable[[], T], *, is_resumed: bool = False) -> "Future[T]":
        """Cancelling the future frees its place. Raises RefusalError."""
        work = _Work(owner, run, Future(), time.monotonic())
        with self._changed:
            if self._is_closed:
                raise shutting_down()
            if self.waiting + self.running >= self._workers + self._size and not is_resumed:
                raise busy("the queue is full", min(math.ceil(self._usual_seconds), LONGEST_RETRY_SECONDS))
            self._waiting.append(work)
            self._staff()
        work.future.add_done_callback(lambda future: self._withdraw(work) if future.cancelled() else None)
        return work.future

    @contextmanager
    def set_aside(self) -> Iterator[None]:
        """Work that has to wait for something else leaves its place to other work meanwhile."""
        if (owner := getattr(self._own, "owner", None)) is None:  # this thread is none of the queue's
            yield
            return
        with self._changed:
            self._set_aside[owner] += 1
            self._staff()
        try:
            yield
        finally:
            with self._changed:
                self._set_aside[owner] -= 1
                self._changed.notify_all()

    def close(self, seconds: float) -> None:
        """Waits so long for the work under way."""
        with self._changed:
            self._is_closed = True
            for work in list(self._waiting):
                work.future.cancel()
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self.running, seconds)

    def _staff(self) -> None:
        if self._threads < min(self.waiting + self.running, self._workers + self._set_aside.total()):
            # Daemons, so that a page which never ends cannot keep a stopped server alive.
            threading.Thread(target=self._serve, name=f"leanpage-{self._name}", daemon=True).start()
            self._threads += 1
        self._changed.notify_all()

    def _next(self) -> _Work | None:
        if self.running - self._set_aside.total() >= self._workers:
            return None
        ready = (work for work in self._waiting if self._set_aside[work.owner] < MOST_SET_ASIDE)
        return min(ready, key=lambda work: self._running[work.owner], default=None)

    def _withdraw(self, work: _Work) -> None:
        with self._changed, suppress(ValueError):
            self._waiting.remove(work)

    def _serve(self) -> None:
        while self._do_next():
            pass

    def _do_next(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._is_closed or self._next())
            if self._is_closed or not (work := self._next()):
                return False
            self._waiting.remove(work)
            if not work.future.set_running_or_notify_cancel():
                return True
            self._running[work.owner] += 1
        self._own.owner = work.owner
        began, result, failure = time.monotonic(), None, None
        self._metrics.stages.labels("queue").observe(began - work.queued_at)
        try:
            result = work.run()
        except Exception as error:
            failure = error
        with self._changed:  # before the answer, upon which the client may send its next request
            self._running[work.owner] -= 1
            self._usual_seconds += _SMOOTHING * (time.monotonic() - began - self._usual_seconds)
            self._changed.notify_all()
        if failure:
            work.future.set_exception(failure)
        else:
            work.future.set_result(result)
        return True
