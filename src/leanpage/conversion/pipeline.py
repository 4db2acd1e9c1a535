"""The one pipeline behind the command line and the library."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Unpack

from leanpage.conversion.block_languages import with_languages
from leanpage.conversion.document import Document
from leanpage.conversion.options import Arguments, Options, resolve_options
from leanpage.conversion.overlap import overlapped
from leanpage.conversion.pages import Reread, convert_page
from leanpage.conversion.pictures import PagePictures
from leanpage.conversion.reading import PageReader
from leanpage.document.content import OutlineEntry
from leanpage.document.model import Attachment, Page, Status, Usage
from leanpage.errors import InputError
from leanpage.layout.document import Keep, Pages, finished
from leanpage.layout.draft import PageDraft
from leanpage.ocr.reader import Ocr
from leanpage.sources.opening import MAX_PAGES, Source, name_of, open_source
from leanpage.sources.pdf.file import PdfFile
from leanpage.sources.pictures import PictureFile

if TYPE_CHECKING:
    from leanpage.inference.asking import Model

OVERLAY_PIXELS = 1600  # along the longer side

# Given each page as it is done, in any order and thread, and how many there are. To cancel, it raises.
OnPage = Callable[[PageDraft, int], None]


@dataclass(frozen=True, slots=True)
class Survey:
    """What is known of a file before any page is read."""

    numbers: list[int]  # of the pages to read
    notes: list[str]
    outline: list[OutlineEntry]
    attachments: list[Attachment]


def convert(source: Source, **options: Unpack[Arguments]) -> Document:
    """Convert a PDF or picture, given as a path, bytes or a binary stream. The call is one run, with one budget.

    An option that is left out or None comes from its LEANPAGE_* variable, leanpage.toml or the default.
    Raises InputError if no page can be read. If only some cannot, look at each page's `status`.
    """
    resolved = resolve_options(**options)
    with opened_model(resolved) as model:
        document = convert_with(source, resolved, name_of(source), model)
        document.notes += model.meter.problems() if model else ()
    return document


@contextmanager
def opened_model(options: Options) -> Iterator["Model | None"]:
    """The model of one run. Raises UsageError."""
    if options.mode == "fast":
        yield None
        return
    from leanpage.inference.asking import Model

    model = Model(options.model_settings())
    try:
        yield model
    finally:
        model.meter.release()


def convert_with(
    source: Source, options: Options, name: str, model: "Model | None", on_page: OnPage | None = None
) -> Document:
    if model:
        from leanpage.conversion.modelling import Rereader

        with closing(Rereader(model, options.mode, name)) as reread:
            drafts, outline, notes, attachments = read_pages(source, options, name, reread, on_page)
    else:
        drafts, outline, notes, attachments = read_pages(source, options, name, None, on_page)
    pages = list(finished_pages(drafts, outline, options, list))
    usage = sum((block.usage for page in pages for block in page.blocks if block.usage), Usage())
    return Document(name, pages, usage, options.include_headers_footers, notes, attachments)


def read_pages(
    source: Source, options: Options, name: str, reread: Reread | None, on_page: OnPage | None = None
) -> tuple[list[PageDraft], list[OutlineEntry], list[str], list[Attachment]]:
    """The pages, the file's bookmarks, notes for the user, and the invoice data that the file carries."""
    try:
        with open_source(source, options.password) as file:
            found, reader = survey(file, options), page_reader(options)

            def read(number: int) -> PageDraft:
                draft = convert_page(file, number, reader, reread)
                if on_page:
                    on_page(draft, len(found.numbers))
                return draft

            drafts = list(overlapped(read, found.numbers, options.requests_at_once))
        if all(draft.page.status is Status.FAILED for draft in drafts):
            raise InputError(drafts[0].page.reason)
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error.__cause__
    return drafts, found.outline, found.notes, found.attachments


def finished_pages(
    drafts: Pages, outline: list[OutlineEntry], options: Options, keep: Keep, languages: bool = True
) -> Iterator[Page]:
    """All that is decided across pages. The command's workers come through here too, with a `keep` that uses a disk."""
    pages = finished(drafts, outline, keep)
    return with_languages(pages, options.lang, keep) if languages else pages


def page_reader(options: Options) -> PageReader:
    """For one document."""
    return PageReader(Ocr(options.ocr_precision, options.lang, options.models_dir))


def survey(file: PdfFile | PictureFile, options: Options) -> Survey:
    """Raises InputError."""
    numbers, notes = _chosen_pages(options, file.page_count)
    if len(numbers) > MAX_PAGES:
        raise InputError(f"it has {len(numbers):,} pages, and the limit is {MAX_PAGES:,}; take a part with --pages")
    if isinstance(file, PdfFile):
        return Survey(numbers, notes, file.outline(), file.attachments())
    return Survey(numbers, notes, [], [])


def overlays(source: Source, options: Options, pages: Iterable[Page]) -> Iterator[tuple[int, bytes]]:
    """Each page's number, and a PNG of it with its blocks drawn on."""
    from leanpage.render.overlay import draw_overlay

    with closing(PagePictures(source, options.password)) as pictures:
        for page in pages:
            if page.status is not Status.FAILED:
                pixels = pictures.upright(page, OVERLAY_PIXELS / max(page.width, page.height))
                yield page.number, draw_overlay(pixels, page)


def _chosen_pages(options: Options, count: int) -> tuple[list[int], list[str]]:
    if options.pages is None:
        return list(range(1, count + 1)), []
    fault = f"pages {options.pages} were asked for, but the file has only {count}"
    if not (numbers := options.pages.within(count)):
        raise InputError(fault)
    return numbers, [fault] if options.pages.exceeds(count) else []
