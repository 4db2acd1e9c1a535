"""Evens out the light on a page."""

from collections.abc import Sequence
from statistics import median

import cv2
import numpy as np

from leanpage.document.pixels import Pixels
from leanpage.ocr.detection import resized
from leanpage.ocr.text_line import TextLine

WORKING_LINE = 6.0  # pixels to a line's height, at which the paper's shade is measured
DIM, FAINT = 110, 45  # grey levels: of paper, and between paper and ink
PAPER, INK, MAX_GAIN = 250, 30, 16.0
MAX_GRAIN = 0.12  # of the contrast


def is_dim(pixels: Pixels, lines: Sequence[TextLine]) -> bool:
    """Whether a good part of the text lies in shadow, or hardly shows. White text on black is neither."""
    if lines:
        strips = [line.cut(pixels, (96, 12)).mean(axis=2) for line in lines[:: len(lines) // 24 + 1]]
        dark, light = np.percentile(strips, (2, 98), axis=(1, 2))
    else:
        dark, light = np.percentile(pixels[::3, ::3, 1], (0.2, 99.8))
    return bool(np.mean((light < DIM) | (light - dark < FAINT)) > 0.25)


def usual_height(lines: Sequence[TextLine], pixels: Pixels) -> float:
    """On a dim page, few lines may have been found."""
    return median(line.height for line in lines) if len(lines) > 3 else max(pixels.shape) / 60


def is_light_on_dark(pixels: Pixels, lines: Sequence[TextLine]) -> bool:
    strips = [line.cut(pixels, (96, 12)).mean(axis=2) for line in lines[:: len(lines) // 24 + 1]]
    # In short pieces, since a shadow may fall across a line.
    dark, usual, light = np.percentile(np.reshape(strips, (len(strips), 12, 8, 12)), (2, 50, 98), axis=(1, 3))
    return bool(np.mean(light - usual > 1.3 * (usual - dark)) > 0.5)


def evenly_lit(pixels: Pixels, line_height: float) -> Pixels:
    """White paper and dark ink throughout."""
    height, width = pixels.shape[:2]
    scale = min(WORKING_LINE / line_height, 1)
    pixels = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    small = resized(pixels, max(round(width * scale), 1), max(round(height * scale), 1))
    reach = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (9, 9))
    paper = cv2.blur(cv2.morphologyEx(small, cv2.MORPH_CLOSE, reach), (3, 3))
    even = cv2.divide(pixels, cv2.resize(np.maximum(paper, 4), (width, height)), scale=PAPER * 0.9)
    ink, usual = np.percentile(even[::3, ::3], (0.5, 60))
    if (grain := np.percentile(even[::3, ::3], 90) - usual) > MAX_GRAIN * (usual - ink) and grain > 1:
        even = cv2.GaussianBlur(even, (0, 0), line_height / 24)  # or the noise would grow with the contrast
        ink, usual = np.percentile(even[::3, ::3], (0.5, 60))
    gain = min((PAPER - INK) / max(usual - ink, 1), MAX_GAIN)
    shades = np.clip(PAPER + gain * (np.arange(256) - usual), 0, 255).astype(np.uint8)
    return np.asarray(cv2.cvtColor(cv2.LUT(even, shades), cv2.COLOR_GRAY2RGB))
