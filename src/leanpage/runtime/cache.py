"""Keeps compiled networks in a folder, from which they load in a fraction of the time.

A file's name follows from all that its content depends on, so neither format needs a version. A folder that is
damaged or cannot be written only costs time.
"""

import hashlib
import io
import mmap
import os
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leanpage.runtime.loading import Settings, compiled, core, openvino

MOST_BUNDLES = 16  # older ones are those of other releases
_CHECKSUM_BYTES = 4
_ABANDONED_SECONDS = 3600


class Bundle(NamedTuple):
    """Small networks, with the arrays that go with them."""

    networks: list[Any]
    arrays: list[NDArray[Any]]


class MappedNetwork:
    """A large network, with the mapped file that holds its weights if it came from one."""

    def __init__(self, compiled: Any, mapping: mmap.mmap | None = None) -> None:
        self.compiled, self._mapping = compiled, mapping

    def release_file_pages(self) -> None:
        """OpenVINO copies weights into a layout of its own. Whatever it still reads is paged in again."""
        if self._mapping is not None and hasattr(mmap, "MADV_DONTNEED"):
            self._mapping.madvise(mmap.MADV_DONTNEED)


def bundle(
    folder: Path, name: str, identity: tuple[object, ...], build: Callable[[], Bundle], settings: Settings, device: str
) -> Bundle:
    """What `build` makes, compiled. The file is a NumPy archive, whose checksums keep damaged bytes from OpenVINO."""
    path = folder / f"{name}-{_key(identity, settings, device)}.npz"
    with suppress(Exception):  # NumPy, zipfile and OpenVINO each have their own errors for a damaged file
        with path.open("rb") as stream, np.load(stream) as stored:
            count, *arrays = (stored[name] for name in stored.files)
        blobs = (io.BytesIO(blob.data) for blob in arrays[: int(count)])
        return Bundle([core().import_model(blob, device, dict(settings)) for blob in blobs], arrays[int(count) :])
    models, arrays = build()
    networks = [compiled(model, settings, device) for model in models]
    with suppress(OSError, RuntimeError):
        with _replacing(path) as file:
            exported = [np.frombuffer(network.export_model().getbuffer(), np.uint8) for network in networks]
            np.savez(file, len(exported), *exported, *arrays)
        for old in sorted(folder.iterdir(), key=lambda file: -file.stat().st_mtime)[MOST_BUNDLES:]:
            old.unlink()
    return Bundle(networks, arrays)


def mapped_network(
    folder: Path, name: str, identity: tuple[object, ...], build: Callable[[], Any], settings: Settings
) -> MappedNetwork:
    """What `build` makes, compiled. The file is the compiled graph followed by its CRC-32."""
    path = folder / f"{name}.{_key(identity, settings)}.graph"
    if stored := _mapped(path, settings):
        return stored
    network = compiled(build(), settings)
    try:
        with _replacing(path) as file, io.BytesIO() as graph:
            network.export_model(graph)
            file.write(graph.getbuffer())
            file.write(_checksum(graph.getbuffer()))
    except OSError:
        return MappedNetwork(network)
    _tidy(path, name)
    # The stored form takes less memory, as its weights can be paged out.
    return _mapped(path, settings) or MappedNetwork(network)


def _key(identity: tuple[object, ...], settings: Settings, device: str = "CPU") -> str:
    processor = [core().get_property(device, name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    facts = (*identity, openvino().get_version(), processor, sorted(settings.items()))
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _mapped(path: Path, settings: Settings) -> MappedNetwork | None:
    try:
        with path.open("rb") as file:
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)  # OpenVINO refuses a read-only buffer
        graph = np.frombuffer(mapping, np.uint8)[:-_CHECKSUM_BYTES]
        if _checksum(graph.data) != mapping[-_CHECKSUM_BYTES:]:
            return None
        network = core().import_model(openvino().Tensor(graph, shared_memory=True), "CPU", dict(settings))
    except (OSError, ValueError, RuntimeError):
        return None
    loaded = MappedNetwork(network, mapping)
    loaded.release_file_pages()
    return loaded


def _checksum(content: memoryview) -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_BYTES, "little")


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    path.parent.mkdir(parents=True, exist_ok=True)
    handle, partial = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
    try:
        with os.fdopen(handle, "wb") as file:
            yield file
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
