"""How far a picture can shrink before its smallest print suffers. It reads nothing, since OCR would take too long."""

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.document.pixels import Pixels

LETTER_PIXELS = 12.0  # high: 16 to the em for figures and capitals, and about 24 for small letters
JOINED_PIXELS = 17.0  # where the letters of a word join, its whole height is all that can be measured
LEAST_SCALE = 0.25
_LEAST_RUNS = 12  # with fewer, it is no document
_CONTRAST = 28  # grey levels against the surroundings
_LEAST_SIDE = 31  # pixels, of those surroundings
_SPECK = 3  # pixels; smaller print is illegible as it is
_ALIKE = 1.6  # from a small letter to a tall one
_JOINED = 1.7  # lengths per height
_STEPS = np.linspace(0.0, 0.7, 8)  # heights from a mark's end, at which to look for the next


def legible_scale(grey: Pixels) -> float:
    """At most 1, which it also is for a picture without print."""
    if min(grey.shape) < _LEAST_SIDE:
        return 1.0
    side = max(min(grey.shape) // 24, _LEAST_SIDE)
    ground = cv2.blur(grey, (side, side))
    # Ink is dark on a light ground, and light on a dark one.
    ink = np.asarray(cv2.subtract(ground, grey))
    cv2.subtract(grey, ground, ink, cv2.compare(ground, 110, cv2.CMP_LT))  # type: ignore[call-overload]
    _, labels, stats, _ = cv2.connectedComponentsWithStats(cv2.threshold(ink, _CONTRAST, 1, cv2.THRESH_BINARY)[1])
    marks = np.asarray(stats, np.int64)
    level = _needs(np.asarray(labels), marks)
    plumb = _needs(np.asarray(labels).T, marks[:, [1, 0, 3, 2, 4]])
    # Marks also line up by chance across lines, so the other way counts only where it has its share of the print.
    needs = np.concatenate([runs for runs in (level, plumb) if 8 * len(runs) >= len(level) + len(plumb)])
    if len(needs) < _LEAST_RUNS:
        return 1.0
    return float(np.clip(np.sort(needs)[-2], LEAST_SCALE, 1.0))  # one run alone may be chance


def _needs(labels: NDArray[np.generic], marks: NDArray[np.int64]) -> NDArray[np.float64]:
    """The scale that each run of three like marks needs. Stops, accents and dirt form no such runs."""
    left, top, width, height, area = marks.T
    is_mark = (height > _SPECK) & (width < 20 * height)
    is_mark &= (area < 0.7 * width * height) | (2 * width < height)  # not a dot or a dash
    is_mark[0] = False  # the ground
    columns = np.minimum(((left + width)[:, None] + height[:, None] * _STEPS).astype(int), labels.shape[1] - 1)
    met = labels[(top + height // 2)[:, None], columns].astype(int)
    met[met == np.arange(len(marks))[:, None]] = 0
    after = met[np.arange(len(marks)), (met > 0).argmax(axis=1)]
    is_linked = is_mark & is_mark[after] & (height < _ALIKE * height[after]) & (height[after] < _ALIKE * height)
    first = np.flatnonzero(is_linked & is_linked[after])
    runs = np.stack([first, after[first], after[after[first]]])
    wanted = np.where((width[runs] > _JOINED * height[runs]).any(axis=0), JOINED_PIXELS, LETTER_PIXELS)
    return np.asarray(wanted / np.median(height[runs], axis=0), np.float64) if len(first) else np.zeros(0)
