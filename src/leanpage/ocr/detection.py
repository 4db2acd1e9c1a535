"""Finds lines of text in a picture, at the lowest resolution that suits its print."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.document.geometry import Affine, Box
from leanpage.document.pixels import Pixels
from leanpage.ocr.networks import DetectorNetwork
from leanpage.ocr.text_line import TextLine

FIRST_PASS_PIXELS = 950_000  # enough for ordinary print on a whole page
MAX_PASS_PIXELS = 16_000_000
MIN_LINE_HEIGHT, GOOD_LINE_HEIGHT = 11.5, 17.0  # detector pixels; under the first, lines run together or are missed
GOOD_LETTER_HEIGHT = 7.0
AMPLE_LINE_HEIGHT, MAX_ENLARGEMENT = 28.0, 3.0
MAX_UNTILED_PIXELS = 1_300_000  # bounds the network's memory
TILE, TILE_OVERLAP = 768, 24
PHOTO_SCALE = 0.5  # of the usual one: a photograph gets a closer look only if a first shows writing
PLAIN_GROUND = 0.3  # the share of one shade from which a picture is taken for print or a drawing
SIDES = (64, 128, 192, 256, 384, 512, 640, 768)  # OpenVINO prepares kernels anew for every size that it meets
SIDE_STEP = 64  # beyond those
CORE_THRESHOLD, LINE_THRESHOLD = 0.3, 0.5
MANY_SCRAPS, SCRAPPY = 40, 0.7  # short boxes, and their share of all
UNCLIP = 1.6  # the network marks a line's core; this grows it back, as in training
BENT, BEND_STEP = 1.45, 4.0  # in thicknesses of a core: the rectangle of a curved one, and the steps along it


def detect_lines(
    network: DetectorNetwork, pixels: Pixels, known: Sequence[Box] = (), scale: float | None = None
) -> list[TextLine]:
    """Lines outside the `known` boxes, each with its angle along its longer side."""
    area = pixels.shape[0] * pixels.shape[1]
    limit = min(MAX_ENLARGEMENT, math.sqrt(MAX_PASS_PIXELS / area))
    is_page = scale is None
    if scale is None:
        scale = min(math.sqrt(FIRST_PASS_PIXELS / area), 1.5)
        if scale < 0.5:  # so much is lost that small print might not be seen at all
            scale = max(scale, min(GOOD_LETTER_HEIGHT / letter_height(pixels), 0.7))
    elif _is_photograph(pixels) and not any(
        line.is_long for line in _lines_at(network, pixels, PHOTO_SCALE * scale, known)
    ):
        return []
    scale = min(scale, limit)
    lines = _lines_at(network, pixels, scale, known)
    if is_page and not lines and not known:  # very large or blurred letters only show from further off
        lines = _lines_at(network, pixels, scale / 3, known)
    # The grain of a photograph gives many specks, but few lines.
    heights = [line.height for line in lines if line.is_long]
    if len(heights) >= max(1 if is_page else 5, 0.25 * len(lines)):
        height = float(np.percentile(heights, 30))
        wanted = min(GOOD_LINE_HEIGHT / height, limit)
        # A small picture can have a closer look for no more than a page costs.
        ample = min(AMPLE_LINE_HEIGHT / height, math.sqrt(FIRST_PASS_PIXELS / area), limit) if is_page else 0.0
        if (wanted := max(wanted * (height * scale < MIN_LINE_HEIGHT), ample)) > 1.2 * scale:
            return _lines_at(network, pixels, wanted, known)
    return lines


def if_on_its_side(network: DetectorNetwork, pixels: Pixels, lines: list[TextLine]) -> list[TextLine]:
    """The detector sees round letters on their side, such as Burmese, one by one. Turned, it sees their lines."""
    if sum(not line.is_long for line in lines) < max(MANY_SCRAPS, SCRAPPY * len(lines)):
        return lines
    found = detect_lines(network, np.ascontiguousarray(np.rot90(pixels, -1)))
    if not found or _long_share(found) < _long_share(lines) + 0.4:
        return lines
    back = Affine.quarter_turns(1, pixels.shape[1], pixels.shape[0]).inverse()
    return [TextLine(*back.point(line.x, line.y), line.length, line.height, line.angle - math.pi / 2) for line in found]


def _long_share(lines: Sequence[TextLine]) -> float:
    return sum(line.length for line in lines if line.length > 5 * line.height) / sum(line.length for line in lines)


def resized(pixels: Pixels, width: int, height: int) -> Pixels:
    """Halving first avoids both the aliasing of linear sampling and the cost of averaging areas."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        pixels = halved(pixels)
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR))


def halved(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))


def _is_photograph(pixels: Pixels) -> bool:
    shades = np.bincount(pixels[::7, ::7, 1].ravel() // 4, minlength=64)
    return bool(np.convolve(shades, np.ones(3)).max() < PLAIN_GROUND * shades.sum()) and min(pixels.shape[:2]) > 200


def letter_height(pixels: Pixels) -> float:
    """The usual one, in pixels. It is infinite if there are too few letters to tell."""
    step = 2 if pixels.shape[0] * pixels.shape[1] > 30_000_000 else 1
    gray = np.ascontiguousarray(pixels[::step, ::step, 1])
    ink = cv2.adaptiveThreshold(gray, 255, cv2.ADAPTIVE_THRESH_MEAN_C, cv2.THRESH_BINARY_INV, 41, 30)
    _, _, widths, heights, areas = cv2.connectedComponentsWithStats(ink)[2][1:].T
    letters = heights[(heights >= 5) & (areas >= 14) & (widths < 4 * heights) & (heights < 4 * widths)]
    is_telling = len(letters) >= min(100, max(8, len(heights) / 2))  # a few will do if there is little else
    return step * float(np.median(letters)) if is_telling else math.inf


def _lines_at(network: DetectorNetwork, pixels: Pixels, scale: float, known: Sequence[Box]) -> list[TextLine]:
    height, width = (max(1, round(side * scale)) for side in pixels.shape[:2])
    small = resized(pixels, width, height)
    # A margin lets the network find text that touches the edge.
    margin = 8
    paper = np.median(small[:: max(1, height // 16), :: max(1, width // 16)], axis=(0, 1)).tolist()
    below, beside = (_padded_side(side + 2 * margin) - side - margin for side in (height, width))
    padded = cv2.copyMakeBorder(small, margin, below, margin, beside, cv2.BORDER_CONSTANT, value=paper)
    probability = _in_tiles(network, np.asarray(padded))
    across, down = width / pixels.shape[1], height / pixels.shape[0]
    for box in known:
        left, top, right, bottom = (max(0, round(edge * scale) + margin) for edge in box)
        probability[top:bottom, left:right] = 0
    core = (probability > CORE_THRESHOLD).astype(np.uint8)
    lines = []
    for contour in cv2.findContours(core, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        (x, y), (length, thickness), degrees = cv2.minAreaRect(contour)
        if thickness > length:
            length, thickness, degrees = thickness, length, degrees + 90
        left, top, box_width, box_height = cv2.boundingRect(contour)
        window = (slice(top, top + box_height), slice(left, left + box_width))
        inside = cv2.drawContours(np.zeros((box_height, box_width), np.uint8), [contour - (left, top)], 0, (1,), -1)
        if thickness < 1.5 or cv2.mean(probability[window], inside)[0] < LINE_THRESHOLD:
            continue
        angle = math.radians((degrees + 90) % 180 - 90)
        line = _followed(TextLine(x - left, y - top, length + 1, thickness + 1, angle), np.asarray(inside))
        growth = UNCLIP * line.length * line.height / (line.length + line.height)
        x, y = (x + 0.5 - margin) / across, (y + 0.5 - margin) / down
        bend = tuple(offset / scale for offset in line.bend)
        lines.append(TextLine(x, y, (line.length + growth) / scale, (line.height + growth) / scale, angle, bend))
    return lines


def _followed(line: TextLine, core: NDArray[np.uint8]) -> TextLine:
    """With its bend. The rectangle around a curved line takes in its neighbours, so that gets its true height."""
    thickness = cv2.countNonZero(core) / line.length
    steps = int(line.length / (BEND_STEP * thickness))
    if steps < 2:
        return line
    ys, xs = np.nonzero(core)
    cos, sin = math.cos(line.angle), math.sin(line.angle)
    along, across = (xs - line.x) * cos + (ys - line.y) * sin, (ys - line.y) * cos - (xs - line.x) * sin
    step = np.round((along / line.length + 0.5) * steps).astype(int).clip(0, steps)
    bend = np.bincount(step, across, steps + 1) / np.maximum(np.bincount(step, minlength=steps + 1), 1)
    is_curved = steps > 2 and line.height > BENT * thickness + 1
    return line._replace(height=1.1 * thickness + 0.5 if is_curved else line.height, bend=tuple(bend.tolist()))


def _padded_side(side: int) -> int:
    return next((size for size in SIDES if size >= side), side + -side % SIDE_STEP)


def _in_tiles(network: DetectorNetwork, pixels: Pixels) -> NDArray[np.float32]:
    height, width = pixels.shape[:2]
    if height * width <= MAX_UNTILED_PIXELS:
        return network(pixels)
    probability = np.empty((height, width), np.float32)
    for top, bottom in _tile_spans(height):
        for left, right in _tile_spans(width):
            found = network(np.ascontiguousarray(pixels[top:bottom, left:right]))
            above, before = TILE_OVERLAP * (top > 0), TILE_OVERLAP * (left > 0)
            probability[top + above : bottom, left + before : right] = found[above:, before:]
    return probability


def _tile_spans(side: int) -> list[tuple[int, int]]:
    """Overlapping stretches of one length."""
    count = math.ceil((side - 2 * TILE_OVERLAP) / (TILE - 2 * TILE_OVERLAP)) or 1
    length = min(side, _padded_side(math.ceil((side - 2 * TILE_OVERLAP) / count) + 2 * TILE_OVERLAP))
    starts = (number * (side - length) // max(count - 1, 1) for number in range(count))
    return [(start, start + length) for start in starts]
