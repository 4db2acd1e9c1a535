"""The decisions that need every page: furniture, heading levels, and what goes on from page to page."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from leanpage.document.content import OutlineEntry
from leanpage.document.geometry import Box
from leanpage.document.model import Kind, Page
from leanpage.layout.draft import Draft, PageDraft, Regions
from leanpage.layout.flow import with_continuations_linked, with_lists_nested
from leanpage.layout.footnotes import link_footnotes
from leanpage.layout.furniture import Repeats
from leanpage.layout.headings import Headings
from leanpage.layout.lines import Style, body_style
from leanpage.layout.roles.assigning import classify, take_roles

ENOUGH_TEXT = 600  # characters from which a page has a body style of its own
_PLACES = {Kind.HEADER: -1, Kind.FOOTNOTE: 1, Kind.FOOTER: 2}  # before and after the body

T = TypeVar("T")


class Buffer(Protocol):
    def __call__(self, items: Iterable[T], /) -> Iterable[T]:
        """Takes in all the items, and gives them again."""


class Pages(Protocol):
    """They can be gone through more than once."""

    def __iter__(self) -> Iterator[PageDraft]: ...

    def __len__(self) -> int: ...


def finished(pages: Pages, outline: Sequence[OutlineEntry], buffer: Buffer) -> Iterator[Page]:
    """Three passes that each hold a page at a time, so that `pages` and what `buffer` returns may lie on a disk."""
    evidence = _Evidence(outline, len(pages))
    for page in pages:
        evidence.add(page)
    return _linked(evidence.headings.with_levels(buffer(map(evidence.labelled, pages))))


def finished_so_far(pages: Iterable[PageDraft], outline: Sequence[OutlineEntry], count: int) -> Iterator[Page]:
    """One pass, which gives each page as soon as it comes, judged by itself and those before it.

    Later pages might have shown that a line is a running header, or that a heading ranks lower.
    """
    evidence = _Evidence(outline, count)

    def judged(page: PageDraft) -> PageDraft:
        evidence.add(page)
        return evidence.headings.with_levels_so_far(evidence.labelled(page))

    return _linked(map(judged, pages))


class _Evidence:
    """What the pages say of the whole document."""

    def __init__(self, outline: Sequence[OutlineEntry], count: int) -> None:
        self._styles, self._repeats, self._notes = Counter[Style](), Repeats(count), Counter[str]()
        self._usual: Style | None = None
        self.headings = Headings(outline)

    def add(self, page: PageDraft) -> None:
        _classify_if_old(page)
        self._styles.update(page.styles)
        self._repeats.add(page)
        self._usual = None

    def labelled(self, page: PageDraft) -> PageDraft:
        _classify_if_old(page)
        self._usual = self._usual or body_style(self._styles)
        body = _body_style_of(page, self._usual)
        self._repeats.weigh(page, body.size)
        self.headings.weigh(page)
        take_roles(page.drafts, page.page.height, body.size)
        _put_around_body(page)
        link_footnotes(page, self._notes)
        self.headings.add(page, body)
        return page


def _put_around_body(page: PageDraft) -> None:
    """A note with more of the body under it stays where it is, as does what a model put in order."""
    body = [draft.box for draft in page.drafts if draft.block.kind not in _PLACES]

    def place(draft: Draft) -> int:
        under = (box.height for box in body if box.top > draft.box.center_y and box.overlap_x(draft.box) > 0)
        is_amid_body = draft.block.kind is Kind.FOOTNOTE and sum(under) > 0.1 * page.page.height
        return _PLACES.get(draft.block.kind, 0) if (draft.roles or draft.is_aside) and not is_amid_body else 0

    page.drafts.sort(key=place)


def _classify_if_old(page: PageDraft) -> None:
    """A run that 0.1.0 began has saved its pages without roles."""
    if any(draft.style for draft in page.drafts) and not any(draft.roles or draft.is_aside for draft in page.drafts):
        classify(Regions(Box(0, 0, page.page.width, page.page.height), page.drafts, page.styles))


def _linked(pages: Iterable[PageDraft]) -> Iterator[Page]:
    for page in with_lists_nested(with_continuations_linked(pages)):
        page.page.blocks = [draft.block for draft in page.drafts]
        yield page.page


def _body_style_of(page: PageDraft, usual: Style) -> Style:
    """A page is judged against the document's body text, or its own where that is larger or was measured."""
    own = body_style(page.styles)
    differs = own.size > usual.size or own.measured or usual.measured
    return own if differs and page.styles.total() > ENOUGH_TEXT else usual
