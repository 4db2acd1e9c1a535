"""Reads lines: cuts each out of the picture, and decodes the network's frames into placed characters."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from leanpage.document.geometry import Affine
from leanpage.document.pixels import Pixels
from leanpage.ocr.detection import TextLine, halved
from leanpage.ocr.networks import RecogniserNetwork

STRIP_HEIGHT, FRAME_WIDTH = 48, 8  # as the network was trained
QUICK_HEIGHT = 32  # nearly every line reads the same at this height, in two thirds of the time
SECOND_LOOK = (0.5, 0.93)  # the confidences at which a line is read again, at full size
UNSURE_CHARACTER = 0.7  # one such is also a reason
SQUEEZE = 0.8  # narrower letters read as well, and cost less
# OpenVINO prepares kernels anew for every width that it meets, at the cost of reading several lines.
WIDTHS = (48, 96, 160, 256, 384, 512, 640, 768, 896, 1024, 1152, 1280, 1536, 1792, 2048, 2560, 3072, 4096, 6400)
LINES_AT_ONCE = 256


@dataclass(slots=True)
class Reading:
    line: TextLine
    strip: Pixels  # the line, level and STRIP_HEIGHT high
    text: str
    places: list[float]  # of each character, in strip pixels
    probabilities: list[float]

    @property
    def printed_probabilities(self) -> list[float]:
        return [p for char, p in zip(self.text, self.probabilities, strict=True) if char != " "]

    @property
    def confidence(self) -> float:
        printed = self.printed_probabilities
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
            self._read.update(zip(batch, self._recognise(batch, QUICK_HEIGHT, SQUEEZE), strict=True))
        return [self._read[line] for line in lines]

    def with_second_look(self, readings: Sequence[Reading]) -> list[Reading]:
        """Where a line is unsure, keep the surer of two readings."""
        low, high = SECOND_LOOK
        unsure = [
            reading.line
            for reading in readings
            if reading.confidence > low
            and (reading.confidence < high or min(reading.printed_probabilities) < UNSURE_CHARACTER)
        ]
        again = dict(zip(unsure, self._recognise(unsure, STRIP_HEIGHT, 1.0), strict=True))
        return [max(first, again.get(first.line, first), key=lambda reading: reading.confidence) for first in readings]

    def _recognise(self, lines: Sequence[TextLine], height: int, squeeze: float) -> list[Reading]:
        strips = [self._cut(line, squeeze) for line in lines]
        frames = self._network([_network_input(strip, height) for strip in strips])
        readings = []
        for line, strip, (classes, probabilities) in zip(lines, strips, frames, strict=True):
            starts = np.flatnonzero(np.diff(classes, prepend=-1))
            ends, best = np.append(starts[1:], len(classes)), np.maximum.reduceat(probabilities, starts)
            printed = (classes[starts] > 0) & (starts * FRAME_WIDTH < strip.shape[1])
            text = "".join(self._network.alphabet[number][:1] for number in classes[starts[printed]])
            places = (starts + ends)[printed] * (FRAME_WIDTH / 2)
            readings.append(Reading(line, strip, text, places.tolist(), best[printed].tolist()))
        return readings

    def _cut(self, line: TextLine, squeeze: float) -> Pixels:
        width = min(max(8, round(STRIP_HEIGHT * squeeze * line.length / line.height)), WIDTHS[-1])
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


def _network_input(strip: Pixels, height: int) -> Pixels:
    """The network was trained with mid-grey after the end of a line."""
    width = strip.shape[1]
    padded = np.full((height, WIDTHS[bisect_left(WIDTHS, width)], 3), 127, np.uint8)
    padded[:, :width] = cv2.resize(strip, (width, height), interpolation=cv2.INTER_AREA)
    return padded
