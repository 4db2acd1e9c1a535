"""Runs a few tasks at once, so that one page's layout proceeds while OCR works on another's pixels."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

THREADS = 4  # Python's own work runs on one core at a time, so more would only hold more pages in memory
AHEAD = 32  # results that may wait behind a slow one

_thread = threading.local()


def overlapped(task: Callable[[T], R], items: Iterable[T], waiting: int = 0) -> Iterator[R]:
    """The results in order. Used inside one of its own tasks, it starts no more threads, and ends when they must.

    `waiting` is how many tasks are to wait for a server at once.
    """
    items = list(items)
    outer: threading.Event | None = getattr(_thread, "abandoned", None)
    if outer or len(items) < 2:
        for item in items:
            if outer and outer.is_set():
                raise CancelledError
            yield task(item)
        return
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(min(max(THREADS, waiting), AHEAD), "leanpage", setattr, (_thread, "abandoned", abandoned))
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(task, item))
            if len(pending) > AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)
