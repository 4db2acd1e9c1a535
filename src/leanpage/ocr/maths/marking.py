"""Runs the network that marks formulas, and turns its marks into boxes."""

import threading
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.document.geometry import Box
from leanpage.ocr.compiling import compiled_for
from leanpage.ocr.detection import resized
from leanpage.ocr.maths.design import CELL, EM, INSET, LAYERS, ink_of
from leanpage.ocr.networks import Runner
from leanpage.runtime.loading import openvino

WEIGHTS_FILE = Path(__file__).with_name("marker.npz")
SIDE_STEP, MAX_PIXELS = 128, 6_000_000
ZOOMS = (0.85, 1.15)  # OCR gives the em only roughly
MARKED, SURE = 0.45, 0.62  # the probability of a cell, and the mean of a formula's
MIN_WIDTH, MIN_HEIGHT = 0.8, 0.3  # ems

_LOADING = threading.Lock()


def formula_boxes(gray: NDArray[np.uint8], em: float) -> list[Box]:
    """On a straight page whose usual print is `em` pixels."""
    scale = min(EM / em, (MAX_PIXELS / gray.size) ** 0.5)
    size = [max(round(side * scale / CELL), 1) for side in gray.shape[::-1]]
    views = (cv2.resize(_marks(gray, zoom * scale), size) for zoom in ZOOMS)
    if np.count_nonzero((first := next(views)) > SURE) < 2 * MIN_WIDTH * MIN_HEIGHT * (EM / CELL) ** 2:
        return []
    marks = np.mean([first, *views], axis=0)
    count, labels, stats, _ = cv2.connectedComponentsWithStats((marks > MARKED).astype(np.uint8), connectivity=4)
    sureness = np.bincount(labels.ravel(), marks.ravel(), count) / np.maximum(stats[:, 4], 1)
    boxes = [
        Box(*(CELL * edge / scale for edge in (left, top, left + width, top + height)))
        for left, top, width, height, _ in stats[1:][sureness[1:] > SURE].tolist()
    ]
    return [box.grown(0, INSET * em) for box in boxes if box.width > MIN_WIDTH * em and box.height > MIN_HEIGHT * em]


def _marks(gray: NDArray[np.uint8], scale: float) -> NDArray[np.float32]:
    ink = ink_of(resized(gray, *(max(round(side * scale), CELL) for side in gray.shape[::-1])))
    with _LOADING:
        runner = _runner()
    ((marks,),) = runner.run([np.pad(ink, [(0, -side % SIDE_STEP) for side in ink.shape])[None, None]])
    return np.asarray(marks[0, 0, : ink.shape[0] // CELL, : ink.shape[1] // CELL], np.float32)


@cache
def _runner() -> Runner:
    ops = openvino().opset13
    with np.load(WEIGHTS_FILE) as stored:
        arrays = iter([stored[name].astype(np.float32) for name in stored.files])

    def convolved(source: Any, stride: int, dilation: tuple[int, int]) -> Any:
        product = ops.convolution(source, ops.constant(next(arrays)), [stride] * 2, *[list(dilation)] * 3)
        return ops.add(product, ops.constant(next(arrays).reshape(1, -1, 1, 1)))

    state = picture = ops.parameter([1, 1, -1, -1], np.float32)
    outputs: list[Any] = []
    for layer in LAYERS:
        if layer.joins is not None:
            doubled = ops.interpolate(state, np.full(2, 2, np.float32), "nearest", "scales", axes=np.array([2, 3]))
            state = ops.concat([doubled, outputs[layer.joins]], 1)
        outputs.append(state := ops.relu(convolved(state, layer.stride, layer.dilation)))
    marks = ops.sigmoid(ops.depth_to_space(convolved(state, 1, (1, 1)), "depth_first", 2))
    return Runner(compiled_for("f32", openvino().Model([marks], [picture])))
