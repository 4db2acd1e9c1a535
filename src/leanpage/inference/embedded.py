"""The embedded model: fetched on first need, and loaded once for the whole process."""

import sys
import threading
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from leanpage.engines import hub
from leanpage.engines.granite.model import GRANITE_DOCLING
from leanpage.engines.protocol import Call, Completion, Engine
from leanpage.errors import ModelError
from leanpage.home import cache_folder
from leanpage.profiles.granite import GRANITE

RETRY_SECONDS = 300.0  # offline, each page would otherwise wait for its own failure
_BAR = 24  # characters
_MAKING = threading.Lock()


def engine(precision: str) -> Engine:
    with _MAKING:
        return _engine((cache_folder() / "graphs").resolve(), precision)


def pull() -> Path:
    """Download the model, and say so on standard error."""
    return hub.download(GRANITE_DOCLING, _Progress())


@cache
def _engine(graphs: Path, precision: str) -> Engine:
    return _OnDemand(graphs, precision)


class _OnDemand:
    def __init__(self, graphs: Path, precision: str) -> None:
        self._graphs, self._precision = graphs, precision
        self._engine: Engine | None = None
        self._failure, self._retry_at = "", 0.0
        self._lock = threading.Lock()

    def complete(self, calls: Sequence[Call]) -> list[Completion]:
        with self._lock:
            if self._engine is None:
                from leanpage.engines.granite.engine import GraniteEngine

                self._engine = GraniteEngine(self._folder(), self._graphs, self._precision)
        return self._engine.complete(calls)

    def _folder(self) -> Path:
        if folder := hub.local_folder(GRANITE_DOCLING):
            return folder
        if time.monotonic() >= self._retry_at:
            try:
                return pull()
            except ModelError as error:
                self._failure, self._retry_at = str(error), time.monotonic() + RETRY_SECONDS
        raise ModelError(f"{self._failure}; when online, run `leanpage models pull {GRANITE.name}`, or use --mode fast")


class _Progress:
    """A bar on a terminal, and a line for each quarter elsewhere. Silent until the hub has answered."""

    def __init__(self) -> None:
        self._shown = -1

    def __call__(self, done: int, total: int) -> None:
        stream, share = sys.stderr, done / max(total, 1)
        if stream is None:
            return
        if self._shown < 0:
            print(f"leanpage: fetching {GRANITE.repo} ({total / 1e6:.0f} MB, {GRANITE.licence})", file=stream)
        step = int(share * (100 if stream.isatty() else 4))
        if step > self._shown and stream.isatty():
            bar = f"[{'#' * int(share * _BAR):<{_BAR}}]"
            print(
                f"\r{bar} {done / 1e6:.0f} of {total / 1e6:.0f} MB", end="\n" * (step == 100), file=stream, flush=True
            )
        elif step > max(self._shown, 0):
            print(f"leanpage: {done / 1e6:.0f} of {total / 1e6:.0f} MB", file=stream)
        self._shown = max(step, self._shown)
