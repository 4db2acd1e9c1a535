"""The shape of the network that marks formulas, and the picture that it is shown. `training/scans` makes its weights.

Nothing of OpenVINO is imported here, so that training can share it.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

EM = 16.0  # pixels, at which a page is shown
CELL = 2  # pixels to a cell of the answer; a picture's sides are multiples of 16
INSET = 0.12  # ems, by which the mark lies inside a formula's box, so that two rows do not touch


class Layer(NamedTuple):
    """A 3 × 3 convolution and a ReLU."""

    channels: int
    stride: int = 1
    dilation: tuple[int, int] = (1, 1)
    joins: int | None = None  # its input is doubled in size and set beside the output of this earlier layer


LAYERS = (
    Layer(16, 2),
    Layer(32, 2),
    Layer(32),
    Layer(48, 2),
    Layer(48),
    Layer(64, 2),
    Layer(64, dilation=(1, 2)),
    Layer(64, dilation=(2, 4)),
    Layer(48),
    Layer(32, joins=4),
    Layer(24, joins=2),
)


def ink_of(gray: NDArray[np.uint8]) -> NDArray[np.float32]:
    """From 0 for paper, however it is lit, to about 1 for print, however faint."""
    paper = cv2.blur(cv2.dilate(cv2.blur(gray, (3, 3)), np.ones((15, 15), np.uint8)), (15, 15))
    ink = np.clip(1 - gray / np.maximum(paper, 1).astype(np.float32), 0, 1)
    return np.asarray(np.minimum(ink / max(np.percentile(ink[::2, ::2], 99.5), 0.15), 1.2), np.float32)
