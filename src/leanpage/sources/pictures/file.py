"""Picture files as pages of 8-bit RGB pixels, as a viewer would show them."""

import math
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
from PIL import Image, ImageOps

from leanpage.document.geometry import Box
from leanpage.document.pixels import Pixels
from leanpage.errors import InputError, PageError
from leanpage.sources.layer import Layer
from leanpage.sources.protocol import PagedFile, SourcePage

MAX_PIXELS = 250_000_000  # A0 at 300 dpi has 140 million, and a phone's largest photo 200 million
MOST_READ_PIXELS = 72_000_000  # A1 at 300 dpi; a larger picture is read at half its size
_TIFF_SUBFILE_TYPE = 254
_LOCK = threading.Lock()  # a file has one current frame, and a process one set of warning filters
_TOO_LARGE = f"the picture has more than {MAX_PIXELS // 10**6} million pixels; scale it down"
_ANIMATED = "the picture has several frames, and only the first was read; to read all, save them as a TIFF"


class PicturePage(SourcePage):
    unit, is_only_pixels = "px", True

    def __init__(self, pixels: Pixels) -> None:
        self._pixels, self.layer = pixels, Layer()
        self.box = Box(0, 0, pixels.shape[1], pixels.shape[0])

    def render(self, area: Box, scale: float) -> Pixels:
        if area == self.box and scale == 1:
            return self._pixels
        left, top, right, bottom = (round(edge) for edge in area.clipped(self.box))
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
                self._frames = self._tiff_frames() if format_ == "TIFF" else [self._image.tell()]
                if self._image.format not in ("TIFF", "MPO") and getattr(self._image, "is_animated", False):
                    self.notes = (_ANIMATED,)
        except Image.DecompressionBombError:
            raise InputError(_TOO_LARGE) from None
        except Exception as error:  # Pillow's parsers raise nearly anything on damaged bytes
            raise InputError(f"the {format_} file is damaged or cut short") from error
        self.page_count, self.is_costly_to_keep = len(self._frames), len(self._frames) == 1

    @contextmanager
    def page(self, number: int) -> Iterator[PicturePage]:
        with _LOCK:
            pixels = self._pixels(number)
        yield PicturePage(pixels)

    def _pixels(self, number: int) -> Pixels:
        try:
            with _own_limit():
                self._image.seek(self._frames[number - 1])
                if math.prod(self._image.size) > MAX_PIXELS:
                    raise Image.DecompressionBombError
                image = _halved(self._image) if math.prod(self._image.size) > MOST_READ_PIXELS else self._image
                if self.page_count == 1:  # the full size is let go
                    self._image, self._frames = image, [image.tell()]
                return np.asarray(_square_pixels(_as_rgb(ImageOps.exif_transpose(image)), image))
        except Image.DecompressionBombError:
            raise PageError(_TOO_LARGE) from None
        except MemoryError:
            raise
        except Exception as error:
            raise PageError(f"the picture is damaged or cut short ({error})") from error

    def close(self) -> None:
        self._image.close()

    def _tiff_frames(self) -> list[int]:
        frames: list[int] = []
        frame = 0
        while True:
            try:
                self._image.seek(frame)
            except EOFError:
                return frames or [0]
            except Exception:  # the next page's directory is lost: list the page, so that it is reported as failed
                return [*frames, frame]
            is_thumbnail = self._image.getexif().get(_TIFF_SUBFILE_TYPE, 0) & 1
            if not is_thumbnail:
                frames.append(frame)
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


def _halved(image: Image.Image) -> Image.Image:
    """Before anything else copies it. A JPEG is never decoded at its full size."""
    if image.format in ("JPEG", "MPO"):
        image.draft(None, (image.width // 2, image.height // 2))
        return image
    averaged = {"1": "L", "P": "RGBA" if image.has_transparency_data else "RGB"}
    mode = "I" if image.mode.startswith("I;") else averaged.get(image.mode)
    return (image.convert(mode) if mode else image).reduce(2)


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
    return image.convert("RGB")


def _backdrop(image: Image.Image) -> str:
    """White, unless all that is drawn is so light that it would vanish there."""
    sample = np.asarray(image.reduce(max(1, max(image.size) // 1000)))
    drawn = sample[..., 3] > 64
    light_ink = 0 < drawn.mean() < 0.5 and np.percentile(sample[drawn][:, :3].min(axis=1), 5) > 200
    return "black" if light_ink else "white"


def _square_pixels(image: Image.Image, original: Image.Image) -> Image.Image:
    """A fax has half as many dots down as across."""
    across, down = (float(value) for value in original.info.get("dpi", (0, 0)))
    if not (across > 0 and down > 0 and 1.3 < max(across / down, down / across) < 4.5):
        return image
    if image.size != original.size:
        across, down = down, across
    finest = max(across, down)
    return image.resize((round(image.width * finest / across), round(image.height * finest / down)))
