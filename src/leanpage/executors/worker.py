"""A worker's loop. Tasks take turns at the CPU, and each says when its turn begins: that names the page to blame for a
crash or a hang. A task that waits for a model lets another go ahead.
"""

import gc
import itertools
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from queue import SimpleQueue
from typing import Concatenate, cast

from leanpage.executors.context import TaskContext, WorkerState
from leanpage.executors.host import FileHost
from leanpage.executors.messages import (
    CloseFile,
    FromWorker,
    Heartbeat,
    HostCall,
    Result,
    RunTask,
    ToWorker,
    Waiting,
    WorkerSetup,
    Working,
)
from leanpage.executors.protocol import P, R
from leanpage.runtime import heap
from leanpage.runtime.loading import limit_threads

LONGEST_BEAT_SECONDS = 5.0
_READERS = ("executors.tasks", "sources.pdf.file", "pipeline.page", "pipeline.finishing")
_MOST_TASKS = 1024  # the pool sends far fewer, and a thread starts only when none is idle


def import_readers(with_model: bool = False) -> None:
    for name in (*_READERS, *["pipeline.model_reader"] * with_model):
        import_module(f"leanpage.{name}")


class Worker:
    def __init__(self, setup: WorkerSetup, send: Callable[[FromWorker], None]) -> None:
        """`send` must be safe across threads."""
        self._setup, self._state, self.send = setup, WorkerState(setup.embedded), send
        self.turn, self.call_ids = threading.Lock(), itertools.count()
        self.calls: dict[int, SimpleQueue[Result]] = {}

    def serve(self, receive: Callable[[], ToWorker], on_beat: Callable[[], None]) -> None:
        """Returns when `receive` raises EOFError."""
        import_readers(self._setup.with_model)  # before it says that it is ready, and the clock runs
        gc.freeze()
        gc.set_threshold(50_000)  # a page makes many small objects, and hardly a cycle
        threads, queue = ThreadPoolExecutor(_MOST_TASKS, "task"), ThreadPoolExecutor(1, "queue")

        def begin(order: RunTask) -> None:
            """One thread waits for the turn, since several would get it in any order."""
            self.turn.acquire()
            threads.submit(self._run, order)

        threading.Thread(target=self._beat, args=(on_beat,), daemon=True).start()
        while True:
            try:
                message = receive()
            except EOFError:
                return
            if isinstance(message, RunTask):
                queue.submit(begin, message)
            elif isinstance(message, CloseFile):
                queue.submit(self._close_file, message.host_id)
            else:
                self.calls.pop(message.id).put(message)

    def _beat(self, on_beat: Callable[[], None]) -> None:
        while True:
            self.send(Heartbeat())
            on_beat()
            time.sleep(min(LONGEST_BEAT_SECONDS, self._setup.timeout / 4))

    def _run(self, order: RunTask) -> None:
        """It is given the turn."""
        try:
            self.send(Working(order.task_id))
            limit_threads(order.threads)
            context = TaskContext(self._state, _RemoteChannel(self, order.task_id, order.host_id))
            result = Result.of(order.task_id, lambda: order.task.run(context))
            if self._state.has_read_large_page:
                self._release_memory()
            self.send(result)
        finally:
            self.turn.release()

    def _release_memory(self) -> None:
        """The next large page may go to another worker, which is admitted on the word that this one's is free."""
        from leanpage.ocr.networks import release_memory

        self._state.has_read_large_page = False
        release_memory()
        heap.trim()

    def _close_file(self, host_id: int) -> None:
        with self.turn:
            self._state.files.close(host_id)


class _RemoteChannel:
    def __init__(self, worker: Worker, task_id: int, host_id: int) -> None:
        self._worker, self.task_id, self._host_id = worker, task_id, host_id

    def call(self, method: Callable[Concatenate[FileHost, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        call_id, results = next(self._worker.call_ids), SimpleQueue[Result]()
        self._worker.calls[call_id] = results
        self._worker.send(HostCall(call_id, self._host_id, method, args, kwargs))
        if (result := results.get()).error:
            raise result.error
        return cast(R, result.value)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        self._worker.send(Waiting(self.task_id))
        self._worker.turn.release()
        try:
            yield
        finally:
            self._worker.turn.acquire()
            self._worker.send(Working(self.task_id))
