"""A picture of a page with what each stage of layout found, or with its fields."""

import io
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from leanpage.document.geometry import Affine, Box
from leanpage.document.model import Kind, Page, Reader
from leanpage.document.pixels import Pixels

_COLORS = {
    Kind.HEADING: (200, 30, 45),
    Kind.PARAGRAPH: (25, 95, 200),
    Kind.LIST_ITEM: (0, 130, 140),
    Kind.TABLE: (20, 135, 50),
    Kind.FIGURE: (190, 105, 0),
    Kind.CAPTION: (140, 60, 180),
    Kind.FOOTNOTE: (125, 85, 45),
    Kind.CODE: (185, 40, 135),
    Kind.FORMULA: (90, 60, 220),
    Kind.HEADER: (105, 105, 105),
    Kind.FOOTER: (105, 105, 105),
}
_TINTS = {Reader.TEXT: 14, Reader.OCR: 38, Reader.MODEL: 70}
_SURE, _DOUBTFUL = (20, 135, 50), (215, 95, 0)
LABEL_PIXELS = 14
_WIDE_FONTS = ("NotoSansCJK-Regular.ttc", "msyh.ttc", "Arial Unicode.ttf", "DejaVuSans.ttf")  # Pillow's own is Latin


def draw_overlay(pixels: Pixels, page: Page) -> bytes:
    image = Image.fromarray(np.ascontiguousarray(pixels))
    draw, font = ImageDraw.Draw(image, "RGBA"), ImageFont.load_default(LABEL_PIXELS)
    frame = Affine.scaling(image.width / page.width)
    boxes = [frame.box(block.page_box).grown(2) for block in page.blocks]
    for line in page.lines:
        draw.rectangle(frame.box(line.box), outline=(0, 0, 0, 70))
    for before, after in pairwise(boxes):
        draw.line((before.center_x, before.center_y, after.center_x, after.center_y), (255, 0, 120, 90), 2)
    for block, box in zip(page.blocks, boxes, strict=True):
        color = _COLORS[block.kind]
        draw.rectangle(box, (*color, _TINTS[block.reader]), color, 2)
        for cell in block.table.cells if block.table else ():
            draw.rectangle(frame.box(cell.page_box), outline=(*color, 200))
    for number, (block, box) in enumerate(zip(page.blocks, boxes, strict=True), 1):
        label = f"{number} {block.kind}{f' {block.level}' if block.level else ''}"
        label += (
            f" ({block.reader})" if block.kind_confidence is None else f" {block.kind_confidence:.0%} ({block.reader})"
        )
        _label(draw, font, label, box, _COLORS[block.kind], image.width)
    return _png(image)


def draw_fields(pixels: Pixels, page: Page, fields: Sequence[tuple[str, Box, bool]]) -> bytes:
    """Each field is its name, its box, and whether it is sure."""
    image = Image.fromarray(pixels)
    draw, frame = ImageDraw.Draw(image, "RGBA"), Affine.scaling(image.width / page.width)
    font = _font("".join(name for name, _, _ in fields))
    for name, box, is_sure in fields:
        color, drawn = _SURE if is_sure else _DOUBTFUL, frame.box(box).grown(2)
        draw.rectangle(drawn, (*color, 30), color, 2)
        _label(draw, font, " ".join(name.split()), drawn, color, image.width)
    return _png(image)


def _font(text: str) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in () if text.isascii() else _WIDE_FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, LABEL_PIXELS)
    return ImageFont.load_default(LABEL_PIXELS)


def _label(
    draw: ImageDraw.ImageDraw,
    font: ImageFont.FreeTypeFont | ImageFont.ImageFont,
    text: str,
    box: Box,
    color: tuple[int, int, int],
    picture_width: int,
) -> None:
    width = draw.textlength(text, font) + 6
    left, top = max(0, min(box.left, picture_width - width)), max(0, box.top - LABEL_PIXELS - 2)
    draw.rectangle((left, top, left + width, top + LABEL_PIXELS + 2), (*color, 210))
    draw.text((left + 3, top + LABEL_PIXELS - 1), text, "white", font, anchor="ls")


def _png(image: Image.Image) -> bytes:
    saved = io.BytesIO()
    image.save(saved, "PNG", compress_level=3)
    return saved.getvalue()
