"""The levels of the headings, over the whole document."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from leanpage.document.content import OutlineEntry
from leanpage.document.geometry import Box
from leanpage.document.model import Kind, MarkStyle
from leanpage.document.text import folded, with_text_added
from leanpage.layout.draft import Draft, PageDraft
from leanpage.layout.lines import Style
from leanpage.layout.patterns import division, is_division, section_number
from leanpage.layout.roles.assigning import weighted

MAX_LEVEL = 6
BOOKMARKED = 300.0  # by how much that raises the odds of a heading
SAME_SIZE, SAME_MEASURED_SIZE = 0.96, 0.87


@dataclass(slots=True)
class _Heading:
    draft: Draft
    style: Style
    size: float  # relative to the body


@dataclass(slots=True, unsafe_hash=True)
class _Look:
    """All that a heading's rank depends on."""

    style: Style
    size: float
    stated_level: int | None  # by a bookmark or a tag
    depth: int | None  # of its number
    in_capitals: bool
    rank: int = field(default=1, compare=False)  # by type alone
    level: int | None = field(default=None, compare=False)  # as stated for it, or for headings like it


class Headings:
    """Keeps only their looks, so that no page need stay in memory."""

    def __init__(self, outline: Sequence[OutlineEntry]) -> None:
        self._bookmarks = {(entry.page, _title_key(entry.title)): entry.level for entry in outline}
        self._bookmarked_pages = {entry.page for entry in outline}
        self._looks: dict[_Look, _Look] = {}  # one of each kind
        self._found: list[list[tuple[int, _Look]]] = []  # on each page, with their places among its drafts
        self._open: list[tuple[_Look, int]] = []  # the headings above the place that was reached, with their levels

    def weigh(self, page: PageDraft) -> None:
        """Changes the `roles` of the drafts that a bookmark names. A running head may have the same words."""
        for draft in page.drafts if page.page.number in self._bookmarked_pages else ():
            if draft.roles and draft.roles[Kind.HEADER] < 0.5 and self._bookmark(draft, page):
                draft.roles = weighted(draft.roles, Kind.HEADING, BOOKMARKED)

    def _bookmark(self, draft: Draft, page: PageDraft) -> int | None:
        text = draft.printed_text
        return self._bookmarks.get((page.page.number, _title_key(text))) if len(text) < 300 else None

    def add(self, page: PageDraft, body: Style) -> None:
        drafts = (draft for draft in page.drafts if draft.block.kind is Kind.HEADING)
        found = [_Heading(draft, draft.style, draft.style.size / body.size) for draft in drafts if draft.style]
        self._found.append([])
        for label, title in pairwise(found):
            if _is_label_of(label, title):
                label.style, label.size = title.style, title.size
        for heading in _with_wrapped_joined(found, page, lambda draft: self._bookmark(draft, page)):
            draft, block = heading.draft, heading.draft.block
            block.marks = tuple(mark for mark in block.marks if mark.style not in (MarkStyle.BOLD, MarkStyle.ITALIC))
            depth = number.count(".") + 1 if (number := section_number(block.text)) else None
            stated = self._bookmark(draft, page) if self._bookmarks else draft.stated_level
            look = _Look(heading.style, heading.size, stated, depth, block.text.isupper())
            self._found[-1].append((page.drafts.index(draft), self._looks.setdefault(look, look)))

    def with_levels(self, pages: Iterable[PageDraft]) -> Iterator[PageDraft]:
        """Takes the pages that were added, or copies of them, in the same order."""
        self._rank()
        for page, found in zip(pages, self._found, strict=True):
            yield self._with_levels_set(page, found)

    def with_levels_so_far(self, page: PageDraft) -> PageDraft:
        """Takes the page that was added last."""
        self._rank()
        return self._with_levels_set(page, self._found.pop())

    def _rank(self) -> None:
        _rank_by_type(list(self._looks))
        _follow_stated_levels(list(self._looks))

    def _with_levels_set(self, page: PageDraft, found: list[tuple[int, _Look]]) -> PageDraft:
        """No heading is more than one level below the one that it stands under."""
        for place, look in found:
            while self._open and not _stands_under(look, self._open[-1][0]):
                self._open.pop()
            level = self._open[-1][1] + 1 if self._open else min(look.level or look.rank, 2)
            self._open.append((look, level))
            page.drafts[place].block.level = min(level, MAX_LEVEL)
        return page


def _stands_under(heading: _Look, other: _Look) -> bool:
    if heading.level and other.level:
        return heading.level > other.level
    if heading.level:  # only a title stands above what the file itself names
        return heading.rank > other.rank == 1
    return heading.rank > other.rank


def _title_key(text: str) -> str:
    """Bookmarks often leave out a section's number."""
    return folded(text[len(division(text) or section_number(text) or "") :]) or folded(text)


def _with_wrapped_joined(
    headings: list[_Heading], page: PageDraft, bookmark: Callable[[Draft], int | None]
) -> list[_Heading]:
    joined = headings[:1]
    for heading in headings[1:]:
        if _is_second_line(joined[-1], heading) or (_is_label_of(joined[-1], heading) and bookmark(heading.draft)):
            first, second = joined[-1].draft, heading.draft
            first.block = with_text_added(first.block, second.block)
            first.block.box = Box.around([first.box, second.box])
            page.drafts.remove(second)
        else:
            joined.append(heading)
    return joined


def _is_label_of(label: _Heading, title: _Heading) -> bool:
    """Such as "Chapter 2", which ranks with the title under it. They are one heading if a bookmark names that title."""
    text, above, below = label.draft.block.text.rstrip(".:"), label.draft.box, title.draft.box
    is_close = 0 < below.top - above.center_y < 4 * title.style.size and title.size > 0.95 * label.size
    return is_close and (text.isdecimal() or division(text) == text) and not is_division(title.draft.block.text)


def _is_second_line(first: _Heading, second: _Heading) -> bool:
    """A title that its author broke into lines is one heading."""
    above, below, text = first.draft.box, second.draft.box, second.draft.block.text
    if section_number(text) or is_division(text) or first.draft.block.text.endswith("."):
        return False
    close = above.center_y < below.top < above.bottom + 0.5 * second.style.size and above.overlap_x(below) > 0
    return close and second.size > 1.2 and abs(second.size / first.size - 1) < 0.05


def _rank_by_type(headings: list[_Look]) -> None:
    """Larger ranks above smaller, then bold, capitals and upright. Numbering splits a rank into levels."""
    ranks: defaultdict[tuple[int, bool, bool, bool], list[_Look]] = defaultdict(list)
    tier, tier_size = 0, float("inf")
    for heading in sorted(headings, key=lambda heading: -heading.size):
        style = heading.style
        if heading.size < tier_size * (SAME_MEASURED_SIZE if style.measured else SAME_SIZE):
            tier, tier_size = tier + 1, heading.size
        plain = not style.bold and not style.measured
        ranks[tier, plain, not heading.in_capitals, style.italic].append(heading)
    level = 0
    level_of_depth: dict[int, int] = {}
    for _, members in sorted(ranks.items()):
        depths = sorted({heading.depth for heading in members if heading.depth})
        for depth in depths:
            # "1" and "A" under a larger "I" have the same depth, so only dotted numbers keep their level.
            if depth == 1 or depth not in level_of_depth:
                level += 1
                level_of_depth[depth] = level
        level += not depths
        unnumbered = level_of_depth[depths[0]] if depths else level
        for heading in members:
            heading.rank = level_of_depth[heading.depth] if heading.depth else unnumbered


def _follow_stated_levels(headings: list[_Look]) -> None:
    """Nested bookmarks or tags overrule the type, also for the headings that look like those they name."""
    stated: defaultdict[int, set[int]] = defaultdict(set)
    for heading in headings:
        if heading.stated_level:
            stated[heading.rank].add(heading.stated_level)
    is_nested = len(set().union(*stated.values())) > 1
    for heading in headings:
        level = heading.stated_level or max(stated.get(heading.rank, ()), default=None)
        heading.level = level if is_nested else None
