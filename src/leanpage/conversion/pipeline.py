"""The one pipeline behind the command line and the library."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from leanpage.conversion.document import Document
from leanpage.conversion.options import Options, resolve_options
from leanpage.conversion.overlap import overlapped
from leanpage.conversion.pages import Reread, convert_page
from leanpage.conversion.reading import PageReader
from leanpage.document.model import Page, Status, Usage
from leanpage.errors import InputError
from leanpage.layout.document import finish
from leanpage.ocr.reader import Ocr
from leanpage.sources.opening import Source, name_of, open_source
from leanpage.sources.pdf.file import PdfFile, PdfPage

OVERLAY_PIXELS = 1600  # along the longer side


def convert(
    source: Source,
    *,
    mode: str | None = None,
    pages: str | int | Iterable[int] | None = None,
    password: str | None = None,
    include_headers_footers: bool | None = None,
    ocr_precision: str | None = None,
) -> Document:
    """Convert a PDF or picture, given as a path, bytes or a binary stream.

    An option left at None comes from its LEANPAGE_* variable, leanpage.toml or the default.
    Raises InputError if no page can be read. If only some cannot, look at each page's `status`.
    """
    options = resolve_options(
        mode=mode,
        pages=pages,
        password=password,
        include_headers_footers=include_headers_footers,
        ocr_precision=ocr_precision,
    )
    return convert_with(source, options, name_of(source))


def convert_with(source: Source, options: Options, name: str) -> Document:
    try:
        with open_source(source, options.password) as file:
            numbers, notes = _chosen_pages(options, file.page_count)
            reader, reread = PageReader(Ocr(options.ocr_precision)), _rereading(options)
            drafts = list(overlapped(lambda number: convert_page(file, number, reader, reread), numbers))
            outline = file.outline() if isinstance(file, PdfFile) else []
        if all(draft.page.status is Status.FAILED for draft in drafts):
            raise InputError(drafts[0].page.reason)
    except InputError as error:
        raise type(error)(f"{name}: {error}") from error.__cause__
    pages = finish(drafts, outline)
    usage = sum((block.usage for page in pages for block in page.blocks if block.usage), Usage())
    return Document(name, pages, usage, options.include_headers_footers, notes)


def _rereading(options: Options) -> Reread | None:
    if options.mode == "fast":
        return None
    from leanpage.conversion.hard.regions import with_regions_read
    from leanpage.conversion.hard.whole_page import read_whole
    from leanpage.inference.embedded import embedded_model

    read = read_whole if options.mode == "full" else with_regions_read
    return partial(read, model=embedded_model(options.ocr_precision))


def overlays(source: Source, options: Options, pages: Iterable[Page]) -> Iterator[tuple[int, bytes]]:
    """Each page's number, and a PNG of it with its blocks drawn on."""
    from leanpage.render.overlay import draw_overlay

    with open_source(source, options.password) as file:
        for page in pages:
            if page.status is not Status.FAILED:
                with file.page(page.number) as surface:
                    pixels = surface.render(surface.box, OVERLAY_PIXELS / max(page.width, page.height))
                    turns = page.rotation // 90 - (surface.turns if isinstance(surface, PdfPage) else 0)
                yield page.number, draw_overlay(np.rot90(pixels, -turns), page)


def _chosen_pages(options: Options, count: int) -> tuple[list[int], list[str]]:
    if options.pages is None:
        return list(range(1, count + 1)), []
    fault = f"pages {options.pages} were asked for, but the file has only {count}"
    if not (numbers := options.pages.within(count)):
        raise InputError(fault)
    return numbers, [fault] if options.pages.exceeds(count) else []
