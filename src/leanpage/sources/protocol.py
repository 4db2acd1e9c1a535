"""What a format of input offers. It is light to import; each format loads its library only when a file is opened."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from leanpage.document.geometry import Box
from leanpage.document.model import Attachment, Metadata, Page, Status

if TYPE_CHECKING:
    from leanpage.document.content import Glyph, OutlineEntry, Word
    from leanpage.document.pixels import Pixels
    from leanpage.sources.layer import Layer

SAMPLE_BYTES = 4096
LARGE_PIXELS = 24_000_000  # a page of more is first read at a smaller size, and only when there is memory for it
SCAN_SCALE, MOST_RENDERED_PIXELS = 4.2, 40_000_000  # a page in points is never drawn more finely


class Sample(NamedTuple):
    """The two ends of a file, by which its format is recognised. Only plain text goes by its name."""

    head: bytes
    tail: bytes = b""  # empty where it would take another request to fetch
    suffix: str = ""  # in lower case


class OpenOptions(NamedTuple):
    password: str | None = None
    encoding: str | None = None  # of text that is not Unicode and declares none
    depth: int = 0  # how many mails it lies in


@dataclass(frozen=True, slots=True)
class SourceFormat:
    name: str  # as a message shows it
    suffixes: tuple[str, ...]  # in a folder, a file with one of these is reported if it does not open, and not skipped
    recognises: Callable[[Sample], bool]
    open: Callable[[BinaryIO, OpenOptions], SourceFile]  # raises InputError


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
    page_count: int
    notes: tuple[str, ...] = ()  # for the user, about what of the file is no page

    def numbers(self) -> Sequence[int]:
        """Of its pages. A hidden slide or sheet leaves a gap."""
        return range(1, self.page_count + 1)

    def outline(self) -> list[OutlineEntry]:
        return []

    def metadata(self) -> Metadata | None:
        return None

    def attachments(self) -> list[Attachment]:
        return []

    def close(self) -> None:
        """The stream is closed by whoever opened it."""


class PagedFile(SourceFile, ABC):
    """Its pages are read one by one, in any order and by any thread: by their layer, by OCR and by a model."""

    @abstractmethod
    def page(self, number: int) -> AbstractContextManager[SourcePage]:
        """`number` counts from 1. Raises PageError."""

    @abstractmethod
    def most_pixels(self, number: int) -> int:
        """That reading a page may take, as far as can be told without opening it."""

    @abstractmethod
    def as_pdf(self) -> BinaryIO:
        """The same pages, with no loss. Raises InputError."""

    def fault(self, status: Status) -> tuple[Status, str] | None:
        """The status and reason that a fault of the whole file gives to a page that was read with `status`."""
        return None


class AttachedPage(NamedTuple):
    """A page of a PDF or a picture that came with a mail."""

    file: PagedFile
    number: int  # in that file
    attachment: str


class FlowingFile(SourceFile, ABC):
    """It states its own blocks, each with a `locator` and no box, so only the pictures in it need reading."""

    saved_from: str | None = None  # for a saved document, the name of the file that it was read from
    shows_furniture = False  # a saved document says whether its headers and footers are rendered

    @abstractmethod
    def page(self, number: int) -> Page | AttachedPage:
        """Safe across threads. The caller leaves the page unchanged. Raises PageError and InputError."""

    def effort(self, number: int) -> float:
        """How many times as long as a printed page this one may take."""
        return 1.0


class StatedFile(FlowingFile):
    """One that is parsed whole when it is opened."""

    def __init__(self, pages: Sequence[Page], metadata: Metadata | None = None, notes: Sequence[str] = ()) -> None:
        self._pages, self._metadata = {page.number: page for page in pages}, metadata
        self.page_count, self.notes = max(self._pages, default=0), tuple(notes)

    def numbers(self) -> Sequence[int]:
        return sorted(self._pages)

    def page(self, number: int) -> Page:
        return self._pages[number]

    def effort(self, number: int) -> float:
        return 1 + sum(bool(block.image) for block in self._pages[number].blocks)

    def metadata(self) -> Metadata | None:
        return self._metadata
