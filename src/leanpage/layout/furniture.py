"""Headers and footers. They are labelled and kept; in doubt, a line stays in the body."""

import re
from collections import Counter
from collections.abc import Sequence

from leanpage.document.geometry import Box
from leanpage.document.model import Kind
from leanpage.document.text import ends_sentence
from leanpage.layout.draft import Draft, PageDraft
from leanpage.layout.lines import Fragment, rows_of
from leanpage.layout.patterns import is_caption, is_page_number, is_source_note

TOP_MARGIN, BOTTOM_MARGIN, LONE_NUMBER_MARGIN, EDGE = 0.125, 0.14, 0.24, 0.07  # shares of the page's height
MIN_GAP, CLEAR_GAP = 0.75, 1.5
MAX_ROWS = 3
MIN_PAGE_HEIGHT = 30  # a smaller picture is a clipping, which has no margins
_NUMBER = re.compile(r"(?<![\d.,])\d{1,4}(?![.,]?\d)")
_WORDED_PAGE_NUMBER = re.compile(r"\b(?:page|seite|página|pagina) \d+", re.I)

Rows = list[list[Fragment]]
Key = tuple[Kind, str]


def margin_rows(lines: Sequence[Fragment], floats: Sequence[Box], page: Box, em: float) -> tuple[Rows, Rows]:
    """The few rows at the top and at the bottom that white space parts from all the rest."""
    if page.height < MIN_PAGE_HEIGHT * em:
        return [], []

    def mirrored(box: Box) -> Box:
        return Box(box.left, page.height - box.bottom, box.right, page.height - box.top)

    rows = rows_of(lines)
    boxes = [Box.around(line.box for line in row) for row in rows]
    top = _count_in_margin(rows, boxes, floats, page, em, at_top=True)
    upwards = [mirrored(box) for box in boxes[top:][::-1]]
    bottom = _count_in_margin(rows[top:][::-1], upwards, list(map(mirrored, floats)), page, em, at_top=False)
    return rows[:top], rows[len(rows) - bottom :]


def _count_in_margin(rows: Rows, boxes: list[Box], floats: Sequence[Box], page: Box, em: float, at_top: bool) -> int:
    """Rows and boxes start at the page's edge, which is at height 0."""
    for count, (row, box) in enumerate(zip(rows[:MAX_ROWS], boxes, strict=False), 1):
        numbered = any(is_page_number(line.text) for line in row)
        lone_number = numbered and count == len(row) == 1
        margin = TOP_MARGIN if at_top else LONE_NUMBER_MARGIN if lone_number else BOTTOM_MARGIN
        is_body = len(row) > 4 or any(line.size > 1.7 * em or is_caption(line.text) for line in row)
        if is_body or box.bottom > margin * page.height:
            break
        inner = boxes[count : count + 2]
        # A logo may stand in the margin too.
        tops = [other.top for other in (*inner, *(other for other in floats if other.bottom > box.bottom + 3 * em))]
        needed = MIN_GAP * em * (1 if numbered or box.center_y < EDGE * page.height else 1.5)
        if len(inner) == 2:  # the last row of a widely spaced list or table is no further off than the others
            needed = max(needed, min(1.4 * (inner[1].top - inner[0].bottom), 1.8 * em))
        if min(tops, default=page.height) - box.bottom > (0.3 * em if lone_number else needed):
            return count
    return 0


def margin_keys(page: PageDraft) -> set[Key]:
    return {key for draft in page.drafts if draft.in_margin for key in _keys(draft, page)}


def label_furniture(page: PageDraft, body_size: float, seen: Counter[Key], page_count: int) -> None:
    """A line in the margin is furniture if other pages repeat it, or if it looks the part.

    `seen` counts the `margin_keys` of all the pages.
    """
    drafts = [
        draft
        for draft in page.drafts
        if draft.in_margin and draft.block.kind is not Kind.FOOTNOTE and not is_source_note(draft.block.text)
    ]
    repeats = {draft: max(seen[key] for key in _keys(draft, page)) for draft in drafts}
    numbers = [draft for draft in drafts if _numbers_the_page(draft, page, repeats[draft] > 1)]
    for draft in drafts:
        size = draft.style.size / body_size if draft.style else 1.0
        is_repeated = repeats[draft] > (1 if size < 1.25 else 2)
        is_title = (
            size < 1.2 and not draft.is_turned and not ends_sentence(draft.block.text) and len(draft.block.text) < 140
        )
        beside_number = is_title and any(n.box.overlap_y(draft.box) > 0 for n in numbers)
        small_print = page_count < 3 and size < 0.93 and _reads_as_running_title(draft)
        if is_repeated or beside_number or small_print or (draft in numbers and is_page_number(draft.block.text)):
            draft.become(_kind(draft, page))


def _kind(draft: Draft, page: PageDraft) -> Kind:
    return Kind.HEADER if draft.box.center_y < page.page.height / 2 else Kind.FOOTER


def _keys(draft: Draft, page: PageDraft) -> list[Key]:
    """Two pages repeat a line if it is the same, or the same but for a number that keeps step with the pages."""
    text = " ".join(draft.printed_text.casefold().split())
    stepped = (
        f"{text[: match.start()]}<{int(match[0]) - page.page.number}>{text[match.end() :]}"
        for match in _NUMBER.finditer(text)
    )
    return [(_kind(draft, page), key.replace(" ", "")) for key in (text, *stepped)]


def _numbers_the_page(draft: Draft, page: PageDraft, is_repeated: bool) -> bool:
    text = draft.block.text
    parts = re.split(r" ?[|·•] ?", text)
    if _WORDED_PAGE_NUMBER.search(text) or (len(parts) > 1 and (is_page_number(parts[0]) or is_page_number(parts[-1]))):
        return True
    row = [other for other in page.drafts if other.in_margin and other.box.overlap_y(draft.box) > 0]
    at_edge = not EDGE < draft.box.center_y / page.page.height < 1 - EDGE
    gaps = (other.space_below if _kind(draft, page) is Kind.HEADER else other.space_above for other in row)
    is_clear = min(gaps, default=0.0) > CLEAR_GAP
    if is_page_number(text):  # but "Total" and "45" may also end a page
        in_contents = sum(other.is_entry for other in page.drafts) > 3
        return len(row) == 1 or is_repeated or ((at_edge or is_clear) and not in_contents)
    words = text.split()
    plain = draft.style is not None and not draft.style.bold and draft.lines == 1 and len(words) > 2
    return plain and at_edge and is_clear and any(word.isdecimal() and len(word) < 4 for word in (words[0], words[-1]))


def _reads_as_running_title(draft: Draft) -> bool:
    text = draft.block.text
    return draft.lines == 1 and len(text) < 100 and not ends_sentence(text) and not re.search(r":|\d{3}", text)
