"""The embedded model: fetched on first need, and loaded once for the whole process."""

import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from leanpage.errors import ModelError
from leanpage.options.home import cache_folder
from leanpage.vlm.engines import hub
from leanpage.vlm.engines.granite.model import GRANITE_DOCLING
from leanpage.vlm.engines.protocol import Call, Completion, Engine
from leanpage.vlm.profiles.granite import GRANITE

if TYPE_CHECKING:
    from leanpage.vlm.engines.granite.engine import GraniteEngine

RETRY_SECONDS = 300.0  # offline, each page would otherwise wait for its own failure
_BAR = 24  # characters
_MAKING = threading.Lock()
_ENGINES: dict[tuple[Path, str, int], "_OnDemand"] = {}


def engine(precision: str, weight_bits: int = 8) -> Engine:
    with _MAKING:
        return _engine((cache_folder() / "graphs").resolve(), precision, weight_bits)


def loading_seconds() -> float:
    """The time that fetching and loading have taken, which is no part of any page's."""
    with _MAKING:
        return sum(engine.loading_seconds for engine in _ENGINES.values())


def unload() -> None:
    """An engine's memory is freed once the runs that use it have ended."""
    with _MAKING:
        _ENGINES.clear()


def pull(model: hub.HubModel | None = None) -> Path:
    """Download this model, or another, and say so on standard error."""
    model = model or GRANITE_DOCLING
    return hub.download(model, _Progress(model))


def _engine(graphs: Path, precision: str, weight_bits: int) -> Engine:
    return _ENGINES.setdefault((graphs, precision, weight_bits), _OnDemand(graphs, precision, weight_bits))


class _OnDemand:
    def __init__(self, graphs: Path, precision: str, weight_bits: int) -> None:
        self._graphs, self._precision, self._weight_bits = graphs, precision, weight_bits
        self._engine: GraniteEngine | None = None
        self._fetching_seconds = 0.0
        self._failure, self._retry_at = "", 0.0
        self._lock = threading.Lock()

    @property
    def loading_seconds(self) -> float:
        return self._fetching_seconds + (self._engine.counters.load_seconds if self._engine else 0)

    def complete(self, calls: Sequence[Call]) -> list[Completion]:
        with self._lock:
            if self._engine is None:
                start = time.perf_counter()
                from leanpage.vlm.engines.granite.engine import GraniteEngine

                self._engine = GraniteEngine(self._folder(), self._graphs, self._precision, bits=self._weight_bits)
                self._fetching_seconds = time.perf_counter() - start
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

    def __init__(self, model: hub.HubModel) -> None:
        self._model, self._shown = model, -1

    def __call__(self, done: int, total: int) -> None:
        stream, share = sys.stderr, done / max(total, 1)
        if stream is None:
            return
        if self._shown < 0:
            print(f"leanpage: fetching {self._model.repo} ({total / 1e6:.0f} MB, {self._model.licence})", file=stream)
        step = int(share * (100 if stream.isatty() else 4))
        if step > self._shown and stream.isatty():
            bar = f"[{'#' * int(share * _BAR):<{_BAR}}]"
            print(
                f"\r{bar} {done / 1e6:.0f} of {total / 1e6:.0f} MB", end="\n" * (step == 100), file=stream, flush=True
            )
        elif step > max(self._shown, 0):
            print(f"leanpage: {done / 1e6:.0f} of {total / 1e6:.0f} MB", file=stream)
        self._shown = max(step, self._shown)
