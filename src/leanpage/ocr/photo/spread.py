"""Finds the fold between two facing pages in one picture."""

from collections.abc import Sequence
from statistics import median

import cv2
import numpy as np

from leanpage.document.geometry import Affine, Box
from leanpage.document.pixels import Pixels
from leanpage.ocr.linework import straightened
from leanpage.ocr.text_line import TextLine

MIN_ASPECT, MAX_ASPECT = 1.05, 2.0
MIDDLE = (0.42, 0.58)  # of the width
WIDTH, BANDS = 500, 12  # pixels, and the bands from top to bottom in each of which the fold must show
SHADOW, NEARLY_ALL = 6, 0.85  # grey levels below the paper beside it; of the bands
MIN_SIDE, MAX_CROSSING = 0.08, 0.2  # of the lines
PROSE, MARGINS = 0.25, 0.07  # of the width: a full line of one page, and the white between the two


def fold_of(pixels: Pixels, lines: Sequence[TextLine], to_page: Affine) -> float | None:
    """On the straightened page. The middle of a wide table is no fold: it casts no shadow, and parts no prose."""
    height, width = pixels.shape[:2]
    boxes = [to_page.box(line.box) for line in lines if line.is_long]
    if not MIN_ASPECT < width / height < MAX_ASPECT or len(boxes) < 8:
        return None
    if (shadow := _shadow(pixels, to_page, Box.around(boxes))) is not None:
        crossing = sum(box.left + 2 * box.height < shadow < box.right - 2 * box.height for box in boxes)
        before = sum(box.center_x < shadow for box in boxes)
        if crossing < MAX_CROSSING * len(boxes) and min(before, len(boxes) - before) > MIN_SIDE * len(boxes):
            return shadow
    sides = [[box for box in boxes if (box.center_x < width / 2) == is_left] for is_left in (True, False)]
    if all(len(side) > 3 and median(box.width for box in side) > PROSE * width for side in sides):
        start, end = Box.around(sides[0]).right, Box.around(sides[1]).left
        return (start + end) / 2 if end - start > MARGINS * width else None
    return None


def parted(lines: Sequence[TextLine], fold: float, to_page: Affine) -> list[TextLine]:
    """The detector joins two lines that meet at the fold."""
    parts = []
    for line in lines:
        start, end = (to_page.point(*line.frame.point(side * line.length / 2, 0))[0] for side in (-1, 1))
        if min(start, end) + 2 * line.height < fold < max(start, end) - 2 * line.height:
            share = (fold - start) / (end - start)
            parts += [line.part(0, share), line.part(share, 1)]
        else:
            parts.append(line)
    return parts


def _shadow(pixels: Pixels, to_page: Affine, text: Box) -> float | None:
    """A dark streak that goes on above and below the text, as a table's rule does not."""
    scale = min(WIDTH / pixels.shape[1], 1)
    gray = straightened(pixels, to_page, Box(0, 0, *pixels.shape[1::-1]), scale)[..., 1]
    top, bottom = round(text.top * scale) - 4, round(text.bottom * scale) + 4
    outer = [part for part in (gray[max(top - 12, 0) : max(top, 0)], gray[bottom : bottom + 12]) if len(part) > 2]
    bands = [*outer, *np.array_split(gray[max(top, 0) : bottom], BANDS)]
    if not outer or not all(map(len, bands)):
        return None
    shades = np.array([np.percentile(band, 70, axis=0) for band in bands], np.uint8)
    depth = cv2.morphologyEx(shades, cv2.MORPH_BLACKHAT, np.ones((1, 41), np.uint8))
    shows = cv2.dilate(depth, np.ones((1, 7), np.uint8)) > SHADOW
    first, last = (round(share * gray.shape[1]) for share in MIDDLE)
    merit = (depth.mean(axis=0) * (shows.mean(axis=0) > NEARLY_ALL) * shows[: len(outer)].any(axis=0))[first:last]
    return (first + int(merit.argmax()) + 0.5) / scale if merit.any() else None
