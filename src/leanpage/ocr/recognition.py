"""Reads lines: cuts each out of the picture, and decodes the network's frames into placed characters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from leanpage.document.geometry import Affine
from leanpage.document.pixels import Pixels
from leanpage.ocr.detection import TextLine, halved
from leanpage.ocr.networks import RecogniserNetwork

STRIP_HEIGHT, FRAME_WIDTH = 48, 8  # fixed by the network
SQUEEZE = 0.8  # narrower letters read as well, and cost less
WIDTH_STEP = 32  # OpenVINO prepares kernels anew for every width that it meets
MAX_STRIP_WIDTH = 6400
LINES_AT_ONCE = 256


@dataclass(slots=True)
class Reading:
    line: TextLine
    strip: Pixels  # the line, level and STRIP_HEIGHT high
    text: str
    places: list[float]  # of each character, in strip pixels
    probabilities: list[float]

    @property
    def confidence(self) -> float:
        printed = [p for char, p in zip(self.text, self.probabilities, strict=True) if char != " "]
        return sum(printed) / len(printed) if printed else 0.0

    @property
    def evidence(self) -> float:
        """Grows with every character that is read surely, and falls with every guess."""
        return sum(p - 0.7 for char, p in zip(self.text, self.probabilities, strict=True) if char.isalnum())


class LineReader:
    """Reads lines of one picture, none of them twice."""

    def __init__(self, network: RecogniserNetwork, pixels: Pixels) -> None:
        self._network = network
        self._levels = [pixels]
        self._read: dict[TextLine, Reading] = {}

    def read(self, lines: Sequence[TextLine]) -> list[Reading]:
        new = [line for line in dict.fromkeys(lines) if line not in self._read]
        for start in range(0, len(new), LINES_AT_ONCE):
            batch = new[start : start + LINES_AT_ONCE]
            strips = [self._cut(line) for line in batch]
            frames = self._network([_padded(strip) for strip in strips])
            for line, strip, (classes, probabilities) in zip(batch, strips, frames, strict=True):
                starts = np.flatnonzero(np.diff(classes, prepend=-1))
                ends, best = np.append(starts[1:], len(classes)), np.maximum.reduceat(probabilities, starts)
                printed = classes[starts] > 0
                text = "".join(self._network.alphabet[number][:1] for number in classes[starts[printed]])
                places = (starts + ends)[printed] * (FRAME_WIDTH / 2)
                self._read[line] = Reading(line, strip, text, places.tolist(), best[printed].tolist())
        return [self._read[line] for line in lines]

    def _cut(self, line: TextLine) -> Pixels:
        squeeze = SQUEEZE if line.length > 3 * line.height else 1.0
        width = min(max(8, round(STRIP_HEIGHT * squeeze * line.length / line.height)), MAX_STRIP_WIDTH)
        level = max(0, math.floor(math.log2(line.height / STRIP_HEIGHT) + 0.3))
        while len(self._levels) <= level and min(self._levels[-1].shape[:2]) > 2:
            self._levels.append(halved(self._levels[-1]))
        level = min(level, len(self._levels) - 1)
        # OpenCV counts from the middle of a pixel.
        to_line = Affine(line.length / width, 0, 0, line.height / STRIP_HEIGHT, -line.length / 2, -line.height / 2)
        to_source = Affine.scaling(1, 0.5, 0.5).then(to_line).then(line.frame)
        a, b, c, d, e, f = to_source.then(Affine.scaling(0.5**level, -0.5, -0.5))
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        matrix, size = np.array([[a, c, e], [b, d, f]]), (width, STRIP_HEIGHT)
        return np.asarray(cv2.warpAffine(self._levels[level], matrix, size, None, flags, cv2.BORDER_REPLICATE))


def _padded(strip: Pixels) -> Pixels:
    """The network was trained with mid-grey after the end of a line."""
    missing = -strip.shape[1] % WIDTH_STEP
    return np.asarray(cv2.copyMakeBorder(strip, 0, 0, 0, missing, cv2.BORDER_CONSTANT, value=(127, 127, 127)))
