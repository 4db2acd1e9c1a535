"""What workers do for a file: open it, read each page, and assemble the outputs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from leanpage.batch.products import Material
from leanpage.batch.resume.packing import IN_MEMORY, kept, pack, unpack
from leanpage.batch.workers.bench import Bench, Input
from leanpage.conversion.document import Document
from leanpage.conversion.pages import convert_page
from leanpage.conversion.pipeline import Survey, finished_pages, survey
from leanpage.conversion.saved import is_saved_document, saved_document, with_chosen_pages
from leanpage.document.model import Page, Status, Usage
from leanpage.errors import InputError
from leanpage.layout.draft import PageDraft

if TYPE_CHECKING:
    from leanpage.inference.meter import Place
    from leanpage.inference.questions import Forecast

MAX_LISTED_PAGES = 12
PAGES_A_DEADLINE = 100  # that are assembled in the time that one page may take to read
FLUSH_BYTES = 1 << 20
_HEAD_BYTES = 4096

Batch = list[tuple[int, str, bytes]]  # saved pages, with their numbers and statuses


@dataclass(frozen=True, slots=True)
class Open:
    input: Input
    deadlines = 1.0

    def run(self, bench: Bench) -> Survey | None:
        """None for a saved document, which has no pages to read."""
        if bench.product.takes_saved and is_saved_document(self.input.path or bench.line.call("read", 0, _HEAD_BYTES)):
            return None
        with bench.opened(self.input) as opened:
            return survey(opened.file, bench.options)


@dataclass(frozen=True, slots=True)
class SavedPage:
    status: Status
    data: bytes
    sent_whole: "list[tuple[Place, Forecast]]" = field(default_factory=list)

    @staticmethod
    def failed(number: int, reason: str) -> "SavedPage":
        return SavedPage(Status.FAILED, pack(PageDraft(Page(number, 0, 0, Status.FAILED, reason=reason))))


@dataclass(frozen=True, slots=True)
class Read:
    input: Input
    number: int
    deadlines = 1.0

    def run(self, bench: Bench) -> SavedPage:
        with bench.opened(self.input) as opened:
            if bench.options.mode == "fast" or not bench.product.rereads_pages:
                draft = convert_page(opened.file, self.number, opened.reader, None, bench.product.needs_lines)
            else:
                from leanpage.conversion.modelling import Rereader

                with closing(Rereader(bench, bench.options.mode, self.input.name)) as reread:
                    draft = convert_page(opened.file, self.number, opened.reader, reread, bench.product.needs_lines)
        return SavedPage(draft.page.status, pack(draft), bench.pages_sent_whole)


@dataclass(frozen=True, slots=True)
class Assembled:
    """The outputs follow one another in one run of bytes, of which the host already has all but the tail."""

    sizes: list[tuple[str, int]]  # by what follows the stem
    tail: bytes
    pages: int
    notes: list[str]
    problems: list[str]


@dataclass(frozen=True, slots=True)
class Assemble:
    input: Input
    survey: Survey | None
    first: Batch
    stem: str | None

    @property
    def deadlines(self) -> float:
        pages = len(self.survey.numbers) if self.survey else self.input.size // FLUSH_BYTES * PAGES_A_DEADLINE // 10
        return 1 + pages // PAGES_A_DEADLINE

    def run(self, bench: Bench) -> Assembled:
        options, outputs = bench.options, _Outputs(bench)
        document, pages = self._converted(bench, self.survey) if self.survey else self._loaded(bench)
        tally = _Tally(document)
        source = partial(bench.source, self.input) if self.survey else None
        model = None if options.mode == "fast" else bench
        material = Material(document, tally.counted(pages), source, options, model, self.stem, outputs.put)
        problems = bench.product.make(material)
        return Assembled(outputs.sizes, bytes(outputs.tail), tally.pages, document.notes, tally.problems() + problems)

    def _converted(self, bench: Bench, found: Survey) -> tuple[Document, Iterable[Page]]:
        drafts = _SavedDrafts(bench, self.first, len(found.numbers))
        if all(draft.page.status is Status.FAILED for draft in drafts):
            raise InputError(next(iter(drafts)).page.reason)
        furniture = bench.options.include_headers_footers
        document = Document(self.input.name, [], Usage(), furniture, found.notes, found.attachments)
        pages = list(drafts) if len(drafts) <= IN_MEMORY else drafts
        return document, finished_pages(pages, found.outline, bench.options, kept, bench.product.needs_languages)

    def _loaded(self, bench: Bench) -> tuple[Document, Iterable[Page]]:
        source = bench.source(self.input)
        whole = source if isinstance(source, Path) else source.read()
        document = with_chosen_pages(saved_document(whole, self.input.name), bench.options)
        return replace(document, pages=[], usage=Usage()), document.pages


class _SavedDrafts:
    """Fetched from the run a few at a time, whenever they are gone through."""

    def __init__(self, bench: Bench, first: Batch, count: int) -> None:
        self._bench, self._first, self._count = bench, first, count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[PageDraft]:
        batch, left = self._first, self._count
        while True:
            yield from (unpack(data) for _, _, data in batch)
            if (left := left - len(batch)) <= 0:
                return
            batch = self._bench.line.call("pages", batch[-1][0])


class _Outputs:
    def __init__(self, bench: Bench) -> None:
        self._bench, self._sent = bench, 0
        self.sizes: list[tuple[str, int]] = []
        self.tail = bytearray()

    def put(self, name: str, parts: Iterable[bytes]) -> None:
        start = self._sent + len(self.tail)
        for part in parts:
            self.tail += part
            if len(self.tail) > FLUSH_BYTES:
                self._bench.line.call("put", self._sent, bytes(self.tail))
                self._sent, self.tail = self._sent + len(self.tail), bytearray()
        self.sizes.append((name, self._sent + len(self.tail) - start))


class _Tally:
    def __init__(self, document: Document) -> None:
        self._document, self.pages = document, 0
        self._troubled: defaultdict[tuple[Status, str | None], list[str]] = defaultdict(list)

    def counted(self, pages: Iterable[Page]) -> Iterator[Page]:
        for page in pages:
            self.pages += 1
            self._document.usage = sum((block.usage for block in page.blocks if block.usage), self._document.usage)
            if page.status in (Status.DEGRADED, Status.FAILED):
                self._troubled[page.status, page.reason].append(str(page.number))
            yield page

    def problems(self) -> list[str]:
        return [
            f"page{'s' * (len(numbers) > 1)} {', '.join(numbers[:MAX_LISTED_PAGES])}"
            f"{' and more' * (len(numbers) > MAX_LISTED_PAGES)} {status}: {reason}"
            for (status, reason), numbers in self._troubled.items()
        ]
