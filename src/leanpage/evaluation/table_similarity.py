"""How alike two documents' tables are. Rows are aligned in order, and so are the cells of each pair of rows."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from leanpage.document.model import Table
from leanpage.errors import InputError

MOST_CELLS = 30_000  # in a file's truth; every cell is compared with every other
_ROWS_AT_ONCE = 64
_FROM_LEFT, _FROM_ABOVE = "\0", "\1"  # stand in the places that a spanning cell covers

Row = list[str]


def rows_of(tables: Sequence[Table]) -> list[Row]:
    """All tables end to end, so that one which a page break has cut needs no partner of its own."""
    rows: list[Row] = []
    for table in tables:
        grid = [[""] * table.columns for _ in range(table.rows)]
        for cell in table.cells:
            for row in range(cell.row, cell.row + cell.row_span):
                first = cell.text.replace(" ", "") if row == cell.row else _FROM_ABOVE
                grid[row][cell.column : cell.column + cell.column_span] = [first, *_FROM_LEFT * (cell.column_span - 1)]
        rows += grid
    return rows


def check_size(tables: Sequence[Table]) -> None:
    if (cells := sum(table.rows * table.columns for table in tables)) > MOST_CELLS:
        raise InputError(f"its tables have {cells:,} cells, and up to {MOST_CELLS:,} are scored; split the document")


def table_similarity(truth: Sequence[Table], output: Sequence[Table]) -> float:
    """From 0 to 1. A missing, extra, shifted or misread cell lowers it."""
    wanted, got = rows_of(truth), rows_of(output)
    if not wanted or not got:
        return float(wanted == got)
    best = np.zeros(len(got) + 1)
    for start in range(0, len(wanted), _ROWS_AT_ONCE):
        for matches in _row_matches(wanted[start : start + _ROWS_AT_ONCE], got):
            best[1:] = np.maximum.accumulate(np.maximum(best[1:], best[:-1] + matches))
    return float(best[-1]) / max(sum(map(len, wanted)), sum(map(len, got)))


def _row_matches(wanted: Sequence[Row], got: Sequence[Row]) -> NDArray[np.float64]:
    """For every pair of rows at once, the sum of their cells' similarities.

    Rows of one width are compared column by column, since a value under the wrong heading is wrong. Others are aligned.
    """
    columns = [_column(got, at) for at in range(max(map(len, got)))]
    best = np.zeros((len(columns) + 1, len(wanted), len(got)))
    in_place = np.zeros((len(wanted), len(got)))
    for at in range(max(map(len, wanted))):
        rows, texts = _column(wanted, at)
        alike = np.zeros_like(best[1:])
        for layer, (other_rows, others) in zip(alike, columns, strict=True):
            layer[np.ix_(rows, other_rows)] = cdist(texts, others, scorer=Levenshtein.normalized_similarity)
        best[1:] = np.maximum.accumulate(np.maximum(best[1:], best[:-1] + alike))
        in_place += alike[at] if at < len(alike) else 0
    return np.where(np.equal.outer(list(map(len, wanted)), list(map(len, got))), in_place, best[-1])


def _column(rows: Sequence[Row], at: int) -> tuple[list[int], list[str]]:
    numbers = [number for number, row in enumerate(rows) if at < len(row)]
    return numbers, [rows[number][at] for number in numbers]
