"""Picture files as pages of 8-bit RGB pixels, as a viewer would show them."""

import math
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

import numpy as np
from PIL import ExifTags, Image, ImageOps

from leanpage.document.geometry import Box
from leanpage.document.pixels import Pixels
from leanpage.errors import InputError, PageError
from leanpage.sources.layer import Layer
from leanpage.sources.protocol import LARGE_PIXELS, PagedFile, SourcePage

MAX_PIXELS = 250_000_000  # A0 at 300 dpi has 140 million, and a phone's largest photo 200 million
MOST_READ_PIXELS = 72_000_000  # A1 at 300 dpi; a larger picture is read at half its size
_TIFF_SUBFILE_TYPE = 254
_TURNS = (3, 6, 8)  # the orientations that mirror nothing, and so that a PDF page can have
_STRIP = 256  # rows
_LOCK = threading.Lock()  # a file has one current frame, and a process one set of warning filters
_TOO_LARGE = f"the picture has more than {MAX_PIXELS // 10**6} million pixels; scale it down"
_ANIMATED = "the picture has several frames, and only the first was read; to read all, save them as a TIFF"


class PicturePage(SourcePage):
    unit, is_only_pixels = "px", True

    def __init__(self, decode: Callable[[int], Pixels], reduction: int) -> None:
        """`decode` gives the page with each side divided by its argument: by `reduction`, until more is asked for."""
        self._decode, self._reduction, self._pixels, self.layer = decode, reduction, decode(reduction), Layer()
        self.box = Box(0, 0, reduction * self._pixels.shape[1], reduction * self._pixels.shape[0])
        self.figure_scale = 1 / reduction
        self.pixel_scales = (1 / reduction, 1.0) if reduction > 1 else (1.0,)

    def render(self, area: Box, scale: float) -> Pixels:
        if scale * self._reduction > 1 and self._reduction > 1:
            self._pixels, self._reduction = self._decode(1), 1
        scale *= self._reduction
        if area == self.box and scale == 1:
            return self._pixels
        left, top, right, bottom = (round(edge / self._reduction) for edge in area.clipped(self.box))
        top, left = min(top, self._pixels.shape[0] - 1), min(left, self._pixels.shape[1] - 1)
        part = Image.fromarray(self._pixels[top : max(bottom, top + 1), left : max(right, left + 1)])
        return np.asarray(part.resize((max(1, round(part.width * scale)), max(1, round(part.height * scale)))))


class PictureFile(PagedFile):
    """One page, or a TIFF's several. Further frames of other formats are previews or animation."""

    def __init__(self, stream: BinaryIO, format_: str) -> None:
        """`format_` is Pillow's name for it."""
        if format_ == "HEIF":
            import pi_heif

            pi_heif.register_heif_opener()
        try:
            with _LOCK, _own_limit():
                self._image: Image.Image = Image.open(stream, formats=[format_])
                only = [(self._image.tell(), math.prod(self._image.size))]
                self._frames = self._tiff_frames() if format_ == "TIFF" else only  # each with its pixels
                if self._image.format not in ("TIFF", "MPO") and getattr(self._image, "is_animated", False):
                    self.notes = (_ANIMATED,)
        except Image.DecompressionBombError:
            raise InputError(_TOO_LARGE) from None
        except Exception as error:  # Pillow's parsers raise nearly anything on damaged bytes
            raise InputError(f"the {format_} file is damaged or cut short") from error
        self.page_count, self._stream, self._format = len(self._frames), stream, format_

    @contextmanager
    def page(self, number: int) -> Iterator[PicturePage]:
        frame, pixels = self._frames[number - 1]
        halving = 2 if pixels > MOST_READ_PIXELS else 1
        reduction = 2 if pixels / halving**2 > LARGE_PIXELS else 1
        yield PicturePage(lambda divisor: self._pixels(frame, halving * divisor), reduction)

    def most_pixels(self, number: int) -> int:
        return min(self._frames[number - 1][1], MAX_PIXELS)

    def as_pdf(self) -> BinaryIO:
        from leanpage.sources.pictures import as_pdf

        with _LOCK, _own_limit(), suppress(Exception):  # img2pdf's errors share no base class
            orientation = self._image.getexif().get(ExifTags.Base.Orientation, 1)
            is_as_shown = orientation == 1 or (self._format == "JPEG" and orientation in _TURNS)
            if is_as_shown and [frame for frame, _ in self._frames] == list(range(self.page_count)):
                self._stream.seek(0)
                return as_pdf.wrapped(self._stream.read(), has_pages=self.page_count > 1)
        try:
            return as_pdf.of_pixels(self._pixels(frame, 1) for frame, _ in self._frames)
        except PageError as error:
            raise InputError(str(error)) from error

    def _pixels(self, frame: int, divisor: int) -> Pixels:
        try:
            with _LOCK, _own_limit():
                # A JPEG can be decoded only once for each opening, and an open picture keeps its pixels.
                image = self._image if self.page_count > 1 else Image.open(self._stream, formats=[self._format])
                image.seek(frame)
                if math.prod(image.size) > MAX_PIXELS:
                    raise Image.DecompressionBombError
                image = _reduced(image, divisor) if divisor > 1 else image
                is_turned = image.getexif().get(ExifTags.Base.Orientation, 1) != 1
                size, dpi = image.size, image.info.get("dpi", (0, 0))
                image = _as_rgb(ImageOps.exif_transpose(image) if is_turned else image)
                return _as_array(_square_pixels(image, dpi[:: 1 if image.size == size else -1]))
        except Image.DecompressionBombError:
            raise PageError(_TOO_LARGE) from None
        except MemoryError:
            raise
        except Exception as error:
            raise PageError(f"the picture is damaged or cut short ({error})") from error

    def close(self) -> None:
        self._image.close()

    def _tiff_frames(self) -> list[tuple[int, int]]:
        frames: list[tuple[int, int]] = []
        frame = 0
        while True:
            try:
                self._image.seek(frame)
            except EOFError:
                return frames or [(0, 0)]
            except Exception:  # the next page's directory is lost: list the page, so that it is reported as failed
                return [*frames, (frame, 0)]
            is_thumbnail = self._image.getexif().get(_TIFF_SUBFILE_TYPE, 0) & 1
            if not is_thumbnail:
                frames.append((frame, math.prod(self._image.size)))
            frame += 1


@contextmanager
def _own_limit() -> Iterator[None]:
    """Pillow refuses twice its limit. Both that and its warnings are settings of the whole process."""
    before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS // 2
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        Image.MAX_IMAGE_PIXELS = before


def _reduced(image: Image.Image, divisor: int) -> Image.Image:
    """Before anything else copies it. A JPEG is never decoded at its full size."""
    if image.format in ("JPEG", "MPO"):
        image.draft(None, (image.width // divisor, image.height // divisor))
        return image
    averaged = {"1": "L", "P": "RGBA" if image.has_transparency_data else "RGB"}
    mode = "I" if image.mode.startswith("I;") else averaged.get(image.mode)
    return (image.convert(mode) if mode else image).reduce(divisor)


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):
        # Pillow would clip deep pixels to white. Stretching also suits 12 bits stored in 16.
        values = np.nan_to_num(np.asarray(image, np.float32))
        values -= min(float(values.min()), 0.0)
        values *= 255 / max(float(values.max()), 1e-6)
        image = Image.fromarray(values.round().astype(np.uint8))
    if image.has_transparency_data:
        image = image.convert("RGBA")
        image = Image.alpha_composite(Image.new("RGBA", image.size, _backdrop(image)), image)
    return image if image.mode == "RGB" else image.convert("RGB")


def _as_array(image: Image.Image) -> Pixels:
    """In strips, since Pillow would make two more copies of the whole."""
    pixels = np.empty((image.height, image.width, 3), np.uint8)
    for top in range(0, image.height, _STRIP):
        pixels[top : top + _STRIP] = np.asarray(image.crop((0, top, image.width, min(top + _STRIP, image.height))))
    return pixels


def _backdrop(image: Image.Image) -> str:
    """White, unless all that is drawn is so light that it would vanish there."""
    sample = np.asarray(image.reduce(max(1, max(image.size) // 1000)))
    drawn = sample[..., 3] > 64
    light_ink = 0 < drawn.mean() < 0.5 and np.percentile(sample[drawn][:, :3].min(axis=1), 5) > 200
    return "black" if light_ink else "white"


def _square_pixels(image: Image.Image, dpi: tuple[float, ...]) -> Image.Image:
    """A fax has half as many dots down as across."""
    across, down = map(float, dpi)
    if not (across > 0 and down > 0 and 1.3 < max(across / down, down / across) < 4.5):
        return image
    finest = max(across, down)
    return image.resize((round(image.width * finest / across), round(image.height * finest / down)))
