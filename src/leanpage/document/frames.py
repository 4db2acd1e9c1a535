"""Between the upright page, on which all boxes are stored, and the straightened one, on which lines lie level."""

import math

from leanpage.document.geometry import Affine, Box
from leanpage.document.mesh import Mesh
from leanpage.document.model import Line, Page


def to_upright(page: Page) -> Affine | Mesh:
    return page.mesh or _unstraightening(page)


def on_page(page: Page, box: Box) -> Box:
    """From the straightened page to the upright one, which is the frame of all stored boxes."""
    whole = Box(0, 0, page.width, page.height)
    return Box(*(round(edge, 2) for edge in to_upright(page).box(box).clipped(whole)))


def straightened(page: Page, box: Box) -> Box:
    """A stored box encloses its slanted block. This gives the block's own, on the straightened page."""
    frame = page.mesh.around(box.center_x, box.center_y) if page.mesh else _unstraightening(page)
    a, b, c, d = map(abs, frame[:4])
    scale = max(a * d - b * c, 0.1)
    width, height = (box.width * d - box.height * c) / scale, (box.height * a - box.width * b) / scale
    x, y = frame.inverse().point(box.center_x, box.center_y)
    return Box(x, y, x, y).grown(max(width, 0) / 2, max(height, 0) / 2)


def levelling(line: Line) -> Affine:
    return Affine.quarter_turns(-(line.turns or 0), 0, 0)


def level_box(page: Page, line: Line) -> Box:
    """On the straightened page, which is turned for the line to run from left to right."""
    box = levelling(line).box(straightened(page, line.box))
    # The box around a curved line is taller than the line.
    return box.grown(0, (line.size - box.height) / 2) if page.mesh and page.lines else box


def _unstraightening(page: Page) -> Affine:
    return Affine.rotation(math.radians(page.skew or 0), page.width / 2, page.height / 2).inverse()
