"""What the server has done in a worker besides converting, since it opens no client's file in its own process."""

from contextlib import closing
from dataclasses import dataclass

from leanpage.document.model import DocumentData, Image, Page
from leanpage.document.pixels import Pixels
from leanpage.executors.context import TaskContext
from leanpage.executors.inputs import FileRef
from leanpage.executors.tasks import PAGES_A_TIMEOUT, pictures_of
from leanpage.pipeline.figures import packed
from leanpage.sources.opening import paged
from leanpage.writers.registry import Original, Writer


@dataclass(frozen=True, slots=True)
class DrawPage:
    file: FileRef
    page: Page
    longer_side: int  # in pixels
    timeouts = 1.0

    def run(self, context: TaskContext) -> Image:
        with closing(pictures_of(self.file, context)) as pictures:
            return packed(pictures.fitted(self.page, self.longer_side))


@dataclass(frozen=True, slots=True)
class DecodePicture:
    file: FileRef
    timeouts = 1.0

    def run(self, context: TaskContext) -> Pixels | None:
        """None unless the file is a single picture."""
        with context.files.opened(self.file, context.channel) as opened, (file := paged(opened.file)).page(1) as page:
            return page.render(page.box, 1) if page.is_only_pixels and file.page_count == 1 else None


@dataclass(frozen=True, slots=True)
class WriteOnOriginal:
    file: FileRef
    document: DocumentData
    writer: Writer

    @property
    def timeouts(self) -> float:
        return 1 + len(self.document.pages) // PAGES_A_TIMEOUT

    def run(self, context: TaskContext) -> tuple[bytes, list[str]]:
        with closing(pictures_of(self.file, context)) as pictures:
            return written(self.document, self.writer, pictures.original())


def written(document: DocumentData, writer: Writer, original: Original | None) -> tuple[bytes, list[str]]:
    """The file, and what the writer had to say of it."""
    before = len(document.notes)
    return b"".join(writer.write(document, document.pages, original)), document.notes[before:]
