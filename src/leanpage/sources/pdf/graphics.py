"""Walks a page's objects for rules, shading, artwork and images, and for what lies on top of what."""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from leanpage.document.content import Color, Fill, Graphics
from leanpage.document.geometry import Affine, Box
from leanpage.sources.pdf import native

_BEZIER, _MOVE = 1, 2
MAX_RULE_THICKNESS = 3.2  # points
MAX_SLOPE = 0.7  # points by which the ends of a rule may differ
MAX_STRAIGHT_SEGMENTS = 4000  # a longer path is artwork, whatever it holds
MAX_CORNER = 14.0  # points; smaller curves are the rounded corners of a frame
MAX_ICON = 30.0  # points; a filled shape this small with many corners is no frame
MAX_GLYPH_HEIGHT = 90.0  # points

Point = tuple[float, float]


class PlacedImage(NamedTuple):
    box: Box
    pixels_per_point: float
    handle: int


class Cover(NamedTuple):
    """Paint that may lie over text or under it."""

    box: Box
    order: int
    color: Color | None  # None unless it is one opaque colour


@dataclass(slots=True)
class PageArtwork:
    graphics: Graphics = field(default_factory=Graphics)
    images: list[PlacedImage] = field(default_factory=list)
    outlines: list[tuple[Box, int]] = field(default_factory=list)  # shapes that may be letters, with their segments
    covers: list[Cover] = field(default_factory=list)
    text_order: dict[int, int] = field(default_factory=dict)
    text_clips: dict[int, Box] = field(default_factory=dict)
    forms: dict[int, int] = field(default_factory=dict)  # the page's own object that each nested text lies in
    object_count: int = 0


def read_artwork(page: int, frame: Affine, page_box: Box) -> PageArtwork:
    painting = PageArtwork()
    clips: dict[int, Box] = {}
    pending = [(native.page_object(page, at), frame, page_box, 0) for at in range(native.page_object_count(page))[::-1]]
    while pending:
        handle, to_page, clip, form = pending.pop()
        painting.object_count += 1
        kind = native.object_type(handle)
        if kind == native.TEXT_OBJECT:
            painting.text_order[handle] = painting.object_count
            # A cropped figure and a spreadsheet's narrow cell keep the text that they cut off.
            if (clip := _clip_of(handle, to_page, clip, clips)) is not page_box:
                painting.text_clips[handle] = clip
            if form:
                painting.forms[handle] = form
            continue
        bounds = native.bounds(handle)
        if bounds is None or not math.isfinite(sum(bounds)) or not (whole := to_page.box(bounds)).touches(clip):
            continue
        if kind != native.PATH_OBJECT or max(whole.width, whole.height) > MAX_GLYPH_HEIGHT:
            clip = _clip_of(handle, to_page, clip, clips)
        box = whole.clipped(clip)
        if kind == native.FORM_OBJECT:
            inner = native.matrix(handle).then(to_page)
            children = range(native.form_object_count(handle))
            pending += ((native.form_object(handle, index), inner, clip, form or handle) for index in children[::-1])
        elif kind == native.PATH_OBJECT and whole.touches(clip):
            _add_path(painting, handle, to_page, box, clip)
        elif kind == native.IMAGE_OBJECT and box.area:
            _add_image(painting, handle, whole, box)
        elif kind == native.SHADING_OBJECT and box.area:
            painting.covers.append(Cover(box, painting.object_count, None))
            painting.graphics.fills.append(Fill(box, (128, 128, 128)))
    return painting


def _clip_of(handle: int, to_page: Affine, outer: Box, known: dict[int, Box]) -> Box:
    own = native.clip_bounds(handle, known)
    return to_page.box(own).clipped(outer) if own else outer


def _add_image(painting: PageArtwork, handle: int, whole: Box, box: Box) -> None:
    width, height = native.pixel_size(handle)
    if min(box.width, box.height) <= MAX_RULE_THICKNESS and min(width, height) <= 4:  # a stretched dot
        painting.graphics.rules.append(box)
        return
    painting.covers.append(Cover(box, painting.object_count, None))
    painting.images.append(PlacedImage(box, math.sqrt(width * height / whole.area), handle))


def _add_path(painting: PageArtwork, handle: int, to_page: Affine, box: Box, clip: Box) -> None:
    filled, stroked = native.draw_mode(handle)
    color, opacity = native.paint(handle)
    filled = filled and opacity > 0
    stroked = stroked and native.paint(handle, stroke=True)[1] > 0
    if not (filled or stroked):
        return
    graphics, count = painting.graphics, native.path_segment_count(handle)
    if min(box.width, box.height) <= MAX_RULE_THICKNESS and count <= 5:
        graphics.rules.append(box)
        return
    is_intricate = count > MAX_STRAIGHT_SEGMENTS or (
        count > 6 and not stroked and max(box.width, box.height) < MAX_ICON
    )
    shapes = None if is_intricate else _straight_shapes(handle, count, native.matrix(handle).then(to_page), box)
    if shapes is None:
        if stroked or min(color) < 250 or box.height < MAX_GLYPH_HEIGHT:
            graphics.drawings.append(box)
        if filled:
            painting.covers.append(Cover(box, painting.object_count, None))
            if count >= 8 and (box.height <= MAX_GLYPH_HEIGHT or count > 400):
                painting.outlines.append((box, count))
        return
    for points in shapes:
        xs, ys = zip(*points, strict=True)
        shape = Box(min(xs), min(ys), max(xs), max(ys))
        if not shape.touches(clip):
            continue
        if filled and min(shape.width, shape.height) <= MAX_RULE_THICKNESS:
            graphics.rules.append(shape.clipped(clip))
            continue
        if filled:
            solid = opacity == 255 and len(shapes) == 1
            painting.covers.append(Cover(shape.clipped(clip), painting.object_count, color if solid else None))
            graphics.fills.append(Fill(shape.clipped(clip), color))
        if stroked:
            sides = (Box(min(x, u), min(y, v), max(x, u), max(y, v)) for (x, y), (u, v) in pairwise(points))
            straight = (side for side in sides if min(side.width, side.height) <= MAX_SLOPE)
            graphics.rules += (side.clipped(clip) for side in straight if side.touches(clip))


def _straight_shapes(handle: int, count: int, frame: Affine, box: Box) -> list[list[Point]] | None:
    """The corners of each part of a path, or None if it slopes or curves by more than a frame's corners do."""
    shapes: list[list[Point]] = []
    corner = min(MAX_CORNER, box.height / 2.5, box.width / 2.5) if max(box.width, box.height) > 4 * MAX_CORNER else 0
    controls = curves = 0
    for index in range(count):
        segment = native.path_segment(handle, index)
        kind = native.segment_type(segment)
        if kind == _BEZIER and (controls := (controls + 1) % 3):
            continue
        x, y = frame.point(*native.point(segment))
        if kind == _MOVE or not shapes:
            shapes.append([(x, y)])
            continue
        across, down = abs(x - shapes[-1][-1][0]), abs(y - shapes[-1][-1][1])
        if min(across, down) > MAX_SLOPE:
            curves += 1
            if curves > 8 or max(across, down) > (corner if kind == _BEZIER else min(corner, MAX_RULE_THICKNESS)):
                return None
        shapes[-1].append((x, y))
    return [shape for shape in shapes if len(shape) > 1]
