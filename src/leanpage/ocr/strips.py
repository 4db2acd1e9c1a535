"""Cuts out a line as Tesseract needs it: horizontal, dark on white, and without a trace of its neighbours."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.document.geometry import Box
from leanpage.document.pixels import Pixels
from leanpage.ocr.text_line import TextLine

LINE_HEIGHT = 48  # pixels
ABOVE, BESIDE = 0.3, 0.25  # line heights: the detector's box may cut off marks above and below
BORDER = 4  # pixels of clean paper
MAX_WIDTH = 16_000  # pixels; Tesseract's coordinates have 16 bits
INK, GRAIN = 0.35, 0.1
RULED = 0.94  # of a row or column


class Strip(NamedTuple):
    pixels: Pixels
    start: float  # the columns at which the detector's line starts and ends
    end: float
    band: tuple[float, float]  # the rows with four fifths of its ink, in line heights below the line's middle

    def share(self, column: float) -> float:
        return min(max((column - self.start) / (self.end - self.start), 0.0), 1.0)


def clean_strip(pixels: Pixels, line: TextLine) -> Strip:
    length, height = line.length + 2 * BESIDE * line.height, line.height * (1 + 2 * ABOVE)
    scale = min(LINE_HEIGHT / line.height, MAX_WIDTH / length)
    size = max(round(length * max(scale, 1)), 1), max(round(height * max(scale, 1)), 1)
    horizontal = line.cut(pixels, size, margins=Box(0, 0, 0, 0).grown(length / 2, height / 2))
    gray = cv2.cvtColor(horizontal, cv2.COLOR_RGB2GRAY)
    if scale < 1:
        gray = cv2.resize(gray, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    margin, beside = round(ABOVE * line.height * scale), BESIDE * line.height * scale
    darkest, usual, lightest = np.percentile(gray[margin : len(gray) - margin], (1, 50, 99))
    full = darkest if usual - darkest >= lightest - usual else lightest
    ink = np.clip(((gray.astype(np.float32) - usual) / ((full - usual) or 1) - GRAIN) / (1 - GRAIN), 0, 1)
    own = _own_ink(ink, margin)
    rows = np.flatnonzero(own.any(axis=1))
    inked = np.cumsum(own.sum(axis=1))
    top, bottom = np.interp(np.array([0.1, 0.9]) * inked[-1], inked, np.arange(len(inked))) + 1 - len(inked) / 2
    band = (float(top) / scale / line.height, float(bottom) / scale / line.height) if len(rows) else (-0.15, 0.15)
    near = cv2.dilate(own.astype(np.uint8), np.ones((5, 5), np.uint8))
    ink = (ink * near)[max(rows[0] - 1, 0) : rows[-1] + 2] if len(rows) else ink
    strip = np.pad((255 - 255 * ink).astype(np.uint8), BORDER, constant_values=255)
    return Strip(strip, BORDER + beside, BORDER + gray.shape[1] - beside, band)


def _own_ink(ink: NDArray[np.float32], margin: int) -> NDArray[np.bool_]:
    """Leaves out rules, and the lines above and below, which begin where the ink is thinnest."""
    inked = ink > INK
    # A table's rules cross, and may touch the letters. They alone run right through the strip.
    horizontal, vertical = (np.convolve(inked.mean(axis=axis) > RULED, np.ones(5), "same") > 0 for axis in (1, 0))
    inked[horizontal[: len(inked)]] = inked[:, vertical[: inked.shape[1]]] = False
    _, labels, stats, centres = cv2.connectedComponentsWithStats(inked.astype(np.uint8))
    rows, (lefts, _, widths, heights, _) = len(ink), stats.T
    is_rule = ((heights > 0.6 * rows) & (widths < 0.07 * rows)) | ((widths > 2 * rows) & (heights < 0.06 * rows))
    is_own = ~is_rule & (np.arange(len(stats)) > 0)
    profile = np.convolve(is_own[labels].sum(axis=1), np.ones(3), "same")
    quarter = (rows - 2 * margin) // 4
    middle = margin + quarter + int(profile[margin + quarter : rows - margin - quarter + 1].argmax())

    def valley(step: int) -> int:
        """A thin white row may only part the letters from their dots, so the widest one counts."""
        outwards = profile[middle::step]
        thin = np.convolve(outwards, np.ones(max(rows // 16, 1)), "valid")
        return middle + step * (int(thin.argmin()) + rows // 32)

    top, bottom = valley(-1), valley(1)
    is_own &= (centres[:, 1] > top) & (centres[:, 1] < bottom)
    is_own &= ~(((lefts == 0) | (lefts + widths == ink.shape[1])) & (widths < 0.1 * rows))
    own = is_own[labels]
    own[: max(top - 2, 0)] = own[bottom + 3 :] = False
    return np.asarray(own)
