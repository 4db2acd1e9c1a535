"""Where a line of text lies in a picture, and how it is cut out."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from leanpage.document.geometry import Affine, Box
from leanpage.document.pixels import Pixels


class TextLine(NamedTuple):
    """A slanted rectangle in picture pixels, which may be bent."""

    x: float
    y: float
    length: float
    height: float
    angle: float  # of the reading direction, radians clockwise
    bend: tuple[float, ...] = ()  # how far the text lies below the rectangle's middle, at even steps from end to end

    @property
    def frame(self) -> Affine:
        """From distances along and across the line, measured from its middle, to the picture."""
        return Affine.rotation(self.angle, 0, 0).then(Affine.scaling(1, self.x, self.y))

    @property
    def box(self) -> Box:
        return self.frame.box(Box(-self.length / 2, -self.height / 2, self.length / 2, self.height / 2))

    @property
    def is_long(self) -> bool:
        return self.length > 2.2 * self.height

    def reversed(self) -> "TextLine":
        return self._replace(angle=self.angle + math.pi, bend=tuple(-offset for offset in self.bend[::-1]))

    def crosswise(self) -> "TextLine":
        return TextLine(self.x, self.y, self.height, self.length, self.angle + math.pi / 2)

    def part(self, start: float, end: float) -> "TextLine":
        """Between two shares of its length."""
        [(x, y)] = self.points(np.array([((start + end) / 2 - 0.5) * self.length])).tolist()
        return TextLine(x, y, (end - start) * self.length, self.height, self.angle)

    def points(self, along: NDArray[np.floating]) -> NDArray[np.float64]:
        """The middle of the text in the picture, at these distances from the middle of the line."""
        bend = self.bend or (0.0, 0.0)
        across = np.interp(along, np.linspace(-self.length / 2, self.length / 2, len(bend)), bend)
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.column_stack([self.x + cos * along - sin * across, self.y + sin * along + cos * across])

    def cut(self, pixels: Pixels, size: tuple[int, int], scale: float = 1.0, margins: Box | None = None) -> Pixels:
        """Straight and horizontal. `pixels` is the picture at `scale`, and `margins` the part to cut, in its frame."""
        left, top, right, bottom = margins or Box(-self.length / 2, -self.height / 2, self.length / 2, self.height / 2)
        along = left + (np.arange(size[0]) + 0.5) * (right - left) / size[0]
        across = top + (np.arange(size[1]) + 0.5) * (bottom - top) / size[1]
        # OpenCV counts from the middle of a pixel.
        middles = (scale * self.points(along) - 0.5).astype(np.float32)
        steps = (scale * np.outer(across, (-math.sin(self.angle), math.cos(self.angle)))).astype(np.float32)
        xs, ys = (middles[None, :, axis] + steps[:, None, axis] for axis in range(2))
        method = cv2.INTER_CUBIC if size[1] > 1.5 * scale * (bottom - top) else cv2.INTER_LINEAR
        return np.asarray(cv2.remap(pixels, xs, ys, method, borderMode=cv2.BORDER_REPLICATE))
