"""A grid as a block of the document."""

from leanpage.document.model import Block, Cell, Kind, MarkStyle, Table
from leanpage.layout.assembly import Assembler, block_of
from leanpage.layout.lines import Line, rows_of
from leanpage.layout.tables.grid import Grid


def table_block(grid: Grid, assembler: Assembler) -> Block:
    cells = []
    for cell in sorted(grid.cells, key=lambda cell: (cell.row, cell.column)):
        lines = [Line.joining(row).words for row in rows_of(cell.phrases)]
        text, marks = assembler.text(lines, unfold=lambda formula: formula.is_flat)  # cells end up in spreadsheets
        if cell.row < grid.header_rows:  # a heading is shown bold anyway
            marks = tuple(mark for mark in marks if mark.style is not MarkStyle.BOLD)
        cells.append(Cell(cell.row, cell.column, text, grid.box_of(cell), cell.rows, cell.columns, marks))
    table = Table(len(grid.ys) - 1, len(grid.xs) - 1, cells, grid.header_rows)
    block = block_of(Kind.TABLE, table.text(), grid.words, grid.box)
    block.table = table
    return block
