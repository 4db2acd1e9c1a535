"""Signs that geometry has misjudged a table's rows or columns. Pure policy."""

import re
from collections import Counter
from itertools import pairwise

from leanpage.document.model import Table

MIN_SYMPTOMS = 2  # one odd cell is more often the table's own
MIN_ROWS = 4
_FIGURE = r"[-−+(]?[$€£¥]?\d[\d.,]*\)?%?"
_ONE_FIGURE = re.compile(_FIGURE)
_SEVERAL_FIGURES = re.compile(rf"{_FIGURE}(?: (?!\(){_FIGURE})+")  # "12 (3.4)" is a value with its share
_GROUPED_DIGITS = re.compile(
    r"[-−+(]?\d{1,3}(?: \d{3})+(?:[.,]\d+)?\)?%?|\+?\d{2,5}(?: \d{2,7})+"
)  # 1 234 567; a phone


def table_doubts(table: Table) -> dict[str, int]:
    """Each doubt, with how many cells or columns show it."""
    body = [cell for cell in table.cells if cell.row >= table.header_rows and cell.text]
    crowded = [c for c in body if _SEVERAL_FIGURES.fullmatch(c.text) and not _GROUPED_DIGITS.fullmatch(c.text)]
    doubts = {}
    if len(crowded) >= MIN_SYMPTOMS:
        doubts["cells hold several figures"] = len(crowded)
    rows_by_column: list[set[int]] = [set() for _ in range(table.columns)]
    for cell in (cell for cell in table.cells if cell.text and cell.column_span == 1):
        rows_by_column[cell.column].add(cell.row)
    figures = Counter(cell.column for cell in body if _ONE_FIGURE.fullmatch(cell.text))
    header = set(range(table.header_rows))
    staggered = sum(
        not (left & right) and bool(left & header) != bool(right & header) and figures[at] + figures[at + 1] >= MIN_ROWS
        for at, (left, right) in enumerate(pairwise(rows_by_column))
        if left and right
    )
    if staggered:
        doubts["a heading and its figures stand in different columns"] = staggered
    return doubts
