"""The pages of a converted file as pictures, in the frame of the document's boxes."""

from contextlib import ExitStack
from typing import TYPE_CHECKING

import numpy as np

from leanpage.document.model import Page
from leanpage.document.pixels import Pixels
from leanpage.sources.opening import Source, open_source
from leanpage.sources.pdf.file import PdfFile, PdfPage

if TYPE_CHECKING:
    from leanpage.sources.pictures import PictureFile

MAX_PIXELS = 24_000_000


class PagePictures:
    """Opens the file when the first picture is asked for."""

    def __init__(self, source: Source | None, password: str | None, name: str = "") -> None:
        self._source, self._password, self.name = source, password, name
        self._stack = ExitStack()
        self._file: PdfFile | PictureFile | None = None

    def upright(self, page: Page, scale: float) -> Pixels:
        """`scale` is in pixels for each unit of the page."""
        assert self._source is not None
        self._file = self._file or self._stack.enter_context(open_source(self._source, self._password))
        with self._file.page(page.number) as surface:
            pixels = surface.render(surface.box, min(scale, (MAX_PIXELS / surface.box.area) ** 0.5))
            turns = page.rotation // 90 - (surface.turns if isinstance(surface, PdfPage) else 0)
        return np.ascontiguousarray(np.rot90(pixels, -turns))

    def close(self) -> None:
        self._stack.close()
