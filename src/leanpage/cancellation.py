"""Lets one thread end the work of another, even while that one waits for a silent server."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from leanpage.errors import CancelledError

_POLL_SECONDS = 0.05


class Cancellation:
    def __init__(self) -> None:
        self._event, self._lock = threading.Event(), threading.Lock()
        self._interrupts: list[Callable[[], None]] = []
        self._followed: threading.Event | None = None

    @property
    def is_set(self) -> bool:
        return self._event.is_set()

    def set(self) -> None:
        with self._lock:
            self._event.set()
            for interrupt in self._interrupts:
                interrupt()

    def check(self) -> None:
        if self._followed and self._followed.is_set():
            self.set()
        if self.is_set:
            raise CancelledError

    def sleep(self, seconds: float) -> None:
        self._event.wait(seconds)

    @contextmanager
    def interrupting(self, interrupt: Callable[[], None]) -> Iterator[None]:
        """`interrupt` must not block. It is never called once the block has been left."""
        with self._lock:
            self._interrupts.append(interrupt)
            if self.is_set:
                interrupt()
        try:
            yield
        finally:
            with self._lock:
                self._interrupts.remove(interrupt)

    @contextmanager
    def following(self, event: threading.Event | None) -> Iterator[None]:
        """Within the block, a user's event sets this too. Such an event tells nobody, and so is watched."""
        self._followed, is_over = event, threading.Event()

        def watch(event: threading.Event) -> None:
            while not is_over.is_set():
                if event.wait(_POLL_SECONDS):
                    return self.set()
            return None

        if event:
            self.check()
            threading.Thread(target=watch, args=(event,), name="leanpage-cancel", daemon=True).start()
        try:
            yield
        finally:
            is_over.set()
