"""Headers and footers. They are labelled and kept; in doubt, a line stays in the body."""

import re
from collections import Counter
from collections.abc import Sequence

from leanpage.document.geometry import Box
from leanpage.document.model import Kind
from leanpage.document.text import ends_sentence
from leanpage.layout.draft import Draft, PageDraft
from leanpage.layout.lines import Line, rows_of
from leanpage.layout.patterns import is_caption, is_page_number, is_source_note

TOP_MARGIN, BOTTOM_MARGIN = 0.125, 0.86  # shares of the page's height
EDGE = 0.07
MIN_GAP = 0.75
MAX_ROWS = 3
MIN_PAGE_HEIGHT = 30  # a smaller picture is a clipping, which has no margins


def margin_rows(
    lines: Sequence[Line], others: Sequence[Box], page: Box, em: float
) -> tuple[list[list[Line]], list[list[Line]]]:
    """The few rows at the top and at the bottom that white space parts from all the rest."""
    if page.height < MIN_PAGE_HEIGHT * em:
        return [], []
    rows = rows_of(lines)

    def outermost(ordered: list[list[Line]], at_top: bool) -> list[list[Line]]:
        for count, row in enumerate(ordered[:MAX_ROWS], 1):
            box = Box.around(line.box for line in row)
            lone_number = count == 1 and len(row) == 1 and is_page_number(row[0].text)
            slack = 0.1 * page.height * lone_number
            in_margin = (
                box.bottom < TOP_MARGIN * page.height if at_top else box.top > BOTTOM_MARGIN * page.height - slack
            )
            if not in_margin or len(row) > 4 or any(line.size > 1.7 * em or is_caption(line.text) for line in row):
                break
            inner = [line.box for later in ordered[count : count + 2] for line in later]
            inner += [
                other
                for other in others
                if other.height > 0.15 * page.height
                or (other.bottom > box.bottom + 3 * em if at_top else other.top < box.top - 3 * em)
            ]
            gaps = (other.top - box.bottom if at_top else box.top - other.bottom for other in inner)
            at_edge = not EDGE < box.center_y / page.height < 1 - EDGE
            least = MIN_GAP if at_edge or any(is_page_number(line.text) for line in row) else 1.5 * MIN_GAP
            # The last row of a widely spaced list or table is no further off than the others.
            pair = [row[0].box for row in ordered[count : count + 2]]
            spacing = min(-1.4 * pair[0].overlap_y(pair[1]), 1.8 * em) if len(pair) == 2 else 0.0
            if min(gaps, default=2 * em) > (0.3 * em if lone_number else max(least * em, spacing)):
                return ordered[:count]
        return []

    top = outermost(rows, True)
    return top, outermost(rows[len(top) :][::-1], False)[::-1]


def label_furniture(pages: Sequence[PageDraft], body_sizes: Sequence[float]) -> None:
    """A line in the margin is furniture if other pages repeat it, or if it looks the part."""
    seen = Counter(key for page in pages for key in {_key(draft, page) for draft in page.drafts if draft.in_margin})
    for page, body_size in zip(pages, body_sizes, strict=True):
        for kind in (Kind.HEADER, Kind.FOOTER):
            drafts = [draft for draft in page.drafts if draft.in_margin and _key(draft, page)[0] is kind]
            numbers = [draft for draft in drafts if _carries_page_number(draft.block.text) or _is_folio(draft, page)]
            for draft in drafts:
                size = draft.style.size / body_size if draft.style else 1.0
                if draft.block.kind is Kind.FOOTNOTE or is_source_note(draft.block.text):
                    continue
                repeats = seen[_key(draft, page)] >= 2 and (size < 1.25 or seen[_key(draft, page)] > 2)
                beside_number = any(number.box.overlap_y(draft.box) > 0 for number in numbers) and size < 1.2
                small_print = (
                    len(pages) < 3 and size < 0.93 and draft.lines == 1 and _is_running_title(draft.block.text)
                )
                if repeats or beside_number or small_print or is_page_number(draft.block.text):
                    draft.become(kind)


def _key(draft: Draft, page: PageDraft) -> tuple[Kind, str]:
    """Page numbers differ from page to page. Longer figures, such as an invoice's number, must match."""
    kind = Kind.HEADER if draft.box.center_y < page.page.height / 2 else Kind.FOOTER
    text = re.sub(
        r"(?<!\d)\d{1,4}(?= ?(?:/|of|von|de|sur) ?\d)|^\d{1,4}\b|(?<=[|–—·•-] )\d{1,4}$|(?i:(?<=page )|(?<=seite ))\d+",
        "#",
        draft.block.text,
    )
    if len(text) > 20:
        text = re.sub(r" \d{1,4}$", " #", text)
    return kind, "".join(text.casefold().split())


def _is_folio(draft: Draft, page: PageDraft) -> bool:
    """A page number and a running title, side by side at the very edge of the page."""
    words = draft.block.text.split()
    at_edge = not EDGE < draft.box.center_y / page.page.height < 1 - EDGE
    plain = draft.style is not None and not draft.style.bold and draft.lines == 1 and draft.space_below > 1.5
    return (
        at_edge
        and plain
        and len(words) > 2
        and any(word.isdecimal() and len(word) < 4 for word in (words[0], words[-1]))
    )


def _carries_page_number(text: str) -> bool:
    parts = re.split(r" ?[|·•] ?", text)
    return (
        is_page_number(parts[0])
        or is_page_number(parts[-1])
        or bool(re.search(r"(?i)\b(page|seite) \d+ ?(of|von|/) ?\d+", text))
    )


def _is_running_title(text: str) -> bool:
    return len(text) < 100 and not ends_sentence(text) and ":" not in text and not re.search(r"\d{3}", text)
