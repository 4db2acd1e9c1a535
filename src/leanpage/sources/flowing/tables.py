"""Makes a whole grid of the cells that a file states."""

from collections.abc import Iterable

from leanpage.document.model import Cell, Table


def filled_table(cells: list[Cell], header_rows: int = 1) -> Table:
    """`cells` come in row order. Gaps get empty cells, and a span that would cover another cell is cut back."""
    rows = max(cell.row + cell.row_span for cell in cells)
    columns = max(cell.column + cell.column_span for cell in cells)
    return Table(rows, columns, list(_covering(cells, rows, columns)), min(header_rows, rows))


def _covering(cells: list[Cell], rows: int, columns: int) -> Iterable[Cell]:
    free_from = [0] * columns  # the first row of each column that no cell covers yet
    given = iter(cells)
    next_ = next(given, None)
    for row in range(rows):
        for column in range(columns):
            cell = None
            if next_ and next_.column == column and next_.row == row:
                cell, next_ = next_, next(given, None)
            if free_from[column] > row:
                continue
            cell = cell or Cell(row, column, "", None)
            if cell.row_span > 1 or cell.column_span > 1:
                spanned = range(column, column + cell.column_span)
                cell.column_span = next((at for at in spanned if free_from[at] > row), spanned.stop) - column
                free_from[column : column + cell.column_span] = [row + cell.row_span] * cell.column_span
            yield cell
