"""What lies under a page's text and is not part of it: watermarks, stains, and the other side showing through."""

from collections.abc import Sequence
from statistics import median

import cv2
import numpy as np

from leanpage.document.geometry import Box
from leanpage.document.pixels import Pixels
from leanpage.ocr.detection import resized
from leanpage.ocr.recognition import LineReader, Reading
from leanpage.ocr.text_line import TextLine

WORKING_LINE, WIDEST_STROKE = 20.0, 5  # pixels: a line's height, and what is still a letter's stroke at that height
PALEST, DARKEST = 0.12, 0.75  # of the text's own darkness
MIN_CROSSED, MIN_COVER = 3, 0.08  # lines, and the share of each that a watermark covers
BODY_LINE = 14.0  # line heights
MAX_COVER = 0.6  # more is a line's own shading
FAINT = 0.5  # of the usual line's contrast
LEGIBLE, SURELY_OURS, SAMPLE = 0.85, 0.97, 4


def without_watermark(pixels: Pixels, lines: Sequence[TextLine]) -> tuple[Pixels, Pixels] | None:
    """The picture without the broad, pale strokes that cross several lines, and those alone. None if it has none."""
    if len(long := [line for line in lines if line.length > 6 * line.height]) < MIN_CROSSED:
        return None
    height, width = pixels.shape[:2]
    usual = median(line.height for line in long)
    scale, long = min(WORKING_LINE / usual, 1), [line for line in long if line.height < 1.6 * usual]
    small = resized(pixels, round(width * scale), round(height * scale))
    gray = np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), np.uint8)
    stroke = np.ones((round(WIDEST_STROKE * usual * scale / WORKING_LINE) | 1,) * 2, np.uint8)
    under = np.asarray(cv2.morphologyEx(gray, cv2.MORPH_CLOSE, stroke), np.uint8)
    crossed = []
    for line in long:
        ground = np.sort(line.cut(under, (64, 4), scale), axis=None).astype(float)
        paper = ground[round(0.8 * ground.size)]
        if (paper - ground[round(MIN_COVER * ground.size)]) > PALEST * paper:
            cover = np.mean((ground < (1 - PALEST) * paper) & (ground > (1 - DARKEST) * paper))
            is_on_paper = paper > 128 and line.cut(gray, (64, 4), scale).mean() > 0.45 * paper  # not white on black
            crossed += [line] * bool(MIN_COVER < cover < MAX_COVER and is_on_paper)
    if sum(line.length > BODY_LINE * usual for line in crossed) < MIN_CROSSED:  # not only the labels of a picture
        return None
    left, top, right, bottom = (
        max(round(edge), 0) for edge in Box.around(line.box for line in crossed).grown(2 * usual)
    )
    cleaned, part = pixels.copy(), pixels[top:bottom, left:right]
    stroke = np.ones((round(WIDEST_STROKE * usual / WORKING_LINE) | 1,) * 2, np.uint8)
    ground, paper = cv2.morphologyEx(part, cv2.MORPH_CLOSE, stroke), np.percentile(part[::4, ::4], 80)
    is_pale = ground.max(axis=2, keepdims=True) > (1 - DARKEST) * paper
    # Closing rounds off the corners of the strokes, and what it leaves of them would be read as stops.
    lifted = cv2.divide(part, cv2.erode(np.where(is_pale, ground, 255).astype(np.uint8), stroke), scale=paper)
    cleaned[top:bottom, left:right] = np.where(is_pale, np.minimum(lifted, round(paper)), part)
    return cleaned, np.dstack([under] * 3)


def without_show_through(readings: Sequence[Reading], reader: LineReader) -> list[Reading]:
    """Print on the other side is faint, and reads better in a mirror."""
    sure = [reading for reading in readings if reading.confidence > LEGIBLE and reading.line.is_long]
    unsure = [reading for reading in readings if reading.confidence <= LEGIBLE and reading.line.is_long]
    if len(sure) < MIN_CROSSED or not unsure:
        return list(readings)
    faint = FAINT * median(_contrast(reading) for reading in sure[:: len(sure) // 8 + 1])
    suspects = sorted((one for one in unsure if _contrast(one) < faint), key=lambda one: -one.line.length)[:SAMPLE]
    mirrored = reader.mirrored([one.line for one in suspects])
    if sum(one.evidence for one in mirrored) <= max(sum(one.evidence for one in suspects), 0):
        return list(readings)
    return [reading for reading in readings if reading.confidence > SURELY_OURS or _contrast(reading) >= faint]


def _contrast(reading: Reading) -> float:
    darkest, lightest = np.percentile(reading.strip[::2, ::2, 1], (2, 98))
    return float(lightest - darkest) / max(float(lightest), 1)
