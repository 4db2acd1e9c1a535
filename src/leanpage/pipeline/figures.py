"""Cuts a figure's pixels out of its page."""

import math

import numpy as np

from leanpage.document.geometry import Box
from leanpage.document.model import Image
from leanpage.document.pixels import Pixels
from leanpage.pipeline.reading import PageReading
from leanpage.sources.protocol import SourcePage

MAX_PIXELS = 6_000_000
JPEG_QUALITY = 88
MAX_JPEG_SIDE = 65_000
FLAT = 0.75  # the share of pixels equal to their neighbour, from which a picture packs well without loss


def cut_figure(page: SourcePage, reading: PageReading, box: Box) -> Image:
    area = reading.to_content.inverse().box(box).clipped(page.box)
    pixels = _already_rendered(reading, area)
    if pixels is None:
        scale = min(page.figure_scale, math.sqrt(MAX_PIXELS / max(area.area, 1)))
        pixels = page.render(area, scale)
    return packed(np.rot90(pixels, -reading.turns))


def packed(pixels: Pixels) -> Image:
    import cv2

    pixels = np.ascontiguousarray(pixels)
    rows = pixels[:: max(1, len(pixels) // 32), :, 1]
    lossless = max(pixels.shape) > MAX_JPEG_SIDE or rows.shape[1] < 2 or np.mean(rows[:, 1:] == rows[:, :-1]) > FLAT
    blue_first = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    if lossless:
        return Image("image/png", cv2.imencode(".png", blue_first)[1].tobytes())
    return Image("image/jpeg", cv2.imencode(".jpg", blue_first, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes())


def _already_rendered(reading: PageReading, area: Box) -> Pixels | None:
    for rendering in reading.renderings:
        if area.share_inside(rendering.area) > 0.99 and area.area * rendering.scale**2 <= MAX_PIXELS:
            x, y, scale = rendering.area.left, rendering.area.top, rendering.scale
            left, top, right, bottom = area.clipped(rendering.area)
            rows = slice(int((top - y) * scale), math.ceil((bottom - y) * scale))
            columns = slice(int((left - x) * scale), math.ceil((right - x) * scale))
            if (part := rendering.pixels[rows, columns]).size:
                return part
    return None
