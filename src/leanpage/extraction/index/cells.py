"""The pages as cells that know their neighbours."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import regex

from leanpage.document.geometry import Box
from leanpage.document.model import Reader
from leanpage.extraction.findings import Evidence
from leanpage.extraction.meaning.terms import Term, is_unspaced, terms_in
from leanpage.extraction.text import PageText, Phrase
from leanpage.layout.lines import runs_of

_TYPEWRITER_SPACE = 1.25  # ems; OCR breaks lines of fixed-width type at single spaces
_NEAR = 2.2  # ems between a line and the next that may belong to it
_MOST_ROWS = 40  # that are searched for a neighbour
_PROSE_WIDTH = 22  # ems; shorter lines are not wrapped text
_LONG_ROW = 8  # cells
_RIGHT_TO_LEFT = regex.compile(r"[\p{Arabic}\p{Hebrew}]")
_EDGE = " :：=|*_·•●"


class Cell:
    """Phrases that read as one text: neighbours in a row, or the lines of a paragraph."""

    def __init__(self, phrases: Sequence[Phrase], rows: list[list[Cell]], row_number: int, column: int) -> None:
        self.phrases, self.rows, self.row_number, self.column = phrases, rows, row_number, column
        self.text, self.starts = "", []
        for before, phrase in zip([None, *phrases], phrases, strict=False):
            if before:
                is_wrapped = phrase.box.top > before.box.center_y
                self.text += "" if is_wrapped and is_unspaced(before.text[-1]) and is_unspaced(phrase.text[0]) else " "
            self.starts.append(len(self.text))
            self.text += phrase.text
        self.box = Box.around(phrase.box for phrase in phrases)
        main = max(phrases, key=lambda phrase: len(phrase.text))
        self.size, self.page, self.is_bold = max(main.size, 0.1), main.page, phrases[0].line.bold
        self.is_scanned = main.line.reader is Reader.OCR

    def __repr__(self) -> str:
        return f"Cell({self.text!r})"

    @cached_property
    def terms(self) -> list[Term]:
        """Without figures."""
        return [term for term in terms_in(self.text, self.is_scanned) if not term.name.isdecimal()]

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(term.name for term in self.terms)

    @property
    def whole(self) -> Span:
        return Span(self, 0, len(self.text))

    @property
    def row(self) -> list[Cell]:
        return self.rows[self.row_number]

    @property
    def before(self) -> Cell | None:
        return self.row[self.column - 1] if self.column else None

    @property
    def after(self) -> Cell | None:
        return self.row[self.column + 1] if self.column + 1 < len(self.row) else None

    @property
    def place(self) -> tuple[int, int, int]:
        """Sorts cells in reading order."""
        return self.page.number, self.row_number, self.column

    def above(self, reach: float = _NEAR, box: Box | None = None) -> Cell | None:
        return self._neighbour(-1, reach, box or self.box)

    def below(self, reach: float = _NEAR, box: Box | None = None) -> Cell | None:
        return self._neighbour(1, reach, box or self.box)

    def downwards(self, reach: float = _NEAR) -> Iterator[Cell]:
        cell: Cell | None = self
        while cell and (cell := cell.below(reach)):
            yield cell

    def _neighbour(self, step: int, reach: float, box: Box) -> Cell | None:
        for number in range(self.row_number + step, self.row_number + step * _MOST_ROWS, step):
            if not 0 <= number < len(self.rows):
                break
            cell = max(_around(self.rows[number], box), key=lambda cell: cell.box.overlap_x(box))
            if -cell.box.overlap_y(self.box) > reach * max(self.size, cell.size):
                break
            if cell.box.overlap_x(box) > 0:
                return cell
        return None


@dataclass(frozen=True, slots=True)
class Span:
    cell: Cell
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.cell.text[self.start : self.end]

    @property
    def terms(self) -> list[Term]:
        terms = self.cell.terms
        first, last = (bisect_left(terms, at, key=lambda term: term.start) for at in (self.start, self.end))
        return [term for term in terms[first:last] if term.end <= self.end]

    @property
    def box(self) -> Box:
        return Box.around([phrase.part(start, end) for phrase, start, end in self._parts()] or [self.cell.box])

    @property
    def preceding(self) -> Span:
        return Span(self.cell, 0, self.start)

    @property
    def following(self) -> Span:
        return Span(self.cell, self.end, len(self.cell.text))

    def part(self, start: int, end: int) -> Span:
        return Span(self.cell, self.start + start, self.start + end)

    def trimmed(self, signs: str = "") -> Span:
        text = self.text
        start = len(text) - len(text.lstrip(_EDGE + signs))
        return self.part(start, max(start, len(text.rstrip(_EDGE + signs))))

    def evidence(self, confidence: float) -> list[Evidence]:
        return [phrase.evidence(start, end, confidence) for phrase, start, end in self._parts()]

    def _parts(self) -> Iterator[tuple[Phrase, int, int]]:
        for phrase, at in zip(self.cell.phrases, self.cell.starts, strict=True):
            start, end = max(self.start - at, 0), min(self.end - at, len(phrase.text))
            if start < end:
                yield phrase, start, end


def _around(row: list[Cell], box: Box) -> list[Cell]:
    """The cells that may overlap the box most. Only a long row is worth halving."""
    if len(row) <= _LONG_ROW or row[0].box.left > row[-1].box.left:
        return row
    at = bisect_left(row, box.left, key=lambda cell: cell.box.left)
    end = bisect_left(row, box.right, at, key=lambda cell: cell.box.left)
    return row[max(at - 1, 0) : end + 1]


def evidence_of(spans: Sequence[Span], confidence: float) -> Evidence:
    parts = [part for span in spans for part in span.evidence(confidence)]
    boxes = [part.box for part in parts if part.box and part.page == parts[0].page]
    return replace(
        parts[0],
        box=Box.around(boxes),
        text=" ".join(part.text for part in parts),
        confidence=min(part.confidence for part in parts),
    )


def cells_of(text: PageText) -> list[Cell]:
    rows: list[list[Cell]] = []
    for phrases in text.rows:
        runs = runs_of(phrases, _are_apart)
        if 2 * sum(bool(_RIGHT_TO_LEFT.search(phrase.text)) for phrase in phrases) >= len(phrases):
            runs = [run[::-1] for run in reversed(runs)]
        rows.append([Cell(run, rows, len(rows), column) for column, run in enumerate(runs)])
    return [cell for row in rows for cell in row]


def _are_apart(left: Phrase, right: Phrase) -> bool:
    gap = (right.box.left - left.box.right) / max(left.size, right.size, 0.1)
    if right.text in (":", "："):
        return False
    if len(left.text) == 1 and is_unspaced(left.text):  # it may be spaced out, as in 名　　称, or be a value
        return gap > 12 or not any(term[1:] == (0, 2, True) for term in terms_in(left.text + right.text[0]))
    return left.line.reader is not Reader.OCR or gap > _TYPEWRITER_SPACE


def is_prose(cell: Cell) -> bool:
    has_words = cell.text.count(" ") >= 6 or sum(map(is_unspaced, cell.text)) > 14
    return has_words and cell.box.width > _PROSE_WIDTH * cell.size * (0.6 if cell.is_scanned else 0.8)


def runs_on(cell: Cell) -> bool:
    """Whether it carries on a sentence from the line above."""
    upper = cell.above(0.9)
    if (
        upper is None
        or not is_prose(upper)
        or upper.text.endswith((".", ":", "。", "："))
        or (upper.after and not is_prose(upper.after))
    ):
        return False
    return cell.text[0].islower() or (is_prose(cell) and abs(upper.box.left - cell.box.left) < cell.size)
