"""Which part of a row stands in which column."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from leanpage.extraction.normal import Conventions
from leanpage.extraction.tables.headers import Column
from leanpage.extraction.tables.rows import Figure, Piece, Row, figures_in, is_wordy
from leanpage.extraction.tables.words import Role, role_of

_SHARING_COST = 4.0  # ems of distance that putting two phrases in one column is as bad as
_ALIGNMENT_WEIGHT = 0.25
_LONG_TEXT = 20  # characters; it is set left, and may run under other headings
_MOST_LETTERS = 9  # beside a figure: a unit, a currency or a tax code
_BEFORE_NAMES = (Role.POSITION, Role.CODE)
_COUNTS = (*_BEFORE_NAMES, Role.QUANTITY, Role.NAME)
_GROUPED = regex.compile(r"^\d{1,3} \d{3}(?:,\d+)?$")  # one number, unless a count stands before a price
_UNITS = ("litre", "litres", "liter", "liters", "piece", "pieces", "pack")
_DIGIT = regex.compile(r"\d")
_FIGURE = regex.compile(r"\d[.,]\d\d|^[-(]?\p{Sc}?\d[\d.,']*[\p{Sc}%xX×]?$")


@dataclass(frozen=True, eq=False)
class Cell:
    piece: Piece
    column: Column | None  # None where there is no header
    figures: list[Figure]

    @property
    def role(self) -> Role | None:
        return self.column.role if self.column else None

    @property
    def is_figures(self) -> bool:
        """Whether it holds no more words than a figure may bring with it."""
        words = regex.findall(r"\p{L}{2,}|\p{Han}", self.piece.text)
        if not self.figures or len(words) > len(self.figures) + 1:
            return False
        lead = self.piece.phrase.text[self.piece.start : self.figures[0].piece.start]
        return sum(map(len, words)) <= _MOST_LETTERS and not regex.search(r"\p{L}{4}|\p{Han}{2}", lead)

    @property
    def is_name(self) -> bool:
        """Beside a figure, a short word is its unit or its currency."""
        words = [
            word for word in regex.findall(r"\p{L}{4,}|\p{Han}{2,}", self.piece.text) if word.lower() not in _UNITS
        ]
        is_measure = self.is_figures and all(role_of(word) in (Role.UNIT, Role.QUANTITY) for word in words)
        return is_wordy(self.piece.text) and not is_measure


@dataclass(frozen=True, eq=False)
class Cells:
    """A row in its columns."""

    row: Row
    cells: list[Cell]

    def under(self, column: Column) -> list[Cell]:
        return [cell for cell in self.cells if cell.column is column]

    def shares_cell_with(self, anchor: "Cells", previous: "Cells | None") -> bool:
        """Whether conversion put it in the anchor's row of a table, and the entry before in another."""
        band = self.row.band
        return band is not None and band == anchor.row.band and (not previous or previous.row.band != band)

    @property
    def label(self) -> str:
        return " ".join(cell.piece.text for cell in self.cells if is_wordy(cell.piece.text))


def cells_of(row: Row, columns: list[Column], conventions: Conventions) -> Cells:
    pieces = [piece for phrase in row.phrases for piece in _parted(Piece.of(phrase), columns)]
    places: list[Column | None] = [*_places(pieces, columns)] if columns else [None] * len(pieces)
    return Cells(row, [Cell(p, c, figures_in(p, conventions)) for p, c in zip(pieces, places, strict=True)])


def _parted(whole: Piece, columns: list[Column]) -> Iterator[Piece]:
    """Close columns run into one phrase. It is cut beside figures only, since running text crosses columns too."""
    crossed = sum(column.box.overlap_x(whole.box) > 0 for column in columns)
    words = whole.words() if crossed else []
    if len(words) > 1 and _is_code_and_name(words[0], words[1], columns):
        yield words[0]
        yield from _parted(words[1].through(words[-1]), columns)
        return
    if crossed < 2 or not words:
        yield whole
        return
    last_wordy = max(
        (at for at, word in enumerate(words[:-1]) if len(word.text) > 5 and is_wordy(word.text)), default=0
    )
    piece, column = words[0], _over(words[0], columns)
    for at, word in enumerate(words[1:], 1):
        over = _over(word, columns)
        opens_values = at > last_wordy and _FIGURE.search(word.text) and over and over.role is not Role.NAME
        ends_value = all(_DIGIT.search(one.text) for one in piece.words()[:2]) and word.text[0].isalnum()
        is_group = column and column.role not in _COUNTS and _GROUPED.search(f"{words[at - 1].text} {word.text}")
        follows_rate = piece.text.endswith("%") and piece.text[0].isdigit() and _FIGURE.search(word.text)
        if follows_rate or (over and column and over is not column and not is_group and (opens_values or ends_value)):
            yield piece
            piece, column = word, over or column
        else:
            piece, column = piece.through(word), column or over
    yield piece


def _is_code_and_name(first: Piece, second: Piece, columns: list[Column]) -> bool:
    """A name may start well left of its centred heading."""
    over = _over(first, columns)
    if not over or over.role not in _BEFORE_NAMES or not _DIGIT.search(first.text) or _DIGIT.search(second.text):
        return False
    following = columns[columns.index(over) + 1 :]
    return bool(following) and following[0].role is Role.NAME and is_wordy(second.text)


def _over(word: Piece, columns: list[Column]) -> Column | None:
    column = max(columns, key=lambda column: column.box.overlap_x(word.box))
    return column if column.box.overlap_x(word.box) > 0 else None


def _places(pieces: list[Piece], columns: list[Column]) -> list[Column]:
    """The cheapest placing that keeps the order. A figure set right under a heading set left is nearer the next one."""
    best: list[tuple[float, tuple[int, ...]]] = [(0.0, ())] * len(columns)
    for number, piece in enumerate(pieces):
        sharing = 0.0 if not number or _is_sign(piece) or _is_sign(pieces[number - 1]) else _SHARING_COST
        placed = []
        earlier: tuple[float, tuple[int, ...]] = (float("inf"), ())
        for at, column in enumerate(columns):
            cost, path = min(earlier, (best[at][0] + sharing, best[at][1]))
            placed.append((cost + _distance(piece, column), (*path, at)))
            earlier = min(earlier, best[at])
        best = placed
    return [columns[at] for at in min(best)[1]]


def _is_sign(piece: Piece) -> bool:
    return not any(map(str.isalnum, piece.text))


def _distance(piece: Piece, column: Column) -> float:
    box, heading = piece.box, column.box
    gap = max(heading.left - box.right, box.left - heading.right, 0.0)
    offsets = [box.left - heading.left]
    if len(piece.text) < _LONG_TEXT:
        offsets += [box.center_x - heading.center_x, box.right - heading.right]
    elif column.role is Role.NAME and not gap:
        return 0.0
    return (gap + _ALIGNMENT_WEIGHT * min(map(abs, offsets))) / max(piece.phrase.size, 1.0)
