"""Which of a table's cells are numbers beyond doubt. Pure."""

import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import NamedTuple

from leanpage.document.model import Block, DocumentData, Page, Table
from leanpage.document.spreadsheet import EXACT_DIGITS
from leanpage.writers.passages import Text, passages_of
from leanpage.writers.text import grid_of

NO_TABLES = "it has no tables to write to a spreadsheet"
_LONGEST_COUNT = 9  # digits; a longer run without separators is an account's or a telephone's number
_AMOUNT = re.compile(
    r"(?P<open>\()?(?P<minus>[-−])?(?P<before>[$€£¥₹] ?)?(?P<digits>[0-9][0-9.,' ]*?)(?P<after> ?[%$€£¥₹])?(?(open)\))"
)
_WRITTEN = {  # by the decimal mark
    ".": re.compile(r"(?:0|[1-9]\d*|[1-9]\d{0,2}([,' ])\d{3}(?:\1\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?"),
    ",": re.compile(r"(?:0|[1-9]\d*|[1-9]\d{0,2}([.' ])\d{3}(?:\1\d{3})*)(?:,\d+)?"),
}
_SPACES = str.maketrans("\xa0\u202f\u2009’", "   '")


class Number(NamedTuple):
    value: Decimal
    pattern: str  # the number format that shows it as it was printed
    has_unit: bool


Value = str | Number


def tables_of(document: DocumentData, pages: Iterable[Page]) -> Iterator[tuple[Block, Table]]:
    """Those that run over several pages are joined."""
    for passage in passages_of(pages, document.include_headers_footers):
        if isinstance(passage, Text) and passage.block.table:
            yield passage.block, passage.block.table


def values_of(table: Table) -> Iterator[list[Value]]:
    """Row by row. Whether 1,234 is a thousand or one is told by the column's other cells, or else by the table's."""
    grid = list(grid_of(table))
    marks, codes = [set[str]() for _ in range(table.columns)], set[int]()
    for row in grid:
        for column, text in enumerate(row):
            if text.isdecimal():
                codes.update([column] * (len(text) > 1 and text[0] == "0"))
            elif (amount := _AMOUNT.fullmatch(text.translate(_SPACES))) and len(fitting := _marks(amount)) == 1:
                marks[column].update(fitting)
    overall = set[str]().union(*marks)
    for row in grid:
        yield [text if at in codes else _number(text, marks[at] or overall) or text for at, text in enumerate(row)]


def _marks(amount: re.Match[str]) -> list[str]:
    """The decimal marks with which it can be read."""
    return [mark for mark, rule in _WRITTEN.items() if rule.fullmatch(amount["digits"])]


def _number(text: str, usual: set[str]) -> Number | None:
    if not (amount := _AMOUNT.fullmatch(text.translate(_SPACES))):
        return None
    digits, marks = amount["digits"], _marks(amount)
    if len(marks) > 1 and ("." in digits or "," in digits):
        marks = list(usual) if len(usual) == 1 else []
    is_bare = digits.isdecimal() and not (amount["before"] or amount["after"])
    # In brackets, a bare one may be a note's or a column's number.
    if (
        not marks
        or (is_bare and (amount["open"] or len(digits) > _LONGEST_COUNT))
        or (amount["open"] and amount["minus"])
    ):
        return None
    grouped, _, decimals = digits.partition(marks[0])
    whole = re.sub(r"\D", "", grouped)
    if len(whole + decimals) > EXACT_DIGITS:
        return None
    value = Decimal(f"{'-' * bool(amount['open'] or amount['minus'])}{whole}.{decimals}")
    before, after = (amount[side] or "" for side in ("before", "after"))
    pattern = ("0" if whole == grouped else "#,##0") + f".{'0' * len(decimals)}" * bool(decimals)
    if "%" in after:
        return Number(value.scaleb(-2), f"{pattern}%", True)
    return Number(value, f'"{before}"{pattern}"{after}"'.replace('""', ""), bool(before or after))
