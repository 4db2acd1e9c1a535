"""Which worker takes which file's next task, and when another worker is needed. It only decides."""

import math
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar

from leanpage.executors.host import FileHost
from leanpage.executors.protocol import Task

QUEUEING_SECONDS = 0.3  # tasks wait this long before another worker is started for them, unless they are many


@dataclass(slots=True, eq=False)
class QueuedTask:
    task: Task[Any]
    host: FileHost
    future: Future[Any]
    queued_at: float
    crashes: int = 0  # for which it was to blame
    losses: int = 0


@dataclass(slots=True, eq=False, kw_only=True)
class WorkerLoad:
    tasks: dict[int, QueuedTask] = field(default_factory=dict)  # by id
    waiting: set[int] = field(default_factory=set)  # for a model
    hosts: set[FileHost] = field(default_factory=set)  # whose files it may have open
    is_ready: bool = False
    is_retiring: bool = False

    @property
    def load(self) -> int:
        return len(self.tasks) - len(self.waiting)

    @property
    def host(self) -> FileHost | None:
        """Of the task that it was given last."""
        return next((task.host for task in reversed(self.tasks.values())), None)


W = TypeVar("W", bound=WorkerLoad)


class Scheduler:
    """With `spare` workers, files are isolated: each has workers of its own, so that a slow page delays no other."""

    def __init__(self, size: int, waiting: int, spare: int) -> None:
        """`waiting` is how many tasks may wait for a model at once."""
        self.size, self._waiting, self._spare = size, waiting, spare
        self.queues: dict[FileHost, deque[QueuedTask]] = {}

    @property
    def queued(self) -> int:
        return sum(map(len, self.queues.values()))

    def add(self, task: QueuedTask, *, at_head: bool = False) -> None:
        queue = self.queues.setdefault(task.host, deque())
        queue.insert(0 if at_head else len(queue), task)

    def assignments(self, workers: Sequence[W]) -> Iterator[tuple[W, QueuedTask]]:
        """Idle workers come first. While tasks abound, each gets one more, so as never to wait for the next.

        The caller adds each task to its worker before it takes the next pair.
        """
        # An isolated file may have only one worker for all of its pages that wait.
        most, queued = 2 + math.ceil(self._waiting / (1 if self._spare else self.size)), self.queued
        for load, least_queued in ((0, 1), (1, self.size)):
            for worker in workers:
                if queued < least_queued:
                    break
                is_open = worker.is_ready and not worker.is_retiring and len(worker.tasks) < most
                if is_open and worker.load == load and (host := self._host_for(worker, workers)):
                    task, queued = self.queues[host].popleft(), queued - 1
                    if not self.queues[host]:
                        del self.queues[host]
                    yield worker, task

    def workers_wanted(self, workers: Sequence[WorkerLoad], now: float, drained_at: float) -> int:
        """`drained_at` is when no task last had to queue."""
        starting = sum(not worker.is_ready for worker in workers)
        is_overdue = now - drained_at > QUEUEING_SECONDS or self.queued > self.size or not workers
        usual = min(self.size - len(workers), self.queued - starting) if is_overdue else 0
        starved = sum(now - self.queues[host][0].queued_at > QUEUEING_SECONDS for host in self._starved(workers))
        return max(usual, min(self.size + self._spare - len(workers), starved - starting), 0)

    def _host_for(self, worker: WorkerLoad, workers: Sequence[WorkerLoad]) -> FileHost | None:
        if not self._spare:
            return next((host for host in self.queues if host in worker.hosts), None) or next(iter(self.queues))
        starved = self._starved(workers)
        if not worker.tasks:
            shares = Counter(other.host for other in workers)
            hosts = [host for host in self.queues if shares[host] < self.size]
            return min(hosts, key=lambda host: (shares[host], self.queues[host][0].queued_at), default=None)
        if starved and not worker.load and len(workers) >= self.size + self._spare:
            return starved[0]  # there will be no other worker, and this one only waits for a model
        # While another file has none, a busy worker is left to finish.
        return worker.host if worker.host in self.queues and not (starved and worker.load) else None

    def _starved(self, workers: Sequence[WorkerLoad]) -> list[FileHost]:
        served = {task.host for worker in workers for task in worker.tasks.values()}
        return [host for host in self.queues if host not in served] if self._spare else []
