"""What a format of input offers. It is light to import; each format loads its library only when a file is opened."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from leanpage.document.geometry import Box
from leanpage.document.model import Attachment, DocumentData, Metadata, Status

if TYPE_CHECKING:
    from leanpage.document.content import Glyph, OutlineEntry, Word
    from leanpage.document.pixels import Pixels
    from leanpage.sources.layer import Layer

SAMPLE_BYTES = 4096
LARGE_PIXELS = 24_000_000  # a page of more is first read at a smaller size, and only when there is memory for it
SCAN_SCALE, MOST_RENDERED_PIXELS = 4.2, 40_000_000  # a page in points is never drawn more finely


class Sample(NamedTuple):
    """The two ends of a file, by which its format is recognised."""

    head: bytes
    tail: bytes = b""  # empty where it would take another request to fetch


@dataclass(frozen=True, slots=True)
class SourceFormat:
    name: str  # as a message shows it
    suffixes: tuple[str, ...]  # in a folder, a file with one of these is reported if it does not open, and not skipped
    recognises: Callable[[Sample], bool]
    open: Callable[[BinaryIO, str | None], SourceFile]  # given the stream and the password; raises InputError


class SourcePage(ABC):
    """A page of a paged file, while it is open."""

    box: Box
    unit: str  # of the box: "pt" or "px"
    layer: Layer
    is_only_pixels = False  # its layer is empty, and OCR reads all of it
    pixel_scales: tuple[float, ...] = (1.0,)  # at which OCR may read such a page, from the cheapest
    turns = 0  # quarter turns clockwise by which it is given, from the way that a viewer shows it
    figure_scale = 1.0  # pixels for each unit, at which its figures are cut out
    label: str | None = None  # what the file calls it

    @abstractmethod
    def render(self, area: Box, scale: float) -> Pixels:
        """Part of the page, at `scale` pixels for each unit."""

    def glyphs(self, word: Word) -> list[Glyph]:
        """Empty unless the word stands as the layer gave it."""
        return []

    def damage(self, is_wordless: bool) -> str | None:
        """Why the page may show less than it should. One on which no word was found is looked at more closely."""
        return None


class SourceFile:
    def close(self) -> None:
        """The stream is closed by whoever opened it."""


class PagedFile(SourceFile, ABC):
    """Its pages are read one by one, in any order and by any thread: by their layer, by OCR and by a model."""

    page_count: int
    notes: tuple[str, ...] = ()  # for the user, about what of the file is no page

    @abstractmethod
    def page(self, number: int) -> AbstractContextManager[SourcePage]:
        """`number` counts from 1. Raises PageError."""

    @abstractmethod
    def most_pixels(self, number: int) -> int:
        """That reading a page may take, as far as can be told without opening it."""

    def outline(self) -> list[OutlineEntry]:
        return []

    def metadata(self) -> Metadata | None:
        return None

    def attachments(self) -> list[Attachment]:
        return []

    def fault(self, status: Status) -> tuple[Status, str] | None:
        """The status and reason that a fault of the whole file gives to a page that was read with `status`."""
        return None


class FlowingFile(SourceFile, ABC):
    """It states its own blocks, so it needs no OCR and no layout. A block may have a `locator` and no box."""

    @abstractmethod
    def document(self, name: str) -> DocumentData:
        """`name` is the file's, for the document's `source`. Raises InputError."""
