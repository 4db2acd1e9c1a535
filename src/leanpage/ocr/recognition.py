"""Reads lines: cuts each out of the picture, and decodes the network's frames into placed characters."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.document.pixels import Pixels
from leanpage.ocr.detection import halved
from leanpage.ocr.networks import STRIP_HEIGHT, WINDOW_FRAMES, LineNetwork
from leanpage.ocr.script_spotting import ScriptScores, spot
from leanpage.ocr.text_line import TextLine

FRAME_WIDTH = 8  # strip pixels
QUICK_HEIGHT = 32  # nearly every line reads the same at this height, in two thirds of the time
SECOND_LOOK = (0.5, 0.93)  # the confidences at which a line is read again, at full size
UNSURE_CHARACTER = 0.7  # one such is also a reason
# The usual line's confidence is under 0.97 for most hands, over 0.98 for worn receipts, and 0.999 for good print.
SURE_LINE, FLAWLESS_LINE = 0.98, 0.997
# Time grows with a strip's width, and with too few frames to a character the network drops letters.
# So strips are stretched to suit the type: narrow faces are widened, and wide ones squeezed.
# A fixed squeeze to 0.8 is faster, but drops letters from Times and Helvetica.
GOOD_FRAMES, MIN_FRAMES = 1.95, 1.62
HAND_FRAMES = 2.3  # a hand's letters are uneven, and the narrowest need their frames too
PEN = 2  # strip pixels over which its strokes are spread
FIRST_STRETCH, MIN_STRETCH, MAX_STRETCH = 0.95, 0.8, 1.8
PROBE_LINES, PROBE_LENGTH = 2, 7  # lines this many heights long show how the type is set
# OpenVINO prepares kernels anew for every width that it meets, at the cost of reading several lines and of 4 MB.
WIDTHS = (48, 80, 128, 192, 256, 320, 416, 512, 640, *range(768, 1281, 128), 1536, 1792, 2048, 2560, 3072, 4096, 6400)
LINES_AT_ONCE = 256


@dataclass(slots=True)
class Reading:
    line: TextLine
    strip: Pixels  # the line, horizontal and STRIP_HEIGHT high
    text: str
    places: list[float]  # of each character, in strip pixels
    probabilities: list[float]
    sighting: ScriptScores | None = None  # of its script; only a first, quick reading by the bundled network has one
    features: NDArray[np.float32] | None = None  # of each frame, if the bundled network read it

    @property
    def frames_per_character(self) -> float:
        if len(self.places) < 4:
            return math.inf
        return (self.places[-1] - self.places[0]) / (len(self.places) - 1) / FRAME_WIDTH

    def stretch_for(self, frames_per_character: float) -> float:
        used = self.strip.shape[1] / (STRIP_HEIGHT * self.line.length / self.line.height)
        return min(max(used * frames_per_character / self.frames_per_character, MIN_STRETCH), MAX_STRETCH)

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

    def __init__(self, network: LineNetwork, pixels: Pixels) -> None:
        self._network, self.pixels = network, pixels
        self._levels = [pixels]
        self._read: dict[TextLine, Reading] = {}
        self._stretch: float | None = None

    def read(self, lines: Sequence[TextLine]) -> list[Reading]:
        new = sorted(
            {line for line in lines if line not in self._read}, key=lambda line: (line.length / line.height, line)
        )
        if self._stretch is None:
            probes = self._read_anew([line for line in new if line.length > PROBE_LENGTH * line.height][:PROBE_LINES])
            stretches = [probe.stretch_for(GOOD_FRAMES) for probe in probes if probe.confidence > 0.9]
            self._stretch = sum(stretches) / len(stretches) if stretches else None
            new = [line for line in new if line not in self._read]
        for start in range(0, len(new), LINES_AT_ONCE):
            self._read_anew(new[start : start + LINES_AT_ONCE])
        return [self._read[line] for line in lines]

    def _read_anew(self, lines: Sequence[TextLine]) -> list[Reading]:
        readings = self._recognise(dict.fromkeys(lines, self._stretch or FIRST_STRETCH), QUICK_HEIGHT)
        crowded = {
            reading.line: reading.stretch_for(1.1 * GOOD_FRAMES)
            for reading in readings
            if reading.frames_per_character < MIN_FRAMES
        }
        self._read.update((reading.line, reading) for reading in (*readings, *self._recognise(crowded, QUICK_HEIGHT)))
        return [self._read[line] for line in lines]

    def with_second_look(self, readings: Sequence[Reading]) -> list[Reading]:
        """Where a line is unsure, keep the surer of two readings."""
        low, high = SECOND_LOOK
        unsure = {
            reading.line: max(reading.stretch_for(1.1 * GOOD_FRAMES), 1.0)
            for reading in readings
            if reading.confidence > low
            and (reading.confidence < high or min(reading.printed_probabilities) < UNSURE_CHARACTER)
        }
        again = dict(zip(unsure, self._recognise(unsure, STRIP_HEIGHT), strict=True))
        return [max(first, again.get(first.line, first), key=lambda reading: reading.confidence) for first in readings]

    def as_handwriting(self, readings: Sequence[Reading]) -> list[Reading]:
        """Read unsure lines again, at full size, wider and bolder. The result is better even where it is less sure."""
        stretches = [reading.stretch_for(HAND_FRAMES) for reading in readings for _ in reading.text]
        stretch = max(median(stretches), 1.0) if stretches else 1.0
        unsure = {reading.line: stretch for reading in readings if reading.confidence < SURE_LINE}
        again = self._recognise(unsure, STRIP_HEIGHT, PEN)
        legible = {reading.line: reading for reading in again if reading.confidence > SECOND_LOOK[0]}
        return [legible.get(first.line, first) for first in readings]

    def mirrored(self, lines: Sequence[TextLine]) -> list[Reading]:
        if not lines:
            return []
        flipped = [TextLine(self.pixels.shape[1] - one.x, one.y, one.length, one.height, -one.angle) for one in lines]
        return LineReader(self._network, np.ascontiguousarray(self.pixels[:, ::-1])).read(flipped)

    def closely(self, line: TextLine, stretch: float) -> Reading:
        return self._recognise({line: stretch}, STRIP_HEIGHT)[0]

    def _recognise(self, lines: dict[TextLine, float], height: int, pen: int = 1) -> list[Reading]:
        strips = [self._cut(line, stretch) for line, stretch in lines.items()]
        height = self._network.fixed_height or height
        bold = (
            [np.asarray(cv2.erode(one, np.ones((pen, pen), np.uint8)), np.uint8) for one in strips]
            if pen > 1
            else strips
        )
        frames = self._network([network_input(strip, height) for strip in bold])
        readings = []
        for line, strip, (classes, probabilities, shapes, features) in zip(lines, strips, frames, strict=True):
            starts = np.flatnonzero(np.diff(classes, prepend=-1))
            ends, best = np.append(starts[1:], len(classes)), np.maximum.reduceat(probabilities, starts)
            printed = (classes[starts] > 0) & (starts * FRAME_WIDTH < strip.shape[1])
            text = "".join(self._network.alphabet[number][:1] for number in classes[starts[printed]])
            places = (starts + ends)[printed] * (FRAME_WIDTH / 2)
            windows = max(round(strip.shape[1] / (WINDOW_FRAMES * FRAME_WIDTH)), 1)
            sighting = spot(shapes[:windows]) if shapes is not None and height == QUICK_HEIGHT else None
            features = None if features is None else features[: math.ceil(strip.shape[1] / FRAME_WIDTH)]
            readings.append(Reading(line, strip, text, places.tolist(), best[printed].tolist(), sighting, features))
        return readings

    def _cut(self, line: TextLine, stretch: float) -> Pixels:
        width = min(max(8, round(STRIP_HEIGHT * stretch * line.length / line.height)), WIDTHS[-1])
        level = max(0, math.floor(math.log2(line.height / STRIP_HEIGHT) + 0.3))
        while len(self._levels) <= level and min(self._levels[-1].shape[:2]) > 2:
            self._levels.append(halved(self._levels[-1]))
        level = min(level, len(self._levels) - 1)
        return line.cut(self._levels[level], (width, STRIP_HEIGHT), 0.5**level)


def network_input(strip: Pixels, height: int) -> Pixels:
    """The network was trained with mid-grey after the end of a line."""
    width = strip.shape[1]
    padded = np.full((height, WIDTHS[bisect_left(WIDTHS, width)], 3), 127, np.uint8)
    padded[:, :width] = cv2.resize(strip, (width, height), interpolation=cv2.INTER_AREA)
    return padded
