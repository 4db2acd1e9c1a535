"""The decisions that need every page: furniture, heading levels, and what goes on from page to page."""

from collections import Counter
from collections.abc import Sequence

from leanpage.document.content import OutlineEntry
from leanpage.document.model import Page
from leanpage.layout.draft import PageDraft
from leanpage.layout.flow import link_continuations, nest_lists
from leanpage.layout.furniture import label_furniture
from leanpage.layout.headings import label_headings
from leanpage.layout.lines import Style, body_style

ENOUGH_TEXT = 600  # characters from which a page has a body style of its own


def finish(pages: Sequence[PageDraft], outline: Sequence[OutlineEntry] = ()) -> list[Page]:
    bodies = _body_styles(pages)
    label_furniture(pages, [body.size for body in bodies])
    label_headings(pages, bodies, outline)
    link_continuations(pages)
    nest_lists(pages)
    for page in pages:
        page.page.blocks = [draft.block for draft in page.drafts]
    return [page.page for page in pages]


def _body_styles(pages: Sequence[PageDraft]) -> list[Style]:
    """Each page is judged against the document's body text, or its own where that is larger or was measured."""
    overall: Counter[Style] = Counter()
    for page in pages:
        overall.update(page.styles)
    usual = body_style(overall)
    bodies = []
    for page in pages:
        own = body_style(page.styles)
        differs = own.size > usual.size or own.measured or usual.measured
        bodies.append(own if differs and page.styles.total() > ENOUGH_TEXT else usual)
    return bodies
