"""A photographed page after it was flattened. Figures, and a model's pictures, are cut from this one."""

from dataclasses import replace

from leanpage.document.geometry import Box
from leanpage.document.pixels import Pixels
from leanpage.ocr.detection import resized
from leanpage.ocr.photo.flattening import Flat
from leanpage.sources.layer import Layer
from leanpage.sources.protocol import SourcePage


class FlatPage(SourcePage):
    is_only_pixels = True

    def __init__(self, flat: Flat, photograph: SourcePage, scale: float) -> None:
        """`scale` is the one at which the photograph was drawn. The two pages have the same unit."""
        self._pixels, self.figure_scale, self.unit, self.layer = flat.pixels, scale, photograph.unit, Layer()
        self.box = Box(0, 0, flat.mesh.width / scale, flat.mesh.height / scale)
        xs, ys = (tuple(place / scale for place in places) for places in (flat.mesh.xs, flat.mesh.ys))
        self.mesh = replace(flat.mesh, width=self.box.width, height=self.box.height, xs=xs, ys=ys)

    def render(self, area: Box, scale: float) -> Pixels:
        left, top, right, bottom = (round(edge * self.figure_scale) for edge in area.clipped(self.box))
        top, left = min(top, self._pixels.shape[0] - 1), min(left, self._pixels.shape[1] - 1)
        part, zoom = self._pixels[top : max(bottom, top + 1), left : max(right, left + 1)], scale / self.figure_scale
        return resized(part, max(1, round(part.shape[1] * zoom)), max(1, round(part.shape[0] * zoom)))
