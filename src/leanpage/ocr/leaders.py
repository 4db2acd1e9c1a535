"""Rows of dots that lead to a page number or a price.

The detector takes them for very low lines of text, and the figure at their end is then cut in half or lost.
"""

from typing import NamedTuple

import cv2
import numpy as np

from leanpage.document.geometry import Box
from leanpage.document.pixels import Pixels

MIN_DOTS = 6
MAX_DOT, MAX_SPACING = 0.25, 0.55  # line heights
MAX_INK_ABOVE = 0.04  # more, and the dots are the loose strokes of small ideographs


class Leader(NamedTuple):
    box: Box
    dots: int


def without_leaders(pixels: Pixels, line_height: float) -> tuple[Pixels, list[Leader]]:
    """A copy of the picture with its leaders painted out, and where they were."""
    gray = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    window = max(3, round(2 * line_height) | 1)
    ink = cv2.adaptiveThreshold(gray, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, window, 45)
    faint_ink = cv2.adaptiveThreshold(gray, 1, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, window, 20)
    _, labels, stats, centres = cv2.connectedComponentsWithStats(ink)
    is_dot = stats[:, 2:4].max(axis=1) <= MAX_DOT * line_height
    dots = is_dot[np.asarray(labels, np.intp)].astype(np.uint8)
    along = np.ones((1, max(1, round(MAX_SPACING * line_height))), np.uint8)
    _, row_labels = cv2.connectedComponents(cv2.dilate(dots, along))
    places = centres[is_dot].astype(np.float32)
    rows = np.asarray(row_labels, np.intp)[places[:, 1].round().astype(int), places[:, 0].round().astype(int)]
    leaders, erased = [], []
    for row in np.flatnonzero(np.bincount(rows, minlength=1)[1:] >= MIN_DOTS) + 1:
        members = places[rows == row]
        box = Box(*members.min(axis=0).tolist(), *members.max(axis=0).tolist())
        is_straight = min(cv2.minAreaRect(members)[1]) < 0.15 * line_height  # not the grain of a halftone
        if is_straight and _has_white_above(box, faint_ink, line_height):
            leaders.append(Leader(box, len(members)))
            erased.append(row)
    mask = cv2.dilate(dots * np.isin(row_labels, erased), np.ones((5, 5), np.uint8))
    cleaned = pixels.copy()
    cleaned[mask > 0] = np.median(pixels[::16, ::16], axis=(0, 1))
    return cleaned, leaders


def _has_white_above(dots: Box, ink: cv2.typing.MatLike, line_height: float) -> bool:
    rows = slice(max(round(dots.top - 0.45 * line_height), 0), max(round(dots.top - 0.15 * line_height), 1))
    above = ink[rows, round(dots.left) : round(dots.right) + 1]
    return bool(np.count_nonzero(above) <= MAX_INK_ABOVE * above.size)
