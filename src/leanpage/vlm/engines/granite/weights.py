"""Reads a safetensors file of bf16 tensors, a type that NumPy lacks."""

import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leanpage.errors import cause_of
from leanpage.vlm.engines.granite.model import WIDTH, unusable

Floats = NDArray[np.float32]

EMBEDDINGS = "model.text_model.embed_tokens.weight"
_LENGTH_BYTES, _BF16_BYTES = 8, 2
_MOST_HEADER_BYTES = 1 << 24


def widened(bits: NDArray[np.uint16]) -> Floats:
    """A bf16 number is the upper half of an f32."""
    return np.left_shift(bits, 16, dtype=np.uint32).view(np.float32)


class Weights:
    """Tensors are read one at a time, not mapped, so that the file never counts towards the process's memory."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            status = path.stat()
            self._places = self._read_header(status.st_size)
        except OSError as error:
            raise unusable(path, cause_of(error)) from error
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise unusable(path, "it is damaged") from error
        # In the hub's cache the folder is named after the revision. The time tells a repaired file from the old one.
        self.identity = f"{path.parent.name} {status.st_size} {status.st_mtime_ns}"

    def _read_header(self, file_bytes: int) -> dict[str, tuple[int, tuple[int, ...]]]:
        """The offset and shape of each tensor."""
        with self._path.open("rb") as file:
            header_bytes = int.from_bytes(file.read(_LENGTH_BYTES), "little")
            header = json.loads(file.read(min(header_bytes, _MOST_HEADER_BYTES)))
        header.pop("__metadata__", None)
        places = {}
        for name, tensor in header.items():
            start, shape = _LENGTH_BYTES + header_bytes + tensor["data_offsets"][0], tuple(tensor["shape"])
            if tensor["dtype"] != "BF16":
                raise unusable(self._path, f"{name} is not in bf16")
            if start + _BF16_BYTES * math.prod(shape) > file_bytes:
                raise unusable(self._path, "it is cut short")
            places[name] = start, shape
        return places

    def _place(self, name: str) -> tuple[int, tuple[int, ...]]:
        if name not in self._places:
            raise unusable(self._path, f"it lacks {name}")
        return self._places[name]

    def _read(self, starts: Sequence[int], count: int) -> NDArray[np.uint16]:
        bits = np.empty((len(starts), count), np.uint16)
        try:
            with self._path.open("rb") as file:
                for start, row in zip(starts, bits, strict=True):
                    file.seek(start)
                    if file.readinto(row.data) < row.nbytes:
                        raise unusable(self._path, "it is cut short")
        except OSError as error:
            raise unusable(self._path, cause_of(error)) from error
        return bits

    def bits(self, name: str) -> NDArray[np.uint16]:
        start, shape = self._place(name)
        return self._read([start], math.prod(shape)).reshape(shape)

    def floats(self, name: str) -> Floats:
        return widened(self.bits(name))

    def embed(self, tokens: Sequence[int]) -> Floats:
        start, _ = self._place(EMBEDDINGS)
        return widened(self._read([start + token * WIDTH * _BF16_BYTES for token in tokens], WIDTH))
