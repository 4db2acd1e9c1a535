"""Boxes and frames. The origin is the top left corner, and y grows downwards."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple


class Box(NamedTuple):
    """A rectangle in its page's units: points for a PDF, pixels for a picture."""

    left: float
    top: float
    right: float
    bottom: float

    @staticmethod
    def around(boxes: Iterable[Box]) -> Box:
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return Box(min(lefts), min(tops), max(rights), max(bottoms))

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def area(self) -> float:
        return max(0.0, self.right - self.left) * max(0.0, self.bottom - self.top)

    @property
    def center_x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def center_y(self) -> float:
        return (self.top + self.bottom) / 2

    def overlap_x(self, other: Box) -> float:
        """The shared width; if negative, the distance between the two."""
        return min(self.right, other.right) - max(self.left, other.left)

    def overlap_y(self, other: Box) -> float:
        """The shared height; if negative, the distance between the two."""
        return min(self.bottom, other.bottom) - max(self.top, other.top)

    def touches(self, other: Box, reach: float = 0.0) -> bool:
        return self.overlap_x(other) >= -reach and self.overlap_y(other) >= -reach

    def clipped(self, other: Box) -> Box:
        """The part inside `other`; it has no area if there is none."""
        left, top = max(self.left, other.left), max(self.top, other.top)
        return Box(left, top, max(left, min(self.right, other.right)), max(top, min(self.bottom, other.bottom)))

    def share_inside(self, other: Box) -> float:
        area = self.area
        return self.clipped(other).area / area if area else float(other.holds_center(self))

    def holds_center(self, other: Box) -> bool:
        left, top, right, bottom = other
        return self.left <= (left + right) / 2 <= self.right and self.top <= (top + bottom) / 2 <= self.bottom

    def grown(self, x: float, y: float | None = None) -> Box:
        y = x if y is None else y
        return Box(self.left - x, self.top - y, self.right + x, self.bottom + y)


class Affine(NamedTuple):
    """A map between frames, in PDF's order: x' = ax + cy + e, y' = bx + dy + f."""

    a: float = 1.0
    b: float = 0.0
    c: float = 0.0
    d: float = 1.0
    e: float = 0.0
    f: float = 0.0

    @staticmethod
    def quarter_turns(turns: int, width: float, height: float) -> Affine:
        """Turn a page of this size clockwise, so that its new top left corner is the origin."""
        return (
            Affine(),
            Affine(0, 1, -1, 0, height, 0),
            Affine(-1, 0, 0, -1, width, height),
            Affine(0, -1, 1, 0, 0, width),
        )[turns % 4]

    @staticmethod
    def rotation(radians: float, x: float, y: float) -> Affine:
        """Turn clockwise around a point."""
        cos, sin = math.cos(radians), math.sin(radians)
        return Affine(cos, sin, -sin, cos, x - cos * x + sin * y, y - sin * x - cos * y)

    @staticmethod
    def scaling(factor: float, x: float = 0.0, y: float = 0.0) -> Affine:
        """Scale, then move the origin to a point."""
        return Affine(factor, 0, 0, factor, x, y)

    @property
    def scale(self) -> float:
        return math.sqrt(abs(self.a * self.d - self.b * self.c))

    def then(self, after: Affine) -> Affine:
        a, b, c, d, e, f = self
        p, q, r, s, _, _ = after
        return Affine(a * p + b * r, a * q + b * s, c * p + d * r, c * q + d * s, *after.point(e, f))

    def inverse(self) -> Affine:
        a, b, c, d, e, f = self
        det = a * d - b * c
        return Affine(d / det, -b / det, -c / det, a / det, (c * f - d * e) / det, (b * e - a * f) / det)

    def point(self, x: float, y: float) -> tuple[float, float]:
        a, b, c, d, e, f = self
        return a * x + c * y + e, b * x + d * y + f

    def box(self, box: Box) -> Box:
        """The smallest box that holds the mapped one."""
        a, b, c, d, _, _ = self
        left, top, right, bottom = box
        x, y = self.point((left + right) / 2, (top + bottom) / 2)
        half_width = (abs(a * (right - left)) + abs(c * (bottom - top))) / 2
        half_height = (abs(b * (right - left)) + abs(d * (bottom - top))) / 2
        return Box(x - half_width, y - half_height, x + half_width, y + half_height)
