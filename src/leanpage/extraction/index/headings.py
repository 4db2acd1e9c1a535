"""What stands over each cell of a page: the heading of its section, and that of its column."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import median

import regex

from leanpage.extraction.index.cells import Cell, is_prose, runs_on
from leanpage.extraction.index.sections import ROLES

_YEAR = regex.compile(r"(?:19|20)\d\d")
_FIGURES = regex.compile(r"[-−(]?\s?(?:\p{Lu}{0,3}\p{Sc}?\s?)[-−(]?\d[\d., ']*\)?\s?(?:%|\p{Sc}|\p{Lu}{2,3})?\)?")
_DAY = regex.compile(r"\d\d?,|\d\d?\.\d\d?\.\d{4}")  # the end of a date that wraps, or a whole one
_NUMBERING = regex.compile(
    r"(?:§|(?i:section|article|part|clause))? ?(?:\d{1,2}(?:\.\d\d?)*|[IVX]{1,4}\b)[.):]?(?: |$)"
)
_MOST_HEAD_ROWS, _MOST_WORDS = 4, 8
_HEAD_PITCH = 2.8  # ems between the rows of one table's head


@dataclass(frozen=True, slots=True)
class Column:
    text: str
    number: int  # among its row's cells of figures, from 0
    count: int


class Headings:
    def __init__(self, cells: Sequence[Cell]) -> None:
        """Of one page."""
        self.sections: dict[Cell, Cell] = {}
        self.columns: dict[Cell, Column] = {}
        self.em = median(cell.size for cell in cells)
        headings: list[Cell] = []
        head: list[list[Cell]] = []
        rows = cells[0].rows
        for above, row in zip([None, *rows], rows, strict=False):
            for cell in row:
                if over := [one for one in headings if one.box.left < cell.box.center_x] or headings[:1]:
                    self.sections[cell] = over[-1]
            if len(row) <= 3 and all(self._is_heading(cell, above) for cell in row):
                headings = row
            if figures := [cell for cell in row if _is_figures(cell)]:
                for number, cell in enumerate(figures):
                    self.columns[cell] = Column(" ".join(_over(cell, head)), number, len(figures))
            elif len(row) == 1 and is_prose(row[0]) and row[0].box.right > 0.8 * row[0].page.width:
                head = []
            elif len(row) > 1 or row[0].box.left > 0.45 * row[0].page.width:
                goes_on = head and head[-1] is above and row[0].box.top - above[0].box.bottom < _HEAD_PITCH * self.em
                if goes_on or _may_head(row):
                    head = [*head[1 - _MOST_HEAD_ROWS :], row] if goes_on else [row]

    def _is_heading(self, cell: Cell, above: list[Cell] | None) -> bool:
        numbering = _NUMBERING.match(cell.text)
        text = cell.text[numbering.end() if numbering else 0 :]
        if text.count(" ") >= _MOST_WORDS or regex.search(r"\d|[:：].|@", text) or runs_on(cell):
            return False
        if not text or not text[0].isalpha() or text[0].islower():
            return not text and len(cell.row) == 2 and cell.column == 0
        is_marked = cell.is_bold or text.endswith((":", "：")) or bool(cell.names & ROLES)
        if len(cell.row) > 1 and not _NUMBERING.fullmatch(cell.row[0].text):
            return is_marked
        is_apart = above is None or cell.box.top - above[0].box.bottom > self.em
        opens_figures = bool(above and any(map(_is_figures, above))) and not cell.is_scanned
        return is_marked or cell.size > 1.25 * self.em or bool(numbering) or is_apart or opens_figures


def _is_figures(cell: Cell) -> bool:
    return bool(_FIGURES.fullmatch(cell.text)) and not (_YEAR.fullmatch(cell.text) or _DAY.fullmatch(cell.text))


def _may_head(row: Sequence[Cell]) -> bool:
    """A row whose figures are all dashes does not, nor does a label with its value."""
    return regex.search(r"\w", row[-1].text) is not None and not row[0].text.endswith((":", "："))


def _over(cell: Cell, head: Sequence[list[Cell]]) -> Iterator[str]:
    """A heading may span several columns, and so miss this one by a little."""
    first = cell.row[0].box
    for row in head:
        fitting = [one for one in row if cell.column == 0 or one.box.left > first.left + cell.size]
        if not fitting:
            continue
        nearest = min(
            fitting, key=lambda one: (max(-one.box.overlap_x(cell.box), 0), abs(one.box.center_x - cell.box.center_x))
        )
        is_spanning = 1 < len(fitting) < len(head[-1])
        if -nearest.box.overlap_x(cell.box) < (12 if is_spanning else 4) * cell.size:
            yield nearest.text
