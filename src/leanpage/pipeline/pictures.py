"""The pages of a converted file as pictures, in the frame of the document's boxes."""

from collections.abc import Callable
from contextlib import ExitStack

import numpy as np

from leanpage.document.model import Page
from leanpage.document.pixels import Pixels
from leanpage.sources.opening import Content, open_paged
from leanpage.sources.protocol import PagedFile

MAX_PIXELS = 24_000_000
OVERLAY_PIXELS = 1600  # along the longer side


class PagePictures:
    """Opens the file when the first picture is asked for."""

    def __init__(self, content: Callable[[], Content], password: str | None) -> None:
        self._content, self._password, self._stack = content, password, ExitStack()
        self._file: PagedFile | None = None

    def upright(self, page: Page, scale: float) -> Pixels:
        """`scale` is in pixels for each unit of the page. Raises InputError and PageError."""
        self._file = self._file or self._stack.enter_context(open_paged(self._content(), self._password))
        with self._file.page(page.number) as surface:
            pixels = surface.render(surface.box, min(scale, (MAX_PIXELS / surface.box.area) ** 0.5))
        return np.ascontiguousarray(np.rot90(pixels, surface.turns - page.rotation // 90))

    def fitted(self, page: Page, longer_side: int = OVERLAY_PIXELS) -> Pixels:
        return self.upright(page, longer_side / max(page.width, page.height))

    def close(self) -> None:
        self._stack.close()
