"""Compiles edited networks, and keeps them in the cache folder, from which they load in a quarter of the time."""

import hashlib
import io
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leanpage.home import cache_folder
from leanpage.runtime import core, has_bf16, openvino

MOST_FILES = 8  # older ones are those of other releases
# A change to these makes a new file, so the format needs no version of its own.
_EDITORS = ("compiling.py", "networks.py", "classes.py")


class Parts(NamedTuple):
    networks: list[Any]
    arrays: list[NDArray[Any]]


def compiled(model: Any, precision: str) -> Any:
    return core().compile_model(model, "CPU", _settings(precision))


def compiled_once(source: Path, precision: str, edit: Callable[[Any], Parts]) -> Parts:
    """What `edit` makes of a file's model, compiled. A cache that is damaged or cannot be written only costs time."""
    path = None
    with suppress(Exception):  # NumPy, zipfile and OpenVINO each have their own errors for a damaged file
        path = cache_folder() / "graphs" / "ocr" / f"{source.stem}-{_identity(source, precision)}.npz"
        return _loaded(path, precision)
    models, arrays = edit(core().read_model(source))
    parts = Parts([compiled(model, precision) for model in models], arrays)
    if path:
        with suppress(OSError, RuntimeError):
            _save(parts, path)
    return parts


def _settings(precision: str) -> dict[str, object]:
    # Left to itself, OpenVINO picks f16 on Arm, in which these networks have not been checked.
    return {
        "INFERENCE_PRECISION_HINT": "bf16" if precision == "auto" and has_bf16() else "f32",
        "PERFORMANCE_HINT": "THROUGHPUT",
        "ENABLE_CPU_PINNING": False,
    }


def _identity(source: Path, precision: str) -> str:
    processor = [core().get_property("CPU", name) for name in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")]
    code = [Path(__file__).with_name(name).read_bytes() for name in _EDITORS]
    state = source.stat()
    facts = (openvino().get_version(), processor, _settings(precision), state.st_size, state.st_mtime_ns, code)
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _loaded(path: Path, precision: str) -> Parts:
    """The archive's checksums keep damaged bytes from OpenVINO."""
    with path.open("rb") as stream, np.load(stream) as stored:
        count, *arrays = (stored[name] for name in stored.files)
    blobs = (io.BytesIO(blob.data) for blob in arrays[: int(count)])
    return Parts([core().import_model(blob, "CPU", _settings(precision)) for blob in blobs], arrays[int(count) :])


def _save(parts: Parts, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(".part", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            blobs = [np.frombuffer(network.export_model().getbuffer(), np.uint8) for network in parts.networks]
            np.savez(stream, len(blobs), *blobs, *parts.arrays)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    for old in sorted(path.parent.iterdir(), key=lambda file: -file.stat().st_mtime)[MOST_FILES:]:
        old.unlink()
