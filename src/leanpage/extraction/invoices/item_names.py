"""The words of a line item: its name, further lines about it, its code and its unit."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from leanpage.document.model import Reader
from leanpage.extraction.invoices.listing import Item
from leanpage.extraction.tables.cells import Cell
from leanpage.extraction.tables.headers import Column
from leanpage.extraction.tables.rows import Figure, Piece, is_wordy
from leanpage.extraction.tables.words import Role

_LINE_PITCH = 1.75  # ems
_CELL_PADDING = 4.0  # ems by which a line may end short of the next heading, and still have been full
_LONG_LINE = 16.0  # ems
_SMALLER = 0.9
_PARTICULAR = regex.compile(r"^[*•]|^[\p{L}.\- ]{2,25} ?[:：]")  # such as "Colour: red"
_UNIT = regex.compile(r" ?(?![xX]\b)(\p{L}[\p{L}\p{M}²³23().]{0,11})(?= |$)")
_SIGNS = regex.compile(
    r"(?:\s|[×*@]|(?<!\p{L})[xXà](?!\p{L})|\p{Lu}{0,2}\p{Sc}|(?<!\p{L})(?:RM|Rp|Rs\.?|EUR)(?!\p{L}))+"
)
_ONLY_A_CODE = regex.compile(r"(?=.*\d{3})[\p{Lu}\d./-]+")
_CODE = regex.compile(r"\d{4,}(?= )")


def lines_of(item: Item, taken: list[Column]) -> list[list[Piece]]:
    """What it says in words, line by line."""
    used = [figure for figure in (item.priced.quantity, item.priced.price, item.priced.total) if figure]
    cells = [cell for cell in item.entry.cells if cell.column not in taken]
    choices = (
        {cell for cell in cells if cell.column and cell.column is item.layout.name},
        {cell for cell in cells if cell.role in (None, Role.NAME, Role.CODE)},
        {cell for cell in cells if cell.is_name},
    )
    for chosen in choices:
        lines = [[p for cell in row.cells if cell in chosen for p in _words(cell, used)] for row in item.entry.rows]
        lines = [line for line in lines if line]
        if lines := [line for line in lines if not _ONLY_A_CODE.fullmatch(line[0].text)] or lines:
            return lines if item.layout.name else _main_column(lines)
    return []


def name_length(lines: list[list[Piece]], item: Item) -> int:
    """How many of the lines the name runs over."""
    first = lines[0][0]
    limits = [column.box.left for column in item.columns if column.box.left > first.box.right]
    limits += [cell.piece.box.left for cell in item.entry.anchor.cells if cell.piece.box.left > first.box.right]
    limit = min(limits, default=first.box.right) - _CELL_PADDING * first.phrase.size
    count = 1
    for above, line in pairwise(lines):
        last, piece = above[-1], line[0]
        size = last.phrase.size
        would_not_fit = last.box.right + piece.words()[0].box.width > limit or last.text.endswith(tuple("-,:&+/"))
        would_not_fit = would_not_fit or last.box.width > _LONG_LINE * size or piece.text[0].islower()
        is_alike = piece.phrase.line.bold == first.phrase.line.bold and piece.phrase.size > _SMALLER * size
        is_near = piece.box.center_y - last.box.center_y < _LINE_PITCH * size
        is_alike |= piece.phrase.line.reader is Reader.OCR  # OCR's sizes and weights vary from line to line
        if not (would_not_fit and is_alike and is_near) or _PARTICULAR.search(piece.text):
            break
        count += 1
    return count


def unit_of(item: Item) -> list[Piece]:
    if pieces := [cell.piece for cell in item.entry.cells if cell.role is Role.UNIT and not cell.piece.text.isdigit()]:
        return pieces[:1]
    if not (quantity := item.priced.quantity):
        return []
    cell = next(cell for cell in item.entry.cells if cell.piece.holds(quantity.piece))
    if cell.is_figures and (unit := _UNIT.match(quantity.after)):
        return [Piece(quantity.piece.phrase, quantity.piece.end + unit.start(1), quantity.piece.end + unit.end(1))]
    return []


def code_of(item: Item) -> list[Piece]:
    coded = [cell.piece for cell in item.entry.cells if cell.role is Role.CODE]
    if not coded and item.layout.name:  # "Item" beside "Description"
        coded = [c.piece for c in item.entry.cells if c.role is Role.NAME and c.column is not item.layout.name]
    if coded:
        return coded[:1]
    words = [row.cells[0].piece.words()[0] for row in item.entry.rows[:2] if row.cells[0].piece.text.strip()]
    used = [figure.piece for figure in (item.priced.quantity, item.priced.price, item.priced.total) if figure]
    return [word for word in words if _CODE.match(word.text + " ") and word not in used][:1]


def _words(cell: Cell, used: list[Figure]) -> Iterator[Piece]:
    """The cell without the figures that were taken from it, and without a till's article number."""
    piece = cell.piece
    taken = sorted((f.piece for f in used if piece.holds(f.piece)), key=lambda part: part.start)
    if cell.is_figures and not cell.is_name and (taken or cell.role is not Role.NAME):
        return
    edges = [piece.start, *(edge for part in taken for edge in (part.start, part.end)), piece.end]
    rests = [Piece(piece.phrase, start, end) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    rest = max(rests, key=lambda rest: len(rest.text))
    start, end = 0, len(rest.text)
    for signs in _SIGNS.finditer(rest.text) if taken else ():
        start = signs.end() if signs.start() == 0 else start
        end = signs.start() if signs.end() == len(rest.text) else end
    if not cell.column and (code := _CODE.match(rest.text, start)):
        start = code.end() + 1
    rest = rest.part(start, max(start, end))
    is_name = cell.role is Role.NAME and not taken and not cell.is_figures
    if is_name or (is_wordy(rest.text) and not (taken and cell.is_figures and len(rest.text) <= 3)):
        yield rest


def _main_column(lines: list[list[Piece]]) -> list[list[Piece]]:
    """With no heading to go by, the name is the longest text. Units and tax codes stand beside it."""
    longest = [max(line, key=lambda piece: sum(map(str.isalpha, piece.text))) for line in lines]
    main = max(longest, key=lambda piece: sum(map(str.isalpha, piece.text)))
    return [[piece] for piece in longest if piece.box.overlap_x(main.box) > 0]
