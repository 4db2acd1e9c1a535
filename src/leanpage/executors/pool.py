"""Runs tasks in workers, and replaces a worker that crashes, hangs or takes too much memory."""

import itertools
import threading
import time
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from queue import SimpleQueue

from leanpage.errors import CancelledError, LeanpageError, as_internal
from leanpage.executors.host import FileHost
from leanpage.executors.messages import (
    CloseFile,
    Connection,
    FromWorker,
    HostCall,
    Launcher,
    Result,
    RunTask,
    ToWorker,
    Waiting,
    Working,
)
from leanpage.executors.protocol import ExecutorError, R, Task, WorkerLostError, Workload
from leanpage.executors.scheduling import QueuedTask, Scheduler, WorkerLoad

TICK_SECONDS = 0.2
RETIRING_BYTES, MOST_BYTES = 2 * 10**9, 6 * 10**9  # of a worker: it is replaced when idle, or at once
CANCELLED_SECONDS = 5.0  # that a page may take although nobody waits for it any more
SPARE_IDLE_SECONDS = 60.0
FAILED_STARTS = 3  # more than there are workers, in a row
MOST_LOSSES = 8  # of a task, whoever was to blame


@dataclass(slots=True, eq=False)
class _Worker(WorkerLoad):
    connection: Connection
    outbox: SimpleQueue[ToWorker | None] = field(default_factory=SimpleQueue)
    working: int | None = None  # the task whose turn it is
    changed_at: float = 0.0  # when a turn last began or ended
    heard_at: float = 0.0
    killed_for: str | None = None


class Pool:
    def __init__(self, launcher: Launcher, timeout: float, waiting: int, workload: Workload) -> None:
        """`waiting` is how many tasks may wait for a model at once."""
        self._launcher, self._timeout, self._waiting, self._workload = launcher, timeout, waiting, workload
        self._scheduler = Scheduler(launcher.size(), waiting, launcher.spare if workload.isolates_files else 0)
        self._lock, self._task_ids, self._wake = threading.RLock(), itertools.count(), threading.Event()
        self._hosts: dict[int, FileHost] = {}
        self._workers: list[_Worker] = []
        self._failed_starts = 0
        self._clock = 0.0  # it stands still while the machine sleeps or the run is suspended
        self._drained_at = 0.0
        self._stopped_for: str | None = None
        self.is_local, first = launcher.is_local, min(workload.pages, self._scheduler.size)
        for connection in launcher.fork(first) if workload.may_fork else ():
            self._add(connection)
        # On Linux a worker ends with the thread that started it, so all others are started by this one.
        self._supervisor = threading.Thread(target=self._supervise, args=(first,), name="leanpage-pool", daemon=True)
        self._supervisor.start()

    @property
    def window(self) -> int:
        return 3 * self._scheduler.size + self._waiting

    @property
    def is_ready(self) -> bool:
        return any(worker.is_ready for worker in self._workers)

    @property
    def is_stopped(self) -> bool:
        return self._stopped_for is not None

    def submit(self, task: Task[R], host: FileHost) -> Future[R]:
        future = Future[R]()
        with self._lock:
            if self._stopped_for:
                future.set_exception(ExecutorError(self._stopped_for))
            else:
                self._hosts[host.id] = host
                self._scheduler.add(QueuedTask(task, host, future, self._clock))
                self._dispatch()
                if len(self._workers) < self._scheduler.size:
                    self._wake.set()
        return future

    def release(self, host: FileHost) -> None:
        with self._lock:
            self._hosts.pop(host.id, None)
            self._scheduler.queues.pop(host, None)
            for worker in self._workers:
                self._close_released_files(worker)
            self._dispatch()

    def stop(self) -> None:
        self._stop("the run has ended")

    def close(self) -> None:
        self.stop()
        self._supervisor.join()
        for worker in list(self._workers):
            worker.connection.cause_of_end()
        self._launcher.close()

    def _stop(self, why: str) -> None:
        with self._lock:
            self._stopped_for = self._stopped_for or why
            queues = *self._scheduler.queues.values(), *(worker.tasks.values() for worker in self._workers)
            for queued in itertools.chain(*queues):
                _finish(queued, Result(0, error=ExecutorError(self._stopped_for)))
            self._scheduler.queues.clear()
            for worker in self._workers:
                worker.connection.kill()
        self._wake.set()

    def _add(self, connection: Connection) -> None:
        worker = _Worker(connection)
        with self._lock:
            self._workers.append(worker)
        for loop in (self._receive, self._send):
            threading.Thread(target=loop, args=(worker,), name="leanpage-connection", daemon=True).start()

    def _dispatch(self) -> None:
        scheduler = self._scheduler
        for worker, queued in scheduler.assignments(self._workers):
            worker.tasks[task_id := next(self._task_ids)] = queued
            worker.hosts.add(queued.host)
            outstanding = scheduler.queued + sum(len(other.tasks) for other in self._workers)
            threads = self._launcher.threads(min(scheduler.size, max(self._workload.files, outstanding)))
            worker.outbox.put(RunTask(task_id, queued.host.id, queued.task, threads))
        if not scheduler.queues:
            self._drained_at = self._clock

    def _close_released_files(self, worker: _Worker) -> None:
        busy = {queued.host for queued in worker.tasks.values()}
        for host in [host for host in worker.hosts - busy if host.id not in self._hosts]:
            worker.hosts.remove(host)
            worker.outbox.put(CloseFile(host.id))

    def _send(self, worker: _Worker) -> None:
        while (message := worker.outbox.get()) is not None:
            try:
                worker.connection.send(message)
            except OSError:  # the receiver notices too
                pass
            except Exception as error:  # else the run would wait for ever
                self._stop(as_internal(error))
        worker.connection.close()

    def _receive(self, worker: _Worker) -> None:
        try:
            while True:
                message = worker.connection.receive()
                with self._lock:
                    self._take(worker, message)
                    self._dispatch()
        except EOFError:
            pass
        except Exception as error:
            self._stop(as_internal(error))
        cause = worker.connection.cause_of_end()
        worker.outbox.put(None)
        with self._lock:
            self._workers.remove(worker)
            if not self._stopped_for:
                self._recover(worker, cause)
                self._dispatch()
        self._wake.set()

    def _take(self, worker: _Worker, message: FromWorker) -> None:
        if not worker.is_ready:
            self._failed_starts, worker.changed_at = 0, self._clock
        worker.is_ready, worker.heard_at = True, self._clock
        if worker.killed_for:
            return
        if isinstance(message, Working):
            worker.waiting.discard(message.task_id)
            worker.working, worker.changed_at = message.task_id, self._clock
        elif isinstance(message, Waiting):
            worker.waiting.add(message.task_id)
            worker.working = None
        elif isinstance(message, HostCall):
            arguments = self._hosts.get(message.host_id), message, worker.outbox
            threading.Thread(target=_answer, args=arguments, name="leanpage-host", daemon=True).start()
        elif isinstance(message, Result):
            worker.working, worker.changed_at = None, self._clock
            _finish(worker.tasks.pop(message.id), message)
            self._close_released_files(worker)

    def _recover(self, worker: _Worker, cause: str) -> None:
        """Only the task whose turn it was is to blame. The others go to the head of the queue."""
        if not worker.is_ready:
            self._failed_starts += 1
            if self._failed_starts >= FAILED_STARTS + len(self._workers):
                self._stop(f"no worker could be started; the last {cause}")
        for task_id, queued in worker.tasks.items():
            queued.host.task_lost(task_id)
            is_to_blame = task_id == worker.working
            queued.crashes, queued.losses = queued.crashes + is_to_blame, queued.losses + 1
            is_hopeless = queued.crashes == self._launcher.attempts or queued.losses == MOST_LOSSES
            if is_hopeless or (is_to_blame and worker.killed_for):
                _finish(queued, Result(task_id, error=WorkerLostError(worker.killed_for or f"its worker {cause}")))
            elif not queued.future.done():
                self._scheduler.add(queued, at_head=True)

    def _supervise(self, first: int) -> None:
        last = time.monotonic()
        try:
            for _ in range(first - len(self._workers)):
                self._add(self._launcher.start())
            while not self._stopped_for:
                self._wake.wait(TICK_SECONDS)
                self._wake.clear()
                before, last = last, time.monotonic()
                self._clock += min(last - before, 5 * TICK_SECONDS)
                if not self._stopped_for:
                    self._check_workers()
        except Exception as error:  # no process or thread is to be had, or the cluster is gone
            self._stop(str(error) if isinstance(error, LeanpageError) else f"no worker could be started: {error}")
        for worker in list(self._workers):
            worker.connection.kill()

    def _check_workers(self) -> None:
        for worker in list(self._workers):
            memory = worker.connection.memory_bytes()
            with self._lock:
                worker.is_retiring |= memory > RETIRING_BYTES or self._is_idle_spare(worker)
                if not worker.killed_for and (reason := self._reason_to_kill(worker, memory)):
                    worker.killed_for, worker.is_retiring = reason, True
                    worker.connection.kill()
        size = self._launcher.size()
        with self._lock:
            self._scheduler.size = size
            self._dispatch()
            wanted = self._scheduler.workers_wanted(self._workers, self._clock, self._drained_at)
        for _ in range(wanted):
            self._add(self._launcher.start())

    def _is_idle_spare(self, worker: _Worker) -> bool:
        is_spare = sum(not other.is_retiring for other in self._workers) > self._scheduler.size
        is_idle = worker.is_ready and not worker.tasks and self._clock - worker.changed_at > SPARE_IDLE_SECONDS
        return is_spare and is_idle

    def _reason_to_kill(self, worker: _Worker, memory: int) -> str | None:
        if not worker.is_ready:
            return None
        since, allowed = worker.heard_at, self._timeout
        if worker.working is not None:
            queued = worker.tasks[worker.working]
            since, allowed = worker.changed_at, allowed * queued.task.timeouts
            if queued.future.cancelled() and self._clock - since > CANCELLED_SECONDS:
                return "its worker was replaced"
        if self._clock - since > allowed:
            return f"it took more than {allowed:g} seconds; --page-timeout sets that limit"
        if memory > MOST_BYTES:
            return f"it took more than {MOST_BYTES // 10**9} GB of memory"
        return "its worker was replaced" if worker.is_retiring and not worker.tasks else None


def _finish(queued: QueuedTask, result: Result) -> None:
    with suppress(InvalidStateError):  # it was cancelled
        if result.error:
            queued.future.set_exception(result.error)
        else:
            queued.future.set_result(result.value)


def _answer(host: FileHost | None, call: HostCall, outbox: SimpleQueue[ToWorker | None]) -> None:
    if host is None:
        outbox.put(Result(call.call_id, error=CancelledError()))
    else:
        outbox.put(Result.of(call.call_id, lambda: host.answer(call.method, *call.args, **call.kwargs)))
