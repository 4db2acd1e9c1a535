"""Rows at the top and the bottom of a page that belong to no column. The classifier says whether they are furniture."""

from collections.abc import Sequence

from leanpage.document.geometry import Box
from leanpage.layout.lines import Fragment, rows_of
from leanpage.layout.patterns import is_caption, is_page_number

TOP_MARGIN, BOTTOM_MARGIN, LONE_NUMBER_MARGIN, EDGE = 0.125, 0.14, 0.24, 0.07  # shares of the page's height
MIN_GAP = 0.75
MAX_ROWS = 3
MIN_PAGE_HEIGHT = 30  # a smaller picture is a clipping, which has no margins

Rows = list[list[Fragment]]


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
