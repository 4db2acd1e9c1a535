"""The command's first worker, forked before the arguments are parsed.

Its imports take as long as those of the command, and so both are done at once. This module must stay quick to import.
"""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# Pages keep the cores busy. Further threads inside NumPy and OpenCV would only spin.
ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}

# Its process id, and the descriptors from which to read its results and to which to write its orders.
_unclaimed: list[tuple[int, int, int]] = []


@contextmanager
def forked() -> Iterator[None]:
    if may_fork():
        with suppress(OSError):  # the pool then reports that it can start none
            _unclaimed.append(fork_worker(()))
    try:
        yield
    finally:
        for pid, *_ in claim():
            os.kill(pid, signal.SIGKILL)


def may_fork() -> bool:
    """macOS's libraries and OpenVINO do not survive a fork, and no library survives another thread's lock."""
    return sys.platform == "linux" and threading.active_count() == 1 and "openvino" not in sys.modules


def claim() -> list[tuple[int, int, int]]:
    return [_unclaimed.pop()] if _unclaimed else []


def fork_worker(others: tuple[int, ...]) -> tuple[int, int, int]:
    """`others` are the descriptors of earlier workers, which this one must not hold open."""
    (orders, to_worker), (from_worker, results), parent = os.pipe(), os.pipe(), os.getpid()
    if not (pid := os.fork()):
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C ends the run, and that ends its workers
            for descriptor in (to_worker, from_worker, *others):
                os.close(descriptor)
            os.environ.update(ONE_THREAD | dict(os.environ))
            from leanpage.executors.processes import work

            work(parent, os.fdopen(orders, "rb"), os.fdopen(results, "wb"))
        finally:
            os._exit(1)
    os.close(orders)
    os.close(results)
    return pid, from_worker, to_worker
