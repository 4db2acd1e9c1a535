"""A document as one run of printed rows, with the figures that stand in each."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from statistics import median

import regex

from leanpage.document.frames import straightened
from leanpage.document.geometry import Box
from leanpage.extraction.normal import Conventions, amounts_in, currencies_in
from leanpage.extraction.text import PageText, Phrase

_IN_A_CODE_BEFORE = regex.compile(r"(?r)(?:[\p{Latin}\p{Cyrillic}#]|\w[-/])$")
_IN_A_CODE_AFTER = regex.compile(r"[-/]\d|(?![xX]\d)\p{Latin}+\d")
_TIMES_BEFORE = regex.compile(r"(?r)(?<!\p{L})[xXà]$")
_WORD = regex.compile(r"[\p{L}\p{M}]{3}|[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")


@dataclass(frozen=True)
class Piece:
    """A stretch of a phrase."""

    phrase: Phrase
    start: int
    end: int

    @classmethod
    def of(cls, phrase: Phrase) -> "Piece":
        return cls(phrase, 0, len(phrase.text))

    @property
    def text(self) -> str:
        return self.phrase.text[self.start : self.end]

    @cached_property
    def box(self) -> Box:
        is_whole = self.end - self.start == len(self.phrase.text)
        return self.phrase.box if is_whole else self.phrase.part(self.start, self.end)

    def part(self, start: int, end: int) -> "Piece":
        return Piece(self.phrase, self.start + start, self.start + end)

    def words(self) -> list["Piece"]:
        return [self.part(*word.span()) for word in regex.finditer(r"\S+", self.text)]

    def through(self, last: "Piece") -> "Piece":
        return Piece(self.phrase, self.start, last.end)

    def holds(self, other: "Piece") -> bool:
        return self.phrase is other.phrase and self.start <= other.start and other.end <= self.end


@dataclass(frozen=True, eq=False)
class Figure:
    piece: Piece
    values: tuple[Decimal, ...]  # the likeliest first
    is_rate: bool
    has_currency: bool

    @property
    def value(self) -> Decimal:
        return self.values[0]

    @property
    def has_decimals(self) -> bool:
        return self.value.as_tuple().exponent != 0

    @property
    def before(self) -> str:
        return self.piece.phrase.text[: self.piece.start]

    @property
    def after(self) -> str:
        return self.piece.phrase.text[self.piece.end :]


@dataclass(frozen=True, eq=False)
class Row:
    phrases: list[Phrase]
    band: tuple[int, int] | None  # the table that conversion found it in, and its row there
    cells: list[Box]  # of that row
    is_furniture: bool

    @property
    def page(self) -> int:
        return self.phrases[0].page.number

    @cached_property
    def text(self) -> str:
        return " ".join(phrase.text for phrase in self.phrases)

    @cached_property
    def y(self) -> float:
        return median(phrase.box.center_y for phrase in self.phrases)

    @cached_property
    def size(self) -> float:
        return max(median(phrase.size for phrase in self.phrases), 1.0)

    @property
    def is_bold(self) -> bool:
        return all(phrase.line.bold for phrase in self.phrases)

    def pitch_to(self, below: "Row") -> float:
        """In ems."""
        return (below.y - self.y) / max(self.size, below.size) if below.page == self.page else float("inf")


def rows_in(texts: list[PageText]) -> list[Row]:
    return [row for text in texts for row in _rows(text)]


def figures_in(piece: Piece, conventions: Conventions) -> list[Figure]:
    """Digits inside a code, such as `KR3M`, are none."""
    text = piece.text
    if not (amounts := amounts_in(text, conventions)):
        return []
    currencies = currencies_in(text, conventions)
    ends, starts = {one.end for one in currencies}, {one.start for one in currencies}
    figures = []
    for amount in amounts:
        start, end = amount.start, amount.end
        has_currency = bool({start, start - 1} & ends or {end, end + 1} & starts) or any(start < e < end for e in ends)
        has_cents = amount.value.as_tuple().exponent == -2
        follows_letters = _IN_A_CODE_BEFORE.search(text, 0, start) and not _TIMES_BEFORE.search(text, 0, start)
        if has_currency or has_cents or not (follows_letters or _IN_A_CODE_AFTER.match(text, end)):
            is_rate = text[end:].lstrip()[:1] in ("%", "％")
            figures.append(Figure(piece.part(start, end), (amount.value, *amount.alternatives), is_rate, has_currency))
    return figures


def is_wordy(text: str) -> bool:
    return bool(_WORD.search(text))


def _rows(text: PageText) -> Iterator[Row]:
    page = text.page
    furniture = [straightened(page, block.box) for block in page.blocks if block.is_furniture and block.box]
    bands = [
        ((number, place), [straightened(page, cell.box) for cell in cells if cell.row_span == 1 and cell.box])
        for number, block in enumerate(page.blocks)
        if block.table
        for place, cells in enumerate(block.table.by_row())
    ]
    placed = sorted(((Box.around(cells), band, cells) for band, cells in bands if cells), key=lambda one: one[0].top)
    tops = [box.top for box, _, _ in placed]
    for phrases in text.rows:
        box = max((phrase.box for phrase in phrases), key=lambda box: box.width)
        at = bisect_right(tops, box.center_y) - 1
        band, cells = placed[at][1:] if at >= 0 and placed[at][0].holds_center(box) else (None, [])
        yield Row(phrases, band, cells, any(margin.holds_center(box) for margin in furniture))
