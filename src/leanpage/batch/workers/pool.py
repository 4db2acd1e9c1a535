"""Shares tasks among workers, and replaces a worker that crashes, hangs or swells."""

import itertools
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any, Protocol, TypeVar

from leanpage.batch.workers.messages import Call, Fleet, Link, Order, Result, Task, Waiting, Working
from leanpage.errors import LeanpageError

TICK_SECONDS = 0.2
IMPATIENCE_SECONDS = 0.3  # tasks wait this long before another worker is started for them
RETIRING_BYTES, MOST_BYTES = 2 * 10**9, 6 * 10**9  # of a worker: it is replaced when idle, or at once
FAILED_STARTS = 3  # more than there are workers, in a row
MOST_LOSSES = 8  # of a task, whoever was to blame
RECENT_FILES = 3

R = TypeVar("R")


class LostError(LeanpageError):
    """A task ended its worker."""


class StoppedError(LeanpageError):
    """The run cannot go on."""


class Host(Protocol):
    def serve(self, call: Call, answer: Callable[[Result], None]) -> None:
        """Must not block."""

    def lost(self, task_id: int) -> None: ...


@dataclass(slots=True, eq=False)
class _Entry:
    id: int
    task: Task[Any]
    host: Host
    results: "SimpleQueue[tuple[_Entry, Result]]"
    crashes: int = 0
    losses: int = 0


@dataclass(slots=True, eq=False)
class _Worker:
    link: Link
    outbox: "SimpleQueue[object]" = field(default_factory=SimpleQueue)
    entries: dict[int, _Entry] = field(default_factory=dict)
    waiting: set[int] = field(default_factory=set)  # for a model
    recent: deque[Host] = field(default_factory=lambda: deque(maxlen=RECENT_FILES))  # whose files it has open
    working: int | None = None
    since: float = 0.0
    heard: float | None = None  # None until it is ready
    retiring: bool = False
    verdict: str | None = None  # why it was killed

    @property
    def load(self) -> int:
        return len(self.entries) - len(self.waiting)


class Pool:
    """Safe across threads. `waiting` is how many tasks may wait for a model at once."""

    def __init__(self, fleet: Fleet, deadline: float, waiting: int, files: int, pages: int) -> None:
        """`pages` is a guess. Make it in the main thread, before any other: on Linux, workers end with their thread."""
        self._fleet, self._deadline, self._waiting, self._files = fleet, deadline, waiting, files
        self._lock, self._ids = threading.RLock(), itertools.count()
        self._queues: dict[Host, deque[_Entry]] = {}
        self._queued = self._outstanding = self._failed_starts = 0
        self._clock = 0.0  # it stands still while the machine sleeps or the run is suspended
        self._served_at = 0.0  # when no task last had to queue
        self._stopped: StoppedError | None = None
        self._wake = threading.Event()
        self._workers: list[_Worker] = []
        self.size = fleet.size()
        for link in fleet.first(pages):
            self._add(link)
        self._supervisor = threading.Thread(target=self._supervise, name="leanpage-pool", daemon=True)
        self._supervisor.start()

    @property
    def window(self) -> int:
        """Enough tasks to keep every worker busy."""
        return 3 * self.size + self._waiting

    @property
    def is_ready(self) -> bool:
        return any(worker.heard is not None for worker in self._workers)

    def run(self, task: Task[R], host: Host) -> R:
        [(_, result)] = self.results([task], host)
        if isinstance(result, LostError):
            raise result
        return result

    def results(self, tasks: Iterable[Task[R]], host: Host) -> Iterator[tuple[Any, R | LostError]]:
        """Each task with its result, as they finish. Raises what a task raises."""
        results: SimpleQueue[tuple[_Entry, Result]] = SimpleQueue()
        tasks, pending = iter(tasks), 0
        while True:
            with self._lock:
                if self._stopped:
                    raise self._stopped
                for task in itertools.islice(tasks, max(0, self.window - pending)):
                    self._queues.setdefault(host, deque()).append(_Entry(next(self._ids), task, host, results))
                    pending, self._queued, self._outstanding = pending + 1, self._queued + 1, self._outstanding + 1
                self._dispatch()
            if not pending:
                return
            entry, result = results.get()
            pending -= 1
            if isinstance(result.error, LostError):
                yield entry.task, result.error
            elif result.error:
                raise result.error
            else:
                yield entry.task, result.value

    def close(self) -> None:
        """No worker is left afterwards."""
        self._stop("the run has ended")
        self._supervisor.join()
        for worker in list(self._workers):
            worker.link.cause_of_end()
        self._fleet.close()

    def _stop(self, why: str) -> None:
        with self._lock:
            self._stopped = self._stopped or StoppedError(why)
            for entry in itertools.chain(*self._queues.values(), *(w.entries.values() for w in self._workers)):
                entry.results.put((entry, Result(entry.id, error=self._stopped)))
            self._queues.clear()
            for worker in self._workers:
                worker.link.kill()
        self._wake.set()

    def _add(self, link: Link) -> None:
        worker = _Worker(link)
        with self._lock:
            self._workers.append(worker)
        for loop in (self._listen, self._speak):
            threading.Thread(target=loop, args=(worker,), name="leanpage-link", daemon=True).start()

    def _dispatch(self) -> None:
        """Idle workers come first. While tasks abound, each gets one more, so as never to wait for the next."""
        most = 2 + math.ceil(self._waiting / self.size)
        for load, least_queued in ((0, 1), (1, self.size)):
            for worker in self._workers:
                if self._queued < least_queued or self._stopped:
                    break
                is_open = worker.heard is not None and not worker.retiring and not worker.verdict
                if is_open and worker.load == load and len(worker.entries) < most:
                    self._assign(worker)
        if not self._queued:
            self._served_at = self._clock

    def _assign(self, worker: _Worker) -> None:
        host = next((host for host in worker.recent if host in self._queues), None) or next(iter(self._queues))
        entry = self._queues[host].popleft()
        if not self._queues[host]:
            del self._queues[host]
        if host not in worker.recent:
            worker.recent.append(host)
        self._queued -= 1
        worker.entries[entry.id] = entry
        threads = self._fleet.threads(min(self.size, max(self._files, self._outstanding)))
        worker.outbox.put(Order(entry.id, entry.task, threads))

    def _speak(self, worker: _Worker) -> None:
        with suppress(OSError):  # the listener notices too
            while (message := worker.outbox.get()) is not None:
                worker.link.send(message)

    def _listen(self, worker: _Worker) -> None:
        try:
            while True:
                message = worker.link.receive()
                with self._lock:
                    self._take(worker, message)
                    self._dispatch()
        except EOFError:
            pass
        except Exception as error:  # else the run would wait for ever
            self._stop(f"internal error, please report it: {error!r}")
        cause = worker.link.cause_of_end()
        worker.outbox.put(None)
        with self._lock:
            self._workers.remove(worker)
            if not self._stopped:
                self._mourn(worker, cause)
                self._dispatch()
        self._wake.set()

    def _take(self, worker: _Worker, message: object) -> None:
        if worker.heard is None:
            self._failed_starts = 0
        worker.heard = self._clock
        if worker.verdict:
            return
        if isinstance(message, Working):
            worker.waiting.discard(message.task_id)
            worker.working, worker.since = message.task_id, self._clock
        elif isinstance(message, Waiting):
            worker.waiting.add(message.task_id)
            worker.working = None
        elif isinstance(message, Call):
            worker.entries[message.task_id].host.serve(message, worker.outbox.put)
        elif isinstance(message, Result):
            worker.working = None
            self._finish(worker.entries.pop(message.task_id), message)

    def _finish(self, entry: _Entry, result: Result) -> None:
        self._outstanding -= 1
        entry.results.put((entry, result))

    def _mourn(self, worker: _Worker, cause: str) -> None:
        """Only the task whose turn it was is to blame. The others go to the head of the queue."""
        if worker.heard is None:
            self._failed_starts += 1
            if self._failed_starts >= FAILED_STARTS + len(self._workers):
                self._stop(f"no worker could be started; the last {cause}")
        for entry in worker.entries.values():
            entry.host.lost(entry.id)
            is_to_blame = entry.id == worker.working
            entry.crashes, entry.losses = entry.crashes + is_to_blame, entry.losses + 1
            if (is_to_blame and worker.verdict) or entry.crashes == self._fleet.attempts or entry.losses == MOST_LOSSES:
                self._finish(entry, Result(entry.id, error=LostError(worker.verdict or f"its worker {cause}")))
            else:
                self._queues.setdefault(entry.host, deque()).appendleft(entry)
                self._queued += 1

    def _supervise(self) -> None:
        last = time.monotonic()
        try:
            while not self._stopped:
                self._wake.wait(TICK_SECONDS)
                self._wake.clear()
                before, last = last, time.monotonic()
                self._clock += min(last - before, 5 * TICK_SECONDS)
                if not self._stopped:
                    self._tend()
        except Exception as error:  # no process or thread is to be had, or the cluster is gone
            self._stop(str(error) if isinstance(error, LeanpageError) else f"no worker could be started: {error}")
        for worker in list(self._workers):
            worker.link.kill()

    def _tend(self) -> None:
        for worker in list(self._workers):
            memory = worker.link.memory_bytes()
            with self._lock:
                worker.retiring |= memory > RETIRING_BYTES
                if not worker.verdict and (verdict := self._verdict(worker, memory)):
                    worker.verdict = verdict
                    worker.link.kill()
        self.size = self._fleet.size()
        is_overdue = self._clock - self._served_at > IMPATIENCE_SECONDS or not self._workers
        starting = sum(worker.heard is None for worker in self._workers)
        for _ in range(min(self.size - len(self._workers), self._queued - starting) if is_overdue else 0):
            self._add(self._fleet.another())

    def _verdict(self, worker: _Worker, memory: int) -> str | None:
        if worker.heard is None:
            return None
        since, allowed = worker.heard, self._deadline
        if worker.working is not None:
            since, allowed = worker.since, allowed * worker.entries[worker.working].task.deadlines
        if self._clock - since > allowed:
            return f"it took more than {allowed:g} seconds; --page-timeout sets that limit"
        if memory > MOST_BYTES:
            return f"it took more than {MOST_BYTES // 10**9} GB of memory"
        return "its worker was replaced" if worker.retiring and not worker.entries else None
