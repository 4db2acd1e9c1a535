"""How far a run has come."""

import threading
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from leanpage.document.model import Usage
from leanpage.errors import ExitStatus

if TYPE_CHECKING:
    from leanpage.vlm.cost import Spend

WORST_PAGES = 5  # that a run names


@dataclass(slots=True)
class Figures:
    """How well a file was read, and for how much. The manifest stores these by their names."""

    quality: float | None = None  # the mean of its pages'
    worst_pages: list[tuple[float, int]] = field(default_factory=list)  # a few: the quality and number of each
    troubled_pages: int = 0
    tokens: int = 0
    cost: float = 0
    currency: str | None = None


@dataclass(slots=True)
class Outcome:
    """Of one file."""

    name: str
    status: ExitStatus
    pages: int = 0
    messages: list[str] = field(default_factory=list)  # each is one line that names the file
    was_done: bool = False  # by an earlier run
    stem: str = ""  # of its outputs, below the folder
    figures: Figures | None = None  # None if it failed, or a release without them did it

    @property
    def word(self) -> str:
        return {ExitStatus.OK: "ok", ExitStatus.PARTIAL: "partial"}.get(self.status, "failed")


class Progress:
    """Safe across threads. Counts pages that were done before apart, as they say nothing of the rate."""

    def __init__(self, files: int) -> None:
        self.files, self.files_done, self.files_troubled = files, 0, 0
        self.pages_read = self.pages_reused = 0
        self.usage = Usage()
        self._files_counted = self._pages_counted = 0
        self._started, self._lock = time.monotonic(), threading.Lock()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def pages_done(self) -> int:
        return self.pages_read + self.pages_reused

    @property
    def is_total_exact(self) -> bool:
        return self._files_counted == self.files

    @property
    def pages_total(self) -> int:
        """Files that are yet to be opened are taken to be as long as the others."""
        return round(self._pages_counted * self.files / max(self._files_counted, 1))

    @property
    def pages_a_second(self) -> float:
        return self.pages_read / max(self.seconds, 1e-3)

    @property
    def seconds_left(self) -> float | None:
        return (self.pages_total - self.pages_done) / self.pages_a_second if self.pages_read else None

    def count_file(self, pages: int, reused: int) -> None:
        with self._lock:
            self._files_counted += 1
            self._pages_counted += pages
            self.pages_reused += reused

    def count_page(self) -> None:
        with self._lock:
            self.pages_read += 1


class Watcher(Protocol):
    """Called in the thread that began the run."""

    def say(self, message: str) -> None: ...

    def begin(self, earlier: "Spend | None") -> None:
        """There is work to do, and the options are sound. A run that is resumed has spent something `earlier`."""

    def page(self, file: str, number: int, status: str) -> None:
        """It has been read and saved."""

    def file(self, outcome: Outcome) -> None: ...

    def tick(self) -> None:
        """A few times a second."""
