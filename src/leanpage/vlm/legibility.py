"""How far a picture can shrink before its smallest print suffers. It reads nothing, since OCR would take too long.

Marks of like height that stand side by side form a run, and its tallest mark gives the size of its print.
Stops, accents and dirt form no runs.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.document.pixels import Pixels

# The heights that give about 18 pixels to the em.
TALL_PIXELS = 13.0  # of figures, and letters such as d and h
BROAD_PIXELS = 17.0  # of ideographs, and of words whose letters join
LEAST_SCALE = 0.25
LEAST_INK = 0.25  # the share that runs must hold; with less, most of the picture is something that was not measured
TELLING_MARKS = 12  # fewer may be a word without a tall letter, which seems smaller than it is
LEAST_SHARE = 0.6  # of its height, which even so short a run keeps
_CONTRAST = 28  # grey levels against the surroundings
_DARK = 110  # a ground's grey level
_STRIP = 128  # rows, which fit in the processor's cache
_LEAST_SIDE = 31  # pixels, of those surroundings
_SPECK = 3  # pixels; smaller print is illegible as it is
_ALIKE = 1.8  # from a small letter to a tall one
_BROAD = 0.85  # widths per height
_STEPS = np.arange(0.0, 1.6, 0.1)  # heights from a mark's end, at which to look for the next
_IN_A_WORD = 0.55  # heights between two letters, at most
_LEAST_MARKS, _JUMPS = 4, 8
_MOST_MARKS = 200_000  # more are grain, and would take much memory
_BANDS, _LEAST_BAND = 10, 80  # pixels


def legible_scale(grey: Pixels, useful: float = 1.0) -> float:
    """1 for a picture without print, and for one whose scale would not be below `useful`."""
    if min(grey.shape) < _LEAST_SIDE:
        return 1.0
    side = max(min(grey.shape) // 24, _LEAST_SIDE)
    # Most pictures cannot shrink, and their busiest band shows that in a fraction of the time.
    if len(grey) > _BANDS * _LEAST_BAND:
        band = max(np.array_split(grey, _BANDS), key=lambda band: np.count_nonzero(np.diff(band[::16] > 127)))
        if (_scale(band, side) or 0) >= useful:
            return 1.0
    scale = _scale(grey, side) or 1.0
    return scale if scale < useful else 1.0


def _scale(grey: Pixels, side: int) -> float | None:
    ink = _ink(grey, side)
    count, labels = cv2.connectedComponents(ink)
    if count > _MOST_MARKS:
        return None
    marks = measured_marks(ink, np.asarray(labels), count)
    left, top, width, height, _ = marks.T
    is_cut = (np.minimum(left, top) == 0) | (left + width == grey.shape[1]) | (top + height == grey.shape[0])
    marks[is_cut, 2:] = 0  # by the edge
    both = _runs(np.asarray(labels), marks), _runs(np.asarray(labels).T, marks[:, [1, 0, 3, 2, 4]])
    # Marks also line up by chance across lines, so a direction counts only where it has its share of the print.
    runs = np.concatenate([one for one in both if 4 * one[:, 1].sum() >= sum(each[:, 1].sum() for each in both)])
    needs, counts, areas = runs[np.argsort(-runs[:, 0])].T
    if counts.sum() < TELLING_MARKS or areas.sum() < LEAST_INK * marks[:, 4].sum():
        return None
    telling = needs[np.searchsorted(np.cumsum(counts), TELLING_MARKS)]
    return float(max(telling, LEAST_SHARE * needs[0], LEAST_SCALE))


def _ink(grey: Pixels, side: int) -> Pixels:
    """It is dark on a light ground, and light on a dark one."""
    ground = cv2.blur(grey, (side, side))
    ink = np.asarray(cv2.subtract(ground, grey), np.uint8)
    if ground.min() < _DARK:
        cv2.subtract(grey, ground, ink, cv2.compare(ground, _DARK, cv2.CMP_LT))  # type: ignore[call-overload]
    cv2.threshold(ink, _CONTRAST, 1, cv2.THRESH_BINARY, ink)
    return ink


def measured_marks(ink: Pixels, labels: NDArray[np.generic], count: int) -> NDArray[np.int64]:
    """Each label's left, top, width, height and area, with zeros for the ground.

    It visits only the ends of each row's strokes. OpenCV's statistics visit every pixel, which takes far longer.
    """
    first, last = np.full((2, count), max(ink.shape)), np.zeros((2, count), np.int64)
    area = np.zeros(count, np.int64)
    for start in range(0, len(ink), _STRIP):
        edges = np.diff(ink[start : start + _STRIP].view(bool), prepend=False, append=False)
        rows, columns = np.divmod(np.flatnonzero(edges), edges.shape[1])
        top, left, right = rows[::2] + start, columns[::2], columns[1::2]
        label = labels[top, left].astype(np.intp)
        np.add.at(area, label, right - left)
        for axis, (low, high) in enumerate(((left, right), (top, top + 1))):
            np.minimum.at(first[axis], label, low)
            np.maximum.at(last[axis], label, high)
    first[:, 0] = 0
    return np.stack([*first, *(last - first), area], axis=1)


def _runs(labels: NDArray[np.generic], marks: NDArray[np.int64]) -> NDArray[np.float64]:
    """For each horizontal run, the scale that it needs, its number of marks, and their ink."""
    (left, top, width, height, area), own = marks.T, np.arange(len(marks))
    is_mark = (height > _SPECK) & (width < 20 * height)
    is_mark &= (area < 0.7 * width * height) | (2 * width < height)  # not a dot or a dash
    columns = np.minimum(((left + width)[:, None] + height[:, None] * _STEPS).astype(int), labels.shape[1] - 1)
    met = labels[(top + height // 2)[:, None], columns].astype(int)
    step = ((met > 0) & (met != own[:, None])).argmax(axis=1)
    after = met[own, step]
    is_linked = is_mark & is_mark[after] & (height < _ALIKE * height[after]) & (height[after] < _ALIKE * height)
    run = np.where(is_linked, after, own)
    for _ in range(_JUMPS):  # each run comes to be named by its last mark
        run = run[run]
    count, tallest = np.bincount(run), np.zeros(run.max() + 1)
    np.maximum.at(tallest, run, height)
    is_broad = np.bincount(run, (height >= 0.8 * tallest[run]) * (width - _BROAD * height)) > 0
    is_run = (count >= _LEAST_MARKS) & (2 * np.bincount(run, is_linked & (_STEPS[step] < _IN_A_WORD)) >= count)
    needs = np.where(is_broad, BROAD_PIXELS, TALL_PIXELS)[is_run] / tallest[is_run]
    return np.stack([needs, count[is_run], np.bincount(run, area)[is_run]], axis=1)
