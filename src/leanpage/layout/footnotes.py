"""Footnotes: small print that ends a column and starts with a mark."""

import re
from collections.abc import Sequence

from leanpage.document.model import Kind
from leanpage.layout.draft import Draft
from leanpage.layout.tables.rules import Rule

SMALL = 0.95  # of the body's size
_NOTE_MARK = re.compile(r"(?:\d{1,3}\.?|[*†‡§¹²³⁴⁵⁶⁷⁸⁹⁰]{1,3}|\(\d{1,3}\)) ?(?=[^\d\s.,%]|\d{4})")


def label_footnotes(column: Sequence[Draft], rules: Sequence[Rule], body_size: float, page_height: float) -> None:
    start = len(column)
    while start and _is_small_print(column[start - 1], body_size):
        start -= 1
    if start == len(column) or column[-1].box.bottom < 0.72 * page_height:
        return
    for at in range(start, len(column)):
        draft = column[at]
        marked = _NOTE_MARK.match(draft.printed_text) and len(draft.block.text) > 5
        # A note carried over from the last page has no mark, but stands under the rule.
        carried = (
            at + 1 < len(column)
            and draft.block.text[:1].islower()
            and any(
                0 < draft.box.top - rule.at < 1.5 * body_size and abs(rule.start - draft.box.left) < 2 * body_size
                for rule in rules
            )
        )
        under_table = at and column[at - 1].block.kind is Kind.TABLE
        if (marked or carried) and draft.box.top > 0.4 * page_height and not under_table:
            for note in column[at:]:
                note.become(Kind.FOOTNOTE)
            return


def _is_small_print(draft: Draft, body_size: float) -> bool:
    is_text = draft.block.kind in (Kind.PARAGRAPH, Kind.LIST_ITEM, Kind.CODE)
    return is_text and draft.style is not None and draft.style.size < SMALL * body_size
