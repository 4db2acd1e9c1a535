"""Decides whether a picture needs flattening, and draws the flat page."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import median

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.document.mesh import Mesh
from leanpage.document.pixels import Pixels
from leanpage.ocr.detection import resized
from leanpage.ocr.photo.fitting import Unbending, unbending
from leanpage.ocr.photo.guides import Guides, edge_guides, margin_guides, text_guides
from leanpage.ocr.photo.light import PAPER, evenly_lit, is_light_on_dark
from leanpage.ocr.photo.sheet import corners_of, sheet_outline
from leanpage.ocr.text_line import TextLine

MIN_LINES = 4
UNEVEN = math.radians(0.7)  # by which a quarter of the text runs off the usual direction; a scan stays under 0.3°
FILLED = 0.8  # of the picture: a scan may have a dark border
WHITE = 230
MIN_SHIFT, MIN_SECOND_SHIFT = 0.25, 0.4  # line heights; what moves the text by less is not worth the loss of sharpness
EDGE_SIDE = 1000  # pixels along the longer side, at which edges are looked for
GOOD_LINE, MAX_ENLARGEMENT, MAX_PIXELS = 26.0, 2.0, 16_000_000
MAX_SIDE = 32_000  # OpenCV draws no more
MESH_CELLS = 32

Points = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Flat:
    pixels: Pixels  # in the photograph's own light, for figures and for models
    lit: Pixels  # for OCR
    mesh: Mesh
    lines: list[TextLine]


def flattened(pixels: Pixels, lines: Sequence[TextLine], detect: Callable[[Pixels], list[TextLine]]) -> Flat | None:
    """None for a page that is flat already. It is turned by less than an eighth, so its text may run any way."""
    long = [line for line in lines if line.is_long]
    if len(long) < MIN_LINES or len(text := text_guides(long)) < MIN_LINES:
        return None
    outline = sheet_outline(pixels, long)
    if outline is None and _unevenness(text) < UNEVEN:
        return None
    sheet = _corners(pixels) if outline is None else outline
    found, shift = _fitted(pixels, long, sheet)
    if shift < MIN_SHIFT and not _lies_on_something(pixels, long, sheet.astype(np.float32)):
        return None
    is_negative, line_height = is_light_on_dark(pixels, long), median(line.height for line in long)
    scale = min(max(GOOD_LINE / line_height, 1), MAX_ENLARGEMENT)
    mesh, rim = _mesh(found, sheet, scale)

    def drawn(mesh: Mesh, rim: Points) -> Flat:
        flat = _drawn(pixels, mesh)
        lit = evenly_lit(255 - flat if is_negative else flat, scale * line_height)
        lit[cv2.fillPoly(np.zeros(lit.shape[:2], np.uint8), [rim.round().astype(np.int32)], (1,)) == 0] = PAPER
        return Flat(flat, lit, mesh, detect(lit))

    # Once it is evenly lit and roughly flat, the page shows more of its lines.
    flat = drawn(mesh, rim)
    if len(text_guides(long := [line for line in flat.lines if line.is_long])) < MIN_LINES:
        return None
    found, shift = _fitted(flat.lit, long, rim)
    if shift < MIN_SECOND_SHIFT:
        return flat
    second, rim = _mesh(found, rim, 1)
    xs, ys = zip(*map(mesh.point, second.xs, second.ys), strict=True)
    return drawn(replace(second, xs=xs, ys=ys), rim)


def _lies_on_something(pixels: Pixels, lines: Sequence[TextLine], sheet: NDArray[np.float32]) -> bool:
    """A scan's shaded panel looks like a sheet too, but has white paper or more text around it."""
    is_small = cv2.contourArea(sheet) < FILLED * math.prod(pixels.shape[:2])
    has_all = all(cv2.pointPolygonTest(sheet, (line.x, line.y), False) > 0 for line in lines)
    return is_small and has_all and bool(np.median(pixels[[0, -1], :, 1]) < WHITE)


def _corners(pixels: Pixels) -> Points:
    height, width = pixels.shape[:2]
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], float)


def _fitted(pixels: Pixels, lines: Sequence[TextLine], sheet: Points) -> tuple[Unbending, float]:
    """Also how far it moves much of the text, beyond turning and scaling it, in line heights."""
    line_height = median(line.height for line in lines)
    others = np.concatenate([margin_guides(lines), _edges(pixels, sheet, line_height)])
    found, points = unbending(text_guides(lines), others, sheet), corners_of(lines)
    before, after = (pairs @ (1, 1j) for pairs in (points, found.flat(points)))
    before, after = before - before.mean(), after - after.mean()
    shifts = abs(after - before * np.vdot(before, after) / np.vdot(before, before))
    return found, float(np.percentile(shifts, 90)) / line_height


def _mesh(found: Unbending, sheet: Points, scale: float) -> tuple[Mesh, Points]:
    """Also the sheet's outline on the flat page."""
    steps = max(200 // len(sheet), 1)
    rim = found.flat(np.linspace(sheet, np.roll(sheet, -1, axis=0), steps, endpoint=False, axis=1).reshape(-1, 2))
    corner, size, shares = rim.min(axis=0), np.ptp(rim, axis=0), np.linspace(0, 1, MESH_CELLS + 1)
    scale = min(scale, math.sqrt(MAX_PIXELS / size.prod()), MAX_SIDE / size.max())
    xs, ys = found.photographed(corner + size * np.stack(np.meshgrid(shares, shares), axis=2).reshape(-1, 2)).T.tolist()
    width, height = np.ceil(size * scale).astype(int).tolist()
    return Mesh(width, height, len(shares), tuple(xs), tuple(ys)), scale * (rim - corner)


def _unevenness(text: Guides) -> float:
    angles = np.arctan2(text[:, 3] - text[:, 1], text[:, 2] - text[:, 0])
    usual = math.atan2(text[:, 4] @ np.sin(4 * angles), text[:, 4] @ np.cos(4 * angles)) / 4
    off = (angles - usual + math.pi / 4) % (math.pi / 2) - math.pi / 4
    off -= np.quantile(off, 0.5, weights=text[:, 4], method="inverted_cdf")
    return float(np.quantile(abs(off), 0.75, weights=text[:, 4], method="inverted_cdf"))


def _edges(pixels: Pixels, sheet: Points, line_height: float) -> Guides:
    scale = min(EDGE_SIDE / max(pixels.shape), 1)
    small = resized(pixels, max(round(pixels.shape[1] * scale), 1), max(round(pixels.shape[0] * scale), 1))
    inside, outline = np.zeros(small.shape[:2], np.uint8), (sheet * scale).round().astype(np.int32)
    cv2.polylines(cv2.fillPoly(inside, [outline], (1,)), [outline], True, (1,), EDGE_SIDE // 60)
    return edge_guides(np.asarray(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY)), scale, inside, line_height)


def _drawn(pixels: Pixels, mesh: Mesh) -> Pixels:
    def spread(count: float, nodes: int) -> NDArray[np.float32]:
        places = (np.arange(count) + 0.5) / count * (nodes - 1)
        return np.maximum(1 - abs(places[:, None] - np.arange(nodes)), 0).astype(np.float32)

    down, across = spread(mesh.height, mesh.rows), spread(mesh.width, mesh.columns)
    xs, ys = (
        down @ np.array(nodes, np.float32).reshape(mesh.rows, -1) @ across.T - 0.5 for nodes in (mesh.xs, mesh.ys)
    )
    return np.asarray(cv2.remap(pixels, xs, ys, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))
