"""Keeps compiled graphs in a folder. A file is the compiled graph followed by its CRC-32."""

import hashlib
import io
import mmap
import os
import tempfile
import time
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from leanpage.engines.granite.graphs import FORMAT
from leanpage.engines.granite.weights import Weights
from leanpage.runtime import core, openvino

Settings = Mapping[str, str | int | bool]

_CHECKSUM_BYTES = 4
_ABANDONED_SECONDS = 3600


class Network:
    """A compiled graph, with the mapped file that holds its weights if it came from one."""

    def __init__(self, compiled: Any, mapping: mmap.mmap | None = None) -> None:
        self.compiled, self._mapping = compiled, mapping

    def release_file_pages(self) -> None:
        """OpenVINO copies weights into a layout of its own. Whatever it still reads is paged in again."""
        if self._mapping is not None and hasattr(mmap, "MADV_DONTNEED"):
            self._mapping.madvise(mmap.MADV_DONTNEED)


def network(folder: Path, name: str, build: Callable[[Weights], Any], weights: Weights, settings: Settings) -> Network:
    """The stored graph if it is whole, and otherwise a new one, which is stored if the folder allows."""
    processor = [core().get_property("CPU", key) for key in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    key = repr((FORMAT, weights.identity, openvino().get_version(), processor, sorted(settings.items())))
    path = folder / f"{name}.{hashlib.sha256(key.encode()).hexdigest()[:16]}.graph"
    if stored := _load(path, settings):
        return stored
    compiled = core().compile_model(build(weights), "CPU", dict(settings))
    try:
        _save(compiled, path)
    except OSError:
        return Network(compiled)
    _tidy(path, name)
    # The stored form takes less memory, as its weights can be paged out.
    return _load(path, settings) or Network(compiled)


def _load(path: Path, settings: Settings) -> Network | None:
    try:
        with path.open("rb") as file:
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)  # OpenVINO refuses a read-only buffer
        graph = np.frombuffer(mapping, np.uint8)[:-_CHECKSUM_BYTES]
        if _checksum(graph.data) != mapping[-_CHECKSUM_BYTES:]:
            return None
        compiled = core().import_model(openvino().Tensor(graph, shared_memory=True), "CPU", dict(settings))
    except (OSError, ValueError, RuntimeError):
        return None
    loaded = Network(compiled, mapping)
    loaded.release_file_pages()
    return loaded


def _checksum(content: memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES, "little")


def _save(compiled: Any, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, partial = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            graph = io.BytesIO()
            compiled.export_model(graph)
            file.write(graph.getbuffer())
            file.write(_checksum(graph.getbuffer()))
        Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)


def _tidy(kept: Path, name: str) -> None:
    """Remove the graphs that this one replaces, and what killed builds left behind."""
    for path in kept.parent.glob(f"{name}.*"):
        with suppress(OSError):
            abandoned = path.suffix == ".partial" and time.time() - path.stat().st_mtime > _ABANDONED_SECONDS
            if abandoned or (path.suffix == ".graph" and path != kept):
                path.unlink()
