"""Which blocks are headings, and their levels over the whole document."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from leanpage.document.content import OutlineEntry
from leanpage.document.geometry import Box
from leanpage.document.model import Kind, MarkStyle
from leanpage.document.text import folded, with_text_added
from leanpage.layout.draft import Draft, PageDraft
from leanpage.layout.heading_cues import THRESHOLD, Candidate, may_be_heading, weight_of
from leanpage.layout.lines import Style
from leanpage.layout.patterns import is_division, section_number

MAX_LEVEL = 6
MIN_CONTENTS_ENTRIES = 4
HEADS_CONTENTS = 1.5  # the weight of standing right above them
SAME_SIZE, SAME_MEASURED_SIZE = 0.96, 0.87

Bookmarks = dict[tuple[int | None, str], int]  # the level, by page and title


@dataclass(slots=True)
class _Heading:
    draft: Draft
    style: Style
    size: float  # relative to the body
    outline_level: int | None


@dataclass(slots=True, unsafe_hash=True)
class _Look:
    """All that a heading's level depends on."""

    style: Style
    size: float
    outline_level: int | None
    depth: int | None  # of its number
    in_capitals: bool
    level: int = field(default=1, compare=False)


class Headings:
    """Finds them page by page and keeps only their looks, so that no page need stay in memory."""

    def __init__(self, outline: Sequence[OutlineEntry]) -> None:
        self._bookmarks = {(entry.page, _title_key(entry.title)): entry.level for entry in outline}
        self._looks: dict[_Look, _Look] = {}  # one of each kind
        self._found: list[list[tuple[int, _Look]]] = []  # on each page, with their places among its drafts

    def label(self, page: PageDraft, body: Style) -> None:
        found = _headings_on(page, body, self._bookmarks)
        for heading in found:
            heading.draft.become(Kind.HEADING)
        self._found.append([])
        for heading in _with_wrapped_joined(found, page):
            block = heading.draft.block
            block.marks = tuple(mark for mark in block.marks if mark.style not in (MarkStyle.BOLD, MarkStyle.ITALIC))
            depth = number.count(".") + 1 if (number := section_number(block.text)) else None
            look = _Look(heading.style, heading.size, heading.outline_level, depth, block.text.isupper())
            self._found[-1].append((page.drafts.index(heading.draft), self._looks.setdefault(look, look)))

    def with_levels(self, pages: Iterable[PageDraft]) -> Iterator[PageDraft]:
        """Takes the pages that were labelled, or copies of them, in the same order."""
        self._rank()
        for page, found in zip(pages, self._found, strict=True):
            yield _with_levels_set(page, found)

    def with_levels_so_far(self, page: PageDraft) -> PageDraft:
        """Takes the page that was labelled last."""
        self._rank()
        return _with_levels_set(page, self._found.pop())

    def _rank(self) -> None:
        _rank_by_type(list(self._looks))
        _follow_outline(list(self._looks))


def _with_levels_set(page: PageDraft, found: list[tuple[int, _Look]]) -> PageDraft:
    for place, look in found:
        page.drafts[place].block.level = min(look.level, MAX_LEVEL)
    return page


def _headings_on(page: PageDraft, body: Style, bookmarks: Bookmarks) -> list[_Heading]:
    flow = [draft for draft in page.drafts if not draft.block.is_furniture]
    entries = [at for at, draft in enumerate(flow) if draft.is_entry]
    contents = range(entries[0], entries[-1]) if len(entries) >= MIN_CONTENTS_ENTRIES else range(0)
    found: list[_Heading] = []
    for at, (before, draft, after) in enumerate(zip([None, *flow], flow, [*flow[1:], None], strict=False)):
        if not draft.style or not may_be_heading(candidate := Candidate(draft, draft.style, body, before, after)):
            continue
        weight = weight_of(candidate, flow, follows_heading=bool(found) and found[-1].draft is before)
        weight += HEADS_CONTENTS * (at + 1 in contents[:1])
        level = bookmarks.get((page.page.number, _title_key(draft.printed_text)))
        if (weight >= THRESHOLD and (at not in contents or candidate.size > 1.4)) or (level and weight > 0):
            found.append(_Heading(draft, draft.style, candidate.size, level))
    return found


def _title_key(text: str) -> str:
    """Bookmarks often leave out a section's number."""
    return folded(text[len(section_number(text) or "") :])


def _with_wrapped_joined(headings: list[_Heading], page: PageDraft) -> list[_Heading]:
    joined = headings[:1]
    for heading in headings[1:]:
        if _is_second_line(joined[-1], heading):
            first, second = joined[-1].draft, heading.draft
            first.block = with_text_added(first.block, second.block)
            first.block.box = Box.around([first.box, second.box])
            page.drafts.remove(second)
        else:
            joined.append(heading)
    return joined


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
            heading.level = level_of_depth[heading.depth] if heading.depth else unnumbered


def _follow_outline(headings: list[_Look]) -> None:
    """Nested bookmarks overrule the type. A title that no bookmark names still stands above them all."""
    marked = [(heading, heading.outline_level) for heading in headings if heading.outline_level]
    levels = {level for _, level in marked}
    if len(levels) > 1:
        offset = max(0, min(heading.level for heading, _ in marked) - min(levels))
        for heading, level in marked:
            heading.level = level + offset
