"""The decisions that need every page: furniture, heading levels, and what goes on from page to page."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol, TypeVar

from leanpage.document.content import OutlineEntry
from leanpage.document.model import Page
from leanpage.layout.draft import PageDraft
from leanpage.layout.flow import with_continuations_linked, with_lists_nested
from leanpage.layout.furniture import Key, label_furniture, margin_keys
from leanpage.layout.headings import Headings
from leanpage.layout.lines import Style, body_style

ENOUGH_TEXT = 600  # characters from which a page has a body style of its own

T = TypeVar("T")


class Keep(Protocol):
    def __call__(self, items: Iterable[T], /) -> Iterable[T]:
        """Takes in all the items, and gives them again."""


class Pages(Protocol):
    """They can be gone through more than once."""

    def __iter__(self) -> Iterator[PageDraft]: ...

    def __len__(self) -> int: ...


def finish(pages: Pages) -> list[Page]:
    return list(finished(pages, (), list))


def finished(pages: Pages, outline: Sequence[OutlineEntry], keep: Keep) -> Iterator[Page]:
    """Three passes that each hold a page at a time, so that `pages` and what `keep` returns may lie on a disk."""
    styles: Counter[Style] = Counter()
    seen: Counter[Key] = Counter()
    for page in pages:
        styles.update(page.styles)
        seen.update(margin_keys(page))
    usual, headings = body_style(styles), Headings(outline)

    def labelled(page: PageDraft) -> PageDraft:
        body = _body_style_of(page, usual)
        label_furniture(page, body.size, seen, len(pages))
        headings.label(page, body)
        return page

    for page in with_lists_nested(with_continuations_linked(headings.with_levels(keep(map(labelled, pages))))):
        page.page.blocks = [draft.block for draft in page.drafts]
        yield page.page


def _body_style_of(page: PageDraft, usual: Style) -> Style:
    """A page is judged against the document's body text, or its own where that is larger or was measured."""
    own = body_style(page.styles)
    differs = own.size > usual.size or own.measured or usual.measured
    return own if differs and page.styles.total() > ENOUGH_TEXT else usual
