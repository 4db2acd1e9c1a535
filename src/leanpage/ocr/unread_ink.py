"""Rough counts of the words that OCR passed over, from the ink that it left. Sizes are in ems."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.document.geometry import Box

WORD = 2.5
MIN_SMEAR, MIN_SMEARS = 6.0, 2
FAINTEST, SHOWING_THROUGH = 8, 0.3  # a smear's darkness: in grey levels, and against that of the lines that were read
SHARP = 180  # grey levels within a band, as in a bar code
RIPPLE = 0.08  # of its darkness, by which words vary along it and a bar does not


def stray_words(ink: NDArray[Any], pictures: Sequence[Box], em: float) -> float:
    for left, top, right, bottom in pictures:
        ink[int(top) : int(bottom), int(left) : int(right)] = 0
    joined = cv2.morphologyEx(ink, cv2.MORPH_CLOSE, np.ones((1, round(0.4 * em) | 1), np.uint8))
    _, _, widths, heights, areas = cv2.connectedComponentsWithStats(joined)[2][1:].T
    is_text = (heights > 0.35 * em) & (heights < 1.4 * em) & (widths > 1.5 * heights) & (areas > 0.4 * widths * heights)
    return float(widths[is_text].sum() / (WORD * em))


def smeared_words(gray: NDArray[Any], text: NDArray[Any], em: float) -> float:
    """In long, thin, dark bands outside the mask `text`, which is what is left of a line that is out of focus."""
    smooth = cv2.blur(gray, (round(2 * em), 1))
    depth = cv2.morphologyEx(smooth, cv2.MORPH_BLACKHAT, np.ones((round(1.3 * em) | 1, 1), np.uint8))
    read = depth[::2, ::8][text[::2, ::8] > 0]
    least = max(SHOWING_THROUGH * np.percentile(read, 75) if read.size else 0, FAINTEST)
    lengths = []
    bands = cv2.threshold(cv2.subtract(depth, text), float(least), 255, cv2.THRESH_BINARY)[1]
    for contour in cv2.findContours(bands, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        if width > MIN_SMEAR * em and 0.3 * em < height < 1.2 * em and cv2.contourArea(contour) > 0.45 * width * height:
            window = slice(top, top + height), slice(left + round(2 * em), left + width - round(2 * em))
            ripple = np.std(gray[window].mean(axis=0) - smooth[window].mean(axis=0))
            lengths += [width] * bool(ripple > RIPPLE * depth[window].mean() and np.ptp(gray[window]) < SHARP)
    return sum(lengths) / (WORD * em) if len(lengths) >= MIN_SMEARS else 0.0
