"""Keeps a bounded number of pages or files under way, and hands back their results in the caller's thread."""

import atexit
import threading
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from importlib import import_module
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

TICK_SECONDS = 0.25

T = TypeVar("T")
R = TypeVar("R")
Inbox = SimpleQueue[Callable[[], object]]  # what other threads want done in the caller's
_GENERATORS: weakref.WeakSet[Generator[Any, None, None]] = weakref.WeakSet()


def as_finished(
    start: Callable[[T], Future[R]],
    items: Iterable[T],
    window: Callable[[], int],
    *,
    in_order: bool = False,
    inbox: Inbox | None = None,
    on_tick: Callable[[], None] | None = None,
) -> Iterator[tuple[T, Future[R]]]:
    """`window` says how many may be under way. As many again may wait behind a slow one, to be given `in_order`."""
    items, inbox = iter(items), inbox or Inbox()
    pending: dict[Future[R], T] = {}
    finished: dict[Future[R], None] = {}
    while True:
        room = min(window() + len(finished), 2 * window()) - len(pending)
        for item in islice(items, max(room, 0)):
            pending[future := start(item)] = item
            future.add_done_callback(lambda done: inbox.put(partial(finished.setdefault, done)))
            if not inbox.empty():  # a start may have to wait, and what is finished should not wait with it
                break
        if not pending:
            return
        try:
            event = inbox.get(timeout=TICK_SECONDS)
        except Empty:
            pass
        else:
            event()
        if on_tick:
            on_tick()
        while finished and (future := next(iter(pending if in_order else finished))) in finished:
            del finished[future]
            yield pending.pop(future), future


def in_thread(work: Callable[[], R]) -> Future[R]:
    """For work that mostly waits for an executor."""
    future = Future[R]()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    future.set_running_or_notify_cancel()
    threading.Thread(target=run, name="leanpage-file", daemon=True).start()
    return future


def closed_at_exit(generator: Generator[T, None, None]) -> Generator[T, None, None]:
    """Python would close one that is left open only after it has frozen the threads for which it then waits."""
    import_module("pypdfium2")  # first, since its own handler ends PDFium, and the last to register runs first
    atexit.unregister(_close_generators)
    atexit.register(_close_generators)
    _GENERATORS.add(generator)
    return generator


def _close_generators() -> None:
    for generator in list(_GENERATORS):
        with suppress(ValueError):  # a daemon thread is inside it
            generator.close()
