"""The pages of a converted file as pictures, in the frame of the document's boxes."""

from collections.abc import Callable
from contextlib import ExitStack

import numpy as np

from leanpage.document.model import Page
from leanpage.document.pixels import Pixels
from leanpage.sources.opening import Content, open_source, printed_page
from leanpage.sources.protocol import OpenOptions, PagedFile, SourceFile
from leanpage.writers.registry import Original

MAX_PIXELS = 24_000_000
OVERLAY_PIXELS = 1600  # along the longer side


class PagePictures:
    """Opens the file when the first picture is asked for."""

    def __init__(self, content: Callable[[], Content], name: str, options: OpenOptions) -> None:
        self._stack, self._content, self._name, self._options = ExitStack(), content, name, options
        self._file: SourceFile | None = None

    @property
    def file(self) -> SourceFile:
        """Raises InputError."""
        self._file = self._file or self._stack.enter_context(open_source(self._content(), self._name, self._options))
        return self._file

    def upright(self, page: Page, scale: float) -> Pixels:
        """`scale` is in pixels for each unit of the page. Raises InputError and PageError."""
        with printed_page(self.file, page.number) as surface:
            pixels = surface.render(surface.box, min(scale, (MAX_PIXELS / surface.box.area) ** 0.5))
        return np.ascontiguousarray(np.rot90(pixels, surface.turns - page.rotation // 90))

    def fitted(self, page: Page, longer_side: int = OVERLAY_PIXELS) -> Pixels:
        return self.upright(page, longer_side / max(page.width, page.height))

    def original(self) -> Original | None:
        """None for a flowing file."""
        return Original(self.file.as_pdf(), self._options.password) if isinstance(self.file, PagedFile) else None

    def close(self) -> None:
        self._stack.close()
