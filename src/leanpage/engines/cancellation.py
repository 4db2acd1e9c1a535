"""Lets one thread end the calls of another, even while that one waits for a silent server."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Cancellation:
    def __init__(self) -> None:
        self._event, self._lock = threading.Event(), threading.Lock()
        self._interrupts: list[Callable[[], None]] = []

    @property
    def is_set(self) -> bool:
        return self._event.is_set()

    def set(self) -> None:
        with self._lock:
            self._event.set()
            for interrupt in self._interrupts:
                interrupt()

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
