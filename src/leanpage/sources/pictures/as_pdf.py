"""A picture file as a PDF. JPEG, PNG and fax data go in as they are, and the rest without loss."""

import io
from collections.abc import Iterable
from typing import BinaryIO

import img2pdf
from PIL import Image

from leanpage.document.pixels import Pixels

LEAST_DPI, A4_POINTS = 100, 842  # a camera or a screen states a resolution that says nothing of the paper


def wrapped(data: bytes, has_pages: bool) -> BinaryIO:
    """Raises whatever img2pdf does if it cannot take the picture."""
    return _converted([data], not has_pages)


def of_pixels(pages: Iterable[Pixels]) -> BinaryIO:
    def png(pixels: Pixels) -> bytes:
        Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
        return file.getvalue()

    return _converted(list(map(png, pages)), True)


def _converted(pictures: list[bytes], first_frame_only: bool) -> BinaryIO:
    options = {"nodate": True, "rotation": img2pdf.Rotation.ifvalid, "engine": img2pdf.Engine.internal}
    return io.BytesIO(img2pdf.convert(pictures, layout_fun=_sizes, first_frame_only=first_frame_only, **options))


def _sizes(width: int, height: int, dpi: tuple[float, float]) -> tuple[float, float, float, float]:
    """Of the page, and of the picture on it, in points."""
    across, down = 72 * width / dpi[0], 72 * height / dpi[1]
    scale = min(A4_POINTS / max(across, down), 1) if max(dpi) < LEAST_DPI else 1
    return scale * across, scale * down, scale * across, scale * down
