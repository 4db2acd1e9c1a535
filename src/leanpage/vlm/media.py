"""The pictures and PDFs in a relayed request: what they will cost, and pictures made as cheap as stays legible."""

import base64
import hashlib
import io
import math
import threading
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from PIL import Image

from leanpage.document.pixels import Pixels
from leanpage.errors import InputError, PageError
from leanpage.sources import pdf
from leanpage.sources.opening import open_paged, sample_of
from leanpage.sources.pictures.file import MAX_PIXELS
from leanpage.sources.protocol import LARGE_PIXELS
from leanpage.sources.registry import recognise
from leanpage.vlm.engines.served.body import data_url
from leanpage.vlm.legibility import LEAST_SCALE, legible_scale
from leanpage.vlm.profiles.profile import Profile

LEAST_SAVING = 0.1  # of a picture's tokens; less is not worth resampling it
LEAST_PIXELS = 500_000  # below this there is little to save, and much to lose by a wrong guess
REMEMBERED_PICTURES, _LARGEST_REMEMBERED_BYTES = 32, 2**20
_PAGE_PIXELS = 1654, 2339  # a server that takes PDFs shows each page as a picture, and adds its text
_PAGE_TEXT_TOKENS, _MOST_PAGE_TEXT_TOKENS = 800, 8000
_STRIP = 32  # rows, which fit in the processor's cache
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF")

Size = tuple[int, int]
Shrunk = tuple[Size, str]  # with its data URL


@dataclass(frozen=True)
class MediaFile:
    """Stands in a message's content."""

    data: bytes
    name: str
    detail: str | None = None

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.data).digest()


@dataclass(frozen=True, slots=True)
class Prepared:
    part: dict[str, Any]
    tokens: int
    most_tokens: int
    saved_tokens: int = 0


class _Recent:
    """What became of the last pictures, since a talk sends its own again at every turn."""

    def __init__(self) -> None:
        self._outcomes: dict[Hashable, Shrunk | None] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, shrink: Callable[[], Shrunk | None]) -> Shrunk | None:
        with self._lock:
            if key in self._outcomes:
                return self._outcomes.setdefault(key, self._outcomes.pop(key))  # now the newest
        outcome = shrink()
        if not outcome or len(outcome[1]) <= _LARGEST_REMEMBERED_BYTES:
            with self._lock:
                self._outcomes[key] = outcome
                if len(self._outcomes) > REMEMBERED_PICTURES:
                    del self._outcomes[next(iter(self._outcomes))]
        return outcome


_RECENT = _Recent()
_ONE_LARGE = threading.Lock()  # which bounds the memory that pictures take while they are shrunk


def prepared(
    media_file: MediaFile, profile: Profile, may_shrink: bool, count_pages: Callable[[bytes], int], scope: str
) -> Prepared:
    """Work is reused only within a `scope`. Raises InputError."""
    if recognise(sample_of(io.BytesIO(media_file.data))) is pdf.FORMAT:
        return _of_a_pdf(media_file, profile, count_pages(media_file.data))
    size, media_type, is_plain = _header(media_file.data)
    before, url = profile.image_tokens(*size), ""
    if may_shrink and media_file.detail not in ("original", "low") and media_type != "image/gif":
        least = max(LEAST_SCALE, math.sqrt(LEAST_PIXELS / math.prod(size)))
        scales = (step / 100 for step in range(99, math.floor(100 * least), -1))
        useful = next((s for s in scales if profile.image_tokens(*_scaled(size, s)) <= (1 - LEAST_SAVING) * before), 0)
        if useful:
            key = scope, media_file.digest, useful
            with _ONE_LARGE if math.prod(size) > LARGE_PIXELS else nullcontext():
                shrunk = _RECENT.get(key, lambda: _shrunk(_decoded(media_file.data, is_plain), least, useful))
            size, url = shrunk or (size, "")
    picture = {"url": url or _as_url(media_type, media_file.data)} | (
        {"detail": media_file.detail} if media_file.detail else {}
    )
    tokens = profile.image_tokens(*size)
    part = {"type": "image_url", "image_url": picture}
    return Prepared(part, tokens, profile.most_image_tokens(*size), max(before - tokens, 0))


def _shrunk(pixels: Pixels, least: float, useful: float) -> Shrunk | None:
    grey = pixels if pixels.ndim == 2 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), np.uint8)
    if (scale := max(least, legible_scale(grey, useful))) >= useful:
        return None
    is_grey = pixels.ndim == 2 or _is_grey(pixels, grey)
    size = _scaled((grey.shape[1], grey.shape[0]), scale)
    small = cv2.resize(grey if is_grey else pixels, size, interpolation=cv2.INTER_AREA)
    return size, data_url(np.asarray(small if is_grey else cv2.cvtColor(small, cv2.COLOR_BGR2RGB), np.uint8))


def _is_grey(pixels: Pixels, grey: Pixels) -> bool:
    strips = (slice(top, top + _STRIP) for top in range(0, len(grey), _STRIP))
    return not any(
        cv2.norm(pixels[rows], cv2.cvtColor(grey[rows], cv2.COLOR_GRAY2BGR), cv2.NORM_INF) for rows in strips
    )


def _of_a_pdf(media_file: MediaFile, profile: Profile, pages: int) -> Prepared:
    part = {
        "type": "file",
        "file": {"filename": media_file.name, "file_data": _as_url("application/pdf", media_file.data)},
    }
    tokens = profile.image_tokens(*_PAGE_PIXELS) + _PAGE_TEXT_TOKENS
    return Prepared(part, pages * tokens, pages * (profile.most_image_tokens(*_PAGE_PIXELS) + _MOST_PAGE_TEXT_TOKENS))


def _header(data: bytes) -> tuple[Size, str, bool]:
    """Its size, its media type, and whether it is opaque and of eight bits."""
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            is_plain = image.mode in ("L", "RGB") and not image.has_transparency_data
            size, media_type = image.size, image.get_format_mimetype() or ""
    except Exception:  # Pillow's parsers raise nearly anything on damaged bytes
        raise InputError(f"a picture is damaged, too large, or none of {', '.join(_FORMATS)}") from None
    if math.prod(size) > MAX_PIXELS:
        raise InputError(f"a picture has more than {MAX_PIXELS // 10**6} million pixels; scale it down")
    return size, media_type.replace("/mpo", "/jpeg"), is_plain and media_type in ("image/png", "image/jpeg")


def _decoded(data: bytes, is_plain: bool) -> Pixels:
    """Grey or BGR. OpenCV takes half the time, keeps grey as one channel, and needs no lock."""
    if is_plain and (pixels := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYCOLOR)) is not None:
        return np.asarray(pixels, np.uint8)
    try:
        with open_paged(data, None) as file, file.page(1) as page:
            return np.asarray(cv2.cvtColor(page.render(page.box, 1), cv2.COLOR_RGB2BGR), np.uint8)
    except PageError as error:
        raise InputError(str(error)) from None


def _scaled(size: Size, scale: float) -> Size:
    return math.ceil(size[0] * scale), math.ceil(size[1] * scale)


def _as_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
