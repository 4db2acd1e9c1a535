"""One page in, one result out. Whatever goes wrong is recorded on the page."""

import math
from collections.abc import Callable
from dataclasses import replace

from leanpage.document.geometry import Affine, Box
from leanpage.document.mesh import Mesh
from leanpage.document.model import Block, Kind, Page, Reader, Status
from leanpage.errors import PageError, as_internal
from leanpage.layout.draft import Draft, PageDraft
from leanpage.layout.maths.finding import with_formulas, with_scanned_numbers
from leanpage.layout.page import lay_out
from leanpage.pipeline.figures import cut_figure
from leanpage.pipeline.lines import printed_lines
from leanpage.pipeline.quality import is_unclear, low_quality_reason, page_quality
from leanpage.pipeline.reading import PageReader
from leanpage.pipeline.regions.open_page import OpenPage
from leanpage.pipeline.regions.other_scripts import settle_scripts
from leanpage.pipeline.regions.table_doubts import table_doubts
from leanpage.sources.protocol import PagedFile, SourcePage

BLANK_CONTRAST = 48  # grey levels; show-through and paper grain stay below
GLANCE_PIXELS = 400  # along the longer side

SecondReading = Callable[[OpenPage], list[Draft]]  # by a model, in part or whole


def convert_page(
    file: PagedFile, number: int, reader: PageReader, second_reading: SecondReading | None, with_lines: bool
) -> PageDraft:
    try:
        with file.page(number) as page:
            draft = _draft(page, number, reader, second_reading, with_lines)
        if fault := file.fault(draft.page.status):
            draft.page.status, draft.page.reason = fault
        return draft
    except PageError as error:
        reason = str(error)
    except MemoryError:
        reason = "there is not enough memory to read the page"
    except Exception as error:  # a fault of ours on one page must not cost the user the others
        reason = as_internal(error)
    return failed_page(number, reason)


def failed_page(number: int, reason: str) -> PageDraft:
    return PageDraft(Page(number, 0, 0, Status.FAILED, reason=reason))


def _draft(
    page: SourcePage, number: int, reader: PageReader, second_reading: SecondReading | None, with_lines: bool
) -> PageDraft:
    reading, min_quality = reader.read(page), reader.options.min_quality
    content, surface = reading.content, reading.flat or page
    if damage := page.damage(is_wordless=not content.words):
        if not content.words:
            raise PageError(damage)
        reading.problems.append(f"{damage}, so some text may be missing or wrong")
    if not page.is_only_pixels:
        content = with_formulas(content, page.glyphs)
    drafts, styles = lay_out(with_scanned_numbers(content))
    if not content.words and not reading.problems:
        if _looks_blank(page):
            drafts = []
        elif not drafts:
            drafts = [Draft(Block(Kind.FIGURE, "", content.box, Reader.OCR))]
    if second_reading and drafts:
        drafts = second_reading(OpenPage(number, surface, reading, drafts, min_quality))
    quality = page_quality(drafts, reading.missed) if drafts else 1.0
    problems, notes = settle_scripts(drafts)
    reading.problems, reading.notes = problems + reading.problems, reading.notes + notes
    if quality < min_quality and (not problems or is_unclear(reading, min_quality)):
        reading.problems.insert(0, low_quality_reason(reading))
    for draft in drafts:
        if draft.block.table and (doubts := table_doubts(draft.block.table)):
            note = f"a table in doubt: {', and '.join(doubts)}"
            if not any(other.startswith(note) for other in draft.block.notes):  # routing may have said so
                draft.block.notes.append(note)
        draft.words, draft.formula = [], None
    # Layout worked on the straightened page; boxes are given on the page as it lies, only stood upright.
    upright = Affine.quarter_turns(reading.turns, page.box.width, page.box.height)
    whole, back = upright.box(page.box), reading.to_content.inverse()
    mesh = reading.flat.mesh.reframed(back, content.width, content.height, upright) if reading.flat else None
    to_upright = mesh or back.then(upright)
    for block in (draft.block for draft in drafts):
        if block.kind is Kind.FIGURE:
            block.image = cut_figure(surface, reading, block.page_box)
            block.description = _description(page, back.box(block.page_box))
        block.box = _placed(block.page_box, to_upright, whole)
        for cell in block.table.cells if block.table else ():
            cell.box = _placed(cell.page_box, to_upright, whole)
    status = Status.DEGRADED if reading.problems else Status.OK if drafts else Status.BLANK
    result = Page(
        number, round(whole.width, 2), round(whole.height, 2), status, notes=reading.notes, mesh=mesh, quality=quality
    )
    result.reason = "; ".join(dict.fromkeys(reading.problems)) or None
    result.unit, result.label = page.unit, page.label if page.label != str(number) else None
    if isinstance(to_upright, Affine):
        result.skew = round(math.degrees(math.atan2(-to_upright.b, to_upright.a)), 3) or None
    result.lines = printed_lines(reading.content, to_upright) if with_lines else []
    result.widgets = [replace(one, box=_placed(one.box, upright, whole)) for one in page.layer.widgets]
    result.text_layer = reading.text_layer
    result.rotation = 90 * ((page.turns + reading.turns) % 4)
    return PageDraft(result, drafts, styles)


def _description(page: SourcePage, figure: Box) -> str | None:
    texts = (text for box, text in page.layer.descriptions if box.share_inside(figure) > 0.5)
    return " ".join(dict.fromkeys(texts)) or None


def _placed(box: Box, frame: Affine | Mesh, page: Box) -> Box:
    return Box(*(round(float(edge), 2) for edge in frame.box(box).clipped(page)))


def _looks_blank(page: SourcePage) -> bool:
    """No text was found. Is there anything else, the paper's edges and a few specks aside?"""
    inner = page.box.grown(-0.04 * page.box.width, -0.04 * page.box.height)
    shades = page.render(inner, GLANCE_PIXELS / max(inner.width, inner.height)).astype(int)
    return bool((abs(shades - shades.mean(axis=(0, 1))).max(axis=2) > BLANK_CONTRAST).mean() < 0.002)
