"""A grid as a block of the document."""

from leanpage.document.bidi import reads_from_right
from leanpage.document.content import Word
from leanpage.document.model import Block, Cell, Kind, MarkStyle, Table
from leanpage.layout.assembly import Assembler, block_of
from leanpage.layout.lines import Fragment, rows_of
from leanpage.layout.tables.grid import Grid

MIN_UNSURE, UNSURE_SHARE = 1, 0.1
UNSURE_ROWS = "a table in doubt: it is unclear where some of its rows start"


def table_block(grid: Grid, assembler: Assembler) -> Block:
    cells = []
    columns = len(grid.xs) - 1
    # The first column is the one where the table's own text starts, whichever way the page goes.
    contrary = reads_from_right(word.text for word in grid.words) != any(word.mirrored for word in grid.words)
    for cell in sorted(grid.cells, key=lambda cell: (cell.row, -cell.column if contrary else cell.column)):
        lines = _lines_of(cell.phrases)
        column = columns - cell.column - cell.columns if contrary else cell.column
        text, marks = assembler.text(lines, unfold=lambda formula: formula.is_flat)  # cells end up in spreadsheets
        if cell.row < grid.header_rows:  # a heading is shown bold anyway
            marks = tuple(mark for mark in marks if mark.style is not MarkStyle.BOLD)
        cells.append(Cell(cell.row, column, text, grid.box_of(cell), cell.rows, cell.columns, marks))
    table = Table(len(grid.ys) - 1, columns, cells, grid.header_rows)
    block = block_of(Kind.TABLE, table.text(), grid.words, grid.box)
    block.table = table
    if grid.unsure_lines >= max(MIN_UNSURE, UNSURE_SHARE * table.rows):
        block.notes.append(UNSURE_ROWS)
    return block


def _lines_of(phrases: list[Fragment]) -> list[list[Word]]:
    words = [word for phrase in phrases for word in phrase.words]
    if words and all(word.turns == 1 for word in words):  # lines that run downwards follow one another from the right
        return [
            [word] for word in sorted(words, key=lambda word: (-round(word.box.center_x / word.size), word.box.top))
        ]
    return [Fragment.joining(row).words for row in rows_of(phrases)]
