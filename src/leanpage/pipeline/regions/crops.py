"""Cuts out the picture of a region, upright and at the size that a model needs."""

import math
from typing import TYPE_CHECKING

import cv2
import numpy as np

from leanpage.document.geometry import Affine, Box
from leanpage.document.pixels import Pixels
from leanpage.sources.protocol import SourcePage

if TYPE_CHECKING:
    from leanpage.vlm.profiles.profile import Frame

INK = 60  # grey levels below the paper


def crop(page: SourcePage, to_content: Affine, box: Box, scale: float) -> Pixels:
    """`box` is on the straightened page, to which `to_content` leads from the source's."""
    area = to_content.inverse().box(box).clipped(page.box)
    drawn_at = scale * to_content.scale
    pixels = page.render(area, drawn_at)
    if to_content == Affine():
        return pixels
    to_crop = Affine.scaling(scale, -box.left * scale, -box.top * scale)
    a, b, c, d, e, f = Affine.scaling(1 / drawn_at, area.left, area.top).then(to_content).then(to_crop)
    size = (max(1, math.ceil(box.width * scale)), max(1, math.ceil(box.height * scale)))
    matrix = np.array([[a, c, e], [b, d, f]])
    return np.asarray(cv2.warpAffine(pixels, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE))


def around_ink(pixels: Pixels, margin: int) -> Pixels:
    """Trimmed to what is printed, with a margin of clean paper, so that nothing of the neighbours shows."""
    grey = pixels.min(axis=2)
    ink = grey < np.median(grey) - INK
    rows, columns = np.flatnonzero(ink.any(axis=1)), np.flatnonzero(ink.any(axis=0))
    inner = pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] if rows.size else pixels
    return np.asarray(
        cv2.copyMakeBorder(inner, margin, margin, margin, margin, cv2.BORDER_CONSTANT, value=_paper(pixels))
    )


def padded(pixels: Pixels, frame: "Frame") -> Pixels:
    if frame.size is None:
        return pixels
    pixels = pixels[: frame.size[1], : frame.size[0]]  # rounding may have added a pixel of margin
    across, down = frame.size[0] - pixels.shape[1], frame.size[1] - pixels.shape[0]
    sides = (down // 2, down - down // 2, across // 2, across - across // 2)
    return np.asarray(cv2.copyMakeBorder(pixels, *sides, cv2.BORDER_CONSTANT, value=_paper(pixels)))


def _paper(pixels: Pixels) -> list[float]:
    return [float(shade) for shade in np.median(pixels[::3, ::3], axis=(0, 1))]
