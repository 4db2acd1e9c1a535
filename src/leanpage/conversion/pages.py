"""One page in, one result out. Whatever goes wrong is recorded on the page."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace

from leanpage.conversion.figures import cut_figure
from leanpage.conversion.hard.other_scripts import settle_scripts
from leanpage.conversion.hard.sheet import Sheet
from leanpage.conversion.lines import printed_lines
from leanpage.conversion.overlap import THREADS
from leanpage.conversion.reading import PageReader, PageReading
from leanpage.document.geometry import Affine, Box
from leanpage.document.model import Block, Kind, Page, Reader, Status
from leanpage.errors import PageError
from leanpage.layout.draft import Draft, PageDraft
from leanpage.layout.maths.finding import with_formulas
from leanpage.layout.page import lay_out
from leanpage.sources.pdf.file import PdfFile, PdfPage
from leanpage.sources.pictures import PictureFile, PicturePage

BLANK_CONTRAST = 48  # grey levels; show-through and paper grain stay below
GLANCE_PIXELS = 400  # along the longer side
_READING = threading.Semaphore(THREADS)  # more pages may be open, but only to wait for a server

Reread = Callable[[Sheet], list[Draft]]  # by a model, in part or whole


def convert_page(
    file: PdfFile | PictureFile, number: int, reader: PageReader, reread: Reread | None, with_lines: bool = True
) -> PageDraft:
    try:
        with file.page(number) as page:
            with _READING:
                reading = reader.read_pdf_page(page) if isinstance(page, PdfPage) else reader.read_picture(page)
            draft = _draft(page, number, reading, reread, with_lines)
        if isinstance(file, PdfFile):
            _note_file_faults(file, draft.page)
        return draft
    except PageError as error:
        reason = str(error)
    except MemoryError:
        reason = "there is not enough memory to read the page"
    except Exception as error:  # a fault of ours on one page must not cost the user the others
        reason = " ".join(f"internal error, please report it: {type(error).__name__}: {error}".split())
    return PageDraft(Page(number, 0, 0, Status.FAILED, reason=reason))


def _draft(
    page: PdfPage | PicturePage, number: int, reading: PageReading, reread: Reread | None, with_lines: bool
) -> PageDraft:
    content = reading.content
    if not content.words and isinstance(page, PdfPage) and (damage := page.damage()):
        raise PageError(damage)
    if isinstance(page, PdfPage):
        content = with_formulas(content, page.glyphs)
    drafts, styles = lay_out(content)
    if not content.words and not reading.problems:
        if _looks_blank(page):
            drafts = []
        elif not drafts:
            drafts = [Draft(Block(Kind.FIGURE, "", content.box, Reader.OCR))]
    if reread and drafts:
        drafts = reread(Sheet(number, page, reading, drafts))
    problems, notes = settle_scripts(drafts)
    reading.problems, reading.notes = problems + reading.problems, reading.notes + notes
    for draft in drafts:
        draft.words, draft.formula = [], None
    # Layout worked on the straightened page; boxes are given on the page as it lies, only stood upright.
    upright = Affine.quarter_turns(reading.turns, page.box.width, page.box.height)
    to_upright = reading.to_content.inverse().then(upright)
    for block in (draft.block for draft in drafts):
        if block.kind is Kind.FIGURE:
            block.image = cut_figure(page, reading, block.box)
        block.box = _placed(block.box, to_upright, content.box)
        for cell in block.table.cells if block.table else ():
            cell.box = _placed(cell.box, to_upright, content.box)
    status = Status.DEGRADED if reading.problems else Status.OK if drafts else Status.BLANK
    result = Page(number, round(content.width, 2), round(content.height, 2), status, notes=reading.notes)
    result.reason = "; ".join(dict.fromkeys(reading.problems)) or None
    result.unit, turns = ("pt", page.turns) if isinstance(page, PdfPage) else ("px", 0)
    result.skew = round(math.degrees(math.atan2(-to_upright.b, to_upright.a)), 3) or None
    result.lines = printed_lines(reading.content, to_upright) if with_lines else []
    if isinstance(page, PdfPage):
        result.widgets = [replace(one, box=_placed(one.box, upright, content.box)) for one in page.layer.widgets]
    result.rotation = 90 * ((turns + reading.turns) % 4)
    return PageDraft(result, drafts, styles)


def _placed(box: Box, frame: Affine, page: Box) -> Box:
    return Box(*(round(float(edge), 2) for edge in frame.box(box).clipped(page)))


def _looks_blank(page: PdfPage | PicturePage) -> bool:
    """No text was found. Is there anything else, the paper's edges and a few specks aside?"""
    inner = page.box.grown(-0.04 * page.box.width, -0.04 * page.box.height)
    shades = page.render(inner, GLANCE_PIXELS / max(inner.width, inner.height)).astype(int)
    return bool((abs(shades - shades.mean(axis=(0, 1))).max(axis=2) > BLANK_CONTRAST).mean() < 0.002)


def _note_file_faults(file: PdfFile, page: Page) -> None:
    if file.cut_short and page.status is Status.BLANK:
        page.status, page.reason = Status.FAILED, "the PDF is cut short, and nothing is left of this page"
    elif file.cut_short and page.status is Status.OK:
        page.status, page.reason = Status.DEGRADED, "the PDF is cut short, so some content may be missing"
    elif file.is_dynamic_form:
        page.status, page.reason = Status.DEGRADED, "this is the cover of an XFA form; print the form to a PDF first"
