"""What workers do for a file: open it, read or price each page, assemble the pages, and find fields.

The caller only names these tasks, so the code that does their work is imported where it is used.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic

from leanpage.document.model import DocumentData, Page
from leanpage.executors.context import TaskContext
from leanpage.executors.host import FileHost
from leanpage.executors.inputs import FileRef
from leanpage.executors.open_files import content_of
from leanpage.executors.outputs import Assembly, Output
from leanpage.executors.packing import IN_MEMORY, spooled
from leanpage.executors.protocol import Channel, R
from leanpage.executors.stores import SavedPage
from leanpage.pipeline.whole_file import FileInfo, info_of
from leanpage.sources.opening import paged
from leanpage.sources.protocol import LARGE_PIXELS, FlowingFile

if TYPE_CHECKING:
    from leanpage.extraction.pipeline import CheapReading, FoundFields
    from leanpage.extraction.schema import Schema
    from leanpage.extraction.settings import FieldSettings
    from leanpage.layout.document import Buffer
    from leanpage.layout.draft import PageDraft
    from leanpage.pipeline.model_reader import Forecasts
    from leanpage.pipeline.page import SecondReading
    from leanpage.pipeline.pictures import PagePictures
    from leanpage.vlm.profiles.profile import Profile
    from leanpage.vlm.questions import Forecast, Place

PAGES_A_TIMEOUT = 100  # that are assembled in the time that one page may take to read
CHARACTERS_A_PAGE = 1000  # of a flowing file, when it is searched for fields
FLOWING_BYTES_A_TIMEOUT, MOST_TO_OPEN = 5_000_000, 5  # such a file is parsed when it is opened


@dataclass(frozen=True, slots=True)
class InspectFile:
    file: FileRef

    @property
    def timeouts(self) -> float:
        return min(1 + self.file.size // FLOWING_BYTES_A_TIMEOUT, MOST_TO_OPEN)

    def run(self, context: TaskContext) -> FileInfo:
        with context.files.opened(self.file, context.channel) as opened:
            return info_of(opened.file, self.file.options.pages)


@dataclass(frozen=True, slots=True)
class PageResult:
    page: SavedPage
    baselines: Sequence[tuple[Place, Forecast]] = ()  # what sending it whole would have taken, for the ledger
    forecasts: Forecasts | None = None


@dataclass(frozen=True, slots=True)
class ReadPage:
    file: FileRef
    number: int
    with_lines: bool
    with_model: bool
    timeouts: float = 1.0

    def run(self, context: TaskContext) -> PageResult:
        if not self.with_model:
            return PageResult(_read(self.file, self.number, context, None, self.with_lines))
        from leanpage.pipeline.model_reader import ModelReader

        reader = ModelReader(context, self.file.options.mode, self.file.name)
        return PageResult(_read(self.file, self.number, context, reader, self.with_lines), reader.baselines)


@dataclass(frozen=True, slots=True)
class ForecastPage:
    file: FileRef
    number: int
    profile: Profile
    timeouts: float = 1.0

    def run(self, context: TaskContext) -> PageResult:
        from leanpage.pipeline.model_reader import Forecaster

        forecaster = Forecaster(self.profile, self.file.options.mode)
        return PageResult(_read(self.file, self.number, context, forecaster, False), forecasts=forecaster.forecasts)


@dataclass(frozen=True, slots=True)
class Assemble(Generic[R]):
    file: FileRef
    info: FileInfo
    first: list[SavedPage]  # the others are fetched
    output: Output[R]
    include_headers_footers: bool
    with_model: bool

    @property
    def timeouts(self) -> float:
        return max(self.info.efforts.values(), default=1) + len(self.info.numbers) // PAGES_A_TIMEOUT

    def run(self, context: TaskContext) -> R:
        document, pages = self._finished(context)
        document.include_headers_footers = self.include_headers_footers or self.info.shows_furniture
        model = context if self.with_model else None
        with closing(pictures_of(self.file, context)) as pictures:
            pages, shown = _with_usage_added(pages, document), pictures if self.info.saved_from is None else None
            return self.output.make(Assembly(document, pages, shown, self.file.options, model, context.channel))

    def _finished(self, context: TaskContext) -> tuple[DocumentData, Iterable[Page]]:
        from leanpage.pipeline.finishing import finished_pages

        info, needs = self.info, self.output.requirements
        drafts = _SavedDrafts(context.channel, self.first, len(info.numbers))
        spools = needs.spools and len(drafts) > IN_MEMORY
        buffer: Buffer = spooled if spools else list
        languages = self.file.options.lang if needs.languages else None
        source = self.file.name if info.saved_from is None else info.saved_from
        document = DocumentData(
            source, [], notes=list(info.notes), attachments=info.attachments, metadata=info.metadata
        )
        return document, finished_pages(drafts if spools else list(drafts), info, languages, buffer)


@dataclass(frozen=True, slots=True)
class _FieldsTask:
    file: FileRef
    document: DocumentData
    schema: Schema
    settings: FieldSettings
    has_pictures: bool

    @property
    def timeouts(self) -> float:
        stated = sum(len(block.text) for page in self.document.pages if not page.width for block in page.blocks)
        return 1 + (len(self.document.pages) + stated // CHARACTERS_A_PAGE) // PAGES_A_TIMEOUT

    @contextmanager
    def _readings(self, context: TaskContext, splits: bool = False) -> Iterator[list[CheapReading]]:
        from leanpage.extraction.pipeline import readings_of

        with closing(pictures_of(self.file, context)) as pictures:
            shown = pictures if self.has_pictures else None
            yield readings_of(self.document, shown, self.schema, self.settings, context.channel.waiting, splits)


@dataclass(frozen=True, slots=True)
class FindFields(_FieldsTask):
    with_model: bool

    def run(self, context: TaskContext) -> FoundFields:
        with self._readings(context) as readings:
            return readings[0].completed(context if self.with_model else None)


@dataclass(frozen=True, slots=True)
class ForecastFields(_FieldsTask):
    profile: Profile
    splits: bool

    def run(self, context: TaskContext) -> list[Forecasts]:
        from leanpage.extraction.served.pricing import forecasts_of

        with self._readings(context, self.splits) as readings:
            return [forecasts_of(one.plan, self.schema, self.settings.mode, self.profile) for one in readings]


def pictures_of(file: FileRef, context: TaskContext) -> PagePictures:
    from leanpage.pipeline.pictures import PagePictures

    return PagePictures(lambda: content_of(file, context.channel), file.name, file.open_options)


def _read(
    file: FileRef, number: int, context: TaskContext, second: SecondReading | None, with_lines: bool
) -> SavedPage:
    from leanpage.pipeline.page import convert_page

    with context.files.opened(file, context.channel) as opened:
        if isinstance(opened.file, FlowingFile):
            from leanpage.pipeline.flowing_page import convert_flowing_page

            return SavedPage.of(convert_flowing_page(opened.file, number, opened.reader, second, with_lines))
        draft = convert_page(source := paged(opened.file), number, opened.reader, second, with_lines)
        if source.most_pixels(number) > LARGE_PIXELS:
            context.note_large_page()
        return SavedPage.of(draft)


def _with_usage_added(pages: Iterable[Page], document: DocumentData) -> Iterator[Page]:
    for page in pages:
        document.usage = sum((block.usage for block in page.blocks if block.usage), document.usage)
        yield page


class _SavedDrafts:
    """Fetched from the host a few at a time, whenever they are gone through."""

    def __init__(self, channel: Channel, first: list[SavedPage], count: int) -> None:
        self._channel, self._first, self._count = channel, first, count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[PageDraft]:
        batch, left = self._first, self._count
        while True:
            yield from (page.draft() for page in batch)
            if (left := left - len(batch)) <= 0:
                return
            batch = self._channel.call(FileHost.pages, batch[-1].number)
