"""Lets very large pages be read only as far as the memory set aside for them goes. Other pages never wait here."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from leanpage.cancellation import Cancellation
from leanpage.executors.resources import usable_memory

BYTES_A_PIXEL = 12  # a page's copies while it is decoded and read
_POLL_SECONDS = 0.1  # how soon a cancellation is noticed


class MemoryAdmission:
    """First come, first served. A page that needs more than there is goes alone. Safe across threads."""

    def __init__(
        self, most_bytes: int | None = None, waiting: Callable[[], AbstractContextManager[None]] = nullcontext
    ) -> None:
        """A thread waits for its turn inside `waiting()`."""
        self._most_bytes, self._waiting = most_bytes, waiting
        self._allowance = self._taken = 0
        self._line: deque[object] = deque()
        self._changed = threading.Condition()

    def take(self, pixels: int, cancellation: Cancellation) -> None:
        """Blocks until a page of so many pixels fits. Raises CancelledError."""
        place, needed = object(), pixels * BYTES_A_PIXEL
        with self._changed:
            if not self._taken:
                self._allowance = min(filter(None, (self._most_bytes, usable_memory() // 2)), default=0)
            self._line.append(place)
        try:
            if not self._takes(place, needed, 0):
                with self._waiting():
                    while not self._takes(place, needed, _POLL_SECONDS):
                        cancellation.check()
        finally:
            with self._changed:
                self._line.remove(place)
                self._changed.notify_all()

    def give_back(self, pixels: int) -> None:
        with self._changed:
            self._taken -= pixels * BYTES_A_PIXEL
            self._changed.notify_all()

    def _takes(self, place: object, needed: int, seconds: float) -> bool:
        def fits() -> bool:
            return self._line[0] is place and (not self._taken or self._taken + needed <= self._allowance)

        with self._changed:
            if has_turn := self._changed.wait_for(fits, seconds):
                self._taken += needed
            return has_turn
