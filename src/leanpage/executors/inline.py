"""Runs tasks in threads of the caller's process. Nothing can time one out, and a crash in native code ends them all."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Concatenate

from leanpage.executors.context import TaskContext, WorkerState
from leanpage.executors.host import FileHost
from leanpage.executors.protocol import P, R, Task, as_ours

# So that one page's layout proceeds while OCR works on another's pixels. Python's own work runs on one core at a time,
# so more would only hold more pages in memory.
THREADS = 4
MOST_OPEN_PAGES = 32
_TURNS: dict[int, threading.Semaphore] = {}  # shared by all converters of a process, but not with its forks


class InlineExecutor:
    is_local = is_ready = True
    is_stopped = False

    def __init__(self, waiting: int) -> None:
        """`waiting` is how many tasks may wait for a model at once."""
        open_pages = min(max(THREADS, waiting), MOST_OPEN_PAGES)
        self.window = open_pages + 1
        self._open = threading.Semaphore(open_pages)
        self._working = _TURNS.setdefault(os.getpid(), threading.Semaphore(THREADS))
        self._worker = WorkerState()

    def submit(self, task: Task[R], host: FileHost) -> Future[R]:
        # Not the standard pool, which takes no more work once the main thread has ended.
        future = Future[R]()
        threading.Thread(target=self._run, args=(task, host, future), name="leanpage-task", daemon=False).start()
        return future

    def release(self, host: FileHost) -> None:
        self._worker.files.close(host.id)

    def stop(self) -> None:
        pass

    def close(self) -> None:
        pass

    def _run(self, task: Task[R], host: FileHost, future: Future[R]) -> None:
        with self._open, self._working:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(task.run(TaskContext(self._worker, _DirectChannel(host, self._working))))
                except BaseException as error:
                    future.set_exception(as_ours(error) if isinstance(error, Exception) else error)


class _DirectChannel:
    task_id = 0  # no task is ever lost

    def __init__(self, host: FileHost, working: threading.Semaphore) -> None:
        self._host, self._working = host, working

    def call(self, method: Callable[Concatenate[FileHost, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._host.answer(method, *args, **kwargs)

    @contextmanager
    def waiting(self) -> Iterator[None]:
        self._working.release()
        try:
            yield
        finally:
            self._working.acquire()
