"""OTSL, in which a table is one tag for each place in its grid, row by row."""

from collections.abc import Callable, Sequence

from leanpage.document.model import Cell, Mark, Table
from leanpage.stream import Element
from leanpage.vlm.profiles.tables import MOST_COLUMNS, NOWHERE

_STARTS = ("fcel", "ecel", "ched", "rhed", "srow")
_LEFT, _UP, _BOTH, _ROW_END = "lcel", "ucel", "xcel", "nl"
TAGS = (*_STARTS, _LEFT, _UP, _BOTH, _ROW_END)


def _plain(text: str) -> tuple[str, tuple[Mark, ...]]:
    return " ".join(text.split()), ()


def read_table(
    children: Sequence[Element | str], read_cell: Callable[[str], tuple[str, tuple[Mark, ...]]] = _plain
) -> Table | None:
    """Whatever the tags, the cells cover the grid once: short rows are filled, and a ragged span is cut back."""
    rows = _rows(children)
    if not rows:
        return None
    width = max(map(len, rows))
    grid = [row + [("ecel", "")] * (width - len(row)) for row in rows]
    cells, covered = [], set[tuple[int, int]]()
    for r, row in enumerate(grid):
        for c, (_, text) in enumerate(row):
            if (r, c) in covered:
                continue
            across = down = 1
            while c + across < width and row[c + across][0] == _LEFT and (r, c + across) not in covered:
                across += 1
            while r + down < len(grid) and all(tag in (_UP, _BOTH) for tag, _ in grid[r + down][c : c + across]):
                down += 1
            covered |= {(r + i, c + j) for i in range(down) for j in range(across)}
            plain, marks = read_cell(text)
            cells.append(Cell(r, c, plain, NOWHERE, down, across, marks))
    header = next((r for r, row in enumerate(grid) if not any(tag == "ched" for tag, _ in row)), 1)
    return Table(len(grid), width, cells, max(header, 1))


def _rows(children: Sequence[Element | str]) -> list[list[tuple[str, str]]]:
    rows: list[list[tuple[str, str]]] = [[]]
    for child in children:
        if isinstance(child, str):
            if rows[-1]:
                tag, text = rows[-1][-1]
                rows[-1][-1] = (tag if tag in _STARTS or child.isspace() else "fcel", text + child)
        elif child.tag == _ROW_END:
            rows.append([])
        elif child.tag in TAGS:
            rows[-1].append((child.tag, ""))
    return [_narrowed(row) for row in rows if row]


def _narrowed(row: list[tuple[str, str]]) -> list[tuple[str, str]]:
    if len(row) <= MOST_COLUMNS:
        return row
    return [*row[: MOST_COLUMNS - 1], ("fcel", " ".join(text for _, text in row[MOST_COLUMNS - 1 :]))]


def write_table(table: Table) -> str:
    grid = [[""] * table.columns for _ in range(table.rows)]
    for cell in table.cells:
        for i in range(cell.row_span):
            for j in range(cell.column_span):
                grid[cell.row + i][cell.column + j] = f"<{_BOTH if i and j else _UP if i else _LEFT}>"
        start = "ecel" if not cell.text else "ched" if cell.row < table.header_rows else "fcel"
        grid[cell.row][cell.column] = f"<{start}>{cell.text}"
    return "".join("".join(row) + f"<{_ROW_END}>" for row in grid)
