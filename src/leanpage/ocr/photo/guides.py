"""Short stretches that would be horizontal or vertical on the flat page: of text, of margins, and of straight edges."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.ocr.text_line import TextLine

Guides = NDArray[np.float64]  # a row for each: the x and y of its two ends, and its weight

STEP = 3.0  # line heights
MIN_TEXT, MIN_MARGIN_TEXT, MIN_EDGE = 3.5, 5.0, 2.0  # line heights
TEXT_WEIGHT, MARGIN_WEIGHT, EDGE_WEIGHT = 1.0, 0.5, 0.35
MARGIN_LINES, OFF_MARGIN = 4, 0.22  # so many line ends make a margin, if none is further off, in line heights
MOST_MARGIN_LINES = 600


def text_guides(lines: Sequence[TextLine]) -> Guides:
    found = [np.zeros((0, 5))]
    for line in lines:
        if line.length > MIN_TEXT * line.height:
            reach = (line.length - line.height) / 2
            points = line.points(np.linspace(-reach, reach, max(round(line.length / line.height / STEP), 1) + 1))
            sureness = min(line.length / line.height / (3 * MIN_TEXT), 1)
            found.append(np.column_stack([points[:-1], points[1:], np.full(len(points) - 1, TEXT_WEIGHT * sureness)]))
    return np.concatenate(found)


def margin_guides(lines: Sequence[TextLine]) -> Guides:
    """Where several lines, one under the other, start or end in a row."""
    long = sorted((line for line in lines if line.length > MIN_MARGIN_TEXT * line.height), key=lambda one: -one.length)
    if not (long := long[:MOST_MARGIN_LINES]):
        return np.zeros((0, 5))
    angle = math.atan2(*(sum(turn(2 * line.angle) for line in long) for turn in (math.sin, math.cos))) / 2
    long = [line if math.cos(line.angle - angle) > 0 else line.reversed() for line in long]
    heights, angles = np.array([(line.height, line.angle) for line in long]).T
    found = []
    for side in (-1, 1):
        ends = np.concatenate([line.points(np.array([side * (line.length - line.height) / 2])) for line in long])
        dx, dy = np.moveaxis(ends[None] - ends[:, None], 2, 0) / heights[:, None]
        cos, sin = np.cos(angles)[:, None], np.sin(angles)[:, None]
        along, below = dx * cos + dy * sin, dy * cos - dx * sin
        distances = np.where((below > 0.5) & (below < 3) & (abs(along) < 0.5 * below), below, np.inf)
        following = np.where(np.isfinite(distances.min(axis=1)), distances.argmin(axis=1), -1)
        for first in range(len(long)):
            chain = [first]
            while len(chain) < MARGIN_LINES and following[chain[-1]] >= 0:
                chain.append(following[chain[-1]])
            if len(chain) == MARGIN_LINES:
                xs, ys = (ends[chain] - ends[first]).T
                if abs(xs * ys[-1] - ys * xs[-1]).max() < OFF_MARGIN * heights[first] * math.hypot(xs[-1], ys[-1]):
                    found.append([*ends[first], *ends[chain[-1]], MARGIN_WEIGHT])
    return np.reshape(found, (-1, 5))


def edge_guides(gray: NDArray[np.uint8], scale: float, inside: NDArray[np.uint8], line_height: float) -> Guides:
    """Rules, the frames of pictures, and the sheet's own edges. `gray` and the mask `inside` are at `scale`."""
    segments = cv2.createLineSegmentDetector().detect(gray)[0]
    found = [np.zeros((0, 5))]
    for start, end in () if segments is None else segments.reshape(-1, 2, 2):
        length, (x, y) = math.dist(start, end) / scale / line_height, (start + end) / 2
        if length > MIN_EDGE and inside[min(int(y), len(inside) - 1), min(int(x), inside.shape[1] - 1)]:
            points = np.linspace(start, end, round(length / STEP) + 1) / scale
            found.append(np.column_stack([points[:-1], points[1:], np.full(len(points) - 1, EDGE_WEIGHT)]))
    return np.concatenate(found)
