"""Runs the decoder over rows of different lengths, and keeps their past keys and values."""

import math
import mmap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leanpage.runtime.loading import openvino
from leanpage.vlm.engines.granite.model import (
    HEAD_WIDTH,
    KEY_HEADS,
    LAYERS,
    QUERY_HEADS,
    ROPE_THETA,
    failing_as_model_error,
)
from leanpage.vlm.engines.granite.planning import padded
from leanpage.vlm.engines.granite.weights import Floats

MOST_ROWS = 8
# Each new shape costs OpenVINO time and memory, so sizes go up in strides. Strides of a power of two
# alone would put a head's keys in the same few sets of the CPU's cache.
_CAPACITY_STRIDE, _CAPACITY_OFFSET = 128, 16
_MOST_SLOTS = 6400  # rows times capacity, at 45 KiB each; a row that is alone may fill the whole context

_HIDDEN = np.float32(-1e30)
_GROUP = QUERY_HEADS // KEY_HEADS
_FREQUENCIES = np.tile(ROPE_THETA ** -(np.arange(0, HEAD_WIDTH, 2) / HEAD_WIDTH), 2)


@dataclass(frozen=True, slots=True)
class Choices:
    """What the model would write after each of a row's new tokens."""

    tokens: list[int]
    probabilities: list[float]


def fits(rows: int, longest: int) -> bool:
    return rows <= _most_rows(_capacity_for(longest))


def _most_rows(capacity: int) -> int:
    return min(MOST_ROWS, _MOST_SLOTS // capacity)


def _capacity_for(length: int) -> int:
    needed = length - _CAPACITY_OFFSET
    stride = max(_CAPACITY_STRIDE, (1 << needed.bit_length()) // 8)  # four sizes to each doubling
    return math.ceil(needed / stride) * stride + _CAPACITY_OFFSET


def _zeros(*shape: int) -> Floats:
    """Memory that costs nothing until it is written, and goes back to the system when dropped."""
    return np.frombuffer(mmap.mmap(-1, 4 * math.prod(shape), access=mmap.ACCESS_COPY), np.float32).reshape(shape)


class Batch:
    """Everything is in f32: coarser rounding would let a row's answer depend on its draft and on the other rows."""

    def __init__(self, compiled: Any) -> None:
        self._request = compiled.create_infer_request()
        self.lengths: list[int] = []
        self._capacity = 0
        # For each layer its keys, and then for each layer its values, all seen as row, head, place, width.
        self._past: list[Floats] = [np.empty((0, KEY_HEADS, 0, HEAD_WIDTH), np.float32)] * (2 * LAYERS)

    def add(self, source: "Batch | None" = None) -> None:
        """Start a row, empty or as a copy of another batch's first."""
        length, row = source.lengths[0] if source else 0, len(self.lengths)
        self._resize(max([length, *self.lengths]), row + 1)
        if source:
            for own, other in zip(self._past, source._past, strict=True):
                own[row, :, :length] = other[0, :, :length]
        self.lengths.append(length)
        self._share_all()

    def remove(self, row: int) -> None:
        """The last row takes its place."""
        length = self.lengths.pop()
        if row < len(self.lengths):
            self.lengths[row] = length
            for past in self._past:
                past[row, :, :length] = past[len(self.lengths), :, :length]
        self._share_all()

    @failing_as_model_error()
    def step(self, embeddings: Floats, counts: Sequence[int], last_only: bool = False) -> list[Choices]:
        """Run each row's next `count` tokens, whose embeddings lie end to end. `keep` then says which stay."""
        self._resize(max(self.lengths), len(counts))
        embeddings = np.pad(embeddings, ((0, padded(len(embeddings)) - len(embeddings)), (0, 0)), "edge")
        wanted = np.cumsum(counts) - 1 if last_only else np.arange(len(embeddings))
        inputs = {"embeddings": embeddings, "wanted": wanted.astype(np.int32)}
        for name, array in (inputs | _layout(self.lengths, counts, self._capacity)).items():
            self._request.set_tensor(name, openvino().Tensor(np.ascontiguousarray(array)))
        self._request.infer(share_outputs=True)
        tokens, probabilities = (self._request.get_output_tensor(number).data.ravel().tolist() for number in (0, 1))
        sizes = [1] * len(counts) if last_only else counts
        spans = [slice(end - size, end) for end, size in zip(np.cumsum(sizes), sizes, strict=True)]
        return [Choices(tokens[span], probabilities[span]) for span in spans]

    def keep(self, counts: Sequence[int]) -> None:
        """Add so many of each row's tokens from the last step to its past."""
        ends = [length + count for length, count in zip(self.lengths, counts, strict=True)]
        self._resize(max(ends), len(ends))
        for past, output in zip(self._past, self._request.output_tensors[2:], strict=True):
            new = output.data
            for row, (count, end) in enumerate(zip(counts, ends, strict=True)):
                past[row, :, end - count : end] = new[row, :, :count]
        self.lengths = ends

    @failing_as_model_error()
    def _resize(self, longest: int, rows: int) -> None:
        """One array at a time, so that the old and the new past are never both in memory."""
        capacity = _capacity_for(longest)
        if 0 <= self._capacity - capacity <= _CAPACITY_STRIDE and rows <= len(self._past[0]):
            return
        self._capacity, rows = capacity, max(rows, _most_rows(capacity))
        for number in range(2 * LAYERS):
            if number < LAYERS:
                grown = _zeros(rows, KEY_HEADS, HEAD_WIDTH, capacity).swapaxes(2, 3)
            else:
                grown = _zeros(rows, KEY_HEADS, capacity, HEAD_WIDTH)
            for row, length in enumerate(self.lengths):
                grown[row, :, :length] = self._past[number][row, :, :length]
            self._past[number] = grown
            self._share(number)

    def _share_all(self) -> None:
        for number in range(2 * LAYERS):
            self._share(number)

    def _share(self, number: int) -> None:
        used = self._past[number][: max(len(self.lengths), 1)]
        name, array = (f"keys{number}", used.swapaxes(2, 3)) if number < LAYERS else (f"values{number - LAYERS}", used)
        self._request.set_tensor(name, openvino().Tensor(array, shared_memory=True))


def _layout(lengths: Sequence[int], counts: Sequence[int], capacity: int) -> dict[str, NDArray[Any]]:
    """The inputs that move heads between the run of tokens and the grid of rows, and say what each may see."""
    rows, width = len(counts), padded(max(counts))
    row_of = np.repeat(np.arange(rows), counts)
    column_of = np.concatenate([np.arange(count) for count in counts])
    grid = np.zeros((rows, 1, width), np.int32)  # padding repeats the first token, and nothing reads its results
    grid[row_of, 0, column_of] = np.arange(len(row_of))
    row_of, column_of = (np.pad(of, (0, padded(len(of)) - len(of)), "edge") for of in (row_of, column_of))
    heads = grid * (QUERY_HEADS + 2 * KEY_HEADS) + np.arange(QUERY_HEADS + 2 * KEY_HEADS, dtype=np.int32)[:, None]
    token_places = (row_of[:, None] * QUERY_HEADS + np.arange(QUERY_HEADS)) * width + column_of[:, None]

    mask = np.zeros((rows, _GROUP, width, capacity + width), np.float32)
    mask[..., capacity:] = np.triu(np.full((width, width), _HIDDEN), 1)
    for row, length in enumerate(lengths):
        mask[row, ..., length:capacity] = _HIDDEN
    angles = (np.array(lengths)[row_of] + column_of)[:, None, None, None] * _FREQUENCIES
    return {
        "cosines": np.cos(angles).astype(np.float32),
        "sines": np.sin(angles).astype(np.float32),
        "mask": mask.reshape(rows, 1, _GROUP * width, -1),
        "past_and_new": np.array([capacity, width], np.int32),
        "query_places": heads[:, :QUERY_HEADS].reshape(rows, KEY_HEADS, -1),
        "key_places": heads[:, QUERY_HEADS:-KEY_HEADS],
        "value_places": heads[:, -KEY_HEADS:],
        "token_places": token_places.ravel().astype(np.int32),
    }
