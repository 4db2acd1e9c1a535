"""Lays rows of cells with spans out on a grid, which they then cover exactly once."""

from collections.abc import Sequence
from dataclasses import replace

from leanpage.document.geometry import Box
from leanpage.document.model import Cell, Kind, Table
from leanpage.vlm.profiles.profile import Piece

MOST_COLUMNS = 100  # else one long row among many short ones makes a grid of their product
NOWHERE = Box(0, 0, 0, 0)


def laid_out(rows: Sequence[Sequence[Cell]], header_rows: int) -> Table | None:
    """The cells' own rows and columns are ignored. Spans are cut back where they collide, and gaps are filled."""
    cells: list[Cell] = []
    free_from = [0] * MOST_COLUMNS  # for each column, the first row that no span reaches
    crowded: dict[int, list[str]] = {}  # texts that found no column, by the cell that takes them in
    for r, row in enumerate(rows):
        c = 0
        for number, cell in enumerate(row):
            c = next((at for at in range(c, MOST_COLUMNS) if free_from[at] <= r), MOST_COLUMNS)
            if c == MOST_COLUMNS:
                crowded.setdefault(len(cells) - 1, []).extend(rest.text for rest in row[number:])
                break
            end = min(c + cell.column_span, max(MOST_COLUMNS - (len(row) - number - 1), c + 1))
            end = next((at for at in range(c, end) if free_from[at] > r), end)
            down = min(cell.row_span, len(rows) - r)
            free_from[c:end] = [r + down] * (end - c)
            cells.append(replace(cell, row=r, column=c, row_span=down, column_span=end - c))
            c = end
    for number, texts in crowded.items():
        cells[number].text = " ".join(filter(None, [cells[number].text, *texts]))
    return _compact(cells, len(rows), header_rows) if cells else None


def _compact(cells: list[Cell], height: int, header_rows: int) -> Table:
    """Without the rows and columns in which no cell starts."""
    down = _starts_before({cell.row for cell in cells}, height)
    across = _starts_before({cell.column for cell in cells}, MOST_COLUMNS)
    gaps = [[True] * across[-1] for _ in range(down[-1])]
    for cell in cells:
        bottom, right = down[cell.row + cell.row_span], across[cell.column + cell.column_span]
        cell.row, cell.column = down[cell.row], across[cell.column]
        cell.row_span, cell.column_span = bottom - cell.row, right - cell.column
        for row in gaps[cell.row : bottom]:
            row[cell.column : right] = [False] * cell.column_span
    cells += (Cell(r, c, "", NOWHERE) for r, row in enumerate(gaps) for c, is_gap in enumerate(row) if is_gap)
    cells.sort(key=lambda cell: (cell.row, cell.column))
    return Table(down[-1], across[-1], cells, max(down[min(header_rows, height)], 1))


def _starts_before(starts: set[int], length: int) -> list[int]:
    counts = [0]
    for place in range(length):
        counts.append(counts[-1] + (place in starts))
    return counts


def as_pieces(table: Table | None) -> list[Piece]:
    return [Piece(Kind.TABLE, table.text(), table=table)] if table else []
